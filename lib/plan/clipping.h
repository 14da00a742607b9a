/* A plan's kind of clipping. All zeros is the default: one bound, which never changes. */
#ifndef DPI_PLAN_CLIPPING_H
#define DPI_PLAN_CLIPPING_H

#include "plan/number_list.h"

#include <dpamp/clipping.h>

#define DPI_MAX_CLIP_GROUPS UINT64_C(10000)
#define DPI_MAX_CLIP_SCALES UINT64_C(100000)

/* What a released loss takes of the squared clip norm. */
#define DPI_LOSS_SHARE 0.01

typedef struct dpi_adaptation {
    double quantile; /* 0 unless clipping is adaptive, and then so are the others */
    double rate;
    double vote_share;
} dpi_adaptation;

typedef struct dpi_clipping {
    dpi_number_list weights; /* of two groups or more, or empty */
    double stability;        /* 0 unless clipping is automatic */
    dpi_number_list scales;
    dpi_adaptation adaptation;
} dpi_clipping;

static inline bool dpi_clipping_is_adaptive(const dpi_clipping *clipping) {
    return clipping->adaptation.quantile > 0;
}

static inline bool dpi_clipping_varies(const dpi_clipping *clipping) {
    return clipping->scales.count > 0 || dpi_clipping_is_adaptive(clipping);
}

dpamp_status dpi_clipping_validate(const dpamp_plan *plan);

/* The schedule's scale at a step of the plan: 1 if it has none. */
double dpi_scheduled_clip_scale(const dpamp_plan *plan, uint64_t step);

#endif
