/* Builds and rates the plan that a design describes. */
#ifndef DPI_SEARCH_CANDIDATE_H
#define DPI_SEARCH_CANDIDATE_H

#include "base/limits.h"
#include "search/options.h"
#include "search/ranking.h"
#include "search/rating.h"

/* One call of dpamp_optimize(). */
typedef struct dpi_optimizer {
    const dpamp_search *search;
    dpi_search_state state;
    dpamp_ranking *ranking;
    double plain_sigma;   /* DP-SGD's, if the search chooses dummies */
    double fit_allowance; /* for one fit, or one optimisation of bands */
    dpi_fit fit;          /* the last */
    bool was_stopped;
} dpi_optimizer;

/* Whether taps and buffers come into it at all. */
static inline bool dpi_optimizer_may_fit(const dpi_optimizer *optimizer) {
    return !dpi_search_wants_only_bands(optimizer->search) &&
           optimizer->search->base->shape.steps <= DPI_MAX_UNBANDED_STEPS;
}

static inline double dpi_optimizer_proxy_epsilon(const dpi_optimizer *optimizer) {
    return dpi_sampled_target(&optimizer->state, optimizer->search->base).epsilon;
}

/* The shape that the design's plan would have, without the work of finding its strategy. */
dpamp_status dpi_design_shape(const dpi_optimizer *optimizer, dpi_design design, dpi_shape *shape);

/* Replaces the design's dummies, of which it must have some. */
dpamp_status dpi_design_guess_dummies(dpi_optimizer *optimizer, dpi_design *design);

/* What dpamp_strategy_optimize() takes. */
double dpi_optimizer_bands_work(const dpi_optimizer *optimizer, uint64_t bands);

/* Fits a form for a schedule of this shape, and leaves the outcome in the optimizer. */
dpamp_status dpi_optimizer_fit(dpi_optimizer *optimizer, dpi_noise_form form,
                               const dpi_proxy *proxy);

/* Fills in all of a candidate but its result, from its design. Free its plan even if this fails. */
dpamp_status dpi_candidate_build(dpi_optimizer *optimizer, dpi_candidate *candidate);

/* Adds a candidate to the ranking, unless it is there already. `tried` is NULL if it is refused. */
dpamp_status dpi_optimizer_try(dpi_optimizer *optimizer, dpi_design design, dpi_rating *rating,
                               dpi_candidate **tried);

#endif
