/* A subject may have several analyses, each a true bound. Every question takes the least. */
#include "account/bound.h"

#include "account/dummy_floor.h"
#include "account/relation_pld.h"
#include "base/memory.h"

#include <math.h>

/* Far below any delta that is accepted. */
#define NO_TAIL 1e-110

dpamp_direction dpi_larger_direction(const dpi_pld_bound *bound) {
    const double *values = bound->directions;
    bool is_add = values[0] == values[1] ? bound->looseness[0] != NULL : values[1] > values[0];
    return is_add ? DPAMP_DIRECTION_ADD : DPAMP_DIRECTION_REMOVE;
}

typedef struct analyses {
    double sigma;
    const dpi_pld_query *query;
    dpi_finding *findings;
    dpi_pld_bound *worst; /* room for one analysis */
    dpi_pld_bound *found; /* room for one size */
    bool has_findings;
    dpi_meter *meter;
} analyses;

static void keep_worse(const dpi_pld_bound *found, dpi_pld_bound *worst) {
    for (int direction = 0; direction < 2; direction++) {
        if (found->directions[direction] > worst->directions[direction]) {
            worst->directions[direction] = found->directions[direction];
            worst->looseness[direction] = found->looseness[direction];
        }
    }
}

/* Direct accounting takes the worst of the sizes that a neighbour may have. */
static dpamp_status bound_sizes(analyses *state, const dpi_subject *subject,
                                dpi_pld_options options) {
    const dpi_pld_query *query = state->query;
    /* A chain's one pair covers them all. */
    bool has_sizes = subject->plan != NULL && !dpi_plan_has_chain(subject->plan);
    dpi_size_range sizes = has_sizes ? dpi_plan_sizes(subject->plan) : (dpi_size_range){0, 0};
    options.tolerance = dpi_pld_tolerance(query);
    options.query = query;
    options.meter = state->meter;
    for (uint64_t size = sizes.least; size <= sizes.most; size++) {
        options.sizes = (dpi_size_range){size, size};
        dpamp_pld *pld = NULL;
        DPI_TRY(dpi_subject_pld(subject, state->sigma, &options, &pld));
        dpamp_status status = dpi_pld_solve(
            pld, query, size == sizes.least ? state->worst : state->found, state->meter);
        dpamp_pld_free(pld);
        DPI_TRY(status);
        for (int64_t i = 0; size > sizes.least && i < query->count; i++) {
            keep_worse(&state->found[i], &state->worst[i]);
        }
    }
    return DPAMP_OK;
}

static double larger_of(const dpi_pld_bound *bound) {
    return bound->directions[dpi_larger_direction(bound)];
}

static dpamp_status analyse(analyses *state, const dpi_subject *subject, dpi_pld_options options) {
    DPI_TRY(bound_sizes(state, subject, options));
    const char *looseness = dpi_analysis_looseness(subject);
    double failure = subject->ignores_certificates ? 0 : dpi_subject_failure_probability(subject);
    uint64_t samples = dpi_subject_samples(subject);
    for (int64_t i = 0; i < state->query->count; i++) {
        if (!state->has_findings ||
            larger_of(&state->worst[i]) < larger_of(&state->findings[i].bound)) {
            state->findings[i] = (dpi_finding){state->worst[i], failure, samples, looseness};
        }
    }
    state->has_findings = true;
    return DPAMP_OK;
}

static double sum_of_false_floors(const dpi_subject *subject) {
    double floor = dpi_false_floor(subject->plan, subject->steps);
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        floor += (double)entry->count * dpi_false_floor(entry->plan, entry->steps);
    }
    return fmin(floor, 1);
}

/* The delta at a question's point, or a stand-in of its size. */
static double delta_near(const analyses *state, int64_t i) {
    dpi_question question = state->query->questions[i];
    return question.asked == DPI_ASK_EPSILON ? question.given
                                             : larger_of(&state->findings[i].bound);
}

/* Where the blocks' false floor matters, leave the empty steps out. The more are left out, the
 * smaller the chance of still more, so a delta that is not given takes two tries. */
