/* Whole queries: sound, tight, repeatable, capped and cancelled. */
#include "base/context.h"
#include "support/certificates.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

/* With one band the PLD is exact, and at most 0.1% high. */
static const sampled_settings exact_plans[] = {
    {"balls-in-bins", 16, 2, .sigma = 1.3},
    {"minsep-poisson", 16, 2, .dummies = 8, .dummy_shape = 3, .sigma = 1.3},
};

static const sampled_settings banded = {"minsep-allocation", 24, 2, 4, .sigma = 1};

/* Sigma, epsilon and delta, each found from the other two. */
static dpamp_status ask(const dpamp_accountant *accountant, const dpamp_plan *plan, int query,
                        double delta, dpamp_result **result) {
    dpamp_plan *calibrated = NULL;
    dpamp_status status = query == 0
                              ? dpamp_calibrate(accountant, plan, 2, delta, &calibrated, result)
                          : query == 1 ? dpamp_epsilon(accountant, plan, delta, result)
                                       : dpamp_delta(accountant, plan, 2, result);
    dpamp_plan_free(calibrated);
    return status;
}

static double answer_of(const dpamp_result *result, int query) {
    return (query == 0   ? dpamp_result_sigma
            : query == 1 ? dpamp_result_epsilon
                         : dpamp_result_delta)(result);
}

/* Frees the accountant. */
static dpamp_result *answered(dpamp_accountant *accountant, sampled_settings settings, int query,
                              double delta) {
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_result *result = NULL;
    ASSERT_OK(ask(accountant, plan, query, delta, &result));
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
    return result;
}

START_TEST(a_certificate_is_sound_and_tight) {
    static const double looseness[] = {1.02, 1.04, 1.25};
    int query = _i % 3;
    dpamp_result *exact = answered(NULL, exact_plans[_i / 3], query, 1e-3);
    dpamp_result *result = answered(seeded_accountant(NULL, 1, DPAMP_METHOD_MONTE_CARLO),
                                    exact_plans[_i / 3], query, 1e-3);
    double ratio = answer_of(result, query) / answer_of(exact, query);
    ASSERT_BETWEEN(ratio, 1, INFINITY);
    ASSERT_BETWEEN(ratio, 0, looseness[query]);
    ck_assert_int_eq(dpamp_result_method(result), DPAMP_METHOD_MONTE_CARLO);
    ck_assert_int_eq(dpamp_result_kind(result), DPAMP_KIND_CERTIFICATE);
    ASSERT_BETWEEN(dpamp_result_failure_probability(result) / dpamp_result_delta(result), 0.008,
                   0.012);
    ck_assert(!dpamp_result_is_loose(result));
    ASSERT_BETWEEN(dpamp_result_pilot_estimate(result) / answer_of(exact, query),
                   1 / looseness[query], looseness[query]);
    dpamp_result_free(result);
    dpamp_result_free(exact);
}
END_TEST

/* It meets half of delta, on a grid of 2%. */
START_TEST(the_classic_procedure_is_sound_and_tight) {
    dpamp_result *exact = answered(NULL, exact_plans[0], _i, 1e-2);
    dpamp_result *half = answered(NULL, exact_plans[0], _i, 5e-3);
    dpamp_result *result = answered(seeded_accountant(NULL, 1, DPAMP_METHOD_MONTE_CARLO_CLASSIC),
                                    exact_plans[0], _i, 1e-2);
    ASSERT_BETWEEN(answer_of(result, _i), answer_of(exact, _i), INFINITY);
    ASSERT_BETWEEN(answer_of(result, _i), 0, 1.08 * answer_of(half, _i));
    ck_assert_int_eq(dpamp_result_method(result), DPAMP_METHOD_MONTE_CARLO_CLASSIC);
    dpamp_result_free(result);
    dpamp_result_free(half);
    dpamp_result_free(exact);
}
END_TEST

