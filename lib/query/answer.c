/* The public queries: each checks its arguments and chooses a method. */
#include "montecarlo/answer.h"
#include "account/bound.h"
#include "account/plan_pld.h"
#include "base/limits.h"
#include "query/certify_curve.h"
#include "query/chain.h"

static bool names_monte_carlo(const dpi_settings *settings) {
    return settings->method == DPAMP_METHOD_MONTE_CARLO ||
           settings->method == DPAMP_METHOD_MONTE_CARLO_CLASSIC;
}

/* No sampling can improve on a plan that is never run, or whose counts give records away. */
static bool wants_monte_carlo(const dpi_settings *settings, const dpi_subject *subject) {
    if (subject->plan == NULL || subject->steps == 0 || dpi_plan_reveals_counts(subject->plan)) {
        return false;
    }
    return names_monte_carlo(settings) ||
           (settings->method == DPAMP_METHOD_AUTO && dpi_plan_needs_sampling(subject->plan));
}

static dpamp_status sample_plan(const dpi_settings *settings, const dpamp_plan *plan,
                                dpi_query query, dpamp_result *result) {
    if (query.unknown == DPI_FIND_SIGMA && dpi_plan_chain(plan) > 1) {
        return dpi_calibrate_chain(settings, plan, query, result);
    }
    DPI_TRY(dpi_montecarlo_answer(settings, plan, query, result));
    result->directions_are_epsilons |= query.unknown == DPI_FIND_EPSILON;
    return DPAMP_OK;
}

/* Bounds the subject's ledger followed by any mechanism with the guarantee `own`. */
static dpamp_status bound_guarantee(dpi_settings *settings, const dpi_subject *subject,
                                    dpi_guarantee own, dpi_query query, dpamp_result *result) {
    dpi_entry event = {
        .kind = DPI_ENTRY_GUARANTEE, .count = 1, .epsilon = own.epsilon, .delta = own.delta};
    DPI_TRY(dpi_bound(settings, &(dpi_subject){.ledger = subject->ledger, .further = &event}, query,
                      result));
    settings->earlier_work += result->work;
    return DPAMP_OK;
}

/* The new run takes half of the delta that the ledger leaves, and then the most epsilon that fits.
 * `failure` is that of the ledger's certificates, if this relies on them. */
static dpamp_status remaining_guarantee(dpi_settings settings, const dpi_subject *subject,
                                        dpi_query query, dpi_guarantee *own, double *failure) {
    dpi_query spent = {DPI_FIND_DELTA, query.epsilon, 0, 0};
    dpamp_result result;
    DPI_TRY(bound_guarantee(&settings, subject, (dpi_guarantee){0}, spent, &result));
    dpi_guarantee fits = {.delta = (query.delta - result.delta) / 2};
    double too_much = query.epsilon;
    while (fits.delta >= DPI_MIN_DELTA &&
           too_much - fits.epsilon > settings.accuracy * query.epsilon / 4) {
        dpi_guarantee trial = {.epsilon = (fits.epsilon + too_much) / 2, .delta = fits.delta};
        DPI_TRY(bound_guarantee(&settings, subject, trial,
                                (dpi_query){DPI_FIND_EPSILON, 0, query.delta, 0}, &result));
        if (result.epsilon <= query.epsilon) {
            fits = trial;
            *failure = result.failure_probability;
        } else {
            too_much = trial.epsilon;
        }
    }
    if (fits.epsilon == 0) {
        return DPI_FAIL(DPAMP_INACCURATE, "epsilon",
                        "the ledger has already spent epsilon %g at delta %g", query.epsilon,
                        query.delta);
    }
    *own = fits;
    return DPAMP_OK;
}

static dpamp_status find_sigma(const dpi_settings *settings, const dpi_subject *subject,
                               dpi_query query, dpi_guarantee *own, dpamp_result *result) {
    *own = (dpi_guarantee){.epsilon = query.epsilon, .delta = query.delta};
    if (!wants_monte_carlo(settings, subject)) {
        return dpi_find_sigma(settings, subject, query, result);
    }
    double spent_failure = 0;
    if (dpi_subject_has_entries(subject)) {
        DPI_TRY(remaining_guarantee(*settings, subject, query, own, &spent_failure));
    }
    DPI_TRY(sample_plan(settings, subject->plan,
                        (dpi_query){DPI_FIND_SIGMA, own->epsilon, own->delta, 0}, result));
    if (dpi_subject_has_entries(subject)) {
        result->epsilon = query.epsilon;
        result->delta = result->directions[0] = result->directions[1] = query.delta;
        result->directions_are_epsilons = false;
    }
    if (spent_failure > 0) {
        result->kind = DPAMP_KIND_CERTIFICATE;
        result->failure_probability += spent_failure;
    }
    return DPAMP_OK;
}

