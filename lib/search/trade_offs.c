#include "search/trade_offs.h"

#include "numeric/arithmetic.h"

#include <math.h>

static const uint64_t TRADED_TERMS[] = {1, 2, 3, 5, DPI_MOST_TUNED_TERMS};

static uint64_t useful_terms(const dpi_tuning *tuning, const dpi_proxy *proxy) {
    double terms = ceil(log(dpi_proxy_span(proxy)) / log(tuning->span_per_term));
    return dpi_smaller(dpi_smaller((uint64_t)terms, proxy->steps - 1), DPI_MOST_TUNED_TERMS);
}

static bool is_within_limits(const dpamp_search *search, dpi_noise_form form) {
    const dpi_family *family = form.tuning->family;
    return family->state_rows(form.terms) * sizeof(double) <= search->state_bytes &&
           family->draws(form.terms) <= search->most_draws;
}

/* That of the schedule and separation that usually win. */
static dpi_proxy typical_proxy(const dpi_optimizer *optimizer) {
    const dpi_shape *shape = &optimizer->search->base->shape;
    uint64_t given = optimizer->search->separation;
    uint64_t usual = (uint64_t)fmax(dpi_to_digits(0.5 / shape->rate, 2), 1);
    return (dpi_proxy){.steps = shape->steps,
                       .participations = shape->rate * (double)shape->steps,
                       .separation = dpi_smaller(given > 0 ? given : usual, shape->steps),
                       .epsilon = dpi_optimizer_proxy_epsilon(optimizer),
                       .is_sampled = true};
}

dpamp_status dpi_optimizer_choose_form(dpi_optimizer *optimizer, dpi_noise_form *chosen) {
    *chosen = (dpi_noise_form){0};
    if (!dpi_optimizer_may_fit(optimizer)) {
        return DPAMP_OK;
    }
    dpi_proxy proxy = typical_proxy(optimizer);
    double least = INFINITY;
    for (const dpi_tuning *const *tuning = dpi_tunings; *tuning != NULL; tuning++) {
        dpi_noise_form form = {*tuning, useful_terms(*tuning, &proxy)};
        while (form.terms > 0 && !is_within_limits(optimizer->search, form)) {
            form.terms--;
        }
        if (form.terms > 0) {
            DPI_TRY(dpi_optimizer_fit(optimizer, form, &proxy));
            *chosen = optimizer->fit.error < least ? form : *chosen;
            least = fmin(least, optimizer->fit.error);
        }
    }
    return DPAMP_OK;
}

/* A fit whose terms merged, or that fewer terms beat, shows nothing about what terms gain. */
static bool is_redundant(const dpamp_ranking *trade_offs, const dpi_candidate *candidate) {
    for (uint64_t i = 0; i < trade_offs->count; i++) {
        const dpi_candidate *smaller = &trade_offs->candidates[i];
        if (smaller->design.form.tuning == candidate->design.form.tuning &&
            dpi_candidate_rmse(smaller) <= dpi_candidate_rmse(candidate)) {
            return true;
        }
    }
    return candidate->plan->strategy->terms < candidate->design.form.terms;
}

static dpamp_status add_trade_off(dpi_optimizer *optimizer, const dpi_candidate *anchor,
                                  dpi_noise_form form, dpamp_ranking *trade_offs) {
    dpi_candidate candidate = {.design = anchor->design};
    candidate.design.form = form;
    dpamp_status status = dpi_candidate_build(optimizer, &candidate);
    if (status != DPAMP_OK) {
        dpamp_plan_free(candidate.plan);
        return dpi_search_pass_over(&optimizer->state, status);
    }
    double sigma = anchor->result.sigma * candidate.proxy_sigma / anchor->proxy_sigma;
    candidate.result = dpi_search_estimate(&optimizer->state, sigma, anchor->result.method);
    if (is_redundant(trade_offs, &candidate)) {
        dpamp_plan_free(candidate.plan);
    } else {
        trade_offs->candidates[trade_offs->count++] = candidate;
    }
    return DPAMP_OK;
}

dpamp_status dpi_optimizer_trade_off(dpi_optimizer *optimizer, const dpi_candidate *anchor,
                                     double allowance) {
    dpamp_ranking *trade_offs = optimizer->ranking->trade_offs;
    dpi_noise_form winning = optimizer->ranking->candidates[0].design.form;
    dpi_proxy proxy = typical_proxy(optimizer);
    for (size_t rung = 0; rung < sizeof TRADED_TERMS / sizeof *TRADED_TERMS; rung++) {
        for (const dpi_tuning *const *tuning = dpi_tunings; *tuning != NULL; tuning++) {
            dpi_noise_form form = {*tuning, TRADED_TERMS[rung]};
            if (form.terms <= useful_terms(*tuning, &proxy) &&
                !dpi_noise_forms_match(form, winning) &&
                !dpi_search_must_end(&optimizer->state, allowance)) {
                DPI_TRY(add_trade_off(optimizer, anchor, form, trade_offs));
            }
        }
    }
    dpi_ranking_sort(trade_offs, 0);
    return DPAMP_OK;
}
