/* The arrays in which a host keeps one record's gradient. */
#ifndef DPI_RUN_BINDINGS_H
#define DPI_RUN_BINDINGS_H

#include "clip/record.h"

/* All zeros is valid, and has none. */
typedef struct dpi_bindings {
    dpi_host_rows *rows; /* for each tensor; a leading dimension of 0 if it was never bound */
    bool are_checked;
} dpi_bindings;

dpamp_status dpi_bindings_set(dpi_bindings *bindings, const dpi_layout *layout, uint64_t tensor,
                              dpamp_type type, void *gradient);

/* Refuses unless each tensor is bound, and no two arrays overlap. */
dpamp_status dpi_bindings_check(dpi_bindings *bindings, const dpi_layout *layout);

/* Overwrites the arrays with zeros. */
void dpi_bindings_clear(const dpi_bindings *bindings, const dpi_layout *layout);

#endif
