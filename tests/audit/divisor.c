#include "support/test.h"

#include <math.h>

typedef struct divisor_case {
    dpamp_divisor_rule rule;
    uint64_t records;
    double rate;
    uint64_t dimension;
    uint64_t steps;
    double delta;
    double epsilon;
} divisor_case;

/* The first three are from SciPy's chi-square tails, and the rest from mpmath. SciPy's lower tail
 * is wrong beyond 4.5 deviations at 1e9 degrees of freedom: it would give 3.39 for the fourth. */
static const divisor_case known[] = {
    {DPAMP_DIVISOR_RULE_FLOOR, 199, 0.05, 1000, 1, 1e-5, 34.900167},
    {DPAMP_DIVISOR_RULE_FLOOR, 205, 0.05, 1000, 1, 1e-5, 0},
    {DPAMP_DIVISOR_RULE_FLOOR, 191, 0.0834, 10, 3, 1e-5, 2.8560834},
    {DPAMP_DIVISOR_RULE_EXPECTED, 60000, 0.004, 1000000, 1000, 1e-5, 3.124900031},
    {DPAMP_DIVISOR_RULE_EXPECTED, 2, 0.5, 1, 1, 1e-05, 27.71659943},
    {DPAMP_DIVISOR_RULE_EXPECTED, 2, 0.5, 1, 1, 1e-100, 679.3586787},
    {DPAMP_DIVISOR_RULE_EXPECTED, 3, 0.5, 2000, 1, 0.5, 437.6536207},
    {DPAMP_DIVISOR_RULE_EXPECTED, 10, 0.5, 4, 1, 0.1, 0.04115991319},
    {DPAMP_DIVISOR_RULE_EXPECTED, 1000, 0.5, 7, 3, 1e-12, 0.06684275896},
    {DPAMP_DIVISOR_RULE_EXPECTED, 10000000, 0.5, 1000000000, 10000, 1e-05, 1.760058396},
    {DPAMP_DIVISOR_RULE_EXPECTED, 60000, 0.5, 1000000000, 10000, 1e-05, 3094.7768837},
    {DPAMP_DIVISOR_RULE_EXPECTED, 1000000000000, 0.5, 10000000000000, 100, 1e-09, 0.00016705275734},
    {DPAMP_DIVISOR_RULE_EXPECTED, 1000000, 0.5, 1, 1, 1e-05, 0.0},
};

static double leak_of(divisor_case row) {
    double epsilon = NAN;
    ASSERT_OK(dpamp_check_divisor(row.rule, row.records, row.rate, row.dimension, row.steps,
                                  row.delta, &epsilon));
    return epsilon;
}

START_TEST(the_leak_is_a_tight_lower_bound) {
    double epsilon = leak_of(known[_i]);
    ASSERT_BETWEEN(epsilon, 0, known[_i].epsilon);
    ASSERT_BETWEEN(epsilon, known[_i].epsilon * (1 - 1e-5), INFINITY);
}
END_TEST

START_TEST(a_neighbour_whose_divisor_is_zero_leaks_everything) {
    ck_assert(isinf(leak_of((divisor_case){DPAMP_DIVISOR_RULE_FLOOR, 20, 0.05, 1, 1, 1e-5, 0})));
}
END_TEST

START_TEST(bad_arguments_are_refused_by_name) {
    dpamp_divisor_rule rule = DPAMP_DIVISOR_RULE_FLOOR;
    double epsilon = 0;
    ASSERT_FAILS(dpamp_check_divisor(2, 99, 0.5, 1, 1, 1e-5, &epsilon), DPAMP_INVALID, "rule");
    ASSERT_FAILS(dpamp_check_divisor(rule, 99, NAN, 1, 1, 1e-5, &epsilon), DPAMP_INVALID, "rate");
    ASSERT_FAILS(dpamp_check_divisor(rule, 9, 0.1, 1, 1, 1e-5, &epsilon), DPAMP_INVALID,
                 "makes the divisor 0");
    ASSERT_FAILS(dpamp_check_divisor(rule, 99, 0.5, 1, 1, 1, &epsilon), DPAMP_INVALID, "delta");
    ASSERT_FAILS(dpamp_check_divisor(rule, 99, 0.5, 1000000000, 1000001, 1e-5, &epsilon),
                 DPAMP_OVER_LIMIT, "dimension times steps");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_leak_is_a_tight_lower_bound, 0, COUNT_OF(known));
    tcase_add_test(tests, a_neighbour_whose_divisor_is_zero_leaks_everything);
    tcase_add_test(tests, bad_arguments_are_refused_by_name);
}
