#include "search/fit.h"

#include "base/limits.h"
#include "base/memory.h"
#include "strategy/minimize.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_TRIALS_PER_KNOB = 15,
    MOST_TRIALS_PER_KNOB = 40,
    LEAST_MINIATURE_SPAN = 64
};

static const double FIRST_MOVE = 0.3;
static const double LAST_MOVE = 0.004;

/* Keeps the tails of c and rho far from subnormal numbers, which are slow. */
static const double FLOOR = 1e-100;

/* For a preset: what fits a few buffers to convergence at 1e5 steps. */
static const double PRESET_WORK = 2e9;

typedef struct workspace {
    const dpi_fit *fit;
    dpamp_strategy *strategy;
    double *series;
} workspace;

static void release(const workspace *space) {
    dpamp_strategy_free(space->strategy);
    dpi_free(space->series);
}

/* Release it even if this fails. */
static dpamp_status prepare(workspace *space, const dpi_fit *fit) {
    *space = (workspace){.fit = fit, .series = DPI_NEW(double, fit->proxy.steps)};
    if (space->series == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    return dpi_strategy_create(fit->form.tuning->family, 2 * fit->form.terms, &space->strategy);
}

static dpamp_status set_knobs(const workspace *space, const double *knobs, bool is_typed) {
    dpi_noise_form form = space->fit->form;
    space->strategy->terms = 0;
    form.tuning->write(form.terms, knobs, is_typed, space->strategy);
    return form.tuning->family->settle(space->strategy);
}

static void reverse_and_scale(double *series, uint64_t count, double factor) {
    for (uint64_t early = 0; 2 * early < count; early++) {
        double first = series[early];
        series[early] = factor * series[count - 1 - early];
        series[count - 1 - early] = factor * first;
    }
}

/* Leaves rho = C'c / |c|^2 in the series, and returns |c|^2. Read backwards, C' is C. */
static double autocorrelate(const workspace *space) {
    const dpi_tuning *tuning = space->fit->form.tuning;
    uint64_t steps = space->fit->proxy.steps;
    double *series = space->series;
    for (uint64_t t = 0; t < steps; t++) {
        series[t] = t == 0 ? 1 : FLOOR;
    }
    tuning->multiply(space->strategy, steps, series);
    reverse_and_scale(series, steps, 1);
    tuning->multiply(space->strategy, steps, series);
    double square_norm = series[steps - 1];
    reverse_and_scale(series, steps, 1 / square_norm);
    return square_norm;
}

static double product_of(const workspace *space) {
    const dpi_fit *fit = space->fit;
    uint64_t steps = fit->proxy.steps;
    double square_norm = autocorrelate(space);
    double sigma = dpi_proxy_sigma(&fit->proxy, space->series);
    for (uint64_t t = 0; t < steps; t++) {
        space->series[t] = 1;
    }
    space->strategy->family->solve(space->strategy, steps, space->series);
    return sigma *
           sqrt(square_norm * dpi_workload_squares(fit->workload, steps, space->series).mean);
}

typedef struct descent {
    const dpamp_context *context;
    workspace space;
    dpi_fit *fit;
    int trials;
    int most_trials;
} descent;

// NOLINTNEXTLINE(readability-non-const-parameter): other losses write a gradient
static dpamp_status loss(void *user, const double *knobs, double *gradient, double *value) {
    (void)gradient;
    descent *state = user;
    DPI_TRY(dpi_report_progress(state->context, "fitting the noise",
                                fmin((double)state->trials / state->most_trials, 1)));
    DPI_TRY(set_knobs(&state->space, knobs, false));
    double error = product_of(&state->space);
    state->trials++;
    if (error < state->fit->error) {
        state->fit->error = error;
        memcpy(state->fit->knobs, knobs, state->fit->knob_count * sizeof *knobs);
    }
    *value = log(error);
    return DPAMP_OK;
}

/* However BOBYQA ends, the best point that it saw is a valid strategy. It needs two knobs, and a
 * single tap leaves the second unused. */
static dpamp_status descend(descent *state) {
    dpi_fit *fit = state->fit;
    dpi_minimizer task = {.context = state->context,
                          .algorithm = NLOPT_LN_BOBYQA,
                          .count = fit->knob_count < 2 ? 2 : fit->knob_count,
                          .least = fit->form.tuning->least_knob,
                          .most = log(16 * (double)fit->proxy.steps),
                          .first_move = FIRST_MOVE,
                          .last_move = LAST_MOVE,
                          .most_trials = state->most_trials,
                          .loss = loss,
                          .user = state};
    double point[DPI_MOST_KNOBS];
    for (unsigned i = 0; i < task.count; i++) {
        point[i] = fmin(fmax(fit->knobs[i], task.least), task.most);
    }
    return dpi_minimize(&task, point);
}

static double trial_work(const dpi_fit *fit) {
    double for_each_step = 15 + 4 * (double)fit->form.terms;
    return for_each_step * (double)fit->proxy.steps + (fit->proxy.is_sampled ? 4e4 : 5e3);
}

/* Goes on from the fit's knobs. */
static dpamp_status improve(const dpamp_context *context, double most_work, dpi_fit *fit) {
    double trials = fmin(most_work / trial_work(fit), MOST_TRIALS_PER_KNOB * fit->knob_count);
    /* BOBYQA gains nothing until it has tried each knob both ways. */
    descent state = {.context = context,
                     .fit = fit,
                     .most_trials = trials >= 3 * fit->knob_count ? (int)trials : 1};
    fit->error = INFINITY;
    dpamp_status status = prepare(&state.space, fit);
    status = status == DPAMP_OK ? descend(&state) : status;
    release(&state.space);
    fit->work += state.trials * trial_work(fit);
    return status;
}

/* Times from the span on are multiplied by `stretch`, and those near one step stay. */
static void stretch_knobs(const dpi_fit *fit, double stretch, double *knobs) {
    double log_span = log(dpi_proxy_span(&fit->proxy));
    for (unsigned i = 0; i < fit->knob_count; i++) {
        double moved = fit->knobs[i] + log(stretch) * fmin(fit->knobs[i] / log_span, 1);
        knobs[i] = fmax(moved, fit->form.tuning->least_knob);
    }
}

static void guess(dpi_fit *fit) {
    fit->knob_count =
        fit->form.tuning->start(fit->form.terms, dpi_proxy_span(&fit->proxy), fit->knobs);
    fit->work = 0;
}

/* Where the run is much longer than its span, the whole stretch cancels too much of the noise. */
static dpamp_status enlarge(const dpamp_context *context, const dpi_fit *miniature, dpi_fit *fit) {
    double stretch = dpi_proxy_span(&fit->proxy) / dpi_proxy_span(&miniature->proxy);
    fit->error = INFINITY;
    for (int fifths = 5; fifths > 1; fifths--) {
        dpi_fit trial = *fit;
        stretch_knobs(miniature, pow(stretch, fifths / 5.0), trial.knobs);
        DPI_TRY(improve(context, 0, &trial));
        fit->work = trial.work;
        if (trial.error >= fit->error) {
            break;
        }
        *fit = trial;
    }
    return DPAMP_OK;
}

/* A run that is too long for many trials starts from the fit to a shorter one of its shape. */
static dpamp_status start_from_miniature(const dpamp_context *context, double most_work,
                                         dpi_fit *fit) {
    double span = dpi_proxy_span(&fit->proxy);
    double shrink = fmin(USUAL_TRIALS_PER_KNOB * fit->knob_count * trial_work(fit) / most_work,
                         span / LEAST_MINIATURE_SPAN);
    if (shrink <= 2) {
        return DPAMP_OK;
    }
    dpi_fit miniature = *fit;
    miniature.proxy.steps = (uint64_t)ceil((double)fit->proxy.steps / shrink);
    miniature.proxy.separation = (uint64_t)ceil((double)fit->proxy.separation / shrink);
    guess(&miniature);
    DPI_TRY(improve(context, most_work, &miniature));
    fit->work = miniature.work;
    return enlarge(context, &miniature, fit);
}

dpamp_status dpi_fit_run(const dpamp_context *context, double most_work, dpi_fit *fit) {
    DPI_TRY(
        dpi_check_memory(context, "fitting the noise", (double)fit->proxy.steps * sizeof(double)));
    guess(fit);
    DPI_TRY(start_from_miniature(context, most_work / 2, fit));
    return improve(context, most_work - fit->work, fit);
}

dpamp_status dpi_fit_strategy(const dpi_fit *fit, double stretch, dpamp_strategy **strategy,
                              double *proxy_sigma) {
    double knobs[DPI_MOST_KNOBS];
    stretch_knobs(fit, stretch, knobs);
    workspace space;
    dpamp_status status = prepare(&space, fit);
    status = status == DPAMP_OK ? set_knobs(&space, knobs, true) : status;
    if (status == DPAMP_OK) {
        autocorrelate(&space);
        *proxy_sigma = dpi_proxy_sigma(&fit->proxy, space.series);
        status = dpi_strategy_copy(space.strategy, strategy);
    }
    release(&space);
    return status;
}

dpamp_status dpamp_strategy_optimize_blt(const dpamp_context *context, uint64_t steps,
                                         uint64_t participations, uint64_t buffers,
                                         dpamp_strategy **strategy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(strategy);
    DPI_TRY(dpi_check_count("steps", steps, 1, DPI_MAX_UNBANDED_STEPS));
    DPI_TRY(dpi_check_count("buffers", buffers, 1, DPI_MOST_TUNED_TERMS));
    if (participations < 1 || participations > steps) {
        return DPI_FAIL(DPAMP_INVALID, "participations",
                        "participations is %" PRIu64 ", but must be from 1 to the %" PRIu64
                        " steps",
                        participations, steps);
    }
    dpamp_context settled = dpi_context_or_default(context);
    dpi_fit fit = {.form = {&dpi_tuning_buffers, buffers},
                   .proxy = {.steps = steps,
                             .participations = (double)participations,
                             .separation = steps / participations}};
    double unused = 0;
    DPI_TRY(dpi_fit_run(&settled, PRESET_WORK, &fit));
    return dpi_fit_strategy(&fit, 1, strategy, &unused);
}
