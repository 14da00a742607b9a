#include "numeric/roots.h"
#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "numeric/precise.h"
#include "support/test.h"

static const int64_t ORDERS[] = {8, 32, 40, 4096, 5120};

START_TEST(a_table_holds_each_root_all_round_the_circle) {
    int64_t order = ORDERS[_i];
    dpi_complex *roots = DPI_NEW(dpi_complex, order);
    dpi_fill_roots(order, roots);
    precise truth;
    precise_open(&truth, 1, 1, order);
    for (int64_t power = 0; power < order; power++, precise_turn(&truth)) {
        dpi_complex root = dpi_root_of_unity(power, order);
        ASSERT_BETWEEN(precise_distance(&truth, root), 0, 2 * DPI_ROUND_OFF);
        ASSERT_BETWEEN(hypot(roots[power].re - root.re, roots[power].im - root.im), 0, 0);
    }
    precise_close(&truth);
    dpi_free(roots);
}
END_TEST

/* Every root of the largest transforms, and so of all, is one of these or an exact image of one. */
static const int64_t LARGEST_ORDERS[] = {INT64_C(1) << 24, INT64_C(5) << 21};

START_TEST(no_root_in_use_is_off_by_more_than_is_stated) {
    int64_t order = LARGEST_ORDERS[_i];
    double worst = 0;
    precise truth;
    precise_open(&truth, 1, 1, order);
    for (int64_t power = 0; power <= order / 8; power++, precise_turn(&truth)) {
        worst = fmax(worst, precise_distance(&truth, dpi_root_of_unity(power, order)));
    }
    precise_close(&truth);
    ASSERT_BETWEEN(worst, DPI_ROUND_OFF / 2, 2 * DPI_ROUND_OFF);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_table_holds_each_root_all_round_the_circle, 0, COUNT_OF(ORDERS));
    tcase_add_loop_test(tests, no_root_in_use_is_off_by_more_than_is_stated, 0,
                        COUNT_OF(LARGEST_ORDERS));
}
