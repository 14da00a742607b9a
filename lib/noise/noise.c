#include "noise/noise.h"

#include "base/limits.h"
#include "base/memory.h"
#include "noise/exact_release.h"
#include "noise/float_release.h"
#include "noise/replay.h"
#include "plan/plan.h"
#include "plan/release.h"

#include <endian.h>
#include <inttypes.h>

static dpamp_status check_plan(const dpamp_plan *plan, uint64_t step) {
    DPI_TRY(dpi_plan_check_sigma(plan));
    if (plan->divisor_kind == DPAMP_DIVISOR_CONSTANT && plan->divisor == 0) {
        return DPI_FAIL(DPAMP_INVALID, "divisor",
                        "the plan has no divisor: set one, or a public number of records");
    }
    if (step > dpamp_plan_steps(plan)) {
        return DPI_FAIL(DPAMP_INVALID, "step",
                        "step is %" PRIu64 ", but the plan has %" PRIu64 " steps", step,
                        dpamp_plan_steps(plan));
    }
    return DPAMP_OK;
}

uint64_t dpi_noise_state_rows(const dpamp_plan *plan) {
    return plan->strategy->family->state_rows(plan->strategy->terms);
}

static dpamp_status derive_keys(const dpamp_key *key, const dpamp_plan *plan,
                                dpi_noise_source *source) {
    source->key = dpi_key_derive(key, plan->hash, dpi_plan_noise_label(plan));
    source->later_keys = DPI_NEW(dpi_later_key, key->renewals.count);
    if (source->later_keys == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    source->later_count = key->renewals.count;
    for (uint64_t i = 0; i < source->later_count; i++) {
        const dpi_renewal *renewal = &key->renewals.items[i];
        dpi_later_key *later = &source->later_keys[i];
        later->step = le64toh(renewal->step);
        DPI_TRY(dpi_key_from_bytes(renewal->bytes, &later->key));
        later->key = dpi_key_derive(&later->key, plan->hash, dpi_plan_noise_label(plan));
    }
    return DPAMP_OK;
}

static dpamp_status start(dpamp_noise *noise, const dpamp_plan *plan, const dpamp_key *key,
                          dpi_range slice, uint64_t step, dpi_history *saved) {
    DPI_TRY(derive_keys(key, plan, &noise->source));
    DPI_TRY(dpamp_plan_copy(plan, &noise->plan));
    noise->source.strategy = noise->plan->strategy;
    noise->source.draw = dpi_float_normals;
    if (plan->release == DPAMP_RELEASE_EXACT) {
        noise->source.draw = dpi_exact_normals;
        DPI_TRY(dpi_exact_prepare(&noise->source, plan, &noise->exact));
    }
    DPI_TRY(dpi_fork_guard_create(&noise->guard));
    dpi_fork_guard_raise_steps(&noise->guard, step);
    if (saved != NULL && saved->values != NULL && saved->slice.first == slice.first &&
        saved->slice.count == slice.count) {
        noise->history = *saved;
        *saved = (dpi_history){0};
    } else {
        DPI_TRY(dpi_history_create(&noise->source.context, slice, dpi_noise_state_rows(plan),
                                   &noise->history));
    }
    return dpi_replay_to(&noise->source, step, &noise->history);
}

dpamp_status dpi_noise_resume(const dpamp_context *context, const dpamp_plan *plan,
                              const dpamp_key *key, dpi_range slice, uint64_t step,
                              dpi_history *saved, dpamp_noise **noise) {
    DPI_TRY(check_plan(plan, step));
    DPI_TRY(dpi_check_count("first", slice.first, 0, DPI_MAX_PARAMETERS));
    DPI_TRY(dpi_check_count("count", slice.count, 0, DPI_MAX_PARAMETERS - slice.first));
    dpamp_noise *created = DPI_NEW(dpamp_noise, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->source.context = dpi_context_or_default(context);
    created->source.kind = dpi_noise_kind_for(plan->strategy);
    created->divisor = plan->divisor;
    created->output_scale = 1;
    dpamp_status status = start(created, plan, key, slice, step, saved);
    if (status != DPAMP_OK) {
        dpamp_noise_free(created);
        return status;
    }
    *noise = created;
    return DPAMP_OK;
}

dpamp_status dpamp_noise_create(const dpamp_context *context, const dpamp_plan *plan,
                                const dpamp_key *key, uint64_t first, uint64_t count, uint64_t step,
                                dpamp_noise **noise) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(key);
    DPI_REQUIRE(noise);
    const dpi_noise_claim claim = {plan->hash, {first, count}, .steps = {step, 1}};
    dpamp_noise *created = NULL;
    DPI_TRY(dpi_noise_resume(context, plan, key, claim.slice, step, NULL, &created));
    created->uses = dpi_key_uses_share(key->uses);
    dpamp_status status = dpi_key_claim_noise(created->uses, claim, &created->use);
    if (status != DPAMP_OK) {
        dpamp_noise_free(created);
        return status;
    }
    *noise = created;
    return DPAMP_OK;
}

void dpamp_noise_free(dpamp_noise *noise) {
    if (noise != NULL) {
        if (noise->offload != NULL) {
            noise->offload->noise = NULL;
        }
        dpi_key_uses_free(noise->uses);
        dpi_free_secret(noise->source.later_keys,
                        noise->source.later_count * sizeof(dpi_later_key));
        dpamp_plan_free(noise->plan);
        dpi_exact_free(&noise->exact);
        dpi_history_free(&noise->history);
        dpi_coverage_free(&noise->released);
        dpi_coverage_free(&noise->prepared);
        dpi_fork_guard_free(&noise->guard);
    }
    dpi_free_secret(noise, sizeof *noise);
}

uint64_t dpi_noise_steps(const dpamp_noise *noise) {
    return noise->history.steps;
}

uint64_t dpi_noise_steps_with_forks(const dpamp_noise *noise) {
    return dpi_fork_guard_steps(&noise->guard);
}

dpi_range dpi_noise_slice(const dpamp_noise *noise) {
    return noise->history.slice;
}

dpamp_status dpi_noise_prepare_range(dpi_coverage *coverage, dpi_range range) {
    return dpi_coverage_prepare(coverage, range, "slice's coordinates", "released");
}

dpamp_status dpi_noise_check_state(const dpamp_noise *noise) {
    if (!noise->has_lost_state) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                    "the noise's state was lost when its device failed: resume from a checkpoint, "
                    "at step %" PRIu64,
                    noise->history.steps);
}

