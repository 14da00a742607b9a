#include "account/subject.h"

#include "account/count_pld.h"
#include "account/plan_pld.h"
#include "base/memory.h"
#include "pld/query.h"

#include <math.h>
#include <stdio.h>

dpi_subject dpi_subject_of(const dpamp_accountant *accountant, const dpamp_plan *plan) {
    return (dpi_subject){.entries = accountant != NULL ? accountant->entries : NULL,
                         .entry_count = accountant != NULL ? accountant->entry_count : 0,
                         .plan = plan,
                         .steps = dpamp_plan_steps(plan)};
}

bool dpi_plan_is_certified(const dpamp_plan *plan) {
    dpamp_method method = plan->guarantee.method;
    return plan->guarantee.delta > 0 && dpi_plan_recipe(plan, dpamp_plan_steps(plan)).is_fallback &&
           (method == DPAMP_METHOD_MONTE_CARLO || method == DPAMP_METHOD_MONTE_CARLO_CLASSIC);
}

static dpamp_status entry_pld(const dpi_entry *entry, dpamp_pld **pld) {
    const dpamp_plan *plan = entry->plan;
    switch (entry->kind) {
    case DPI_ENTRY_GAUSSIAN:
        return dpamp_pld_gaussian(entry->scale, pld);
    case DPI_ENTRY_LAPLACE:
        return dpamp_pld_laplace(entry->scale, pld);
    case DPI_ENTRY_GUARANTEE:
        return dpamp_pld_guarantee(entry->epsilon, entry->delta, pld);
    default:
        return dpi_plan_is_certified(plan)
                   ? dpamp_pld_guarantee(plan->guarantee.epsilon, plan->guarantee.delta, pld)
                   : dpi_plan_pld(plan, plan->sigma, entry->steps, dpi_plan_sizes(plan), pld);
    }
}

