#include "montecarlo/columns.h"

#include "montecarlo/batch_kernel.h"
#include "numeric/arithmetic.h"

/* Stands for 0 in the recurrence, which then never decays to subnormals. It is far below the error
 * that is charged for each entry. */
static const double FLOOR = 0x1p-80;

typedef struct addition {
    const dpi_sample_source *source;
    dpi_workspace *workspace;
    dpi_lanes *sums;
    dpi_lanes half_norms; /* over each lane's steps so far */
} addition;

static void add_column(dpi_rows rows, const void *column, uint64_t length, int lane) {
    if (rows.is_single) {
#pragma GCC unroll 4
        for (uint64_t i = 0; i < length; i++) {
            ((dpi_single_lanes *)rows.first)[i].at[lane] += ((const float *)column)[i];
        }
    } else {
        for (uint64_t i = 0; i < length; i++) {
            ((dpi_lanes *)rows.first)[i].at[lane] += ((const double *)column)[i];
        }
    }
}

/* Columns that overlap are first summed apart, since their norm gives the cross terms. */
static void take_part(addition *state, int lane, uint64_t step) {
    const dpi_sample_source *source = state->source;
    const dpi_model *model = &source->model;
    dpi_lanes *own = state->workspace->transform + (model->overlaps ? step : 0);
    uint64_t length = dpi_smaller(model->plan->shape.steps - step, model->column.width);
    if (model->uses_recurrence) {
        own->at[lane] += 1 / model->column.norm;
    } else if (model->overlaps) {
        add_column((dpi_rows){own, false}, model->column.entries, length, lane);
    } else {
        add_column(dpi_rows_from((dpi_rows){state->sums, source->estimator.is_single}, step),
                   source->column, length, lane);
    }
    state->half_norms.at[lane] += model->half_norms[step];
    if (state->workspace->visits != NULL && state->sums != NULL) {
        state->workspace->visits[step][lane]++;
    }
}

/* The lanes' i-th steps tend to lie near each other, so they are taken together. */
static void take_all_parts(addition *state, const dpi_drawn *drawn, uint64_t period) {
    const uint64_t steps = state->source->model.plan->shape.steps;
    size_t most = 0;
    for (int lane = 0; lane < DPI_LANES; lane++) {
        most = drawn->counts[lane] > most ? drawn->counts[lane] : most;
    }
    for (size_t i = 0; i < most; i++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            if (i >= drawn->counts[lane]) {
                continue;
            }
            for (uint64_t step = drawn->steps[lane][i]; step < steps; step += period) {
                take_part(state, lane, step);
            }
        }
    }
}

void dpi_columns_add(const dpi_sample_source *source, dpi_workspace *workspace,
                     dpi_schedules schedules, dpi_lanes *sums, dpi_lanes *cross) {
    const dpi_model *model = &source->model;
    const dpamp_strategy *strategy = model->plan->strategy;
    const uint64_t steps = model->plan->shape.steps;
    const double sigma = source->estimator.sigma;
    addition state = {.source = source, .workspace = workspace, .sums = sums};
    *cross = (dpi_lanes){{0}};
    dpi_lanes *own = workspace->transform;
    if (model->overlaps) {
        DPI_DISPATCH(source->isa, dpi_rows_fill)
        (own, steps, model->uses_recurrence ? FLOOR / model->column.norm : 0);
    }
    for (size_t i = 0; i < schedules.count; i++) {
        take_all_parts(&state, &schedules.drawn[i], schedules.period);
    }
    if (!model->overlaps) {
        return;
    }
    if (model->uses_recurrence) {
        strategy->family->spread(source->isa, strategy, (dpi_series){own, 1, steps});
    }
    dpi_lanes squares;
    DPI_DISPATCH(source->isa, dpi_rows_absorb)
    (own, steps, 1 / sigma, (dpi_rows){sums, source->estimator.is_single}, &squares);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        double left_out = squares.at[lane] / 2 - state.half_norms.at[lane];
        cross->at[lane] = fmin(fmax(left_out, 0), model->most_cross) / (sigma * sigma);
    }
}

void dpi_columns_filter(const dpi_sample_source *source, dpi_workspace *workspace,
                        dpi_filter_input input) {
    const dpi_model *model = &source->model;
    const bool is_single = source->estimator.is_single;
    if (!model->uses_recurrence) {
        (is_single ? DPI_DISPATCH(source->isa, dpi_filter_singles)
                   : DPI_DISPATCH(source->isa, dpi_filter_doubles))(
            &source->filter, &input, workspace->transform, workspace->exponents);
        return;
    }
    const dpamp_strategy *strategy = model->plan->strategy;
    const uint64_t steps = model->plan->shape.steps;
    dpi_lanes *series = workspace->transform;
    input.scale /= model->column.norm;
    DPI_DISPATCH(source->isa, dpi_rows_load)(&input, is_single, steps, series);
    strategy->family->spread(source->isa, strategy, (dpi_series){series + steps - 1, -1, steps});
    DPI_DISPATCH(source->isa, dpi_rows_store)
    (series, &input, steps, (dpi_rows){workspace->exponents, is_single});
}
