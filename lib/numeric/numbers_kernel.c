#include "numeric/numbers.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

typedef uint16_t shorts __attribute__((vector_size(DPI_VECTOR_BYTES / 4), aligned(2), may_alias));

/* A sign, then the exponent, then the fraction, in 16 bits. */
typedef struct short_format {
    int fraction_bits;
    int bias;
} short_format;

enum {
    DOUBLE_FRACTION_BITS = 52,
    DOUBLE_BIAS = 1023,
    STREAMS = 8,
    SHORT_SIGN = 0x8000,
    SIGN_DISTANCE = 48 /* from a short's sign to a double's */
};

static inline short_format format_of(dpi_number_type type) {
    return type == DPI_HALF ? (short_format){10, 15} : (short_format){7, 127};
}

static inline dpi_doubles power_of_two(int exponent) {
    return (dpi_doubles)((dpi_longs){0} +
                         ((uint64_t)(DOUBLE_BIAS + exponent) << DOUBLE_FRACTION_BITS));
}

/* Read as if it were normal, a subnormal x gives x / 2 plus half the least normal number. Twice
 * that, less the least normal number, is x, and is the smaller of the two only for subnormals. */
static inline dpi_doubles from_shorts(shorts numbers, short_format format) {
    dpi_longs bits = __builtin_convertvector(numbers, dpi_longs);
    dpi_longs moved = (bits & (SHORT_SIGN - 1)) << (DOUBLE_FRACTION_BITS - format.fraction_bits);
    dpi_doubles size = (dpi_doubles)(moved + (dpi_longs)power_of_two(-format.bias));
    size = dpi_lesser(size, size + size - power_of_two(1 - format.bias));
    return (dpi_doubles)((dpi_longs)size | (bits & SHORT_SIGN) << SIGN_DISTANCE);
}

/* Adding a power of two whose last place is the short's rounds the size, and leaves its significand
 * in the low bits. One that rounds up to the next binade carries into the exponent, as far as
 * infinity. */
static inline shorts to_shorts(dpi_doubles values, short_format format, bool signed_zeros) {
    const int dropped_bits = DOUBLE_FRACTION_BITS - format.fraction_bits;
    const dpi_doubles least_normal = power_of_two(1 - format.bias);
    dpi_doubles size = dpi_lesser(dpi_sizes(values), power_of_two(format.bias + 1));
    dpi_longs binade = (dpi_longs)dpi_greater(size, least_normal) >> DOUBLE_FRACTION_BITS
                                                                         << DOUBLE_FRACTION_BITS;
    dpi_doubles shifter = (dpi_doubles)binade * power_of_two(dropped_bits);
    dpi_longs significand = (dpi_longs)(size + shifter) - (dpi_longs)shifter;
    dpi_longs bits = significand + ((binade - (dpi_longs)least_normal) >> dropped_bits);
    dpi_longs sign = (dpi_longs)values >> SIGN_DISTANCE & SHORT_SIGN;
    /* Negating sets the sign's bit in every size but 0. */
    return __builtin_convertvector(bits | (signed_zeros ? sign : sign & -bits), shorts);
}

static inline void load_vectors(dpi_number_type type, const void *numbers, size_t vectors,
                                dpi_doubles *values) {
    if (type == DPI_DOUBLE) {
        memcpy(values, numbers, vectors * sizeof *values);
    } else if (type == DPI_FLOAT) {
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++) {
            values[i] = dpi_widened(((const dpi_floats *)numbers)[i]);
        }
    } else {
        for (size_t i = 0; i < vectors; i++) {
            values[i] = from_shorts(((const shorts *)numbers)[i], format_of(type));
        }
    }
}

static inline void store_vectors(dpi_number_type type, const dpi_doubles *values, size_t vectors,
                                 bool signed_zeros, void *numbers) {
    /* Adding -0 changes nothing, and adding 0 changes only -0. */
    const float zero = signed_zeros ? -0.0F : 0.0F;
    if (type == DPI_DOUBLE) {
        for (size_t i = 0; i < vectors; i++) {
            ((dpi_doubles *)numbers)[i] = values[i] + zero;
        }
    } else if (type == DPI_FLOAT) {
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++) {
            ((dpi_floats *)numbers)[i] = __builtin_convertvector(values[i], dpi_floats) + zero;
        }
    } else {
        for (size_t i = 0; i < vectors; i++) {
            ((shorts *)numbers)[i] = to_shorts(values[i], format_of(type), signed_zeros);
        }
    }
}

void DPI_KERNEL(dpi_load_numbers)(dpi_number_type type, const void *numbers, size_t count,
                                  double *values) {
    size_t left = count % DPI_VECTOR_DOUBLES;
    size_t whole = count - left;
    load_vectors(type, numbers, whole / DPI_VECTOR_DOUBLES, (dpi_doubles *)values);
    if (left > 0) {
        dpi_doubles last = {0};
        dpi_doubles loaded;
        size_t bytes = dpi_number_bytes(type);
        memcpy(&last, (const char *)numbers + whole * bytes, left * bytes);
        load_vectors(type, &last, 1, &loaded);
        memcpy(values + whole, &loaded, left * sizeof *values);
    }
}

