/* What an answer says of its neighbours, its kind and the things that it takes for granted. */
#include "plan/plan.h"
#include "support/guarantees.h"
#include "support/runs.h"
#include "support/sampled_plan.h"

#include <string.h>

enum {
    ROUTES = 5
};

/* Every way in which a plan reaches a result. It takes over the plan. */
static dpamp_result *ask(int route, dpamp_plan *plan, double delta) {
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_AUTO, 0.05);
    ASSERT_OK(dpamp_accountant_set_seed(accountant, 1));
    dpamp_result *result = NULL;
    dpamp_plan *calibrated = NULL;
    dpamp_pld *pld = NULL;
    if (route == 0) {
        ASSERT_OK(dpamp_epsilon(accountant, plan, delta, &result));
    } else if (route == 1) {
        ASSERT_OK(dpamp_epsilon_so_far(accountant, plan, 1, delta, &result));
    } else if (route == 2) {
        ASSERT_OK(dpamp_calibrate(accountant, plan, 4, delta, &calibrated, &result));
    } else {
        ASSERT_OK(dpamp_accountant_spend_plan(accountant, plan, dpamp_plan_steps(plan)));
        ASSERT_OK(dpamp_pld_gaussian(10, &pld));
        ASSERT_OK(route == 3 ? dpamp_epsilon(accountant, NULL, delta, &result)
                             : dpamp_pld_epsilon(accountant, pld, delta, &result));
    }
    dpamp_pld_free(pld);
    dpamp_plan_free(calibrated);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
    return result;
}

static bool notes(const dpamp_result *result, const char *words) {
    return strstr(dpamp_result_note(result), words) != NULL;
}

static const struct {
    sampled_settings plan;
    const char *neighbours;
} relations[] = {
    {{"poisson", 12, 2, .sigma = 2}, "add-or-remove"},
    {{"poisson", 12, 2, .records = 40, .max_batch = 14, .sigma = 2}, "add-or-remove"},
    {{"cyclic-poisson", 12, 2, .bands = 3, .sigma = 2}, "add-or-remove"},
    {{"cyclic-allocation", 12, 2, .bands = 3, .sigma = 2}, "add-or-remove"},
    {{"balls-in-bins", 12, 2, .sigma = 2}, "add-or-remove"},
    {{"fixed", 12, 12, .sigma = 2}, "add-or-remove"},
    {{"fixed", 12, 2, .sigma = 2}, "add-or-remove"},
    {{"cyclic-poisson", 12, 2, .bands = 3, .records = 40, .max_batch = 9, .sigma = 2}, "zero-out"},
};

START_TEST(every_answer_names_its_neighbours) {
    const char *expected = relations[_i / ROUTES].neighbours;
    dpamp_result *result = ask(_i % ROUTES, sampled_plan(relations[_i / ROUTES].plan), 1e-3);
    ck_assert_str_eq(dpamp_neighbours_name(dpamp_result_neighbours(result)), expected);
    ck_assert(notes(result, "give the run ids") == (strcmp(expected, "zero-out") == 0));
    ck_assert(!notes(result, "masks") && !notes(result, "1/records"));
    dpamp_result_free(result);
}
END_TEST

START_TEST(no_result_claims_the_least) {
    ck_assert_int_eq(dpamp_result_neighbours(NULL), DPAMP_NEIGHBOURS_ZERO_OUT);
    ck_assert_ptr_null(dpamp_neighbours_name((dpamp_neighbours)3));
}
END_TEST

START_TEST(several_notes_stand_together) {
    dpamp_builder *builder = rate_builder("fixed", 12, 1.0 / 6, 2);
    ASSERT_OK(dpamp_builder_set_records(builder, 60000));
    ASSERT_OK(_i < ROUTES ? dpamp_builder_set_dropout(builder, 4, 0.5)
                          : dpamp_builder_set_submodels(builder, 4));
    dpamp_result *result = ask(_i % ROUTES, built_plan(builder), 1e-3);
    ck_assert(notes(result, "ordinary dropout does not earn it"));
    ck_assert(notes(result, "exceeds 1/records (1/60000)"));
    dpamp_result_free(result);
}
END_TEST

