#include "noise/noise_kernel.h"

#include "base/vector.h"

#include <string.h>

/* Memory sets the pace, and the processor's own prefetching stops at each page, which is a row. */
static inline void add_row(double *values, double weight, const double *row, const double *coming,
                           size_t count) {
    size_t i = 0;
    for (; i + DPI_VECTOR_DOUBLES <= count; i += DPI_VECTOR_DOUBLES) {
        __builtin_prefetch(coming + i);
        *(dpi_doubles *)(values + i) += weight * *(const dpi_doubles *)(row + i);
    }
    for (; i < count; i++) {
        values[i] += weight * row[i];
    }
}

void DPI_KERNEL(dpi_add_multiple)(double *values, double weight, const double *row, size_t count) {
    add_row(values, weight, row, row, count);
}

/* n_t = (z_t - c_(b-1) n_(t-b+1) - ... - c_1 n_(t-1)) / c_0, in that order. */
void DPI_KERNEL(dpi_solve_bands)(const dpamp_strategy *bands, const dpi_ring *state,
                                 double *normals, size_t count) {
    for (size_t row = 0; row < state->rows; row++) {
        add_row(normals, -bands->values[state->rows - row], dpi_ring_row(state, row),
                dpi_ring_row(state, row + 1), count);
    }
    double diagonal = bands->values[0];
    double *newest = dpi_ring_row(state, 0);
    size_t i = 0;
    for (; i + DPI_VECTOR_DOUBLES <= count; i += DPI_VECTOR_DOUBLES) {
        *(dpi_doubles *)(newest + i) = *(dpi_doubles *)(normals + i) /= diagonal;
    }
    for (; i < count; i++) {
        newest[i] = normals[i] /= diagonal;
    }
}

static void decay_row(double *next, double decay, const double *row, const double *noise,
                      size_t count) {
    size_t i = 0;
    for (; i + DPI_VECTOR_DOUBLES <= count; i += DPI_VECTOR_DOUBLES) {
        *(dpi_doubles *)(next + i) =
            decay * *(const dpi_doubles *)(row + i) + *(const dpi_doubles *)(noise + i);
    }
    for (; i < count; i++) {
        next[i] = decay * row[i] + noise[i];
    }
}

/* n = z - SCALE_0 s_0 - SCALE_1 s_1 - ..., in that order. The ring turns, so each new s_j takes the
 * place of the old s_(j+1), and the last takes that of s_0. */
void DPI_KERNEL(dpi_solve_buffers)(const dpamp_strategy *buffers, const dpi_ring *state,
                                   double *normals, double *spare, size_t count) {
    for (size_t j = 0; j < state->rows; j++) {
        add_row(normals, -dpi_buffer_scale(buffers, j), dpi_ring_row(state, j),
                dpi_ring_row(state, j + 1), count);
    }
    memcpy(spare, dpi_ring_row(state, 0), count * sizeof *spare);
    for (size_t j = state->rows; j-- > 0;) {
        decay_row(dpi_ring_row(state, j + 1), dpi_buffer_decay(buffers, j),
                  j > 0 ? dpi_ring_row(state, j) : spare, normals, count);
    }
}

void DPI_KERNEL(dpi_add_noise)(const double *sums, double *noise, size_t count, double deviation,
                               double divisor) {
    size_t i = 0;
    for (; i + DPI_VECTOR_DOUBLES <= count; i += DPI_VECTOR_DOUBLES) {
        dpi_doubles *value = (dpi_doubles *)(noise + i);
        *value = (*(const dpi_doubles *)(sums + i) + deviation * *value) / divisor;
    }
    for (; i < count; i++) {
        noise[i] = (sums[i] + deviation * noise[i]) / divisor;
    }
}

/* The sum with the shifter has the whole number, in two's complement, in its last bits. */
static inline uint32_t residue_of(double whole) {
    return (uint32_t)dpi_bits_of_double(whole + 0x1.8p52);
}

void DPI_KERNEL(dpi_store_residues)(const double *wholes, size_t count, uint32_t *residues) {
    const size_t at_once = 16;
    size_t i = 0;
    for (; i + at_once <= count; i += at_once) {
        for (size_t j = 0; j < at_once; j++) {
            residues[i + j] = residue_of(wholes[i + j]);
        }
    }
    for (; i < count; i++) {
        residues[i] = residue_of(wholes[i]);
    }
}
