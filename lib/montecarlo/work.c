/* The constants were fitted to timings with AVX2, in nanoseconds for each step of one sample. */
#include "montecarlo/work.h"

#include "montecarlo/filter.h"

static const double FOR_EACH_SCHEDULE = 150;

/* A pass slows down as the rows leave the caches. */
static double pass_work(const dpi_model *model) {
    double steps = (double)model->plan->shape.steps;
    return steps * fmin(fmax(log2(steps / 1024) / 3, 1), 3);
}

static double recurrence_work(const dpi_model *model) {
    return pass_work(model) * (0.4 + 0.1 * (double)model->plan->strategy->terms);
}

static double filter_work(const dpi_model *model, double bytes) {
    const uint64_t steps = model->plan->shape.steps;
    if (model->uses_recurrence) {
        return recurrence_work(model);
    }
    double length = (double)dpi_filter_length(steps, model->column.width);
    double blocks = (double)dpi_filter_reach(steps, model->column.width) / (double)steps;
    return pass_work(model) * blocks * bytes * 0.02 * log2(2 * length);
}

/* A product reads a weight, from memory once they pass 4 MB. Tables that leave the range of a
 * double are made again in logarithms, which cannot always be foreseen. */
static double table_work(const dpi_model *model, const dpi_estimator *estimator, double bytes) {
    const dpi_scorer scorer = dpi_model_scorer(model);
    const dpi_shape *shape = &model->plan->shape;
    double exponent = (estimator->order + 1) * shape->rate * (double)shape->steps /
                      (2 * estimator->sigma * estimator->sigma);
    double rarity = scorer.scoring->lattice != NULL ? scorer.scoring->log_rarity(&scorer) : 0;
    double slowdown = fmin(fmax((double)shape->steps * DPI_LANES * bytes / 4e6, 1), 1.5 * bytes);
    double in_logs = rarity / 2 + exponent > 650 ? 1 : model->shares_in_logs[estimator->direction];
    return scorer.scoring->products(&scorer) * (0.1 * slowdown + 8 * in_logs);
}

/* Draws share a table, unless each gathers a long block of its own. */
static double draws_work(const dpi_model *model, double table, double draws) {
    const dpi_scoring *scoring = model->plan->schedule->scoring;
    const dpi_shape *shape = &model->plan->shape;
    if (scoring->lattice == NULL || scoring->lattice(shape).pinned_blocks == 0) {
        return 2 * table * ceil(draws / DPI_DRAWS_AT_ONCE);
    }
    return draws * pass_work(model) * (0.8 + 0.2 * (double)shape->participations);
}

static double columns_work(const dpi_model *model, double schedules) {
    const dpi_shape *shape = &model->plan->shape;
    double held = schedules * shape->rate * (double)shape->steps;
    double passes = !model->overlaps ? 0 : model->most_cross > 0 ? schedules : fmin(schedules, 2);
    return schedules * FOR_EACH_SCHEDULE + held * 40 +
           (model->uses_recurrence
                ? passes * recurrence_work(model)
                : passes * pass_work(model) * 0.3 + held * (double)model->column.width * 0.5);
}

double dpi_sample_work(const dpi_model *model, const dpi_estimator *estimator) {
    const double steps = (double)model->plan->shape.steps;
    const double bytes = estimator->is_single ? sizeof(float) : sizeof(double);
    const bool removes = estimator->direction == DPAMP_DIRECTION_REMOVE;
    const double filter = filter_work(model, bytes);
    const double table = table_work(model, estimator, bytes);
    const double score = filter + pass_work(model) * bytes * 0.06 + table;
    const double normals = steps * (estimator->is_single ? 0.9 : 7);
    const double counts = dpi_model_has_dummies(model) ? 6 * steps : 0;
    double total = normals + score + (estimator->normal.shift > 0 ? normals + 0.3 * steps : counts);
    if (removes && estimator->order > 0) {
        total += 1.5 * (score + filter) + draws_work(model, table, estimator->order);
    }
    if (removes) {
        return total + columns_work(model, estimator->order + 1);
    }
    bool draws = model->most_cross > 0 && !estimator->is_for_tails;
    return total +
           (draws ? draws_work(model, table, DPI_CROSS_DRAWS) + columns_work(model, DPI_CROSS_DRAWS)
                  : FOR_EACH_SCHEDULE);
}
