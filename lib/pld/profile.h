/* An upper bound on one direction's delta, as a function of epsilon. */
#ifndef DPI_PLD_PROFILE_H
#define DPI_PLD_PROFILE_H

#include "pld/loss_sum.h"

/* exp(log_scale - rate * epsilon) */
typedef struct dpi_decay {
    double log_scale;
    double rate;
} dpi_decay;

typedef struct dpi_profile {
    double step;
    int64_t first;
    int64_t count;
    double *deltas; /* at each point, from the masses above it */
    double *slopes; /* of delta, just below each point, without its sign */
    double *owned;  /* both tables, unless they are borrowed */
    double valid_from;

    /* Charged on top of those. */
    double infinite_mass;
    double lost_mass;
    dpi_decay round_off;
    double mass_error;
    double loss_error;

    /* At most this much of the masses is only wrapped around. It steers, and is not subtracted. */
    dpi_decay aliases[2];
} dpi_profile;

/* A point of the profile, and what moves it. */
typedef struct dpi_reading {
    double epsilon;
    double delta;
    double slope;       /* of delta, without its sign */
    double sharpness;   /* rounding with variance v raises epsilon by about v * sharpness / 2 */
    double slack;       /* the part of delta that is only floating-point error and wrap-around */
    double arithmetic;  /* the part of the slack that no choice of window would lower */
    double slack_slope; /* how fast the slack falls */
} dpi_reading;

/* A profile of the sum's infinite mass, with `count` masses of 0 in `slopes` from index `first`. */
dpamp_status dpi_profile_create(const dpi_loss_sum *sum, int64_t first, int64_t count,
                                dpi_profile *profile);
void dpi_profile_release(dpi_profile *profile);

/* The same, on borrowed tables that are still to be filled. */
dpi_profile dpi_profile_over(const dpi_loss_sum *sum, int64_t first, int64_t count, double *deltas,
                             double *slopes);

/* Turns the masses that the caller wrote in `slopes` into the two tables. */
void dpi_profile_integrate(dpi_profile *profile);

/* A reading with no sharpness, and no wrap-around in its slack. */
dpi_reading dpi_profile_bound(const dpi_profile *profile, double epsilon);

/* An estimate of the mass within `radius` of epsilon. */
double dpi_profile_mass_near(const dpi_profile *profile, double epsilon, double radius);

/* `variance` is what rounding has added to the loss. */
dpi_reading dpi_profile_at(const dpi_profile *profile, double epsilon, double variance);

/* The least epsilon, not below 0 or valid_from, whose bound is at most delta; perhaps infinite. */
double dpi_profile_epsilon(const dpi_profile *profile, double delta);

#endif
