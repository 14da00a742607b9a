#include "montecarlo/source.h"

#include "base/memory.h"

uint64_t dpi_sample_source_reach(const dpi_model *model) {
    uint64_t steps = model->plan->shape.steps;
    return model->uses_recurrence ? steps : dpi_filter_reach(steps, model->column.width);
}

dpamp_status dpi_sample_source_prepare(dpi_sample_source *source) {
    const dpi_column *column = &source->model.column;
    const uint64_t reach = dpi_sample_source_reach(&source->model);
    if (!source->model.uses_recurrence) {
        DPI_TRY(dpi_filter_prepare(&source->filter, column->entries, column->width,
                                   source->model.plan->shape.steps));
    }
    double *arrays = DPI_NEW(double, column->width + 2 * reach);
    if (arrays == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    source->reach = reach;
    source->column = arrays;
    source->offsets = arrays + column->width;
    source->zeros = arrays + column->width + reach;
    return DPAMP_OK;
}

void dpi_sample_source_release(dpi_sample_source *source) {
    dpi_free(source->column);
    dpi_filter_release(&source->filter);
    dpi_model_release(&source->model);
}

/* The add direction's shift of y by -lambda mu moves C'y by a constant. The normals for the
 * counts move likewise, by -lambda m E 1_S. */
void dpi_sample_source_aim(dpi_sample_source *source, const dpi_estimator *estimator) {
    const dpi_model *model = &source->model;
    const dpi_shape *shape = &model->plan->shape;
    const double sigma = estimator->sigma;
    const double shift = estimator->direction == DPAMP_DIRECTION_ADD ? estimator->order : 0;
    const double dummy_variance = estimator->normal.shift * estimator->normal.shift;
    source->estimator = *estimator;
    for (uint64_t i = 0; i < model->column.width; i++) {
        dpi_set_entry(source->column, estimator->is_single, i, model->column.entries[i] / sigma);
    }
    for (uint64_t step = 0; step < source->reach; step++) {
        double drop = 0;
        if (step < shape->steps) {
            drop =
                (model->half_norms[step] + shift * model->mean_overlaps[step]) / (sigma * sigma) +
                dummy_variance * (0.5 + shift * model->marginals[step]);
        }
        dpi_set_entry(source->offsets, estimator->is_single, step, -drop);
    }
}
