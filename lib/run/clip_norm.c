#include "run/clip_norm.h"

#include "plan/plan.h"

#include <endian.h>
#include <math.h>
#include <string.h>

static void set_next(dpi_clip_norm *norm, double scale) {
    uint64_t bits = 0;
    memcpy(&bits, &scale, sizeof bits);
    norm->next_scale = scale;
    norm->saved_scale = htole64(bits);
}

void dpi_clip_norm_start(dpi_clip_norm *norm, const dpamp_plan *plan, uint64_t step, double scale) {
    if (dpi_clipping_is_adaptive(&plan->clipping)) {
        set_next(norm, scale);
    }
    dpi_clip_norm_begin(norm, plan, step);
}

void dpi_clip_norm_begin(dpi_clip_norm *norm, const dpamp_plan *plan, uint64_t step) {
    norm->scale = dpi_clipping_is_adaptive(&plan->clipping) ? norm->next_scale
                                                            : dpi_scheduled_clip_scale(plan, step);
}

/* A host's rounding may depend on the slot. If a vote jumped at the clip norm, one record could
 * turn the votes of all others that lie there, so it moves along a ramp. */
static double share_beyond(double norm_over_clip) {
    const double ramp = 0x1p-4;
    return fmin(fmax(0.5 + (norm_over_clip - 1) / ramp, 0), 1);
}

/* A record votes from -quantile to 1 - quantile. The total is then 0 at the right clip norm,
 * whatever the batch's size, and a dummy's 0 leans neither way. */
void dpi_clip_norm_count_vote(dpi_clip_norm *norm, const dpamp_plan *plan, double length) {
    double beyond = share_beyond(length / (plan->clip_norm * norm->scale));
    dpi_statistic_add(&norm->vote, (1 - beyond) - plan->clipping.adaptation.quantile);
}

/* Near exp(x) for x from -1 to 1, and unlike exp it has the same bits on every machine. */
static double growth(double x) {
    return (2 + x) / (2 - x);
}

dpamp_status dpi_clip_norm_adapt(dpi_clip_norm *norm, const dpamp_plan *plan, double total) {
    double mean = 0;
    DPI_TRY(dpi_statistic_release(&norm->vote, total, &mean));
    double excess = fmin(fmax(mean, -1), 1);
    double scale = norm->scale * growth(-plan->clipping.adaptation.rate * excess);
    set_next(norm, fmin(fmax(scale, DPI_LEAST_CLIP_SCALE), DPI_MOST_CLIP_SCALE));
    return DPAMP_OK;
}
