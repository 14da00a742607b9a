#include "clip/rows.h"

#include "clip/lanes.h"

#include <string.h>

enum {
    VECTORS = DPI_ROW_LANES / DPI_VECTOR_DOUBLES
};

DPI_SHARED double folded(dpi_doubles *lanes) {
    DPI_UNROLLED
    for (size_t half = VECTORS / 2; half > 0; half /= 2) {
        DPI_UNROLLED
        for (size_t i = 0; i < half; i++) {
            lanes[i] += lanes[half + i];
        }
    }
    dpi_doubles last = lanes[0];
    DPI_UNROLLED
    for (size_t half = DPI_VECTOR_DOUBLES / 2; half > 0; half /= 2) {
        DPI_UNROLLED
        for (size_t i = 0; i < half; i++) {
            last[i] += last[half + i];
        }
    }
    return last[0];
}

/* A float's square is exact, so it makes no difference whether the addition is fused. */
DPI_SHARED void add_squares(dpi_number_type type, const void *numbers, double scale,
                            dpi_doubles *lanes) {
    DPI_UNROLLED
    for (size_t i = 0; i < VECTORS; i++) {
        if (type == DPI_FLOAT) {
            dpi_doubles values = dpi_widened(((const dpi_floats *)numbers)[i]);
            lanes[i] = DPI_FUSED(values, values, lanes[i]);
        } else {
            dpi_doubles values = ((const dpi_doubles *)numbers)[i] * scale;
            lanes[i] += values * values;
        }
    }
}

DPI_SHARED double squares(dpi_number_type type, const char *numbers, size_t count, double scale) {
    const size_t bytes = dpi_number_bytes(type);
    dpi_doubles lanes[VECTORS] = {{0}};
    size_t at = 0;
    for (; at + DPI_ROW_LANES <= count; at += DPI_ROW_LANES) {
        add_squares(type, numbers + at * bytes, scale, lanes);
    }
    if (at < count) {
        double last[DPI_ROW_LANES] = {0};
        memcpy(last, numbers + at * bytes, (count - at) * bytes);
        add_squares(type, last, scale, lanes);
    }
    return folded(lanes);
}

double DPI_KERNEL(dpi_float_squares)(const float *numbers, size_t count) {
    return squares(DPI_FLOAT, (const char *)numbers, count, 1);
}

double DPI_KERNEL(dpi_double_squares)(const double *numbers, size_t count, double scale) {
    return squares(DPI_DOUBLE, (const char *)numbers, count, scale);
}

typedef uint64_t wide_words
    __attribute__((vector_size(2 * DPI_VECTOR_BYTES), aligned(8), may_alias));
typedef double wide_doubles
    __attribute__((vector_size(2 * DPI_VECTOR_BYTES), aligned(8), may_alias));

/* A factor of 0 clears the values first, since 0 times NaN is NaN. */
DPI_SHARED dpi_words wholes_of(dpi_singles values, float factor) {
    return dpi_truncated((dpi_singles)((dpi_ints)values & -(int32_t)(factor != 0)) * factor);
}

void DPI_KERNEL(dpi_add_wholes)(const float *numbers, size_t count, float factor, dpi_sum sum) {
    const dpi_singles *values = (const dpi_singles *)numbers;
    const size_t vectors = count / DPI_VECTOR_FLOATS;
    if (sum.type == DPI_INT32) {
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++) {
            ((dpi_words *)sum.values)[i] += wholes_of(values[i], factor);
        }
    } else if (sum.type == DPI_INT64) {
        for (size_t i = 0; i < vectors; i++) {
            ((wide_words *)sum.values)[i] +=
                __builtin_convertvector((dpi_ints)wholes_of(values[i], factor), wide_words);
        }
    } else {
        for (size_t i = 0; i < vectors; i++) {
            ((wide_doubles *)sum.values)[i] +=
                __builtin_convertvector((dpi_ints)wholes_of(values[i], factor), wide_doubles) *
                sum.unit;
        }
    }
    for (size_t at = vectors * DPI_VECTOR_FLOATS; at < count; at++) {
        dpi_add_whole((int32_t)((factor != 0 ? numbers[at] : 0) * factor), sum, at);
    }
}
