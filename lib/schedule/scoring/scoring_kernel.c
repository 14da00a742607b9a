#include "schedule/scoring/scoring_kernel.h"

#include "numeric/arithmetic.h"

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

/* Each loop is written once, and compiled for values, from either precision, and for logarithms. */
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

SPECIALISED dpi_vector times_plus(bool in_logs, dpi_vector left, dpi_vector right,
                                  dpi_vector other) {
    if (in_logs) {
        return log_of_sum(left + right, other);
    }
    return DPI_FUSED(left, right, other);
}

/* e^x = 2^n e^r with |r| <= 0.347, where the terms past r^9 are below 2^-36.5 of the sum. That is
 * all that scoring needs, at a third of the cost of a full-precision exponential. */
static inline dpi_vector exponential(dpi_vector x) {
    const double rounder = 0x1.8p52;
    dpi_vector shifted = DPI_FUSED(x, M_LOG2E, rounder);
    dpi_vector r = DPI_FUSED(shifted - rounder, -M_LN2, x);
    dpi_vector square = r * r;
    dpi_vector sum = DPI_FUSED(r, 1.0 / 362880, 1.0 / 40320);
    sum = DPI_FUSED(sum, square, DPI_FUSED(r, 1.0 / 5040, 1.0 / 720));
    sum = DPI_FUSED(sum, square, DPI_FUSED(r, 1.0 / 120, 1.0 / 24));
    sum = DPI_FUSED(sum, square, DPI_FUSED(r, 1.0 / 6, 1.0 / 2));
    sum = DPI_FUSED(sum, square, r + 1);
    typedef uint64_t bits __attribute__((vector_size(DPI_VECTOR_BYTES)));
    return (dpi_vector)((bits)sum + ((bits)shifted << 52));
}

/* The same in floats, for |x| < 87. With u = 2^-24, r errs by under 1.1 u (|x| + 0.35). The
 * polynomial is a minimax fit within 1.6 u of e^r, and rounds by under 4 u. */
static inline dpi_singles single_exponential(dpi_singles x) {
    const float rounder = 0x1.8p23F;
    dpi_singles shifted = DPI_FUSED(x, (float)M_LOG2E, rounder);
    dpi_singles r = DPI_FUSED(shifted - rounder, (float)-M_LN2, x);
    dpi_singles square = r * r;
    dpi_singles sum = DPI_FUSED(r, 0.00829028431F, 0.0418980978F);
    sum = DPI_FUSED(sum, square, DPI_FUSED(r, 0.166676372F, 0.499991477F));
    sum = DPI_FUSED(sum, square, DPI_FUSED(r, 0.999999702F, 1.0F));
    typedef uint32_t bits __attribute__((vector_size(DPI_VECTOR_BYTES)));
    return (dpi_singles)((bits)sum + ((bits)shifted << 23));
}

bool DPI_KERNEL(dpi_exponentiate_singles)(const dpi_single_lanes *exponents, uint64_t count,
                                          dpi_single_lanes *weights) {
    typedef int32_t bits __attribute__((vector_size(DPI_VECTOR_BYTES)));
    const bits limit = (bits)((dpi_singles){0} + 86);
    bits beyond = {0};
#pragma GCC unroll 4
    for (uint64_t i = 0; i < count * DPI_PARTS / 2; i++) {
        dpi_singles exponent = ((const dpi_singles *)exponents)[i];
        beyond |= limit - ((bits)exponent & INT32_MAX);
        ((dpi_singles *)weights)[i] = single_exponential(exponent);
    }
    return !dpi_has_any_bit((dpi_vector_bits)(beyond & INT32_MIN));
}

