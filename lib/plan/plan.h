#ifndef DPI_PLAN_PLAN_H
#define DPI_PLAN_PLAN_H

#include "io/json.h"
#include "padding/count_law.h"
#include "plan/clipping.h"
#include "plan/curve.h"
#include "plan/people.h"
#include "schedule/schedule.h"
#include "strategy/strategy.h"

#include <dpamp/builder.h>

#define DPI_MAX_SEGMENTS UINT64_C(100000)
#define DPI_MAX_PARTIES UINT64_C(10000)
#define DPI_MAX_HONEST_PARTIES UINT64_C(1000000000)
#define DPI_MAX_LISTED_SIGMAS UINT64_C(200000)   /* so that the list fits a file */
#define DPI_MAX_CHANGING_STEPS UINT64_C(1000000) /* if sigma changes by step */
#define DPI_MAX_SIGMA_RATIO 1e6 /* of a step's sigma to the first's, or its inverse */

/* Consecutive parameters that belong to one part of the model. */
typedef struct dpi_segment {
    uint64_t parameters;
    int64_t part; /* a submodel, a dropout unit or DPAMP_SHARED_PART */
} dpi_segment;

typedef struct dpi_split {
    uint64_t parts;          /* submodels or dropout units; 1 without a split */
    double keep_probability; /* 0 unless the parts are dropout units */
    double shared_fraction;
    uint64_t segment_count; /* 0 for a plan that is only accounted */
    dpi_segment *segments;
} dpi_split;

/* How sigma changes by step: all 0 if it does not. Read it with dpi_plan_step_sigma. */
typedef struct dpi_sigmas {
    dpi_number_list list; /* empty, or the steps' sigmas are in proportion to these */
    double decay;         /* in place of a list, each step's sigma over the one before; never 1 */
} dpi_sigmas;

typedef struct dpi_guarantee {
    double epsilon;
    double delta;        /* 0 if the plan records no guarantee */
    dpamp_method method; /* never DPAMP_METHOD_AUTO */
} dpi_guarantee;

/* Every plan that exists has passed validation. */
struct dpamp_plan {
    const dpi_schedule *schedule;
    dpi_shape shape;
    dpamp_strategy *strategy; /* never NULL */
    bool has_given_separation;
    dpamp_release release;
    bool has_given_release;
    bool is_hashed_as_float; /* see release.h */
    double
        noise_scale; /* nu: step t adds sigma clip_norm nu n_t, with n as its family defines it */
    double overlap;  /* see dpi_plan_measure_strategy */
    dpi_count_law dummies;
    uint64_t parties;        /* that mask their sums; 0 if one trainer adds all the noise */
    uint64_t honest_parties; /* they share the noise if there are parties, or else the dummies */
    uint64_t max_batch;      /* 0: no truncation */
    bool observable_counts;
    dpi_split split;
    uint64_t records; /* 0: not set */
    double sigma;     /* of the first step; 0: not set */
    dpi_sigmas sigmas;
    double clip_norm;
    dpi_clipping clipping;
    double loss_bound; /* 0: the loss is not released */
    dpi_people people;
    dpamp_divisor divisor_kind;
    double divisor; /* the given constant, or records * rate; 0 if there is neither */
    bool has_given_divisor;
    dpi_guarantee guarantee;
    dpi_curve *curve;                    /* NULL if the plan records none */
    uint8_t hash[DPAMP_PLAN_HASH_BYTES]; /* of all the above but the guarantee and the curve */
};

dpamp_status dpi_plan_calibrated(const dpamp_plan *plan, double sigma, dpi_guarantee guarantee,
                                 dpamp_plan **calibrated);

/* Refuses a plan that has no sigma. */
dpamp_status dpi_plan_check_sigma(const dpamp_plan *plan);

/* The sigma of one of the plan's steps, when the first has `sigma`. */
double dpi_plan_step_sigma(const dpamp_plan *plan, double sigma, uint64_t step);

/* Refuses a first step's sigma that takes any step out of the limits on sigma. */
dpamp_status dpi_plan_check_step_sigmas(const dpamp_plan *plan, double sigma);

/* That check passes all from `least` to `most`. */
void dpi_plan_sigma_range(const dpamp_plan *plan, double *least, double *most);

/* For a plan whose sigma changes. */
dpamp_status dpi_sigmas_check(const dpamp_plan *plan);

/* How many batches a step has, each with its own dummies and its own maximum size. */
static inline double dpi_plan_pools(const dpamp_plan *plan) {
    return plan->parties > 0 ? (double)plan->parties : 1;
}

/* The variance of the noise that reaches the model, over the variance that is accounted. */
static inline double dpi_plan_excess_variance(const dpamp_plan *plan) {
    return plan->parties > 0 ? (double)plan->parties / (double)plan->honest_parties : 1;
}

/* Whether there are several submodels, or dropout. */
bool dpi_split_is_used(const dpi_split *split);

/* The d of the split's analysis: the submodels, or floor(1 / keep_probability). The quotient is
 * rounded, so that 0.1 gives 10: a unit must be kept with probability at most 1 / d exactly. */
uint64_t dpi_split_choices(const dpi_split *split);

/* Whether the schedule keeps a record's columns of C apart, so that they are orthogonal. */
static inline bool dpi_plan_has_disjoint_columns(const dpamp_plan *plan) {
    return plan->strategy->family->is_banded && plan->strategy->terms <= plan->shape.separation;
}

/* What a plan has unless it is given one. */
static inline uint64_t dpi_default_separation(const dpamp_strategy *strategy) {
    return strategy->family->is_banded ? strategy->terms : 1;
}

/* Fills in the noise's scale, and the overlap: the schedule's recipe dominates the run if a
 * participation's squared sensitivity is taken as this. It is exactly 1 for disjoint columns. */
dpamp_status dpi_plan_measure_strategy(dpamp_plan *plan);

/* The schedule's own check, which blames the bands for a separation that came from them. */
dpamp_status dpi_check_schedule(const dpi_schedule *schedule, const dpi_shape *shape,
                                bool has_given_separation);

/* Refuses settings that are each in range but together outside the mathematics. */
dpamp_status dpi_plan_validate(const dpamp_plan *plan);

dpamp_status dpi_guarantee_check(const dpi_guarantee *guarantee);

/* Fills in the hash from the other members. */
dpamp_status dpi_plan_rehash(dpamp_plan *plan);

/* Ties the recorded guarantee to the plan's hash. It has DPAMP_PLAN_HASH_BYTES bytes. */
void dpi_plan_guarantee_checksum(const dpamp_plan *plan, uint8_t *checksum);

/* How files spell these. */
#define DPI_PLAN_FORMAT "dpamp-plan"
#define DPI_PLAN_VERSION 3

/* A plan as a member of another document. */
dpamp_status dpi_plan_to_object(const dpamp_plan *plan, dpi_json **object);
dpamp_status dpi_plan_from_object(dpi_json *object, dpamp_plan **plan);

#endif
