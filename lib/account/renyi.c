/* Renyi bounds on the remove direction, for comparison with published figures
 * (Dong, Chen and Ozgur, arXiv:2503.03043). If the record shifts the output by one of several
 * vectors that all look alike, and O is the inner product of two draws, then the divergence of
 * a whole order a is at most log E exp(a O / (2 sigma^2)), by Hoelder's inequality. */
#include "account/bound.h"
#include "account/real_order.h"
#include "numeric/directed.h"

#include <math.h>

#define MAX_ORDER 16384
#define MAX_PARTICIPATIONS UINT64_C(1000000)
#define MAX_ENTRIES UINT64_C(10000)

static double log_expm1(double x) {
    return x + log(-expm1(-x));
}

/* log(1 + exp(log_excess)), where the excess was summed from log factorials up to n's. */
static double log_moment(double log_excess, double n) {
    return dpi_log_add(0,
                       log_excess + 64 * DPI_ROUND_OFF *
                                        (dpi_log_factorial(n) + n + fabs(fmax(log_excess, -1e3))));
}

static double participation_divergence(const dpamp_plan *plan, double sigma, double order) {
    double whole = order * plan->overlap / (2 * sigma * sigma);
    double share = 1 / (double)dpi_split_choices(&plan->split);
    double shared = plan->split.shared_fraction;
    return shared * whole + dpi_dilute((1 - shared) * whole, share, 1 - share);
}

/* Two uniform draws of `chosen` among `steps` overlap in a hypergeometric number. */
static double allocated_divergence(double each, uint64_t chosen, uint64_t steps) {
    double k = (double)chosen;
    double n = (double)steps;
    double log_draws = dpi_log_binomial(n, k);
    double log_excess = -INFINITY;
    for (uint64_t overlap = 2 * chosen > steps ? 2 * chosen - steps : 1; overlap <= chosen;
         overlap++) {
        double o = (double)overlap;
        double log_chance = dpi_log_binomial(k, o) + dpi_log_binomial(n - k, k - o) - log_draws;
        log_excess = dpi_log_add(log_excess, log_chance + log_expm1(o * each));
    }
    return log_moment(log_excess, n);
}

/* Of a term before it is subsampled. */
static double inner_divergence(const dpamp_plan *plan, double sigma, const dpi_recipe_term *term,
                               int order) {
    double each = (double)term->joined * participation_divergence(plan, sigma, order);
    return term->choices > 1 ? allocated_divergence(each, 1, term->choices) : each;
}

/* Leaving out a subsampling only raises the bound, and no schedule has a term that needs two. */
static double term_rate(const dpi_recipe_term *term) {
    return term->choices > 1 ? dpi_outer_rate(term) : fmin(term->rate, dpi_outer_rate(term));
}

/* The binomial expansion of E (1 - rate + rate L)^order. */
static double term_divergence(const dpamp_plan *plan, double sigma, const dpi_recipe_term *term,
                              int order) {
    double rate = term_rate(term);
    if (rate == 1) {
        return inner_divergence(plan, sigma, term, order);
    }
    double log_excess = -INFINITY;
    for (int hits = 2; hits <= order; hits++) {
        double log_chance =
            dpi_log_binomial(order, hits) + hits * log(rate) + (order - hits) * log1p(-rate);
        double moment = (hits - 1) * inner_divergence(plan, sigma, term, hits);
        log_excess = dpi_log_add(log_excess, log_chance + log_expm1(moment));
    }
    /* At a tiny rate, hits log(rate) cancels against a moment of the same size. */
    return log_moment(log_excess - 16 * DPI_ROUND_OFF * order * log(rate), order) / (order - 1);
}

static double whole_divergence(const dpamp_plan *plan, double sigma, const dpi_recipe *recipe,
                               int order) {
    dpi_uniform_draw draw = recipe->draw;
    if (draw.participations > 0) {
        double each = participation_divergence(plan, sigma, order);
        return (double)draw.epochs * allocated_divergence(each, draw.participations, draw.steps);
    }
    double total = 0;
    for (const dpi_recipe_term *term = recipe->terms; term < recipe->terms + 2; term++) {
        if (term->repeats > 0 && term->rate > 0) {
            total += (double)term->repeats * term_divergence(plan, sigma, term, order);
        }
    }
    return total;
}

/* Between whole orders, the log of the moment lies under its chord. The same plan without its
 * splits and choices is a subsampled Gaussian, which gives a second bound. */
static double plan_divergence(const dpamp_plan *plan, double sigma, uint64_t steps, double order) {
    dpi_recipe recipe = dpi_plan_recipe(plan, steps);
    int below = (int)order;
    double lower = below > 1 ? whole_divergence(plan, sigma, &recipe, below) : 0;
    double past = order - below;
    if (past == 0) {
        return lower;
    }
    double upper = whole_divergence(plan, sigma, &recipe, below + 1);
    double chord = (1 - past) * (below - 1) * lower + past * below * upper;
    double plain = 0;
    for (const dpi_recipe_term *term = recipe.terms; term < recipe.terms + 2; term++) {
        if (term->repeats > 0 && term->rate > 0) {
            double shift = sqrt((double)term->joined * plan->overlap) / sigma;
            dpi_gaussian_pair pair = {dpi_above(shift, 4), term_rate(term), false};
            plain += (double)term->repeats * dpi_real_log_moment(pair, order);
        }
    }
    return fmin(chord, plain) / (order - 1);
}

