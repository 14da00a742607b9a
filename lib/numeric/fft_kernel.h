/* One of Stockham's passes. Every instruction set gives the same bits. */
#ifndef DPI_NUMERIC_FFT_KERNEL_H
#define DPI_NUMERIC_FFT_KERNEL_H

#include "base/cpu.h"
#include "numeric/fft.h"

/* Leaves `series` series, made from ones of `length` values. */
typedef struct dpi_fft_pass {
    const dpi_complex *from;
    dpi_complex *to;
    int64_t length;
    int64_t series;
} dpi_fft_pass;

/* The radix is 2, 4, or in a first pass 5. `series` is even, or else 1 with radix 4 and an even
 * length. The roots' order is the whole count. */
DPI_DECLARE_KERNEL(void, dpi_fft_join, dpi_fft_pass at, int64_t radix, const dpi_complex *roots);

#endif
