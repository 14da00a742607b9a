#include "montecarlo/rounding.h"

#include "montecarlo/filter.h"
#include "montecarlo/normals_kernel.h"
#include "numeric/arithmetic.h"

/* No normal from either generator is larger. One from random/gaussian.h lies within NORMAL_ERROR of
 * an exact one, unless the uniform behind its pair is below 2^-50. */
static const double LARGEST_NORMAL = 10.2;
static const double NORMAL_ERROR = 0x1p-25;

/* A 1-Lipschitz function of normals, such as their norm, passes its mean by this with probability
 * below exp(-9^2 / 2) < 2^-58. */
static const double NORM_MARGIN = 9;

/* Over sigma. Beyond it the charge for single precision would begin to show in the answer. */
static const double MOST_SINGLE_ERROR = 0x1p-8;

/* Bounds the logarithm of any cell of a scoring table, given that of any weight. */
static double largest_log_cell(const dpi_model *model, double largest_exponent) {
    dpi_scorer scorer = dpi_model_scorer(model);
    return (double)model->most_participations * largest_exponent +
           scorer.scoring->log_rarity(&scorer) + log((double)model->plan->shape.steps) + 1;
}

/* Bounds an entry of C 1_S. */
static double largest_shift(const dpi_model *model) {
    return model->overlaps ? dpi_model_most_norm(model) : 1;
}

/* Bounds an entry of y. */
static double largest_input(const dpi_model *model, const dpi_estimator *estimator) {
    return LARGEST_NORMAL * estimator->sigma + estimator->order * largest_shift(model) +
           largest_shift(model);
}

/* Bounds what the normal that stands for a count adds to an exponent. */
static double largest_dummy_term(const dpi_model *model, const dpi_estimator *estimator) {
    const double shift = estimator->normal.shift;
    return shift * (LARGEST_NORMAL + shift * (0.5 + estimator->order * model->largest_marginal));
}

static double largest_observed_exponent(const dpi_model *model, const dpi_estimator *estimator) {
    double gain = model->coefficient_sum / (estimator->sigma * estimator->sigma);
    return gain * (largest_input(model, estimator) + 2 * model->largest_half_norm) +
           model->dummies.largest_log_ratio + largest_dummy_term(model, estimator);
}

/* Bounds the error in the logarithm of a weight, which is (C'y / sigma) / sigma - offset.
 *
 * The coefficients have norm 1 at most. So `norm` bounds that of y / sigma in a block of the
 * transform, or for the recurrence an entry of C'|y| / sigma. Each term of an entry is rounded as
 * it is made, and as it and later ones are added. Scaling and subtracting round either term of the
 * exponent three times at most, and adding a normal for the count rounds it twice more. */
static double weight_error(const dpi_model *model, const dpi_estimator *estimator) {
    const uint64_t steps = model->plan->shape.steps;
    const double sigma = estimator->sigma;
    const bool is_single = estimator->is_single;
    const bool removes = estimator->direction == DPAMP_DIRECTION_REMOVE;
    const uint64_t length = dpi_filter_length(steps, model->column.width);
    double round_off = is_single ? DPI_SINGLE_ROUND_OFF : DPI_ROUND_OFF;
    double schedules = removes ? estimator->order + 1 : 0;
    double noise =
        model->uses_recurrence ? model->coefficient_sum : sqrt((double)dpi_smaller(length, steps));
    double norm = noise + NORM_MARGIN + schedules * dpi_model_most_norm(model) / sigma;
    double offset = (model->largest_half_norm +
                     (removes ? 0 : estimator->order * model->largest_mean_overlap)) /
                    (sigma * sigma);
    double filter_error = model->uses_recurrence ? 0 : dpi_filter_error(length, round_off);
    double normal_error = is_single ? DPI_SINGLE_NORMAL_ERROR : NORMAL_ERROR;
    double filtered =
        (filter_error + (schedules + 2) * round_off) * norm + normal_error * model->coefficient_sum;
    double largest_exponent = norm / sigma + offset + largest_dummy_term(model, estimator);
    double roundings = estimator->normal.shift > 0 ? 5 : 3;
    return filtered / sigma + estimator->normal.shift * normal_error +
           roundings * round_off * largest_exponent +
           dpi_weight_error(is_single, largest_exponent) +
           2 * dpi_dummies_draw_error(&model->dummies);
}

