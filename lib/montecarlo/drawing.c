#include "montecarlo/drawing.h"

#include "montecarlo/columns.h"
#include "numeric/arithmetic.h"

uint64_t dpi_drawing_period(const dpi_drawing *state, size_t schedule) {
    const dpi_schedule *law = state->model->plan->schedule;
    bool is_plain = schedule == 0 && state->estimator->direction == DPAMP_DIRECTION_REMOVE;
    return is_plain && law->period != NULL ? law->period(state->shape) : state->shape->steps;
}

/* Only the cross terms need a pass for each schedule. */
static void add_drawn(dpi_drawing *state, size_t count) {
    dpi_workspace *workspace = state->workspace;
    dpi_lanes *means = dpi_drawing_keeps_means(state) ? workspace->means : workspace->normals;
    const bool removes = state->estimator->direction == DPAMP_DIRECTION_REMOVE;
    const size_t together = state->model->most_cross > 0 ? 1 : count;
    for (size_t end = state->schedules + count; state->schedules < end;
         state->schedules += together) {
        const size_t first = state->schedules;
        dpi_schedules added = {&workspace->drawn[first], together,
                               dpi_drawing_period(state, first)};
        dpi_columns_add(state->source, workspace, added, removes ? means : NULL,
                        &state->crosses[first]);
    }
}

void dpi_drawing_add_plain(dpi_drawing *state) {
    const dpi_schedule *schedule = state->model->plan->schedule;
    dpi_drawn *drawn = state->workspace->drawn;
    for (int lane = 0; lane < DPI_LANES; lane++) {
        drawn->counts[lane] = schedule->draw(state->shape, 0, &state->stream, drawn->steps[lane]);
    }
    add_drawn(state, 1);
}

void dpi_drawing_score(dpi_drawing *state, const dpi_lanes *factors, double *log_scores) {
    dpi_workspace *workspace = state->workspace;
    dpi_score(&workspace->scorer, dpi_drawing_exponents(state), factors, log_scores);
    state->was_in_logs |= workspace->scorer.in_logs;
}

void dpi_drawing_add_tilted(dpi_drawing *state, size_t count) {
    const dpi_scorer *scorer = &state->workspace->scorer;
    dpi_drawn *drawn = state->workspace->drawn + state->schedules;
    for (size_t first = 0; first < count; first += DPI_DRAWS_AT_ONCE) {
        scorer->scoring->tilted_draw(scorer, &state->stream, drawn + first,
                                     dpi_smaller(count - first, DPI_DRAWS_AT_ONCE));
    }
    add_drawn(state, count);
}
