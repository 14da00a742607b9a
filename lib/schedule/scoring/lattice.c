/* The cells hold each block's total and, for a draw, the weights of each lane's block, one segment
 * of that block's table, and the first column of every segment. */
#include "schedule/scoring/lattice.h"

#include "numeric/arithmetic.h"
#include "schedule/scoring/scoring_kernel.h"

#include <math.h>

static dpi_lattice lattice_of(const dpi_scorer *scorer) {
    return scorer->scoring->lattice(scorer->shape);
}

/* A table too large for the cache is quicker to compute twice, a segment at a time, than to keep.
 */
static uint64_t segment_columns(const dpi_scorer *scorer, const dpi_lattice *lattice) {
    double columns = (double)lattice->spare + 1;
    double cached = 4096 / (double)scorer->shape->participations;
    return (uint64_t)fmin(columns, fmax(cached, sqrt(columns)));
}

uint64_t dpi_lattice_cells(const dpi_scorer *scorer, bool draws) {
    dpi_lattice lattice = lattice_of(scorer);
    uint64_t ranks = scorer->shape->participations;
    uint64_t length = segment_columns(scorer, &lattice);
    return lattice.blocks +
           (draws ? scorer->shape->steps + ranks * (length + 2 + lattice.spare / length)
                  : ranks + lattice.pinned_blocks);
}

static double table_products(const dpi_scorer *scorer, const dpi_lattice *lattice) {
    return (double)scorer->shape->participations * ((double)lattice->spare + 1);
}

/* A sweep's products stay in memory, and so count twice. */
static double sweep_products(const dpi_scorer *scorer, const dpi_lattice *lattice) {
    const double ranks = (double)scorer->shape->participations;
    const double blocks = (double)lattice->pinned_blocks;
    const double spare = (double)lattice->spare;
    return ranks * ((ranks - 1) * (blocks + ceil(blocks / (spare + 1)) * spare) + 4 * blocks);
}

bool dpi_lattice_sweeps(const dpi_scorer *scorer, const dpi_lattice *lattice) {
    return sweep_products(scorer, lattice) <
           (double)lattice->pinned_blocks * table_products(scorer, lattice);
}

double dpi_lattice_products(const dpi_scorer *scorer) {
    const dpi_lattice lattice = lattice_of(scorer);
    const double table = table_products(scorer, &lattice);
    return (double)(lattice.blocks - lattice.pinned_blocks) * table +
           fmin(sweep_products(scorer, &lattice), (double)lattice.pinned_blocks * table);
}

double dpi_lattice_log_rarity(const dpi_scorer *scorer) {
    dpi_lattice lattice = lattice_of(scorer);
    double ranks = (double)scorer->shape->participations;
    double slots = (double)lattice.spare + ranks;
    double pinned_share = (double)lattice.pinned_blocks * ranks / slots;
    return dpi_log_binomial(slots, ranks) +
           log((double)(lattice.blocks - lattice.pinned_blocks) + pinned_share);
}

/* Cells range from about 1 to the number of schedules. Centring that range on 1 lets twice as many
 * participations do without logarithms. */
static double unit_of(const dpi_scorer *scorer) {
    return exp2(-floor(fmin(dpi_lattice_log_rarity(scorer) / 2, 600) / M_LN2));
}

void dpi_lattice_score(const dpi_scorer *scorer, double *log_scores) {
    dpi_lattice lattice = lattice_of(scorer);
    double unit = unit_of(scorer);
    uint64_t swept = dpi_lattice_sweeps(scorer, &lattice) ? lattice.pinned_blocks : 0;
    DPI_DISPATCH(scorer->isa, dpi_lattice_totals)(scorer, &lattice, swept, unit);
    dpi_lanes total;
    DPI_DISPATCH(scorer->isa, dpi_sum_cells)(scorer, scorer->cells, lattice.blocks, 1, &total);
    double log_count = dpi_lattice_log_rarity(scorer) + log(unit);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        log_scores[lane] = dpi_scorer_log(scorer, total.at[lane]) - log_count;
    }
}

static void draw_blocks(const dpi_scorer *scorer, uint64_t count, dpi_stream *stream,
                        uint64_t *blocks) {
    dpi_lanes total;
    DPI_DISPATCH(scorer->isa, dpi_sum_cells)(scorer, scorer->cells, count, 1, &total);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        double left = dpi_stream_uniform(stream) * (scorer->in_logs ? 1 : total.at[lane]);
        for (blocks[lane] = 0; blocks[lane] + 1 < count; blocks[lane]++) {
            double cell = scorer->cells[blocks[lane]].at[lane];
            left -= scorer->in_logs ? exp(cell - total.at[lane]) : cell;
            if (left < 0) {
                break;
            }
        }
    }
}

/* Moves each lane's block to block 0 of a lattice whose stride is 1. */
static void gather(const dpi_scorer *scorer, const uint64_t *blocks, dpi_lattice *lattice,
                   dpi_lanes *gathered) {
    uint64_t last = (scorer->shape->participations - 1) * lattice->gap + lattice->spare;
    for (uint64_t i = 0; i <= last; i++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            gathered[i].at[lane] =
                dpi_rows_at(scorer->weights, blocks[lane] + i * lattice->stride, lane);
        }
    }
    lattice->stride = 1;
}

