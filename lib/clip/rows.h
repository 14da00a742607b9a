/* The two passes over a record's gradient: its squares, and its whole numbers. */
#ifndef DPI_CLIP_ROWS_H
#define DPI_CLIP_ROWS_H

#include "numeric/numbers.h"

/* The order of a tensor's sum of squares, which is the same on every processor and device. Chunks
 * count from the tensor's start, and their totals are added in order. Within one, number i goes to
 * lane i % DPI_ROW_LANES, and the upper half of the lanes is added to the lower until one is left.
 */
enum {
    DPI_ROW_CHUNK = 4096,
    DPI_ROW_LANES = 32
};

typedef struct dpi_sum {
    dpi_number_type type; /* whole numbers, or DPI_DOUBLE for those times the unit */
    void *values;
    double unit;
} dpi_sum;

DPI_SHARED dpi_sum dpi_sum_from(dpi_sum sum, uint64_t first) {
    sum.values = (char *)sum.values + first * dpi_number_bytes(sum.type);
    return sum;
}

/* In double precision, where each square is exact. */
DPI_DECLARE_KERNEL(double, dpi_float_squares, const float *numbers, size_t count);

/* Of the numbers times `scale`. */
DPI_DECLARE_KERNEL(double, dpi_double_squares, const double *numbers, size_t count, double scale);

/* Rounds each product with the factor to a float, truncates it, and adds it. No product may reach
 * 2^31. A factor of 0 takes the same time and adds nothing, whatever the numbers are. */
DPI_DECLARE_KERNEL(void, dpi_add_wholes, const float *numbers, size_t count, float factor,
                   dpi_sum sum);

#endif
