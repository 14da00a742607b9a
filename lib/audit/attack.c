/* The lower bound on epsilon: one record is attacked in every entry of a ledger, and in the plan.
 */
#include "account/subject.h"
#include "audit/attack_plan.h"
#include "base/limits.h"
#include "base/memory.h"

#include <dpamp/report.h>
#include <math.h>

/* Level i holds 2^i entries, composed. Each is then binned again only a few times. */
enum {
    LEVELS = 24
};

_Static_assert(DPI_MAX_LEDGER_ENTRIES < 1 << (LEVELS - 1), "the levels hold any ledger");

/* The pairs of bins that all the joins together may visit: about a second. */
static const double MOST_WORK = 3e8;

static double joins_of(const dpi_entry *entry) {
    double joins = 2 * log2((double)entry->count * ((double)entry->steps + 1)) + 2;
    return dpamp_plan_sigma_changes(entry->plan) ? joins * DPI_SIGMA_STRETCHES / 2 : joins;
}

static dpi_binning choose_binning(const dpi_subject *subject, double delta) {
    double joins = 1;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        joins += joins_of(entry);
    }
    int half = (int)fmax(fmin(sqrt(MOST_WORK / joins), DPI_MOST_BINS) / 2, 8);
    return (dpi_binning){2 * half, 1e-10 * fmax(delta, DPI_MIN_DELTA)};
}

static dpamp_status attack_steps(const dpi_binning *binning, const dpi_entry *entry,
                                 dpi_binned *pair) {
    return dpi_attack_plan(*binning, entry->plan, entry->steps, pair);
}

static dpamp_status attack_gaussian(const dpi_binning *binning, const dpi_entry *entry,
                                    dpi_binned *pair) {
    dpi_binned_gaussian(*binning, (dpi_shifts){1 / entry->scale, 1, 1, false}, pair);
    return DPAMP_OK;
}

static dpamp_status attack_laplace(const dpi_binning *binning, const dpi_entry *entry,
                                   dpi_binned *pair) {
    dpi_binned_laplace(*binning, 1 / entry->scale, pair);
    return DPAMP_OK;
}

static dpamp_status attack_sampled_laplace(const dpi_binning *binning, const dpi_entry *entry,
                                           dpi_binned *pair) {
    dpi_binned_laplace(*binning, 1 / entry->scale, pair);
    dpi_binned_subsample(pair, entry->rate);
    return DPAMP_OK;
}

typedef dpamp_status entry_attack(const dpi_binning *binning, const dpi_entry *entry,
                                  dpi_binned *pair);

/* A kind with none may reveal nothing, so a lower bound leaves it out. */
static entry_attack *const ATTACKS[DPI_ENTRY_KINDS] = {
    [DPI_ENTRY_PLAN] = attack_steps,
    [DPI_ENTRY_GAUSSIAN] = attack_gaussian,
    [DPI_ENTRY_LAPLACE] = attack_laplace,
    [DPI_ENTRY_SAMPLED_LAPLACE] = attack_sampled_laplace,
};

static dpamp_status attack_entry(dpi_binning binning, const dpi_entry *entry, dpi_binned *pair) {
    entry_attack *own = ATTACKS[entry->kind];
    dpi_binned_blank(pair);
    if (own != NULL) {
        DPI_TRY(own(&binning, entry, pair));
    }
    dpi_binned_repeat(binning, pair, entry->count);
    return DPAMP_OK;
}

static dpamp_status attack(const dpi_subject *subject, double delta, dpi_binned *levels,
                           double *epsilon) {
    const dpi_settings settings = dpi_accountant_settings(subject->ledger);
    const dpi_binning binning = choose_binning(subject, delta);
    const double entries = (double)dpamp_accountant_entries(subject->ledger) + 1;
    dpi_binned *pair = &levels[LEVELS - 1];
    const dpi_entry *entry = NULL;
    uint64_t done = 0;
    for (; (entry = dpi_subject_entry(subject, done)) != NULL; done++) {
        DPI_TRY(dpi_report_progress(&settings.context, "lower bound", (double)done / entries));
        DPI_TRY(attack_entry(binning, entry, pair));
        int level = 0;
        for (; (done >> level) % 2 == 1; level++) {
            dpi_binned_compose(binning, pair, &levels[level]);
        }
        levels[level] = *pair;
    }
    dpi_binned_blank(pair);
    for (int level = 0; done >> level > 0; level++) {
        if ((done >> level) % 2 == 1) {
            dpi_binned_compose(binning, pair, &levels[level]);
        }
    }
    *epsilon = dpi_binned_epsilon(pair, delta);
    return DPAMP_OK;
}

dpamp_status dpamp_epsilon_at_least(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                    double delta, double *epsilon_at_least) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(epsilon_at_least);
    DPI_TRY(dpi_query_check((dpi_query){.unknown = DPI_FIND_EPSILON, .delta = delta}));
    if (plan != NULL) {
        DPI_TRY(dpi_plan_check_sigma(plan));
        DPI_TRY(dpi_check_relation(accountant, plan));
    }
    const dpi_entry run = {.kind = DPI_ENTRY_PLAN,
                           .count = 1,
                           .plan = (dpamp_plan *)plan,
                           .steps = dpamp_plan_steps(plan)};
    const dpi_subject subject = {.ledger = accountant, .further = plan != NULL ? &run : NULL};
    dpi_binned *levels = DPI_NEW(dpi_binned, LEVELS);
    if (levels == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = attack(&subject, delta, levels, epsilon_at_least);
    dpi_free(levels);
    return status;
}
