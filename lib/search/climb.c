/* Coordinate descent. The first coordinate, the size, is the number of bands or else the
 * separation. The second is the tail. The best decay of bands falls about as 1 / bands, so their
 * product is the tail. For taps and buffers it stretches what the fit found. The dummies, if the
 * search chooses them, are guessed once for the whole climb. */
#include "search/climb.h"

#include "numeric/arithmetic.h"
#include "search/dummies.h"

#include <math.h>

/* Past a few hundred bands, the best decay no longer falls. */
static const double FIRST_BANDED_TAIL = 2.56;
static const double LEAST_FIRST_DECAY = 0.01;

/* Optimising bands gains less than this, and may take this share of the budget. */
static const double OPTIMIZING_GAIN = 1.25;
static const double OPTIMIZING_SHARE = 0.05;

enum {
    MOST_MOVES = 16,
    MOST_SIZES_SCANNED = 1024
};

typedef struct spot {
    uint64_t size;
    double tail; /* 0 for the optimised bands */
} spot;

typedef struct climb {
    dpi_optimizer *optimizer;
    const dpi_schedule *schedule;
    dpi_noise_form form;
    dpi_count_law dummies;
    dpi_rating rating;
    uint64_t least_size;
    uint64_t most_size;
    spot best;
    dpi_candidate *leader; /* NULL until one is rated */
    bool was_cut_short;
} climb;

static bool is_banded(const climb *state) {
    return state->form.tuning == NULL;
}

static dpi_design design_of_size(const climb *state, uint64_t size) {
    dpi_design design = {state->schedule, state->form, state->optimizer->search->separation,
                         DPI_NO_DECAY,    1,           state->dummies};
    if (is_banded(state)) {
        design.form.terms = size;
    } else if (state->schedule->period == NULL) {
        design.separation = size;
    }
    return design;
}

/* Leaves `*size` as it is if the schedule refuses `wanted`. */
static dpamp_status take_if_allowed(const climb *state, uint64_t wanted, uint64_t *size) {
    dpi_shape shape;
    dpamp_status status = dpi_design_shape(state->optimizer, design_of_size(state, wanted), &shape);
    *size = status == DPAMP_OK ? wanted : *size;
    return dpi_search_pass_over(&state->optimizer->state, status);
}

/* The allowed size nearest to `wanted`, from `least` to `most`; 0 if none is found. */
static dpamp_status find_allowed(const climb *state, double wanted, uint64_t least, uint64_t most,
                                 uint64_t *size) {
    least = least > state->least_size ? least : state->least_size;
    most = dpi_smaller(most, state->most_size);
    *size = 0;
    if (least > most) {
        return DPAMP_OK;
    }
    uint64_t middle = (uint64_t)fmax((double)least, fmin(round(wanted), (double)most));
    for (uint64_t away = 0; *size == 0 && away <= dpi_smaller(most - least, MOST_SIZES_SCANNED);
         away++) {
        if (middle + away <= most) {
            DPI_TRY(take_if_allowed(state, middle + away, size));
        }
        if (*size == 0 && away > 0 && middle >= least + away) {
            DPI_TRY(take_if_allowed(state, middle - away, size));
        }
    }
    return *size == 0 ? take_if_allowed(state, least, size) : DPAMP_OK;
}

/* Where the PLD is tight, sigma does not depend on the coefficients of bands, and the fit of taps
 * and buffers knows how it depends on them. A decay has two digits, so that it can be typed. */
static dpamp_status design_at(const climb *state, spot place, dpi_design *design) {
    *design = design_of_size(state, place.size);
    dpi_shape shape;
    DPI_TRY(dpi_design_shape(state->optimizer, *design, &shape));
    bool is_sampled = dpi_is_sampled(state->schedule, &shape);
    if (!is_banded(state)) {
        design->stretch = is_sampled ? dpi_to_digits(place.tail, 2) : 1;
    } else if (place.tail > 0 &&
               (is_sampled || dpi_optimizer_bands_work(state->optimizer, place.size) >
                                  state->optimizer->fit_allowance)) {
        design->decay = dpi_to_digits(place.tail / (double)place.size, 2);
    }
    return DPAMP_OK;
}

static double least_error(const climb *state) {
    return state->leader != NULL ? dpi_candidate_rmse(state->leader) : INFINITY;
}

