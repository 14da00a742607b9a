#include "search/occupancy.h"
#include "support/test.h"

/* Records, rate, mean and shape of the dummies, maximum; then the kept records and slots, from
 * SciPy's masses summed in full. */
static const double known[][7] = {
    {50000, 0.00512, 8, 3, 256, 244.980764, 252.581204},
    {50000, 0.00512, 0, 0, 256, 249.635357, 249.635357},
    {3, 0.5, 2, 0, 2, 0.861373903, 1.88158163},
    {10, 1, 4, 3, 12, 8.65518419, 11.7076218},
    {1e+06, 0.01, 300, 1.5, 10000, 9709.42677, 9995.36236},
    {1e+09, 0.0001, 900, 3, 100000, 99103.4262, 99992.7634},
    {100, 1, 5000, 0, 1000, 19.6116139, 1000},
};

START_TEST(occupancy_matches_the_full_sum) {
    const double *row = known[_i];
    dpi_count_law dummies = {row[3] > 0   ? DPAMP_DUMMIES_NEGATIVE_BINOMIAL
                             : row[2] > 0 ? DPAMP_DUMMIES_POISSON
                                          : DPAMP_DUMMIES_NONE,
                             row[2], row[3]};
    dpi_occupancy kept =
        dpi_expected_occupancy((uint64_t)row[0], row[1], &dummies, (uint64_t)row[4]);
    ASSERT_BETWEEN(kept.records / row[5], 1 - 1e-4, 1 + 1e-4);
    ASSERT_BETWEEN(kept.slots / row[6], 1 - 1e-4, 1 + 1e-4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, occupancy_matches_the_full_sum, 0, COUNT_OF(known));
}
