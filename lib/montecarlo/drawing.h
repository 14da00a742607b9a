/* One batch of samples in the making: the steps that its estimators share. */
#ifndef DPI_MONTECARLO_DRAWING_H
#define DPI_MONTECARLO_DRAWING_H

#include "montecarlo/workspace.h"

typedef struct dpi_drawing {
    const dpi_sample_source *source;
    const dpi_model *model;
    const dpi_shape *shape;
    dpi_workspace *workspace;
    const dpi_estimator *estimator;
    uint64_t index;
    dpi_stream stream;
    bool was_in_logs;
    size_t schedules;                      /* drawn so far, into the workspace */
    dpi_lanes crosses[DPI_MOST_ORDER + 1]; /* the cross terms of each */
} dpi_drawing;

/* Only a tilt needs the means apart from the noise. Otherwise they go into the normals,
 * which spares two passes over memory. */
static inline bool dpi_drawing_keeps_means(const dpi_drawing *state) {
    return state->estimator->direction == DPAMP_DIRECTION_REMOVE && state->estimator->order > 0;
}

static inline dpi_rows dpi_drawing_exponents(const dpi_drawing *state) {
    return (dpi_rows){state->workspace->exponents, state->estimator->is_single};
}

/* The steps after which a drawn schedule's steps recur. Only a plain draw leaves repeats out. */
uint64_t dpi_drawing_period(const dpi_drawing *state, size_t schedule);

/* The first schedule of the remove direction, by the very function that draws a run's batches. */
void dpi_drawing_add_plain(dpi_drawing *state);

/* Scores the workspace's exponents, with `factors` or NULL. */
void dpi_drawing_score(dpi_drawing *state, const dpi_lanes *factors, double *log_scores);

/* Draws in proportion to the terms of the last score. In the add direction they do not enter y. */
void dpi_drawing_add_tilted(dpi_drawing *state, size_t count);

#endif
