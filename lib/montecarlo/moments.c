#include "montecarlo/moments.h"

#include "numeric/arithmetic.h"
#include "strategy/gram.h"

/* Saved tallies depend on the bits of the direct sums, so they serve wherever they are affordable.
 */
static bool is_summed_directly(const dpi_model *model) {
    return !model->overlaps && model->plan->shape.steps * model->column.width <= UINT64_C(1) << 31;
}

uint64_t dpi_moments_values(const dpi_model *model) {
    return is_summed_directly(model) ? 0 : 5 * (model->plan->shape.steps + model->column.width);
}

static void sum_directly(dpi_model *model) {
    const double *entries = model->column.entries;
    const uint64_t steps = model->plan->shape.steps;
    const uint64_t width = model->column.width;
    for (uint64_t step = 0; step < steps; step++) {
        for (uint64_t i = 0; i < width && step + i < steps; i++) {
            model->mean[step + i] += entries[i] * model->marginals[step];
        }
    }
    for (uint64_t step = 0; step < steps; step++) {
        double overlap = 0;
        for (uint64_t i = 0; i < width && step + i < steps; i++) {
            overlap += entries[i] * model->mean[step + i];
        }
        model->mean_overlaps[step] = overlap;
    }
    for (uint64_t i = 0; i < width; i++) {
        for (uint64_t lag = 0; i + lag < width; lag++) {
            model->autocorrelation[lag] += entries[i] * entries[i + lag];
        }
    }
}

static void write_reversed(const double *series, uint64_t count, double *reversed) {
    for (uint64_t i = 0; i < count; i++) {
        reversed[i] = series[count - 1 - i];
    }
}

/* Read backwards, Cx is C'x. An error in the mean reaches an overlap times the coefficients' sum,
 * and the norm twice that, over at most K participations. */
static dpamp_status sum_by_transforms(dpi_model *model) {
    const dpi_column *column = &model->column;
    const uint64_t steps = model->plan->shape.steps;
    double *backwards = model->mean_overlaps;
    double errors[2];
    write_reversed(model->marginals, steps, backwards);
    DPI_TRY(dpi_correlate_series(column->entries, column->width, backwards, steps, backwards,
                                 &errors[0]));
    write_reversed(backwards, steps, model->mean);
    DPI_TRY(dpi_correlate_series(column->entries, column->width, model->mean, steps,
                                 model->mean_overlaps, &errors[1]));
    model->mean_error =
        (double)model->most_participations * (errors[1] + 2 * model->coefficient_sum * errors[0]) +
        (double)steps * errors[0] * errors[0];
    return dpi_gram_autocorrelation(column, model->autocorrelation);
}

static void fill_half_norms(dpi_model *model) {
    const double *entries = model->column.entries;
    const uint64_t steps = model->plan->shape.steps;
    double norm = 0;
    for (uint64_t i = 0; i < steps; i++) {
        norm += i < model->column.width ? entries[i] * entries[i] : 0;
        model->half_norms[steps - 1 - i] = norm / 2;
    }
}

/* Each class has one schedule, so its cross terms can go with its first step. C 1_S for class r is
 * that of class 0, cut r steps short. The array for the mean is not yet in use. */
static void fold_cross_terms(dpi_model *model, uint64_t period) {
    const uint64_t steps = model->plan->shape.steps;
    double *shifts = model->mean;
    double norm = 0;
    for (uint64_t t = 0; t < steps; t++) {
        shifts[t] = (t < model->column.width ? model->column.entries[t] : 0) +
                    (t >= period ? shifts[t - period] : 0);
        norm += shifts[t] * shifts[t];
        uint64_t first = steps - 1 - t;
        if (first < period) {
            model->half_norms[first] = norm / 2;
            for (uint64_t later = first + period; later < steps; later += period) {
                model->half_norms[first] -= model->half_norms[later];
            }
        }
    }
}

dpamp_status dpi_moments_fill(dpi_model *model) {
    const dpi_shape *shape = &model->plan->shape;
    const bool repeats = model->plan->schedule->period != NULL;
    for (uint64_t i = 0; i < model->column.width; i++) {
        model->coefficient_sum += model->column.entries[i];
    }
    fill_half_norms(model);
    if (model->overlaps && repeats) {
        fold_cross_terms(model, shape->separation);
    }
    if (is_summed_directly(model)) {
        sum_directly(model);
    } else {
        DPI_TRY(sum_by_transforms(model));
    }
    if (model->overlaps && !repeats) {
        model->most_cross = dpi_gram_most_cross(model->autocorrelation, model->column.width,
                                                shape->separation, model->most_participations);
    }
    model->largest_half_norm = 0.5;
    for (uint64_t step = 0; step < shape->steps; step++) {
        model->expected_norm += 2 * model->half_norms[step] * model->marginals[step];
        model->mean_norm += model->mean[step] * model->mean[step];
        model->marginal_sum += model->marginals[step];
        model->marginal_norm += model->marginals[step] * model->marginals[step];
        model->largest_marginal = fmax(model->largest_marginal, model->marginals[step]);
        model->largest_mean_overlap = fmax(model->largest_mean_overlap, model->mean_overlaps[step]);
        model->largest_half_norm = fmax(model->largest_half_norm, model->half_norms[step]);
    }
    return DPAMP_OK;
}
