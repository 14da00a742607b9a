#include "numeric/fft.h"
#include "numeric/precise.h"
#include "support/guarantees.h"

static const int64_t sizes[] = {64, 80, 1280, 16384, 81920};

static void fill_masses(dpi_fft *fft, uint64_t seed) {
    double total = 0;
    for (int64_t i = 0; i < fft->size; i++) {
        total += fft->signal[i] = next_log_uniform(&seed, 1e-30, 1);
    }
    for (int64_t i = 0; i < fft->size; i++) {
        fft->signal[i] /= total;
    }
}

/* The accountant's soundness rests on this bound. */
START_TEST(each_frequency_is_within_the_stated_error) {
    dpi_fft fft = {0};
    ASSERT_OK(dpi_fft_prepare(&fft, sizes[_i]));
    fill_masses(&fft, (uint64_t)_i);
    dpi_fft_forward(&fft);
    for (int64_t k = 0; k <= fft.size / 2; k = 5 * k + 1) {
        precise sum; /* by Horner's rule */
        precise_open(&sum, 0, k, fft.size);
        for (int64_t i = fft.size - 1; i >= 0; i--) {
            precise_turn(&sum);
            mpfr_add_d(sum.re, sum.re, fft.signal[i], MPFR_RNDN);
        }
        ASSERT_BETWEEN(precise_distance(&sum, fft.spectrum[k]), 0, dpi_fft_error(fft.size) / 4);
        precise_close(&sum);
    }
    dpi_fft_release(&fft);
}
END_TEST

START_TEST(the_inverse_undoes_the_transform) {
    dpi_fft fft = {0};
    dpi_fft copy = {0};
    ASSERT_OK(dpi_fft_prepare(&fft, sizes[_i]));
    ASSERT_OK(dpi_fft_prepare(&copy, sizes[_i]));
    fill_masses(&fft, (uint64_t)_i);
    dpi_fft_forward(&fft);
    dpi_fft_inverse(&copy, fft.spectrum);
    double error = 0;
    double norm = 0;
    for (int64_t i = 0; i < fft.size; i++) {
        error = hypot(error, copy.signal[i] - fft.signal[i]);
        norm = hypot(norm, fft.signal[i]);
    }
    ASSERT_BETWEEN(error / norm, 0, dpi_fft_error(fft.size) / 4);
    dpi_fft_release(&fft);
    dpi_fft_release(&copy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_frequency_is_within_the_stated_error, 0, COUNT_OF(sizes));
    tcase_add_loop_test(tests, the_inverse_undoes_the_transform, 0, COUNT_OF(sizes));
}
