#ifndef DPI_MONTECARLO_WORKSPACE_H
#define DPI_MONTECARLO_WORKSPACE_H

#include "montecarlo/source.h"

/* One worker's memory. */
typedef struct dpi_workspace {
    dpi_scorer scorer;
    dpi_drawn drawn[DPI_MOST_ORDER + 1];
    /* These four hold dpi_single_lanes for an estimator in single precision. */
    dpi_lanes *means; /* over sigma; the start of the one allocation */
    dpi_lanes *normals;
    dpi_lanes *exponents;
    dpi_lanes *transform; /* or, in doubles, the recurrence's series and a schedule's C 1_S */
    dpi_lanes *factors;   /* NULL without dummies */
    uint8_t (*visits)[DPI_LANES];
} dpi_workspace;

/* It grows with the model's most_order. */
double dpi_workspace_bytes(const dpi_model *model);
dpamp_status dpi_workspace_prepare(dpi_workspace *workspace, const dpi_sample_source *source);
void dpi_workspace_release(dpi_workspace *workspace);

#endif
