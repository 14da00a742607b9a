/* Monte Carlo samples are worked on side by side, one in each lane of a vector. */
#ifndef DPI_SCHEDULE_LANES_H
#define DPI_SCHEDULE_LANES_H

#include "base/cpu.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    DPI_LANES = 16
};

/* One value for each sample of a batch. */
typedef struct dpi_lanes {
    _Alignas(64) double at[DPI_LANES];
} dpi_lanes;

/* Stands for log 0. Unlike -infinity it can be subtracted from itself. */
#define DPI_LOG_ZERO (-1e200)

/* A kernel sees dpi_lanes as DPI_PARTS registers. */
typedef double dpi_vector __attribute__((vector_size(DPI_VECTOR_BYTES), may_alias));
typedef int64_t dpi_vector_bits __attribute__((vector_size(DPI_VECTOR_BYTES)));

#define DPI_PARTS ((int)(sizeof(dpi_lanes) / DPI_VECTOR_BYTES))

static inline dpi_vector dpi_lanes_get(const dpi_lanes *lanes, int part) {
    return ((const dpi_vector *)lanes)[part];
}

static inline void dpi_lanes_set(dpi_lanes *lanes, int part, dpi_vector value) {
    ((dpi_vector *)lanes)[part] = value;
}

#endif
