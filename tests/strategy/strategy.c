#include "strategy/strategy.h"
#include "random/key.h"
#include "random/stream.h"
#include "support/test.h"

#include <math.h>

START_TEST(coefficients_are_scaled_to_norm_1_from_any_size) {
    const double scale[] = {1, 1e-300, 1e300};
    dpamp_strategy *strategy = NULL;
    ASSERT_OK(dpamp_strategy_from_coefficients((double[]){4 * scale[_i], 0, 3 * scale[_i]}, 3,
                                               &strategy));
    double entries[3];
    ASSERT_OK(dpamp_strategy_column(strategy, 7, entries, dpamp_strategy_bands(strategy)));
    ck_assert_double_eq_tol(entries[0], 0.8, 1e-15);
    ck_assert_double_eq(entries[1], 0);
    ck_assert_double_eq_tol(entries[2], 0.6, 1e-15);
    ASSERT_FAILS(dpamp_strategy_column(strategy, 0, entries, 2), DPAMP_INVALID, "has 3");
    dpamp_strategy_free(strategy);
}
END_TEST

/* Long double has at least 11 more bits, enough to see one rounding too many. */
START_TEST(the_norm_is_never_above_1_and_scaling_again_changes_nothing) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpi_stream stream;
    dpi_stream_open(&stream, &key, 0, 0);
    for (int trial = 0; trial < 2000; trial++) {
        double values[40];
        uint64_t bands = 1 + dpi_stream_below(&stream, COUNT_OF(values));
        for (uint64_t i = 0; i < bands; i++) {
            values[i] = 1.0 + dpi_stream_u32(&stream);
        }
        dpamp_strategy *once = NULL;
        dpamp_strategy *twice = NULL;
        ASSERT_OK(dpamp_strategy_from_coefficients(values, bands, &once));
        ASSERT_OK(dpamp_strategy_from_coefficients(once->values, bands, &twice));
        ck_assert_mem_eq(once->values, twice->values, bands * sizeof(double));
        double excess = -1;
        double lost = 0; /* by rounding each square and each sum */
        for (uint64_t i = 0; i < bands; i++) {
            double square = once->values[i] * once->values[i];
            double sum = excess + square;
            double added = sum - excess;
            lost += fma(once->values[i], once->values[i], -square) + (excess - (sum - added)) +
                    (square - added);
            excess = sum;
        }
        ASSERT_BETWEEN(excess + lost, -4e-15, 2e-18);
        dpamp_strategy_free(once);
        dpamp_strategy_free(twice);
    }
}
END_TEST

START_TEST(a_decay_gives_its_proportions_and_its_memory) {
    dpamp_strategy *strategy = NULL;
    ASSERT_OK(dpamp_strategy_from_decay(0.25, 4, &strategy));
    ck_assert_double_eq_tol(strategy->values[3] / strategy->values[0], 0.4, 1e-15);
    uint64_t bytes = 0;
    ASSERT_OK(dpamp_strategy_noise_bytes(strategy, 1000, &bytes));
    ck_assert_uint_eq(bytes, 24000);
    ASSERT_FAILS(dpamp_strategy_noise_bytes(strategy, UINT64_MAX, &bytes), DPAMP_OVER_LIMIT,
                 "parameters");
    dpamp_strategy_free(strategy);
}
END_TEST

START_TEST(what_the_analysis_does_not_cover_is_refused) {
    const double bad[][2] = {{1, -0.1}, {0, 1}, {1, NAN}, {INFINITY, 1}, {1e-300, 1}};
    dpamp_strategy *strategy = NULL;
    for (int i = 0; i < COUNT_OF(bad); i++) {
        ASSERT_FAILS(dpamp_strategy_from_coefficients(bad[i], 2, &strategy), DPAMP_INVALID,
                     "coefficients[");
    }
    ASSERT_FAILS(dpamp_strategy_from_decay(NAN, 2, &strategy), DPAMP_INVALID, "decay");
    ASSERT_FAILS(dpamp_strategy_from_decay(-1, 2, &strategy), DPAMP_INVALID, "decay");
    ASSERT_FAILS(dpamp_strategy_from_decay(0, 0, &strategy), DPAMP_INVALID, "bands");
    ASSERT_FAILS(dpamp_strategy_from_decay(0, UINT64_MAX, &strategy), DPAMP_OVER_LIMIT, "bands");
    ck_assert_ptr_null(strategy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, coefficients_are_scaled_to_norm_1_from_any_size, 0, 3);
    tcase_add_test(tests, the_norm_is_never_above_1_and_scaling_again_changes_nothing);
    tcase_add_test(tests, a_decay_gives_its_proportions_and_its_memory);
    tcase_add_test(tests, what_the_analysis_does_not_cover_is_refused);
}
