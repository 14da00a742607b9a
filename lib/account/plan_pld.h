/* The PLD of a plan: the pair for one participation, put through the schedule's recipe. */
#ifndef DPI_ACCOUNT_PLAN_PLD_H
#define DPI_ACCOUNT_PLAN_PLD_H

#include "account/truncation.h"
#include "plan/plan.h"

/* A recipe with no terms if `steps` is 0. */
dpi_recipe dpi_plan_recipe(const dpamp_plan *plan, uint64_t steps);

/* Whether its recipe is only a fallback. */
bool dpi_plan_needs_sampling(const dpamp_plan *plan);

bool dpi_plan_reveals_counts(const dpamp_plan *plan);
bool dpi_plan_is_cut_directly(const dpamp_plan *plan);

/* The sizes that direct accounting must cover; one size, unused, for any other plan. */
dpi_size_range dpi_plan_sizes(const dpamp_plan *plan);

dpamp_status dpi_plan_pld(const dpamp_plan *plan, double sigma, uint64_t steps,
                          dpi_size_range sizes, dpamp_pld **pld);

#endif
