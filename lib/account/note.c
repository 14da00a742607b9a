/* Tells a person why a bound is infinite or loose. */
#include "account/bound.h"
#include "account/count_pld.h"
#include "account/dummy_floor.h"
#include "account/relation_pld.h"

#include <math.h>

static bool has_unanalysed_dummies(const dpamp_plan *plan) {
    return dpi_analysed_mean(&plan->dummies) < plan->dummies.mean;
}

static bool lacks_certificate(const dpamp_plan *plan) {
    return dpi_plan_needs_sampling(plan) && !dpi_plan_has_certificate(plan);
}

/* A fallback reveals the record's steps, and one of those may well have no dummy. */
static bool keeps_false_floor(const dpamp_plan *plan) {
    return (dpi_plan_has_dummies(plan) && dpi_plan_needs_sampling(plan)) ||
           dpi_has_too_many_empty_steps(plan);
}

/* Where the schedule repeats, the overlap is exact for the whole run. Elsewhere sigma is charged
 * the root of it, and the truth lies between that and no charge. */
static bool is_charged_for_overlap(const dpamp_plan *plan) {
    return plan->schedule->period == NULL && !dpi_plan_needs_sampling(plan) &&
           plan->overlap > 1 + 2e-4;
}

/* Only a schedule that says so follows a part of its run, or of an epoch. */
static bool covers_later_steps(const dpamp_plan *plan, uint64_t steps) {
    if (plan == NULL || steps == 0 || steps == dpamp_plan_steps(plan)) {
        return false;
    }
    const dpi_schedule *schedule = plan->schedule;
    bool follows_steps = schedule->step_probability != NULL || schedule->has_epochs ||
                         (schedule->period != NULL && schedule->public_classes != NULL);
    return !follows_steps || dpi_plan_recipe(plan, steps).covers_later_steps;
}

bool dpi_is_charged_for_later_steps(const dpi_subject *subject) {
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        if (covers_later_steps(entry->plan, entry->steps)) {
            return true;
        }
    }
    return covers_later_steps(subject->plan, subject->steps);
}

static bool has_certified_chain(const dpamp_plan *plan) {
    return dpi_plan_has_chain(plan) && dpi_plan_has_certificate(plan);
}

/* Why part of the subject is known only by a curve, or NULL. */
static const char *curve_looseness(const dpi_subject *subject) {
    if (dpi_subject_has_plan(subject, dpi_plan_needs_general_bound) ||
        (!subject->ignores_certificates && dpi_subject_has_spent(subject, has_certified_chain))) {
        return "this is the general bound for a group or a replacement, which follows from the "
               "guarantee for one record; plain poisson and fixed plans have tighter ones";
    }
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        const char *looseness = dpi_entry_type_of(entry->kind)->looseness;
        if (looseness != NULL) {
            return looseness;
        }
    }
    return NULL;
}

const char *dpi_analysis_looseness(const dpi_subject *subject) {
    if (curve_looseness(subject) != NULL) {
        return curve_looseness(subject);
    }
    if (dpi_is_charged_for_later_steps(subject)) {
        return DPI_LATER_STEPS_NOTE;
    }
    if (dpi_subject_runs_plan(subject, dpi_plan_needs_sampling) ||
        dpi_subject_has_spent(subject, subject->ignores_certificates ? dpi_plan_needs_sampling
                                                                     : lacks_certificate)) {
        return "without a Monte Carlo certificate, this schedule does not get full credit for "
               "its sampling";
    }
    if (dpi_subject_has_plan(subject, dpi_has_too_many_empty_steps)) {
        return "so many batches have no dummies that the bound by blocks of steps is above the "
               "truth; more dummies would narrow the gap";
    }
    if (dpi_subject_has_plan(subject, is_charged_for_overlap)) {
        return "the noise is correlated over more steps than the separation, and this schedule is "
               "charged for the worst overlap; minsep-allocation is not";
    }
    if (dpi_subject_has_plan(subject, has_unanalysed_dummies)) {
        return "the dummies are accounted as if their mean were lower";
    }
    if (dpi_subject_has_spent(subject, dpi_plan_is_cut_directly)) {
        return "a ledger bounds a plan that is cut without dummies for all neighbouring sizes at "
               "once";
    }
    return NULL;
}

/* Returns false if the floor of the subject's own plan is not what stands in the way. */
static bool explain_floor(const dpi_subject *subject, dpamp_result *result) {
    if (!dpi_subject_runs_plan(subject, dpi_plan_has_dummies)) {
        return false;
    }
    const dpi_count_law *law = &subject->plan->dummies;
    dpi_recipe recipe = dpi_plan_recipe(subject->plan, subject->steps);
    double floor = dpi_dummy_floor(&recipe, dpi_count_law_log_mass(law, 0));
    if (floor < result->delta) {
        return false;
    }
    dpi_result_add_note(
        result, "the chance of batches without dummies puts a floor of %.3g under delta", floor);
    double depth = -dpi_log_empty_for(&recipe, result->delta / 2);
    double mean = law->shape * expm1(depth / law->shape);
    if (law->kind == DPAMP_DUMMIES_NEGATIVE_BINOMIAL && mean < 1e4 * law->shape) {
        dpi_result_add_note(
            result,
            "a mean of %.0f dummies at this shape, or of %.0f with the Poisson law, "
            "would lower it to half of delta",
            ceil(mean), ceil(depth));
    } else {
        dpi_result_add_note(
            result, "a mean of %.0f dummies with the Poisson law would lower it to half of delta",
            ceil(depth));
    }
    return true;
}

void dpi_explain_infinity(const dpi_subject *subject, dpamp_result *result) {
    if (dpi_subject_has_plan(subject, dpi_plan_reveals_counts)) {
        dpi_result_add_note(
            result, "batch sizes are visible and there are no dummies, so a size gives away "
                    "any record that takes part: epsilon is infinite unless delta exceeds "
                    "that chance; add dummies");
    } else if (isinf(result->epsilon) && !result->is_loose &&
               dpi_subject_has_plan(subject, keeps_false_floor)) {
        result->is_loose = true;
        explain_floor(subject, result);
        dpi_result_add_note(result,
                            "this bound is too wary of batches without dummies, so the true "
                            "epsilon may be finite; more dummies would show that");
    } else if (isinf(result->epsilon) && !result->is_loose && !explain_floor(subject, result)) {
        if (dpi_subject_has_plan(subject, dpi_plan_has_chain) || curve_looseness(subject) != NULL) {
            result->is_loose = true;
            dpi_result_add_note(result,
                                "groups, replacement, zCDP and the best of several runs "
                                "have no bound past an epsilon of 400, and multiply any "
                                "floor under delta: add noise, or dummies if there are any");
            return;
        }
        dpi_result_add_note(
            result,
            dpi_subject_has_plan(subject, dpi_plan_has_dummies)
                ? "the chance of a batch without dummies exceeds delta: raise their mean or shape"
                : "the deltas of what is composed already use up delta");
    }
}
