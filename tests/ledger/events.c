/* zCDP, discrete noise, sampled Laplace noise and the best of several runs, against sums over the
 * outputs of real mechanisms. */
#include "support/guarantees.h"

#include <string.h>

static dpamp_accountant *empty_ledger(void) {
    return accountant_with(DPAMP_METHOD_AUTO, 1e-3);
}

static double loose_epsilon(const dpamp_accountant *ledger, double delta) {
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(ledger, NULL, delta, &result));
    ck_assert(dpamp_result_is_loose(result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    return epsilon;
}

/* A Gaussian meets zCDP exactly, and the Renyi method converts it in the same way. */
START_TEST(zcdp_lies_between_its_gaussian_and_the_renyi_bound) {
    uint64_t state = (uint64_t)_i + 1;
    double rho = next_log_uniform(&state, 1e-4, 20);
    double delta = next_log_uniform(&state, 1e-40, 1e-4);
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_zcdp(ledger, rho / 2, 1));
    ASSERT_OK(dpamp_accountant_spend_zcdp(ledger, rho / 8, 4));
    dpamp_accountant *renyi = accountant_with(DPAMP_METHOD_RDP, 1e-3);
    ASSERT_OK(dpamp_accountant_spend_gaussian(renyi, 1 / sqrt(2 * rho), 1));
    double epsilon = loose_epsilon(ledger, delta);
    ASSERT_BETWEEN(epsilon, gaussian_epsilon(sqrt(2 * rho), delta), INFINITY);
    ASSERT_BETWEEN(epsilon / loose_epsilon(renyi, delta), 0.9999, 1.003);
    dpamp_accountant_free(ledger);
    dpamp_accountant_free(renyi);
}
END_TEST

static double discrete_delta(double sigma, int shift, double epsilon) {
    long double total = 0;
    long double excess = 0;
    for (int x = -(int)(40 * sigma) - 1; x <= (int)(40 * sigma) + shift + 1; x++) {
        long double absent = expl(-0.5L * x / sigma * x / sigma);
        long double present = expl(-0.5L * (x - shift) / sigma * (x - shift) / sigma);
        total += absent;
        excess += fmaxl(present - expl(epsilon) * absent, 0);
    }
    return (double)(excess / total);
}

START_TEST(discrete_noise_matches_the_sum_over_its_outputs) {
    static const struct {
        double sigma;
        int shift;
    } cases[] = {{0.4, 1}, {1, 1}, {1, 2}, {3.5, 3}, {0.5, 7}, {40, 10}, {499, 250}, {501, 251}};
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_discrete_gaussian(ledger, cases[_i].sigma,
                                                       (uint64_t)cases[_i].shift, 1));
    double epsilon = epsilon_of(ledger, NULL, 1e-7);
    ASSERT_BETWEEN(discrete_delta(cases[_i].sigma, cases[_i].shift, epsilon), 0, 1e-7);
    ASSERT_BETWEEN(discrete_delta(cases[_i].sigma, cases[_i].shift, epsilon / 1.001), 1e-7, 1);
    dpamp_accountant_free(ledger);
}
END_TEST

/* Sampling scales delta by the rate, and takes exp(epsilon) that much of the way from 1. */
START_TEST(sampled_laplace_noise_matches_its_closed_form) {
    const double rate = 0.05;
    double inner = 0.4 * _i;
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_sampled_laplace(ledger, 0.5, rate, 1));
    ASSERT_BOUNDS(delta_of(ledger, NULL, log1p(rate * expm1(inner))),
                  rate * -expm1((inner - 2) / 2) * (1 - 1e-15));
    ASSERT_BOUNDS(epsilon_of(ledger, NULL, 0), log1p(rate * expm1(2)));
    dpamp_accountant_free(ledger);
}
END_TEST

/* The generating function of the number of runs: Poisson, logarithmic or geometric. */
static long double all_below(long double chance, double shape, double parameter) {
    if (isinf(shape)) {
        return expl(parameter * (chance - 1));
    }
    long double base = 1 - (1 - parameter) * chance;
    return shape == 0 ? logl(base) / logl(parameter) : parameter * chance / base;
}

