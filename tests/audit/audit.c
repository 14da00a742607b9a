#include "numeric/normal.h"
#include "random/stream.h"
#include "support/test.h"

enum {
    CANARIES = 200,
    RUNS = 2000
};

static double epsilon_of(uint64_t canaries, uint64_t guesses, uint64_t correct, double delta) {
    double epsilon = NAN;
    ASSERT_OK(dpamp_audit_epsilon(canaries, guesses, correct, delta, 0.95, &epsilon));
    return epsilon;
}

static double mu_of(uint64_t canaries, uint64_t guesses, uint64_t correct) {
    double mu = NAN;
    ASSERT_OK(dpamp_audit_mu(canaries, guesses, correct, 0, 0.95, &mu, NULL));
    return mu;
}

/* From SciPy's binomial and normal laws. */
START_TEST(both_tests_give_the_known_values) {
    ASSERT_BETWEEN(epsilon_of(100000, 1510, 1439, 1e-5), 2.67584, 2.675878);
    ASSERT_BETWEEN(epsilon_of(100, 100, 75, 0), 0.70221, 0.702221);
    double mu = 0;
    double epsilon = 0;
    ASSERT_OK(dpamp_audit_mu(1000, 100, 75, 1e-4, 0.95, &mu, &epsilon));
    ASSERT_BETWEEN(epsilon, 0.841722, 0.841726);
    ASSERT_OK(dpamp_audit_mu(100000, 1510, 1439, 1e-5, 0.95, &mu, &epsilon));
    ASSERT_BETWEEN(epsilon, 3.309082, 3.309086);
}
END_TEST

START_TEST(all_right_guesses_have_a_closed_form) {
    for (uint64_t guesses = 10; guesses <= 1000000000; guesses *= 100) {
        double exact = -log(expm1(-log(0.05) / (double)guesses));
        ASSERT_BETWEEN(epsilon_of(guesses, guesses, guesses, 0), exact - 1e-8, exact);
    }
}
END_TEST

START_TEST(guesses_no_better_than_chance_refute_nothing) {
    const uint64_t cases[][2] = {{0, 0}, {1, 1}, {100, 0}, {100, 50}, {100, 55}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(epsilon_of(100, cases[i][0], cases[i][1], 1e-5) == 0);
        ck_assert(mu_of(100, cases[i][0], cases[i][1]) == 0);
    }
    ck_assert(epsilon_of(100, 100, 100, 0.9) == 0);
}
END_TEST

/* Runs in which each canary's score is its coin times `shift`, plus a normal. */
static void count_correct_by_run(double shift, uint64_t guesses, uint64_t *runs_by_correct) {
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        dpamp_key key;
        dpi_stream noise;
        uint8_t coins[CANARIES];
        double scores[CANARIES];
        ASSERT_OK(dpi_key_from_seed(seed, &key));
        ASSERT_OK(dpamp_audit_draw_coins(&key, CANARIES, coins));
        dpi_stream_open(&noise, &key, 0, 0);
        for (int i = 0; i < CANARIES; i++) {
            scores[i] = shift * coins[i] + dpi_probit(dpi_stream_uniform(&noise));
        }
        uint64_t correct = 0;
        ASSERT_OK(
            dpamp_audit_count_correct(scores, coins, CANARIES, guesses / 2, guesses / 2, &correct));
        runs_by_correct[correct]++;
    }
}

static double alarms_against_gaussian(double claimed_mu, double true_mu) {
    const uint64_t guesses = 60;
    uint64_t runs_by_correct[CANARIES + 1] = {0};
    count_correct_by_run(true_mu, guesses, runs_by_correct);
    double alarms = 0;
    for (uint64_t correct = 0; correct <= guesses; correct++) {
        double epsilon = epsilon_of(CANARIES, guesses, correct, 1e-5);
        bool is_refuted = mu_of(CANARIES, guesses, correct) > claimed_mu ||
                          (epsilon > 0 && dpi_gaussian_delta(claimed_mu, epsilon) < 1e-5);
        alarms += is_refuted ? (double)runs_by_correct[correct] / RUNS : 0;
    }
    return alarms;
}

