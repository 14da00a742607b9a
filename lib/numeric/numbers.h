/* Arrays of numbers in the types that hosts hold. */
#ifndef DPI_NUMERIC_NUMBERS_H
#define DPI_NUMERIC_NUMBERS_H

#include "base/cpu.h"
#include "base/shared_source.h"

typedef enum dpi_number_type {
    DPI_DOUBLE,
    DPI_FLOAT,
    DPI_BFLOAT16,
    DPI_HALF,
    DPI_INT32, /* only of sums and indices */
    DPI_INT64
} dpi_number_type;

DPI_SHARED size_t dpi_number_bytes(dpi_number_type type) {
    return type == DPI_DOUBLE || type == DPI_INT64  ? 8
           : type == DPI_FLOAT || type == DPI_INT32 ? 4
                                                    : 2;
}

DPI_SHARED bool dpi_is_whole(dpi_number_type type) {
    return type == DPI_INT32 || type == DPI_INT64;
}

static inline bool dpi_arrays_overlap(const void *one, size_t one_bytes, const void *other,
                                      size_t other_bytes) {
    return (uintptr_t)one < (uintptr_t)other + other_bytes &&
           (uintptr_t)other < (uintptr_t)one + one_bytes;
}

/* Exact, for a floating type. NaN and infinity in 16 bits come out finite. */
DPI_DECLARE_KERNEL(void, dpi_load_numbers, dpi_number_type type, const void *numbers, size_t count,
                   double *values);

/* Rounds once, to the nearest and ties to even. A negative value that rounds to zero gives -0 only
 * if `signed_zeros`. */
DPI_DECLARE_KERNEL(void, dpi_store_numbers, dpi_number_type type, const double *values,
                   size_t count, bool signed_zeros, void *numbers);

/* Whole numbers times `unit`, a power of two. Exact for those below 2^53. */
DPI_DECLARE_KERNEL(void, dpi_load_wholes, dpi_number_type type, const void *numbers, size_t count,
                   double unit, double *values);

/* Keeps NaN and infinity. Exact, but for doubles, which are rounded to the nearest. */
DPI_DECLARE_KERNEL(void, dpi_load_floats, dpi_number_type type, const void *numbers, size_t count,
                   float *values);

DPI_DECLARE_KERNEL(bool, dpi_all_finite, dpi_number_type type, const void *numbers, size_t count);

#endif