/* Each run is one Gaussian, and the best is the one with the highest output. */
static double best_of_delta(double shift, double shape, double parameter, double epsilon) {
    long double deltas[2] = {0, 0};
    for (int i = -1000; i < 1000; i++) {
        long double masses[2];
        for (int k = 0; k < 2; k++) {
            masses[k] = all_below(normal_tail(k * shift - (i + 1) / 100.0), shape, parameter) -
                        all_below(normal_tail(k * shift - i / 100.0), shape, parameter);
        }
        for (int k = 0; k < 2; k++) {
            deltas[k] += fmaxl(masses[k] - expl(epsilon) * masses[!k], 0);
        }
    }
    return (double)fmaxl(deltas[0], deltas[1]);
}

/* `renyi` is the bound of Papernot and Steinke, from dp-accounting 0.6.0. */
START_TEST(the_best_of_several_runs_covers_a_real_search) {
    static const struct {
        double shape, parameter, mean, renyi;
    } cases[] = {{1, 0.1, 10, 2.2716},
                 {1, 0.001, 1000, 3.2658},
                 {0, 0.01, 21.497577, 2.0253},
                 {INFINITY, 10, 10, 2.5011},
                 {INFINITY, 100, 100, 9.2260}};
    dpamp_plan *plan = rate_plan("poisson", 1, 1, 4);
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_best_of(ledger, plan, cases[_i].mean, cases[_i].shape, 1));
    double epsilon = loose_epsilon(ledger, 1e-6);
    ASSERT_BETWEEN(best_of_delta(0.25, cases[_i].shape, cases[_i].parameter, epsilon), 0, 1e-6);
    ASSERT_BETWEEN(epsilon, 0, cases[_i].renyi);
    /* One run's epsilon would not do. */
    ASSERT_BETWEEN(
        best_of_delta(0.25, cases[_i].shape, cases[_i].parameter, gaussian_epsilon(0.25, 1e-6)),
        2e-6, 1);
    dpamp_accountant_free(ledger);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(bad_events_are_refused) {
    dpamp_accountant *ledger = empty_ledger();
    dpamp_plan *plan = rate_plan("poisson", 1, 1, 4);
    dpamp_plan *unset = rate_plan("poisson", 1, 1, 0);
    ASSERT_FAILS(dpamp_accountant_spend_zcdp(ledger, -1, 1), DPAMP_INVALID, "rho");
    ASSERT_FAILS(dpamp_accountant_spend_zcdp(ledger, NAN, 1), DPAMP_INVALID, "rho");
    ASSERT_FAILS(dpamp_accountant_spend_discrete_gaussian(ledger, 1, 0, 1), DPAMP_INVALID,
                 "sensitivity");
    ASSERT_FAILS(dpamp_accountant_spend_discrete_gaussian(ledger, 0, 1, 1), DPAMP_INVALID, "sigma");
    ASSERT_FAILS(dpamp_accountant_spend_sampled_laplace(ledger, 1, 1.5, 1), DPAMP_INVALID, "rate");
    ASSERT_FAILS(dpamp_accountant_spend_best_of(ledger, plan, 0.5, 1, 1), DPAMP_INVALID, "mean");
    ASSERT_FAILS(dpamp_accountant_spend_best_of(ledger, plan, 2, -INFINITY, 1), DPAMP_INVALID,
                 "shape");
    ASSERT_FAILS(dpamp_accountant_spend_best_of(ledger, unset, 2, 1, 1), DPAMP_INVALID, "no sigma");
    ASSERT_OK(dpamp_accountant_set_relation(ledger, DPAMP_UNIT_PERSON, _i ? 2 : 0,
                                            _i ? DPAMP_NEIGHBOURS_ADD_OR_REMOVE
                                               : DPAMP_NEIGHBOURS_REPLACE));
    ASSERT_FAILS(dpamp_accountant_spend_sampled_laplace(ledger, 1, 0.5, 1), DPAMP_UNSUPPORTED,
                 "not for groups or replacement");
    ck_assert_uint_eq(dpamp_accountant_entries(ledger), 0);
    dpamp_accountant_free(ledger);
    dpamp_plan_free(plan);
    dpamp_plan_free(unset);
}
END_TEST

