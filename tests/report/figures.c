#include "numeric/normal.h"
#include "support/test.h"

static dpamp_accountant *empty_ledger(void) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &ledger));
    return ledger;
}

START_TEST(a_gaussian_has_its_own_mu_and_rates) {
    const double mu = (const double[]){0.001, 0.05, 0.5, 2, 4}[_i];
    dpamp_accountant *ledger = empty_ledger();
    dpamp_report *report = NULL;
    ASSERT_OK(dpamp_accountant_spend_gaussian(ledger, 2 / mu, 4));
    ASSERT_OK(dpamp_report_create(ledger, NULL, 1e-6, 1e-4, &report));
    dpamp_accountant_free(ledger);
    ASSERT_BETWEEN(dpamp_report_mu(report) / mu, 1, 1.005);
    ASSERT_BETWEEN(dpamp_report_regret(report), 0, 1e-3);
    ASSERT_BETWEEN(dpamp_report_advantage(report) / erf(mu / 2 * M_SQRT1_2), 1, 1.002);
    ASSERT_BETWEEN(dpamp_report_true_positive_rate(report) /
                       dpi_normal_below(dpi_probit(1e-4) + mu),
                   1, 1.002);
    dpamp_report_free(report);
}
END_TEST

/* Randomised response touches its Gaussian curve at equal error rates. */
START_TEST(a_pure_guarantee_has_the_mu_of_randomised_response) {
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_guarantee(ledger, 1, 0, 1));
    double mu = 0;
    double regret = 0;
    ASSERT_OK(dpamp_mu(ledger, NULL, &mu, &regret));
    const double exact = -2 * dpi_probit(1 / (1 + M_E));
    ASSERT_BETWEEN(mu / exact, 1, 1.002);
    ASSERT_BETWEEN(regret * (1 + M_E) / dpi_gaussian_delta(exact, 1), 0.97, 1.02);
    dpamp_accountant_free(ledger);
}
END_TEST

/* At the least false positive rate, a delta of 1e-5 is all true positives. */
START_TEST(a_floor_under_delta_raises_mu_and_certainty_makes_it_infinite) {
    dpamp_accountant *ledger = empty_ledger();
    double mu = 1;
    ASSERT_OK(dpamp_mu(ledger, NULL, &mu, NULL));
    ASSERT_BETWEEN(mu, 0, 1e-9);
    ASSERT_OK(dpamp_accountant_spend_guarantee(ledger, 0.1, 1e-5, 1));
    ASSERT_OK(dpamp_mu(ledger, NULL, &mu, NULL));
    ASSERT_BETWEEN(mu / (dpi_probit(1e-5) - dpi_probit(1e-10)), 1, 1.001);
    ASSERT_OK(dpamp_accountant_spend_gaussian(ledger, 0.01, 1));
    ASSERT_OK(dpamp_mu(ledger, NULL, &mu, NULL));
    ck_assert(isinf(mu));
    dpamp_accountant_free(ledger);
}
END_TEST

START_TEST(no_report_claims_least) {
    ck_assert(isinf(dpamp_report_mu(NULL)) &&
              isinf(dpamp_result_epsilon(dpamp_report_result(NULL))));
    ck_assert(dpamp_report_advantage(NULL) == 1 && dpamp_report_true_positive_rate(NULL) == 1);
    ck_assert(dpamp_report_epsilon_at_least(NULL) == 0 && dpamp_report_plan(NULL) == NULL);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_gaussian_has_its_own_mu_and_rates, 0, 5);
    tcase_add_test(tests, a_pure_guarantee_has_the_mu_of_randomised_response);
    tcase_add_test(tests, a_floor_under_delta_raises_mu_and_certainty_makes_it_infinite);
    tcase_add_test(tests, no_report_claims_least);
}
