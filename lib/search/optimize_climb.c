/* Coordinate descent over one schedule and style. The first coordinate, the size, is the number of
 * bands or else the separation. The second is the tail. The best decay of bands falls about as
 * 1 / bands, so their product is the tail. For taps and buffers it stretches what the fit found. */
#include "numeric/arithmetic.h"
#include "search/optimize.h"

#include <math.h>

/* Past a few hundred bands, the best decay no longer falls. */
static const double FIRST_BANDED_TAIL = 2.56;
static const double LEAST_FIRST_DECAY = 0.01;

/* Climbing gains less than this, so a schedule that starts further behind is left. */
static const double HOPELESS = 1.15;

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
    dpi_survey *survey;
    const dpi_schedule *schedule;
    dpi_style style;
    dpi_rating rating;
    uint64_t least_size;
    uint64_t most_size;
    spot best;
    const dpi_candidate *leader; /* NULL until one is rated */
    bool was_cut_short;
} climb;

static bool is_banded(const climb *state) {
    return state->style.tuning == NULL;
}

static dpi_design design_of_size(const climb *state, uint64_t size) {
    dpi_design design = {state->schedule, state->style, state->survey->search->separation,
                         DPI_NO_DECAY, 1};
    if (is_banded(state)) {
        design.style.terms = size;
    } else if (state->schedule->period == NULL) {
        design.separation = size;
    }
    return design;
}

/* Leaves `*size` as it is if the schedule refuses `wanted`. */
static dpamp_status take_if_allowed(const climb *state, uint64_t wanted, uint64_t *size) {
    dpi_shape shape;
    dpamp_status status = dpi_design_shape(state->survey, design_of_size(state, wanted), &shape);
    *size = status == DPAMP_OK ? wanted : *size;
    return dpi_survey_pass_over(state->survey, status);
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
    DPI_TRY(dpi_design_shape(state->survey, *design, &shape));
    bool is_sampled = dpi_is_sampled(state->schedule, &shape);
    if (!is_banded(state)) {
        design->stretch = is_sampled ? dpi_to_two_digits(place.tail) : 1;
    } else if (place.tail > 0 &&
               (is_sampled || dpi_survey_optimizing_work(state->survey, place.size) >
                                  state->survey->fit_allowance)) {
        design->decay = dpi_to_two_digits(place.tail / (double)place.size);
    }
    return DPAMP_OK;
}

static dpamp_status visit(climb *state, spot place, bool *is_better) {
    const dpi_candidate *tried = NULL;
    dpi_design design;
    if (place.size > 0) {
        DPI_TRY(design_at(state, place, &design));
        DPI_TRY(dpi_survey_try(state->survey, design, &state->rating, &tried));
    }
    *is_better = tried != NULL && (state->leader == NULL ||
                                   dpi_candidate_rmse(tried) < dpi_candidate_rmse(state->leader));
    if (*is_better) {
        state->best = place;
        state->leader = tried;
    }
    return DPAMP_OK;
}

static bool must_end(climb *state) {
    state->was_cut_short |= dpi_survey_must_end(state->survey, state->rating.allowance);
    return state->was_cut_short;
}

static dpamp_status with_size_times(const climb *state, double factor, spot *place) {
    *place = state->best;
    double wanted = (double)place->size * factor;
    wanted = is_banded(state) ? wanted : dpi_to_two_digits(wanted);
    return factor > 1 ? find_allowed(state, wanted, place->size + 1, UINT64_MAX, &place->size)
                      : find_allowed(state, wanted, 1, place->size - 1, &place->size);
}

static dpamp_status with_tail_times(const climb *state, double factor, spot *place) {
    *place = (spot){state->best.size, state->best.tail * factor};
    return DPAMP_OK;
}

/* Moves by `factor` while that helps, and by its inverse if it did not. */
static dpamp_status descend(climb *state, dpamp_status (*move)(const climb *, double, spot *),
                            double factor) {
    int moves = 0;
    for (int turn = 0; turn < 2 && moves == 0; turn++) {
        for (bool is_better = true; is_better && moves < MOST_MOVES && !must_end(state);
             moves += is_better) {
            spot place;
            DPI_TRY(move(state, turn == 0 ? factor : 1 / factor, &place));
            DPI_TRY(visit(state, place, &is_better));
        }
    }
    return DPAMP_OK;
}

static bool is_forecast(const climb *state) {
    return state->leader != NULL && state->leader->result.kind == DPAMP_KIND_ESTIMATE;
}

/* A flat plan is only measured against flat ones, since the best of those is reported too. */
static bool trails_by(const climb *state, double factor) {
    const dpi_candidate *leader = state->leader;
    const dpamp_ranking *ranking = state->survey->ranking;
    for (uint64_t i = 0; i < ranking->count; i++) {
        const dpi_candidate *rival = &ranking->candidates[i];
        if (factor * dpi_candidate_rmse(rival) < dpi_candidate_rmse(leader) &&
            (rival->unevenness == 1 || leader->unevenness > 1)) {
            return true;
        }
    }
    return false;
}

static void set_sizes(climb *state) {
    const dpamp_search *search = state->survey->search;
    uint64_t steps = search->base->shape.steps;
    if (is_banded(state)) {
        uint64_t held = search->has_noise_limits ? 1 + search->state_bytes / sizeof(double) : steps;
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
    DPI_TRY(descend(state, with_size_times, 1 / factor));
    DPI_TRY(descend(state, with_tail_times, factor));
    DPI_TRY(descend(state, with_size_times, 1 / sqrt(factor)));
    return descend(state, with_tail_times, sqrt(factor));
}

/* Optimised bands beat the best decay where the PLD is tight, and elsewhere if they are many. */
static dpamp_status optimize_bands(climb *state) {
    const dpi_survey *survey = state->survey;
    if (!is_banded(state) || state->leader == NULL || trails_by(state, OPTIMIZING_GAIN) ||
        dpi_survey_optimizing_work(survey, state->best.size) > OPTIMIZING_SHARE * survey->budget ||
        dpi_survey_must_end(survey, is_forecast(state) ? state->rating.allowance : INFINITY)) {
        return DPAMP_OK;
    }
    bool is_better = false;
    return visit(state, (spot){state->best.size, 0}, &is_better);
}

dpamp_status dpi_survey_climb(dpi_survey *survey, const dpi_schedule *schedule, dpi_style style,
                              dpi_rating rating) {
    climb state = {.survey = survey, .schedule = schedule, .style = style, .rating = rating};
    const uint64_t earlier = survey->ranking->count;
    set_sizes(&state);
    double half_gap = 0.5 / survey->search->base->shape.rate;
    double wanted = is_banded(&state) ? exp2(floor(log2(half_gap))) : dpi_to_two_digits(half_gap);
    DPI_TRY(find_allowed(&state, wanted, 1, UINT64_MAX, &state.best.size));
    state.best.tail = is_banded(&state)
                          ? fmax(FIRST_BANDED_TAIL, LEAST_FIRST_DECAY * (double)state.best.size)
                          : 1;
    bool is_better = false;
    DPI_TRY(visit(&state, state.best, &is_better));
    if (state.best.size == 0 ||
        (rating.may_give_up && is_forecast(&state) && trails_by(&state, HOPELESS))) {
        return DPAMP_OK;
    }
    DPI_TRY(improve(&state));
    DPI_TRY(optimize_bands(&state));
    for (uint64_t i = earlier; i < survey->ranking->count; i++) {
        survey->ranking->candidates[i].was_cut_short = state.was_cut_short;
    }
    return DPAMP_OK;
}
