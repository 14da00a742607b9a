#include "montecarlo/curve.h"

#include "support/sampled_plan.h"
#include "support/test.h"

#include <json.h>
#include <math.h>
#include <string.h>

static const sampled_settings SEPARATED = {"minsep-allocation", 32, 2, .sigma = 1, .taps = "1:0.5",
                                           .separation = 4};

static dpamp_accountant *seeded(uint64_t seed, uint64_t samples, uint64_t threads) {
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(dpamp_context_set_threads(context, threads));
    ASSERT_OK(dpamp_accountant_create(context, &accountant));
    ASSERT_OK(dpamp_accountant_set_seed(accountant, seed));
    ASSERT_OK(dpamp_accountant_set_max_samples(accountant, samples));
    dpamp_context_free(context);
    return accountant;
}

/* Frees the accountant. */
static dpamp_plan *certified_by(dpamp_accountant *accountant, const dpamp_plan *plan) {
    dpamp_plan *certified = NULL;
    ASSERT_OK(dpamp_certify_curve(accountant, plan, 1e-4, &certified));
    dpamp_accountant_free(accountant);
    return certified;
}

static dpamp_result after_runs(const dpamp_plan *plan, int runs, double delta) {
    dpamp_accountant *ledger = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &ledger));
    for (int run = 0; run < runs; run++) {
        ASSERT_OK(dpamp_accountant_spend_plan(ledger, plan, dpamp_plan_steps(plan)));
    }
    ASSERT_OK(dpamp_epsilon(ledger, NULL, delta, &result));
    dpamp_result found = *result;
    dpamp_result_free(result);
    dpamp_accountant_free(ledger);
    return found;
}

/* With plain noise the PLD knows the truth, to its accuracy. */
static const sampled_settings KNOWN[] = {
    {"minsep-allocation", 16, 1, .sigma = 0.8},
    {"balls-in-bins", 24, 3, .sigma = 3},
    {"minsep-poisson", 24, 6, .sigma = 1.5},
    {"minsep-allocation", 8, 1, .sigma = 1.5, .dummies = 20},
};

START_TEST(a_curve_and_its_repeats_lie_just_above_the_truth) {
    dpamp_plan *plan = sampled_plan(KNOWN[_i]);
    dpamp_accountant *accountant = seeded(1, 400000, 1);
    dpi_settings settings = dpi_accountant_settings(accountant);
    dpi_curve curve;
    double estimate = 0;
    ASSERT_OK(
        dpi_montecarlo_curve(&settings, plan, (dpi_curve_aim){.delta = 1e-3}, &curve, &estimate));
    ck_assert_uint_le(curve.samples, 400000);
    for (const dpi_point *point = curve.points; point < curve.points + curve.count; point += 3) {
        dpamp_result *truth = NULL;
        ASSERT_OK(dpamp_delta(NULL, plan, point->epsilon, &truth));
        ASSERT_BETWEEN(point->delta, fmax(truth->delta / 1.002, curve.failure), 1);
        dpamp_result_free(truth);
    }
    const double once = after_runs(plan, 1, 1e-3).epsilon;
    const double twice = after_runs(plan, 2, 2e-3).epsilon;
    ASSERT_BETWEEN(estimate, 0.95 * once, 1.05 * once);
    dpamp_pld *pld = NULL;
    dpamp_pld *repeated = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpi_pld_of_chords(curve.points, curve.count, &pld));
    ASSERT_OK(dpamp_pld_repeat(pld, 2, &repeated));
    ASSERT_OK(dpamp_pld_epsilon(NULL, repeated, 2e-3, &result));
    ASSERT_BETWEEN(result->epsilon, twice / 1.002, 1.2 * twice);
    dpamp_result_free(result);
    dpamp_pld_free(repeated);
    dpamp_pld_free(pld);
    dpamp_accountant_free(accountant);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_ledger_takes_the_best_of_the_curve_and_the_point) {
    dpamp_plan *plan = sampled_plan(SEPARATED);
    dpamp_accountant *accountant = seeded(1, 100000, 1);
    dpamp_plan *calibrated = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, plan, 2, 1e-4, &calibrated, NULL));
    dpamp_plan *certified = certified_by(accountant, calibrated);
    ck_assert(memcmp(certified->hash, calibrated->hash, sizeof plan->hash) == 0);
    ASSERT_BETWEEN(after_runs(certified, 1, 1e-4).epsilon, 1.8, 2);
    dpamp_result by_curve = after_runs(certified, 4, 1e-3);
    ASSERT_OK(dpi_plan_set_curve(calibrated, NULL));
    ASSERT_BETWEEN(by_curve.epsilon, 2, 0.6 * after_runs(calibrated, 4, 1e-3).epsilon);
    ck_assert(by_curve.kind == DPAMP_KIND_CERTIFICATE && !by_curve.is_loose);
    ASSERT_BETWEEN(by_curve.failure_probability - 4 * 0.03e-4, 3.99e-12, 4.01e-12);
    dpamp_result far_out = after_runs(certified, 1, 1e-10);
    ck_assert(far_out.failure_probability == 1e-12 && far_out.is_loose);
    ck_assert_uint_eq(by_curve.samples, certified->curve->samples);
    ck_assert(after_runs(certified, 1, 1e-13).kind == DPAMP_KIND_BOUND);
    dpamp_plan_free(certified);
    dpamp_plan_free(calibrated);
    dpamp_plan_free(plan);
}
END_TEST

