/* Drawing, merging and judging. The verdict needs every sample of the job, so nobody can choose
 * among ranges after seeing their values. */
#include "montecarlo/tally.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

dpamp_status dpi_tally_adopt(const dpamp_tally *local, dpamp_tally **tally) {
    dpamp_tally *created = DPI_NEW(dpamp_tally, 1);
    if (created == NULL) {
        dpamp_plan_free(local->plan);
        return DPAMP_OUT_OF_MEMORY;
    }
    *created = *local;
    *tally = created;
    return DPAMP_OK;
}

dpamp_status dpi_tally_check_writable(const dpamp_tally *tally) {
    if (tally->version == 1) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "tally",
                        "a tally of version 1 can be merged and judged, but not drawn or saved: to "
                        "draw samples, create a new job");
    }
    return DPAMP_OK;
}

void dpamp_tally_free(dpamp_tally *tally) {
    if (tally != NULL) {
        dpamp_plan_free(tally->plan);
    }
    dpi_free(tally);
}

uint64_t dpamp_tally_job_samples(const dpamp_tally *tally) {
    return tally != NULL ? tally->parts[0].samples + tally->parts[1].samples : 0;
}

uint64_t dpamp_tally_first(const dpamp_tally *tally) {
    return tally != NULL ? tally->first : 0;
}

uint64_t dpamp_tally_count(const dpamp_tally *tally) {
    return tally != NULL ? tally->count : 0;
}

/* floor(samples * part / total), in pieces that fit: all three are below 2^41. */
uint64_t dpi_tally_share(const dpamp_tally *tally, dpamp_direction direction, uint64_t samples) {
    uint64_t total = dpamp_tally_job_samples(tally);
    if (total == 0) {
        return 0;
    }
    uint64_t part = tally->parts[DPAMP_DIRECTION_REMOVE].samples;
    uint64_t high = (samples >> 20) * part;
    uint64_t removes =
        (high / total << 20) + ((high % total << 20) + (samples & 0xfffff) * part) / total;
    return direction == DPAMP_DIRECTION_REMOVE ? removes : samples - removes;
}

/* Proves anew whatever the stored part claims. */
static dpamp_status restore_part(const dpamp_tally *tally, dpi_model *model,
                                 dpamp_direction direction, dpi_direction_test *part) {
    const dpi_tally_part *stored = &tally->parts[direction];
    if (stored->order > dpi_estimator_most_order(model, direction)) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "order",
                        "the job's order is %g, but its plan and the memory limit allow at most %g",
                        stored->order, dpi_estimator_most_order(model, direction));
    }
    dpi_model_aim_at(model, dpi_delta_to_meet(tally->delta));
    const bool is_for_tails = stored->route == DPI_ROUTE_TAILS;
    if (is_for_tails && !dpi_model_is_gaussian(model)) {
        return DPI_FAIL(DPAMP_INVALID, "route",
                        "the job's route is tails, but its plan has too few dummies for that");
    }
    const double sigma = tally->plan->sigma;
    *part =
        (dpi_direction_test){stored->route,
                             is_for_tails ? dpi_estimator_of_tails(model, sigma, tally->epsilon)
                                          : dpi_estimator_of_order(model, direction, sigma,
                                                                   tally->epsilon, stored->order),
                             stored->samples};
    /* Version 1 had another tilt, whose range was proven by whoever drew its samples. */
    const bool is_other_tilt =
        tally->version == 1 && direction == DPAMP_DIRECTION_REMOVE && stored->samples > 0;
    /* The range has ten times this slack for its own rounding. */
    if (!is_other_tilt && !(stored->range >= part->estimator.range * exp(-1e-7 * stored->order))) {
        return DPI_FAIL(DPAMP_INVALID, "range", "the job's range is %g, but only %g can be proven",
                        stored->range, part->estimator.range);
    }
    part->estimator.range = stored->range;
    return DPAMP_OK;
}

static dpamp_status check_adjoins(const dpamp_tally *tally, uint64_t first, uint64_t count) {
    uint64_t end = tally->first + tally->count;
    if (tally->count == 0 || count == 0 || first == end || first + count == tally->first) {
        return DPAMP_OK;
    }
    bool overlaps = first < end && tally->first < first + count;
    return DPI_FAIL(DPAMP_INVALID, "first",
                    "samples %" PRIu64 " to %" PRIu64 " %s the tally's, %" PRIu64 " to %" PRIu64,
                    first, first + count - 1, overlaps ? "overlap" : "leave a gap beside",
                    tally->first, end - 1);
}

static void add_range(dpamp_tally *tally, uint64_t first, uint64_t count, const dpi_sums *sums) {
    if (count > 0 && (tally->count == 0 || first < tally->first)) {
        tally->first = first;
    }
    tally->count += count;
    dpi_sums_add(&tally->sums[0], &sums[0]);
    dpi_sums_add(&tally->sums[1], &sums[1]);
}

