#include "base/fft.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <fftw3.h>
#include <math.h>

/* The planner is shared with the host, so only FFTW's own lock can guard it. A plan that was begun
 * before the lock is installed does not hold it, so that cannot wait for our first transform. */
__attribute__((constructor)) static void lock_planner(void) {
    fftw_make_planner_thread_safe();
}

int64_t dpi_fft_size(int64_t least) {
    int64_t unit = 16;
    while (8 * unit < least) {
        unit *= 2;
    }
    return least <= 4 * unit ? 4 * unit : least <= 5 * unit ? 5 * unit : 8 * unit;
}

dpamp_status dpi_fft_prepare(dpi_fft *fft, int64_t size) {
    if (fft->size == size) {
        return DPAMP_OK;
    }
    dpi_fft_release(fft);
    fft->signal = DPI_NEW(double, size);
    fft->spectrum = DPI_NEW(dpi_complex, size / 2 + 1);
    if (fft->signal == NULL || fft->spectrum == NULL) {
        dpi_fft_release(fft);
        return DPAMP_OUT_OF_MEMORY;
    }
    fft->plan = fftw_plan_dft_1d((int)(size / 2), (fftw_complex *)fft->signal,
                                 (fftw_complex *)fft->spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    fft->size = size;
    return DPAMP_OK;
}

void dpi_fft_release(dpi_fft *fft) {
    if (fft->plan != NULL) {
        fftw_destroy_plan(fft->plan);
    }
    dpi_free(fft->signal);
    dpi_free(fft->spectrum);
    *fft = (dpi_fft){0};
}

static dpi_complex root_of_unity(int64_t power, int64_t size) {
    double angle = 2 * M_PI * (double)power / (double)size;
    return (dpi_complex){cos(angle), -sin(angle)};
}

/* The signal is transformed as half as many complex numbers, and its even and odd parts are then
 * told apart. FFTW takes twenty times longer to plan a real transform, longer than a whole query.
 */
void dpi_fft_forward(dpi_fft *fft) {
    enum {
        NEAR_ROOTS = 32
    };
    fftw_execute(fft->plan);
    dpi_complex near_roots[NEAR_ROOTS];
    for (int k = 0; k < NEAR_ROOTS; k++) {
        near_roots[k] = root_of_unity(k, fft->size);
    }
    int64_t half = fft->size / 2;
    dpi_complex *values = fft->spectrum;
    dpi_complex far_root = {0};
    values[half] = values[0];
    for (int64_t k = 0; k <= half / 2; k++) {
        far_root = k % NEAR_ROOTS == 0 ? root_of_unity(k, fft->size) : far_root;
        dpi_complex low = values[k];
        dpi_complex high = values[half - k];
        dpi_complex even = {(low.re + high.re) / 2, (low.im - high.im) / 2};
        dpi_complex odd = {(low.im + high.im) / 2, (high.re - low.re) / 2};
        odd = dpi_complex_product(odd, dpi_complex_product(far_root, near_roots[k % NEAR_ROOTS]));
        values[half - k] = (dpi_complex){even.re - odd.re, odd.im - even.im};
        values[k] = (dpi_complex){even.re + odd.re, even.im + odd.im};
    }
}

/* The Hartley transform, the real part less the imaginary one, is its own inverse. Going through it
 * saves a second plan, which costs more than the transform. */
static void store_hartley(const dpi_complex *spectrum, int64_t size, double scale, double *values) {
    values[0] = scale * spectrum[0].re;
    values[size / 2] = scale * spectrum[size / 2].re;
    for (int64_t k = 1; k < size / 2; k++) {
        values[k] = scale * (spectrum[k].re - spectrum[k].im);
        values[size - k] = scale * (spectrum[k].re + spectrum[k].im);
    }
}

void dpi_fft_inverse(dpi_fft *fft, const dpi_complex *spectrum) {
    store_hartley(spectrum, fft->size, 1, fft->signal);
    dpi_fft_forward(fft);
    store_hartley(fft->spectrum, fft->size, 1 / (double)fft->size, fft->signal);
}

/* A stage of butterflies with accurate twiddle factors errs by under 7 units of round-off (Higham,
 * Accuracy and Stability of Numerical Algorithms, theorem 24.2). Telling the parts apart can
 * double that, and counts with the Hartley steps as two more stages. */
double dpi_fft_error(int64_t size) {
    return 14 * DPI_ROUND_OFF * (log2((double)size / 2) + 2);
}
