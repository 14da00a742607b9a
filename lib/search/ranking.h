/* The plans that a search has rated. */
#ifndef DPI_SEARCH_RANKING_H
#define DPI_SEARCH_RANKING_H

#include "search/fit.h"
#include "search/occupancy.h"
#include "search/rating.h"

#include <dpamp/optimize.h>

/* Stands for a strategy that was optimised or fitted. */
#define DPI_NO_DECAY (-1.0)

enum {
    DPI_MAX_CANDIDATES = 512
};

/* All that tells one candidate from another. */
typedef struct dpi_design {
    const dpi_schedule *schedule;
    dpi_noise_form form;
    uint64_t separation; /* 0 for the plan's default */
    double decay;        /* of bands */
    double stretch;      /* of fitted taps or buffers */
    dpi_count_law dummies;
} dpi_design;

static inline bool dpi_designs_differ_only_in_tail(dpi_design first, dpi_design second) {
    return first.schedule == second.schedule && dpi_noise_forms_match(first.form, second.form) &&
           first.separation == second.separation &&
           (first.dummies.mean > 0) == (second.dummies.mean > 0);
}

typedef struct dpi_candidate {
    dpi_design design;
    dpamp_plan *plan;
    dpamp_result result;
    dpi_rating rating; /* of its climb */
    double unit_rmse;  /* at sigma 1 */
    double unevenness;
    dpi_slot_use use;
    bool was_cut_short; /* its climb ran out of work */
    double proxy_sigma; /* of fitted taps or buffers */
} dpi_candidate;

struct dpamp_ranking {
    uint64_t count;
    dpi_candidate candidates[DPI_MAX_CANDIDATES];
    dpamp_ranking *trade_offs; /* NULL in the trade-offs themselves */
};

/* A cut shrinks the sum and leaves the noise, so the error is that for each record that is kept. */
static inline double dpi_candidate_rmse(const dpi_candidate *candidate) {
    return candidate->result.sigma * candidate->unit_rmse / candidate->use.kept_share;
}

/* Infinite if there is no candidate. */
double dpi_ranking_least_rmse(const dpamp_ranking *ranking);

/* By error, from `first` on. */
void dpi_ranking_sort(dpamp_ranking *ranking, uint64_t first);

/* Sorts it, and drops each candidate that a better one differs from only in its tail. */
void dpi_ranking_keep_best_tails(dpamp_ranking *ranking);

#endif