START_TEST(delta_is_held_against_the_records_by_either_method) {
    sampled_settings settings = {_i % 2 ? "minsep-allocation" : "cyclic-allocation",
                                 12,
                                 2,
                                 .bands = 3,
                                 .records = _i / 2 % 2 ? 101 : 100,
                                 .sigma = 2};
    dpamp_result *result = ask(_i / 4, sampled_plan(settings), 1e-2);
    ck_assert(notes(result, "1/records") == (settings.records > 100));
    dpamp_result_free(result);
}
END_TEST

static void assert_kind(dpamp_result *result, dpamp_kind kind, double failure) {
    ck_assert_int_eq(dpamp_result_kind(result), kind);
    ASSERT_BETWEEN(dpamp_result_failure_probability(result), 0.999 * failure, 1.001 * failure);
    dpamp_result_free(result);
}

START_TEST(a_ledger_that_relies_on_a_certificate_gives_one) {
    dpamp_accountant *accountant =
        accountant_with(_i ? DPAMP_METHOD_MONTE_CARLO_CLASSIC : DPAMP_METHOD_AUTO, 0.01);
    ASSERT_OK(dpamp_accountant_set_seed(accountant, 1));
    dpamp_plan *draft = built_plan(unit_builder("minsep-allocation", 48, 2, 3));
    dpamp_plan *other = rate_plan("poisson", 10, 0.1, 0);
    dpamp_plan *plans[3] = {NULL};
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, draft, 0.5, 1e-2, &plans[0], NULL));
    ASSERT_OK(dpi_plan_set_curve(plans[0], NULL));
    ASSERT_OK(dpamp_accountant_spend_plan(accountant, plans[0], 48));
    ASSERT_OK(dpamp_accountant_set_method(accountant, DPAMP_METHOD_AUTO));
    double failure = (_i ? 0.5 : 0.03) * 1e-2;

    ASSERT_OK(dpamp_epsilon(accountant, NULL, 1e-2, &result));
    assert_kind(result, DPAMP_KIND_CERTIFICATE, failure);
    ASSERT_OK(dpamp_delta(accountant, NULL, 0.5, &result));
    assert_kind(result, DPAMP_KIND_CERTIFICATE, failure);
    ASSERT_OK(dpamp_epsilon(accountant, plans[0], 2.1e-2, &result));
    assert_kind(result, DPAMP_KIND_CERTIFICATE, 2 * failure);
    ASSERT_OK(dpamp_calibrate(accountant, other, 0.7, 2e-2, &plans[1], &result));
    assert_kind(result, DPAMP_KIND_CERTIFICATE, failure);
    /* The new run has half of the delta that is left, and its own failure is 1% of that. */
    ASSERT_OK(dpamp_calibrate(accountant, draft, 1, 3e-2, &plans[2], &result));
    assert_kind(result, DPAMP_KIND_CERTIFICATE, failure + 1e-4);

    /* Below the certificate's delta, the answer does not rely on it. */
    ASSERT_OK(dpamp_epsilon(accountant, NULL, 1e-6, &result));
    assert_kind(result, DPAMP_KIND_BOUND, 0);
    for (int i = 0; i < 3; i++) {
        dpamp_plan_free(plans[i]);
    }
    dpamp_plan_free(other);
    dpamp_plan_free(draft);
    dpamp_accountant_free(accountant);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_answer_names_its_neighbours, 0, ROUTES * COUNT_OF(relations));
    tcase_add_test(tests, no_result_claims_the_least);
    tcase_add_loop_test(tests, several_notes_stand_together, 0, 2 * ROUTES);
    tcase_add_loop_test(tests, delta_is_held_against_the_records_by_either_method, 0, 4 * ROUTES);
    tcase_add_loop_test(tests, a_ledger_that_relies_on_a_certificate_gives_one, 0, 2);
}
