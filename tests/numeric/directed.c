#include "numeric/directed.h"
#include "support/guarantees.h"

#include <mpfr.h>

START_TEST(one_operation_is_rounded_up) {
    uint64_t seed = 1;
    MPFR_DECL_INIT(first, DBL_MANT_DIG);
    MPFR_DECL_INIT(truth, DBL_MANT_DIG);
    for (int i = 0; i < 2000; i++) {
        /* Whole numbers give exact results too. */
        double a = i % 4 == 0 ? 1 + i : next_log_uniform(&seed, 1e-20, 1e20);
        double b = (i % 3 == 0 ? -1 : 1) * (i % 4 == 0 ? 3 : next_log_uniform(&seed, 1e-9, 1e9));
        mpfr_set_d(first, a, MPFR_RNDN);
        mpfr_add_d(truth, first, b, MPFR_RNDU);
        ck_assert(mpfr_cmp_d(truth, dpi_sum_above(a, b)) == 0);
        mpfr_mul_d(truth, first, b, MPFR_RNDU);
        ck_assert(mpfr_cmp_d(truth, dpi_product_above(a, b)) == 0);
        mpfr_ui_div(truth, 1, first, MPFR_RNDU);
        ck_assert(mpfr_cmp_d(truth, dpi_inverse_above(a)) == 0);
    }
}
END_TEST

/* Each rounding may have moved the value by a factor of 1 - u or 1 + u. */
START_TEST(a_margin_covers_its_roundings) {
    uint64_t seed = 2;
    MPFR_DECL_INIT(worst, 256);
    for (int i = 0; i < 2000; i++) {
        double value = next_log_uniform(&seed, 1e-20, 1e20);
        double roundings = floor(next_log_uniform(&seed, 1, i % 2 == 0 ? 10 : 1e13));
        int side = i % 4 < 2 ? 1 : -1;
        mpfr_set_d(worst, -side * DPI_ROUND_OFF, MPFR_RNDN);
        mpfr_add_ui(worst, worst, 1, MPFR_RNDN);
        mpfr_pow_ui(worst, worst, (unsigned long)roundings, MPFR_RNDN);
        mpfr_d_div(worst, value, worst, MPFR_RNDN);
        double bound = side > 0 ? dpi_above(value, roundings) : dpi_below(value, roundings);
        ck_assert(side * mpfr_cmp_d(worst, bound) <= 0);
        ASSERT_BETWEEN(fabs(bound / value - 1), 0, (2 * roundings + 8) * DPI_ROUND_OFF);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, one_operation_is_rounded_up);
    tcase_add_test(tests, a_margin_covers_its_roundings);
}
