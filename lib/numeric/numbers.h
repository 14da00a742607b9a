/* Arrays of numbers in the types that hosts hold. */
#ifndef DPI_NUMERIC_NUMBERS_H
#define DPI_NUMERIC_NUMBERS_H

#include "base/cpu.h"
#include "base/shared_source.h"

typedef enum dpi_number_type {
    DPI_DOUBLE,
    DPI_FLOAT,
    DPI_BFLOAT16,
    DPI_HALF
} dpi_number_type;

DPI_SHARED size_t dpi_number_bytes(dpi_number_type type) {
    return type == DPI_DOUBLE ? 8 : type == DPI_FLOAT ? 4 : 2;
}

static inline bool dpi_arrays_overlap(const void *one, size_t one_bytes, const void *other,
                                      size_t other_bytes) {
    return (uintptr_t)one < (uintptr_t)other + other_bytes &&
           (uintptr_t)other < (uintptr_t)one + one_bytes;
}

/* Exact. */
DPI_DECLARE_KERNEL(void, dpi_load_numbers, dpi_number_type type, const void *numbers, size_t count,
                   double *values);

/* Rounds once, to the nearest and ties to even. A negative value that rounds to zero gives -0 only
 * if `signed_zeros`. */
DPI_DECLARE_KERNEL(void, dpi_store_numbers, dpi_number_type type, const double *values,
                   size_t count, bool signed_zeros, void *numbers);

/* The sum of the squares. Each square is exact, and meets fewer than `count` additions that round.
 */
DPI_DECLARE_KERNEL(double, dpi_float_squares, const float *numbers, size_t count);

DPI_DECLARE_KERNEL(bool, dpi_all_finite, dpi_number_type type, const void *numbers, size_t count);

#endif
