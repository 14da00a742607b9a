/* One noise's exact release on one device. */
#ifndef DPI_CUDA_RELEASER_H
#define DPI_CUDA_RELEASER_H

#include "cuda/memory.h"
#include "noise/noise.h"

typedef struct dpi_releaser {
    dpi_offload offload; /* first, so that the noise's call finds the releaser */
    dpi_device device;   /* on the default stream */

    /* The noise's. Making them infinite forces the later tiers on the device alone. */
    float tier1_floor;
    double tier2_error;

    const dpamp_key *sent_keys[DPI_MAX_TAPS + 1]; /* those that `source` holds */

    dpi_memory exchange; /* pinned: whatever small things go to or from the device */
    dpi_memory source;
    dpi_memory state;
    dpi_memory is_not_finite;
    dpi_memory pieces;
    dpi_memory pinned_pieces;
    dpi_memory marks;
} dpi_releaser;

/* `releaser` starts as zeros and must not move. Free it even if this fails. */
dpamp_status dpi_releaser_start(dpi_releaser *releaser, dpi_device device, dpamp_noise *noise);
void dpi_releaser_free(dpi_releaser *releaser);

/* As dpamp_cuda_release. There is a piece, none is empty, and their arrays have been checked. */
dpamp_status dpi_releaser_run(dpi_releaser *releaser, const dpi_piece *pieces, size_t count,
                              dpamp_cuda_stream stream);

#endif