bool DPI_KERNEL(dpi_exponentiate)(dpi_rows exponents, const dpi_lanes *factors, uint64_t count,
                                  dpi_lanes *weights) {
    /* Sizes order as their bits do, so the sign of a difference tells which is larger. */
    const dpi_vector_bits limit = (dpi_vector_bits)constant(false, 700);
    dpi_vector_bits beyond = {0};
    for (uint64_t step = 0; step < count; step++) {
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_vector exponent = dpi_rows_get(exponents, step, part);
            beyond |= limit - ((dpi_vector_bits)exponent & INT64_MAX);
            dpi_vector weight = exponential(exponent);
            if (factors != NULL) {
                weight *= dpi_lanes_get(&factors[step], part);
            }
            dpi_lanes_set(&weights[step], part, weight);
        }
    }
    return !dpi_has_any_bit(beyond & INT64_MIN);
}

SPECIALISED void fill(bool in_logs, double value, uint64_t count, dpi_lanes *cells) {
    for (uint64_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_lanes_set(&cells[i], part, constant(in_logs, value));
        }
    }
}

/* A tile keeps this many columns of two registers' lanes out of memory. */
enum {
    TILE_COLUMNS = 4
};

/* Fills the `width` columns before column `end`, for parts `part` and `part + 1`. */
SPECIALISED void lattice_tile(bool in_logs, uint64_t ranks, const dpi_lattice *lattice,
                              const dpi_columns *columns, uint64_t end, uint64_t width, int part) {
    dpi_vector later[2 * TILE_COLUMNS];
#pragma GCC unroll 8
    for (uint64_t i = 0; i < 2 * width; i++) {
        later[i] = constant(in_logs, columns->unit);
    }
    dpi_lanes *known = columns->cells + (end - columns->first) * columns->stride;
    const uint64_t lowest = columns->is_pinned && end > 1;
    for (uint64_t rank = ranks; rank > lowest; rank--) {
        dpi_lanes *cell = known + rank - 1;
        dpi_vector sums[] = {dpi_lanes_get(cell, part), dpi_lanes_get(cell, part + 1)};
#pragma GCC unroll 4
        for (uint64_t i = 0; i < width; i++) {
            dpi_rows row = dpi_rows_from(
                columns->weights, lattice->stride * ((rank - 1) * lattice->gap + end - 1 - i));
            later[2 * i] = sums[0] =
                times_plus(in_logs, dpi_rows_get(row, 0, part), later[2 * i], sums[0]);
            later[2 * i + 1] = sums[1] =
                times_plus(in_logs, dpi_rows_get(row, 0, part + 1), later[2 * i + 1], sums[1]);
            cell -= columns->stride;
            if (columns->stride > 0 || i + 1 == width) {
                dpi_lanes_set(cell, part, sums[0]);
                dpi_lanes_set(cell, part + 1, sums[1]);
            }
        }
    }
}

SPECIALISED void lattice_table(bool in_logs, bool is_single, uint64_t ranks, dpi_lattice lattice,
                               dpi_columns columns) {
    columns.weights.is_single = is_single;
    dpi_lanes *column = columns.cells + (columns.end - columns.first) * columns.stride;
    if (columns.last != NULL) {
        memcpy(column, columns.last, ranks * sizeof *column);
    } else {
        fill(in_logs, 0, ranks, column);
    }
    uint64_t end = columns.end;
    for (; !in_logs && end > columns.first + TILE_COLUMNS; end -= TILE_COLUMNS) {
        for (int part = 0; part < DPI_PARTS; part += 2) {
            lattice_tile(in_logs, ranks, &lattice, &columns, end, TILE_COLUMNS, part);
        }
    }
    for (; end > columns.first; end--) {
        for (int part = 0; part < DPI_PARTS; part += 2) {
            lattice_tile(in_logs, ranks, &lattice, &columns, end, 1, part);
        }
    }
}

void DPI_KERNEL(dpi_lattice_table)(const dpi_scorer *scorer, const dpi_lattice *lattice,
                                   const dpi_columns *columns) {
    if (scorer->in_logs) {
        lattice_table(true, false, scorer->shape->participations, *lattice, *columns);
    } else if (columns->weights.is_single) {
        lattice_table(false, true, scorer->shape->participations, *lattice, *columns);
    } else {
        lattice_table(false, false, scorer->shape->participations, *lattice, *columns);
    }
}

