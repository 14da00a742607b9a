/* Accounting for groups and for replacement, and the ledger's relation. */
#include "account/curve_pld.h"
#include "support/guarantees.h"
#include "support/runs.h"

#include <string.h>

#define ADD_OR_REMOVE DPAMP_NEIGHBOURS_ADD_OR_REMOVE
#define REPLACE DPAMP_NEIGHBOURS_REPLACE

static dpamp_plan *related(dpamp_builder *builder, uint64_t group_size,
                           dpamp_neighbours neighbours) {
    ASSERT_OK(dpamp_builder_set_group_size(builder, group_size));
    ASSERT_OK(dpamp_builder_set_neighbours(builder, neighbours));
    return built_plan(builder);
}

/* Frees the plan. */
static double general_epsilon_by(const dpamp_accountant *accountant, dpamp_plan *plan,
                                 double delta) {
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(accountant, plan, delta, &result));
    ck_assert(dpamp_result_is_loose(result));
    ck_assert_ptr_nonnull(strstr(dpamp_result_note(result), "a group or a replacement"));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    return epsilon;
}

static double general_epsilon(dpamp_plan *plan, double delta) {
    return general_epsilon_by(NULL, plan, delta);
}

/* The chance that one step's output is above a threshold. */
static long double mixture_tail(int trials, double rate, double shift, double threshold) {
    long double tail = 0;
    long double weight = powl(1 - rate, trials);
    for (int j = 0; j <= trials; j++) {
        tail += weight * normal_tail(threshold - j * shift);
        weight *= (long double)(trials - j) / (j + 1) * rate / (1 - rate);
    }
    return tail;
}

/* The best threshold test gives the exact epsilon. `opposed` is the other data set's shift. */
static double step_epsilon(int trials, double rate, double shift, double opposed, double delta) {
    double best = 0;
    for (int i = -4000; i < 12000; i++) {
        long double present = mixture_tail(trials, rate, shift, i / 200.0);
        long double absent = mixture_tail(trials, rate, opposed, i / 200.0);
        best = present > delta ? fmax(best, (double)logl((present - delta) / absent)) : best;
    }
    return best;
}

START_TEST(one_step_matches_the_best_threshold_test) {
    uint64_t state = (uint64_t)_i + 1;
    bool replaces = _i % 3 == 0;
    int trials = replaces ? 1 : 2 + (int)(10 * next_uniform(&state));
    double rate = next_log_uniform(&state, 1e-3, 0.9);
    double sigma = next_log_uniform(&state, 0.7, 8);
    double delta = next_log_uniform(&state, 1e-30, 1e-6);
    dpamp_plan *plan = related(rate_builder("poisson", 1, rate, sigma), (uint64_t)trials,
                               replaces ? REPLACE : ADD_OR_REMOVE);
    double truth = step_epsilon(trials, rate, 1 / sigma, replaces ? -1 / sigma : 0, delta);
    ASSERT_BOUNDS(epsilon_of(NULL, plan, delta), truth);
    dpamp_plan_free(plan);
}
END_TEST

/* The ranges are around the values of dp-accounting 0.6.0 on a fine grid. */
START_TEST(whole_runs_match_another_accountant) {
    static const struct {
        uint64_t steps, group_size;
        dpamp_neighbours neighbours;
        double rate, sigma, delta, low, high;
    } cases[] = {{1000, 2, ADD_OR_REMOVE, 0.01, 1, 1e-5, 3.97716, 3.987108},
                 {500, 8, ADD_OR_REMOVE, 0.02, 4, 1e-6, 4.501711, 4.512971},
                 {1000, 0, REPLACE, 0.01, 1, 1e-5, 2.842024, 2.849133}};
    dpamp_plan *plan =
        related(rate_builder("poisson", cases[_i].steps, cases[_i].rate, cases[_i].sigma),
                cases[_i].group_size, cases[_i].neighbours);
    ASSERT_BETWEEN(epsilon_of(NULL, plan, cases[_i].delta), cases[_i].low, cases[_i].high);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_fixed_plan_is_a_gaussian_with_a_larger_shift) {
    dpamp_plan *plan =
        related(rate_builder("fixed", 100, 0.04, 12), 3, _i ? REPLACE : ADD_OR_REMOVE);
    ASSERT_BOUNDS(epsilon_of(NULL, plan, 1e-5), gaussian_epsilon(_i ? 1 : 0.5, 1e-5));
    dpamp_plan_free(plan);
}
END_TEST