static double epsilon_after(const dpamp_plan *plan, uint64_t steps, double delta, uint64_t seed) {
    dpamp_accountant *accountant = seeded(seed, 200000, 1);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon_so_far(accountant, plan, steps, delta, &result));
    const double epsilon = result->epsilon;
    dpamp_result_free(result);
    dpamp_accountant_free(accountant);
    return epsilon;
}

/* For one record, and for a group of two, whose truth no samples give. */
START_TEST(a_calibrated_plan_is_tight_at_other_deltas_without_more_samples) {
    dpamp_plan *plan = sampled_plan(SEPARATED);
    plan->people.group_size = _i > 0 ? 2 : 0;
    dpamp_accountant *accountant = seeded(1, 300000, 1);
    dpamp_plan *calibrated = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, plan, 4, 1e-5, &calibrated, NULL));
    ck_assert(!dpamp_plan_has_curve(calibrated));
    const uint64_t steps = SEPARATED.steps;
    if (_i == 0) {
        dpamp_plan_free(plan);
        ASSERT_OK(dpamp_plan_to_json(calibrated, &text));
        ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plan));
        ck_assert(plan->curve->is_brief);
        for (int decades = -2; decades <= 2; decades++) {
            const double delta = 1e-5 * pow(10, decades);
            ASSERT_BETWEEN(after_runs(plan, 1, delta).epsilon /
                               epsilon_after(plan, steps, delta, 1),
                           0.95, 1.05);
        }
    }
    const double whole = epsilon_after(calibrated, steps - 1, 1e-6, 1);
    ASSERT_BETWEEN(whole, 4, 5);
    ck_assert_double_eq(epsilon_after(calibrated, steps - 1, 1e-6, 2), whole);
    ASSERT_BETWEEN(epsilon_after(calibrated, 1, 1e-6, 1), 0.1, whole);
    dpamp_buffer_free(text);
    dpamp_plan_free(calibrated);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(the_sample_of_a_brief_curve_answers_below_its_delta) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/samples/plan-3-brief.json", &plan));
    ck_assert(plan->curve->is_brief);
    ASSERT_BETWEEN(after_runs(plan, 1, 1e-5).epsilon, 2, 2.6);

    /* So few fresh samples prove only 3.86. */
    dpamp_accountant *starved = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &starved));
    ASSERT_OK(dpamp_accountant_set_max_samples(starved, 10));
    ASSERT_OK(dpamp_epsilon(starved, plan, 1e-5, &result));
    ASSERT_BETWEEN(dpamp_result_epsilon(result), 2, 2.6);
    dpamp_result_free(result);
    dpamp_accountant_free(starved);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(one_seed_gives_one_curve_at_any_thread_count) {
    dpamp_plan *plan = sampled_plan(SEPARATED);
    dpamp_plan *curves[] = {certified_by(seeded(1, 20000, 1), plan),
                            certified_by(seeded(1, 20000, 3), plan),
                            certified_by(seeded(2, 20000, 1), plan), NULL};
    curves[3] = certified_by(seeded(2, 20000, 1), curves[0]);
    ck_assert(dpi_plans_have_same_curve(curves[0], curves[1]));
    ck_assert(!dpi_plans_have_same_curve(curves[0], curves[2]));
    ck_assert(dpi_plans_have_same_curve(curves[0], curves[3]));
    for (int i = 0; i < 4; i++) {
        dpamp_plan_free(curves[i]);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(with_no_samples_the_ranges_give_a_curve) {
    dpamp_plan *plan = sampled_plan(SEPARATED);
    dpamp_plan *certified = certified_by(seeded(1, 1, 1), plan);
    ck_assert_uint_eq(certified->curve->samples, 0);
    ck_assert(after_runs(certified, 1, 1e-4).is_loose);
    ck_assert(after_runs(certified, 1, 1e-4).epsilon < after_runs(plan, 1, 1e-4).epsilon);
    dpamp_plan_free(certified);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_changed_plan_loses_its_curve) {
    dpamp_plan *plan = NULL;
    dpamp_plan *changed[2] = {NULL, NULL};
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/samples/plan-2-curve.json", &plan));
    ck_assert(dpamp_plan_has_curve(plan));
    ASSERT_OK(dpamp_builder_from_plan(plan, &builder));
    ASSERT_OK(dpamp_builder_build(builder, &changed[0]));
    ASSERT_OK(dpi_plan_calibrated(plan, 0.5, (dpi_guarantee){0}, &changed[1]));
    ck_assert(!dpamp_plan_has_curve(changed[0]) && !dpamp_plan_has_curve(changed[1]));
    dpamp_plan_free(changed[0]);
    dpamp_plan_free(changed[1]);
    dpamp_builder_free(builder);
    dpamp_plan_free(plan);
}
END_TEST

static const char *const EDITS[][3] = {
    {"sigma", "0.5", "edited"},
    {"samples", "7", "edited"},
    {"points", "[[0, 1e-3]]", "edited"},
    {"loose_below", "0", "edited"},
    {"points", "[]", "points"},
    {"points", "[[0]]", "[epsilon, delta]"},
    {"points", "[[1, 0.5], [1, 0.4]]", "increase"},
    {"points", "[[1, 0]]", "delta is 0"},
    {"points", "[[1e3, 0.5]]", "epsilon is 1000"},
    {"failure_probability", "0", "failure_probability"},
};

START_TEST(an_edited_file_is_refused) {
    dpi_json *object = NULL;
    ASSERT_OK(dpi_json_load(TESTS_FOLDER "/samples/plan-2-curve.json", &object));
    json_object_object_add(_i == 0 ? object : dpi_json_member(object, "curve"), EDITS[_i][0],
                           json_tokener_parse(EDITS[_i][1]));
    dpamp_plan *plan = NULL;
    ASSERT_FAILS(dpi_plan_from_object(object, &plan), DPAMP_INVALID, EDITS[_i][2]);
    dpi_json_free(object);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_curve_and_its_repeats_lie_just_above_the_truth, 0,
                        COUNT_OF(KNOWN));
    tcase_add_test(tests, a_ledger_takes_the_best_of_the_curve_and_the_point);
    tcase_add_loop_test(tests, a_calibrated_plan_is_tight_at_other_deltas_without_more_samples, 0,
                        2);
    tcase_add_test(tests, the_sample_of_a_brief_curve_answers_below_its_delta);
    tcase_add_test(tests, one_seed_gives_one_curve_at_any_thread_count);
    tcase_add_test(tests, with_no_samples_the_ranges_give_a_curve);
    tcase_add_test(tests, a_changed_plan_loses_its_curve);
    tcase_add_loop_test(tests, an_edited_file_is_refused, 0, COUNT_OF(EDITS));
}
