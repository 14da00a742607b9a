/* Real Fourier transforms. */
#ifndef DPI_NUMERIC_FFT_H
#define DPI_NUMERIC_FFT_H

#include "base/status.h"

typedef struct dpi_complex {
    double re;
    double im;
} dpi_complex;

static inline dpi_complex dpi_complex_product(dpi_complex a, dpi_complex b) {
    return (dpi_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Times -i, exactly. */
static inline dpi_complex dpi_quarter_turn(dpi_complex a) {
    return (dpi_complex){a.im, -a.re};
}

/* Starts zeroed, and keeps its plan while the size stays the same. */
typedef struct dpi_fft {
    int64_t size;
    double *signal;        /* size values */
    dpi_complex *spectrum; /* size / 2 + 1 values */
    dpi_complex *roots;    /* for telling a real signal's even and odd parts apart */
    const struct dpi_fft_method *method;
    void *plan;
} dpi_fft;

/* The least size that can be prepared and is no smaller than `least`: a power of two from 64, or
 * five times one from 16. */
int64_t dpi_fft_size(int64_t least);

dpamp_status dpi_fft_prepare(dpi_fft *fft, int64_t size);
void dpi_fft_release(dpi_fft *fft);

/* From signal to spectrum. */
void dpi_fft_forward(dpi_fft *fft);

/* From `spectrum`, which is not the transform's own, to signal; scaled to undo the above. */
void dpi_fft_inverse(dpi_fft *fft, const dpi_complex *spectrum);

/* The same, where only the first `count` frequencies, at least one, are given and the rest are 0.
 */
void dpi_fft_inverse_band(dpi_fft *fft, const dpi_complex *spectrum, int64_t count);

/* Bounds either transform's round-off: in one output, relative to the inputs' 1-norm, and in all
 * outputs, relative to their 2-norm. */
double dpi_fft_error(int64_t size);

#endif
