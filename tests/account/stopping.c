/* Long bounds report their progress, and stop when asked. Work is counted, and never timed. */
#include "account/bound.h"
#include "support/guarantees.h"
#include "support/runs.h"

#include <string.h>

#define DELTA 1e-5

/* One transform of the longest grid here is the largest piece. */
#define LONGEST_SILENCE 1e8
#define MOST_WORK_AFTER_STOPPING 6e8

typedef struct watch {
    const dpi_meter *meter;
    double last_report;
    double longest_silence;
    double cancel_after;
    int cancellations;
} watch;

static int note_progress(void *user, const char *stage, double fraction) {
    watch *seen = user;
    ck_assert(stage != NULL && fraction >= 0 && fraction <= 1);
    seen->longest_silence = fmax(seen->longest_silence, seen->meter->work - seen->last_report);
    seen->last_report = seen->meter->work;
    seen->cancellations += seen->meter->work > seen->cancel_after;
    return seen->cancellations;
}

static int always(void *user) {
    (void)user;
    return 1;
}

enum {
    DECAY_AND_CUT,
    DECAY_CUT_AND_REPLACEMENT,
    DECAY_AND_SUBMODELS,
    ALLOCATION,
    LARGE_GROUP,
    PLAIN,
    CASES
};

/* With `decay` of 1, a plan with a changing sigma keeps its first, and so leaks less. */
static dpamp_plan *long_plan(int which, double decay) {
    dpamp_builder *builder = which == ALLOCATION    ? rate_builder("allocation", 1000, 1e-3, 1)
                             : which == LARGE_GROUP ? rate_builder("poisson", 100, 0.3, 200)
                                                    : rate_builder("poisson", 10000, 0.01, 2);
    if (which <= DECAY_CUT_AND_REPLACEMENT) {
        ASSERT_OK(dpamp_builder_set_records(builder, 60000));
        ASSERT_OK(dpamp_builder_set_max_batch(builder, 680));
    }
    ASSERT_OK(which <= DECAY_AND_SUBMODELS && decay < 1
                  ? dpamp_builder_set_sigma_decay(builder, decay)
                  : DPAMP_OK);
    ASSERT_OK(which == DECAY_CUT_AND_REPLACEMENT
                  ? dpamp_builder_set_neighbours(builder, DPAMP_NEIGHBOURS_REPLACE)
              : which == DECAY_AND_SUBMODELS ? dpamp_builder_set_submodels(builder, 3)
              : which == LARGE_GROUP         ? dpamp_builder_set_group_size(builder, 200)
                                             : DPAMP_OK);
    return built_plan(builder);
}

static dpamp_status bound_finely(const dpamp_plan *plan, dpi_meter *meter, dpi_finding *finding) {
    dpi_subject subject = dpi_subject_of(NULL, plan);
    dpi_pld_query query = {
        .accuracy = 1e-7, .questions = &(dpi_question){DPI_ASK_EPSILON, DELTA}, .count = 1};
    return dpi_bound_questions(&subject, dpamp_plan_sigma(plan), &query, finding, meter);
}

static double rough_epsilon(dpamp_plan *plan) {
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_PLD, 0.05);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(accountant, plan, DELTA, &result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    dpamp_accountant_free(accountant);
    dpamp_plan_free(plan);
    return epsilon;
}

/* The stop comes at the very start, or after some work. */
START_TEST(a_stopped_bound_ends_soon_with_a_useful_answer) {
    const int which = _i % CASES;
    dpamp_plan *plan = long_plan(which, 0.99995);
    dpamp_context context = dpi_context_or_default(NULL);
    dpi_meter meter = dpi_meter_start(&context, DPI_WORK_BEFORE_STOPPING - (_i < CASES ? -1 : 3e7));
    watch seen = {.meter = &meter, .last_report = meter.work, .cancel_after = INFINITY};
    ASSERT_OK(dpamp_context_set_progress(&context, note_progress, &seen));
    ASSERT_OK(dpamp_context_set_stop(&context, always, NULL));
    dpi_finding finding;
    ASSERT_OK(bound_finely(plan, &meter, &finding));
    ASSERT_BETWEEN(fmax(seen.longest_silence, meter.work - seen.last_report), 0, LONGEST_SILENCE);
    ASSERT_BETWEEN(meter.work - DPI_WORK_BEFORE_STOPPING, 0, MOST_WORK_AFTER_STOPPING);
    dpamp_direction larger = dpi_larger_direction(&finding.bound);
    ck_assert_ptr_nonnull(strstr(finding.bound.looseness[larger], "stopped"));
    double ratio = finding.bound.directions[larger] / rough_epsilon(long_plan(which, 1));
    ASSERT_BETWEEN(ratio, 1 / 1.05, which <= DECAY_AND_SUBMODELS ? 2 : 1.1);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_cancelled_bound_ends_at_once) {
    dpamp_plan *plan = long_plan(_i % CASES, 0.99995);
    dpamp_context context = dpi_context_or_default(NULL);
    dpi_meter meter = dpi_meter_start(&context, 0);
    watch seen = {.meter = &meter, .cancel_after = _i < CASES ? 3e6 : 2e7};
    ASSERT_OK(dpamp_context_set_progress(&context, note_progress, &seen));
    dpi_finding finding;
    ASSERT_FAILS(bound_finely(plan, &meter, &finding), DPAMP_CANCELLED, "cancelled");
    ck_assert_int_eq(seen.cancellations, 1);
    ASSERT_BETWEEN(meter.work - seen.cancel_after, 0, LONGEST_SILENCE);
    dpamp_plan_free(plan);
}
END_TEST

