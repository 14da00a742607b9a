#include "account/montecarlo/batch.h"

#include "account/montecarlo/normals_kernel.h"
#include "base/gaussian.h"
#include "base/memory.h"

#include <string.h>

/* Each batch owns this many blocks of its stream: more than it can use within the limits. */
static const uint64_t BLOCKS_PER_BATCH = UINT64_C(1) << 28;

/* Rounded up to whole groups of normals. */
static uint64_t padded_steps(const dpi_model *model) {
    uint64_t group =
        dpi_model_has_quick_normals(model) ? DPI_NORMALS_GROUP : DPI_GAUSSIAN_GROUP / DPI_LANES;
    return (model->plan->shape.steps + group - 1) / group * group;
}

static uint64_t scoring_cells(const dpi_model *model) {
    dpi_scorer scorer = dpi_model_scorer(model);
    return scorer.scoring->cells(&scorer, model->most_order > 0);
}

static uint64_t workspace_rows(const dpi_model *model) {
    const dpi_shape *shape = &model->plan->shape;
    uint64_t dummy_rows = padded_steps(model) + padded_steps(model) / sizeof(double) + 1;
    return 3 * padded_steps(model) + dpi_filter_size(shape->steps, shape->bands) +
           scoring_cells(model) + (dpi_model_has_dummies(model) ? dummy_rows : 0) +
           model->most_participations;
}

double dpi_workspace_bytes(const dpi_model *model) {
    return (double)workspace_rows(model) * sizeof(dpi_lanes);
}

dpamp_status dpi_workspace_prepare(dpi_workspace *workspace, const dpi_source *source) {
    const dpi_model *model = &source->model;
    uint64_t steps = padded_steps(model);
    *workspace = (dpi_workspace){.scorer = dpi_model_scorer(model),
                                 .means = DPI_NEW(dpi_lanes, workspace_rows(model))};
    if (workspace->means == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    workspace->normals = workspace->means + steps;
    workspace->exponents = workspace->normals + steps;
    workspace->transform = workspace->exponents + steps;
    workspace->scorer.isa = source->isa;
    /* The normals are spent before the weights are made, and less memory stays in the cache. */
    workspace->scorer.weights = workspace->normals;
    workspace->scorer.cells = workspace->transform + source->filter.size;
    dpi_lanes *rest = workspace->scorer.cells + scoring_cells(model);
    for (uint64_t lane = 0; lane < DPI_LANES; lane++) {
        workspace->drawn.steps[lane] = (uint32_t *)rest + lane * model->most_participations;
    }
    if (dpi_model_has_dummies(model)) {
        workspace->factors = rest + model->most_participations;
        workspace->visits = (uint8_t(*)[DPI_LANES])(workspace->factors + steps);
    }
    return DPAMP_OK;
}

void dpi_workspace_release(dpi_workspace *workspace) {
    dpi_free(workspace->means);
}

/* One batch in the making. */
typedef struct drawing {
    const dpi_source *source;
    const dpi_model *model;
    const dpi_shape *shape;
    dpi_workspace *workspace;
    const dpi_estimator *estimator;
    uint64_t index;
    dpi_stream stream;
} drawing;

/* Only a tilt needs the means apart from the noise. Otherwise they go into the normals, over sigma,
 * which spares two passes over memory. */
static bool keeps_means(const drawing *state) {
    return state->estimator->direction == DPAMP_DIRECTION_REMOVE && state->estimator->order > 0;
}

static void take_part(const drawing *state, int lane, uint64_t step) {
    const double *coefficients = state->model->plan->strategy->coefficients;
    double scale = keeps_means(state) ? 1 : 1 / state->estimator->sigma;
    dpi_lanes *means =
        (keeps_means(state) ? state->workspace->means : state->workspace->normals) + step;
    uint64_t left = state->shape->steps - step;
    uint64_t length = left < state->shape->bands ? left : state->shape->bands;
    for (uint64_t i = 0; i < length; i++) {
        means[i].at[lane] += scale * coefficients[i];
    }
    if (state->workspace->visits != NULL) {
        state->workspace->visits[step][lane]++;
    }
}

/* The drawn steps recur every `period` steps. */
static void add_drawn(const drawing *state, uint64_t period) {
    const dpi_drawn *drawn = &state->workspace->drawn;
    for (int lane = 0; lane < DPI_LANES; lane++) {
        for (size_t i = 0; i < drawn->counts[lane]; i++) {
            for (uint64_t step = drawn->steps[lane][i]; step < state->shape->steps;
                 step += period) {
                take_part(state, lane, step);
            }
        }
    }
}

/* The first schedule comes from the very function that draws a run's batches. */
static void add_plain_schedule(drawing *state) {
    const dpi_schedule *schedule = state->model->plan->schedule;
    dpi_drawn *drawn = &state->workspace->drawn;
    for (int lane = 0; lane < DPI_LANES; lane++) {
        drawn->counts[lane] = schedule->draw(state->shape, 0, &state->stream, drawn->steps[lane]);
    }
    add_drawn(state,
              schedule->period != NULL ? schedule->period(state->shape) : state->shape->steps);
}

/* Scores exp((C'y - offsets) / sigma^2) times the factors. */
static void score(const drawing *state, dpi_filter_input input, double *log_scores) {
    dpi_workspace *workspace = state->workspace;
    input.common = state->model->mean;
    input.scale = 1 / (state->estimator->sigma * state->estimator->sigma);
    DPI_DISPATCH(state->source->isa, dpi_filter_apply)
    (&state->source->filter, &input, workspace->transform, workspace->exponents);
    dpi_score(&workspace->scorer, workspace->exponents, workspace->factors, log_scores);
}

static void add_tilted_schedule(drawing *state, double *log_normalisers) {
    dpi_workspace *workspace = state->workspace;
    for (uint64_t step = 0; workspace->factors != NULL && step < state->shape->steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            workspace->factors[step].at[lane] =
                state->model->dummies.moment_ratios[workspace->visits[step][lane]];
        }
    }
    score(state, (dpi_filter_input){.values = workspace->means, .gain = 1}, log_normalisers);
    workspace->scorer.scoring->tilted_draw(&workspace->scorer, &state->stream, &workspace->drawn);
    add_drawn(state, state->shape->steps);
}