/* For a Gaussian the general bound is exact, so this measures only its ladder and its chords. */
START_TEST(the_general_bound_multiplies_a_gaussians_shift) {
    uint64_t state = (uint64_t)_i + 100;
    uint64_t links = (uint64_t)next_log_uniform(&state, 2, 500);
    double shift = next_log_uniform(&state, 0.05, 8);
    dpi_question question = {DPI_ASK_EPSILON, next_log_uniform(&state, 1e-15, 1e-3)};
    const dpamp_context context = dpi_context_or_default(NULL);
    dpi_pld_query query = {.accuracy = 1e-3, .questions = &question, .count = 1};
    dpi_meter meter = dpi_meter_start(&context, 0);
    dpamp_pld *link = NULL;
    dpamp_pld *chain = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_pld_gaussian((double)links / shift, &link));
    ASSERT_OK(dpi_consume_implied(DPAMP_OK, link, (dpi_implication){.links = links},
                                  &(dpi_pld_options){.query = &query, .meter = &meter}, &chain));
    ASSERT_OK(dpamp_pld_epsilon(NULL, chain, question.given, &result));
    double truth = gaussian_epsilon(shift, question.given);
    ASSERT_BETWEEN(dpamp_result_epsilon(result), truth, INFINITY);
    ASSERT_BETWEEN(dpamp_result_epsilon(result), 0, truth * 1.01);
    dpamp_result_free(result);
    dpamp_pld_free(chain);
}
END_TEST

/* A chain that is alone needs only a few points of its link's curve. An event that leaks nothing
 * has it take them all. */
START_TEST(a_chain_alone_is_as_tight_as_in_company) {
    const double deltas[] = {0.1, 1e-5, 1e-20};
    dpamp_builder *builder = rate_builder("cyclic-poisson", 200, 0.02, _i < 6 ? 2 : 0.8);
    dpamp_plan *plan = related(builder, _i % 2 == 0 ? 2 : 6, ADD_OR_REMOVE);
    double epsilons[2];
    for (int k = 0; k < 2; k++) {
        dpamp_accountant *ledger = accountant_with(DPAMP_METHOD_PLD, 1e-3);
        dpamp_result *result = NULL;
        ASSERT_OK(dpamp_accountant_spend_plan(ledger, plan, 200));
        ASSERT_OK(k == 1 ? dpamp_accountant_spend_guarantee(ledger, 0, 1e-60, 1) : DPAMP_OK);
        ASSERT_OK(dpamp_epsilon(ledger, NULL, deltas[_i % 3], &result));
        epsilons[k] = dpamp_result_epsilon(result);
        dpamp_result_free(result);
        dpamp_accountant_free(ledger);
    }
    ASSERT_BETWEEN(epsilons[0] / epsilons[1], 0.998, 1.001);
    dpamp_plan_free(plan);
}
END_TEST

/* Dummies only tell the adversary more, so the mixture is a lower bound. */
START_TEST(the_general_bound_covers_dummies_and_a_cut) {
    dpamp_builder *builder = rate_builder("poisson", 1000, 0.01, 1);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 1000, 0));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, 50));
    ASSERT_BETWEEN(general_epsilon(related(builder, 2, ADD_OR_REMOVE), 1e-5), 3.97716, 4.5);
}
END_TEST

/* The plain pair would give 2.84, and an attack reaches 7.88. */
START_TEST(a_replacement_under_a_cut_takes_the_general_bound) {
    dpamp_builder *builder = rate_builder("poisson", 1000, 0.01, 1);
    ASSERT_OK(dpamp_builder_set_records(builder, 10000));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, 50));
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_builder_set_group_size(builder, 2));
    ASSERT_FAILS(dpamp_builder_build(builder, &plan), DPAMP_UNSUPPORTED, "does not cover a group");
    ASSERT_BETWEEN(general_epsilon(related(builder, 0, REPLACE), 1e-5), 7.88, 40);
}
END_TEST

