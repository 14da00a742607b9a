#include "noise/noise.h"
#include "cases.h"
#include "plan/plan.h"
#include "random/gaussian.h"

#include <math.h>
#include <string.h>

enum {
    STEPS = 24,
    WIDE = 70001 /* more than two threads' tasks */
};

static double rows[STEPS][WIDE];

static dpamp_plan *banded_plan(uint64_t bands) {
    return float_plan(unit_builder("cyclic-poisson", STEPS, 1, bands));
}

static void stream_rows(const dpamp_plan *plan, uint64_t steps, uint64_t count) {
    dpamp_noise *noise = noise_of(NULL, plan, 0, count, 0);
    for (uint64_t step = 0; step < steps; step++) {
        ASSERT_OK(dpamp_noise_next_step(noise, 0));
        ASSERT_OK(dpamp_noise_release_double(noise, 0, count, NULL, rows[step]));
    }
    dpamp_noise_free(noise);
}

static const uint64_t band_counts[] = {1, 2, 5, 8, STEPS};

/* C^-1, by substitution in the dense matrix. */
static void invert(const dpamp_strategy *strategy, long double inverse[STEPS][STEPS]) {
    double dense[STEPS][2 * STEPS] = {{0}}; /* by column */
    for (uint64_t column = 0; column < STEPS; column++) {
        ASSERT_OK(dpamp_strategy_column(strategy, column, &dense[column][column],
                                        dpamp_strategy_bands(strategy)));
    }
    for (int column = 0; column < STEPS; column++) {
        for (int row = 0; row < STEPS; row++) {
            long double rest = row == column;
            for (int k = 0; k < row; k++) {
                rest -= dense[k][row] * inverse[k][column];
            }
            inverse[row][column] = rest / dense[row][row];
        }
    }
}

START_TEST(streamed_noise_equals_the_dense_solve) {
    enum {
        COUNT = 531
    };
    dpamp_plan *plan = banded_plan(band_counts[_i]);
    stream_rows(plan, STEPS, COUNT);
    long double inverse[STEPS][STEPS];
    invert(dpamp_plan_strategy(plan), inverse);
    dpamp_key parent = test_key();
    dpamp_key key = dpi_key_derive(&parent, plan->hash, "noise");
    static double normals[STEPS][COUNT];
    for (int step = 0; step < STEPS; step++) {
        dpi_gaussian_fill(DPI_ISA_BASELINE, &key, step, 0, COUNT, normals[step]);
        for (int i = 0; i < COUNT; i++) {
            long double expected = 0;
            for (int earlier = 0; earlier <= step; earlier++) {
                expected += inverse[step][earlier] * normals[earlier][i];
            }
            ASSERT_BETWEEN(rows[step][i] - expected, -1e-13, 1e-13);
        }
    }
    dpamp_plan_free(plan);
}
END_TEST

/* The worst gap, in standard errors, between the sample covariance of three steps and the law's. */
static double covariance_misfit(const double law[3][3]) {
    double worst = 0;
    for (int s = 0; s < 3; s++) {
        for (int t = 0; t <= s; t++) {
            double total = 0;
            for (int i = 0; i < WIDE; i++) {
                total += rows[s][i] * rows[t][i];
            }
            double variance = law[s][s] * law[t][t] + law[s][t] * law[s][t];
            worst = fmax(worst, fabs(total / WIDE - law[s][t]) / sqrt(variance / WIDE));
        }
    }
    return worst;
}

/* C has the column (1, 0.5) over its norm, which sigma cancels. So the rows of the noise's matrix
 * are (1), (-0.5, 1) and (0.25, -0.5, 1). The planted fault is that matrix transposed. */
START_TEST(the_covariance_is_right_and_not_transposed) {
    dpamp_builder *builder = unit_builder("cyclic-poisson", STEPS, 1, 1);
    dpamp_strategy *strategy = NULL;
    ASSERT_OK(dpamp_strategy_from_coefficients((const double[]){1, 0.5}, 2, &strategy));
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1 / sqrt(1.25)));
    dpamp_plan *plan = built_plan(builder);
    stream_rows(plan, 3, WIDE);
    const double right[3][3] = {{1}, {-0.5, 1.25}, {0.25, -0.625, 1.3125}};
    const double transposed[3][3] = {{1.3125}, {-0.625, 1.25}, {0.25, -0.5, 1}};
    ASSERT_BETWEEN(covariance_misfit(right), 0, 4);
    ASSERT_BETWEEN(covariance_misfit(transposed), 4, INFINITY);
    dpamp_strategy_free(strategy);
    dpamp_plan_free(plan);
}
END_TEST

