#include "run/step.h"

#include "run/masks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

uint64_t dpamp_run_step(const dpamp_run *run) {
    return run != NULL ? dpi_noise_steps(run->noise) : 0;
}

uint64_t dpamp_run_non_finite(const dpamp_run *run) {
    return run != NULL ? run->non_finite : 0;
}

/* The margin covers the rounding of the weight times a total. */
static dpamp_status start_statistic(const dpamp_run *run, double share, double largest_value,
                                    dpi_statistic *statistic) {
    if (share == 0) {
        return DPAMP_OK;
    }
    statistic->weight =
        dpi_less_margin(&run->clipper, run->plan->clip_norm) * sqrt(share) / largest_value;
    return dpi_noise_resume(&run->context, run->plan, &run->identity.key,
                            (dpi_range){statistic->coordinate, 1}, dpamp_run_step(run), NULL,
                            &statistic->noise);
}

dpamp_status dpi_run_start_statistics(dpamp_run *run, double clip_scale) {
    const dpi_adaptation *adaptation = &run->plan->clipping.adaptation;
    dpi_clip_norm_start(&run->clip_norm, run->plan, dpamp_run_step(run), clip_scale);
    run->clip_norm.vote = (dpi_statistic){.name = "vote", .coordinate = run->identity.parameters};
    run->loss = (dpi_statistic){.name = "loss", .coordinate = run->identity.parameters + 1};
    DPI_TRY(start_statistic(run, adaptation->vote_share,
                            fmax(adaptation->quantile, 1 - adaptation->quantile),
                            &run->clip_norm.vote));
    return start_statistic(run, run->plan->loss_bound > 0 ? DPI_LOSS_SHARE : 0, 1, &run->loss);
}

static dpamp_status check_accumulated(const dpamp_run *run) {
    if (!dpi_coverage_is_full(&run->accumulated)) {
        return DPI_FAIL(
            DPAMP_OUT_OF_ORDER, "",
            "slot %" PRIu64 " of step %" PRIu64 " has not been accumulated: all %" PRIu64
            " must be, dummies too, since dropping slots is a cut that was not accounted",
            dpi_coverage_first_gap(&run->accumulated), dpi_run_present_step(run), run->batch.count);
    }
    if (!dpi_coverage_is_full(&run->losses)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                        "slot %" PRIu64 " of step %" PRIu64 " has no loss: the plan has a "
                        "loss_bound, so give each slot's to dpamp_run_accumulate_losses",
                        dpi_coverage_first_gap(&run->losses), dpi_run_present_step(run));
    }
    return dpi_run_check_masks_given(run);
}

dpamp_status dpi_run_check_between_steps(const dpamp_run *run) {
    DPI_TRY(check_accumulated(run));
    DPI_TRY(dpi_noise_check_between_steps(run->noise));
    if (!run->clip_norm.vote.is_due) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                    "the vote of step %" PRIu64 " on the clip norm has not been released: add up "
                    "the ranks' dpamp_run_clip_vote, and give each the total with "
                    "dpamp_run_release_clip_vote",
                    dpi_run_present_step(run));
}

static dpamp_status begin_statistics(dpamp_run *run) {
    DPI_TRY(dpi_statistic_begin(&run->clip_norm.vote, run->batch.padded_count));
    DPI_TRY(dpi_statistic_begin(&run->loss, run->batch.padded_count));
    dpi_coverage_restart(&run->losses, (dpi_range){0, run->loss.is_due ? run->batch.count : 0});
    dpi_clip_norm_begin(&run->clip_norm, run->plan, dpi_run_present_step(run));
    run->clipper.gain = sqrt(1 - dpi_statistics_share(run->plan)) / run->clip_norm.scale;
    dpi_noise_set_output_scale(run->noise, 1 / run->clipper.gain);
    return DPAMP_OK;
}

