#include "query/certify_curve.h"

#include "account/bound.h"
#include "base/limits.h"
#include "montecarlo/curve.h"
#include "query/chain.h"

#include <math.h>

/* For a plan that records no guarantee. */
static const double USUAL_DELTA = 1e-6;

/* A chain multiplies delta, so one record's curve is aimed this far below the query's. */
static const double CHAIN_SHARE = 1e-3;

/* A brief curve's work, as a share of its certificate's, and at least as a share of the budget. */
static const double BRIEF_SHARE = 0.5;
static const double LEAST_BRIEF_SHARE = 0.002;

dpamp_status dpi_check_curve_method(const dpi_settings *settings, const dpamp_plan *plan) {
    const dpamp_method method = settings->method;
    if (method == DPAMP_METHOD_AUTO || method == DPAMP_METHOD_PLD ||
        (method == DPAMP_METHOD_MONTE_CARLO && plan != NULL && dpi_plan_needs_sampling(plan))) {
        return DPAMP_OK;
    }
    return DPI_FAIL(
        DPAMP_UNSUPPORTED, "method",
        "method is %s, but curves come from the PLD, or from monte-carlo for a plan that needs it",
        dpamp_method_name(method));
}

static bool wants_curve(const dpi_settings *settings, const dpamp_plan *plan) {
    bool is_asked = settings->method == DPAMP_METHOD_MONTE_CARLO ||
                    (settings->method == DPAMP_METHOD_AUTO && !dpamp_plan_has_curve(plan));
    return is_asked && dpi_plan_needs_sampling(plan) && !dpi_plan_reveals_counts(plan);
}

/* A plan that sampling does not cover keeps its fallback, unless sampling was asked for by name. */
static dpamp_status add_curve(const dpi_settings *settings, dpamp_plan *plan, dpi_curve_aim aim,
                              double *estimate) {
    dpi_curve curve;
    dpamp_plan one_record = *plan;
    one_record.people = (dpi_people){0};
    dpamp_status status = dpi_montecarlo_curve(settings, &one_record, aim, &curve, estimate);
    *estimate = dpi_plan_chain(plan) == 1 ? *estimate : 0;
    if (status == DPAMP_UNSUPPORTED || status == DPAMP_OVER_LIMIT) {
        return settings->method == DPAMP_METHOD_AUTO ? DPAMP_OK : status;
    }
    DPI_TRY(status);
    return dpi_plan_set_curve(plan, &curve);
}

dpamp_status dpi_certify_curve(const dpi_settings *settings, const dpamp_plan *plan, double delta,
                               dpamp_plan **certified, double *estimate) {
    DPI_TRY(dpi_plan_check_sigma(plan));
    if (delta == 0) {
        delta = plan->guarantee.delta > 0 ? plan->guarantee.delta : USUAL_DELTA;
    }
    DPI_TRY(dpi_query_check((dpi_query){.unknown = DPI_FIND_EPSILON, .delta = delta}));
    dpamp_plan *copy = NULL;
    DPI_TRY(dpamp_plan_copy(plan, &copy));
    *estimate = 0;
    dpamp_status status = wants_curve(settings, plan)
                              ? add_curve(settings, copy, (dpi_curve_aim){.delta = delta}, estimate)
                              : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpamp_plan_free(copy);
        return status;
    }
    *certified = copy;
    return DPAMP_OK;
}

dpamp_status dpamp_certify_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                 double delta, dpamp_plan **certified) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(certified);
    dpi_settings settings = dpi_accountant_settings(accountant);
    double estimate = 0;
    return dpi_certify_curve(&settings, plan, delta, certified, &estimate);
}

/* It takes a share of what the certificate took, whatever that left of the limits. */
static dpamp_status add_brief_curve(dpi_settings settings, const dpamp_result *result,
                                    dpamp_plan *plan) {
    const double least = LEAST_BRIEF_SHARE * dpi_context_operations(&settings.context);
    settings.context.work = fmax(BRIEF_SHARE * result->operations, least) / DPI_DEFAULT_OPERATIONS;
    settings.max_samples = (uint64_t)ceil(BRIEF_SHARE * (double)settings.max_samples);
    settings.method = DPAMP_METHOD_AUTO;
    const dpi_query budget = {DPI_FIND_SIGMA, plan->guarantee.epsilon, plan->guarantee.delta, 0};
    const double delta = dpi_chain_share(budget, dpi_plan_chain(plan)).delta;
    double estimate = 0;
    return add_curve(&settings, plan, (dpi_curve_aim){fmax(delta, DPI_MIN_DELTA), true}, &estimate);
}

dpamp_status dpi_record_calibration(const dpi_settings *settings, const dpamp_plan *plan,
                                    dpi_guarantee guarantee, const dpamp_result *result,
                                    dpamp_plan **calibrated) {
    dpamp_plan *created = NULL;
    DPI_TRY(dpi_plan_calibrated(plan, result->sigma, guarantee, &created));
    const bool wants_one = guarantee.method == DPAMP_METHOD_MONTE_CARLO &&
                           dpi_plan_is_certified(created) && !dpi_wants_stop(&settings->context);
    dpamp_status status = wants_one ? add_brief_curve(*settings, result, created) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpamp_plan_free(created);
        return status;
    }
    *calibrated = created;
    return DPAMP_OK;
}

dpi_subject dpi_subject_as_spent(const dpamp_accountant *ledger, const dpamp_plan *plan,
                                 dpi_entry *run) {
    if (plan == NULL || !dpi_plan_has_certificate(plan)) {
        return dpi_subject_of(ledger, plan);
    }
    *run = (dpi_entry){.kind = DPI_ENTRY_PLAN,
                       .count = 1,
                       .plan = (dpamp_plan *)plan,
                       .steps = dpamp_plan_steps(plan)};
    return (dpi_subject){.ledger = ledger, .further = run};
}

dpamp_status dpi_bound_chain(const dpi_settings *settings, const dpi_subject *subject,
                             dpi_query query, dpamp_result *result) {
    const dpamp_plan *plan = subject->plan;
    DPI_TRY(dpi_check_curve_method(settings, plan));
    dpamp_plan *certified = NULL;
    if (!dpi_plan_has_certificate(plan)) {
        double delta =
            query.unknown == DPI_FIND_EPSILON ? fmax(CHAIN_SHARE * query.delta, DPI_MIN_DELTA) : 0;
        double estimate = 0;
        DPI_TRY(dpi_certify_curve(settings, plan, delta, &certified, &estimate));
        plan = certified;
    }
    dpi_entry run;
    dpi_subject spent = dpi_subject_as_spent(subject->ledger, plan, &run);
    run.steps = spent.steps = subject->steps;
    dpamp_status status = dpi_bound(settings, &spent, query, result);
    dpamp_plan_free(certified);
    return status;
}