static double entry_divergence(const dpi_entry *entry, double order) {
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    return type->has_steps ? plan_divergence(entry->plan, entry->plan->sigma, entry->steps, order)
                           : type->divergence(entry, order);
}

/* Roughly. A whole order's sums have a term for each hit or each overlap. */
static double cost_of(const dpamp_plan *plan, double order) {
    return plan != NULL ? 300 * (order + (double)plan->shape.participations) : 50;
}

/* Infinite if the call is cancelled. */
static double divergence(const dpi_subject *subject, double sigma, double order, dpi_meter *meter) {
    meter->work += cost_of(subject->plan, order);
    double total =
        subject->plan != NULL ? plan_divergence(subject->plan, sigma, subject->steps, order) : 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        if (dpi_meter_add(meter, cost_of(entry->plan, order)) == DPAMP_CANCELLED) {
            return INFINITY;
        }
        total += (double)entry->count * entry_divergence(entry, order);
    }
    return total * (1 + 1e-10);
}

static dpamp_status refuse(const char *what) {
    return DPI_FAIL(DPAMP_UNSUPPORTED, "method", "the Renyi methods do not cover %s: use pld",
                    what);
}

static dpamp_status check_plan(const dpamp_plan *plan) {
    if (plan == NULL) {
        return DPAMP_OK;
    }
    if (plan->dummies.kind != DPAMP_DUMMIES_NONE || plan->observable_counts ||
        plan->max_batch > 0) {
        return refuse("dummies, visible counts or truncation");
    }
    if (dpi_plan_chain(plan) > 1) {
        return refuse("a group or a replacement");
    }
    if (dpamp_plan_sigma_changes(plan)) {
        return refuse("a sigma that changes by step");
    }
    return plan->shape.participations > MAX_PARTICIPATIONS ? refuse("over 1e6 participations")
                                                           : DPAMP_OK;
}

static dpamp_status check_subject(const dpi_subject *subject) {
    if (subject->pld != NULL) {
        return refuse("a PLD");
    }
    if (dpamp_accountant_entries(subject->ledger) > MAX_ENTRIES) {
        return refuse("over 10,000 entries");
    }
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
        if (!type->has_steps && type->divergence == NULL) {
            return refuse(type->phrase);
        }
        DPI_TRY(check_plan(entry->plan));
    }
    return check_plan(subject->plan);
}

typedef struct conversion {
    const dpi_subject *subject;
    dpi_query query;
    bool is_classic;
    dpi_meter *meter;
} conversion;

/* The epsilon, or the log of the delta, that one order gives. */
static double convert(const conversion *goal, double order) {
    double tilt = order - 1;
    double log_bound = tilt * divergence(goal->subject, goal->query.sigma, order, goal->meter);
    if (log_bound == 0) {
        return -INFINITY;
    }
    log_bound += 1e-12 + (goal->is_classic ? 0 : dpi_log_peak(tilt));
    return goal->query.unknown == DPI_FIND_EPSILON
               ? (log_bound - log(goal->query.delta)) / tilt
               : log_bound - tilt * goal->query.epsilon * (1 - 1e-15);
}

/* Golden-section search in the log of the order less 1, around an order that gave `least`. */
static double search_real_orders(const conversion *goal, double order, double least) {
    const double golden = 0.3819660112501051;
    double reach = 1 + order / 128;
    double low = log(fmax(order - 1 - reach, 1e-6));
    double high = log(order - 1 + reach);
    double best = log(order - 1);
    while (high - low > 1e-4 && dpi_meter_add(goal->meter, 0) == DPAMP_OK) {
        bool upwards = high - best > best - low;
        double trial = upwards ? best + golden * (high - best) : best - golden * (best - low);
        double value = convert(goal, 1 + exp(trial));
        if (value < least) {
            *(upwards ? &low : &high) = best;
            best = trial;
            least = value;
        } else {
            *(upwards ? &high : &low) = trial;
        }
    }
    return least;
}

/* Every order gives a bound, so the search may stop once they have been rising for a while. */
dpamp_status dpi_renyi_bound(const dpi_subject *subject, dpi_query query, bool is_classic,
                             dpi_meter *meter, double *bound) {
    DPI_TRY(check_subject(subject));
    conversion goal = {subject, query, is_classic, meter};
    double least = INFINITY;
    int best = 2;
    for (int order = 2, rises = 0; order <= MAX_ORDER && rises < (meter->is_hurried ? 1 : 4);) {
        double value = convert(&goal, order);
        rises = value < least ? 0 : rises + 1;
        best = value < least ? order : best;
        least = fmin(least, value);
        (void)dpi_meter_add(meter, 0);
        order += dpi_meter_hurry_if_stopped(meter) ? order / 2 : 1 + order / 128;
        DPI_TRY(meter->status);
    }
    /* Published figures keep to whole orders. */
    least = is_classic || meter->is_hurried ? least : search_real_orders(&goal, best, least);
    *bound = query.unknown == DPI_FIND_EPSILON || least == -INFINITY
                 ? fmax(least, 0)
                 : exp(fmin(fmax(least, -700), 0));
    return DPAMP_OK;
}