/* What only overlapping columns, or a model summed by transforms, add to the error in a loss.
 *
 * An entry of a schedule's C 1_S errs by `entry`, which reaches an exponent through C' and the
 * schedule's cross terms through half its squared norm. A weight holds up to three cross terms for
 * each unit of order, and is charged two errors for each, so they count twice. */
static double overlap_error(const dpi_model *model, const dpi_estimator *estimator) {
    const double most = (double)model->most_participations;
    const double sum = model->coefficient_sum;
    const double norm = dpi_model_most_norm(model);
    double sums = 2 * ((double)model->plan->shape.steps + most + 4) * DPI_ROUND_OFF;
    double entry = model->spread_error + 2 * (most + 2) * DPI_ROUND_OFF * norm;
    double exponent = model->spread_error * largest_input(model, estimator) +
                      (estimator->order + 1) * entry * sum;
    double cross = 2 * most * sum * entry + sums * norm * norm;
    double total = model->overlaps ? most * exponent + 2 * cross : 0;
    return (total + estimator->order * model->mean_error) / (estimator->sigma * estimator->sigma);
}

/* Bounds the error in log L, in each log Z and in the Jensen exponent. A product has at most K
 * weights. A path through a table has at most T + K + b cells, each rounded a few times, at worst
 * as a logarithm; that term also covers the model's sums of as many products as C is wide. */
double dpi_loss_error(const dpi_model *model, const dpi_estimator *estimator) {
    const dpi_shape *shape = &model->plan->shape;
    uint64_t reach =
        model->plan->schedule->period != NULL || model->column.width > shape->separation
            ? model->column.width
            : shape->separation;
    double depth = (double)(shape->steps + model->most_participations + reach);
    return (double)model->most_participations * weight_error(model, estimator) +
           16 * DPI_ROUND_OFF * depth *
               largest_log_cell(model, largest_observed_exponent(model, estimator)) +
           overlap_error(model, estimator);
}

bool dpi_is_single_enough(const dpi_model *model, double sigma) {
    dpi_estimator plain = {.direction = DPAMP_DIRECTION_REMOVE, .sigma = sigma, .is_single = true};
    return dpi_loss_error(model, &plain) <= MOST_SINGLE_ERROR / sigma;
}

/* Each normal, each count of dummies and each step of a schedule may differ from an exact draw, and
 * each block's or step's normals may pass their norm. A tilted step is found among T cells, each of
 * whose roundings moves a little probability. */
double dpi_draw_error(const dpi_model *model, const dpi_estimator *estimator) {
    const dpi_shape *shape = &model->plan->shape;
    const double walked = (double)(model->most_participations + 2);
    double picks = 3 + (estimator->normal.shift > 0) + (double)shape->steps * shape->rate;
    if (estimator->direction == DPAMP_DIRECTION_REMOVE) {
        double order = estimator->order;
        double largest_overlap = fmax(2, largest_shift(model));
        double largest_exponent = order * (largest_overlap / (estimator->sigma * estimator->sigma) +
                                           dpi_dummies_growth(&model->dummies, (uint64_t)order));
        picks += order * walked * largest_log_cell(model, largest_exponent);
    } else if (model->most_cross > 0) {
        picks += DPI_CROSS_DRAWS * walked *
                 largest_log_cell(model, largest_observed_exponent(model, estimator));
    }
    return (double)shape->steps *
           (8 * DPI_ROUND_OFF * picks + dpi_dummies_draw_error(&model->dummies));
}
