#include "account/subject.h"

#include "account/curve_pld.h"
#include "account/relation_pld.h"
#include "base/memory.h"
#include "numeric/directed.h"

/* The operations to make the PLD of an entry, without its atoms. */
#define ENTRY_COST 5000

dpi_subject dpi_subject_of(const dpamp_accountant *accountant, const dpamp_plan *plan) {
    return (dpi_subject){.ledger = accountant, .plan = plan, .steps = dpamp_plan_steps(plan)};
}

const dpi_entry *dpi_subject_entry(const dpi_subject *subject, uint64_t index) {
    uint64_t spent = subject->ledger != NULL ? subject->ledger->entry_count : 0;
    return index < spent    ? &subject->ledger->entries[index]
           : index == spent ? subject->further
                            : NULL;
}

bool dpi_subject_has_entries(const dpi_subject *subject) {
    return dpi_subject_entry(subject, 0) != NULL;
}

bool dpi_subject_has_spent(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan)) {
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        if (entry->plan != NULL && test(entry->plan)) {
            return true;
        }
    }
    return false;
}

bool dpi_subject_runs_plan(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan)) {
    return subject->plan != NULL && subject->steps > 0 && test(subject->plan);
}

bool dpi_subject_has_plan(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan)) {
    return dpi_subject_runs_plan(subject, test) || dpi_subject_has_spent(subject, test);
}

/* The curve by which an entry counts, or NULL. */
static const dpi_curve *entry_curve(const dpi_subject *subject, const dpi_entry *entry) {
    if (entry->plan == NULL || subject->ignores_certificates ||
        (subject->prefers_points && dpi_plan_is_certified(entry->plan))) {
        return NULL;
    }
    return entry->plan->curve;
}

double dpi_subject_loose_below(const dpi_subject *subject) {
    double delta = 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        const dpi_curve *curve = entry_curve(subject, entry);
        delta = fmax(delta, curve != NULL ? curve->loose_below : 0);
    }
    return delta;
}

uint64_t dpi_subject_samples(const dpi_subject *subject) {
    uint64_t samples = 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        const dpi_curve *curve = entry_curve(subject, entry);
        samples += curve != NULL ? curve->samples : 0;
    }
    return samples;
}

/* A plan does not record the part of its delta that is failure, so the largest part is charged: a
 * search spends one share on each of its certificates, and the classic procedure up to half. */
double dpi_subject_failure_probability(const dpi_subject *subject) {
    double failure = 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        const dpi_curve *curve = entry_curve(subject, entry);
        if (curve != NULL) {
            failure += (double)entry->count * curve->failure;
        } else if (entry->plan != NULL && dpi_plan_is_certified(entry->plan)) {
            dpi_guarantee known = entry->plan->guarantee;
            double share = known.method == DPAMP_METHOD_MONTE_CARLO_CLASSIC
                               ? 0.5
                               : DPI_MOST_CERTIFICATES * DPI_FAILURE_SHARE;
            failure += (double)entry->count * share * known.delta;
        }
    }
    return fmin(failure, 1);
}

bool dpi_plan_is_certified(const dpamp_plan *plan) {
    dpamp_method method = plan->guarantee.method;
    return plan->guarantee.delta > 0 && dpi_plan_needs_sampling(plan) &&
           (method == DPAMP_METHOD_MONTE_CARLO || method == DPAMP_METHOD_MONTE_CARLO_CLASSIC);
}

bool dpi_plan_has_certificate(const dpamp_plan *plan) {
    return plan->curve != NULL || dpi_plan_is_certified(plan);
}

bool dpi_entry_guarantee(const dpi_subject *subject, const dpi_entry *entry, dpi_guarantee *known) {
    if (entry->plan != NULL) {
        *known = entry->plan->guarantee;
        return !subject->ignores_certificates && dpi_plan_is_certified(entry->plan);
    }
    *known = (dpi_guarantee){.epsilon = entry->epsilon, .delta = entry->delta};
    return entry->kind == DPI_ENTRY_GUARANTEE;
}

