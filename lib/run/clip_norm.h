/* A clip norm that changes with the step, by a schedule or by the records' votes. */
#ifndef DPI_RUN_CLIP_NORM_H
#define DPI_RUN_CLIP_NORM_H

#include "run/statistic.h"

/* How far an adaptive clip norm may move from the plan's. */
#define DPI_LEAST_CLIP_SCALE 1e-12
#define DPI_MOST_CLIP_SCALE 1e12

typedef struct dpi_clip_norm {
    double scale; /* the present step's clip norm over the plan's */

    /* Only for adaptive clipping. */
    dpi_statistic vote;
    double next_scale;
    uint64_t saved_scale; /* the next scale's bits, little-endian, as a checkpoint holds them */
} dpi_clip_norm;

/* `scale` is the adaptive scale of `step`, the first to come. */
void dpi_clip_norm_start(dpi_clip_norm *norm, const dpamp_plan *plan, uint64_t step, double scale);

void dpi_clip_norm_begin(dpi_clip_norm *norm, const dpamp_plan *plan, uint64_t step);

/* For adaptive clipping: counts a record whose gradient has this length. */
void dpi_clip_norm_count_vote(dpi_clip_norm *norm, const dpamp_plan *plan, double length);

/* Releases the whole batch's total of votes, which sets the next step's scale. */
dpamp_status dpi_clip_norm_adapt(dpi_clip_norm *norm, const dpamp_plan *plan, double total);

#endif