static dpamp_result *seeded_delta(dpi_isa isa, uint64_t threads, uint64_t seed) {
    dpamp_context context = dpi_context_or_default(NULL);
    context.isa = isa;
    context.threads = threads;
    return answered(seeded_accountant(&context, seed, DPAMP_METHOD_AUTO), banded, 2, 0);
}

/* The instruction sets that fuse their multiply-adds also agree with each other. */
START_TEST(one_seed_gives_one_result_at_any_thread_count) {
    const dpi_isa isa = (dpi_isa)_i;
    dpamp_result *first = seeded_delta(isa, 1, 5);
    dpamp_result *other = seeded_delta(isa, 1, 6);
    dpamp_result *again =
        seeded_delta(isa == DPI_ISA_BASELINE ? isa : DPI_ISA_AVX2, 3 + 2 * isa, 5);
    ck_assert_double_ne(dpamp_result_delta(other), dpamp_result_delta(first));
    ck_assert_double_eq(dpamp_result_delta(again), dpamp_result_delta(first));
    ck_assert_uint_eq(dpamp_result_samples(again), dpamp_result_samples(first));
    dpamp_result_free(again);
    dpamp_result_free(other);
    dpamp_result_free(first);
}
END_TEST

/* The pilot and the fallback then both end at the least sigma. */
START_TEST(a_budget_that_any_sigma_meets_gives_the_least) {
    dpamp_plan *plan = sampled_plan((sampled_settings){"minsep-allocation", 16, 1, .bands = 2});
    dpamp_accountant *accountant = seeded_accountant(NULL, 1, DPAMP_METHOD_AUTO);
    dpamp_plan *calibrated = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, plan, 1e6, 1e-5, &calibrated, NULL));
    ASSERT_BETWEEN(dpamp_plan_sigma(calibrated), 1e-3, 1.001e-3);
    dpamp_plan_free(calibrated);
    dpamp_accountant_free(accountant);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_cap_gives_a_looser_true_answer) {
    static const uint64_t caps[] = {1, 1000, 10000, 100000};
    int query = _i % 3;
    dpamp_result *exact = answered(NULL, exact_plans[0], query, 1e-6);
    for (int i = 0; i < COUNT_OF(caps); i++) {
        dpamp_accountant *accountant = seeded_accountant(
            NULL, 2, _i < 3 ? DPAMP_METHOD_MONTE_CARLO : DPAMP_METHOD_MONTE_CARLO_CLASSIC);
        ASSERT_OK(dpamp_accountant_set_max_samples(accountant, caps[i]));
        dpamp_result *result = answered(accountant, exact_plans[0], query, 1e-6);
        ck_assert_uint_le(dpamp_result_samples(result), caps[i]);
        ASSERT_BETWEEN(answer_of(result, query) / answer_of(exact, query), 0.999, INFINITY);
        ck_assert_int_ne(dpamp_result_kind(result), DPAMP_KIND_ESTIMATE);
        ck_assert(i > 0 || (dpamp_result_is_loose(result) &&
                            strstr(dpamp_result_note(result), "cap") != NULL));
        dpamp_result_free(result);
    }
    dpamp_result_free(exact);
}
END_TEST

START_TEST(without_amplification_the_fallback_meets_the_lower_delta) {
    dpamp_accountant *accountant = seeded_accountant(NULL, 1, DPAMP_METHOD_AUTO);
    ASSERT_OK(dpamp_accountant_set_max_samples(accountant, 10));
    dpamp_result *result = answered(
        accountant, (sampled_settings){"balls-in-bins", 4, 2, .bands = 2, .dummies = 20}, 0, 1e-5);
    dpamp_result *lower =
        answered(NULL, (sampled_settings){"fixed", 4, 2, .bands = 2, .dummies = 20}, 0, 0.99e-5);
    ck_assert_int_eq(dpamp_result_method(result), DPAMP_METHOD_PLD);
    ck_assert_int_eq(dpamp_result_kind(result), DPAMP_KIND_BOUND);
    ck_assert_double_eq(dpamp_result_delta(result), 1e-5);
    ck_assert_double_eq_tol(dpamp_result_sigma(result), dpamp_result_sigma(lower), 1e-4);
    dpamp_result_free(lower);
    dpamp_result_free(result);
}
END_TEST

