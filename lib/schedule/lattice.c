/* The cells hold each block's total, then a table, then the weights of each lane's drawn block. */
#include "schedule/lattice.h"

#include "schedule/range.h"
#include "schedule/scoring_kernel.h"

#include <math.h>

static dpi_lattice lattice_of(const dpi_scorer *scorer) {
    return scorer->scoring->lattice(scorer->shape);
}

static uint64_t table_cells(const dpi_scorer *scorer, const dpi_lattice *lattice) {
    return (lattice->spare + 2) * scorer->shape->participations;
}

uint64_t dpi_lattice_cells(const dpi_scorer *scorer, bool draws) {
    dpi_lattice lattice = lattice_of(scorer);
    return lattice.blocks + (draws ? table_cells(scorer, &lattice) + scorer->shape->steps
                                   : scorer->shape->participations);
}

double dpi_lattice_log_rarity(const dpi_scorer *scorer) {
    dpi_lattice lattice = lattice_of(scorer);
    double ranks = (double)scorer->shape->participations;
    double slots = (double)lattice.spare + ranks;
    double pinned_share = (double)lattice.pinned_blocks * ranks / slots;
    return dpi_log_binomial(slots, ranks) +
           log((double)(lattice.blocks - lattice.pinned_blocks) + pinned_share);
}

void dpi_lattice_score(const dpi_scorer *scorer, double *log_scores) {
    dpi_lattice lattice = lattice_of(scorer);
    for (uint64_t block = 0; block < lattice.blocks; block++) {
        /* A block's table starts with its total, and the next block's writes over the rest. */
        DPI_DISPATCH(scorer->isa, dpi_lattice_table)
        (scorer, &lattice, scorer->weights + block, block < lattice.pinned_blocks, 0,
         scorer->cells + block);
    }
    dpi_lanes total;
    DPI_DISPATCH(scorer->isa, dpi_sum_cells)(scorer, scorer->cells, lattice.blocks, 1, &total);
    double log_count = dpi_lattice_log_rarity(scorer);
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
            gathered[i].at[lane] = scorer->weights[blocks[lane] + i * lattice->stride].at[lane];
        }
    }
    lattice->stride = 1;
}

typedef struct row_search {
    const dpi_lanes *row;
    uint64_t column_stride;
    int lane;
    double threshold;
} row_search;

static bool is_above_threshold(const void *state, uint64_t skipped) {
    const row_search *search = state;
    return search->row[skipped * search->column_stride].at[search->lane] > search->threshold;
}

/* Cell (j, i) over cell (j_{i-1}, i) is the chance that j_i is at least j. */
static void walk(const dpi_scorer *scorer, const dpi_lattice *lattice, uint64_t block, int lane,
                 dpi_stream *stream, uint32_t *steps) {
    uint64_t ranks = scorer->shape->participations;
    uint64_t skipped = 0;
    for (uint64_t rank = 0; rank < ranks; rank++) {
        row_search search = {scorer->cells + lattice->blocks + rank, ranks, lane, 0};
        double whole = search.row[skipped * ranks].at[lane];
        double uniform = dpi_stream_uniform(stream);
        search.threshold = scorer->in_logs ? whole + log(uniform) : whole * uniform;
        if (rank > 0 || block >= lattice->pinned_blocks) {
            skipped = dpi_last_where(is_above_threshold, &search, skipped, lattice->spare);
        }
        steps[rank] = (uint32_t)(block + lattice->stride * (rank * lattice->gap + skipped));
    }
}

void dpi_lattice_tilted_draw(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn) {
    dpi_lattice lattice = lattice_of(scorer);
    dpi_lattice moved = lattice;
    dpi_lanes *table = scorer->cells + lattice.blocks;
    dpi_lanes *weights = scorer->weights;
    uint64_t blocks[DPI_LANES] = {0};
    if (lattice.blocks > 1) {
        weights = table + table_cells(scorer, &lattice);
        draw_blocks(scorer, lattice.blocks, stream, blocks);
        gather(scorer, blocks, &moved, weights);
    }
    uint64_t ranks = scorer->shape->participations;
    DPI_DISPATCH(scorer->isa, dpi_lattice_table)(scorer, &moved, weights, false, ranks, table);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        walk(scorer, &lattice, blocks[lane], lane, stream, drawn->steps[lane]);
        drawn->counts[lane] = ranks;
    }
}
