/* Searches that start from words: dummies, people, and when they end. */
#include "support/certificates.h"
#include "support/test.h"

#include <dpamp/settings.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct words {
    char text[256];
    const char *names[12];
    const char *values[12];
    uint64_t count;
} words;

static void split(const char *line, words *given) {
    (void)snprintf(given->text, sizeof given->text, "records 6400 batch_size 200 epochs 2 %s",
                   line);
    given->count = 0;
    for (char *rest = given->text; rest != NULL && *rest != '\0'; given->count++) {
        given->names[given->count] = strsep(&rest, " ");
        given->values[given->count] = strsep(&rest, " ");
    }
}

static dpamp_accountant *accountant_with(double work, dpamp_method method) {
    dpamp_context *context = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(dpamp_context_set_work(context, work));
    dpamp_accountant *accountant = seeded_accountant(context, 1, method);
    dpamp_context_free(context);
    return accountant;
}

static dpamp_ranking *ranking_of(const char *line, double delta, double work, dpamp_method method) {
    words given;
    split(line, &given);
    dpamp_search *search = NULL;
    dpamp_ranking *ranking = NULL;
    dpamp_accountant *accountant = accountant_with(work, method);
    ASSERT_OK(dpamp_search_from_settings(given.names, given.values, given.count, &search));
    ASSERT_OK(dpamp_optimize(accountant, search, 4, delta, &ranking));
    dpamp_search_free(search);
    dpamp_accountant_free(accountant);
    return ranking;
}

static double error_of(const char *line, double delta, dpamp_method method) {
    dpamp_ranking *ranking = ranking_of(line, delta, 0.01, method);
    double rmse = dpamp_ranking_rmse(ranking, 0);
    dpamp_ranking_free(ranking);
    return rmse;
}

START_TEST(visible_counts_cost_little_at_a_small_delta) {
    dpamp_ranking *ranking = ranking_of("observable_counts true", 1e-9, 0.01, DPAMP_METHOD_AUTO);
    ck_assert_int_eq(dpamp_result_method(dpamp_ranking_result(ranking, 0)),
                     DPAMP_METHOD_MONTE_CARLO);
    ASSERT_BETWEEN(dpamp_ranking_rmse(ranking, 0) / error_of("", 1e-9, DPAMP_METHOD_AUTO), 0.95,
                   1.06);
    double dummies = dpamp_plan_dummy_mean(dpamp_ranking_plan(ranking, 0));
    ASSERT_BETWEEN(dpamp_ranking_dummy_share(ranking, 0) * (200 + dummies) / dummies, 0.999, 1.001);
    ASSERT_BETWEEN(dummies, 20, 150);
    dpamp_ranking_free(ranking);
}
END_TEST

START_TEST(the_shares_are_those_of_the_real_batches) {
    dpamp_ranking *ranking =
        ranking_of("max_batch 210 schedule minsep-allocation", 1e-4, 0.005, DPAMP_METHOD_AUTO);
    const dpamp_plan *plan = dpamp_ranking_plan(ranking, 0);
    ASSERT_BETWEEN(dpamp_ranking_unevenness(ranking, 0), 1.05, 2);
    dpamp_key *key = NULL;
    dpamp_sampler *sampler = NULL;
    dpamp_padder *padder = NULL;
    ASSERT_OK(dpamp_key_from_seed(1, &key));
    ASSERT_OK(dpamp_sampler_create(NULL, plan, key, 6400, &sampler));
    ASSERT_OK(dpamp_padder_create(NULL, plan, key, &padder));
    double kept[2] = {0, 0}; /* records and dummies */
    for (uint64_t step = 0; step < dpamp_plan_steps(plan); step++) {
        slot_list batch = padded_batch(padder, step, sampled_batch(sampler, step));
        for (uint64_t i = 0; i < batch.count; i++) {
            kept[batch.slots[i] == DPAMP_DUMMY]++;
        }
    }
    ASSERT_BETWEEN(kept[0] / 12800 - dpamp_ranking_kept_share(ranking, 0), -0.012, 0.012);
    ASSERT_BETWEEN(kept[1] / (kept[0] + kept[1]) - dpamp_ranking_dummy_share(ranking, 0), -0.008,
                   0.008);
    dpamp_padder_free(padder);
    dpamp_sampler_free(sampler);
    dpamp_key_free(key);
    dpamp_ranking_free(ranking);
}
END_TEST

START_TEST(no_law_on_a_grid_beats_the_chosen_one) {
    static const char RUN[] = "schedule poisson bands 1 max_batch 210";
    double least = INFINITY;
    for (int i = 0; i < 15; i++) {
        char line[128];
        (void)snprintf(line, sizeof line, "%s dummies %d dummy_shape %d", RUN, 2 << i % 5,
                       2 << i / 5);
        least = fmin(least, error_of(line, 1e-5, DPAMP_METHOD_PLD));
    }
    ASSERT_BETWEEN(error_of(RUN, 1e-5, DPAMP_METHOD_PLD) / least, 0.97, 1.003);
}
END_TEST