/* At a mean of 100, a search makes 100 runs or more with a chance above 1/3. Whoever sees all their
 * counts then has an epsilon near 4, where the bound for the best run alone is 0.8. */
START_TEST(a_search_whose_counts_are_seen_is_refused) {
    dpamp_builder *builder = rate_builder("poisson", 100, 0.1, 1000);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 100, 0));
    dpamp_plan *hidden = NULL;
    ASSERT_OK(dpamp_builder_build(builder, &hidden));
    ASSERT_OK(_i == 0 ? dpamp_builder_set_observable_counts(builder, true)
                      : dpamp_builder_set_honest_parties(builder, 2));
    dpamp_plan *seen = NULL;
    ASSERT_OK(dpamp_builder_build(builder, &seen));
    dpamp_accountant *ledger = empty_ledger();
    ASSERT_FAILS(dpamp_accountant_spend_best_of(ledger, seen, 100, 1, 1), DPAMP_UNSUPPORTED,
                 _i == 0 ? "observable_counts" : "honest_parties");
    ck_assert_uint_eq(dpamp_accountant_entries(ledger), 0);
    ASSERT_OK(dpamp_accountant_spend_best_of(ledger, hidden, 100, 1, 1));
    dpamp_accountant_free(ledger);
    dpamp_plan_free(seen);
    dpamp_plan_free(hidden);
    dpamp_builder_free(builder);
}
END_TEST

START_TEST(the_version_2_sample_keeps_its_meaning) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/samples/plan-2-people.json", &plan));
    ck_assert_uint_eq(dpamp_plan_examples_per_slot(plan), 4);
    /* Its checksum covers its hash. */
    ASSERT_OK(dpamp_plan_guarantee(plan, NULL, NULL, NULL));
    dpamp_accountant *made = empty_ledger();
    ASSERT_OK(dpamp_accountant_spend_best_of(made, plan, 5, INFINITY, 1));
    ASSERT_OK(dpamp_accountant_spend_best_of(made, plan, 5, 0, 1));
    ASSERT_OK(dpamp_accountant_spend_zcdp(made, 0.01, 2));
    ASSERT_OK(dpamp_accountant_spend_discrete_gaussian(made, 20, 3, 1));
    ASSERT_OK(dpamp_accountant_spend_sampled_laplace(made, 2, 0.1, 3));
    dpamp_accountant *loaded = NULL;
    ASSERT_OK(dpamp_accountant_load(NULL, TESTS_FOLDER "/samples/ledger-2.json", &loaded));
    ck_assert(dpamp_accountant_unit(loaded) == DPAMP_UNIT_PERSON);
    ck_assert_uint_eq(dpamp_accountant_entries(loaded), 5);
    ck_assert(loose_epsilon(loaded, 1e-6) == loose_epsilon(made, 1e-6));
    dpamp_accountant_free(made);
    dpamp_accountant_free(loaded);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, zcdp_lies_between_its_gaussian_and_the_renyi_bound, 0, 12);
    tcase_add_loop_test(tests, discrete_noise_matches_the_sum_over_its_outputs, 0, 8);
    tcase_add_loop_test(tests, sampled_laplace_noise_matches_its_closed_form, 0, 5);
    tcase_add_loop_test(tests, the_best_of_several_runs_covers_a_real_search, 0, 5);
    tcase_add_loop_test(tests, bad_events_are_refused, 0, 2);
    tcase_add_loop_test(tests, a_search_whose_counts_are_seen_is_refused, 0, 2);
    tcase_add_test(tests, the_version_2_sample_keeps_its_meaning);
}