/* The third row is another rank's slice at the first step. The planted fault repeats a row. */
START_TEST(plain_noise_is_independent_across_steps_and_slices) {
    dpamp_plan *plan = banded_plan(1);
    stream_rows(plan, 2, WIDE);
    dpamp_noise *other = noise_of(NULL, plan, WIDE, WIDE, 0);
    ASSERT_OK(dpamp_noise_next_step(other, 0));
    ASSERT_OK(dpamp_noise_release_double(other, WIDE, WIDE, NULL, rows[2]));
    const double identity[3][3] = {{1}, {0, 1}, {0, 0, 1}};
    ASSERT_BETWEEN(covariance_misfit(identity), 0, 4);
    memcpy(rows[2], rows[0], WIDE / 10 * sizeof(double));
    ASSERT_BETWEEN(covariance_misfit(identity), 4, INFINITY);
    dpamp_noise_free(other);
    dpamp_plan_free(plan);
}
END_TEST

/* Releases a slice from its end backwards, in pieces of random size, and compares it with `rows`.
 */
static void expect_same_bits(const dpamp_context *context, const dpamp_plan *plan, dpi_range slice,
                             uint64_t first_step, dpi_stream *sizes) {
    static double update[WIDE];
    dpamp_noise *noise = noise_of(context, plan, slice.first, slice.count, first_step);
    for (uint64_t step = first_step; step < 10; step++) {
        ASSERT_OK(dpamp_noise_next_step(noise, 0));
        for (uint64_t left = slice.count; left > 0;) {
            uint64_t count = step % 2 ? left : dpi_stream_below(sizes, left + 1);
            left -= count;
            ASSERT_OK(
                dpamp_noise_release_double(noise, slice.first + left, count, NULL, update + left));
        }
        ck_assert_mem_eq(update, rows[step] + slice.first, slice.count * sizeof *update);
    }
    dpamp_noise_free(noise);
}