static dpi_settings stopped_settings(void) {
    dpi_settings settings = dpi_accountant_settings(NULL);
    ASSERT_OK(dpamp_context_set_stop(&settings.context, always, NULL));
    return settings;
}

START_TEST(a_stopped_calibration_ends_soon_with_a_sigma_that_passes) {
    dpamp_plan *plan = long_plan(_i, 0.99995);
    dpi_settings settings = stopped_settings();
    dpamp_result found;
    ASSERT_OK(dpi_pld_answer(&settings, plan, (dpi_query){DPI_FIND_SIGMA, 4, DELTA, 0}, &found));
    ck_assert(found.is_loose);
    ASSERT_BETWEEN(found.work - DPI_WORK_BEFORE_STOPPING, 0, MOST_WORK_AFTER_STOPPING);
    settings = dpi_accountant_settings(NULL);
    settings.accuracy = 0.04;
    dpamp_result checked;
    ASSERT_OK(dpi_pld_answer(&settings, plan, (dpi_query){DPI_FIND_EPSILON, 0, DELTA, found.sigma},
                             &checked));
    ASSERT_BETWEEN(checked.epsilon, 3, 4 * 1.04);
    dpamp_plan_free(plan);
}
END_TEST

static int count_stops(void *asked) {
    ++*(int *)asked;
    return 0;
}

/* No one of its bounds is long enough to ask. */
START_TEST(a_search_for_steps_counts_all_its_bounds_towards_stopping) {
    int asked = 0;
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_stop(&context, count_stops, &asked));
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_accountant_create(&context, &accountant));
    ASSERT_OK(dpamp_accountant_set_accuracy(accountant, 1e-6));
    dpamp_plan *plan = rate_plan("poisson", 4000, 0.01, 2);
    double epsilon = epsilon_of(accountant, plan, DELTA);
    ck_assert_int_eq(asked, 0);
    uint64_t steps = 0;
    ASSERT_OK(dpamp_most_steps(accountant, plan, 0.9 * epsilon, DELTA, &steps));
    ck_assert_int_gt(asked, 0);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_stopped_renyi_bound_tries_a_few_orders) {
    dpamp_plan *plan = rate_plan("allocation", 1000, 0.25, 50);
    dpi_subject subject = dpi_subject_of(NULL, plan);
    dpamp_result results[2];
    for (int k = 0; k < 2; k++) {
        dpi_settings settings = stopped_settings();
        settings.method = DPAMP_METHOD_RDP;
        settings.earlier_work = k == 0 ? -1e12 : DPI_WORK_BEFORE_STOPPING;
        ASSERT_OK(dpi_bound(&settings, &subject, (dpi_query){DPI_FIND_EPSILON, 0, DELTA, 50},
                            &results[k]));
    }
    ASSERT_BETWEEN(results[1].epsilon / results[0].epsilon, 1, 1.1);
    ASSERT_BETWEEN(results[1].work / results[0].work, 0, 0.5);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_stopped_bound_ends_soon_with_a_useful_answer, 0, 2 * CASES);
    tcase_add_loop_test(tests, a_cancelled_bound_ends_at_once, 0, 2 * CASES);
    tcase_add_loop_test(tests, a_stopped_calibration_ends_soon_with_a_sigma_that_passes, 0, 2);
    tcase_add_test(tests, a_search_for_steps_counts_all_its_bounds_towards_stopping);
    tcase_add_test(tests, a_stopped_renyi_bound_tries_a_few_orders);
}
