/* The privacy profile and the attacker's trade-off, both by the PLD. */
#include "account/bound.h"
#include "base/limits.h"
#include "base/memory.h"
#include "query/certify_curve.h"

#include <math.h>

#define MAX_CURVE_POINTS UINT64_C(100000)

static dpamp_status check_curve(const dpamp_plan *plan, const char *name, const double *points,
                                uint64_t count, double most) {
    DPI_TRY(dpi_check_count("count", count, 1, MAX_CURVE_POINTS));
    for (uint64_t i = 0; i < count; i++) {
        DPI_TRY(dpi_check_range(name, points[i], 0, most));
    }
    return plan != NULL ? dpi_check_released_steps(plan, 0) : DPAMP_OK;
}

/* The questions behind a curve, and what was found for each. */
typedef struct curve {
    dpi_subject subject;
    dpamp_plan *certified; /* NULL unless the plan needs sampling */
    dpi_entry run;         /* a certified plan enters as in a ledger */
    dpi_question *questions;
    dpi_finding *findings;
} curve;

static dpamp_status start_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                uint64_t questions, curve *drawn) {
    *drawn = (curve){0};
    dpi_settings settings = dpi_accountant_settings(accountant);
    DPI_TRY(dpi_check_relation(accountant, plan));
    DPI_TRY(dpi_check_curve_method(&settings, plan));
    const bool may_sample = plan != NULL && dpi_plan_needs_sampling(plan);
    if (may_sample) {
        DPI_TRY(dpamp_certify_curve(accountant, plan, 0, &drawn->certified));
    }
    drawn->subject =
        dpi_subject_as_spent(accountant, may_sample ? drawn->certified : plan, &drawn->run);
    drawn->questions = DPI_NEW(dpi_question, questions);
    drawn->findings = DPI_NEW(dpi_finding, questions);
    return drawn->questions != NULL && drawn->findings != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

static dpamp_status ask(const curve *drawn, const dpamp_plan *plan, uint64_t count,
                        bool refines_both) {
    dpi_settings settings = dpi_accountant_settings(drawn->subject.ledger);
    dpi_pld_query query = {.accuracy = settings.accuracy,
                           .questions = drawn->questions,
                           .count = (int64_t)count,
                           .refines_both = refines_both};
    dpi_meter meter = dpi_meter_start(&settings.context, 0);
    return dpi_bound_questions(&drawn->subject, dpamp_plan_sigma(plan), &query, drawn->findings,
                               &meter);
}

static dpamp_status end_curve(dpamp_status status, const curve *drawn) {
    dpamp_plan_free(drawn->certified);
    dpi_free(drawn->questions);
    dpi_free(drawn->findings);
    return status;
}

/* Passes on to `summary` whatever is to be said of one direction of a finding. */
static void sum_up(const dpi_finding *finding, dpamp_direction direction, dpi_finding *summary) {
    summary->failure = fmax(summary->failure, finding->failure);
    summary->samples = finding->samples > 0 ? finding->samples : summary->samples;
    if (summary->looseness == NULL) {
        const char *looseness = finding->bound.looseness[direction];
        summary->looseness = looseness != NULL ? looseness : finding->looseness;
    }
}

static dpamp_status give_result(const curve *drawn, const dpamp_plan *plan, double epsilon,
                                const dpi_finding *summary, dpamp_result **result) {
    if (result == NULL) {
        return DPAMP_OK;
    }
    dpi_query query = {DPI_FIND_DELTA, epsilon, 0, dpamp_plan_sigma(plan)};
    dpamp_result found = dpi_finding_result(&drawn->subject, query, summary);
    /* Nobody chose this delta, so its size calls for no warning. */
    double delta = found.delta;
    found.delta = 0;
    dpi_result_state_terms(drawn->subject.ledger, plan, &found);
    found.delta = delta;
    return dpi_result_copy(&found, result);
}

static double larger_bound(const dpi_finding *finding) {
    return fmax(finding->bound.directions[0], finding->bound.directions[1]);
}

static dpamp_status draw_deltas(const curve *drawn, const dpamp_plan *plan, const double *epsilons,
                                uint64_t count, double *deltas, dpamp_result **result) {
    uint64_t last = 0;
    for (uint64_t i = 0; i < count; i++) {
        drawn->questions[i] = (dpi_question){DPI_ASK_CURVE_DELTA, epsilons[i]};
        last = epsilons[i] > epsilons[last] ? i : last;
    }
    DPI_TRY(ask(drawn, plan, count, false));
    dpi_finding summary = drawn->findings[last];
    for (const dpi_finding *point = drawn->findings; point < drawn->findings + count; point++) {
        sum_up(point, dpi_larger_direction(&point->bound), &summary);
    }
    DPI_TRY(give_result(drawn, plan, epsilons[last], &summary, result));
    for (uint64_t i = 0; i < count; i++) {
        deltas[i] = larger_bound(&drawn->findings[i]);
        /* Delta falls as epsilon grows, so a bound also serves every larger epsilon. */
        if (i > 0 && drawn->questions[i].given >= drawn->questions[i - 1].given) {
            deltas[i] = fmin(deltas[i], deltas[i - 1]);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpamp_delta_curve_result(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                      const double *epsilons, uint64_t count, double *deltas,
                                      dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(epsilons);
    DPI_REQUIRE(deltas);
    DPI_TRY(check_curve(plan, "epsilon", epsilons, count, DPI_MAX_EPSILON));
    curve drawn;
    dpamp_status status = start_curve(accountant, plan, count, &drawn);
    if (status == DPAMP_OK) {
        status = draw_deltas(&drawn, plan, epsilons, count, deltas, result);
    }
    return end_curve(status, &drawn);
}

dpamp_status dpamp_delta_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                               const double *epsilons, uint64_t count, double *deltas) {
    DPI_STANDARD_ARITHMETIC;
    return dpamp_delta_curve_result(accountant, plan, epsilons, count, deltas, NULL);
}

/* Each direction's test is bounded by its own profile, and by the other's swapped. `pair` holds the
 * findings for those two questions. */
static double best_power(const dpi_finding pair[2], dpi_finding *summary) {
    double most = -1;
    int deciding[2] = {0};
    for (int direction = 0; direction < 2; direction++) {
        int swapped = pair[1].bound.directions[!direction] < pair[0].bound.directions[direction];
        double power = pair[swapped].bound.directions[direction ^ swapped];
        if (power > most) {
            most = power;
            deciding[0] = swapped;
            deciding[1] = direction ^ swapped;
        }
    }
    if (most < 1) { /* A bound of 1 needs no analysis. */
        sum_up(&pair[deciding[0]], (dpamp_direction)deciding[1], summary);
    }
    return most;
}

static dpamp_status draw_powers(const curve *drawn, const dpamp_plan *plan,
                                const double *false_positives, uint64_t count,
                                double *true_positives, dpamp_result **result) {
    for (uint64_t i = 0; i < count; i++) {
        drawn->questions[2 * i] = (dpi_question){DPI_ASK_POWER, false_positives[i]};
        drawn->questions[2 * i + 1] = (dpi_question){DPI_ASK_SWAPPED_POWER, false_positives[i]};
    }
    drawn->questions[2 * count] = (dpi_question){DPI_ASK_DELTA, 0};
    DPI_TRY(ask(drawn, plan, 2 * count + 1, true));
    dpi_finding summary = drawn->findings[2 * count];
    for (uint64_t i = 0; i < count; i++) {
        best_power(&drawn->findings[2 * i], &summary);
    }
    DPI_TRY(give_result(drawn, plan, 0, &summary, result));
    for (uint64_t i = 0; i < count; i++) {
        true_positives[i] = best_power(&drawn->findings[2 * i], &summary);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_tradeoff_curve_result(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                         const double *false_positives, uint64_t count,
                                         double *true_positives, dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(false_positives);
    DPI_REQUIRE(true_positives);
    DPI_TRY(check_curve(plan, "false_positives", false_positives, count, 1));
    curve drawn;
    dpamp_status status = start_curve(accountant, plan, 2 * count + 1, &drawn);
    if (status == DPAMP_OK) {
        status = draw_powers(&drawn, plan, false_positives, count, true_positives, result);
    }
    return end_curve(status, &drawn);
}

dpamp_status dpamp_tradeoff_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                  const double *false_positives, uint64_t count,
                                  double *true_positives) {
    DPI_STANDARD_ARITHMETIC;
    return dpamp_tradeoff_curve_result(accountant, plan, false_positives, count, true_positives,
                                       NULL);
}