/* The curve is for one record, so a group or a replacement takes the general bound from it. */
static dpamp_status certified_pld(const dpamp_plan *plan, const dpi_pld_options *options,
                                  dpamp_pld **pld) {
    const dpi_curve *curve = plan->curve;
    if (!dpi_plan_has_chain(plan)) {
        return dpi_pld_of_chords(curve->points, curve->count, pld);
    }
    dpamp_pld *one = NULL;
    dpamp_status status = dpi_pld_of_chords(curve->points, curve->count, &one);
    return dpi_consume_implied(status, one, (dpi_implication){.links = dpi_plan_chain(plan)},
                               options, pld);
}

static dpamp_status steps_pld(const dpi_subject *subject, const dpi_entry *entry,
                              const dpi_pld_options *options, dpamp_pld **pld) {
    const dpamp_plan *plan = entry->plan;
    const dpi_curve *curve = entry_curve(subject, entry);
    if (curve != NULL) {
        return certified_pld(plan, options, pld);
    }
    dpi_guarantee known;
    if (dpi_entry_guarantee(subject, entry, &known)) {
        return dpamp_pld_guarantee(known.epsilon, known.delta, pld);
    }
    dpi_pld_options all_sizes = *options;
    all_sizes.sizes = dpi_plan_sizes(plan);
    return dpi_relation_pld(plan, plan->sigma, entry->steps, &all_sizes, pld);
}

static dpamp_status best_of_pld(const dpi_subject *subject, const dpi_entry *entry,
                                const dpi_pld_options *options, dpamp_pld **pld) {
    dpi_pld_options each_run = *options;
    each_run.is_alone = false;
    each_run.repeats *= entry->mean_runs;
    dpamp_pld *run = NULL;
    dpamp_status status = steps_pld(subject, entry, &each_run, &run);
    dpi_implication best = {.mean_runs = entry->mean_runs, .shape = entry->shape};
    return dpi_consume_implied(status, run, best, options, pld);
}

static dpamp_status entry_pld(const dpi_subject *subject, const dpi_entry *entry,
                              dpi_pld_options options, dpamp_pld **pld) {
    options.repeats = (double)entry->count;
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    if (!type->has_plan) {
        return type->event_pld(entry, pld);
    }
    return (type->has_steps ? steps_pld : best_of_pld)(subject, entry, &options, pld);
}

static double total_rho(const dpi_subject *subject) {
    double total = 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        total = dpi_above(total + (double)entry->count * entry->rho, 2);
    }
    return total;
}

static double count_parts(const dpi_subject *subject) {
    double count = (subject->plan != NULL) + (subject->pld != NULL);
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        count += (double)entry->count;
    }
    return count;
}

dpamp_status dpi_subject_pld(const dpi_subject *subject, double sigma,
                             const dpi_pld_options *options, dpamp_pld **pld) {
    dpi_operand *parts = DPI_NEW(dpi_operand, dpamp_accountant_entries(subject->ledger) + 4);
    if (parts == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_pld_options each = *options;
    each.is_alone = count_parts(subject) == 1;
    int64_t count = 1;
    parts[0].amount = 1;
    dpamp_status status = dpi_zcdp_pld(total_rho(subject), &parts[0].pld);
    if (subject->pld != NULL) {
        parts[count++] = (dpi_operand){dpi_pld_share(subject->pld), 1};
    }
    if (status == DPAMP_OK && subject->plan != NULL) {
        parts[count].amount = 1;
        status = dpi_relation_pld(subject->plan, sigma, subject->steps, &each, &parts[count++].pld);
    }
    double atoms = 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; status == DPAMP_OK && (entry = dpi_subject_entry(subject, i)) != NULL;
         i++) {
        parts[count].amount = (double)entry->count;
        status = entry_pld(subject, entry, each, &parts[count++].pld);
        if (status == DPAMP_OK) {
            double size = (double)parts[count - 1].pld->count;
            status = dpi_meter_add(options->meter, ENTRY_COST + DPI_ATOM_COST * size);
        }
        if (status == DPAMP_OK && entry->kind == DPI_ENTRY_DISCRETE_GAUSSIAN) {
            atoms += (double)parts[count - 1].pld->count;
            status = dpi_check_memory(options->meter->context, "so much discrete noise",
                                      atoms * sizeof(dpi_atom));
        }
    }
    status = dpi_pld_consume_product(status, parts, count, pld);
    dpi_free(parts);
    return status;
}
