#include "account/montecarlo/estimator.h"

#include "account/montecarlo/filter.h"
#include "account/montecarlo/normals_kernel.h"
#include "base/arithmetic.h"

#include <float.h>
#include <math.h>

static const double MOST_SHIFT = 1e6;

/* No normal from either generator is larger. One from base/gaussian.h lies within NORMAL_ERROR of
 * an exact one, unless the uniform behind its pair is below 2^-50. */
static const double LARGEST_NORMAL = 10.2;
static const double NORMAL_ERROR = 0x1p-25;

/* log A(index / sigma^2), which bounds the normaliser after `index` schedules. */
static double log_normaliser_bound(const dpi_model *model, double sigma, uint64_t index) {
    const dpi_shape *shape = &model->plan->shape;
    double *overlaps = model->scratch;
    for (uint64_t lag = 0; lag < shape->bands; lag++) {
        overlaps[lag] = (double)index * model->autocorrelation[lag] / (sigma * sigma);
    }
    overlaps[0] += (double)index * dpi_dummies_growth(&model->dummies, index);
    return model->plan->schedule->scoring->log_range(shape, overlaps, overlaps + shape->bands);
}

static double log_moment(const dpi_model *model, const dpi_estimator *estimator) {
    double order = estimator->order;
    double sigma = estimator->sigma;
    if (estimator->direction == DPAMP_DIRECTION_REMOVE) {
        double total = 0;
        for (uint64_t index = 1; index <= (uint64_t)order; index++) {
            total += log_normaliser_bound(model, sigma, index);
        }
        return total;
    }
    if (order > 0 && dpi_model_has_dummies(model)) {
        return INFINITY;
    }
    /* By Jensen, log L is at least the mean over S of its exponent. */
    return order * (model->expected_norm + order * model->mean_norm) / (2 * sigma * sigma);
}

/* The largest (1 - e^(epsilon - loss)) e^(-order loss), in logarithms. */
static double log_peak(double order, double epsilon) {
    return dpi_log_peak(order) - order * epsilon;
}

/* Bounds the logarithm of any cell of a scoring table, given that of any weight. */
static double largest_log_cell(const dpi_model *model, double largest_exponent) {
    dpi_scorer scorer = dpi_model_scorer(model);
    return (double)model->most_participations * largest_exponent +
           scorer.scoring->log_rarity(&scorer) + log((double)model->plan->shape.steps) + 1;
}

/* Bounds the error in log L, in each log Z and in the Jensen exponent. A product has at most K
 * weights, each off by the filter's, the normals' and the exponential's errors. A path through a
 * table has at most T + K + b cells, each rounded a few times, at worst as a logarithm. */
static double loss_error(const dpi_model *model, const dpi_estimator *estimator) {
    const dpi_shape *shape = &model->plan->shape;
    double gain = model->coefficient_sum / (estimator->sigma * estimator->sigma);
    double largest_input = LARGEST_NORMAL * estimator->sigma + estimator->order + 1;
    double normal_error =
        dpi_model_has_quick_normals(model) ? DPI_QUICK_NORMAL_ERROR : NORMAL_ERROR;
    double weight_error = gain * (largest_input * dpi_filter_error(shape->steps, shape->bands) +
                                  normal_error * estimator->sigma) +
                          0x1p-36 + 2 * dpi_dummies_draw_error(&model->dummies);
    double largest_exponent = gain * (largest_input + 1) + model->dummies.largest_log_ratio;
    double depth = (double)(shape->steps + model->most_participations + shape->bands);
    return (double)model->most_participations * weight_error +
           16 * DPI_ROUND_OFF * depth * largest_log_cell(model, largest_exponent);
}

/* Each normal, each count of dummies and each step of a schedule may differ from an exact draw. A
 * tilted step is found among T cells, each of whose roundings moves a little probability. */
static double draw_error(const dpi_model *model, const dpi_estimator *estimator) {
    const dpi_shape *shape = &model->plan->shape;
    double picks = 3 + (double)shape->steps * shape->rate;
    if (estimator->direction == DPAMP_DIRECTION_REMOVE) {
        double order = estimator->order;
        double largest_exponent = order * (2 / (estimator->sigma * estimator->sigma) +
                                           dpi_dummies_growth(&model->dummies, (uint64_t)order));
        picks += order * (double)(model->most_participations + 2) *
                 largest_log_cell(model, largest_exponent);
    }
    return (double)shape->steps *
           (8 * DPI_ROUND_OFF * picks + dpi_dummies_draw_error(&model->dummies));
}

dpi_estimator dpi_estimator_of_order(const dpi_model *model, dpamp_direction direction,
                                     double sigma, double epsilon, double order) {
    dpi_estimator estimator = {.direction = direction,
                               .sigma = sigma,
                               .epsilon = epsilon,
                               .order = order,
                               .reference_order = order};
    estimator.loss_error = loss_error(model, &estimator);
    estimator.draw_error = draw_error(model, &estimator);
    /* For each unit of order a sample's weight is raised by two errors and its loss by one, and
     * each may be too high by as much again. The rest covers the rounding of the bound itself. */
    estimator.log_moment =
        log_moment(model, &estimator) * (1 + 1e-9) + order * (6 * estimator.loss_error + 1e-6);
    estimator.range = fmax(exp(estimator.log_moment + log_peak(order, epsilon)), DBL_MIN);
    return estimator;
}

double dpi_estimator_most_order(const dpi_model *model, dpamp_direction direction) {
    return direction == DPAMP_DIRECTION_REMOVE ? (double)model->most_order : MOST_SHIFT;
}

/* In both directions log B is convex in the order. */
static double best_remove_order(const dpi_model *model, double sigma, double epsilon) {
    double order = 0;
    while (order < (double)model->most_order &&
           log_normaliser_bound(model, sigma, (uint64_t)order + 1) + log_peak(order + 1, epsilon) <
               log_peak(order, epsilon)) {
        order++;
    }
    return order;
}

static double best_add_order(const dpi_model *model, double sigma, double epsilon) {
    double low = 0;
    double high = dpi_model_has_dummies(model) ? 0 : MOST_SHIFT;
    while (high - low > 1e-4) {
        double order = (low + high) / 2;
        double growth = (model->expected_norm / 2 + order * model->mean_norm) / (sigma * sigma);
        *(growth - log1p(1 / order) < epsilon ? &low : &high) = order;
    }
    return low;
}

dpi_estimator dpi_estimator_narrowest(const dpi_model *model, dpamp_direction direction,
                                      double sigma, double epsilon) {
    double order = direction == DPAMP_DIRECTION_REMOVE ? best_remove_order(model, sigma, epsilon)
                                                       : best_add_order(model, sigma, epsilon);
    dpi_estimator tilted = dpi_estimator_of_order(model, direction, sigma, epsilon, order);
    return tilted.range < 1 ? tilted : dpi_estimator_of_order(model, direction, sigma, epsilon, 0);
}