void DPI_KERNEL(dpi_store_numbers)(dpi_number_type type, const double *values, size_t count,
                                   bool signed_zeros, void *numbers) {
    size_t left = count % DPI_VECTOR_DOUBLES;
    size_t whole = count - left;
    store_vectors(type, (const dpi_doubles *)values, whole / DPI_VECTOR_DOUBLES, signed_zeros,
                  numbers);
    if (left > 0) {
        dpi_doubles last = {0};
        dpi_doubles stored;
        size_t bytes = dpi_number_bytes(type);
        memcpy(&last, values + whole, left * sizeof *values);
        store_vectors(type, &last, 1, signed_zeros, &stored);
        memcpy((char *)numbers + whole * bytes, &stored, left * bytes);
    }
}

typedef int32_t half_ints __attribute__((vector_size(DPI_VECTOR_BYTES / 2), aligned(4), may_alias));

void DPI_KERNEL(dpi_load_wholes)(dpi_number_type type, const void *numbers, size_t count,
                                 double unit, double *values) {
    size_t at = 0;
    for (; type == DPI_INT32 && at + DPI_VECTOR_DOUBLES <= count; at += DPI_VECTOR_DOUBLES) {
        half_ints wholes = *(const half_ints *)((const int32_t *)numbers + at);
        *(dpi_doubles *)(values + at) = __builtin_convertvector(wholes, dpi_doubles) * unit;
    }
    for (; at < count; at++) {
        int64_t whole =
            type == DPI_INT32 ? ((const int32_t *)numbers)[at] : ((const int64_t *)numbers)[at];
        values[at] = (double)whole * unit;
    }
}

typedef uint32_t words __attribute__((vector_size(DPI_VECTOR_BYTES)));
typedef uint16_t many_shorts
    __attribute__((vector_size(DPI_VECTOR_BYTES / 2), aligned(2), may_alias));

/* A half's exponent moves up by 112, or by twice that if it is all ones. A subnormal half is read
 * as the normal number that is 2^-14 larger. */
static inline dpi_singles singles_of(dpi_number_type type, many_shorts numbers) {
    words bits = __builtin_convertvector(numbers, words);
    if (type == DPI_BFLOAT16) {
        return (dpi_singles)(bits << 16);
    }
    const uint32_t shift = 112U << 23;
    words is_subnormal = (words)((bits & 0x7c00) == 0);
    words is_special = (words)((bits & 0x7c00) == 0x7c00);
    words moved =
        ((bits & 0x7fff) << 13) + shift + (is_special & shift) + (is_subnormal & 1U << 23);
    dpi_singles size = (dpi_singles)moved - (dpi_singles)(is_subnormal & (shift + (1U << 23)));
    return (dpi_singles)((words)size | (bits & SHORT_SIGN) << 16);
}

void DPI_KERNEL(dpi_load_floats)(dpi_number_type type, const void *numbers, size_t count,
                                 float *values) {
    if (type == DPI_DOUBLE) {
        DPI_KERNEL(dpi_store_numbers)(DPI_FLOAT, numbers, count, true, values);
        return;
    }
    if (type == DPI_FLOAT) {
        memcpy(values, numbers, count * sizeof *values);
        return;
    }
    const size_t lanes = sizeof(dpi_singles) / sizeof(float);
    for (size_t i = 0; i < count / lanes; i++) {
        ((dpi_singles *)values)[i] = singles_of(type, ((const many_shorts *)numbers)[i]);
    }
    size_t left = count % lanes;
    many_shorts last = {0};
    memcpy(&last, (const uint16_t *)numbers + (count - left), left * sizeof(uint16_t));
    dpi_singles loaded = singles_of(type, last);
    memcpy(values + (count - left), &loaded, left * sizeof *values);
}

/* A number is not finite if its exponent is all ones, and only then does adding one to the exponent
 * carry into the sign. The masks hold as many numbers as fit in 64 bits. */
bool DPI_KERNEL(dpi_all_finite)(dpi_number_type type, const void *numbers, size_t count) {
    if (dpi_is_whole(type)) {
        return true;
    }
    static const uint64_t exponent_masks[] = {[DPI_DOUBLE] = 0x7ff0000000000000,
                                              [DPI_FLOAT] = 0x7f8000007f800000,
                                              [DPI_BFLOAT16] = 0x7f807f807f807f80,
                                              [DPI_HALF] = 0x7c007c007c007c00};
    const uint64_t exponents = exponent_masks[type];
    const uint64_t ones = exponents & ~(exponents << 1);
    size_t left = count * dpi_number_bytes(type);
    const char *next = numbers;
    dpi_longs bits;
    dpi_longs carries = {0};

    /* Memory sets the pace, and gives several streams at once faster than one. */
    const size_t stream_bytes = left / (STREAMS * sizeof bits) * sizeof bits;
    for (size_t at = 0; at < stream_bytes; at += sizeof bits) {
        DPI_UNROLLED
        for (size_t stream = 0; stream < STREAMS; stream++) {
            memcpy(&bits, next + stream * stream_bytes + at, sizeof bits);
            carries |= (bits & exponents) + ones;
        }
    }
    next += STREAMS * stream_bytes;
    for (left -= STREAMS * stream_bytes; left >= sizeof bits; left -= sizeof bits) {
        memcpy(&bits, next, sizeof bits);
        carries |= (bits & exponents) + ones;
        next += sizeof bits;
    }
    dpi_longs last = {0};
    memcpy(&last, next, left);
    carries |= (last & exponents) + ones;
    uint64_t any = 0;
    for (size_t lane = 0; lane < DPI_VECTOR_DOUBLES; lane++) {
        any |= carries[lane];
    }
    return (any & ~exponents) == 0;
}