static dpamp_status subject_pld(const dpi_subject *subject, double sigma, uint64_t size,
                                dpamp_pld **pld) {
    dpi_operand *parts = DPI_NEW(dpi_operand, subject->entry_count + 2);
    if (parts == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    int64_t count = 0;
    dpamp_status status = DPAMP_OK;
    if (subject->pld != NULL) {
        parts[count++] = (dpi_operand){dpi_pld_share(subject->pld), 1};
    }
    if (subject->plan != NULL) {
        parts[count].amount = 1;
        status = dpi_plan_pld(subject->plan, sigma, subject->steps, (dpi_size_range){size, size},
                              &parts[count++].pld);
    }
    for (uint64_t i = 0; status == DPAMP_OK && i < subject->entry_count; i++) {
        parts[count].amount = (double)subject->entries[i].count;
        status = entry_pld(&subject->entries[i], &parts[count++].pld);
    }
    status = dpi_pld_consume_product(status, parts, count, pld);
    dpi_free(parts);
    return status;
}

static bool has_plan_that(const dpi_subject *subject, bool (*test)(const dpamp_plan *)) {
    bool found = subject->plan != NULL && subject->steps > 0 && test(subject->plan);
    for (uint64_t i = 0; !found && i < subject->entry_count; i++) {
        found = subject->entries[i].plan != NULL && test(subject->entries[i].plan);
    }
    return found;
}

static bool has_dummies(const dpamp_plan *plan) {
    return plan->dummies.kind != DPAMP_DUMMIES_NONE;
}

static bool has_unanalysed_dummies(const dpamp_plan *plan) {
    return dpi_analysed_mean(&plan->dummies) < plan->dummies.mean;
}

static bool lacks_certificate(const dpamp_plan *plan) {
    return dpi_plan_recipe(plan, dpamp_plan_steps(plan)).is_fallback &&
           !dpi_plan_is_certified(plan);
}

static void explain(const dpi_subject *subject, const char *looseness, dpamp_result *result) {
    const char *note = "";
    if (has_plan_that(subject, dpi_plan_reveals_counts)) {
        note = "batch sizes are visible and there are no dummies, so a size gives away any record "
               "that takes part: epsilon is infinite unless delta exceeds that chance; add dummies";
    } else if (isinf(result->epsilon) && looseness == NULL) {
        note =
            has_plan_that(subject, has_dummies)
                ? "the chance of a batch without dummies exceeds delta: raise their mean or shape"
                : "the deltas of what is composed already exceed delta";
    } else if (has_plan_that(subject, lacks_certificate) ||
               dpi_plan_recipe(subject->plan, subject->steps).is_fallback) {
        note = looseness = "without a Monte Carlo certificate, this schedule's sampling is not "
                           "counted in its favour";
    } else if (has_plan_that(subject, has_unanalysed_dummies)) {
        note = looseness = "the dummies are accounted as if their mean were lower";
    } else if (has_plan_that(&(dpi_subject){subject->entries, subject->entry_count, NULL, 0, NULL},
                             dpi_plan_is_cut_directly)) {
        note = looseness =
            "a ledger bounds a plan that is cut without dummies for all neighbouring "
            "sizes at once";
    } else if (looseness != NULL) {
        note = looseness;
    }
    result->is_loose = looseness != NULL;
    (void)snprintf(result->note, sizeof result->note, "%s", note);
}

/* Direct accounting takes the worst of the sizes that a neighbour may have. */
static dpamp_status bound_sizes(const dpi_subject *subject, double sigma,
                                const dpi_pld_query *query, dpi_pld_bound *worst) {
    dpi_size_range sizes =
        subject->plan != NULL ? dpi_plan_sizes(subject->plan) : (dpi_size_range){0, 0};
    for (uint64_t size = sizes.least; size <= sizes.most; size++) {
        dpamp_pld *pld = NULL;
        dpi_pld_bound bound;
        DPI_TRY(subject_pld(subject, sigma, size, &pld));
        dpamp_status status = dpi_pld_solve(pld, query, &bound);
        dpamp_pld_free(pld);
        DPI_TRY(status);
        worst->directions[0] = fmax(worst->directions[0], bound.directions[0]);
        worst->directions[1] = fmax(worst->directions[1], bound.directions[1]);
        worst->looseness = worst->looseness != NULL ? worst->looseness : bound.looseness;
    }
    return DPAMP_OK;
}

dpamp_status dpi_bound(const dpi_settings *settings, const dpi_subject *subject, dpi_query query,
                       dpamp_result *result) {
    bool is_classic = settings->method == DPAMP_METHOD_RDP_CLASSIC;
    bool is_renyi = is_classic || settings->method == DPAMP_METHOD_RDP;
    bool finds_epsilon = query.unknown == DPI_FIND_EPSILON;
    dpi_pld_bound bound = {0};
    if (is_renyi) {
        DPI_TRY(
            dpi_renyi_bound(subject, query, is_classic, &bound.directions[DPAMP_DIRECTION_REMOVE]));
    }
    dpi_pld_query pld_query = {&settings->context, settings->accuracy,
                               finds_epsilon,      finds_epsilon ? query.delta : query.epsilon,
                               is_renyi,           settings->is_curve_point};
    DPI_TRY(bound_sizes(subject, query.sigma, &pld_query, &bound));
    double larger = fmax(bound.directions[0], bound.directions[1]);
    *result = (dpamp_result){.epsilon = finds_epsilon ? larger : query.epsilon,
                             .delta = finds_epsilon ? query.delta : larger,
                             .sigma = query.sigma,
                             .directions = {bound.directions[0], bound.directions[1]},
                             .directions_are_epsilons = finds_epsilon,
                             .method = is_renyi ? settings->method : DPAMP_METHOD_PLD,
                             .kind = DPAMP_RESULT_BOUND};
    explain(subject, bound.looseness, result);
    return DPAMP_OK;
}

dpamp_status dpi_pld_answer(const dpi_settings *settings, const dpamp_plan *plan, dpi_query query,
                            dpamp_result *result) {
    dpi_settings by_pld = *settings;
    by_pld.method = DPAMP_METHOD_PLD;
    dpi_subject subject = dpi_subject_of(NULL, plan);
    return query.unknown == DPI_FIND_SIGMA ? dpi_find_sigma(&by_pld, &subject, query, result)
                                           : dpi_bound(&by_pld, &subject, query, result);
}
