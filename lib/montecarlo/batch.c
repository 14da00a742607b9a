#include "montecarlo/batch.h"

#include "montecarlo/batch_kernel.h"
#include "montecarlo/columns.h"
#include "montecarlo/normals_kernel.h"
#include "montecarlo/tilt.h"
#include "numeric/arithmetic.h"
#include "random/gaussian.h"

#include <string.h>

/* Each batch owns this many blocks of its stream: more than it can use within the limits. */
static const uint64_t BLOCKS_PER_BATCH = UINT64_C(1) << 28;

static uint64_t normal_groups(const dpi_model *model) {
    return (model->plan->shape.steps - 1) / DPI_NORMALS_GROUP + 1;
}

/* log(L1 / L0). The tables give L0, which leaves the cross terms out. Given y the schedules drawn
 * are in proportion to its terms, so L1 = L0 mean exp(-cross) is unbiased for L. */
static double log_discount(const dpi_drawing *state, int lane) {
    if (state->model->most_cross == 0) {
        return 0;
    }
    double log_sum = -INFINITY;
    for (size_t schedule = 0; schedule < state->schedules; schedule++) {
        log_sum = dpi_log_add(log_sum, -state->crosses[schedule].at[lane]);
    }
    return log_sum - log((double)state->schedules);
}

static void clear_from(const dpi_drawing *state, dpi_lanes *rows, uint64_t first) {
    size_t bytes = dpi_row_bytes(state->estimator->is_single);
    memset((char *)rows + first * bytes, 0, (state->source->reach - first) * bytes);
}

static void draw_normals(const dpi_drawing *state, const dpamp_key *key) {
    const dpi_sample_source *source = state->source;
    dpi_lanes *normals = state->workspace->normals;
    uint64_t groups = normal_groups(state->model);
    if (state->estimator->is_single) {
        DPI_DISPATCH(source->isa, dpi_sample_normals)
        (key, state->stream.nonce, state->index * groups, groups, (dpi_single_lanes *)normals);
    } else {
        uint64_t count = groups * DPI_NORMALS_GROUP * DPI_LANES;
        dpi_gaussian_fill(source->isa, key, state->stream.nonce, state->index * count, count,
                          (double *)normals);
    }
    clear_from(state, normals, state->shape->steps);
}

static void draw_counts(dpi_drawing *state) {
    dpi_workspace *workspace = state->workspace;
    for (uint64_t step = 0; workspace->factors != NULL && step < state->shape->steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            workspace->factors[step].at[lane] = dpi_dummies_draw(
                &state->model->dummies, workspace->visits[step][lane], &state->stream);
        }
    }
}

/* The noise is spent, so its rows take the normals. The offsets hold the rest of their terms. */
static void add_dummy_normals(const dpi_drawing *state) {
    draw_normals(state, &state->source->dummies_key);
    DPI_DISPATCH(state->source->isa, dpi_rows_add)
    ((dpi_rows){state->workspace->normals, state->estimator->is_single}, state->shape->steps,
     state->estimator->normal.shift, dpi_drawing_exponents(state));
}

/* Draws the dummies, and writes log L0. */
static void observe(dpi_drawing *state, double *log_ratios) {
    dpi_workspace *workspace = state->workspace;
    dpi_filter_input input = {.values = workspace->normals,
                              .means = dpi_drawing_keeps_means(state) ? workspace->means : NULL,
                              .offsets = state->source->offsets,
                              .scale = 1 / state->estimator->sigma};
    dpi_columns_filter(state->source, workspace, input);
    if (state->estimator->normal.shift > 0) {
        add_dummy_normals(state);
        dpi_drawing_score(state, NULL, log_ratios);
    } else {
        draw_counts(state);
        dpi_drawing_score(state, workspace->factors, log_ratios);
    }
}

/* The weight is L1 L0^-a times the tilt's weight and each schedule's exp(cross). A pilot guesses
 * that the reference order would fall as far short of its bound, for each unit of order. */
