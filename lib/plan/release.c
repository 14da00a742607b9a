#include "plan/release.h"

#include <string.h>

void dpi_plan_name_stored_release(dpamp_plan *plan) {
    if (plan->is_hashed_as_float && !plan->has_given_release) {
        plan->release = DPAMP_RELEASE_FLOAT;
        plan->has_given_release = true;
        plan->is_hashed_as_float = false;
    }
}

dpamp_status dpi_plan_check_continues(const dpamp_plan *plan, const dpamp_plan *begun) {
    dpamp_plan as_begun = *plan;
    if (!plan->has_given_release) {
        as_begun.release = begun->release;
        as_begun.is_hashed_as_float = begun->is_hashed_as_float;
        DPI_TRY(dpi_plan_rehash(&as_begun));
    }
    if (as_begun.release != begun->release ||
        memcmp(as_begun.hash, begun->hash, sizeof begun->hash) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "plan",
                        "the checkpoint is of a run that differs in its plan");
    }
    return DPAMP_OK;
}
