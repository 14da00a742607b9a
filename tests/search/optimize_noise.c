/* Searches over taps and buffers, and within a budget for work. */
#include "support/certificates.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

static const double EPSILON = 4;

typedef struct request {
    sampled_settings base; /* "poisson", with 64 steps and 2 participations, unless it says so */
    const char *schedule;
    uint64_t state_bytes;
    uint64_t draws;
    bool is_flat;
    double delta; /* 0 for 1e-3 */
    double work;  /* 0 for 0.01 */
    dpamp_method method;
    int *asks_left; /* before the caller stops the search */
} request;

static int count_down(void *asks_left) {
    return --*(int *)asks_left < 0;
}

static dpamp_search *search_of(request asked) {
    asked.base.schedule = "poisson";
    asked.base.steps = asked.base.steps > 0 ? asked.base.steps : 64;
    asked.base.participations = asked.base.participations > 0 ? asked.base.participations : 2;
    dpamp_plan *base = sampled_plan(asked.base);
    dpamp_search *search = NULL;
    ASSERT_OK(dpamp_search_create(base, &search));
    ASSERT_OK(dpamp_search_set_schedule(search, asked.schedule));
    ASSERT_OK(dpamp_search_set_state_bytes(search, asked.state_bytes));
    ASSERT_OK(dpamp_search_set_max_draws(search, asked.draws));
    ASSERT_OK(dpamp_search_set_flat(search, asked.is_flat));
    dpamp_plan_free(base);
    return search;
}

static dpamp_ranking *ranking_of(request asked) {
    dpamp_context *context = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(dpamp_context_set_work(context, asked.work > 0 ? asked.work : 0.01));
    ASSERT_OK(dpamp_context_set_stop(context, asked.asks_left != NULL ? count_down : NULL,
                                     asked.asks_left));
    dpamp_accountant *accountant = seeded_accountant(context, 1, asked.method);
    dpamp_search *search = search_of(asked);
    dpamp_ranking *ranking = NULL;
    ASSERT_OK(dpamp_optimize(accountant, search, EPSILON, asked.delta > 0 ? asked.delta : 1e-3,
                             &ranking));
    ck_assert_int_ne(dpamp_result_kind(dpamp_ranking_result(ranking, 0)), DPAMP_KIND_ESTIMATE);
    dpamp_search_free(search);
    dpamp_accountant_free(accountant);
    dpamp_context_free(context);
    return ranking;
}

static double error_of(request asked) {
    dpamp_ranking *ranking = ranking_of(asked);
    double rmse = dpamp_ranking_rmse(ranking, 0);
    dpamp_ranking_free(ranking);
    return rmse;
}

static const dpamp_strategy *strategy_at(const dpamp_ranking *ranking, uint64_t rank) {
    return dpamp_plan_strategy(dpamp_ranking_plan(ranking, rank));
}

static uint64_t bytes_at(const dpamp_ranking *ranking, uint64_t rank) {
    uint64_t bytes = 0;
    ASSERT_OK(dpamp_strategy_noise_bytes(strategy_at(ranking, rank), 1, &bytes));
    return bytes;
}

static const struct {
    request asked;
    const char *family;
} LIMITS[] = {
    {{.state_bytes = 0, .draws = 1}, "bands"},
    {{.state_bytes = 7, .draws = 3}, "taps"},
    {{.state_bytes = 16, .draws = 1}, "buffers"},
    {{.state_bytes = 0, .draws = 3, .is_flat = true}, "taps"},
    {{.base.participations = 0.6, .state_bytes = 0, .draws = 3}, "taps"},
};

START_TEST(every_candidate_keeps_within_the_limits) {
    request asked = LIMITS[_i].asked;
    dpamp_ranking *ranking = ranking_of(asked);
    ck_assert_str_eq(dpamp_strategy_family(strategy_at(ranking, 0)), LIMITS[_i].family);
    for (uint64_t rank = 0; rank < dpamp_ranking_count(ranking); rank++) {
        ck_assert_uint_le(bytes_at(ranking, rank), asked.state_bytes);
        ck_assert_uint_le(dpamp_strategy_draws(strategy_at(ranking, rank)), asked.draws);
        ck_assert(!asked.is_flat || dpamp_ranking_unevenness(ranking, rank) == 1);
    }
    ck_assert_uint_ge(dpamp_ranking_count(dpamp_ranking_trade_offs(ranking)), 3);
    dpamp_ranking_free(ranking);
}
END_TEST

static double calibrated_error(const dpamp_plan *plan) {
    dpamp_accountant *accountant = seeded_accountant(NULL, 2, DPAMP_METHOD_AUTO);
    dpamp_plan *calibrated = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, plan, EPSILON, 1e-3, &calibrated, NULL));
    double unit = 0;
    ASSERT_OK(dpamp_strategy_error(dpamp_plan_strategy(plan), dpamp_plan_steps(plan), &unit, NULL));
    double rmse = unit * dpamp_plan_sigma(calibrated);
    dpamp_plan_free(calibrated);
    dpamp_accountant_free(accountant);
    return rmse;
}

