/* A run's making and its end. step.h has what happens in between. */
#ifndef DPI_RUN_RUN_H
#define DPI_RUN_RUN_H

#include "run/step.h"
#include "run/sum.h"

void dpi_digest_labels(const dpi_labels *labels, uint8_t *digest);

/* Where a resumed run takes up. */
typedef struct dpi_resumption {
    uint64_t step;
    bool has_drawn_classes;
    bool is_order_unchecked;
    double clip_scale;            /* used only by adaptive clipping */
    dpi_noise_state *noise_state; /* see dpi_noise_resume */
} dpi_resumption;

/* As dpamp_run_create. `resumption` is NULL for a new run. */
dpamp_status dpi_run_start(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                           const dpamp_run_options *options, const dpi_resumption *resumption,
                           dpamp_run **run);

#endif