/* No method may answer for one record where the plan is for more. */
START_TEST(every_schedule_charges_for_a_group) {
    dpamp_builder *builder = builder_for_schedule(_i, 24);
    ASSERT_OK(dpamp_builder_set_sigma(builder, 6));
    dpamp_plan *single = NULL;
    ASSERT_OK(dpamp_builder_build(builder, &single));
    dpamp_plan *group = related(builder, 3, ADD_OR_REMOVE);
    dpamp_accountant *by_pld = accountant_with(DPAMP_METHOD_PLD, 1e-3);
    dpamp_result *results[2] = {NULL, NULL};
    ASSERT_OK(dpamp_epsilon(by_pld, single, 1e-5, &results[0]));
    ASSERT_OK(dpamp_epsilon(by_pld, group, 1e-5, &results[1]));
    ASSERT_BETWEEN(dpamp_result_epsilon(results[1]) / dpamp_result_epsilon(results[0]), 3, 4.5);
    ck_assert(dpamp_result_unit(results[1]) == DPAMP_UNIT_PERSON);
    ck_assert(dpamp_result_neighbours(results[1]) == ADD_OR_REMOVE);
    ck_assert_uint_eq(dpamp_result_group_size(results[1]), 3);
    dpamp_result *refused = NULL;
    ASSERT_OK(dpamp_accountant_set_method(by_pld, DPAMP_METHOD_RDP));
    ASSERT_FAILS(dpamp_epsilon(by_pld, group, 1e-5, &refused), DPAMP_UNSUPPORTED, "a group");
    ASSERT_OK(dpamp_accountant_set_method(by_pld, DPAMP_METHOD_MONTE_CARLO_CLASSIC));
    ASSERT_FAILS(dpamp_epsilon(by_pld, group, 1e-5, &refused), DPAMP_UNSUPPORTED, "");
    ASSERT_FAILS(dpamp_estimate_delta(NULL, group, 1, 100, &refused), DPAMP_UNSUPPORTED, "");
    dpamp_result_free(results[0]);
    dpamp_result_free(results[1]);
    dpamp_accountant_free(by_pld);
    dpamp_plan_free(single);
    dpamp_plan_free(group);
}
END_TEST

static dpamp_plan *sampled_schedule(double sigma, uint64_t group_size) {
    dpamp_builder *builder = rate_builder("balls-in-bins", 50, 0.02, sigma);
    dpamp_strategy *taps = NULL;
    ASSERT_OK(dpamp_strategy_from_taps((uint64_t[]){1}, (double[]){1e-6}, 1, &taps));
    ASSERT_OK(dpamp_builder_set_strategy(builder, taps));
    dpamp_strategy_free(taps);
    return related(builder, group_size, ADD_OR_REMOVE);
}

/* With one participation and next to no correlation, this schedule is an allocation, which the PLD
 * bounds tightly. A certificate cannot be much below that, and the fallback is far above. */
START_TEST(a_sampled_schedule_keeps_its_credit_in_a_group) {
    dpamp_accountant *sampler = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    ASSERT_OK(dpamp_accountant_set_seed(sampler, 1));
    ASSERT_OK(dpamp_accountant_set_max_samples(sampler, 200000));
    dpamp_plan *draft = sampled_schedule(0, 2);
    dpamp_plan *calibrated = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_calibrate(sampler, draft, 2, 1e-4, &calibrated, &result));
    ck_assert(dpamp_result_kind(result) == DPAMP_KIND_CERTIFICATE && dpamp_result_is_loose(result));
    double sigma = dpamp_plan_sigma(calibrated);
    dpamp_plan *allocation = related(rate_builder("allocation", 50, 0.02, sigma), 2, ADD_OR_REMOVE);
    double tight = general_epsilon(allocation, 1e-4);
    ASSERT_BETWEEN(tight, 1.5, 2.02);
    ASSERT_BETWEEN(general_epsilon_by(sampler, calibrated, 1e-4), 0.99 * tight, 2);
    double fresh = general_epsilon_by(sampler, sampled_schedule(sigma, 2), 1e-4);
    ASSERT_BETWEEN(fresh, 0.99 * tight, gaussian_epsilon(2 / sigma, 1e-4) / 2);
    dpamp_result_free(result);
    dpamp_plan_free(draft);
    dpamp_accountant_free(sampler);
}
END_TEST

static void expect_refused(dpamp_accountant *ledger, const dpamp_plan *plan) {
    const char *words = "cannot be composed";
    dpamp_result *result = NULL;
    dpamp_plan *calibrated = NULL;
    uint64_t steps = 0;
    double point = 0.5;
    ASSERT_FAILS(dpamp_accountant_spend_plan(ledger, plan, 1), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_accountant_spend_best_of(ledger, plan, 2, 1, 1), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_epsilon(ledger, plan, 1e-5, &result), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_delta(ledger, plan, 1, &result), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_calibrate(ledger, plan, 9, 1e-5, &calibrated, NULL), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_most_steps(ledger, plan, 9, 1e-5, &steps), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_delta_curve(ledger, plan, &point, 1, &point), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_tradeoff_curve(ledger, plan, &point, 1, &point), DPAMP_INVALID, words);
    ASSERT_FAILS(dpamp_accountant_set_relation(ledger, dpamp_plan_unit(plan),
                                               dpamp_plan_group_size(plan),
                                               dpamp_plan_neighbours(plan)),
                 DPAMP_INVALID, words);
}

