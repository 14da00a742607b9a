/* Many mechanisms that differ a little. */
#include "pld/group.h"
#include "support/guarantees.h"
#include "support/runs.h"

#include <string.h>

static dpamp_status make_gaussian(const void *user, const dpi_member *member, dpamp_pld **pld) {
    (void)user;
    return dpi_pld_gaussian((dpi_gaussian_pair){member->shift, member->rate, false}, pld);
}

/* With a loose tolerance the groups are wide, so a wrong chance would show. */
START_TEST(a_blend_of_gaussians_is_above_their_closed_form) {
    uint64_t seed = (uint64_t)_i;
    dpi_member members[40];
    double base = next_log_uniform(&seed, 0.01, 1);
    double squares = 0;
    for (int i = 0; i < COUNT_OF(members); i++) {
        members[i] =
            (dpi_member){DPI_PLD_GAUSSIAN, base * next_log_uniform(&seed, 1, 1.1), 1, 1 + i % 3};
        squares += members[i].repeats * members[i].shift * members[i].shift;
    }
    dpamp_pld *pld = NULL;
    dpi_member_maker maker = {make_gaussian, NULL, _i % 4 > 0};
    const dpamp_context context = dpi_context_or_default(NULL);
    dpi_meter meter = dpi_meter_start(&context, 0);
    ASSERT_OK(dpi_pld_group(members, COUNT_OF(members), &maker, 0.5, &meter, &pld));
    ck_assert_int_lt(pld->count, 6);
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_PLD, 1e-4);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_pld_delta(accountant, pld, 0, &result));
    ASSERT_BETWEEN(dpamp_result_delta(result), gaussian_delta(sqrt(squares), 0), 1);
    dpamp_result_free(result);
    ASSERT_OK(dpamp_pld_epsilon(accountant, pld, 1e-8, &result));
    double truth = gaussian_epsilon(sqrt(squares), 1e-8);
    ASSERT_BETWEEN(dpamp_result_epsilon(result), truth, truth * (1 + pld->coarseness));
    ck_assert_ptr_nonnull(strstr(dpamp_result_note(result), "grouped"));
    dpamp_result_free(result);
    dpamp_accountant_free(accountant);
    dpamp_pld_free(pld);
}
END_TEST

static dpamp_pld *event_of(int kind, double size) {
    dpamp_pld *pld = NULL;
    ASSERT_OK(kind == 0   ? dpi_pld_gaussian((dpi_gaussian_pair){1.5 * size, 0.01, false}, &pld)
              : kind == 1 ? dpi_pld_gaussian((dpi_gaussian_pair){1, 0.05 * size, false}, &pld)
              : kind == 2 ? dpamp_pld_laplace(10 / size, &pld)
                          : dpamp_pld_guarantee(0.1 * size, 1e-11 * size, &pld));
    return pld;
}

/* Sixty events are few enough to be composed as they are. Five more that hardly leak have them all
 * grouped. */
START_TEST(grouped_events_agree_with_the_same_events_apart) {
    dpi_operand factors[65];
    for (int i = 0; i < COUNT_OF(factors); i++) {
        factors[i] = (dpi_operand){event_of(_i, i < 60 ? 1 + 1e-4 * i : 1e-9 * i), i < 60 ? 5 : 1};
    }
    double epsilons[2];
    for (int k = 0; k < 2; k++) {
        dpamp_pld *pld = NULL;
        dpamp_result *result = NULL;
        dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_PLD, k == 0 ? 1e-4 : 1e-3);
        ASSERT_OK(dpi_pld_product(factors, k == 0 ? 60 : 65, &pld));
        ASSERT_OK(dpamp_pld_epsilon(accountant, pld, 1e-8, &result));
        ck_assert(!dpamp_result_is_loose(result));
        epsilons[k] = dpamp_result_epsilon(result);
        dpamp_result_free(result);
        dpamp_accountant_free(accountant);
        dpamp_pld_free(pld);
    }
    ASSERT_BETWEEN(epsilons[1] / epsilons[0], 0.9999, 1.00095);
    for (int i = 0; i < COUNT_OF(factors); i++) {
        dpamp_pld_free(factors[i].pld);
    }
}
END_TEST

START_TEST(a_ledger_of_100000_entries_survives_its_json) {
    dpamp_accountant *ledgers[] = {accountant_with(DPAMP_METHOD_PLD, 0.01), NULL};
    dpamp_accountant *alike = accountant_with(DPAMP_METHOD_PLD, 0.01);
    for (int i = 0; i < 100001; i++) {
        ASSERT_OK(dpamp_accountant_spend_laplace(ledgers[0], 300 + 1e-5 * (i % 100000), 1));
    }
    char *text = NULL;
    ASSERT_OK(dpamp_accountant_to_json(ledgers[0], &text));
    ASSERT_OK(dpamp_accountant_from_json(NULL, text, strlen(text), &ledgers[1]));
    ck_assert_uint_eq(dpamp_accountant_entries(ledgers[1]), 100000);
    ASSERT_OK(dpamp_accountant_set_accuracy(ledgers[1], 0.01));
    ASSERT_OK(dpamp_accountant_spend_laplace(alike, 300.5, 100001));
    ASSERT_BETWEEN(epsilon_of(ledgers[1], NULL, 1e-6) / epsilon_of(alike, NULL, 1e-6), 0.99, 1.01);
    dpamp_buffer_free(text);
    dpamp_accountant_free(ledgers[0]);
    dpamp_accountant_free(ledgers[1]);
    dpamp_accountant_free(alike);
}
END_TEST

