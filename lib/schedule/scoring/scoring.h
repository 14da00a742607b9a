/* What Monte Carlo accounting needs of a schedule S, given a weight w_t for each step: the score
 * E_S prod_{t in S} w_t, a draw in proportion to its terms, and a bound on it. */
#ifndef DPI_SCHEDULE_SCORING_SCORING_H
#define DPI_SCHEDULE_SCORING_SCORING_H

#include "schedule/schedule.h"
#include "schedule/scoring/lanes.h"

/* Equally likely schedules, in blocks. The i-th step of one in block r, counting from 0, is
 * r + stride (i gap + j_i), where 0 <= j_0 <= j_1 <= ... <= spare. */
typedef struct dpi_lattice {
    uint64_t blocks;
    uint64_t pinned_blocks; /* the first blocks, in which j_0 is 0: the stride is then 1 */
    uint64_t stride;
    uint64_t gap;
    uint64_t spare;
} dpi_lattice;

/* The working state for one batch of samples. The caller owns the arrays. */
typedef struct dpi_scorer {
    const dpi_scoring *scoring;
    const dpi_shape *shape;
    dpi_isa isa;
    dpi_rows weights; /* with room for dpi_lanes; a score sets their precision */
    dpi_lanes *cells; /* as many as the scoring asks for */
    bool in_logs;     /* both hold logarithms, because the values left the range of a double */
} dpi_scorer;

/* Draws that are made together can share one table. */
enum {
    DPI_DRAWS_AT_ONCE = 8
};

/* A schedule for each lane. */
typedef struct dpi_drawn {
    size_t counts[DPI_LANES];
    uint32_t *steps[DPI_LANES]; /* each with room for the most participations */
} dpi_drawn;

/* What two participations gain from lying a given number of steps apart: never less than 0. */
typedef struct dpi_overlaps {
    const double *by_lag;
    uint64_t width;  /* from which it is 0 */
    double *scratch; /* with room for twice the width */
} dpi_overlaps;

struct dpi_scoring {
    /* NULL unless the other entries are those of lattice.h or fraction.h. */
    dpi_lattice (*lattice)(const dpi_shape *shape);

    uint64_t (*cells)(const dpi_scorer *scorer, bool draws);

    /* About how many multiplications a score takes, for the budget of work. */
    double (*products)(const dpi_scorer *scorer);

    /* At least -log Pr[S], for every possible S. */
    double (*log_rarity)(const dpi_scorer *scorer);

    /* Writes the logarithm of each lane's score. */
    void (*score)(const dpi_scorer *scorer, double *log_scores);

    /* Follows a score. Makes `count` independent draws, at most DPI_DRAWS_AT_ONCE, of S with
     * probability in proportion to Pr[S] prod_{t in S} w_t. */
    void (*tilted_draw)(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                        size_t count);

    /* Bounds log E_S exp(sum over t in S and s in S' of the overlap at |t - s|) for every possible
     * S'. */
    double (*log_range)(const dpi_shape *shape, dpi_overlaps overlaps);
};

/* Scores the weights factors[t] exp(exponents[t]); `factors` may be NULL for ones. Once the weights
 * are made, no rounding is worse than a double's ordinary one. */
void dpi_score(dpi_scorer *scorer, dpi_rows exponents, const dpi_lanes *factors,
               double *log_scores);

/* Bounds the error in the logarithm of a weight, given the size of its exponent. */
double dpi_weight_error(bool is_single, double largest_exponent);

/* The logarithm of a weight or a cell. */
double dpi_scorer_log(const dpi_scorer *scorer, double value);

/* The last index from `first` to `last` at which `holds` does. It holds at `first`, and once it
 * fails it fails for good. */
static inline uint64_t dpi_last_where(bool (*holds)(const void *state, uint64_t index),
                                      const void *state, uint64_t first, uint64_t last) {
    for (uint64_t open = last - first + 1; open > 1; open -= open / 2) {
        first += holds(state, first + open / 2) ? open / 2 : 0;
    }
    return first;
}

#endif
