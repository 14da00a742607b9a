#include "plan/plan.h"
#include "support/guarantees.h"
#include "support/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static dpamp_accountant *empty_ledger(void) {
    return accountant_with(DPAMP_METHOD_AUTO, 1e-3);
}

static void spend_poisson(dpamp_accountant *accountant, double rate, double sigma, uint64_t steps) {
    dpamp_plan *plan = rate_plan("poisson", steps, rate, sigma);
    ASSERT_OK(dpamp_accountant_spend_plan(accountant, plan, steps));
    dpamp_plan_free(plan);
}

/* The values below are from dp_accounting 0.6.0 on a fine grid, and are good to 1e-4. */
static void assert_matches(dpamp_accountant *accountant, double delta, double known) {
    double epsilon = epsilon_of(accountant, NULL, delta);
    ASSERT_BETWEEN(epsilon, known * (1 - 1e-4), INFINITY);
    ASSERT_BETWEEN(epsilon, 0, known * 1.001);
    dpamp_accountant_free(accountant);
}

static const struct {
    double scale;
    uint64_t count;
    double delta;
    double epsilon;
} laplace_runs[] = {
    {1, 1, 1e-5, 0.99998}, {10, 100, 1e-6, 4.6926674}, {50, 10000, 1e-8, 12.694603}};

START_TEST(laplace_events_match_known_values) {
    dpamp_accountant *accountant = empty_ledger();
    ASSERT_OK(
        dpamp_accountant_spend_laplace(accountant, laplace_runs[_i].scale, laplace_runs[_i].count));
    assert_matches(accountant, laplace_runs[_i].delta, laplace_runs[_i].epsilon);
}
END_TEST

static const struct {
    double each_epsilon;
    double each_delta;
    uint64_t count;
    double delta;
    double epsilon;
} guarantee_runs[] = {{1, 0, 10, 1e-5, 9.9997706},
                      {0.1, 1e-8, 100, 1e-5, 4.3296367},
                      {0.01, 1e-10, 10000, 1e-5, 4.4007855},
                      {0.5, 1e-6, 5, 1e-4, 2.4989828}};

START_TEST(guarantee_events_match_known_values) {
    dpamp_accountant *accountant = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, guarantee_runs[_i].each_epsilon,
                                               guarantee_runs[_i].each_delta,
                                               guarantee_runs[_i].count));
    assert_matches(accountant, guarantee_runs[_i].delta, guarantee_runs[_i].epsilon);
}
END_TEST

static const struct {
    struct {
        double rate;
        double sigma;
        uint64_t steps;
    } runs[3];
    double delta;
    double epsilon;
} pipelines[] = {
    {{{0.01, 1, 1000}, {0.02, 2, 500}}, 1e-5, 2.0676673},
    {{{256.0 / 60000, 1.5, 5000}, {256.0 / 60000, 1.1, 5000}, {256.0 / 60000, 0.8, 4063}},
     1e-5,
     2.9703717},
    {{{0.001, 0.8, 10000}, {0.1, 5, 100}, {1, 10, 3}}, 1e-6, 1.4809181},
};

START_TEST(several_plans_match_known_values) {
    dpamp_accountant *accountant = empty_ledger();
    for (int k = 0; k < 3; k++) {
        if (pipelines[_i].runs[k].steps > 0) {
            spend_poisson(accountant, pipelines[_i].runs[k].rate, pipelines[_i].runs[k].sigma,
                          pipelines[_i].runs[k].steps);
        }
    }
    assert_matches(accountant, pipelines[_i].delta, pipelines[_i].epsilon);
}
END_TEST

static dpamp_accountant *ledger_in_order(const char *order) {
    dpamp_accountant *accountant = empty_ledger();
    for (; *order != '\0'; order++) {
        if (*order == 'p') {
            spend_poisson(accountant, 0.01, 1.1, 300);
        }
        ASSERT_OK(dpamp_accountant_spend_gaussian(accountant, 9, *order == 'g'));
        ASSERT_OK(dpamp_accountant_spend_laplace(accountant, 20, *order == 'l'));
        ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 0.25, 1e-8, *order == 'e'));
    }
    return accountant;
}

