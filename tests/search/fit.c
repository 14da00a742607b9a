#include "search/fit.h"
#include "support/test.h"

static dpi_fit fitted(dpi_noise_form form, dpi_proxy proxy, double most_work) {
    dpamp_context context = dpi_context_or_default(NULL);
    dpi_fit fit = {.form = form, .proxy = proxy};
    ASSERT_OK(dpi_fit_run(&context, most_work, &fit));
    return fit;
}

static const dpi_proxy LONG_RUNS[] = {
    {.steps = 30000, .participations = 1, .separation = 15000, .epsilon = 8, .is_sampled = true},
    {.steps = 30000, .participations = 4, .separation = 3800, .epsilon = 4, .is_sampled = true},
    {.steps = 30000, .participations = 10, .separation = 1000},
};

/* Under sampling, the work of about ten trials of the whole run is enough. A miniature says less
 * about a schedule of the PLD, which needs four times that. */
START_TEST(a_long_run_is_fitted_well_with_little_work) {
    dpi_noise_form form = {dpi_tunings[_i % 2], 3};
    double work = LONG_RUNS[_i / 2].is_sampled ? 1e7 : 4e7;
    dpi_fit quick = fitted(form, LONG_RUNS[_i / 2], work);
    ASSERT_BETWEEN(quick.work, work / 10, work);
    ASSERT_BETWEEN(quick.error / fitted(form, LONG_RUNS[_i / 2], 1e9).error, 0.99, 1.03);
}
END_TEST

START_TEST(typed_terms_keep_the_error_of_the_fit) {
    dpi_noise_form form = {dpi_tunings[_i % 2], 1 + (uint64_t)_i / 2};
    dpi_fit fit = fitted(form, (dpi_proxy){1024, 4, 128, 4, .is_sampled = true}, 1e9);
    dpamp_strategy *strategy = NULL;
    double sigma = 0;
    double rmse = 0;
    ASSERT_OK(dpi_fit_strategy(&fit, 1, &strategy, &sigma));
    ck_assert_uint_eq(dpamp_strategy_terms(strategy), form.terms);
    ASSERT_OK(dpamp_strategy_error(strategy, 1024, &rmse, NULL));
    ASSERT_BETWEEN(sigma * rmse / fit.error, 0.999, 1.01);
    dpamp_strategy_free(strategy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_long_run_is_fitted_well_with_little_work, 0,
                        2 * COUNT_OF(LONG_RUNS));
    tcase_add_loop_test(tests, typed_terms_keep_the_error_of_the_fit, 0, 6);
}
