/* What the kernels of rows and of layers share. Only for kernels. */
#ifndef DPI_CLIP_LANES_H
#define DPI_CLIP_LANES_H

#include "base/shared_source.h"
#include "base/vector.h"

enum {
    DPI_VECTOR_FLOATS = DPI_VECTOR_BYTES / sizeof(float)
};

typedef int32_t dpi_ints __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(4), may_alias));

/* Sums are added without a sign, so that even one that wrapped would be defined. */
typedef uint32_t dpi_words __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(4), may_alias));

DPI_SHARED dpi_words dpi_truncated(dpi_singles values) {
    return (dpi_words) __builtin_convertvector(values, dpi_ints);
}

/* A factor of 0 clears the values first, since 0 times NaN is NaN. */
DPI_SHARED dpi_words dpi_wholes(dpi_singles values, float factor) {
    return dpi_truncated((dpi_singles)((dpi_ints)values & -(int32_t)(factor != 0)) * factor);
}

#endif
