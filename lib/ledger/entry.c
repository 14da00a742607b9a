/* The kinds of entry. A new one is a row of the table, and a call that spends it. */
#include "ledger/entry.h"

#include "base/limits.h"
#include "plan/plan.h"
#include "pld/discrete_gaussian.h"
#include "pld/expression.h"
#include "pld/law.h"

#include <inttypes.h>
#include <math.h>

#define MAX_SENSITIVITY 1e9
#define MAX_MEAN_RUNS 1e6
#define MAX_SHAPE 1e6

dpamp_status dpi_check_released_steps(const dpamp_plan *plan, uint64_t steps) {
    DPI_TRY(dpi_plan_check_sigma(plan));
    if (steps > dpamp_plan_steps(plan)) {
        return DPI_FAIL(DPAMP_INVALID, "steps",
                        "steps is %" PRIu64 ", but the plan has only %" PRIu64, steps,
                        dpamp_plan_steps(plan));
    }
    return DPAMP_OK;
}

static dpamp_status check_steps(const dpi_entry *entry, dpi_relation relation) {
    (void)relation;
    return dpi_check_released_steps(entry->plan, entry->steps);
}

/* The first number of a kind of noise is its scale. */
static dpamp_status check_noise(const dpi_entry *entry, dpi_relation relation) {
    (void)relation;
    const char *key = dpi_entry_type_of(entry->kind)->numbers[0].key;
    return dpi_check_range(key, entry->scale, DPI_MIN_SIGMA, DPI_MAX_SIGMA);
}

static dpamp_status gaussian_pld(const dpi_entry *entry, dpamp_pld **pld) {
    return dpamp_pld_gaussian(entry->scale, pld);
}

static double gaussian_divergence(const dpi_entry *entry, double order) {
    return order / (2 * entry->scale * entry->scale);
}

static dpamp_status laplace_pld(const dpi_entry *entry, dpamp_pld **pld) {
    return dpamp_pld_laplace(entry->scale, pld);
}

/* Mironov, arXiv:1702.07476, proposition 6. */
static double laplace_divergence(const dpi_entry *entry, double order) {
    double unlikely = (order - 1) / (2 * order - 1);
    double mixed = dpi_dilute(-(2 * order - 1) / entry->scale, unlikely, 1 - unlikely);
    return (1 + 16 * DPI_ROUND_OFF) / entry->scale + mixed / (order - 1);
}

static dpamp_status check_guarantee(const dpi_entry *entry, dpi_relation relation) {
    (void)relation;
    DPI_TRY(dpi_check_range("epsilon", entry->epsilon, 0, DPI_MAX_EPSILON));
    return dpi_check_range("delta", entry->delta, 0, 1);
}

static dpamp_status guarantee_pld(const dpi_entry *entry, dpamp_pld **pld) {
    return dpamp_pld_guarantee(entry->epsilon, entry->delta, pld);
}

static dpamp_status check_zcdp(const dpi_entry *entry, dpi_relation relation) {
    (void)relation;
    return dpi_check_range("rho", entry->rho, 0, DPI_MAX_EPSILON);
}

/* Nothing here: dpi_subject_pld adds up every entry's rho, and converts the total once. */
static dpamp_status zcdp_pld(const dpi_entry *entry, dpamp_pld **pld) {
    (void)entry;
    return dpi_pld_product(NULL, 0, pld);
}

static double zcdp_divergence(const dpi_entry *entry, double order) {
    return order * entry->rho;
}

static dpamp_status check_discrete(const dpi_entry *entry, dpi_relation relation) {
    DPI_TRY(dpi_check_range("sensitivity", entry->sensitivity, 1, MAX_SENSITIVITY));
    if (entry->sensitivity != floor(entry->sensitivity)) {
        return DPI_FAIL(DPAMP_INVALID, "sensitivity",
                        "sensitivity is %.15g, but must be a whole number", entry->sensitivity);
    }
    return check_noise(entry, relation);
}

static dpamp_status discrete_pld(const dpi_entry *entry, dpamp_pld **pld) {
    return dpi_pld_discrete_gaussian(entry->scale, entry->sensitivity, pld);
}

/* Several sampled records, or a sampled replacement, have another pair. */
static dpamp_status check_sampled_laplace(const dpi_entry *entry, dpi_relation relation) {
    if (relation.group_size > 1 || relation.neighbours == DPAMP_NEIGHBOURS_REPLACE) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "rate",
                        "sampled Laplace noise is accounted for adding or removing one sampled "
                        "record or person, so not for groups or replacement: leave the rate out");
    }
    DPI_TRY(dpi_check_range("rate", entry->rate, 0, 1));
    return check_noise(entry, relation);
}

