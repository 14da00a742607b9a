#include "strategy/minimize.h"

enum {
    HISTORY = 20 /* of L-BFGS, whose default takes about 20 MB */
};

typedef struct descent {
    const dpi_minimizer *task;
    nlopt_opt optimizer;
    int trials;
    bool has_ended;
    dpamp_status status;
} descent;

/* A line search may go on for a few trials after it is told to stop. */
static double try_point(unsigned count, const double *point, double *gradient, void *user) {
    (void)count;
    descent *state = user;
    double value = 0;
    if (!state->has_ended) {
        state->status = state->task->loss(state->task->user, point, gradient, &value);
        state->trials++;
        state->has_ended = state->status != DPAMP_OK || dpi_wants_stop(state->task->context);
    }
    if (state->has_ended) {
        nlopt_force_stop(state->optimizer);
    }
    return value;
}

static nlopt_result run(descent *state, double *point) {
    const dpi_minimizer *task = state->task;
    nlopt_opt optimizer = state->optimizer;
    const bool has_moves = task->first_move > 0;
    const nlopt_result settings[] = {
        nlopt_set_min_objective(optimizer, try_point, state),
        nlopt_set_lower_bounds1(optimizer, task->least),
        nlopt_set_upper_bounds1(optimizer, task->most),
        has_moves ? nlopt_set_initial_step1(optimizer, task->first_move) : NLOPT_SUCCESS,
        has_moves ? nlopt_set_xtol_abs1(optimizer, task->last_move) : NLOPT_SUCCESS,
        nlopt_set_ftol_rel(optimizer, task->tolerance),
        nlopt_set_vector_storage(optimizer, HISTORY),
        nlopt_set_maxeval(optimizer, task->most_trials),
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (settings[i] < 0) {
            return settings[i];
        }
    }
    double reached = 0;
    return nlopt_optimize(optimizer, point, &reached);
}

/* Once it has begun, NLopt also reports as a failure that rounding left no way down. */
dpamp_status dpi_minimize(const dpi_minimizer *task, double *point) {
    descent state = {.task = task, .optimizer = nlopt_create(task->algorithm, task->count)};
    nlopt_result outcome = state.optimizer != NULL ? run(&state, point) : NLOPT_OUT_OF_MEMORY;
    nlopt_destroy(state.optimizer);
    DPI_TRY(state.status);
    if (outcome == NLOPT_OUT_OF_MEMORY) {
        return DPI_FAIL(DPAMP_OUT_OF_MEMORY, "", "could not allocate memory for NLopt");
    }
    if (outcome == NLOPT_INVALID_ARGS || state.trials == 0) {
        return DPI_FAIL(DPAMP_INTERNAL, "",
                        "NLopt refused the method %s, with the code %d: this build of NLopt may "
                        "lack it",
                        nlopt_algorithm_to_string(task->algorithm), (int)outcome);
    }
    return DPAMP_OK;
}