static dpamp_status analyse_floor(analyses *state, const dpi_subject *subject) {
    const dpi_pld_query *query = state->query;
    if (!dpi_subject_has_plan(subject, dpi_has_false_floor)) {
        return DPAMP_OK;
    }
    double floor = sum_of_false_floors(subject);
    double least = INFINITY;
    for (int64_t i = 0; i < query->count; i++) {
        least = fmin(least, delta_near(state, i));
    }
    if (floor <= query->accuracy * least) {
        return DPAMP_OK;
    }
    double tail = fmax(1e-3 * fmin(least, floor), NO_TAIL);
    DPI_TRY(analyse(state, subject, (dpi_pld_options){.empty_tail = tail}));
    if (query->questions->asked != DPI_ASK_EPSILON) {
        tail = fmax(tail * tail * tail, NO_TAIL);
        DPI_TRY(analyse(state, subject, (dpi_pld_options){.empty_tail = tail}));
    }
    for (int64_t i = 0; i < query->count; i++) {
        if (floor > query->accuracy * delta_near(state, i) &&
            state->findings[i].looseness == NULL) {
            state->findings[i].looseness =
                "batches without dummies are so likely that the bound by blocks of steps is above "
                "the truth; more dummies would narrow the gap";
        }
    }
    return DPAMP_OK;
}

/* However a batch is cut, a record that is drawn moves its sum by at most two clip norms. */
static dpamp_status analyse_each_way(analyses *state, const dpi_subject *subject) {
    DPI_TRY(analyse(state, subject, (dpi_pld_options){0}));
    if (dpi_subject_has_plan(subject, dpi_plan_is_often_cut)) {
        DPI_TRY(analyse(state, subject, (dpi_pld_options){.always_cuts = true}));
    }
    return analyse_floor(state, subject);
}

static bool has_curve_and_point(const dpamp_plan *plan) {
    return plan->curve != NULL && dpi_plan_is_certified(plan);
}

static void mark_loose_curves(analyses *state, const dpi_subject *subject) {
    const double loose_below = dpi_subject_loose_below(subject);
    for (int64_t i = 0; i < state->query->count; i++) {
        dpi_finding *finding = &state->findings[i];
        if (finding->failure > 0 && finding->looseness == NULL &&
            delta_near(state, i) <= loose_below) {
            finding->looseness =
                "at so small a delta, the plan's curve had too few samples to be tight; certify it "
                "again for that delta, with the method monte-carlo and more work";
        }
    }
}

/* The lesser of two certificates is wrong if either is. A point proves no delta below its own
 * failure probability, so there it does not compete. */
static dpamp_status analyse_by_points(analyses *state, const dpi_subject *subject) {
    dpi_subject by_points = *subject;
    by_points.prefers_points = true;
    DPI_TRY(analyse_each_way(state, &by_points));
    const double of_points = dpi_subject_failure_probability(&by_points);
    const double of_both = fmin(of_points + dpi_subject_failure_probability(subject), 1);
    for (int64_t i = 0; i < state->query->count; i++) {
        if (state->findings[i].failure > 0 && delta_near(state, i) >= of_points) {
            state->findings[i].failure = of_both;
        }
    }
    return DPAMP_OK;
}

/* A certificate says nothing below its own delta, where the plan's fallback still does. A curve
 * composes far better than one point, but may lie above that very point. */
static dpamp_status analyse_all(analyses *state, const dpi_subject *subject) {
    dpi_subject uncertified = *subject;
    uncertified.ignores_certificates = true;
    DPI_TRY(analyse_each_way(state, &uncertified));
    if (state->query->has_remove_bound ||
        !dpi_subject_has_spent(subject, dpi_plan_has_certificate)) {
        return DPAMP_OK;
    }
    DPI_TRY(analyse_each_way(state, subject));
    mark_loose_curves(state, subject);
    return dpi_subject_has_spent(subject, has_curve_and_point) ? analyse_by_points(state, subject)
                                                               : DPAMP_OK;
}