/* Runs of steps that move away from one point of a lattice, whose stride is 1: forwards, or else
 * backwards. The i-th step of a run lies i gap + x_i from `start`, where the x_i never fall. */
typedef struct sweep {
    dpi_rows weights;
    uint64_t start;
    bool is_backward;
    uint64_t gap;
    uint64_t ranks;
    dpi_lanes *sums; /* the i-th is over the runs of i steps so far, and the first is their unit */
} sweep;

SPECIALISED void begin_sweep(bool in_logs, const sweep *runs, double unit) {
    fill(in_logs, unit, 1, runs->sums);
    fill(in_logs, 0, runs->ranks, runs->sums + 1);
}

/* Takes in the runs whose last x is `column`. */
SPECIALISED void extend_sweep(bool in_logs, const sweep *runs, uint64_t column) {
    dpi_vector shorter[DPI_PARTS];
    DPI_EACH_PART {
        shorter[part] = dpi_lanes_get(runs->sums, part);
    }
    for (uint64_t rank = 0; rank < runs->ranks; rank++) {
        const uint64_t distance = rank * runs->gap + column;
        const uint64_t step = runs->is_backward ? runs->start - distance : runs->start + distance;
        dpi_lanes *sum = runs->sums + rank + 1;
        DPI_EACH_PART {
            shorter[part] = times_plus(in_logs, dpi_rows_get(runs->weights, step, part),
                                       shorter[part], dpi_lanes_get(sum, part));
            dpi_lanes_set(sum, part, shorter[part]);
        }
    }
}

/* With x_i = r + j_i, a schedule of pinned block r has r = x_0 <= ... <= x_{K-1} <= r + spare. All
 * the blocks from `first` to `middle` have x = `middle` in that window. Those of their schedules
 * with `split` later steps up to it are a run backwards from it, times a run forwards. */
SPECIALISED void add_split_totals(bool in_logs, const dpi_scorer *scorer,
                                  const dpi_lattice *lattice, uint64_t first, uint64_t split,
                                  double unit) {
    const uint64_t middle = dpi_smaller(first + lattice->spare, lattice->pinned_blocks - 1);
    const uint64_t ranks = scorer->shape->participations;
    dpi_lanes *earlier = scorer->cells + lattice->blocks + ranks;
    sweep runs = {scorer->weights, split * lattice->gap + middle,  true, lattice->gap,
                  split,           scorer->cells + lattice->blocks};
    begin_sweep(in_logs, &runs, 1);
    for (uint64_t column = 0; column <= middle - first; column++) {
        extend_sweep(in_logs, &runs, column);
        DPI_EACH_PART {
            dpi_lanes_set(&earlier[column], part,
                          times(in_logs, dpi_rows_get(runs.weights, middle - column, part),
                                dpi_lanes_get(&runs.sums[split], part)));
        }
    }
    runs.start += lattice->gap + 1;
    runs.is_backward = false;
    runs.ranks = ranks - 1 - split;
    begin_sweep(in_logs, &runs, unit);
    for (uint64_t block = first, column = 0; block <= middle; block++) {
        for (; runs.ranks > 0 && middle + column < block + lattice->spare; column++) {
            extend_sweep(in_logs, &runs, column);
        }
        DPI_EACH_PART {
            dpi_lanes_set(&scorer->cells[block], part,
                          times_plus(in_logs, dpi_lanes_get(&earlier[middle - block], part),
                                     dpi_lanes_get(&runs.sums[runs.ranks], part),
                                     dpi_lanes_get(&scorer->cells[block], part)));
        }
    }
}