static void draw_remove(dpi_drawing *state, dpi_sample_batch *batch) {
    const dpi_estimator *estimator = state->estimator;
    if (dpi_drawing_keeps_means(state)) {
        clear_from(state, state->workspace->means, 0);
        dpi_drawing_add_plain(state);
        dpi_tilt_as_star(state, batch->log_weights);
        draw_normals(
            state, &state->source
                        ->normals_key); /* only now, because the tilt's weights used their memory */
    } else {
        draw_normals(state, &state->source->normals_key);
        dpi_drawing_add_plain(state);
    }
    observe(state, batch->losses);
    const double reference_share = estimator->reference_order / fmax(estimator->order, 1);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        const double discount = log_discount(state, lane);
        double cross = discount;
        for (size_t schedule = 0; schedule < state->schedules; schedule++) {
            cross += state->crosses[schedule].at[lane];
        }
        double shortfall = estimator->log_moment - batch->log_weights[lane] - cross;
        batch->log_reference_weights[lane] = estimator->reference_log_moment -
                                             reference_share * shortfall -
                                             estimator->reference_order * batch->losses[lane];
        batch->log_weights[lane] += cross - estimator->order * batch->losses[lane];
        batch->losses[lane] += discount;
    }
}

/* The weight is exp(lambda mu.y / sigma^2 + lambda^2 v / 2), and the mean of the exponents over S
 * is mu.y / sigma^2 less half the expected norm. */
static double log_shift_weight(const dpi_drawing *state, double order, double mean_exponent) {
    const dpi_shift_moments moments =
        dpi_shift_moments_of(state->model, state->estimator->sigma, state->estimator->normal.shift);
    return order * (mean_exponent + (moments.expected_norm + order * moments.mean_norm) / 2);
}

/* Turns log L0 into log L1, or into the lower bound log L0 - W that the tails need. */
static void discount_add(dpi_drawing *state, double *log_ratios) {
    const dpi_estimator *estimator = state->estimator;
    if (!estimator->is_for_tails) {
        dpi_drawing_add_tilted(state, DPI_CROSS_DRAWS);
    }
    for (int lane = 0; lane < DPI_LANES; lane++) {
        log_ratios[lane] += estimator->is_for_tails
                                ? -state->model->most_cross / (estimator->sigma * estimator->sigma)
                                : log_discount(state, lane);
    }
}

static void draw_add(dpi_drawing *state, dpi_sample_batch *batch) {
    const dpi_estimator *estimator = state->estimator;
    draw_normals(state, &state->source->normals_key);
    observe(state, batch->losses);
    if (state->model->most_cross > 0) {
        discount_add(state, batch->losses);
    }
    dpi_lanes exponent = {{0}};
    if (estimator->order > 0) {
        DPI_DISPATCH(state->source->isa, dpi_rows_dot)
        (dpi_drawing_exponents(state), state->model->marginals, state->shape->steps, &exponent);
    }
    for (int lane = 0; lane < DPI_LANES; lane++) {
        batch->losses[lane] = -batch->losses[lane];
        batch->log_weights[lane] = log_shift_weight(state, estimator->order, exponent.at[lane]);
        batch->log_reference_weights[lane] =
            log_shift_weight(state, estimator->reference_order, exponent.at[lane]);
    }
}

dpi_sample_batch dpi_sample_batch_draw(const dpi_sample_source *source, dpi_workspace *workspace,
                                       uint64_t stream, uint64_t index) {
    const dpi_estimator *estimator = &source->estimator;
    dpi_drawing state = {.source = source,
                         .model = &source->model,
                         .shape = &source->model.plan->shape,
                         .workspace = workspace,
                         .estimator = estimator,
                         .index = index};
    dpi_stream_open(&state.stream, &source->draws_key, stream, index * BLOCKS_PER_BATCH);
    if (workspace->visits != NULL) {
        memset(workspace->visits, 0, state.shape->steps * sizeof *workspace->visits);
    }
    dpi_sample_batch batch = {0};
    (estimator->direction == DPAMP_DIRECTION_REMOVE ? draw_remove : draw_add)(&state, &batch);
    /* X is not monotone in L, so each of its factors is raised by its own error. For each unit of
     * order those are a draw's exponent and log L0. A star's overlaps add a errors in all. */
    const bool is_star = estimator->direction == DPAMP_DIRECTION_REMOVE;
    const double errors =
        is_star ? fmin(3 * estimator->order + 1, 4 * estimator->order) : 2 * estimator->order;
    for (int lane = 0; lane < DPI_LANES; lane++) {
        batch.losses[lane] += estimator->loss_error;
        batch.log_weights[lane] += errors * estimator->loss_error;
    }
    batch.was_in_logs = state.was_in_logs;
    return batch;
}