/* What was left in a bound array would join the first slot's gradient, whichever record that is. */
static void clear_sums(dpamp_run *run) {
    const dpi_layout *layout = &run->clipper.layout;
    if (run->sum != NULL) {
        memset(run->sum, 0, layout->parameters * dpi_number_bytes(run->clipper.format.type));
    }
    dpi_bindings_clear(&run->bindings, layout);
    run->gave_factors = false;
    run->gave_wholes = false;
}

dpamp_status dpamp_run_next_batch(dpamp_run *run, const int64_t **slots, uint64_t *count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(slots);
    DPI_REQUIRE(count);
    DPI_TRY(dpi_run_check_between_steps(run));
    DPI_TRY(dpi_noise_check_next_step(run->noise));
    if (run->loss.is_due) {
        /* Nobody asked for the loss, but correlated noise must pass through every step. */
        DPI_TRY(dpi_statistic_release(&run->loss, 0, &(double){0}));
    }
    DPI_TRY(dpi_batcher_draw(run->batcher, dpamp_run_step(run), &run->batch));
    DPI_TRY(dpamp_noise_next_step(run->noise, run->batch.padded_count));
    DPI_TRY(begin_statistics(run));
    dpi_coverage_restart(&run->accumulated, (dpi_range){0, run->batch.count});
    run->slots_flag->is_raised = run->batch.count > 0;
    clear_sums(run);
    *slots = run->batch.slots;
    *count = run->batch.count;
    return DPAMP_OK;
}

dpamp_status dpi_run_prepare_slots(dpamp_run *run, dpi_range slots) {
    DPI_REQUIRE(run);
    DPI_TRY(dpi_noise_check_begun(run->noise));
    return dpi_coverage_prepare(&run->accumulated, slots, "batch's slots", "accumulated");
}

void dpi_run_take_slots(dpamp_run *run, dpi_range slots) {
    dpi_coverage_add(&run->accumulated, slots);
    run->slots_flag->is_raised = !dpi_coverage_is_full(&run->accumulated);
}

dpamp_status dpi_run_prepare_losses(dpamp_run *run, dpi_range slots) {
    DPI_REQUIRE(run);
    DPI_TRY(dpi_noise_check_begun(run->noise));
    return run->loss.noise != NULL
               ? dpi_coverage_prepare(&run->losses, slots, "batch's slots", "given its loss")
               : dpi_check_within("batch's slots", slots, run->accumulated.whole);
}

void dpi_run_add_losses(dpamp_run *run, dpi_range slots, const double *losses) {
    if (run->loss.noise == NULL) {
        return;
    }
    dpi_coverage_add(&run->losses, slots);
    for (uint64_t i = 0; i < slots.count; i++) {
        bool counts = !dpi_run_is_dummy(run, slots.first + i) && !isnan(losses[i]);
        double share = fmin(fmax(losses[i] / run->plan->loss_bound, -1), 1);
        dpi_statistic_add(&run->loss, counts ? share : 0);
    }
}

bool dpi_run_note_slot(dpamp_run *run, uint64_t slot, bool is_finite) {
    if (dpi_run_is_dummy(run, slot)) {
        return false;
    }
    if (!is_finite) {
        run->non_finite++;
    } else if (run->clip_norm.vote.is_due) {
        dpi_clip_norm_count_vote(&run->clip_norm, run->plan, dpi_whole_norm(&run->clipper));
    }
    return is_finite;
}

dpamp_status dpi_run_check_summed(const dpamp_run *run) {
    DPI_REQUIRE(run);
    DPI_TRY(dpi_noise_check_begun(run->noise));
    return check_accumulated(run);
}

dpamp_status dpi_run_release_own_vote(dpamp_run *run) {
    dpi_clip_norm *norm = &run->clip_norm;
    bool is_alone =
        run->has_all_records && dpi_noise_slice(run->noise).count == run->identity.parameters;
    return norm->vote.is_due && is_alone ? dpi_clip_norm_adapt(norm, run->plan, norm->vote.total)
                                         : DPAMP_OK;
}