START_TEST(honest_noise_seldom_raises_an_alarm_and_too_little_does) {
    ASSERT_BETWEEN(alarms_against_gaussian(1e-9, 0), 0.01, 0.05);
    ASSERT_BETWEEN(alarms_against_gaussian(0.5, 0.5), 0, 0.05);
    ASSERT_BETWEEN(alarms_against_gaussian(0.5, 2), 0.95, 1.000001);
}
END_TEST

/* Randomised response is the worst honest mechanism, and its right guesses are binomial. */
START_TEST(false_alarms_on_randomised_response_are_just_under_the_level) {
    const double epsilon = 0.5 * (_i + 1);
    const int guesses = 5000;
    double alarms = 0;
    for (int right = guesses; epsilon_of(guesses, guesses, right, 0) > epsilon; right--) {
        double log_ways = lgamma(guesses + 1) - lgamma(right + 1) - lgamma(guesses - right + 1);
        alarms += exp(log_ways + right * epsilon - guesses * log1p(exp(epsilon)));
    }
    ASSERT_BETWEEN(alarms, 0.04, 0.05);
}
END_TEST

START_TEST(equal_scores_are_ranked_by_index_and_not_by_coin) {
    const double scores[] = {1, 1, 1, 1, -INFINITY, INFINITY};
    const uint8_t coins[] = {1, 1, 0, 0, 0, 1};
    uint64_t correct = 0;
    ASSERT_OK(dpamp_audit_count_correct(scores, coins, 6, 3, 3, &correct));
    ck_assert_uint_eq(correct, 2);
    ASSERT_OK(dpamp_audit_count_correct(scores, coins, 6, 0, 1, &correct));
    ck_assert_uint_eq(correct, 1);
}
END_TEST

START_TEST(bad_arguments_are_refused_by_name) {
    double bound = 0;
    uint64_t correct = 0;
    ASSERT_FAILS(dpamp_audit_epsilon(0, 0, 0, 0, 0.95, &bound), DPAMP_INVALID, "canaries");
    ASSERT_FAILS(dpamp_audit_epsilon(2000000000, 1, 1, 0, 0.95, &bound), DPAMP_OVER_LIMIT,
                 "canaries");
    ASSERT_FAILS(dpamp_audit_epsilon(9, 10, 1, 0, 0.95, &bound), DPAMP_INVALID, "guesses is 10");
    ASSERT_FAILS(dpamp_audit_mu(9, 5, 6, 0, 0.95, &bound, NULL), DPAMP_INVALID, "correct is 6");
    ASSERT_FAILS(dpamp_audit_epsilon(9, 5, 5, NAN, 0.95, &bound), DPAMP_INVALID, "delta");
    ASSERT_FAILS(dpamp_audit_epsilon(9, 5, 5, 0, 0.05, &bound), DPAMP_INVALID, "confidence");
    const double scores[] = {0, NAN};
    ASSERT_FAILS(dpamp_audit_count_correct(scores, (uint8_t[]){0, 1}, 2, 1, 1, &correct),
                 DPAMP_INVALID, "scores[1]");
    ASSERT_FAILS(dpamp_audit_count_correct(scores, (uint8_t[]){2}, 1, 1, 0, &correct),
                 DPAMP_INVALID, "coins[0]");
    ASSERT_FAILS(dpamp_audit_count_correct(scores, (uint8_t[]){1}, 1, 1, UINT64_MAX, &correct),
                 DPAMP_INVALID, "only 1 canaries");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, both_tests_give_the_known_values);
    tcase_add_test(tests, all_right_guesses_have_a_closed_form);
    tcase_add_test(tests, guesses_no_better_than_chance_refute_nothing);
    tcase_add_test(tests, honest_noise_seldom_raises_an_alarm_and_too_little_does);
    tcase_add_loop_test(tests, false_alarms_on_randomised_response_are_just_under_the_level, 3, 6);
    tcase_add_test(tests, equal_scores_are_ranked_by_index_and_not_by_coin);
    tcase_add_test(tests, bad_arguments_are_refused_by_name);
}
