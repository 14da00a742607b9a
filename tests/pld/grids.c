/* The short cuts that make grids cheap: each must only spread the ratio, and little. */
#include "pld/evaluate.h"
#include "support/guarantees.h"

static double law_delta(const dpi_law *law, dpamp_direction direction, double epsilon) {
    double sign = direction == DPAMP_DIRECTION_REMOVE ? 1 : -1;
    double delta = direction == DPAMP_DIRECTION_REMOVE ? law->infinite_mass : law->zero_mass;
    for (int64_t i = 0; i < law->count; i++) {
        delta -= law->masses[i] * expm1(fmin(epsilon - sign * dpi_law_loss(law, i), 0));
    }
    return delta;
}

static dpi_law law_of(const dpamp_pld *pld, dpi_grid grid) {
    const dpamp_context context = dpi_context_or_default(NULL);
    dpi_meter meter = dpi_meter_start(&context, 0);
    grid.meter = &meter;
    grid.max_points = INT64_C(1) << 20;
    grid.tail = 1e-16;
    dpi_law law;
    ASSERT_OK(dpi_pld_evaluate(pld, &grid, &(dpi_effort){.inner_points = grid.max_points}, &law));
    return law;
}

/* At a point of its grid, a dense law's delta is the true one. The ends differ, either way. */
START_TEST(a_sparse_law_lies_just_above_the_dense_one) {
    dpamp_pld *pld = NULL;
    ASSERT_OK(dpi_pld_gaussian((dpi_gaussian_pair){2, 0.1, _i < 2}, &pld));
    dpi_grid grid = {
        .step = 1.0 / 256, .lowest = _i % 2 ? -2.3 : -4.1, .highest = _i % 2 ? 4.1 : 2.3};
    dpi_law dense = law_of(pld, grid);
    grid.sparsity = 20;
    dpi_law sparse = law_of(pld, grid);
    double most = 0;
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        for (int point = 0; point < 5 * 256; point++) {
            double ratio = law_delta(&sparse, direction, point * grid.step) /
                           law_delta(&dense, direction, point * grid.step);
            ASSERT_BETWEEN(ratio, 1 - 1e-11, 1.01);
            most = fmax(most, ratio);
        }
    }
    ASSERT_BETWEEN(most, 1.0001, 1.01);
    dpi_law_release(&dense);
    dpi_law_release(&sparse);
    dpamp_pld_free(pld);
}
END_TEST

START_TEST(a_top_on_a_mean_changes_no_delta_below_it) {
    const uint64_t choices[] = {2, 13, 300, 1000};
    dpamp_pld *one = NULL;
    dpamp_pld *mean = NULL;
    ASSERT_OK(dpamp_pld_gaussian(_i < 4 ? 1 : 0.6, &one));
    ASSERT_OK(dpamp_pld_allocate(one, choices[_i % 4], &mean));
    dpi_grid grid = {.step = 1.0 / 128, .lowest = -DPI_MAX_LOSS, .highest = DPI_MAX_LOSS};
    dpi_law whole = law_of(mean, grid);
    grid.highest = 0.25;
    dpi_law topped = law_of(mean, grid);
    ck_assert_int_lt(topped.count, whole.count);
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        for (int point = 0; point <= 32; point++) {
            double ratio = law_delta(&topped, direction, point * grid.step) /
                           law_delta(&whole, direction, point * grid.step);
            ASSERT_BETWEEN(ratio, 1 - 1e-6, 1 + 1e-6);
        }
    }
    dpi_law_release(&whole);
    dpi_law_release(&topped);
    dpamp_pld_free(one);
    dpamp_pld_free(mean);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_sparse_law_lies_just_above_the_dense_one, 0, 4);
    tcase_add_loop_test(tests, a_top_on_a_mean_changes_no_delta_below_it, 0, 8);
}