static void assert_same_spending(dpamp_accountant *accountant) {
    dpamp_accountant *expected = ledger_in_order("pglleep");
    ck_assert_uint_eq(dpamp_accountant_entries(accountant), 4);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-6), epsilon_of(expected, NULL, 1e-6));
    dpamp_accountant_free(expected);
    dpamp_accountant_free(accountant);
}

START_TEST(the_order_of_spending_changes_nothing) {
    assert_same_spending(ledger_in_order((const char *[]){"eellgpp", "lpegpel", "gplepel"}[_i]));
}
END_TEST

START_TEST(single_steps_cost_what_their_run_does) {
    dpamp_accountant *accountant = empty_ledger();
    for (int step = 0; step < 1000; step++) {
        spend_poisson(accountant, 0.01, 1, 1);
    }
    dpamp_plan *whole = rate_plan("poisson", 1000, 0.01, 1);
    ck_assert_uint_eq(dpamp_accountant_entries(accountant), 1);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-5), epsilon_of(NULL, whole, 1e-5));
    dpamp_plan_free(whole);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_ledger_survives_a_file) {
    char path[] = "/tmp/dpamp-ledger-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    dpamp_accountant *saved = ledger_in_order("pglleep");
    dpamp_accountant *loaded = NULL;
    ASSERT_OK(dpamp_accountant_save(saved, path));
    ASSERT_OK(dpamp_accountant_load(NULL, path, &loaded));
    assert_same_spending(loaded);
    dpamp_accountant_free(saved);
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

START_TEST(the_version_1_sample_opens_whole) {
    dpamp_accountant *loaded = NULL;
    ASSERT_OK(dpamp_accountant_load(NULL, TESTS_FOLDER "/samples/ledger-1.json", &loaded));
    assert_same_spending(loaded);
}
END_TEST

static const struct {
    const char *entry;
    const char *words;
} bad_entries[] = {
    {"{\"kind\": \"gaussian\", \"count\": 1, \"sigma\": 2, \"rate\": 0.1}", "rate"},
    {"{\"kind\": \"gaussian\", \"sigma\": 2}", "count"},
    {"{\"kind\": \"gaussian\", \"count\": -1, \"sigma\": 2}", "count"},
    {"{\"kind\": \"laplace\", \"count\": 1, \"scale\": 0}", "scale is 0"},
    {"{\"kind\": \"cauchy\", \"count\": 1}", "cauchy"},
    {"{\"kind\": \"plan\", \"count\": 1, \"steps\": 3}", "plan is missing"},
    {"7", "entries[0]"},
};

START_TEST(a_bad_entry_is_refused_by_name) {
    char text[256];
    int size = snprintf(text, sizeof text,
                        "{\"format\": \"dpamp-ledger\", \"version\": 1, \"entries\": [%s]}",
                        bad_entries[_i].entry);
    dpamp_accountant *loaded = NULL;
    ASSERT_FAILS(dpamp_accountant_from_json(NULL, text, (uint64_t)size, &loaded), DPAMP_INVALID,
                 bad_entries[_i].words);
    ck_assert_ptr_null(loaded);
}
END_TEST

START_TEST(bad_spending_is_refused_and_records_nothing) {
    dpamp_accountant *accountant = empty_ledger();
    dpamp_plan *plan = rate_plan("poisson", 10, 0.1, 1);
    dpamp_plan *draft = rate_plan("poisson", 10, 0.1, 0);
    ASSERT_FAILS(dpamp_accountant_spend_plan(accountant, plan, 11), DPAMP_INVALID, "only 10");
    ASSERT_FAILS(dpamp_accountant_spend_plan(accountant, draft, 1), DPAMP_INVALID, "no sigma");
    ASSERT_FAILS(dpamp_accountant_spend_gaussian(accountant, NAN, 1), DPAMP_INVALID, "sigma");
    ASSERT_FAILS(dpamp_accountant_spend_guarantee(accountant, 1, 2, 1), DPAMP_INVALID, "delta");
    ASSERT_FAILS(dpamp_accountant_spend_laplace(accountant, 1, UINT64_MAX), DPAMP_OVER_LIMIT,
                 "count");
    ck_assert_uint_eq(dpamp_accountant_entries(accountant), 0);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-5), 0);
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
    dpamp_accountant_free(accountant);
}
END_TEST

