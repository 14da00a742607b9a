/* The built-in complex transform, whichever one the library was built with. */
#include "base/memory.h"
#include "faults/digest.h"
#include "numeric/arithmetic.h"
#include "numeric/fft_kernel.h"
#include "numeric/fft_plan.h"
#include "numeric/roots.h"
#include "support/test.h"

/* Every sequence of passes: with and without radix 5, and with and without radix 2. */
static const int64_t COUNTS[] = {32, 40, 64, 80, 128, 160, 256, 320};

typedef struct transform {
    int64_t count;
    dpi_complex *input;
    dpi_complex *output;
    void *plan;
} transform;

static transform transform_create(int64_t count) {
    transform made = {count, DPI_NEW(dpi_complex, count), DPI_NEW(dpi_complex, count), NULL};
    made.plan = dpi_fft_builtin.create(count, made.input, made.output);
    ck_assert_ptr_nonnull(made.plan);
    return made;
}

static void transform_free(transform *made) {
    dpi_fft_builtin.free(made->plan);
    dpi_free(made->input);
    dpi_free(made->output);
}

static void fill_input(const transform *made) {
    for (int64_t j = 0; j < made->count; j++) {
        made->input[j] = (dpi_complex){(double)(j * j % 101 - 40) / 7, 1 / (double)(j + 1)};
    }
}

static double error_at(const transform *made, int64_t k) {
    long double re = 0;
    long double im = 0;
    for (int64_t j = 0; j < made->count; j++) {
        dpi_complex value = made->input[j];
        if (value.re != 0 || value.im != 0) {
            long double angle = 2 * acosl(-1) * (long double)(j * k % made->count) / made->count;
            re += value.re * cosl(angle) + value.im * sinl(angle);
            im += value.im * cosl(angle) - value.re * sinl(angle);
        }
    }
    return (double)hypotl(re - made->output[k].re, im - made->output[k].im);
}

static double promised_error(int64_t count) {
    return 7 * DPI_ROUND_OFF * log2((double)count);
}

/* A single input has the least 1-norm for its outputs' size. */
START_TEST(each_path_is_within_the_bound) {
    transform made = transform_create(COUNTS[_i]);
    for (int64_t j = 0; j < made.count; j++) {
        made.input[j] = (dpi_complex){0.6, -0.8};
        dpi_fft_builtin.execute(made.plan);
        for (int64_t k = 0; k < made.count; k++) {
            ASSERT_BETWEEN(error_at(&made, k), 0, promised_error(made.count));
        }
        made.input[j] = (dpi_complex){0, 0};
    }
    transform_free(&made);
}
END_TEST

START_TEST(the_whole_spectrum_is_within_the_bound) {
    transform made = transform_create(COUNTS[_i]);
    fill_input(&made);
    dpi_fft_builtin.execute(made.plan);
    double error = 0;
    double norm = 0;
    for (int64_t k = 0; k < made.count; k++) {
        error = hypot(error, error_at(&made, k));
        norm = hypot(norm, hypot(made.output[k].re, made.output[k].im));
    }
    ASSERT_BETWEEN(error / norm, 0, promised_error(made.count));
    transform_free(&made);
}
END_TEST

START_TEST(the_bits_are_the_same_on_every_processor) {
    transform made = transform_create(5 * INT64_C(2048));
    fill_input(&made);
    dpi_fft_builtin.execute(made.plan);
    uint64_t digest = 0;
    digest_bytes(&digest, made.output, (size_t)made.count * sizeof *made.output);
    ck_assert_uint_eq(digest, UINT64_C(0x90bd1028bf34e190));
    transform_free(&made);
}
END_TEST

START_TEST(every_kernel_gives_the_same_bits) {
    static const int64_t passes[][3] = {{5, 1, 32}, {2, 5, 16}, {4, 10, 4}, {4, 40, 1}};
    transform made = transform_create(160);
    fill_input(&made);
    dpi_complex roots[160];
    dpi_complex plain[160];
    dpi_fill_roots(160, roots);
    for (int i = 0; i < COUNT_OF(passes); i++) {
        dpi_fft_pass at = {made.input, plain, passes[i][1], passes[i][2]};
        dpi_fft_join_baseline(at, passes[i][0], roots);
        at.to = made.output;
        DPI_DISPATCH((dpi_isa)_i, dpi_fft_join)(at, passes[i][0], roots);
        ck_assert_mem_eq(plain, made.output, sizeof plain);
    }
    transform_free(&made);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_kernel_gives_the_same_bits, 0, (int)dpi_best_isa() + 1);
    tcase_add_loop_test(tests, each_path_is_within_the_bound, 0, COUNT_OF(COUNTS));
    tcase_add_loop_test(tests, the_whole_spectrum_is_within_the_bound, 0, COUNT_OF(COUNTS));
    tcase_add_test(tests, the_bits_are_the_same_on_every_processor);
}
