/* Draws and scores one batch of samples, which depends only on the keys, stream and index. */
#ifndef DPI_MONTECARLO_BATCH_H
#define DPI_MONTECARLO_BATCH_H

#include "montecarlo/workspace.h"

typedef struct dpi_sample_batch {
    double losses[DPI_LANES];
    double log_weights[DPI_LANES];
    double log_reference_weights[DPI_LANES];
    bool was_in_logs; /* one of its scores, which is far slower */
} dpi_sample_batch;

/* `index` is below 2^36. */
dpi_sample_batch dpi_sample_batch_draw(const dpi_sample_source *source, dpi_workspace *workspace,
                                       uint64_t stream, uint64_t index);

#endif