/* A maximum that no batch reaches costs direct accounting nothing, but it cannot hide counts. */
START_TEST(direct_accounting_is_a_candidate_where_it_holds) {
    static const char *const LINES[] = {"", "observable_counts true", "group_size 2"};
    char line[128];
    (void)snprintf(line, sizeof line, "schedule poisson bands 1 max_batch 400 %s", LINES[_i]);
    dpamp_ranking *ranking = ranking_of(line, 1e-5, 0.01, DPAMP_METHOD_AUTO);
    ck_assert_uint_eq(dpamp_ranking_count(ranking), _i == 0 ? 2 : 1);
    ck_assert_int_eq(dpamp_plan_dummy_mean(dpamp_ranking_plan(ranking, 0)) > 0, _i > 0);
    dpamp_ranking_free(ranking);
}
END_TEST

/* Two links at (2, d) give (4, d (1 + e^2)), so one record must meet that at the winner's sigma. */
START_TEST(samples_serve_a_group_and_a_replacement) {
    const char *line = _i == 0 ? "group_size 2" : "neighbours replace";
    dpamp_ranking *ranking = ranking_of(line, 1e-3, 0.01, DPAMP_METHOD_AUTO);
    ck_assert_int_eq(dpamp_result_kind(dpamp_ranking_result(ranking, 0)), DPAMP_KIND_CERTIFICATE);
    ASSERT_BETWEEN(dpamp_ranking_rmse(ranking, 0) / error_of(line, 1e-3, DPAMP_METHOD_PLD), 0.5, 1);
    dpamp_builder *builder = NULL;
    dpamp_plan *alone = NULL;
    dpamp_result *check = NULL;
    ASSERT_OK(dpamp_builder_from_plan(dpamp_ranking_plan(ranking, 0), &builder));
    ASSERT_OK(dpamp_builder_set_group_size(builder, 0));
    ASSERT_OK(dpamp_builder_set_neighbours(builder, DPAMP_NEIGHBOURS_ADD_OR_REMOVE));
    ASSERT_OK(dpamp_builder_build(builder, &alone));
    dpamp_accountant *plain = seeded_accountant(NULL, 2, DPAMP_METHOD_MONTE_CARLO_CLASSIC);
    ASSERT_OK(dpamp_estimate_delta(plain, alone, 2, 100000, &check));
    ASSERT_BETWEEN(dpamp_result_delta(check) * (1 + exp(2)), 0.4e-3, 1.2e-3);
    dpamp_accountant_free(plain);
    dpamp_result_free(check);
    dpamp_plan_free(alone);
    dpamp_builder_free(builder);
    dpamp_ranking_free(ranking);
}
END_TEST

START_TEST(a_search_with_work_to_spare_ends_by_itself) {
    dpamp_ranking *ranking = ranking_of("", 1e-3, 0.2, DPAMP_METHOD_AUTO);
    dpamp_accountant *accountant = accountant_with(0.2, DPAMP_METHOD_AUTO);
    dpamp_plan *again = NULL;
    dpamp_result *once = NULL;
    ASSERT_OK(dpamp_calibrate(accountant, dpamp_ranking_plan(ranking, 0), 4, 1e-3, &again, &once));
    ASSERT_BETWEEN((double)dpamp_result_samples(dpamp_ranking_result(ranking, 0)) /
                       (double)dpamp_result_samples(once),
                   0.5, 2);
    dpamp_result_free(once);
    dpamp_plan_free(again);
    dpamp_accountant_free(accountant);
    dpamp_ranking_free(ranking);
}
END_TEST

START_TEST(what_a_search_chooses_cannot_be_given) {
    words given;
    dpamp_search *search = NULL;
    dpamp_padding *padding = NULL;
    split("taps 1:0.5", &given);
    ASSERT_FAILS(dpamp_search_from_settings(given.names, given.values, given.count, &search),
                 DPAMP_INVALID, "taps cannot be given");
    split("dummies 3", &given);
    ASSERT_FAILS(
        dpamp_pad_from_settings(NULL, given.names, given.values, given.count, 4, 1e-3, &padding),
        DPAMP_INVALID, "dummies cannot be given");
    split("schedule shuffle", &given);
    ASSERT_FAILS(dpamp_search_from_settings(given.names, given.values, given.count, &search),
                 DPAMP_INVALID, "shuffle");
    ck_assert_ptr_null(search);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, visible_counts_cost_little_at_a_small_delta);
    tcase_add_test(tests, the_shares_are_those_of_the_real_batches);
    tcase_add_test(tests, no_law_on_a_grid_beats_the_chosen_one);
    tcase_add_loop_test(tests, direct_accounting_is_a_candidate_where_it_holds, 0, 3);
    tcase_add_loop_test(tests, samples_serve_a_group_and_a_replacement, 0, 2);
    tcase_add_test(tests, a_search_with_work_to_spare_ends_by_itself);
    tcase_add_test(tests, what_a_search_chooses_cannot_be_given);
}
