/* Norms and weighted sums of rows, for a device. launch.h says how a kernel is run. Every sum has a
 * fixed order, so its bits do not depend on the device or on timing. */
#ifndef DPI_CUDA_ROWS_KERNELS_H
#define DPI_CUDA_ROWS_KERNELS_H

#include "cuda/launch.h"
#include "cuda/values.h"

typedef struct dpi_norm_block {
    double lanes[DPI_BLOCK_CHUNKS][DPI_ROW_LANES];
} dpi_norm_block;

/* A warp sums one chunk of one row, in the order of clip/rows.h, and so to the processor's bits. */
DPI_SHARED void dpi_sum_squares_phase(int phase, const dpi_rows_launch *launch,
                                      dpi_norm_block *shared, uint64_t block, uint32_t thread) {
    uint64_t index = block * DPI_BLOCK_CHUNKS + thread / DPI_ROW_LANES;
    uint32_t lane = thread % DPI_ROW_LANES;
    double *lanes = shared->lanes[thread / DPI_ROW_LANES];
    if (index >= launch->count * launch->chunks) {
        return;
    }
    if (phase == 0) {
        uint64_t row_start = index / launch->chunks * launch->leading_dimension;
        uint64_t start = (launch->first_chunk + index % launch->chunks) * DPI_ROW_CHUNK;
        uint64_t end =
            start + DPI_ROW_CHUNK < launch->columns ? start + DPI_ROW_CHUNK : launch->columns;
        double total = 0;
        for (uint64_t column = start + lane; column < end; column += DPI_ROW_LANES) {
            double value = dpi_load_value(launch->type, launch->rows, row_start + column);
            total += value * value;
        }
        lanes[lane] = total;
    } else if (lane == 0) {
        for (uint32_t half = DPI_ROW_LANES / 2; half > 0; half /= 2) {
            for (uint32_t i = 0; i < half; i++) {
                lanes[i] += lanes[i + half];
            }
        }
        launch->chunk_totals[index] = lanes[0];
    }
}

DPI_SHARED void dpi_join_chunks_phase(int phase, const dpi_rows_launch *launch, const char *shared,
                                      uint64_t block, uint32_t thread) {
    (void)phase;
    (void)shared;
    uint64_t row = block * DPI_BLOCK_THREADS + thread;
    if (row >= launch->count) {
        return;
    }
    double total = launch->first_chunk > 0 ? launch->squared_norms[row] : 0;
    for (uint64_t chunk = 0; chunk < launch->chunks; chunk++) {
        total += launch->chunk_totals[row * launch->chunks + chunk];
    }
    launch->squared_norms[row] = total;
}

/* A row that is left out is still read, so that time does not give the number of dummies away. */
DPI_SHARED double dpi_kept_value(const dpi_rows_launch *launch, uint64_t row, uint64_t column,
                                 bool is_kept) {
    double value =
        dpi_load_value(launch->type, launch->rows, row * launch->leading_dimension + column);
    return dpi_double_of_bits(dpi_bits_of_double(value) & -(uint64_t)is_kept);
}

/* The product rounds once, to a float, and the conversion truncates it. */
DPI_SHARED void dpi_add_whole_rows_phase(int phase, const dpi_rows_launch *launch,
                                         const char *shared, uint64_t block, uint32_t thread) {
    (void)phase;
    (void)shared;
    uint64_t column = block * DPI_BLOCK_THREADS + thread;
    if (column >= launch->columns) {
        return;
    }
    int64_t total = 0;
    for (uint64_t row = 0; row < launch->count; row++) {
        float factor = ((const float *)launch->factors)[row];
        total += (int32_t)(factor * (float)dpi_kept_value(launch, row, column, factor != 0));
    }
    if (launch->sum_type == DPI_INT32) {
        ((uint32_t *)launch->sum)[column] += (uint32_t)total;
    } else {
        ((uint64_t *)launch->sum)[column] += (uint64_t)total;
    }
}

DPI_SHARED void dpi_add_rows_phase(int phase, const dpi_rows_launch *launch, const char *shared,
                                   uint64_t block, uint32_t thread) {
    (void)phase;
    (void)shared;
    uint64_t column = block * DPI_BLOCK_THREADS + thread;
    if (column >= launch->columns) {
        return;
    }
    double total = ((const double *)launch->sum)[column];
    for (uint64_t row = 0; row < launch->count; row++) {
        double factor = ((const double *)launch->factors)[row];
        total += factor * dpi_kept_value(launch, row, column, factor != 0);
    }
    dpi_store_value(DPI_DOUBLE, launch->sum, column, total);
}

#endif