static void draw_normals(const drawing *state) {
    const dpi_source *source = state->source;
    dpi_lanes *normals = state->workspace->normals;
    uint64_t steps = padded_steps(state->model);
    if (dpi_model_has_quick_normals(state->model)) {
        uint64_t groups = steps / DPI_NORMALS_GROUP;
        DPI_DISPATCH(source->isa, dpi_sample_normals)
        (&source->normals_key, state->stream.nonce, state->index * groups, groups, normals);
    } else {
        dpi_gaussian_fill(source->isa, &source->normals_key, state->stream.nonce,
                          state->index * steps * DPI_LANES, steps * DPI_LANES, (double *)normals);
    }
}

/* Draws the dummies, and writes log L for the normals plus `shift` times the mean output. */
static void observe(drawing *state, double shift, double *log_ratios) {
    dpi_workspace *workspace = state->workspace;
    for (uint64_t step = 0; workspace->factors != NULL && step < state->shape->steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            workspace->factors[step].at[lane] = dpi_dummies_draw(
                &state->model->dummies, workspace->visits[step][lane], &state->stream);
        }
    }
    dpi_filter_input input = {.values = workspace->normals,
                              .gain = state->estimator->sigma,
                              .means = keeps_means(state) ? workspace->means : NULL,
                              .shift = shift,
                              .offsets = state->model->half_norms};
    score(state, input, log_ratios);
}

/* The weight is L^-order times the normalisers. */
static void draw_remove(drawing *state, dpi_batch *batch) {
    const dpi_estimator *estimator = state->estimator;
    if (keeps_means(state)) {
        memset(state->workspace->means, 0, state->shape->steps * sizeof(dpi_lanes));
    } else {
        draw_normals(state);
    }
    add_plain_schedule(state);
    for (uint64_t tilt = 1; tilt <= (uint64_t)estimator->order; tilt++) {
        double log_normalisers[DPI_LANES];
        add_tilted_schedule(state, log_normalisers);
        for (int lane = 0; lane < DPI_LANES; lane++) {
            batch->log_weights[lane] += log_normalisers[lane];
        }
        if (tilt == (uint64_t)estimator->reference_order) {
            memcpy(batch->log_reference_weights, batch->log_weights, sizeof batch->log_weights);
        }
    }
    if (keeps_means(state)) {
        draw_normals(state); /* only now, because the tilts' weights used their memory */
    }
    observe(state, 0, batch->losses);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        batch->log_weights[lane] -= estimator->order * batch->losses[lane];
        batch->log_reference_weights[lane] -= estimator->reference_order * batch->losses[lane];
    }
}

/* The weight is exp(lambda mu.y / sigma^2 + lambda^2 v / 2), and the mean of the exponents over S
 * is mu.y / sigma^2 - g / 2. */
static double log_shift_weight(const drawing *state, double order, double mean_exponent) {
    double variance = state->estimator->sigma * state->estimator->sigma;
    const dpi_model *model = state->model;
    return order *
           (mean_exponent + (model->expected_norm + order * model->mean_norm) / (2 * variance));
}

static void draw_add(drawing *state, dpi_batch *batch) {
    const dpi_estimator *estimator = state->estimator;
    draw_normals(state);
    observe(state, -estimator->order, batch->losses);
    dpi_lanes exponent = {{0}};
    if (estimator->order > 0) {
        DPI_DISPATCH(state->source->isa, dpi_lanes_dot)
        (state->workspace->exponents, state->model->marginals, state->shape->steps, &exponent);
    }
    for (int lane = 0; lane < DPI_LANES; lane++) {
        batch->losses[lane] = -batch->losses[lane];
        batch->log_weights[lane] = log_shift_weight(state, estimator->order, exponent.at[lane]);
        batch->log_reference_weights[lane] =
            log_shift_weight(state, estimator->reference_order, exponent.at[lane]);
    }
}

dpi_batch dpi_batch_draw(const dpi_source *source, dpi_workspace *workspace,
                         const dpi_estimator *estimator, uint64_t stream, uint64_t index) {
    drawing state = {.source = source,
                     .model = &source->model,
                     .shape = &source->model.plan->shape,
                     .workspace = workspace,
                     .estimator = estimator,
                     .index = index};
    dpi_stream_open(&state.stream, &source->draws_key, stream, index * BLOCKS_PER_BATCH);
    if (workspace->visits != NULL) {
        memset(workspace->visits, 0, state.shape->steps * sizeof *workspace->visits);
    }
    dpi_batch batch = {0};
    (estimator->direction == DPAMP_DIRECTION_REMOVE ? draw_remove : draw_add)(&state, &batch);
    /* X is not monotone in L, so each of its factors is raised by its own error. */
    for (int lane = 0; lane < DPI_LANES; lane++) {
        batch.losses[lane] += estimator->loss_error;
        batch.log_weights[lane] += 2 * estimator->order * estimator->loss_error;
    }
    return batch;
}