/* Work that was stopped may have proven little or nothing yet. */
static dpamp_status analyse_in_a_hurry(analyses state, const dpi_subject *subject) {
    dpi_pld_query rough = *state.query;
    rough.accuracy = fmax(rough.accuracy, DPI_ROUGH_ACCURACY);
    rough.refines_both = false;
    state.query = &rough;
    DPI_TRY(analyse_all(&state, subject));
    for (int64_t i = 0; i < rough.count; i++) {
        const char **looseness = state.findings[i].bound.looseness;
        looseness[0] = looseness[1] = DPI_STOPPED_NOTE;
    }
    return DPAMP_OK;
}

dpamp_status dpi_bound_questions(const dpi_subject *subject, double sigma,
                                 const dpi_pld_query *query, dpi_finding *findings,
                                 dpi_meter *meter) {
    dpi_pld_bound *bounds = DPI_NEW(dpi_pld_bound, 2 * query->count);
    if (bounds == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    analyses state = {sigma, query, findings, bounds, bounds + query->count, false, meter};
    dpamp_status status = dpi_meter_add(meter, 0);
    if (status == DPAMP_OK && !meter->is_hurried) {
        status = analyse_all(&state, subject);
    }
    if ((status == DPAMP_OK || status == DPI_STOPPED) && dpi_meter_hurry_if_stopped(meter)) {
        status = analyse_in_a_hurry(state, subject);
    }
    dpi_free(bounds);
    return status == DPAMP_OK ? meter->status : status;
}

dpamp_result dpi_finding_result(const dpi_subject *subject, dpi_query query,
                                const dpi_finding *finding) {
    const dpi_pld_bound *bound = &finding->bound;
    bool finds_epsilon = query.unknown == DPI_FIND_EPSILON;
    dpamp_result result = {
        .epsilon = finds_epsilon ? larger_of(bound) : query.epsilon,
        .delta = finds_epsilon ? query.delta : larger_of(bound),
        .sigma = query.sigma,
        .directions = {bound->directions[0], bound->directions[1]},
        .directions_are_epsilons = finds_epsilon,
        .is_direction_loose = {bound->looseness[0] != NULL, bound->looseness[1] != NULL},
        .method = DPAMP_METHOD_PLD,
        .kind = DPAMP_KIND_BOUND};
    if (finding->failure > 0) {
        result.kind = DPAMP_KIND_CERTIFICATE;
        result.failure_probability = finding->failure;
        result.samples = finding->samples;
    }
    const char *looseness = bound->looseness[dpi_larger_direction(bound)];
    if (looseness == NULL && isfinite(result.epsilon)) {
        looseness = finding->looseness;
    }
    result.is_loose = looseness != NULL;
    dpi_explain_infinity(subject, &result);
    dpi_result_add_note(&result, "%s", looseness != NULL ? looseness : "");
    return result;
}

dpamp_status dpi_bound(const dpi_settings *settings, const dpi_subject *subject, dpi_query query,
                       dpamp_result *result) {
    dpi_question question = query.unknown == DPI_FIND_EPSILON
                                ? (dpi_question){DPI_ASK_EPSILON, query.delta}
                                : (dpi_question){DPI_ASK_DELTA, query.epsilon};
    bool is_classic = settings->method == DPAMP_METHOD_RDP_CLASSIC;
    bool is_renyi = is_classic || settings->method == DPAMP_METHOD_RDP;
    dpi_pld_query pld_query = {.accuracy = settings->accuracy,
                               .questions = &question,
                               .count = 1,
                               .refines_both = settings->refines_both_directions,
                               .has_remove_bound = is_renyi};
    dpi_meter meter = dpi_meter_start(&settings->context, settings->earlier_work);
    if (is_renyi) {
        DPI_TRY(dpi_renyi_bound(subject, query, is_classic, &meter, &pld_query.remove_bound));
    }
    dpi_finding finding = {0};
    DPI_TRY(dpi_bound_questions(subject, query.sigma, &pld_query, &finding, &meter));
    if (is_renyi && pld_query.remove_bound > 0 && finding.looseness == NULL) {
        finding.looseness = "Renyi bounds are for comparison with published figures; the method "
                            "pld is tighter";
    }
    *result = dpi_finding_result(subject, query, &finding);
    result->method = is_renyi ? settings->method : DPAMP_METHOD_PLD;
    result->work = meter.work - settings->earlier_work;
    return DPAMP_OK;
}