/* A batch has no dummy so often that the add direction's delta stays above 1e-2. */
START_TEST(a_budget_that_no_sigma_meets_is_a_failure) {
    dpamp_plan *plan =
        sampled_plan((sampled_settings){"balls-in-bins", 4, 2, .bands = 2, .dummies = 1});
    dpamp_accountant *accountant =
        seeded_accountant(NULL, 1, _i ? DPAMP_METHOD_MONTE_CARLO_CLASSIC : DPAMP_METHOD_AUTO);
    dpamp_result *result = NULL;
    ASSERT_FAILS(ask(accountant, plan, 0, 1e-2, &result), DPAMP_INACCURATE,
                 "no answer could be proven");
    ck_assert_ptr_null(result);
    dpamp_accountant_free(accountant);
    dpamp_plan_free(plan);
}
END_TEST

static int cancel_in_stage(void *user, const char *stage, double fraction) {
    ASSERT_BETWEEN(fraction, 0, 1);
    return strcmp(stage, user) == 0;
}

START_TEST(each_stage_can_be_cancelled) {
    static char stages[][32] = {"pilot", "certificate", "testing a candidate"};
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_progress(&context, cancel_in_stage, stages[_i]));
    dpamp_accountant *accountant = seeded_accountant(
        &context, 1, _i < 2 ? DPAMP_METHOD_AUTO : DPAMP_METHOD_MONTE_CARLO_CLASSIC);
    dpamp_plan *plan = sampled_plan(banded);
    dpamp_result *result = NULL;
    ASSERT_FAILS(ask(accountant, plan, 0, 1e-3, &result), DPAMP_CANCELLED, stages[_i]);
    ck_assert_ptr_null(result);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(limits_are_refused_before_sampling) {
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_memory_limit(&context, 1 << 20));
    dpamp_accountant *accountant = seeded_accountant(&context, 1, DPAMP_METHOD_MONTE_CARLO_CLASSIC);
    dpamp_plan *large =
        sampled_plan((sampled_settings){"minsep-allocation", 8192, 2, 4, .sigma = 1});
    dpamp_plan *small = sampled_plan(banded);
    dpamp_result *result = NULL;
    ASSERT_FAILS(ask(accountant, large, 0, 1e-3, &result), DPAMP_OVER_LIMIT, "memory limit");
    ASSERT_FAILS(ask(accountant, small, 0, 1e-12, &result), DPAMP_OVER_LIMIT, "samples a test");
    ASSERT_FAILS(ask(accountant, small, 2, 0, &result), DPAMP_UNSUPPORTED, "needs a delta");
    dpamp_plan_free(small);
    dpamp_plan_free(large);
    dpamp_accountant_free(accountant);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_budget_that_any_sigma_meets_gives_the_least);
    tcase_add_loop_test(tests, a_certificate_is_sound_and_tight, 0, 3 * COUNT_OF(exact_plans));
    tcase_add_loop_test(tests, the_classic_procedure_is_sound_and_tight, 0, 2);
    tcase_add_loop_test(tests, one_seed_gives_one_result_at_any_thread_count, 0,
                        (int)dpi_best_isa() + 1);
    tcase_add_loop_test(tests, a_cap_gives_a_looser_true_answer, 0, 5);
    tcase_add_test(tests, without_amplification_the_fallback_meets_the_lower_delta);
    tcase_add_loop_test(tests, a_budget_that_no_sigma_meets_is_a_failure, 0, 2);
    tcase_add_loop_test(tests, each_stage_can_be_cancelled, 0, 3);
    tcase_add_test(tests, limits_are_refused_before_sampling);
}
