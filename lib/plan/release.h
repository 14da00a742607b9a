/* Which release a run gets. It is exact unless its plan names float.
 *
 * In files of versions 1 and 2, a plan with bands that names no release has the hash of the float
 * release. It keeps that hash, on which its guarantee, ledgers and checkpoints depend, and yet a
 * new run of it is exact. Such a plan `is_hashed_as_float`. */
#ifndef DPI_PLAN_RELEASE_H
#define DPI_PLAN_RELEASE_H

#include "plan/plan.h"

/* What the noise's key is derived under, beside the hash. Where two releases share a hash this
 * parts them, so that no draw is ever released in both ways. */
static inline const char *dpi_plan_noise_label(const dpamp_plan *plan) {
    return plan->is_hashed_as_float && plan->release == DPAMP_RELEASE_EXACT ? "exact noise"
                                                                            : "noise";
}

/* For the plan in a checkpoint of version 1 or 2, whose run goes on as it began. */
void dpi_plan_name_stored_release(dpamp_plan *plan);

/* Refuses to resume a run of `begun` under another plan. One that names no release leaves that to
 * the run. */
dpamp_status dpi_plan_check_continues(const dpamp_plan *plan, const dpamp_plan *begun);

#endif