dpamp_status dpi_noise_fetch_state(const dpamp_noise *noise) {
    DPI_TRY(dpi_noise_check_state(noise));
    dpi_offload *offload = noise->offload;
    return offload != NULL && offload->has_only_state ? offload->fetch_state(offload) : DPAMP_OK;
}

dpamp_status dpi_noise_check_begun(const dpamp_noise *noise) {
    return noise->has_begun ? DPAMP_OK : DPI_FAIL(DPAMP_OUT_OF_ORDER, "", "no step has begun");
}

dpamp_status dpi_noise_check_between_steps(const dpamp_noise *noise) {
    if (dpi_coverage_is_full(&noise->released)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                    "coordinate %" PRIu64 " of step %" PRIu64
                    " has not been released: every step must be, even with an empty batch",
                    dpi_coverage_first_gap(&noise->released), noise->history.steps - 1);
}

dpamp_status dpi_noise_check_next_step(const dpamp_noise *noise) {
    DPI_TRY(dpi_noise_check_between_steps(noise));
    if (noise->history.steps == dpamp_plan_steps(noise->plan)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                        "all of the plan's %" PRIu64 " steps are done, and it covers no more",
                        dpamp_plan_steps(noise->plan));
    }
    return DPAMP_OK;
}

dpamp_status dpamp_noise_next_step(dpamp_noise *noise, uint64_t padded_count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(noise);
    DPI_TRY(dpi_noise_check_next_step(noise));
    DPI_TRY(dpi_key_claim_step(noise->uses, noise->use, noise->history.steps));
    noise->has_begun = true;
    dpi_fork_guard_raise_steps(&noise->guard, ++noise->history.steps);
    dpi_coverage_restart(&noise->released, noise->history.slice);
    if (noise->plan->divisor_kind == DPAMP_DIVISOR_PADDED_COUNT) {
        noise->divisor = padded_count > 0 ? (double)padded_count : 1;
    }
    return DPAMP_OK;
}