dpamp_status dpamp_calibrate(const dpamp_accountant *accountant, const dpamp_plan *plan,
                             double epsilon, double delta, dpamp_plan **calibrated,
                             dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(calibrated);
    dpi_query query = {DPI_FIND_SIGMA, epsilon, delta, 0};
    DPI_TRY(dpi_query_check(query));
    DPI_TRY(dpi_check_relation(accountant, plan));
    dpi_settings settings = dpi_accountant_settings(accountant);
    dpi_subject subject = dpi_subject_of(accountant, plan);
    dpi_guarantee own;
    dpamp_result found = {0};
    DPI_TRY(find_sigma(&settings, &subject, query, &own, &found));
    dpi_result_state_terms(accountant, plan, &found);
    own.method = found.method;

    dpamp_plan *created = NULL;
    DPI_TRY(dpi_record_calibration(&settings, plan, own, &found, &created));
    dpamp_status status = result != NULL ? dpi_result_copy(&found, result) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpamp_plan_free(created);
        return status;
    }
    *calibrated = created;
    return DPAMP_OK;
}

/* A calibration that needed a finer accuracy has recorded an epsilon that only that accuracy shows.
 * This finds it again, and takes nothing on trust. */
static dpamp_status bound_as_calibrated(dpi_settings settings, const dpi_subject *subject,
                                        dpi_query query, dpamp_result *result) {
    DPI_TRY(dpi_bound(&settings, subject, query, result));
    if (subject->plan == NULL || query.unknown != DPI_FIND_EPSILON ||
        query.delta != subject->plan->guarantee.delta) {
        return DPAMP_OK;
    }
    double recorded = subject->plan->guarantee.epsilon;
    double limit = recorded * (1 + settings.accuracy);
    for (int round = 0;
         round < DPI_MOST_FINER_ROUNDS && result->epsilon > recorded && result->epsilon < limit;
         round++) {
        settings.accuracy /= DPI_FINER_ACCURACY;
        settings.earlier_work += result->work;
        dpamp_result finer;
        DPI_TRY(dpi_bound(&settings, subject, query, &finer));
        *result = finer.epsilon <= recorded ? finer : *result;
    }
    return DPAMP_OK;
}

/* A run is asked after each of its steps, and samples could only cover the whole run again. */
static bool is_recorded_part(const dpi_settings *settings, const dpi_subject *subject) {
    return settings->method == DPAMP_METHOD_AUTO && subject->plan->curve != NULL &&
           subject->steps < dpamp_plan_steps(subject->plan);
}

static dpamp_status bound_as_spent(const dpi_settings *settings, const dpi_subject *subject,
                                   dpi_query query, dpamp_result *result) {
    dpi_entry run;
    dpi_subject spent = dpi_subject_as_spent(subject->ledger, subject->plan, &run);
    run.steps = subject->steps;
    return dpi_bound(settings, &spent, query, result);
}

/* Where fresh samples prove nothing, the plan's own curve still may. The other answer is then a
 * bound, which cannot fail, so taking the less of the two adds no risk. */
static dpamp_status improve_by_curve(const dpi_settings *settings, const dpi_subject *subject,
                                     dpi_query query, dpamp_result *result) {
    if (settings->method != DPAMP_METHOD_AUTO || subject->plan->curve == NULL ||
        result->kind != DPAMP_KIND_BOUND) {
        return DPAMP_OK;
    }
    dpamp_result recorded = {0};
    DPI_TRY(bound_as_spent(settings, subject, query, &recorded));
    if (recorded.epsilon < result->epsilon || recorded.delta < result->delta) {
        *result = recorded;
    }
    return DPAMP_OK;
}

/* Samples cover a plan alone, so after other spending the plan enters as in the ledger. */
static dpamp_status find_guarantee(const dpi_settings *settings, const dpi_subject *subject,
                                   dpi_query query, dpamp_result *result) {
    bool wants_sampling = wants_monte_carlo(settings, subject);
    if (wants_sampling && dpi_plan_chain(subject->plan) > 1) {
        return dpi_bound_chain(settings, subject, query, result);
    }
    if (wants_sampling && !dpi_subject_has_entries(subject) &&
        !is_recorded_part(settings, subject)) {
        DPI_TRY(sample_plan(settings, subject->plan, query, result));
        DPI_TRY(improve_by_curve(settings, subject, query, result));
        if (dpi_is_charged_for_later_steps(subject)) {
            result->is_loose = true;
            dpi_result_add_note(result, DPI_LATER_STEPS_NOTE);
        }
        return DPAMP_OK;
    }
    bool uses_curve = settings->method == DPAMP_METHOD_PLD &&
                      dpi_subject_runs_plan(subject, dpamp_plan_has_curve);
    if (uses_curve || (wants_sampling && dpi_plan_has_certificate(subject->plan))) {
        return bound_as_spent(settings, subject, query, result);
    }
    if (names_monte_carlo(settings) && (wants_sampling || subject->plan == NULL)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "method",
                        "method is %s, which covers one plan alone: calibrate the plan, and its "
                        "certificate can be composed",
                        dpamp_method_name(settings->method));
    }
    return bound_as_calibrated(*settings, subject, query, result);
}