/* Gaussians add their squared shifts, so the sigma that is left has a closed form. */
START_TEST(a_new_run_gets_what_is_left) {
    dpamp_accountant *accountant = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_gaussian(accountant, 2, 3));
    dpamp_plan *draft = rate_plan("poisson", 100, 1, 0);
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, draft, gaussian_epsilon(2, 1e-6), 1e-6, &plan, NULL));
    ASSERT_BOUNDS(dpamp_plan_sigma(plan), sqrt(100 / (4 - 0.75)));
    ASSERT_FAILS(dpamp_calibrate(accountant, draft, 1, 1e-6, &plan, NULL), DPAMP_INACCURATE,
                 "no sigma");
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_guarantee_holds_at_its_own_delta) {
    dpamp_accountant *accountant = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 1, 1e-5, 1));
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-5), 1);
    ck_assert_double_eq(delta_of(accountant, NULL, 1), 1e-5);
    ck_assert_double_infinite(epsilon_of(accountant, NULL, 0.99e-5));
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 0.5, 0, 2));
    ASSERT_BOUNDS(epsilon_of(accountant, NULL, 1e-5), 2);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_certificate_with_no_curve_enters_as_its_guarantee) {
    dpamp_accountant *accountant = empty_ledger();
    dpamp_accountant *events = empty_ledger();
    ASSERT_OK(dpamp_accountant_set_seed(accountant, 1));
    ASSERT_OK(dpamp_accountant_spend_gaussian(accountant, 8, 1));
    ASSERT_OK(dpamp_accountant_spend_gaussian(events, 8, 1));
    dpamp_plan *draft = built_plan(unit_builder("minsep-allocation", 48, 2, 3));
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, draft, 2, 1e-2, &plan, NULL));
    double epsilon = 0;
    double delta = 0;
    dpamp_method method = DPAMP_METHOD_AUTO;
    ASSERT_OK(dpamp_plan_guarantee(plan, &epsilon, &delta, &method));
    ck_assert_int_eq(method, DPAMP_METHOD_MONTE_CARLO);
    ASSERT_OK(dpamp_accountant_spend_guarantee(events, epsilon, delta, 1));
    double total = epsilon_of(events, NULL, 1e-2);
    ASSERT_BETWEEN(total, 1.99, 2);
    ASSERT_BETWEEN(epsilon_of(accountant, plan, 1e-2), 1, 0.9 * total);
    ASSERT_OK(dpi_plan_set_curve(plan, NULL));
    ck_assert_double_eq(epsilon_of(accountant, plan, 1e-2), total);
    ASSERT_OK(dpamp_accountant_spend_plan(accountant, plan, 48));
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-2), total);

    /* Below the certificate's delta, its two participations still bound the run. */
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(accountant, NULL, 1e-6, &result));
    double shift = hypot(1.0 / 8, M_SQRT2 / dpamp_plan_sigma(plan));
    ASSERT_BOUNDS(dpamp_result_epsilon(result), gaussian_epsilon(shift, 1e-6));
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
    dpamp_accountant_free(events);
    dpamp_accountant_free(accountant);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, laplace_events_match_known_values, 0, COUNT_OF(laplace_runs));
    tcase_add_loop_test(tests, guarantee_events_match_known_values, 0, COUNT_OF(guarantee_runs));
    tcase_add_loop_test(tests, several_plans_match_known_values, 0, COUNT_OF(pipelines));
    tcase_add_loop_test(tests, the_order_of_spending_changes_nothing, 0, 3);
    tcase_add_test(tests, single_steps_cost_what_their_run_does);
    tcase_add_test(tests, a_ledger_survives_a_file);
    tcase_add_test(tests, the_version_1_sample_opens_whole);
    tcase_add_loop_test(tests, a_bad_entry_is_refused_by_name, 0, COUNT_OF(bad_entries));
    tcase_add_test(tests, bad_spending_is_refused_and_records_nothing);
    tcase_add_test(tests, a_new_run_gets_what_is_left);
    tcase_add_test(tests, a_guarantee_holds_at_its_own_delta);
    tcase_add_test(tests, a_certificate_with_no_curve_enters_as_its_guarantee);
}
