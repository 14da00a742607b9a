/* What a search keeps to. */
#ifndef DPI_SEARCH_OPTIONS_H
#define DPI_SEARCH_OPTIONS_H

#include "plan/plan.h"
#include "strategy/workload.h"

#include <dpamp/optimize.h>

struct dpamp_search {
    dpamp_plan *base;
    bool chooses_dummies;         /* in place of any that the base has */
    const dpi_schedule *schedule; /* NULL for all */
    uint64_t least_bands;
    uint64_t most_bands;
    uint64_t separation; /* 0 to search it */
    uint64_t state_bytes;
    uint64_t most_draws;
    bool has_given_bands;
    bool has_given_costs; /* the state bytes or the draws */
    bool is_flat;
    dpi_workload workload;
};

/* Whether its batches are seen or cut, and it has none. */
static inline bool dpi_plan_lacks_dummies(const dpamp_plan *plan) {
    return plan->dummies.kind == DPAMP_DUMMIES_NONE &&
           (plan->observable_counts || plan->max_batch > 0 || plan->parties > 0);
}

/* Whoever asks for bands alone has agreed to their memory, and wants no other noise. */
static inline bool dpi_search_wants_only_bands(const dpamp_search *search) {
    return search->has_given_bands && !search->has_given_costs;
}

/* Refuses limits that contradict each other. */
dpamp_status dpi_search_check(const dpamp_search *search);

#endif
