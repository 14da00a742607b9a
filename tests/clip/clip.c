#include "clip/margin.h"
#include "random/gaussian.h"
#include "run/options.h"
#include "support/runs.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    ROWS = 9,
    MOST_COLUMNS = 4500,
    STRIDE = MOST_COLUMNS + 3
};

static double doubles[ROWS * STRIDE];
static float floats[ROWS * STRIDE];
static double sum[STRIDE];

static dpamp_plan *plan_clipping_to(double clip_norm) {
    dpamp_builder *builder = unit_builder("poisson", 10, 10, 1);
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, clip_norm));
    return float_plan(builder);
}

static void draw(uint64_t nonce, size_t count, double scale) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpi_gaussian_fill(dpi_best_isa(), &key, nonce, 0, count, doubles);
    for (size_t i = 0; i < count; i++) {
        doubles[i] *= scale;
    }
}

static long double norm_of(const double *values, size_t count) {
    long double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (long double)values[i] * values[i];
    }
    return sqrtl(squares);
}

static const uint64_t widths[] = {1, 17, 4096, 4097, MOST_COLUMNS};

/* Rows have norms on both sides of the clip norm, and NaN lies between them. */
static void fill_matrix(uint64_t columns) {
    draw(columns, COUNT_OF(doubles), 1 / sqrt((double)columns));
    for (size_t i = 0; i < COUNT_OF(doubles); i++) {
        size_t row = i / STRIDE;
        doubles[i] = floats[i] = i % STRIDE < columns ? (float)(doubles[i] * (double)row) : NAN;
    }
}

