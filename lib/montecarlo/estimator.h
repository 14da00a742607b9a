/* Estimators of one direction's delta, with their proven range and their rounding charged.
 *
 * A sample is a privacy loss, log L or -log L, and an importance weight. Its value is
 * X = weight (1 - e^(epsilon - loss))+. */
#ifndef DPI_MONTECARLO_ESTIMATOR_H
#define DPI_MONTECARLO_ESTIMATOR_H

#include "montecarlo/model.h"

/* The schedules that the add direction draws, given y, to estimate the cross terms. */
enum {
    DPI_CROSS_DRAWS = 2
};

typedef struct dpi_estimator {
    dpamp_direction direction;
    double sigma;
    double epsilon;
    double order;            /* a - 1, a whole number, or lambda; 0 samples plainly */
    double reference_order;  /* a pilot also wants the values under this one, no larger */
    bool is_single;          /* the precision of the normals, the filter and the exponential */
    bool is_for_tails;       /* takes the cross terms as W, so that the loss is concave in z */
    dpi_dummy_normal normal; /* zeros where counts are drawn: its floor adds to every bound */
    double reference_log_moment;
    double loss_error; /* a computed loss is raised by this, and so is never too low */
    double log_moment; /* log weight + order loss is at most this */
    double range;      /* B, which X never passes */
    double draw_error; /* in total variation, so that E X >= delta - B draw_error */
} dpi_estimator;

/* A tilt of the add direction takes the model's normals, and plain samples take the counts. */
dpi_estimator dpi_estimator_of_order(const dpi_model *model, dpamp_direction direction,
                                     double sigma, double epsilon, double order);

/* Plain samples of the add direction, whose tails Ehrhard's inequality extends. The model must be
 * Gaussian. */
dpi_estimator dpi_estimator_of_tails(const dpi_model *model, double sigma, double epsilon);

/* The one with the least proven range. */
dpi_estimator dpi_estimator_narrowest(const dpi_model *model, dpamp_direction direction,
                                      double sigma, double epsilon);

/* The least range of any order, even one too high to sample, plus its floor. It bounds the
 * direction's delta. */
double dpi_least_range(const dpi_model *model, dpamp_direction direction, double sigma,
                       double epsilon);

/* For the add direction's tilt: g and v, less the cross terms that the half norms leave out. */
typedef struct dpi_shift_moments {
    double expected_norm;
    double mean_norm;
} dpi_shift_moments;

/* The normals act as `shift` squared more on the diagonal of G / sigma^2. */
static inline dpi_shift_moments dpi_shift_moments_of(const dpi_model *model, double sigma,
                                                     double shift) {
    return (dpi_shift_moments){
        model->expected_norm / (sigma * sigma) + shift * shift * model->marginal_sum,
        model->mean_norm / (sigma * sigma) + shift * shift * model->marginal_norm};
}

double dpi_estimator_most_order(const dpi_model *model, dpamp_direction direction);

#endif
