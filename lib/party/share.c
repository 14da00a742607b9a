#include "party/share.h"

#include "numeric/directed.h"
#include "run/step.h"
#include "run/sum.h"

#include <inttypes.h>

/* A normal passes this many deviations with a chance below 2^-640. */
static const double MOST_DEVIATIONS = 30;

/* Rounded up, so that the honest parties' variances add to at least the plan's. */
static double share_sigma(const dpamp_plan *plan, uint64_t step) {
    double sigma = dpi_plan_step_sigma(plan, plan->sigma, step);
    return dpi_above(sigma / sqrt((double)plan->honest_parties), 2);
}

double dpi_share_grid(const dpamp_plan *plan, uint64_t step) {
    return dpi_grid(share_sigma(plan, step), plan->clip_norm);
}

/* Of all parties together. A party whose ids crowd one class knows of more. */
static dpamp_status most_in_a_step(const dpamp_run *run, double *records) {
    dpamp_plan pooled = *run->plan;
    pooled.max_batch *= pooled.parties;
    uint64_t most = 0;
    DPI_TRY(dpi_most_records(&pooled, DPI_RECORDS_ALLOWANCE * pooled.records, &most));
    *records = fmax((double)most, (double)run->most_records);
    return DPAMP_OK;
}

/* A total that wrapped would spoil the model, and reveal nothing more. */
dpamp_status dpi_share_check_room(const dpamp_run *run) {
    const dpamp_plan *plan = run->plan;
    double records = 0;
    DPI_TRY(most_in_a_step(run, &records));
    const double parties = (double)plan->parties;
    const double reach =
        MOST_DEVIATIONS * sqrt(parties) * plan->noise_scale * run->noise->exact.gains.normals;
    const uint64_t steps = dpamp_plan_sigma_changes(plan) ? dpamp_plan_steps(plan) : 1;
    for (uint64_t step = 0; step < steps; step++) {
        double largest = (records + reach * share_sigma(plan, step)) * plan->clip_norm;
        if (!(largest / dpi_share_grid(plan, step) + parties < 0x1p31)) {
            return DPI_FAIL(DPAMP_OVER_LIMIT, "parties",
                            "the total of the messages could pass 32 bits, with up to %.0f records "
                            "in a step, sigma %g and %" PRIu64
                            " honest parties: take smaller batches, or more noise",
                            records, dpi_plan_step_sigma(plan, plan->sigma, step),
                            plan->honest_parties);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_share_release(dpamp_run *run, dpamp_type sums_type, const void *sums,
                               uint32_t *words) {
    const dpamp_plan *plan = run->plan;
    const dpi_range all = {0, run->identity.parameters};
    dpi_release_arrays arrays = {sums, DPI_DOUBLE, NULL, DPI_INT32};
    arrays.update = words;
    DPI_TRY(dpi_run_check_summed(run));
    if (sums != NULL) {
        DPI_TRY(dpi_run_read_sums_type(run, "sums_type", sums_type, &arrays.sums_type));
    }
    DPI_TRY(dpi_run_choose_sums(run, all, &arrays));

    /* Dividing by the grid leaves the whole numbers. */
    const uint64_t step = dpi_run_present_step(run);
    const dpi_step_scale scale = {share_sigma(plan, step), plan->clip_norm, plan->noise_scale,
                                  dpi_share_grid(plan, step)};
    dpi_statistic *loss = &run->loss;
    if (loss->noise == NULL) {
        return dpi_noise_release_at(run->noise, scale, all, arrays);
    }
    const double loss_sum = loss->weight * loss->total;
    const dpi_range last = {loss->coordinate, 1};
    const dpi_release_arrays of_loss = {&loss_sum, DPI_DOUBLE, words + all.count, DPI_INT32};
    DPI_TRY(dpi_noise_check_release(loss->noise, last, of_loss));
    DPI_TRY(dpi_noise_release_at(run->noise, scale, all, arrays));
    DPI_TRY(dpi_noise_release_at(loss->noise, scale, last, of_loss));
    loss->is_due = false;
    return DPAMP_OK;
}
