#ifndef DPI_CUDA_HANDLE_H
#define DPI_CUDA_HANDLE_H

#include "cuda/releaser.h"

struct dpamp_cuda {
    dpamp_run *run; /* it has been freed if the releaser has no noise */
    dpi_releaser releaser;
    dpi_memory chunk_totals;
    dpi_piece *queue;
    size_t queued;
    size_t capacity;
};

/* Refuses NULL, and a handle whose run has been freed. */
dpamp_status dpi_cuda_check_run(const dpamp_cuda *cuda);

#endif
