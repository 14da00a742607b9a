/* A concrete attack on a plan: the record's gradient is always the same, and as long as clipping
 * allows, and every other record's is 0. docs/internals/mathematics.md has each case. */
#ifndef DPI_AUDIT_ATTACK_PLAN_H
#define DPI_AUDIT_ATTACK_PLAN_H

#include "audit/binned.h"
#include "plan/plan.h"

/* A sigma that changes is taken in this many stretches of steps. */
#define DPI_SIGMA_STRETCHES UINT64_C(64)

/* What the attacker learns from the first `steps` steps. */
dpamp_status dpi_attack_plan(dpi_binning binning, const dpamp_plan *plan, uint64_t steps,
                             dpi_binned *pair);

#endif
