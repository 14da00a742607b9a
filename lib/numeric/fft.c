#include "numeric/fft.h"

#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "numeric/fft_plan.h"
#include "numeric/roots.h"

#include <math.h>
#include <string.h>

/* A root is one of the first so many, times one whose power is a multiple of that. */
#define NEAR_ROOTS 32

int64_t dpi_fft_size(int64_t least) {
    int64_t unit = 16;
    while (8 * unit < least) {
        unit *= 2;
    }
    return least <= 4 * unit ? 4 * unit : least <= 5 * unit ? 5 * unit : 8 * unit;
}

/* Up to this size, starting FFTW's planner takes longer than its transforms save in a query. */
static const dpi_fft_method *method_for(int64_t size) {
    return size <= 10240 ? &dpi_fft_builtin : dpi_fft_for_long_transforms;
}

dpamp_status dpi_fft_prepare(dpi_fft *fft, int64_t size) {
    if (fft->size == size) {
        return DPAMP_OK;
    }
    dpi_fft_release(fft);
    fft->signal = DPI_NEW(double, size);
    fft->spectrum = DPI_NEW(dpi_complex, size / 2 + 1);
    int64_t roots = NEAR_ROOTS + size / 4 / NEAR_ROOTS + 1;
    fft->roots = DPI_NEW(dpi_complex, roots);
    if (fft->signal != NULL && fft->spectrum != NULL && fft->roots != NULL) {
        for (int64_t k = 0; k < roots; k++) {
            fft->roots[k] =
                dpi_root_of_unity(k < NEAR_ROOTS ? k : (k - NEAR_ROOTS) * NEAR_ROOTS, size);
        }
        fft->method = method_for(size);
        fft->plan = fft->method->create(size / 2, (dpi_complex *)fft->signal, fft->spectrum);
    }
    if (fft->plan == NULL) {
        dpi_fft_release(fft);
        return DPAMP_OUT_OF_MEMORY;
    }
    fft->size = size;
    return DPAMP_OK;
}

void dpi_fft_release(dpi_fft *fft) {
    if (fft->plan != NULL) {
        fft->method->free(fft->plan);
    }
    dpi_free(fft->signal);
    dpi_free(fft->spectrum);
    dpi_free(fft->roots);
    *fft = (dpi_fft){0};
}

/* The signal is transformed as half as many complex numbers, and its even and odd parts are then
 * told apart. FFTW takes twenty times longer to plan a real transform, longer than a whole query.
 */
void dpi_fft_forward(dpi_fft *fft) {
    fft->method->execute(fft->plan);
    int64_t half = fft->size / 2;
    dpi_complex *values = fft->spectrum;
    values[half] = values[0];
    for (int64_t k = 0; k <= half / 2; k++) {
        dpi_complex root = dpi_complex_product(fft->roots[NEAR_ROOTS + k / NEAR_ROOTS],
                                               fft->roots[k % NEAR_ROOTS]);
        dpi_complex low = values[k];
        dpi_complex high = values[half - k];
        dpi_complex even = {(low.re + high.re) / 2, (low.im - high.im) / 2};
        dpi_complex odd = {(low.im + high.im) / 2, (high.re - low.re) / 2};
        odd = dpi_complex_product(odd, root);
        values[half - k] = (dpi_complex){even.re - odd.re, odd.im - even.im};
        values[k] = (dpi_complex){even.re + odd.re, even.im + odd.im};
    }
}

/* The Hartley transform, the real part less the imaginary one, is its own inverse. Going through it
 * saves a second plan, which costs more than the transform. */
static void store_hartley(const dpi_complex *spectrum, int64_t count, int64_t size, double scale,
                          double *values) {
    if (count <= size / 2) {
        memset(values, 0, (size_t)size * sizeof *values);
    } else {
        values[size / 2] = scale * spectrum[size / 2].re;
    }
    values[0] = scale * spectrum[0].re;
    for (int64_t k = 1; k < count && k < size / 2; k++) {
        values[k] = scale * (spectrum[k].re - spectrum[k].im);
        values[size - k] = scale * (spectrum[k].re + spectrum[k].im);
    }
}

void dpi_fft_inverse_band(dpi_fft *fft, const dpi_complex *spectrum, int64_t count) {
    store_hartley(spectrum, count, fft->size, 1, fft->signal);
    dpi_fft_forward(fft);
    store_hartley(fft->spectrum, fft->size / 2 + 1, fft->size, 1 / (double)fft->size, fft->signal);
}

void dpi_fft_inverse(dpi_fft *fft, const dpi_complex *spectrum) {
    dpi_fft_inverse_band(fft, spectrum, fft->size / 2 + 1);
}

/* Let u be the round-off, and e = 7 u log2(size / 2) the complex transform's bound.
 *
 * Forward, an output is a low + b conj(high) with |a|^2 + |b|^2 = 1. So it inherits at most
 * sqrt(2) e of the inputs' 1-norm, and the whole spectrum, mirror image included, inherits e of its
 * 2-norm. Telling the parts apart adds under 12 u to either: two sums, two roots at 2 u and two
 * products at 2.83 u. Keeping half of the spectrum costs the 2-norm's bound a factor of sqrt(2). So
 * both are at most sqrt(2) (e + 12 u).
 *
 * Backward, the first Hartley step rounds once, and raises neither norm of the whole spectrum. The
 * second keeps the 2-norm, raises one output's error by at most sqrt(2), and rounds three times. So
 * both are at most sqrt(2) (sqrt(2) e + 13 u) + 3 u < 2 e + 22 u.
 *
 * This is 2 e + 28 u. The rest covers products of errors, and underflow if the inputs' norm is
 * above 1e-280. */
double dpi_fft_error(int64_t size) {
    return 14 * DPI_ROUND_OFF * (log2((double)size / 2) + 2);
}