/* A block's table starts with its total, and the next block's writes over the rest. */
SPECIALISED void lattice_totals(bool in_logs, bool is_single, dpi_scorer scorer,
                                dpi_lattice lattice, uint64_t swept, double unit) {
    scorer.weights.is_single = is_single;
    fill(in_logs, 0, swept, scorer.cells);
    for (uint64_t first = 0; first < swept; first += lattice.spare + 1) {
        for (uint64_t split = 0; split < scorer.shape->participations; split++) {
            add_split_totals(in_logs, &scorer, &lattice, first, split, unit);
        }
    }
    for (uint64_t block = swept; block < lattice.blocks; block++) {
        dpi_columns columns = {.weights = dpi_rows_from(scorer.weights, block),
                               .unit = unit,
                               .is_pinned = block < lattice.pinned_blocks,
                               .end = lattice.spare + 1,
                               .cells = scorer.cells + block};
        lattice_table(in_logs, is_single, scorer.shape->participations, lattice, columns);
    }
}

void DPI_KERNEL(dpi_lattice_totals)(const dpi_scorer *scorer, const dpi_lattice *lattice,
                                    uint64_t swept, double unit) {
    if (scorer->in_logs) {
        lattice_totals(true, false, *scorer, *lattice, swept, unit);
    } else if (scorer->weights.is_single) {
        lattice_totals(false, true, *scorer, *lattice, swept, unit);
    } else {
        lattice_totals(false, false, *scorer, *lattice, swept, unit);
    }
}

SPECIALISED void renewal_table(bool in_logs, bool is_single, const dpi_scorer *scorer,
                               double pass_chance, double take_chance, bool keeps_all) {
    const dpi_shape shape = *scorer->shape;
    const dpi_rows weights = {scorer->weights.first, is_single};
    const dpi_vector pass = constant(in_logs, pass_chance);
    const dpi_vector take = constant(in_logs, take_chance);
    const uint64_t ahead = keeps_all ? shape.separation : 0;
    dpi_lanes *cells = scorer->cells;
    fill(in_logs, 1, shape.separation, keeps_all ? cells + shape.steps : cells);
    dpi_vector next[DPI_PARTS];
#pragma GCC unroll 8
    for (int part = 0; part < DPI_PARTS; part++) {
        next[part] = constant(in_logs, 1);
    }
    uint64_t cell = keeps_all ? shape.steps : shape.steps % shape.separation;
    /* With a decrement in this condition, gcc 12 does not unroll the inner loop. */
    for (uint64_t left = shape.steps; left > 0; left--) {
        cell = (cell > 0 ? cell : shape.separation) - 1;
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            dpi_vector taken =
                times(in_logs, times(in_logs, take, dpi_rows_get(weights, left - 1, part)),
                      dpi_lanes_get(&cells[cell + ahead], part));
            next[part] = times_plus(in_logs, pass, next[part], taken);
            dpi_lanes_set(&cells[cell], part, next[part]);
        }
    }
}

void DPI_KERNEL(dpi_renewal_table)(const dpi_scorer *scorer, double pass, double take,
                                   bool keeps_all) {
    if (scorer->in_logs) {
        renewal_table(true, false, scorer, pass, take, keeps_all);
    } else if (scorer->weights.is_single) {
        renewal_table(false, true, scorer, pass, take, keeps_all);
    } else {
        renewal_table(false, false, scorer, pass, take, keeps_all);
    }
}

void DPI_KERNEL(dpi_sum_cells)(const dpi_scorer *scorer, const dpi_lanes *first, uint64_t count,
                               double factor, dpi_lanes *total) {
    bool in_logs = scorer->in_logs;
    dpi_vector scale = constant(in_logs, factor);
    dpi_vector sums[DPI_PARTS];
    memcpy(sums, first, sizeof sums);
    for (uint64_t i = 1; i < count; i++) {
#pragma GCC unroll 8
        for (int part = 0; part < DPI_PARTS; part++) {
            sums[part] = times_plus(in_logs, scale, dpi_lanes_get(&first[i], part), sums[part]);
        }
    }
    memcpy(total, sums, sizeof sums);
}
