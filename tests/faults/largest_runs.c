/* Whole runs at sizes that the limits promise to allow. They take gigabytes, so they are run by
 * `meson test --benchmark`. */
#include "faults/usage.h"
#include "support/runs.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    uint64_t records;
    uint64_t parameters;
    uint64_t steps;
    double batch;
} RUNS[] = {{1000000000, 1000, 1000, 10000}, {1000, 100000000, 10, 4}};

/* Every gradient is the first unit vector, and sigma is 1: so the first coordinate counts the
 * batch, and the others are standard normals. */
static double released_squares(dpamp_run *run, uint64_t parameters, const float *gradient,
                               float *update, uint64_t *slots_seen, int64_t *last_record) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    dpamp_status status = DPAMP_OK;
    for (uint64_t slot = 0; slot < count && status == DPAMP_OK; slot++) {
        status = dpamp_run_accumulate_float(run, slot, 1, gradient, parameters);
        *last_record = slots[slot] > *last_record ? slots[slot] : *last_record;
    }
    ASSERT_OK(status);
    ASSERT_OK(dpamp_run_release_float(run, 0, parameters, NULL, update));
    ASSERT_BETWEEN(update[0] - (double)count, -6, 6);
    *slots_seen += count;
    double squares = 0;
    for (uint64_t i = 1; i < parameters; i++) {
        squares += (double)update[i] * update[i];
    }
    return squares;
}

START_TEST(runs_to_its_end) {
    uint64_t records = RUNS[_i].records;
    uint64_t parameters = RUNS[_i].parameters;
    double steps = (double)RUNS[_i].steps;
    double expected = RUNS[_i].batch * steps;
    dpamp_plan *plan =
        built_plan(unit_builder("poisson", RUNS[_i].steps, expected / (double)records, 1));
    dpamp_run *run = started_run(plan, records, parameters, seeded_options(1));
    float *gradient = calloc(parameters, sizeof *gradient);
    float *update = calloc(parameters, sizeof *update);
    gradient[0] = 1;
    uint64_t slots = 0;
    int64_t last_record = 0;
    double squares = 0;
    while (dpamp_run_step(run) < RUNS[_i].steps) {
        squares += released_squares(run, parameters, gradient, update, &slots, &last_record);
    }
    double normals = steps * (double)(parameters - 1);
    ASSERT_BETWEEN((squares - normals) / sqrt(2 * normals), -5, 5);
    ASSERT_BETWEEN(((double)slots - expected) / sqrt(expected), -5, 5);
    ASSERT_BETWEEN((double)last_record / (double)records, 1 - 20 / expected, 1 - 1e-12);
    usage used = usage_now();
    printf("%" PRIu64 " records, %" PRIu64 " parameters, %.0f steps: %.1f s, %.0f MB\n", records,
           parameters, steps, used.seconds, used.peak_megabytes);
    free(gradient);
    free(update);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, runs_to_its_end, 0, COUNT_OF(RUNS));
}
