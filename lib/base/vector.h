/* Vectors that may lie anywhere in an array. Only for kernels. */
#ifndef DPI_BASE_VECTOR_H
#define DPI_BASE_VECTOR_H

#include "base/cpu.h"

enum {
    DPI_VECTOR_DOUBLES = DPI_VECTOR_BYTES / sizeof(double)
};

typedef double dpi_doubles __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(8), may_alias));
typedef float dpi_floats __attribute__((vector_size(DPI_VECTOR_BYTES / 2), aligned(4), may_alias));

#endif
