#include "montecarlo/estimator.h"

#include "montecarlo/rounding.h"
#include "numeric/arithmetic.h"

#include <float.h>
#include <math.h>

static const double MOST_SHIFT = 1e6;
static const double MOST_UNSAMPLED_ORDER = 1e4;

/* log A(power / sigma^2), with the dummies' moments of up to `order` + 1 schedules. */
static double log_normaliser_bound(const dpi_model *model, double sigma, double power,
                                   double order) {
    const uint64_t width = model->column.width;
    const double scale = power / (sigma * sigma);
    double *by_lag = model->scratch;
    for (uint64_t lag = 0; lag < width; lag++) {
        by_lag[lag] = scale * model->autocorrelation[lag];
    }
    by_lag[0] += power * dpi_dummies_growth(&model->dummies, (uint64_t)order);
    return model->plan->schedule->scoring->log_range(&model->plan->shape,
                                                     (dpi_overlaps){by_lag, width, by_lag + width});
}

/* Bounds log mean exp(-c_i) + mean c_i for cross terms c_i from 0 to W, by Hoeffding's lemma. */
static double most_jensen_gap(const dpi_model *model, double sigma) {
    double most = model->most_cross / (sigma * sigma);
    return fmin(most, most * most / 8);
}

/* g and v. */
static dpi_shift_moments with_cross_terms(const dpi_model *model, double sigma) {
    dpi_shift_moments moments = dpi_shift_moments_of(model, sigma, model->normal.shift);
    moments.expected_norm += 2 * model->most_cross / (sigma * sigma);
    return moments;
}

/* Bounds the logarithm of a tilt's weight: see tilt.h. */
static double log_tilt_bound(const dpi_model *model, double sigma, double order) {
    if (order == 0) {
        return 0;
    }
    return (order + 1) * most_jensen_gap(model, sigma) +
           order * log_normaliser_bound(model, sigma, (order + 1) / 2, order);
}

static double log_moment(const dpi_model *model, const dpi_estimator *estimator) {
    double order = estimator->order;
    double sigma = estimator->sigma;
    if (estimator->direction == DPAMP_DIRECTION_REMOVE) {
        return log_tilt_bound(model, sigma, order);
    }
    if (order > 0 && !dpi_model_is_gaussian(model)) {
        return INFINITY;
    }
    /* By Jensen, log L is at least the mean over S of its exponent, less W. */
    const dpi_shift_moments moments = with_cross_terms(model, sigma);
    return order * (moments.expected_norm + order * moments.mean_norm) / 2;
}

/* The largest (1 - e^(epsilon - loss)) e^(-order loss), in logarithms. */
static double log_peak(double order, double epsilon) {
    return dpi_log_peak(order) - order * epsilon;
}

/* Fills in the errors and the range. */
static dpi_estimator proven(const dpi_model *model, dpi_estimator estimator) {
    const double order = estimator.order;
    if (estimator.direction == DPAMP_DIRECTION_ADD && (order > 0 || estimator.is_for_tails)) {
        estimator.normal = model->normal;
    }
    estimator.loss_error = dpi_loss_error(model, &estimator);
    estimator.draw_error = dpi_draw_error(model, &estimator);
    /* For each unit of order a sample's weight is raised by up to four errors and its loss by one,
     * and a normaliser may be too high by one. In the add direction the weight is
     * raised by two, and the rest may be too high by three. The last term covers the rounding of
     * the bound itself. */
    estimator.log_moment =
        log_moment(model, &estimator) * (1 + 1e-9) + order * (6 * estimator.loss_error + 1e-6);
    double range = exp(estimator.log_moment + log_peak(order, estimator.epsilon));
    estimator.range = isnan(range) ? INFINITY : fmax(range, DBL_MIN); /* fmax would drop a NaN */
    estimator.reference_order = order;
    estimator.reference_log_moment = estimator.log_moment;
    return estimator;
}

dpi_estimator dpi_estimator_of_order(const dpi_model *model, dpamp_direction direction,
                                     double sigma, double epsilon, double order) {
    return proven(model, (dpi_estimator){direction, sigma, epsilon, order,
                                         .is_single = dpi_is_single_enough(model, sigma)});
}

dpi_estimator dpi_estimator_of_tails(const dpi_model *model, double sigma, double epsilon) {
    return proven(model, (dpi_estimator){DPAMP_DIRECTION_ADD, sigma, epsilon,
                                         .is_single = dpi_is_single_enough(model, sigma),
                                         .is_for_tails = true});
}

double dpi_estimator_most_order(const dpi_model *model, dpamp_direction direction) {
    return direction == DPAMP_DIRECTION_REMOVE ? (double)model->most_order : MOST_SHIFT;
}

static bool next_order_is_narrower(const dpi_model *model, double sigma, double epsilon,
                                   double order) {
    return log_tilt_bound(model, sigma, order + 1) + log_peak(order + 1, epsilon) <
           log_tilt_bound(model, sigma, order) + log_peak(order, epsilon);
}

/* In both directions log B is convex in the order. Low orders are the common ones. */
static double best_remove_order(const dpi_model *model, double sigma, double epsilon, double most) {
    double low = 0;
    double high = most;
    while (low < high) {
        double order = fmin(floor((low + high) / 2), 2 * low + 3);
        if (next_order_is_narrower(model, sigma, epsilon, order)) {
            low = order + 1;
        } else {
            high = order;
        }
    }
    return low;
}

static double best_add_order(const dpi_model *model, double sigma, double epsilon) {
    double low = 0;
    double high = dpi_model_is_gaussian(model) ? MOST_SHIFT : 0;
    const dpi_shift_moments moments = with_cross_terms(model, sigma);
    while (high - low > 1e-4) {
        double order = (low + high) / 2;
        double growth = moments.expected_norm / 2 + order * moments.mean_norm;
        *(growth - log1p(1 / order) < epsilon ? &low : &high) = order;
    }
    return low;
}

dpi_estimator dpi_estimator_narrowest(const dpi_model *model, dpamp_direction direction,
                                      double sigma, double epsilon) {
    double order = direction == DPAMP_DIRECTION_REMOVE
                       ? best_remove_order(model, sigma, epsilon, (double)model->most_order)
                       : best_add_order(model, sigma, epsilon);
    dpi_estimator tilted = dpi_estimator_of_order(model, direction, sigma, epsilon, order);
    return tilted.range < 1 ? tilted : dpi_estimator_of_order(model, direction, sigma, epsilon, 0);
}

double dpi_least_range(const dpi_model *model, dpamp_direction direction, double sigma,
                       double epsilon) {
    double most =
        dpi_model_has_dummies(model) ? (double)model->dummies.powers - 2 : MOST_UNSAMPLED_ORDER;
    double order = direction == DPAMP_DIRECTION_REMOVE
                       ? best_remove_order(model, sigma, epsilon, most)
                       : best_add_order(model, sigma, epsilon);
    const dpi_estimator estimator =
        proven(model, (dpi_estimator){direction, sigma, epsilon, order, .is_single = false});
    return fmin(estimator.range + estimator.normal.floor, 1);
}