START_TEST(the_winner_holds_and_the_trade_offs_come_true) {
    dpamp_ranking *ranking =
        ranking_of((request){.schedule = "minsep-allocation", .draws = 3, .work = 0.05});
    dpamp_result *check = NULL;
    dpamp_accountant *plain = seeded_accountant(NULL, 2, DPAMP_METHOD_MONTE_CARLO_CLASSIC);
    ASSERT_OK(dpamp_estimate_delta(plain, dpamp_ranking_plan(ranking, 0), EPSILON, 200000, &check));
    ASSERT_BETWEEN(dpamp_result_delta(check), 0.7e-3, 1e-3);
    dpamp_accountant_free(plain);
    dpamp_result_free(check);
    const dpamp_ranking *others = dpamp_ranking_trade_offs(ranking);
    ck_assert_uint_ge(dpamp_ranking_count(others), 3);
    for (uint64_t rank = 0; rank < dpamp_ranking_count(others); rank++) {
        ck_assert_int_eq(dpamp_result_kind(dpamp_ranking_result(others, rank)),
                         DPAMP_KIND_ESTIMATE);
        ASSERT_BETWEEN(calibrated_error(dpamp_ranking_plan(others, rank)) /
                           dpamp_ranking_rmse(others, rank),
                       0.98, 1.02);
    }
    dpamp_ranking_free(ranking);
}
END_TEST

/* Where a certificate was tried, the PLD must meet 97% of delta, which costs this much at most. */
START_TEST(no_budget_is_worse_than_the_pld_alone) {
    static const double works[] = {1e-6, 1e-4, 3e-3};
    request asked = {.draws = 3, .work = works[_i % 3], .base.dummies = _i < 3 ? 0 : 40};
    double found = error_of(asked);
    asked.method = DPAMP_METHOD_PLD;
    ASSERT_BETWEEN(found / error_of(asked), 0.3, 1.004);
}
END_TEST

START_TEST(dummies_that_no_certificate_reaches_leave_the_pld) {
    request asked = {.base = {.dummies = 6000, .dummy_shape = 3}, .draws = 3, .delta = 1e-9};
    asked.schedule = _i == 0 ? NULL : "minsep-allocation";
    dpamp_ranking *ranking = ranking_of(asked);
    ck_assert_int_eq(dpamp_result_method(dpamp_ranking_result(ranking, 0)), DPAMP_METHOD_PLD);
    ck_assert_uint_eq(dpamp_result_samples(dpamp_ranking_result(ranking, 0)), 0);
    dpamp_ranking_free(ranking);
}
END_TEST

START_TEST(a_search_that_is_stopped_keeps_its_best_answer) {
    int asks_left = 1000000;
    request asked = {.draws = 3, .asks_left = &asks_left};
    double whole = error_of(asked);
    const int asks = 1000000 - asks_left;
    double at_once = INFINITY;
    for (int part = 0; part < 4; part++) {
        asks_left = asks * part * part / 20;
        dpamp_ranking *ranking = ranking_of(asked);
        at_once = part == 0 ? dpamp_ranking_rmse(ranking, 0) : at_once;
        ASSERT_BETWEEN(dpamp_ranking_rmse(ranking, 0), whole, at_once);
        ck_assert_ptr_nonnull(
            strstr(dpamp_result_note(dpamp_ranking_result(ranking, 0)), "more work"));
        dpamp_ranking_free(ranking);
    }
    ck_assert_double_gt(at_once, 1.3 * whole);
}
END_TEST

START_TEST(bad_limits_are_refused_by_name) {
    dpamp_search *search = search_of((request){.state_bytes = 8, .draws = 1});
    dpamp_ranking *ranking = NULL;
    ASSERT_FAILS(dpamp_search_set_max_draws(search, 0), DPAMP_INVALID, "max_draws is 0");
    ASSERT_FAILS(dpamp_search_set_workload(search, 0, "warm"), DPAMP_INVALID, "learning_rates");
    ASSERT_OK(dpamp_search_set_separation(search, 64));
    ASSERT_FAILS(dpamp_optimize(NULL, search, EPSILON, 1e-3, &ranking), DPAMP_UNSUPPORTED,
                 "separation is 64");
    ASSERT_OK(dpamp_search_set_bands(search, 3, 3));
    ASSERT_FAILS(dpamp_optimize(NULL, search, EPSILON, 1e-3, &ranking), DPAMP_INVALID,
                 "3 bands hold 16");
    dpamp_search_free(search);
}
END_TEST

START_TEST(neither_search_takes_a_sigma_that_changes) {
    dpamp_plan *plan = sampled_plan((sampled_settings){"poisson", 8, 1, .records = 80});
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_builder_from_plan(plan, &builder));
    dpamp_plan_free(plan);
    ASSERT_OK(dpamp_builder_set_sigma_decay(builder, 0.9));
    ASSERT_OK(dpamp_builder_build(builder, &plan));
    dpamp_search *search = NULL;
    dpamp_padding *padding = NULL;
    ASSERT_FAILS(dpamp_search_create(plan, &search), DPAMP_UNSUPPORTED, "changes by step");
    ASSERT_FAILS(dpamp_pad(NULL, plan, EPSILON, 1e-3, &padding), DPAMP_UNSUPPORTED,
                 "changes by step");
    dpamp_builder_free(builder);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_candidate_keeps_within_the_limits, 0, COUNT_OF(LIMITS));
    tcase_add_test(tests, the_winner_holds_and_the_trade_offs_come_true);
    tcase_add_loop_test(tests, no_budget_is_worse_than_the_pld_alone, 0, 6);
    tcase_add_loop_test(tests, dummies_that_no_certificate_reaches_leave_the_pld, 0, 2);
    tcase_add_test(tests, a_search_that_is_stopped_keeps_its_best_answer);
    tcase_add_test(tests, bad_limits_are_refused_by_name);
    tcase_add_test(tests, neither_search_takes_a_sigma_that_changes);
}