void dpi_noise_set_output_scale(dpamp_noise *noise, double scale) {
    noise->output_scale = scale;
}

dpi_step_scale dpi_noise_step_scale(const dpamp_noise *noise) {
    const dpamp_plan *plan = noise->plan;
    return (dpi_step_scale){dpi_plan_step_sigma(plan, plan->sigma, noise->history.steps - 1),
                            plan->clip_norm, plan->noise_scale,
                            noise->divisor / noise->output_scale};
}

dpamp_status dpi_noise_check_release(dpamp_noise *noise, dpi_range range,
                                     dpi_release_arrays arrays) {
    DPI_REQUIRE(noise);
    DPI_TRY(dpi_noise_check_begun(noise));
    DPI_TRY(dpi_noise_prepare_range(&noise->released, range));
    if (range.count == 0) {
        return DPAMP_OK;
    }
    const void *update = arrays.update;
    DPI_REQUIRE(update);
    DPI_TRY(dpi_release_check_apart(&arrays, range.count));
    if (arrays.sums != NULL && !DPI_DISPATCH(noise->source.context.isa, dpi_all_finite)(
                                   arrays.sums_type, arrays.sums, range.count)) {
        return dpi_refuse_sums();
    }
    return DPAMP_OK;
}

dpamp_status dpi_noise_release_at(dpamp_noise *noise, dpi_step_scale scale, dpi_range range,
                                  dpi_release_arrays arrays) {
    DPI_TRY(dpi_noise_check_release(noise, range, arrays));
    if (range.count == 0) {
        return DPAMP_OK;
    }
    DPI_TRY(dpi_noise_fetch_state(noise));
    DPI_TRY(dpi_fork_guard_claim(&noise->guard));
    if (noise->offload != NULL) {
        noise->offload->has_state = false;
    }
    dpi_coverage_add(&noise->released, range);
    dpi_release_job job = {&noise->source, &noise->history, noise->history.steps - 1,
                           scale,          range,           arrays};
    if (noise->plan->release == DPAMP_RELEASE_EXACT) {
        dpi_exact_release(&job, &noise->exact);
    } else {
        dpi_float_release(&job);
    }
    return DPAMP_OK;
}

dpamp_status dpi_noise_check_unshared(const dpamp_noise *noise) {
    if (noise->plan->parties == 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "parties",
                    "the plan has parties, so a step is released only as a party's masked message");
}

dpamp_status dpi_noise_release(dpamp_noise *noise, dpi_range range, dpi_release_arrays arrays) {
    DPI_REQUIRE(noise);
    DPI_TRY(dpi_noise_check_unshared(noise));
    DPI_TRY(dpi_noise_check_begun(noise));
    return dpi_noise_release_at(noise, dpi_noise_step_scale(noise), range, arrays);
}

dpamp_status dpamp_noise_release_float(dpamp_noise *noise, uint64_t first, uint64_t count,
                                       const double *sums, float *update) {
    DPI_STANDARD_ARITHMETIC;
    return dpi_noise_release(noise, (dpi_range){first, count},
                             (dpi_release_arrays){sums, DPI_DOUBLE, update, DPI_FLOAT});
}

dpamp_status dpamp_noise_release_double(dpamp_noise *noise, uint64_t first, uint64_t count,
                                        const double *sums, double *update) {
    DPI_STANDARD_ARITHMETIC;
    return dpi_noise_release(noise, (dpi_range){first, count},
                             (dpi_release_arrays){sums, DPI_DOUBLE, update, DPI_DOUBLE});
}
