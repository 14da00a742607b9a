#include "strategy/minimize.h"
#include "strategy/strategy.h"
#include "support/test.h"

static double mean_square(const double *coefficients, uint64_t bands, uint64_t steps) {
    dpamp_strategy *strategy = NULL;
    double rmse = 0;
    ASSERT_OK(dpamp_strategy_from_coefficients(coefficients, bands, &strategy));
    ASSERT_OK(dpamp_strategy_error(strategy, steps, &rmse, NULL));
    dpamp_strategy_free(strategy);
    return rmse * rmse;
}

/* jax-privacy's optimize_banded_toeplitz reaches 85.5202. */
START_TEST(the_error_is_as_low_as_the_peers) {
    dpamp_strategy *best = NULL;
    ASSERT_OK(dpamp_strategy_optimize(NULL, 16384, 128, &best));
    ASSERT_BETWEEN(mean_square(best->values, 128, 16384), 85.52, 85.5202);
    dpamp_strategy_free(best);
}
END_TEST

static const uint64_t SIZES[][2] = {{2, 2},    {12, 3},    {100, 100},  {1024, 2},   {1024, 32},
                                    {5000, 7}, {20000, 3}, {20000, 60}, {300000, 10}};

START_TEST(no_nearby_strategy_is_better) {
    uint64_t steps = SIZES[_i][0];
    uint64_t bands = SIZES[_i][1];
    dpamp_strategy *best = NULL;
    ASSERT_OK(dpamp_strategy_optimize(NULL, steps, bands, &best));
    double least = mean_square(best->values, bands, steps);
    for (uint64_t i = 0; i < 2 * bands; i++) {
        double kept = best->values[i / 2];
        best->values[i / 2] *= i % 2 ? 1.0003 : 0.9997;
        ck_assert_double_gt(mean_square(best->values, bands, steps), least);
        best->values[i / 2] = kept;
    }
    dpamp_strategy_free(best);
}
END_TEST

START_TEST(every_instruction_set_gives_the_same_bits) {
    dpamp_context context = dpi_context_or_default(NULL);
    dpamp_strategy *expected = NULL;
    ASSERT_OK(dpamp_strategy_optimize(&context, 1000, 45, &expected));
    for (context.isa = DPI_ISA_BASELINE; context.isa <= dpi_best_isa(); context.isa++) {
        dpamp_strategy *found = NULL;
        ASSERT_OK(dpamp_strategy_optimize(&context, 1000, 45, &found));
        ck_assert_mem_eq(found->values, expected->values, 45 * sizeof(double));
        dpamp_strategy_free(found);
    }
    dpamp_strategy_free(expected);
}
END_TEST

static int cancel_third_call(void *calls, const char *stage, double fraction) {
    (void)stage;
    ASSERT_BETWEEN(fraction, 0, 1);
    return ++*(int *)calls == 3;
}

START_TEST(limits_and_cancellation_are_obeyed) {
    dpamp_context context = dpi_context_or_default(NULL);
    int calls = 0;
    ASSERT_OK(dpamp_context_set_progress(&context, cancel_third_call, &calls));
    dpamp_strategy *best = NULL;
    ASSERT_FAILS(dpamp_strategy_optimize(&context, 1000, 45, &best), DPAMP_CANCELLED, "cancelled");
    ck_assert_int_eq(calls, 3);
    ASSERT_OK(dpamp_context_set_memory_limit(&context, 1 << 20));
    ASSERT_FAILS(dpamp_strategy_optimize(&context, 1000000, 4, &best), DPAMP_OVER_LIMIT, "memory");
    ASSERT_FAILS(dpamp_strategy_optimize(NULL, 3, 4, &best), DPAMP_INVALID, "bands is 4");
    ck_assert_ptr_null(best);
}
END_TEST

static int stop_at_third_call(void *calls) {
    return ++*(int *)calls >= 3;
}

START_TEST(a_stop_keeps_the_best_so_far) {
    dpamp_context context = dpi_context_or_default(NULL);
    int calls = 0;
    ASSERT_OK(dpamp_context_set_stop(&context, stop_at_third_call, &calls));
    dpamp_strategy *found = NULL;
    ASSERT_OK(dpamp_strategy_optimize(&context, 16384, 128, &found));
    ck_assert_int_eq(calls, 3);
    ASSERT_BETWEEN(mean_square(found->values, 128, 16384), 85.53, 120);
    dpamp_strategy_free(found);
}
END_TEST

// NOLINTNEXTLINE(readability-non-const-parameter): other losses write a gradient
static dpamp_status bowl(void *user, const double *point, double *gradient, double *value) {
    (void)user;
    (void)gradient;
    *value = point[0] * point[0] + point[1] * point[1];
    return DPAMP_OK;
}

/* Like a method that the build lacks, one that needs a second method is refused at once. */
START_TEST(a_refusal_by_nlopt_is_an_error) {
    dpamp_context context = dpi_context_or_default(NULL);
    dpi_minimizer task = {&context, NLOPT_LN_BOBYQA, 2, -4, 4, 1, 1e-6, 0, 50, bowl, NULL};
    double point[] = {1, 2};
    ASSERT_OK(dpi_minimize(&task, point));
    ASSERT_BETWEEN(point[1], -1e-5, 1e-5);
    task.algorithm = NLOPT_G_MLSL;
    ASSERT_FAILS(dpi_minimize(&task, point), DPAMP_INTERNAL, "NLopt refused");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stop_keeps_the_best_so_far);
    tcase_add_test(tests, a_refusal_by_nlopt_is_an_error);
    tcase_add_test(tests, the_error_is_as_low_as_the_peers);
    tcase_add_loop_test(tests, no_nearby_strategy_is_better, 0, COUNT_OF(SIZES));
    tcase_add_test(tests, every_instruction_set_gives_the_same_bits);
    tcase_add_test(tests, limits_and_cancellation_are_obeyed);
}