static dpamp_status draw_range(const dpamp_tally *tally, dpi_engine *engine, uint64_t first,
                               uint64_t count, dpi_sums *sums) {
    dpi_engine_begin(engine, "tally", (double)count);
    for (int index = 0; index < 2; index++) {
        dpamp_direction direction = (dpamp_direction)index;
        dpi_direction_test part;
        DPI_TRY(restore_part(tally, &engine->source.model, direction, &part));
        uint64_t start = dpi_tally_share(tally, direction, first);
        uint64_t end = dpi_tally_share(tally, direction, first + count);
        DPI_TRY(dpi_engine_draw(engine, &part.estimator, DPI_USE_TALLY, start, end - start,
                                &sums[direction]));
    }
    return DPAMP_OK;
}

dpamp_status dpamp_tally_draw(dpamp_tally *tally, const dpamp_context *context, uint64_t first,
                              uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(tally);
    DPI_TRY(dpi_tally_check_writable(tally));
    uint64_t total = dpamp_tally_job_samples(tally);
    if (first > total || count > total - first) {
        return DPI_FAIL(DPAMP_INVALID, first > total ? "first" : "count",
                        "first is %" PRIu64 " and count is %" PRIu64 ", but the job has %" PRIu64
                        " samples",
                        first, count, total);
    }
    DPI_TRY(check_adjoins(tally, first, count));
    dpi_settings settings = {.context = dpi_context_or_default(context), .has_seed = true};
    settings.context.stop = NULL;
    dpi_sums sums[2] = {{0}, {0}};
    dpi_engine engine;
    dpamp_status status = dpi_engine_prepare(&engine, &settings, tally->plan);
    if (status == DPAMP_OK) {
        dpi_engine_set_key(&engine, &tally->key);
        status = draw_range(tally, &engine, first, count, sums);
    }
    dpi_engine_release(&engine);
    if (status == DPAMP_OK) {
        add_range(tally, first, count, sums);
    }
    return status;
}

dpamp_status dpamp_tally_merge(dpamp_tally *tally, const dpamp_tally *other) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(tally);
    DPI_REQUIRE(other);
    uint8_t jobs[2][DPI_TALLY_CHECKSUM_BYTES];
    dpi_tally_checksum(tally, false, jobs[0]);
    dpi_tally_checksum(other, false, jobs[1]);
    if (memcmp(jobs[0], jobs[1], sizeof jobs[0]) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "other",
                        "the tallies belong to different jobs: their plan, budget, key and tests "
                        "must be the same, so copy them all from one");
    }
    DPI_TRY(check_adjoins(tally, other->first, other->count));
    add_range(tally, other->first, other->count, other->sums);
    return DPAMP_OK;
}

static dpamp_status judge(const dpamp_tally *tally, dpi_model *model, dpamp_result *result) {
    double failure = DPI_FAILURE_SHARE * tally->delta;
    dpi_job job = {.query = {DPI_FIND_SIGMA, tally->epsilon, dpi_delta_to_meet(tally->delta),
                             tally->plan->sigma}};
    double bounds[2];
    for (int direction = 0; direction < 2; direction++) {
        DPI_TRY(restore_part(tally, model, (dpamp_direction)direction, &job.parts[direction]));
        bounds[direction] =
            dpi_direction_test_bound(&job.parts[direction], &tally->sums[direction], failure / 2);
        if (!(bounds[direction] <= job.query.delta)) {
            return DPI_FAIL(DPAMP_INACCURATE, "",
                            "the samples bound delta in the %s direction only by %.3g, which is "
                            "above %.3g",
                            direction == DPAMP_DIRECTION_REMOVE ? "remove" : "add",
                            bounds[direction], job.query.delta);
        }
    }
    *result = dpi_job_result(&job, bounds, tally->delta, failure);
    result->samples = tally->pilot_samples + tally->count;
    dpi_result_state_terms(NULL, tally->plan, result);
    return DPAMP_OK;
}

dpamp_status dpamp_tally_certify(const dpamp_tally *tally, dpamp_plan **certified,
                                 dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(tally);
    DPI_REQUIRE(certified);
    if (tally->count != dpamp_tally_job_samples(tally)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "tally",
                        "the tally holds %" PRIu64 " of its job's %" PRIu64
                        " samples, but a verdict needs all",
                        tally->count, dpamp_tally_job_samples(tally));
    }
    dpamp_context context = dpi_context_or_default(NULL);
    dpi_model model;
    dpamp_result found;
    dpamp_status status = dpi_model_prepare(&model, &context, tally->plan);
    if (status == DPAMP_OK) {
        status = judge(tally, &model, &found);
    }
    dpi_model_release(&model);
    DPI_TRY(status);
    dpamp_plan *plan = NULL;
    dpi_guarantee guarantee = {found.epsilon, found.delta, found.method};
    DPI_TRY(dpi_plan_calibrated(tally->plan, found.sigma, guarantee, &plan));
    if (result != NULL && dpi_result_copy(&found, result) != DPAMP_OK) {
        dpamp_plan_free(plan);
        return DPAMP_OUT_OF_MEMORY;
    }
    *certified = plan;
    return DPAMP_OK;
}