static dpamp_status sampled_laplace_pld(const dpi_entry *entry, dpamp_pld **pld) {
    dpamp_pld *whole = NULL;
    DPI_TRY(dpamp_pld_laplace(entry->scale, &whole));
    dpamp_status status = dpamp_pld_subsample(whole, entry->rate, pld);
    dpamp_pld_free(whole);
    return status;
}

/* Whoever sees the batches' sizes sees those of the discarded runs too, and so their number. */
static dpamp_status check_runs_are_secret(const dpamp_plan *plan) {
    if (!plan->observable_counts && plan->honest_parties == 0) {
        return DPAMP_OK;
    }
    const char *name = plan->observable_counts ? "observable_counts" : "honest_parties";
    return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                    "%s says that batch sizes are seen, but the best of several runs needs the "
                    "other runs and their number to stay secret: spend each run instead",
                    name);
}

static dpamp_status check_best_of(const dpi_entry *entry, dpi_relation relation) {
    DPI_TRY(dpi_check_range("mean", entry->mean_runs, 1, MAX_MEAN_RUNS));
    if (entry->shape != INFINITY) {
        DPI_TRY(dpi_check_range("shape", entry->shape, 0, MAX_SHAPE));
    }
    DPI_TRY(check_runs_are_secret(entry->plan));
    return check_steps(entry, relation);
}

#define AT(member) offsetof(dpi_entry, member)

static const dpi_entry_type TYPES[] = {
    [DPI_ENTRY_PLAN] = {.name = "plan",
                        .phrase = "a run",
                        .has_plan = true,
                        .has_steps = true,
                        .check = check_steps},
    [DPI_ENTRY_GAUSSIAN] = {.name = "gaussian",
                            .phrase = "Gaussian noise",
                            .numbers = {{"sigma", AT(scale)}},
                            .check = check_noise,
                            .event_pld = gaussian_pld,
                            .divergence = gaussian_divergence},
    [DPI_ENTRY_LAPLACE] = {.name = "laplace",
                           .phrase = "Laplace noise",
                           .numbers = {{"scale", AT(scale)}},
                           .check = check_noise,
                           .event_pld = laplace_pld,
                           .divergence = laplace_divergence},
    [DPI_ENTRY_GUARANTEE] = {.name = "guarantee",
                             .phrase = "an (epsilon, delta) event",
                             .numbers = {{"epsilon", AT(epsilon)}, {"delta", AT(delta)}},
                             .check = check_guarantee,
                             .event_pld = guarantee_pld},
    [DPI_ENTRY_ZCDP] = {.name = "zcdp",
                        .phrase = "zCDP",
                        .numbers = {{"rho", AT(rho)}},
                        .check = check_zcdp,
                        .event_pld = zcdp_pld,
                        .looseness = "zCDP is converted through its Renyi divergences; Gaussian "
                                     "noise costs less under its own kind",
                        .divergence = zcdp_divergence},
    [DPI_ENTRY_DISCRETE_GAUSSIAN] = {.name = "discrete-gaussian",
                                     .phrase = "discrete noise",
                                     .numbers = {{"sigma", AT(scale)},
                                                 {"sensitivity", AT(sensitivity)}},
                                     .check = check_discrete,
                                     .event_pld = discrete_pld},
    [DPI_ENTRY_SAMPLED_LAPLACE] = {.name = "sampled-laplace",
                                   .phrase = "sampled Laplace noise",
                                   .numbers = {{"scale", AT(scale)}, {"rate", AT(rate)}},
                                   .check = check_sampled_laplace,
                                   .event_pld = sampled_laplace_pld},
    [DPI_ENTRY_BEST_OF] = {.name = "best-of",
                           .phrase = "the best of several runs",
                           .numbers = {{"mean", AT(mean_runs)}, {"shape", AT(shape)}},
                           .has_plan = true,
                           .check = check_best_of,
                           .looseness = "the best of several runs is bounded from the curve of "
                                        "one, for any way of scoring them"},
};

_Static_assert(sizeof TYPES / sizeof *TYPES == DPI_ENTRY_KINDS, "each kind has a row");

const dpi_entry_type *dpi_entry_type_of(dpi_entry_kind kind) {
    return &TYPES[kind];
}
