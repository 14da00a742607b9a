/* The stages of a search, and their shares of the work: the schedules that the PLD accounts for,
 * which leave a proven answer in hand; those that need sampling; the dummies of the best; the
 * proof; and the trade-offs. */
#include "base/memory.h"
#include "search/baseline.h"
#include "search/climb.h"
#include "search/padding.h"
#include "search/prove.h"
#include "search/trade_offs.h"

#include <math.h>

/* Of the budget. A fit under a schedule that seldom wins gets less than one that may be proven. */
static const double ROUGH_FIT_SHARE = 0.004;
static const double FIT_SHARE = 0.02;
static const double PLD_CLIMB_SHARE = 0.025;
static const double FIRST_CLIMB_SHARE = 0.2;
static const double LATER_CLIMB_SHARE = 0.1;
static const double CLIMBS_SHARE = 0.45;
static const double DUMMIES_SHARE = 0.1;
static const double TRADE_OFF_SHARE = 0.05;

/* A later climb gains about what the first did, or a little more if its schedule is unlike that. */
static const double UNLIKE_GAIN = 1.03;
static const double MOST_GAIN = 1.15;

/* Tuning the dummies gains less than this. */
static const double DUMMIES_GAIN = 1.3;

static const dpi_noise_form BANDS = {0};

static bool is_wanted(const dpi_optimizer *optimizer, const dpi_schedule *schedule) {
    return optimizer->search->schedule == NULL || optimizer->search->schedule == schedule;
}

static bool has_stopped(dpi_optimizer *optimizer) {
    optimizer->was_stopped |=
        optimizer->ranking->count > 0 && dpi_wants_stop(&optimizer->state.settings.context);
    return optimizer->was_stopped;
}

static double after_share(const dpi_optimizer *optimizer, double share) {
    return optimizer->state.spent + share * optimizer->state.budget;
}

static dpamp_status climb_by_pld(dpi_optimizer *optimizer, dpi_noise_form form, bool is_direct) {
    for (uint64_t index = 0; dpi_schedule_at(index) != NULL; index++) {
        const dpi_schedule *schedule = dpi_schedule_at(index);
        if (schedule->scoring == NULL && is_wanted(optimizer, schedule) &&
            (!is_direct || schedule->step_probability != NULL) && !has_stopped(optimizer)) {
            dpi_climb climb = {schedule, form, is_direct,
                               .allowance = after_share(optimizer, PLD_CLIMB_SHARE)};
            DPI_TRY(dpi_optimizer_climb(optimizer, &climb));
        }
    }
    return DPAMP_OK;
}

/* The usual best come first, since the work may end before the others. The first schedule that has
 * a candidate is rated however little work is left. */
static dpamp_status climb_by_sampling(dpi_optimizer *optimizer, dpi_noise_form form,
                                      double allowance) {
    double first_gain = 0;
    for (size_t place = 0; place <= DPI_LAST_PLACE; place++) {
        for (uint64_t index = 0; dpi_schedule_at(index) != NULL; index++) {
            const dpi_schedule *schedule = dpi_schedule_at(index);
            bool is_first = first_gain == 0;
            if (schedule->scoring == NULL || !is_wanted(optimizer, schedule) ||
                dpi_place_among_sampled(schedule) != place || has_stopped(optimizer) ||
                (!is_first && optimizer->state.spent >= allowance)) {
                continue;
            }
            double share = is_first ? FIRST_CLIMB_SHARE : LATER_CLIMB_SHARE;
            dpi_climb climb = {
                schedule, form, .allowance = fmin(after_share(optimizer, share), allowance),
                .most_lag = fmin(first_gain * (place > 1 ? UNLIKE_GAIN : 1), MOST_GAIN)};
            DPI_TRY(dpi_optimizer_climb(optimizer, &climb));
            first_gain = is_first ? climb.gain : first_gain;
        }
    }
    return DPAMP_OK;
}

/* Under Monte Carlo accounting, a few buffers match any number of bands. The PLD is tight only for
 * bands, so its schedules try both. Direct accounting covers only bands. */
static dpamp_status rate_candidates(dpi_optimizer *optimizer) {
    const dpamp_search *search = optimizer->search;
    const double budget = optimizer->state.budget;
    dpi_noise_form form;
    optimizer->fit_allowance = ROUGH_FIT_SHARE * budget;
    DPI_TRY(climb_by_pld(optimizer, BANDS, false));
    if (search->chooses_dummies && !search->base->observable_counts) {
        DPI_TRY(climb_by_pld(optimizer, BANDS, true));
    }
    DPI_TRY(dpi_optimizer_choose_form(optimizer, &form));
    if (form.tuning != NULL) {
        DPI_TRY(climb_by_pld(optimizer, form, false));
    }
    optimizer->fit_allowance = FIT_SHARE * budget;
    optimizer->fit = (dpi_fit){0};
    bool may_sample = optimizer->state.settings.method != DPAMP_METHOD_PLD;
    return climb_by_sampling(optimizer, may_sample ? form : BANDS, CLIMBS_SHARE * budget);
}

static dpamp_status tune_dummies_of(dpi_optimizer *optimizer, dpi_candidate *candidate) {
    dpi_rating rating = {.allowance = after_share(optimizer, DUMMIES_SHARE),
                         .way = candidate->rating.way};
    dpi_padded padded = {candidate->plan, candidate->result, candidate->use};
    dpamp_status status = dpi_tune_dummies(&optimizer->state, rating, &padded, &padded);
    if (status == DPAMP_OK) {
        dpamp_plan_free(candidate->plan);
        candidate->plan = padded.plan;
        candidate->design.dummies = padded.plan->dummies;
        candidate->result = padded.result;
        candidate->use = padded.use;
    }
    return dpi_search_pass_over(&optimizer->state, status);
}

