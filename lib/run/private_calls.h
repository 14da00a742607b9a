/* What libdpamp-cuda needs of libdpamp. Both share these internal types, so they must be of one
 * version, which dpamp_private_calls checks. */
#ifndef DPI_RUN_PRIVATE_CALLS_H
#define DPI_RUN_PRIVATE_CALLS_H

#include "noise/offload.h"

#include <dpamp/tensors.h>

typedef struct dpi_private_calls {
    dpi_error *(*last_error)(void);
    void *(*allocate)(uint64_t count, size_t size);
    void (*free_secret)(void *memory, size_t bytes);
    dpamp_status (*read_type)(const char *name, dpamp_type type, dpi_number_type *number_type);
    dpamp_status (*read_sums_type)(const dpamp_run *run, const char *name, dpamp_type type,
                                   dpi_number_type *number_type);
    dpamp_status (*check_tensor)(uint64_t tensor, size_t count);
    dpamp_status (*check_within)(const char *things, dpi_range range, dpi_range whole);

    /* The run's own rules for a release, before those of its noise. */
    dpamp_status (*begin_release)(dpamp_run *run);

    dpamp_status (*prepare)(dpamp_noise *noise, const dpi_range *ranges, size_t count,
                            dpi_cells *cells);
    void (*commit)(dpamp_noise *noise);
    void (*finish)(const dpamp_noise *noise, dpi_range part, dpi_release_arrays arrays,
                   double *room);
    dpamp_status (*release)(dpamp_noise *noise, dpi_range range, dpi_release_arrays arrays);
} dpi_private_calls;

#endif