START_TEST(bits_do_not_depend_on_threads_kernel_slicing_or_the_first_step) {
    static const dpi_range slices[] = {{0, WIDE}, {333, WIDE - 400}, {510, 3}, {512, 512}, {9, 0}};
    dpamp_plan *plan = banded_plan(band_counts[_i]);
    stream_rows(plan, 10, WIDE);
    dpamp_key key = test_key();
    dpi_stream sizes;
    dpi_stream_open(&sizes, &key, 0, 0);
    dpamp_context context = dpi_context_or_default(NULL);
    for (context.isa = DPI_ISA_BASELINE; context.isa <= dpi_best_isa(); context.isa++) {
        for (int i = 0; i < COUNT_OF(slices); i++) {
            context.threads = 1 + (i + context.isa) % 3;
            expect_same_bits(&context, plan, slices[i], i % 2 ? 7 : 0, &sizes);
        }
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_long_replay_gives_the_noise_of_a_run_that_never_stopped) {
    dpamp_plan *plan = built_plan(unit_builder("cyclic-poisson", 200, 1, 6));
    dpamp_noise *noises[] = {noise_of(NULL, plan, 0, 9, 0), noise_of(NULL, plan, 0, 9, 199)};
    for (int step = 0; step <= 200; step++) {
        int which = step == 200;
        ASSERT_OK(dpamp_noise_next_step(noises[which], 0));
        ASSERT_OK(dpamp_noise_release_double(noises[which], 0, 9, NULL, rows[which]));
    }
    ck_assert_mem_eq(rows[0], rows[1], 9 * sizeof(double));
    dpamp_noise_free(noises[0]);
    dpamp_noise_free(noises[1]);
    dpamp_plan_free(plan);
}
END_TEST

/* The padded count that the host gives, and the divisor that results. */
static const struct {
    dpamp_divisor kind;
    uint64_t padded_count;
    double divisor;
} divisors[] = {{DPAMP_DIVISOR_CONSTANT, 11, 7},
                {DPAMP_DIVISOR_PADDED_COUNT, 11, 11},
                {DPAMP_DIVISOR_PADDED_COUNT, 0, 1}};

START_TEST(the_sum_is_scaled_divided_and_rounded_once) {
    enum {
        COUNT = 1003
    };
    dpamp_builder *builder = unit_builder("poisson", STEPS, 1, 1);
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1.5));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 0.25));
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 5, 0));
    ASSERT_OK(dpamp_builder_set_divisor(builder, divisors[_i].kind, 7));
    dpamp_plan *plan = float_plan(builder);
    dpamp_key parent = test_key();
    dpamp_key key = dpi_key_derive(&parent, plan->hash, "noise");
    dpi_gaussian_fill(DPI_ISA_BASELINE, &key, 0, 0, COUNT, rows[0]);
    dpamp_context context = dpi_context_or_default(NULL);
    for (context.isa = DPI_ISA_BASELINE; context.isa <= dpi_best_isa(); context.isa++) {
        double sums[COUNT];
        float single[COUNT];
        for (int i = 0; i < COUNT; i++) {
            sums[i] = 0.1 * i;
        }
        for (int in_place = 0; in_place < 2; in_place++) {
            dpamp_noise *noise = noise_of(&context, plan, 0, COUNT, 0);
            ASSERT_OK(dpamp_noise_next_step(noise, divisors[_i].padded_count));
            ASSERT_OK(in_place ? dpamp_noise_release_double(noise, 0, COUNT, sums, sums)
                               : dpamp_noise_release_float(noise, 0, COUNT, sums, single));
            dpamp_noise_free(noise);
        }
        for (int i = 0; i < COUNT; i++) {
            ck_assert(sums[i] == (0.1 * i + 0.375 * rows[0][i]) / divisors[_i].divisor);
            ck_assert(single[i] == (float)sums[i]);
        }
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(sums_that_are_not_finite_are_refused_and_spend_nothing) {
    dpamp_plan *plan = banded_plan(3);
    stream_rows(plan, 1, 19);
    dpamp_context context = dpi_context_or_default(NULL);
    for (context.isa = DPI_ISA_BASELINE; context.isa <= dpi_best_isa(); context.isa++) {
        dpamp_noise *noise = noise_of(&context, plan, 0, 19, 0);
        ASSERT_OK(dpamp_noise_next_step(noise, 0));
        double sums[19] = {0};
        for (int i = 0; i < 19; i++) {
            sums[i] = i % 2 ? NAN : -INFINITY;
            ASSERT_FAILS(dpamp_noise_release_double(noise, 0, 19, sums, sums), DPAMP_INVALID,
                         "NaN");
            sums[i] = 0;
        }
        ASSERT_OK(dpamp_noise_release_double(noise, 0, 19, sums, sums));
        ck_assert_mem_eq(sums, rows[0], sizeof sums);
        dpamp_noise_free(noise);
    }
    dpamp_plan_free(plan);
}
END_TEST

static int cancel(void *user, const char *stage, double fraction) {
    (void)user;
    return strcmp(stage, "replaying noise") == 0 && fraction > 0;
}

START_TEST(limits_are_checked_before_any_work_and_a_replay_can_be_cancelled) {
    dpamp_plan *plan = built_plan(unit_builder("cyclic-poisson", 200, 1, 9));
    dpamp_key key = test_key();
    dpamp_noise *noise = NULL;
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_memory_limit(&context, 1 << 20));
    ASSERT_OK(dpamp_context_set_progress(&context, cancel, NULL));
    ASSERT_FAILS(dpamp_noise_create(&context, plan, &key, 5, (1 << 14) + 1, 0, &noise),
                 DPAMP_OVER_LIMIT, "noise history needs 1048640 bytes");
    ASSERT_FAILS(dpamp_noise_create(NULL, plan, &key, 5, UINT64_MAX, 0, &noise), DPAMP_OVER_LIMIT,
                 "count");
    ASSERT_FAILS(dpamp_noise_create(NULL, plan, &key, 0, 1, 201, &noise), DPAMP_INVALID,
                 "step is 201");
    ASSERT_FAILS(dpamp_noise_create(&context, plan, &key, 5, 1 << 14, 100, &noise), DPAMP_CANCELLED,
                 "replaying noise");
    ck_assert_ptr_null(noise);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, streamed_noise_equals_the_dense_solve, 0, COUNT_OF(band_counts));
    tcase_add_test(tests, the_covariance_is_right_and_not_transposed);
    tcase_add_test(tests, plain_noise_is_independent_across_steps_and_slices);
    tcase_add_loop_test(tests, bits_do_not_depend_on_threads_kernel_slicing_or_the_first_step, 0,
                        COUNT_OF(band_counts) - 1);
    tcase_add_test(tests, a_long_replay_gives_the_noise_of_a_run_that_never_stopped);
    tcase_add_loop_test(tests, the_sum_is_scaled_divided_and_rounded_once, 0, COUNT_OF(divisors));
    tcase_add_test(tests, sums_that_are_not_finite_are_refused_and_spend_nothing);
    tcase_add_test(tests, limits_are_checked_before_any_work_and_a_replay_can_be_cancelled);
}