static dpamp_plan *plan_with_relation(int index) {
    dpamp_builder *builder = rate_builder("poisson", 10, 0.1, 3);
    ASSERT_OK(dpamp_builder_set_examples_per_slot(builder, index / 2 == 1 ? 4 : 0));
    return related(builder, index < 4 ? 0 : (uint64_t)index / 2,
                   index % 2 ? REPLACE : ADD_OR_REMOVE);
}

START_TEST(a_saved_ledger_keeps_one_relation) {
    dpamp_plan *own = plan_with_relation(_i);
    dpamp_accountant *first = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    ASSERT_OK(dpamp_accountant_spend_plan(first, own, 10));
    char *text = NULL;
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_to_json(first, &text));
    ck_assert((strstr(text, "\"relation\"") == NULL) == (_i == 0));
    ASSERT_OK(dpamp_accountant_from_json(NULL, text, strlen(text), &ledger));
    ck_assert(dpamp_accountant_unit(ledger) == dpamp_plan_unit(own));
    ck_assert(dpamp_accountant_group_size(ledger) == dpamp_plan_group_size(own));
    ck_assert(dpamp_accountant_neighbours(ledger) == dpamp_plan_neighbours(own));
    for (int other = 0; other < 8; other++) {
        dpamp_plan *plan = plan_with_relation(other);
        if (other == _i) {
            ASSERT_OK(dpamp_accountant_spend_plan(ledger, plan, 10));
        } else {
            expect_refused(ledger, plan);
        }
        dpamp_plan_free(plan);
    }
    ck_assert_uint_eq(dpamp_accountant_entries(ledger), 1);
    dpamp_buffer_free(text);
    dpamp_accountant_free(first);
    dpamp_accountant_free(ledger);
    dpamp_plan_free(own);
}
END_TEST

START_TEST(the_comparison_calibrates_both_ways) {
    static const uint64_t examples[] = {1, 4, 100};
    const uint64_t people[] = {_i ? 0 : 9000, 500, 500};
    dpamp_neighbours neighbours = _i ? ADD_OR_REMOVE : REPLACE;
    dpamp_plan *base = related(rate_builder("poisson", 200, 0.02, 0), 4, neighbours);
    dpamp_plan *plans[2] = {NULL, NULL};
    double ratio = 0;
    ASSERT_OK(dpamp_compare_sampling(NULL, base, examples, people, 3, 2, 1e-6, &plans[0], &plans[1],
                                     &ratio));
    ck_assert_uint_eq(dpamp_plan_records(plans[0]), people[0] + 4000);
    ck_assert_uint_eq(dpamp_plan_records(plans[1]), people[0] + 1000);
    ck_assert(dpamp_plan_group_size(plans[0]) == 4 && dpamp_plan_examples_per_slot(plans[1]) == 4);
    ck_assert(dpamp_plan_neighbours(plans[0]) == neighbours &&
              dpamp_plan_neighbours(plans[1]) == neighbours);
    ASSERT_BETWEEN(epsilon_of(NULL, plans[1], 1e-6), 1.99, 2);
    /* Where most people have one example, a cap of 4 charges for examples that they lack. */
    ck_assert(_i ? ratio > 1 : ratio < 0.5);
    dpamp_plan_free(base);
    dpamp_plan_free(plans[0]);
    dpamp_plan_free(plans[1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_chain_alone_is_as_tight_as_in_company, 0, 8);
    tcase_add_loop_test(tests, one_step_matches_the_best_threshold_test, 0, 18);
    tcase_add_loop_test(tests, whole_runs_match_another_accountant, 0, 3);
    tcase_add_loop_test(tests, a_fixed_plan_is_a_gaussian_with_a_larger_shift, 0, 2);
    tcase_add_loop_test(tests, the_general_bound_multiplies_a_gaussians_shift, 0, 12);
    tcase_add_test(tests, the_general_bound_covers_dummies_and_a_cut);
    tcase_add_test(tests, a_replacement_under_a_cut_takes_the_general_bound);
    tcase_add_loop_test(tests, every_schedule_charges_for_a_group, 0, schedule_count());
    tcase_add_test(tests, a_sampled_schedule_keeps_its_credit_in_a_group);
    tcase_add_loop_test(tests, a_saved_ledger_keeps_one_relation, 0, 8);
    tcase_add_loop_test(tests, the_comparison_calibrates_both_ways, 0, 2);
}