/* Only the PLD can show that no loss exceeds a bound. */
static dpamp_status find_pure_epsilon(dpi_settings settings, const dpi_subject *subject,
                                      dpi_query query, dpamp_result *result) {
    settings.method = DPAMP_METHOD_PLD;
    DPI_TRY(dpi_bound(&settings, subject, query, result));
    if (isinf(result->epsilon)) {
        return DPI_FAIL(DPAMP_INVALID, "delta",
                        "delta is 0, but only Laplace noise and (epsilon, 0) events have a finite "
                        "epsilon there: it must be at least %g and below 1",
                        DPI_MIN_DELTA);
    }
    return DPAMP_OK;
}

static dpamp_status answer(const dpamp_accountant *accountant, const dpi_subject *subject,
                           dpi_query query, dpamp_result **result) {
    DPI_REQUIRE(result);
    bool is_pure = query.unknown == DPI_FIND_EPSILON && query.delta == 0;
    DPI_TRY(is_pure ? DPAMP_OK : dpi_query_check(query));
    DPI_TRY(dpi_check_relation(accountant, subject->plan));
    if (subject->plan != NULL) {
        DPI_TRY(dpi_check_released_steps(subject->plan, subject->steps));
        query.sigma = subject->plan->sigma;
    }
    dpi_settings settings = dpi_accountant_settings(accountant);
    settings.refines_both_directions = true;
    dpamp_result found = {0};
    DPI_TRY(is_pure ? find_pure_epsilon(settings, subject, query, &found)
                    : find_guarantee(&settings, subject, query, &found));
    dpi_result_state_terms(accountant, subject->plan, &found);
    return dpi_result_copy(&found, result);
}

dpamp_status dpamp_epsilon(const dpamp_accountant *accountant, const dpamp_plan *plan, double delta,
                           dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    dpi_subject subject = dpi_subject_of(accountant, plan);
    return answer(accountant, &subject, (dpi_query){.unknown = DPI_FIND_EPSILON, .delta = delta},
                  result);
}

dpamp_status dpamp_delta(const dpamp_accountant *accountant, const dpamp_plan *plan, double epsilon,
                         dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    dpi_subject subject = dpi_subject_of(accountant, plan);
    return answer(accountant, &subject, (dpi_query){.unknown = DPI_FIND_DELTA, .epsilon = epsilon},
                  result);
}

dpamp_status dpamp_epsilon_so_far(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                  uint64_t steps, double delta, dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_subject subject = dpi_subject_of(accountant, plan);
    subject.steps = steps;
    return answer(accountant, &subject, (dpi_query){.unknown = DPI_FIND_EPSILON, .delta = delta},
                  result);
}

dpamp_status dpamp_pld_epsilon(const dpamp_accountant *accountant, const dpamp_pld *pld,
                               double delta, dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(pld);
    dpi_subject subject = dpi_subject_of(accountant, NULL);
    subject.pld = pld;
    return answer(accountant, &subject, (dpi_query){.unknown = DPI_FIND_EPSILON, .delta = delta},
                  result);
}

dpamp_status dpamp_pld_delta(const dpamp_accountant *accountant, const dpamp_pld *pld,
                             double epsilon, dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(pld);
    dpi_subject subject = dpi_subject_of(accountant, NULL);
    subject.pld = pld;
    return answer(accountant, &subject, (dpi_query){.unknown = DPI_FIND_DELTA, .epsilon = epsilon},
                  result);
}

static dpamp_status fits_budget(dpi_settings *settings, const dpi_subject *subject,
                                dpi_query budget, bool *fits) {
    dpi_guarantee recorded = subject->plan->guarantee;
    *fits = !dpi_subject_has_entries(subject) && recorded.delta > 0 &&
            recorded.delta <= budget.delta && recorded.epsilon <= budget.epsilon;
    if (!*fits) {
        dpamp_result result = {0};
        DPI_TRY(find_guarantee(settings, subject, budget, &result));
        settings->earlier_work += result.work;
        *fits = result.epsilon <= budget.epsilon;
    }
    return DPAMP_OK;
}

dpamp_status dpamp_most_steps(const dpamp_accountant *accountant, const dpamp_plan *plan,
                              double epsilon, double delta, uint64_t *steps) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(steps);
    DPI_TRY(dpi_check_released_steps(plan, 0));
    DPI_TRY(dpi_check_relation(accountant, plan));
    dpi_query budget = {DPI_FIND_EPSILON, epsilon, delta, plan->sigma};
    DPI_TRY(dpi_query_check(budget));
    DPI_TRY(dpi_check_range("epsilon", epsilon, 0, DPI_MAX_EPSILON));
    dpi_settings settings = dpi_accountant_settings(accountant);
    dpi_subject subject = dpi_subject_of(accountant, plan);

    /* A sampled plan costs the same from its first step, and each retry would add to its risk. */
    bool is_all_or_nothing = wants_monte_carlo(&settings, &subject);
    uint64_t allowed = 0;
    uint64_t too_many = subject.steps + 1;
    do {
        bool fits = false;
        DPI_TRY(fits_budget(&settings, &subject, budget, &fits));
        *(fits ? &allowed : &too_many) = subject.steps;
        subject.steps = (allowed + too_many) / 2;
    } while (!is_all_or_nothing && too_many - allowed > 1);
    *steps = allowed;
    return DPAMP_OK;
}