START_TEST(sums_match_a_plain_loop) {
    uint64_t columns = widths[_i];
    dpamp_plan *plan = plan_clipping_to(3.5);
    fill_matrix(columns);
    double from_floats[STRIDE] = {0};
    memset(sum, 0, sizeof sum);
    ASSERT_OK(dpamp_clip_accumulate_double(plan, NULL, ROWS, columns, doubles, STRIDE, sum, NULL));
    ASSERT_OK(
        dpamp_clip_accumulate_float(plan, NULL, ROWS, columns, floats, STRIDE, from_floats, NULL));
    long double expected[STRIDE] = {0};
    double sizes[STRIDE] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        long double norm = norm_of(doubles + row * STRIDE, columns);
        for (size_t i = 0; i < columns; i++) {
            long double term = doubles[row * STRIDE + i] * (norm > 3.5 ? 3.5 / norm : 1);
            expected[i] += term;
            sizes[i] += fabs((double)term);
        }
    }
    /* Each term is short by the room for a float's rounding, and by up to a unit. */
    for (size_t i = 0; i < STRIDE; i++) {
        double most = 1e-6 * sizes[i] + ROWS * 0x1p-28;
        ASSERT_BETWEEN(sum[i] - expected[i], -most, most);
    }
    ck_assert_mem_eq(from_floats, sum, sizeof sum);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(bits_do_not_depend_on_micro_batches_or_kernel) {
    uint64_t columns = widths[_i];
    dpamp_plan *plan = plan_clipping_to(3.5);
    fill_matrix(columns);
    double at_once[STRIDE] = {0};
    ASSERT_OK(
        dpamp_clip_accumulate_float(plan, NULL, ROWS, columns, floats, STRIDE, at_once, NULL));
    for (dpi_isa isa = DPI_ISA_BASELINE; isa <= dpi_best_isa(); isa++) {
        dpamp_run_options *options = seeded_options(1);
        options->context.isa = isa;
        dpamp_run *run = started_run(plan, ROWS, columns, options);
        const int64_t *slots = NULL;
        const double *by_rows = NULL;
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
        for (size_t row = 0; row < ROWS; row++) {
            ASSERT_OK(dpamp_run_accumulate_float(run, row, 1, floats + row * STRIDE, columns));
        }
        ASSERT_OK(dpamp_run_clipped_sum(run, &by_rows));
        ck_assert_mem_eq(by_rows, at_once, columns * sizeof *by_rows);
        dpamp_run_free(run);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* The clip norm, and the size of the entries. Squares of the extreme ones over- or underflow in
 * their own precision. */
static const struct {
    double clip_norm;
    double scale;
    bool single;
} magnitudes[] = {{1, 1, false},         {0.3, 1e3, false},  {1e-30, 1e-29, false},
                  {1e-30, 1e153, false}, {1, 1e200, false},  {1e-30, 1e307, false},
                  {1e30, 1e307, false},  {1, 1, true},       {1e30, 1e37, true},
                  {1e-30, 1e-25, true},  {1e-30, 1e37, true}};

START_TEST(a_clipped_gradient_is_never_above_the_clip_norm_and_not_far_below) {
    double clip_norm = magnitudes[_i].clip_norm;
    dpamp_plan *plan = plan_clipping_to(clip_norm);
    for (uint64_t trial = 0; trial < 200; trial++) {
        uint64_t columns = 10 + trial * trial % (MOST_COLUMNS - 10);
        uint64_t non_finite = 1;
        draw(trial, columns, magnitudes[_i].scale);
        memset(sum, 0, sizeof sum);
        if (magnitudes[_i].single) {
            for (size_t i = 0; i < columns; i++) {
                floats[i] = (float)doubles[i];
            }
            ASSERT_OK(dpamp_clip_accumulate_float(plan, NULL, 1, columns, floats, columns, sum,
                                                  &non_finite));
        } else {
            ASSERT_OK(dpamp_clip_accumulate_double(plan, NULL, 1, columns, doubles, columns, sum,
                                                   &non_finite));
        }
        long double norm = norm_of(sum, columns);
        ck_assert(norm <= clip_norm);
        ASSERT_BETWEEN(norm / clip_norm, 1 - 1e-6, 1);
        ck_assert_uint_eq(non_finite, 0);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* The squares of the small entries vanish in a running sum, but together they pass the bound. */
START_TEST(squares_lost_to_rounding_are_allowed_for) {
    dpamp_plan *plan = plan_clipping_to(1);
    for (size_t i = 0; i < MOST_COLUMNS; i++) {
        doubles[i] = i == 0 ? 1 : 0x1p-31;
    }
    memset(sum, 0, sizeof sum);
    ASSERT_OK(
        dpamp_clip_accumulate_double(plan, NULL, 1, MOST_COLUMNS, doubles, STRIDE, sum, NULL));
    ck_assert(norm_of(doubles, MOST_COLUMNS) > 1);
    ck_assert(norm_of(sum, MOST_COLUMNS) <= 1);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(short_gradients_pass_unchanged_and_non_finite_ones_are_counted_and_left_out) {
    dpamp_plan *plan = plan_clipping_to(1);
    const double rows[][2] = {
        {0, 0}, {NAN, 0.5}, {0.25, 0x1p-29}, {1, INFINITY}, {-INFINITY, 1e300}};
    const float single_rows[][2] = {{0, 0}, {0.5F, NAN}, {0.25F, 0}, {-INFINITY, 1}};
    double total[2] = {0};
    uint64_t non_finite = 0;
    ASSERT_OK(dpamp_clip_accumulate_double(plan, NULL, 5, 2, rows[0], 2, total, &non_finite));
    ck_assert_uint_eq(non_finite, 3);
    ASSERT_OK(dpamp_clip_accumulate_float(plan, NULL, 4, 2, single_rows[0], 2, total, &non_finite));
    ck_assert_uint_eq(non_finite, 2);
    ASSERT_OK(dpamp_clip_accumulate_float(plan, NULL, 0, 2, NULL, 0, total, &non_finite));
    ck_assert_uint_eq(non_finite, 0);
    ck_assert(total[0] == 0.5 && total[1] == 0x1p-29);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(factors_hold_for_a_host_that_works_in_floats) {
    dpamp_plan *plan = plan_clipping_to(0.7);
    for (uint64_t trial = 0; trial < 5000; trial++) {
        size_t columns = 1 + trial % 5;
        draw(trial, columns, 1e4);
        for (size_t i = 0; i < columns; i++) {
            doubles[i] = (float)doubles[i];
        }
        double factor = (float)norm_of(doubles, columns);
        ASSERT_OK(dpamp_clip_factors(plan, NULL, 1, &factor, &factor, NULL));
        ck_assert(factor == (float)factor);
        for (size_t i = 0; i < columns; i++) {
            doubles[i] = (float)(factor * doubles[i]);
        }
        ASSERT_BETWEEN(norm_of(doubles, columns), factor < 1 ? 0.7 * HOST_MARGIN * (1 - 1e-6) : 0,
                       0.7);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(factors_of_odd_norms) {
    dpamp_plan *plan = plan_clipping_to(1);
    const double norms[] = {0, 0.5, NAN, INFINITY, 1e40, DBL_MAX};
    const double expected[] = {1, 1, 0, 0, 0, 0};
    double factors[COUNT_OF(norms)];
    uint64_t non_finite = 0;
    ASSERT_OK(dpamp_clip_factors(plan, NULL, COUNT_OF(norms), norms, factors, &non_finite));
    ck_assert_mem_eq(factors, expected, sizeof expected);
    ck_assert_uint_eq(non_finite, 2);
    ASSERT_FAILS(dpamp_clip_factors(plan, NULL, 2, (const double[]){9, -2}, factors, NULL),
                 DPAMP_INVALID, "norms[1] is negative");
    ck_assert(factors[0] == 1);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(dummies_contribute_nothing_and_must_be_named) {
    dpamp_builder *builder = unit_builder("poisson", 10, 1, 1);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 10, 0));
    dpamp_plan *plan = built_plan(builder);
    const int64_t slots[] = {DPAMP_DUMMY, 0, DPAMP_DUMMY, 7};
    const double rows[] = {0.5, 0.25, NAN, NAN};
    const float single_rows[] = {0.5F, 0.125F, NAN, NAN};
    double total = 0;
    double factors[4];
    uint64_t non_finite[3];
    ASSERT_OK(dpamp_clip_accumulate_double(plan, slots, 4, 1, rows, 1, &total, &non_finite[0]));
    ASSERT_OK(
        dpamp_clip_accumulate_float(plan, slots, 4, 1, single_rows, 1, &total, &non_finite[1]));
    ASSERT_OK(dpamp_clip_factors(plan, slots, 4, rows, factors, &non_finite[2]));
    ck_assert(non_finite[0] == 1 && non_finite[1] == 1 && non_finite[2] == 1);
    ck_assert(factors[0] == 0 && factors[1] == 1 && factors[2] == 0 && factors[3] == 0);

    ASSERT_FAILS(dpamp_clip_accumulate_double(plan, NULL, 4, 1, rows, 1, &total, NULL),
                 DPAMP_INVALID, "the plan has dummies");
    ASSERT_FAILS(dpamp_clip_factors(plan, NULL, 4, rows, factors, NULL), DPAMP_INVALID,
                 "the plan has dummies");
    ASSERT_OK(dpamp_clip_accumulate_float(plan, NULL, 0, 1, NULL, 1, &total, NULL));
    ck_assert(total == 0.375);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(bad_arguments_are_refused_by_name) {
    dpamp_plan *plan = plan_clipping_to(1);
    ASSERT_FAILS(dpamp_clip_accumulate_double(plan, NULL, 2, 4, doubles, 3, sum, NULL),
                 DPAMP_INVALID, "leading_dimension is 3");
    ASSERT_FAILS(dpamp_clip_accumulate_double(plan, NULL, 2, 4, doubles, UINT64_MAX, sum, NULL),
                 DPAMP_INVALID, "fit in memory");
    ASSERT_FAILS(dpamp_clip_accumulate_float(plan, NULL, 2, 4, NULL, 4, sum, NULL), DPAMP_INVALID,
                 "gradients");
    ASSERT_FAILS(dpamp_clip_accumulate_float(plan, NULL, 2, 0, floats, 4, sum, NULL), DPAMP_INVALID,
                 "parameters is 0");
    dpamp_plan_free(plan);

    dpamp_builder *builder = unit_builder("poisson", 10, 1, 1);
    ASSERT_OK(dpamp_builder_set_submodels(builder, 2));
    plan = built_plan(builder);
    ASSERT_FAILS(dpamp_clip_accumulate_float(plan, NULL, 1, 4, floats, 4, sum, NULL),
                 DPAMP_UNSUPPORTED, "splits the model");
    ASSERT_FAILS(dpamp_clip_factors(plan, NULL, 1, doubles, sum, NULL), DPAMP_UNSUPPORTED,
                 "splits the model");
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sums_match_a_plain_loop, 0, COUNT_OF(widths));
    tcase_add_loop_test(tests, bits_do_not_depend_on_micro_batches_or_kernel, 0, COUNT_OF(widths));
    tcase_add_loop_test(tests, a_clipped_gradient_is_never_above_the_clip_norm_and_not_far_below, 0,
                        COUNT_OF(magnitudes));
    tcase_add_test(tests, squares_lost_to_rounding_are_allowed_for);
    tcase_add_test(tests,
                   short_gradients_pass_unchanged_and_non_finite_ones_are_counted_and_left_out);
    tcase_add_test(tests, factors_hold_for_a_host_that_works_in_floats);
    tcase_add_test(tests, factors_of_odd_norms);
    tcase_add_test(tests, dummies_contribute_nothing_and_must_be_named);
    tcase_add_test(tests, bad_arguments_are_refused_by_name);
}
