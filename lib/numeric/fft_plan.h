/* The complex transform under fft.c: the library's own, and FFTW's unless the build leaves it out.
 */
#ifndef DPI_NUMERIC_FFT_PLAN_H
#define DPI_NUMERIC_FFT_PLAN_H

#include "numeric/fft.h"

typedef struct dpi_fft_method {
    /* `count` is half of a dpi_fft_size. The arrays are apart, and outlive the plan. Returns NULL
     * if memory ran out. */
    void *(*create)(int64_t count, dpi_complex *input, dpi_complex *output);
    void (*free)(void *plan);

    /* output[k] is the sum of input[j] exp(-2 pi i j k / count); the input is kept. The error is at
     * most 7 log2(count) units of round-off, in both senses of dpi_fft_error. */
    void (*execute)(const void *plan);
} dpi_fft_method;

extern const dpi_fft_method dpi_fft_builtin;

/* The build option `fft` defines this in fft_fftw.c or in fft_without_fftw.c. */
extern const dpi_fft_method *const dpi_fft_for_long_transforms;

#endif
