/* What Monte Carlo accounting derives from a plan, whatever its sigma. */
#ifndef DPI_MONTECARLO_MODEL_H
#define DPI_MONTECARLO_MODEL_H

#include "montecarlo/dummies.h"
#include "montecarlo/dummy_normal.h"
#include "plan/plan.h"
#include "schedule/scoring/scoring.h"
#include "strategy/column.h"

#include <math.h>

#define DPI_MAX_MONTE_CARLO_STEPS UINT64_C(1000000)

enum {
    DPI_MOST_ORDER = 63
};

/* C stands for the column's entries throughout: an upper bound on the strategy's |C|. */
typedef struct dpi_model {
    const dpamp_plan *plan; /* which must outlast the model */
    dpi_column column;
    dpi_dummies dummies;
    dpi_dummy_normal normal; /* zeros, unless the add direction may put it for the counts */
    uint64_t most_participations;
    uint64_t most_order;   /* of a tilt in the remove direction */
    double *marginals;     /* E 1_S */
    double *mean;          /* mu = C E 1_S */
    double *mean_overlaps; /* C' mu */
    double *half_norms;    /* G_tt / 2; where S repeats, its first step also has its cross terms */
    double *autocorrelation;
    double *scratch;      /* for range bounds, which only the calling thread computes */
    double mean_norm;     /* |mu|^2 */
    double expected_norm; /* twice the expected sum of the half norms over S */
    double marginal_sum;
    double marginal_norm; /* |E 1_S|^2 */
    double largest_marginal;
    double largest_mean_overlap;
    double largest_half_norm;
    double coefficient_sum;
    double shares_in_logs[2]; /* of each direction's last samples: for the budget of work only */

    /* Each of these is 0 or false where a record's columns are disjoint. */
    bool overlaps;
    bool uses_recurrence; /* for C and C', in place of the transform */
    double most_cross;    /* W at sigma 1: the cross terms that the half norms leave out */
    double spread_error;  /* in an entry of Cx or C'x by the recurrence, over the largest of x */
    double mean_error;    /* in the mean's norm and in a schedule's sum of its overlaps */
} dpi_model;

/* Refuses a plan that the method does not cover. Release the model even if this fails. */
dpamp_status dpi_model_prepare(dpi_model *model, const dpamp_context *context,
                               const dpamp_plan *plan);
void dpi_model_release(dpi_model *model);

/* Lets normals that suit `delta` stand for the counts, if their floor is at most `most_floor`. */
void dpi_model_use_normals(dpi_model *model, double delta, double most_floor);

/* The same for a query that must meet `delta`. */
static inline void dpi_model_aim_at(dpi_model *model, double delta) {
    dpi_model_use_normals(model, delta, delta / 2);
}

/* A scorer that has no arrays yet. */
dpi_scorer dpi_model_scorer(const dpi_model *model);

static inline bool dpi_model_has_dummies(const dpi_model *model) {
    return model->dummies.window > 0;
}

/* Whether log L is convex in normals, as the add direction's range and tails need. */
static inline bool dpi_model_is_gaussian(const dpi_model *model) {
    return !dpi_model_has_dummies(model) || model->normal.shift > 0;
}

/* Bounds |C 1_S|, and so each of its entries and each entry of G 1_S. */
static inline double dpi_model_most_norm(const dpi_model *model) {
    return sqrt((double)model->most_participations * model->plan->overlap);
}

#endif
