/* What the kernels of rows and of layers share. Only for kernels. */
#ifndef DPI_CLIP_LANES_H
#define DPI_CLIP_LANES_H

#include "base/vector.h"
#include "clip/rows.h"

enum {
    DPI_VECTOR_FLOATS = DPI_VECTOR_BYTES / sizeof(float)
};

typedef int32_t dpi_ints __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(4), may_alias));

/* Sums are added without a sign, so that even one that wrapped would be defined. */
typedef uint32_t dpi_words __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(4), may_alias));

DPI_SHARED dpi_words dpi_truncated(dpi_singles values) {
    return (dpi_words) __builtin_convertvector(values, dpi_ints);
}

DPI_SHARED void dpi_add_whole(int32_t whole, dpi_sum sum, size_t at) {
    if (sum.type == DPI_INT32) {
        ((uint32_t *)sum.values)[at] += (uint32_t)whole;
    } else if (sum.type == DPI_INT64) {
        ((uint64_t *)sum.values)[at] += (uint64_t)whole;
    } else {
        ((double *)sum.values)[at] += whole * sum.unit;
    }
}

#endif
