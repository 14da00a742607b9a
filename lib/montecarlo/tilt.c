#include "montecarlo/tilt.h"

#include "montecarlo/columns.h"
#include "numeric/arithmetic.h"

/* Gives each step the factor for its number of visits so far. */
static void set_factors(const dpi_drawing *state, const double *by_visits) {
    dpi_workspace *workspace = state->workspace;
    for (uint64_t step = 0; workspace->factors != NULL && step < state->shape->steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            workspace->factors[step].at[lane] = by_visits[workspace->visits[step][lane]];
        }
    }
}

/* For the exponents `power` G n / sigma^2. */
static dpi_filter_input overlaps_with_drawn(const dpi_drawing *state, double power) {
    return (dpi_filter_input){.values = state->workspace->means,
                              .offsets = state->source->zeros,
                              .scale = power / state->estimator->sigma};
}

/* How one schedule meets all the others. */
typedef struct meetings {
    double overlap;     /* the sum of its g_ij */
    double shared;      /* their visits to its steps, counted only with dummies */
    double log_moments; /* its share of the sum of log m_{n_t} */
} meetings;

/* The exponents hold G n / sigma^2, which includes the schedule's own squared norm. */
static meetings meetings_of(const dpi_drawing *state, size_t schedule, int lane) {
    const dpi_workspace *workspace = state->workspace;
    const dpi_drawn *drawn = &workspace->drawn[schedule];
    const dpi_rows exponents = dpi_drawing_exponents(state);
    const uint64_t period = dpi_drawing_period(state, schedule);
    const double twice_precision = 2 / (state->estimator->sigma * state->estimator->sigma);
    meetings met = {.overlap = -2 * state->crosses[schedule].at[lane]};
    for (size_t i = 0; i < drawn->counts[lane]; i++) {
        for (uint64_t t = drawn->steps[lane][i]; t < state->shape->steps; t += period) {
            met.overlap +=
                dpi_rows_at(exponents, t, lane) - twice_precision * state->model->half_norms[t];
            if (workspace->visits != NULL) {
                const uint8_t visits = workspace->visits[t][lane];
                met.shared += visits - 1;
                met.log_moments += state->model->dummies.log_moments[visits] / visits;
            }
        }
    }
    return met;
}

/* The target over the mean of the a proposals, one with each schedule at the centre. By the
 * inequality of the means this is at most 0, whatever the rounding in the overlaps. */
static double log_target_over_stars(const dpi_drawing *state, double growth, int lane) {
    const double power = (double)state->schedules / 2;
    double log_target = 0;
    double log_stars = -INFINITY;
    for (size_t centre = 0; centre < state->schedules; centre++) {
        meetings met = meetings_of(state, centre, lane);
        log_target += met.overlap / 2 + met.log_moments;
        log_stars = dpi_log_add(log_stars, power * (met.overlap + growth * met.shared));
    }
    return log_target - log_stars + log((double)state->schedules);
}

/* Since log m_n <= growth n (n - 1) / 2, the dummies act like `growth` more on G's diagonal. */
void dpi_tilt_as_star(dpi_drawing *state, double *log_weights) {
    const double order = state->estimator->order;
    const double power = (order + 1) / 2;
    const double growth = dpi_dummies_growth(&state->model->dummies, (uint64_t)order);
    double log_normalisers[DPI_LANES];
    set_factors(state, (const double[]){1, exp(power * growth)});
    dpi_columns_filter(state->source, state->workspace, overlaps_with_drawn(state, power));
    dpi_drawing_score(state, state->workspace->factors, log_normalisers);
    dpi_drawing_add_tilted(state, (size_t)order);
    dpi_columns_filter(state->source, state->workspace, overlaps_with_drawn(state, 1));
    for (int lane = 0; lane < DPI_LANES; lane++) {
        log_weights[lane] +=
            order * log_normalisers[lane] + log_target_over_stars(state, growth, lane);
    }
}
