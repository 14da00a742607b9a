/* Chooses between taps and buffers, and shows what other numbers of them would give. The proxy
 * compares strategies under one schedule to within about 1%, so neither needs a sample. */
#include "numeric/arithmetic.h"
#include "search/optimize.h"

#include <math.h>

static const uint64_t TRADED_TERMS[] = {1, 2, 3, 5, DPI_MOST_TUNED_TERMS};

static uint64_t useful_terms(const dpi_tuning *tuning, const dpi_proxy *proxy) {
    double terms = ceil(log(dpi_proxy_span(proxy)) / log(tuning->span_per_term));
    return dpi_smaller(dpi_smaller((uint64_t)terms, proxy->steps - 1), DPI_MOST_TUNED_TERMS);
}

static bool is_within_limits(const dpamp_search *search, dpi_style style) {
    const dpi_family *family = style.tuning->family;
    return family->state_rows(style.terms) * sizeof(double) <= search->state_bytes &&
           family->draws(style.terms) <= search->most_draws;
}

/* That of the schedule and separation that usually win. */
static dpi_proxy typical_proxy(const dpi_survey *survey) {
    const dpi_shape *shape = &survey->search->base->shape;
    uint64_t given = survey->search->separation;
    uint64_t usual = (uint64_t)fmax(dpi_to_two_digits(0.5 / shape->rate), 1);
    return (dpi_proxy){.steps = shape->steps,
                       .participations = shape->rate * (double)shape->steps,
                       .separation = dpi_smaller(given > 0 ? given : usual, shape->steps),
                       .epsilon = survey->epsilon,
                       .is_sampled = true};
}

dpamp_status dpi_survey_choose_style(dpi_survey *survey, dpi_style *chosen) {
    *chosen = (dpi_style){0};
    if (!dpi_survey_may_fit(survey)) {
        return DPAMP_OK;
    }
    dpi_proxy proxy = typical_proxy(survey);
    double least = INFINITY;
    for (const dpi_tuning *const *tuning = dpi_tunings; *tuning != NULL; tuning++) {
        dpi_style style = {*tuning, useful_terms(*tuning, &proxy)};
        while (style.terms > 0 && !is_within_limits(survey->search, style)) {
            style.terms--;
        }
        if (style.terms > 0) {
            DPI_TRY(dpi_survey_fit(survey, style, &proxy));
            *chosen = survey->fit.error < least ? style : *chosen;
            least = fmin(least, survey->fit.error);
        }
    }
    return DPAMP_OK;
}

/* A fit whose terms merged, or that fewer terms beat, shows nothing about what terms gain. */
static bool is_redundant(const dpamp_ranking *trade_offs, const dpi_candidate *candidate) {
    for (uint64_t i = 0; i < trade_offs->count; i++) {
        const dpi_candidate *smaller = &trade_offs->candidates[i];
        if (smaller->design.style.tuning == candidate->design.style.tuning &&
            dpi_candidate_rmse(smaller) <= dpi_candidate_rmse(candidate)) {
            return true;
        }
    }
    return candidate->plan->strategy->terms < candidate->design.style.terms;
}

static dpamp_status add_trade_off(dpi_survey *survey, const dpi_candidate *anchor, dpi_style style,
                                  dpamp_ranking *trade_offs) {
    dpi_candidate candidate = {.design = anchor->design};
    candidate.design.style = style;
    dpamp_status status = dpi_candidate_build(survey, &candidate);
    if (status != DPAMP_OK) {
        dpamp_plan_free(candidate.plan);
        return dpi_survey_pass_over(survey, status);
    }
    double sigma = anchor->result.sigma * candidate.proxy_sigma / anchor->proxy_sigma;
    candidate.result = dpi_survey_estimate(survey, sigma, anchor->result.method);
    if (is_redundant(trade_offs, &candidate)) {
        dpamp_plan_free(candidate.plan);
    } else {
        trade_offs->candidates[trade_offs->count++] = candidate;
    }
    return DPAMP_OK;
}

dpamp_status dpi_survey_trade_off(dpi_survey *survey, const dpi_candidate *anchor,
                                  double allowance) {
    dpamp_ranking *trade_offs = survey->ranking->trade_offs;
    dpi_style winning = survey->ranking->candidates[0].design.style;
    dpi_proxy proxy = typical_proxy(survey);
    for (size_t rung = 0; rung < sizeof TRADED_TERMS / sizeof *TRADED_TERMS; rung++) {
        for (const dpi_tuning *const *tuning = dpi_tunings; *tuning != NULL; tuning++) {
            dpi_style style = {*tuning, TRADED_TERMS[rung]};
            if (style.terms <= useful_terms(*tuning, &proxy) && !dpi_styles_match(style, winning) &&
                !dpi_survey_must_end(survey, allowance)) {
                DPI_TRY(add_trade_off(survey, anchor, style, trade_offs));
            }
        }
    }
    dpi_ranking_sort(trade_offs, 0);
    return DPAMP_OK;
}