/* Gives the error there, which is infinite if the design is refused. */
static dpamp_status visit(climb *state, spot place, double *error) {
    dpi_candidate *tried = NULL;
    dpi_design design;
    if (place.size > 0) {
        DPI_TRY(design_at(state, place, &design));
        DPI_TRY(dpi_optimizer_try(state->optimizer, design, &state->rating, &tried));
    }
    *error = tried != NULL ? dpi_candidate_rmse(tried) : INFINITY;
    if (tried != NULL && (state->leader == NULL || *error < least_error(state))) {
        state->best = place;
        state->leader = tried;
    }
    return DPAMP_OK;
}

static bool must_end(climb *state) {
    state->was_cut_short |= dpi_search_must_end(&state->optimizer->state, state->rating.allowance);
    return state->was_cut_short;
}

static bool is_forecast(const climb *state) {
    return state->leader != NULL && state->leader->result.kind == DPAMP_KIND_ESTIMATE;
}

static dpamp_status with_size_times(const climb *state, double factor, spot *place) {
    *place = state->best;
    double wanted = (double)place->size * factor;
    wanted = is_banded(state) ? wanted : dpi_to_digits(wanted, 2);
    return factor > 1 ? find_allowed(state, wanted, place->size + 1, UINT64_MAX, &place->size)
                      : find_allowed(state, wanted, 1, place->size - 1, &place->size);
}

static dpamp_status with_tail_times(const climb *state, double factor, spot *place) {
    *place = (spot){state->best.size, state->best.tail * factor};
    return DPAMP_OK;
}

/* The share by which the vertex of the parabola through three errors lies below the middle one. */
static double gain_between(double behind, double middle, double ahead) {
    double rises = behind + ahead - 2 * middle;
    return isinf(rises) ? INFINITY : pow(behind - ahead, 2) / (8 * fmax(rises, 1e-300) * middle);
}

/* Moves by `factor` while that helps, or by its inverse if it did not. Says whether finer moves
 * are worth their pilots. Half of the least gain goes to each coordinate. */
static dpamp_status descend(climb *state, dpamp_status (*move)(const climb *, double, spot *),
                            double factor, bool *may_gain) {
    double behind = INFINITY;
    double ahead = INFINITY;
    bool may_turn = true;
    for (int moves = 0; moves < MOST_MOVES && !must_end(state); moves++) {
        const double middle = least_error(state);
        spot place;
        DPI_TRY(move(state, factor, &place));
        DPI_TRY(visit(state, place, &ahead));
        if (ahead >= middle && !may_turn) {
            break;
        }
        if (ahead < middle && ahead > middle * (1 - DPI_LEAST_GAIN / 2) && is_forecast(state)) {
            *may_gain = false;
            return DPAMP_OK;
        }
        factor = ahead < middle ? factor : 1 / factor;
        behind = fmax(ahead, middle);
        may_turn = false;
    }
    *may_gain =
        !is_forecast(state) || gain_between(behind, least_error(state), ahead) > DPI_LEAST_GAIN / 2;
    return DPAMP_OK;
}

static void set_sizes(climb *state) {
    const dpamp_search *search = state->optimizer->search;
    uint64_t steps = search->base->shape.steps;
    if (is_banded(state)) {
        uint64_t held =
            dpi_search_wants_only_bands(search) ? steps : 1 + search->state_bytes / sizeof(double);
        state->least_size = search->least_bands;
        state->most_size = dpi_smaller(dpi_smaller(search->most_bands, steps), held);
    } else if (search->separation > 0) {
        state->least_size = state->most_size = search->separation;
    } else {
        /* Without Monte Carlo accounting, correlation between adjacent participations never pays.
         */
        state->least_size = state->schedule->scoring != NULL ? 1 : 2;
        state->most_size = steps;
    }
}

/* The separation changes nothing if a record takes part once, or if its steps repeat. */
static bool has_one_size(const climb *state) {
    const dpi_schedule *schedule = state->schedule;
    return !is_banded(state) && state->leader != NULL &&
           (schedule->period != NULL ||
            (schedule->scoring != NULL && schedule->has_exact_participations &&
             schedule->most_participations(&state->leader->plan->shape) == 1));
}

static dpamp_status improve(climb *state) {
    if (has_one_size(state)) {
        state->least_size = state->most_size = state->best.size;
    }
    double factor = is_banded(state) || state->schedule->scoring == NULL ? 2 : M_SQRT2;
    bool size_may_gain = false;
    bool tail_may_gain = false;
    DPI_TRY(descend(state, with_size_times, 1 / factor, &size_may_gain));
    DPI_TRY(descend(state, with_tail_times, factor, &tail_may_gain));
    if (size_may_gain) {
        DPI_TRY(descend(state, with_size_times, 1 / sqrt(factor), &size_may_gain));
    }
    return tail_may_gain ? descend(state, with_tail_times, sqrt(factor), &tail_may_gain) : DPAMP_OK;
}

