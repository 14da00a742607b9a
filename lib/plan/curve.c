#include "plan/plan.h"

#include <string.h>

bool dpi_plans_have_same_curve(const dpamp_plan *a, const dpamp_plan *b) {
    if (a->curve == NULL || b->curve == NULL) {
        return a->curve == b->curve;
    }
    uint8_t checksums[2][DPAMP_PLAN_HASH_BYTES];
    dpi_plan_curve_checksum(a, checksums[0]);
    dpi_plan_curve_checksum(b, checksums[1]);
    return memcmp(checksums[0], checksums[1], sizeof *checksums) == 0;
}

bool dpamp_plan_has_curve(const dpamp_plan *plan) {
    return plan != NULL && plan->curve != NULL && !plan->curve->is_brief;
}