/* One lane's way through the table. */
typedef struct walker {
    int lane;
    bool has_threshold; /* for this rank, from an earlier segment */
    uint64_t block;
    uint32_t *steps;
    uint64_t rank;
    uint64_t skipped;
    double threshold;
    const dpi_columns *segment;
} walker;

static double cell_of(const walker *state, uint64_t skipped) {
    const dpi_columns *segment = state->segment;
    return segment->cells[(skipped - segment->first) * segment->stride + state->rank]
        .at[state->lane];
}

static bool is_above_threshold(const void *state, uint64_t skipped) {
    return cell_of(state, skipped) > ((const walker *)state)->threshold;
}

/* Cell (j, i) over cell (j_{i-1}, i) is the chance that j_i is at least j. */
static void walk(const dpi_scorer *scorer, const dpi_lattice *lattice, dpi_stream *stream,
                 walker *state) {
    uint64_t end = state->segment->end;
    for (; state->rank < scorer->shape->participations; state->rank++) {
        if (!state->has_threshold) {
            double whole = cell_of(state, state->skipped);
            double uniform = dpi_stream_uniform(stream);
            state->threshold = scorer->in_logs ? whole + log(uniform) : whole * uniform;
        }
        if (state->rank > 0 || state->block >= lattice->pinned_blocks) {
            state->skipped = dpi_last_where(is_above_threshold, state, state->skipped,
                                            end <= lattice->spare ? end : lattice->spare);
        }
        state->has_threshold = state->skipped == end;
        if (state->has_threshold) {
            return;
        }
        state->steps[state->rank] =
            (uint32_t)(state->block +
                       lattice->stride * (state->rank * lattice->gap + state->skipped));
    }
}

/* `starts` holds the first column of each later segment. */
static dpi_columns segment_at(const dpi_scorer *scorer, const dpi_lattice *lattice, uint64_t index,
                              dpi_rows weights, const dpi_lanes *starts) {
    uint64_t length = segment_columns(scorer, lattice);
    uint64_t end = (index + 1) * length;
    bool is_last = end > lattice->spare;
    return (dpi_columns){.weights = weights,
                         .unit = unit_of(scorer),
                         .first = index * length,
                         .end = is_last ? lattice->spare + 1 : end,
                         .last =
                             is_last ? NULL : starts + (index + 1) * scorer->shape->participations};
}

/* A lane's draws all lie in one block. */
static void draw_from_one_table(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                                size_t count) {
    const dpi_lattice lattice = lattice_of(scorer);
    const uint64_t ranks = scorer->shape->participations;
    const uint64_t length = segment_columns(scorer, &lattice);
    dpi_lanes *gathered = scorer->cells + lattice.blocks;
    dpi_lanes *table = gathered + scorer->shape->steps;
    dpi_lanes *starts = table + (length + 1) * ranks;
    const dpi_rows weights = lattice.blocks > 1 ? (dpi_rows){gathered, false} : scorer->weights;
    dpi_lattice moved = lattice;
    uint64_t blocks[DPI_LANES] = {0};
    if (lattice.blocks > 1) {
        draw_blocks(scorer, lattice.blocks, stream, blocks);
        gather(scorer, blocks, &moved, gathered);
    }
    for (uint64_t index = lattice.spare / length; index > 0; index--) {
        dpi_columns segment = segment_at(scorer, &lattice, index, weights, starts);
        segment.cells = starts + index * ranks;
        DPI_DISPATCH(scorer->isa, dpi_lattice_table)(scorer, &moved, &segment);
    }
    dpi_columns segment;
    walker walkers[DPI_DRAWS_AT_ONCE * DPI_LANES];
    for (size_t i = 0; i < count * DPI_LANES; i++) {
        const int lane = (int)(i % DPI_LANES);
        walkers[i] = (walker){.lane = lane,
                              .block = blocks[lane],
                              .steps = drawn[i / DPI_LANES].steps[lane],
                              .segment = &segment};
        drawn[i / DPI_LANES].counts[lane] = ranks;
    }
    for (uint64_t index = 0; index <= lattice.spare / length; index++) {
        segment = segment_at(scorer, &lattice, index, weights, starts);
        segment.stride = ranks;
        segment.cells = table;
        DPI_DISPATCH(scorer->isa, dpi_lattice_table)(scorer, &moved, &segment);
        for (size_t i = 0; i < count * DPI_LANES; i++) {
            walk(scorer, &lattice, stream, &walkers[i]);
        }
    }
}

void dpi_lattice_tilted_draw(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                             size_t count) {
    const size_t together = lattice_of(scorer).blocks > 1 ? 1 : count;
    for (size_t first = 0; first < count; first += together) {
        draw_from_one_table(scorer, stream, drawn + first, together);
    }
}