static bool trails_by(const climb *state, double factor) {
    return least_error(state) > factor * dpi_ranking_least_rmse(state->optimizer->ranking);
}

/* Optimised bands beat the best decay where the PLD is tight, and elsewhere if they are many. */
static dpamp_status optimize_bands(climb *state) {
    const dpi_optimizer *optimizer = state->optimizer;
    if (!is_banded(state) || state->leader == NULL || trails_by(state, OPTIMIZING_GAIN) ||
        dpi_optimizer_bands_work(optimizer, state->best.size) >
            OPTIMIZING_SHARE * optimizer->state.budget ||
        dpi_search_must_end(&optimizer->state,
                            is_forecast(state) ? state->rating.allowance : INFINITY)) {
        return DPAMP_OK;
    }
    double error = 0;
    return visit(state, (spot){state->best.size, 0}, &error);
}

/* Until the law is guessed, any will do to find the sizes that the schedule takes. */
static dpamp_status choose_start(climb *state, bool chooses_dummies) {
    const dpamp_plan *base = state->optimizer->search->base;
    state->dummies = chooses_dummies ? DPI_ANY_DUMMIES : state->dummies;
    set_sizes(state);
    double half_gap = 0.5 / base->shape.rate;
    double wanted = is_banded(state) ? exp2(floor(log2(half_gap))) : dpi_to_digits(half_gap, 2);
    DPI_TRY(find_allowed(state, wanted, 1, UINT64_MAX, &state->best.size));
    state->best.tail = is_banded(state)
                           ? fmax(FIRST_BANDED_TAIL, LEAST_FIRST_DECAY * (double)state->best.size)
                           : 1;
    if (!chooses_dummies || state->best.size == 0) {
        return DPAMP_OK;
    }
    dpi_design design = design_of_size(state, state->best.size);
    dpamp_status status = dpi_design_guess_dummies(state->optimizer, &design);
    state->dummies = design.dummies;
    return dpi_search_pass_over(&state->optimizer->state, status);
}

/* A rough forecast that is close to the best is made again as the others were. */
static dpamp_status screen(climb *state, double most_lag, bool *is_hopeless) {
    double error = 0;
    state->rating.is_rough = most_lag > 0;
    DPI_TRY(visit(state, state->best, &error));
    state->rating.is_rough = false;
    *is_hopeless = most_lag > 0 && is_forecast(state) && trails_by(state, most_lag);
    if (most_lag == 0 || *is_hopeless || !is_forecast(state) ||
        state->rating.way != DPI_RATING_BY_PILOT) {
        return DPAMP_OK;
    }
    dpi_candidate *leader = state->leader;
    dpamp_status status = dpi_search_rate(&state->optimizer->state, &state->rating, leader->plan,
                                          leader->result.sigma, &leader->result);
    *is_hopeless = trails_by(state, most_lag);
    return dpi_search_pass_over(&state->optimizer->state, status);
}

dpamp_status dpi_optimizer_climb(dpi_optimizer *optimizer, dpi_climb *asked) {
    const dpamp_search *search = optimizer->search;
    climb state = {.optimizer = optimizer,
                   .schedule = asked->schedule,
                   .form = asked->form,
                   .dummies = asked->is_direct ? (dpi_count_law){0} : search->base->dummies,
                   .rating.allowance = asked->allowance};
    const uint64_t earlier = optimizer->ranking->count;
    asked->gain = 0;
    DPI_TRY(choose_start(&state, search->chooses_dummies && !asked->is_direct));
    bool is_hopeless = false;
    DPI_TRY(screen(&state, asked->most_lag, &is_hopeless));
    const double first_error = least_error(&state);
    if (state.best.size > 0 && !is_hopeless) {
        DPI_TRY(improve(&state));
        DPI_TRY(optimize_bands(&state));
    }
    for (uint64_t i = earlier; i < optimizer->ranking->count; i++) {
        optimizer->ranking->candidates[i].was_cut_short = state.was_cut_short;
        optimizer->ranking->candidates[i].rating = state.rating;
    }
    asked->gain = state.leader != NULL ? first_error / least_error(&state) : 0;
    return DPAMP_OK;
}