/* Of the best bound and the best forecast that have any. */
static dpamp_status tune_dummies(dpi_optimizer *optimizer) {
    dpamp_ranking *ranking = optimizer->ranking;
    bool was_tuned[2] = {false, false};
    for (uint64_t rank = 0; rank < ranking->count && !has_stopped(optimizer); rank++) {
        dpi_candidate *candidate = &ranking->candidates[rank];
        bool *is_done = &was_tuned[candidate->result.kind == DPAMP_KIND_ESTIMATE];
        if (!*is_done && candidate->design.dummies.mean > 0 &&
            dpi_candidate_rmse(candidate) < DUMMIES_GAIN * dpi_ranking_least_rmse(ranking)) {
            *is_done = true;
            DPI_TRY(tune_dummies_of(optimizer, candidate));
        }
    }
    dpi_ranking_sort(ranking, 0);
    return DPAMP_OK;
}

/* The first with taps or buffers, or NULL. */
static const dpi_candidate *find_anchor(const dpamp_ranking *ranking) {
    for (uint64_t rank = 0; rank < ranking->count; rank++) {
        if (ranking->candidates[rank].design.form.tuning != NULL) {
            return &ranking->candidates[rank];
        }
    }
    return NULL;
}

/* Limits that allow neither taps nor buffers leave nothing to compare with, so one buffer is rated
 * apart from the ranking. */
static dpamp_status trade_off_from_scratch(dpi_optimizer *optimizer, double allowance) {
    dpi_optimizer apart = *optimizer;
    apart.ranking = DPI_NEW(dpamp_ranking, 1);
    if (apart.ranking == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_noise_form form = {&dpi_tuning_buffers, 1};
    dpamp_status status =
        apart.state.settings.method == DPAMP_METHOD_PLD
            ? climb_by_pld(&apart, form, false)
            : climb_by_sampling(&apart, form, (apart.state.spent + allowance) / 2);
    optimizer->state.spent = apart.state.spent;
    dpi_ranking_sort(apart.ranking, 0);
    if (status == DPAMP_OK && apart.ranking->count > 0) {
        status = dpi_optimizer_trade_off(optimizer, &apart.ranking->candidates[0], allowance);
    }
    dpamp_ranking_free(apart.ranking);
    return status;
}

static dpamp_status find_trade_offs(dpi_optimizer *optimizer) {
    double allowance = after_share(optimizer, TRADE_OFF_SHARE);
    if (!dpi_optimizer_may_fit(optimizer) || dpi_search_must_end(&optimizer->state, allowance)) {
        return DPAMP_OK;
    }
    optimizer->fit_allowance = ROUGH_FIT_SHARE * optimizer->state.budget;
    const dpi_candidate *anchor = find_anchor(optimizer->ranking);
    return anchor != NULL ? dpi_optimizer_trade_off(optimizer, anchor, allowance)
                          : trade_off_from_scratch(optimizer, allowance);
}

static void state_terms(dpamp_ranking *ranking) {
    for (uint64_t rank = 0; rank < ranking->count; rank++) {
        dpi_result_state_terms(NULL, ranking->candidates[rank].plan,
                               &ranking->candidates[rank].result);
    }
}

static dpamp_status run_stages(dpi_optimizer *optimizer) {
    dpi_search_state *state = &optimizer->state;
    dpamp_ranking *ranking = optimizer->ranking;
    const bool chooses_dummies = optimizer->search->chooses_dummies;
    ranking->trade_offs = DPI_NEW(dpamp_ranking, 1);
    if (ranking->trade_offs == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (chooses_dummies) {
        DPI_TRY(dpi_baseline_sigma(&state->settings.context, optimizer->search->base, state->target,
                                   &optimizer->plain_sigma));
    }
    DPI_TRY(rate_candidates(optimizer));
    dpi_ranking_keep_best_tails(ranking);
    DPI_TRY(chooses_dummies ? tune_dummies(optimizer) : DPAMP_OK);
    DPI_TRY(dpi_prove_best(state, ranking, (1 - TRADE_OFF_SHARE) * state->budget));
    if (optimizer->was_stopped || ranking->candidates[0].was_cut_short) {
        dpi_result_add_note(&ranking->candidates[0].result,
                            "the search was cut short, so more work may find a better plan");
    }
    DPI_TRY(find_trade_offs(optimizer));
    state_terms(ranking);
    state_terms(ranking->trade_offs);
    return DPAMP_OK;
}

dpamp_status dpamp_optimize(const dpamp_accountant *accountant, const dpamp_search *search,
                            double epsilon, double delta, dpamp_ranking **ranking) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    DPI_REQUIRE(ranking);
    dpi_optimizer optimizer = {.search = search};
    DPI_TRY(dpi_search_begin(accountant, epsilon, delta, &optimizer.state));
    DPI_TRY(dpi_search_check(search));
    optimizer.ranking = DPI_NEW(dpamp_ranking, 1);
    if (optimizer.ranking == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = run_stages(&optimizer);
    if (status != DPAMP_OK) {
        dpamp_ranking_free(optimizer.ranking);
        return status;
    }
    *ranking = optimizer.ranking;
    return DPAMP_OK;
}