/* At rate 1 the steps are Gaussians, whose squared shifts add. */
START_TEST(a_decaying_sigma_is_calibrated_by_one_factor) {
    dpamp_builder *builder = rate_builder("poisson", 2000, 1, 0);
    ASSERT_OK(dpamp_builder_set_sigma_decay(builder, 0.9999));
    dpamp_plan *draft = built_plan(builder);
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_calibrate(NULL, draft, gaussian_epsilon(1, 1e-6), 1e-6, &plan, NULL));
    double growth = -2 * log(0.9999);
    ASSERT_BOUNDS(dpamp_plan_sigma(plan), sqrt(expm1(2000 * growth) / expm1(growth)));
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon_so_far(NULL, plan, 500, 1e-6, &result));
    double shift = sqrt(expm1(500 * growth) / expm1(growth)) / dpamp_plan_sigma(plan);
    ASSERT_BOUNDS(dpamp_result_epsilon(result), gaussian_epsilon(shift, 1e-6));
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
}
END_TEST

static dpamp_plan *stage_plan(int feature, uint64_t steps, const double *sigmas, uint64_t count) {
    dpamp_builder *builder = rate_builder("poisson", steps, 0.05, sigmas[0]);
    ASSERT_OK(count > 1 ? dpamp_builder_set_sigmas(builder, sigmas, count) : DPAMP_OK);
    ASSERT_OK(dpamp_builder_set_records(builder, 1000));
    ASSERT_OK(feature == 1   ? dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 30, 0)
              : feature == 2 ? dpamp_builder_set_submodels(builder, 3)
              : feature == 3 ? dpamp_builder_set_max_batch(builder, 70)
                             : DPAMP_OK);
    return built_plan(builder);
}

START_TEST(a_list_of_sigmas_costs_what_its_stages_do) {
    double sigmas[30];
    for (int step = 0; step < COUNT_OF(sigmas); step++) {
        sigmas[step] = step % 3 == 0 ? 1 : 2;
    }
    dpamp_plan *plans[] = {stage_plan(_i, 30, sigmas, 30), stage_plan(_i, 10, sigmas, 1),
                           stage_plan(_i, 20, sigmas + 1, 1)};
    dpamp_result *results[2];
    for (int k = 0; k < 2; k++) {
        dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_PLD, 1e-3);
        for (int stage = k; stage <= 2 * k; stage++) {
            ASSERT_OK(dpamp_accountant_spend_plan(accountant, plans[stage],
                                                  dpamp_plan_steps(plans[stage])));
        }
        ASSERT_OK(dpamp_epsilon(accountant, NULL, 1e-5, &results[k]));
        dpamp_accountant_free(accountant);
    }
    ck_assert_double_eq(dpamp_result_epsilon(results[0]), dpamp_result_epsilon(results[1]));
    for (int k = 0; k < 3; k++) {
        dpamp_result_free(k < 2 ? results[k] : NULL);
        dpamp_plan_free(plans[k]);
    }
}
END_TEST

/* Steps that are spent one by one are not grouped. */
START_TEST(blended_cut_steps_agree_with_the_same_steps_apart) {
    double sigmas[40];
    dpamp_accountant *ledgers[] = {accountant_with(DPAMP_METHOD_PLD, 1e-3),
                                   accountant_with(DPAMP_METHOD_PLD, 1e-4)};
    for (int step = 0; step < COUNT_OF(sigmas); step++) {
        sigmas[step] = (1 + _i) * (1 + 2e-4 * step);
        dpamp_plan *one = stage_plan(3, 1, sigmas + step, 1);
        ASSERT_OK(dpamp_accountant_spend_plan(ledgers[1], one, 1));
        dpamp_plan_free(one);
    }
    dpamp_plan *whole = stage_plan(3, 40, sigmas, 40);
    ASSERT_OK(dpamp_accountant_spend_plan(ledgers[0], whole, 40));
    double epsilons[2];
    for (int k = 0; k < 2; k++) {
        dpamp_result *result = NULL;
        ASSERT_OK(dpamp_epsilon(ledgers[k], NULL, 1e-5, &result));
        ck_assert_ptr_null(strstr(dpamp_result_note(result), "grouped"));
        epsilons[k] = dpamp_result_epsilon(result);
        dpamp_result_free(result);
        dpamp_accountant_free(ledgers[k]);
    }
    ASSERT_BETWEEN(epsilons[0] / epsilons[1], 0.9999, 1.00095);
    dpamp_plan_free(whole);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, blended_cut_steps_agree_with_the_same_steps_apart, 0, 2);
    tcase_add_loop_test(tests, a_blend_of_gaussians_is_above_their_closed_form, 0, 12);
    tcase_add_loop_test(tests, grouped_events_agree_with_the_same_events_apart, 0, 4);
    tcase_add_test(tests, a_ledger_of_100000_entries_survives_its_json);
    tcase_add_test(tests, a_decaying_sigma_is_calibrated_by_one_factor);
    tcase_add_loop_test(tests, a_list_of_sigmas_costs_what_its_stages_do, 0, 4);
}
