#include "schedule/scoring_kernel.h"

#include <math.h>
#include <sleef.h>
#include <string.h>

#if DPI_VECTOR_BYTES == 64
#define SLEEF(name) Sleef_##name##d8_u10
#elif DPI_VECTOR_BYTES == 32
#define SLEEF(name) Sleef_##name##d4_u10
#else
#define SLEEF(name) Sleef_##name##d2_u10
#endif

/* Each loop is written once, and compiled for values and for logarithms. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED dpi_vector constant(bool in_logs, double value) {
    return (dpi_vector){0} + (!in_logs ? value : value > 0 ? log(value) : DPI_LOG_ZERO);
}

SPECIALISED dpi_vector times(bool in_logs, dpi_vector left, dpi_vector right) {
    return in_logs ? left + right : left * right;
}

static dpi_vector log_of_sum(dpi_vector left, dpi_vector right) {
    dpi_vector_bits swap = ((dpi_vector_bits)left ^ (dpi_vector_bits)right) & (left < right);
    dpi_vector larger = (dpi_vector)((dpi_vector_bits)left ^ swap);
    dpi_vector smaller = (dpi_vector)((dpi_vector_bits)right ^ swap);
    return larger + SLEEF(log)(1 + SLEEF(exp)(smaller - larger));
}

SPECIALISED dpi_vector plus(bool in_logs, dpi_vector left, dpi_vector right) {
    if (in_logs) {
        return log_of_sum(left, right);
    }
    return left + right;
}

/* e^x = 2^n e^r with |r| <= 0.347, where the terms past r^9 are below 2^-36.5 of the sum. That is
 * all that scoring needs, at a third of the cost of a full-precision exponential. */
static inline dpi_vector exponential(dpi_vector x) {
    const double rounder = 0x1.8p52;
    dpi_vector shifted = x * M_LOG2E + rounder;
    dpi_vector r = x - (shifted - rounder) * M_LN2;
    dpi_vector square = r * r;
    dpi_vector sum = r * (1.0 / 362880) + 1.0 / 40320;
    sum = sum * square + (r * (1.0 / 5040) + 1.0 / 720);
    sum = sum * square + (r * (1.0 / 120) + 1.0 / 24);
    sum = sum * square + (r * (1.0 / 6) + 1.0 / 2);
    sum = sum * square + (r + 1);
    typedef uint64_t bits __attribute__((vector_size(DPI_VECTOR_BYTES)));
    return (dpi_vector)((bits)sum + ((bits)shifted << 52));
}

bool DPI_KERNEL(dpi_exponentiate)(const dpi_lanes *exponents, const dpi_lanes *factors,
                                  uint64_t count, dpi_lanes *weights) {
    /* Sizes order as their bits do, so the sign of a difference tells which is larger. */
    const dpi_vector_bits limit = (dpi_vector_bits)constant(false, 700);
    dpi_vector_bits beyond = {0};
    for (uint64_t step = 0; step < count; step++) {
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_vector exponent = dpi_lanes_get(&exponents[step], part);
            beyond |= limit - ((dpi_vector_bits)exponent & INT64_MAX);
            dpi_vector weight = exponential(exponent);
            if (factors != NULL) {
                weight *= dpi_lanes_get(&factors[step], part);
            }
            dpi_lanes_set(&weights[step], part, weight);
        }
    }
    for (size_t lane = 0; lane < sizeof beyond / sizeof beyond[0]; lane++) {
        if (beyond[lane] < 0) {
            return false;
        }
    }
    return true;
}

SPECIALISED void fill(bool in_logs, double value, uint64_t count, dpi_lanes *cells) {
    for (uint64_t i = 0; i < count; i++) {
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_lanes_set(&cells[i], part, constant(in_logs, value));
        }
    }
}

SPECIALISED void lattice_table(bool in_logs, uint64_t ranks, dpi_lattice lattice,
                               dpi_columns columns) {
    const dpi_vector unit = constant(in_logs, columns.unit);
    dpi_lanes *column = columns.cells + (columns.end - columns.first) * columns.stride;
    if (columns.last != NULL) {
        memcpy(column, columns.last, ranks * sizeof *column);
    } else {
        fill(in_logs, 0, ranks, column);
    }
    for (uint64_t skipped = columns.end; skipped-- > columns.first;) {
        column -= columns.stride;
        const uint64_t lowest = columns.is_pinned && skipped > 0;
        dpi_vector later[DPI_PARTS];
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            later[part] = unit;
        }
        for (uint64_t rank = ranks; rank-- > lowest;) {
            const dpi_lanes *weight =
                &columns.weights[lattice.stride * (rank * lattice.gap + skipped)];
#pragma GCC unroll 8
            for (int part = 0; part < DPI_PARTS; part++) {
                later[part] = plus(in_logs, dpi_lanes_get(&column[columns.stride + rank], part),
                                   times(in_logs, dpi_lanes_get(weight, part), later[part]));
                dpi_lanes_set(&column[rank], part, later[part]);
            }
        }
    }
}

void DPI_KERNEL(dpi_lattice_table)(const dpi_scorer *scorer, const dpi_lattice *lattice,
                                   const dpi_columns *columns) {
    if (scorer->in_logs) {
        lattice_table(true, scorer->shape->participations, *lattice, *columns);
    } else {
        lattice_table(false, scorer->shape->participations, *lattice, *columns);
    }
}

SPECIALISED void renewal_table(bool in_logs, dpi_shape shape, const dpi_lanes *weights,
                               dpi_vector pass, dpi_vector take, dpi_lanes *cells) {
    fill(in_logs, 1, shape.bands, cells + shape.steps);
    dpi_vector next[DPI_PARTS];
#pragma GCC unroll 8
    for (int part = 0; part < DPI_PARTS; part++) {
        next[part] = constant(in_logs, 1);
    }
    for (uint64_t step = shape.steps; step-- > 0;) {
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_vector taken =
                times(in_logs, times(in_logs, take, dpi_lanes_get(&weights[step], part)),
                      dpi_lanes_get(&cells[step + shape.bands], part));
            next[part] = plus(in_logs, times(in_logs, pass, next[part]), taken);
            dpi_lanes_set(&cells[step], part, next[part]);
        }
    }
}

void DPI_KERNEL(dpi_renewal_table)(const dpi_scorer *scorer, double pass, double take) {
    if (scorer->in_logs) {
        renewal_table(true, *scorer->shape, scorer->weights, constant(true, pass),
                      constant(true, take), scorer->cells);
    } else {
        renewal_table(false, *scorer->shape, scorer->weights, constant(false, pass),
                      constant(false, take), scorer->cells);
    }
}

void DPI_KERNEL(dpi_sum_cells)(const dpi_scorer *scorer, const dpi_lanes *first, uint64_t count,
                               double factor, dpi_lanes *total) {
    bool in_logs = scorer->in_logs;
    dpi_vector scale = constant(in_logs, factor);
    for (int part = 0; part < DPI_PARTS; part++) {
        dpi_vector sum = dpi_lanes_get(first, part);
        for (uint64_t i = 1; i < count; i++) {
            sum = plus(in_logs, sum, times(in_logs, scale, dpi_lanes_get(&first[i], part)));
        }
        dpi_lanes_set(total, part, sum);
    }
}
