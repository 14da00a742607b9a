/* Recording what has been spent. */
#include "base/limits.h"
#include "base/memory.h"
#include "ledger/accountant.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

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

static dpamp_status check_scale(const char *name, const dpi_entry *entry) {
    return dpi_check_range(name, entry->scale, DPI_MIN_SIGMA, DPI_MAX_SIGMA);
}

static dpamp_status check_sensitivity(double sensitivity) {
    DPI_TRY(dpi_check_range("sensitivity", sensitivity, 1, MAX_SENSITIVITY));
    return sensitivity == floor(sensitivity)
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_INVALID, "sensitivity",
                          "sensitivity is %.15g, but must be a whole number", sensitivity);
}

/* Several sampled records, or a sampled replacement, have another pair. */
static dpamp_status check_sampled(dpi_relation relation, double rate) {
    if (relation.group_size > 1 || relation.neighbours == DPAMP_NEIGHBOURS_REPLACE) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "rate",
                        "sampled Laplace noise is accounted for adding or removing one sampled "
                        "record or person, so not for groups or replacement: leave the rate out");
    }
    return dpi_check_range("rate", rate, 0, 1);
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

static dpamp_status check_entry(const dpamp_accountant *accountant, const dpi_entry *entry) {
    DPI_TRY(dpi_check_count("count", entry->count, 0, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_relation(accountant, entry->plan));
    switch (entry->kind) {
    case DPI_ENTRY_PLAN:
        return dpi_check_released_steps(entry->plan, entry->steps);
    case DPI_ENTRY_GUARANTEE:
        DPI_TRY(dpi_check_range("epsilon", entry->epsilon, 0, DPI_MAX_EPSILON));
        return dpi_check_range("delta", entry->delta, 0, 1);
    case DPI_ENTRY_ZCDP:
        return dpi_check_range("rho", entry->rho, 0, DPI_MAX_EPSILON);
    case DPI_ENTRY_DISCRETE_GAUSSIAN:
        DPI_TRY(check_sensitivity(entry->sensitivity));
        return check_scale("sigma", entry);
    case DPI_ENTRY_SAMPLED_LAPLACE:
        DPI_TRY(check_sampled(accountant->relation, entry->rate));
        return check_scale("scale", entry);
    case DPI_ENTRY_BEST_OF:
        DPI_TRY(dpi_check_range("mean", entry->mean_runs, 1, MAX_MEAN_RUNS));
        DPI_TRY(entry->shape == INFINITY ? DPAMP_OK
                                         : dpi_check_range("shape", entry->shape, 0, MAX_SHAPE));
        DPI_TRY(check_runs_are_secret(entry->plan));
        return dpi_plan_check_sigma(entry->plan);
    default:
        return check_scale(entry->kind == DPI_ENTRY_GAUSSIAN ? "sigma" : "scale", entry);
    }
}

static bool same_plan(const dpamp_plan *a, const dpamp_plan *b) {
    return memcmp(a->hash, b->hash, sizeof a->hash) == 0 && dpi_plans_have_same_curve(a, b) &&
           a->guarantee.epsilon == b->guarantee.epsilon &&
           a->guarantee.delta == b->guarantee.delta && a->guarantee.method == b->guarantee.method;
}

static bool same_mechanism(const dpi_entry *a, const dpi_entry *b) {
    return a->kind == b->kind && a->scale == b->scale && a->epsilon == b->epsilon &&
           a->delta == b->delta && a->rho == b->rho && a->sensitivity == b->sensitivity &&
           a->rate == b->rate && a->mean_runs == b->mean_runs && a->shape == b->shape &&
           a->steps == b->steps &&
           (a->plan == NULL || b->plan == NULL || same_plan(a->plan, b->plan));
}

/* Equal mechanisms hash alike: adding 0 turns -0 into 0. */
static uint64_t hash_of(const dpi_entry *entry) {
    static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
    struct {
        double numbers[9];
        uint8_t plan[DPAMP_PLAN_HASH_BYTES];
    } fields = {{entry->scale + 0.0, entry->epsilon + 0.0, entry->delta + 0.0, entry->rho + 0.0,
                 entry->sensitivity, entry->rate + 0.0, entry->mean_runs, entry->shape + 0.0,
                 (double)entry->steps},
                {0}};
    if (entry->plan != NULL) {
        memcpy(fields.plan, entry->plan->hash, sizeof fields.plan);
    }
    uint64_t hash = 0;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)&fields, sizeof fields, key);
    return hash;
}

/* The slot of an equal entry, or else the empty one that this would take. */
static uint32_t *find_slot(const dpamp_accountant *accountant, const dpi_entry *entry) {
    for (uint64_t at = hash_of(entry);; at++) {
        uint32_t *slot = &accountant->slots[at & (2 * accountant->capacity - 1)];
        if (*slot == 0 || same_mechanism(&accountant->entries[*slot - 1], entry)) {
            return slot;
        }
    }
}

static dpamp_status make_room(dpamp_accountant *accountant) {
    DPI_TRY(dpi_check_count("entries", accountant->entry_count + 1, 0, DPI_MAX_LEDGER_ENTRIES));
    if (accountant->entry_count < accountant->capacity) {
        return DPAMP_OK;
    }
    uint64_t capacity = accountant->capacity > 0 ? 2 * accountant->capacity : 4;
    dpi_entry *entries = dpi_allocate(capacity, sizeof(dpi_entry) + 2 * sizeof(uint32_t));
    if (entries == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_entry *earlier = accountant->entries;
    accountant->entries = entries;
    accountant->slots = (uint32_t *)(entries + capacity);
    accountant->capacity = capacity;
    for (uint32_t i = 0; i < accountant->entry_count; i++) {
        entries[i] = earlier[i];
        *find_slot(accountant, &entries[i]) = i + 1;
    }
    dpi_free(earlier);
    return DPAMP_OK;
}

dpamp_status dpi_accountant_record(dpamp_accountant *accountant, const dpi_entry *entry) {
    DPI_REQUIRE(accountant);
    DPI_TRY(check_entry(accountant, entry));
    if (entry->count == 0 || (entry->plan != NULL && entry->steps == 0)) {
        return DPAMP_OK;
    }
    uint32_t slot = accountant->capacity > 0 ? *find_slot(accountant, entry) : 0;
    if (slot > 0) {
        dpi_entry *earlier = &accountant->entries[slot - 1];
        DPI_TRY(dpi_check_count("count", earlier->count + entry->count, 0, DPI_MAX_STEPS));
        earlier->count += entry->count;
        return DPAMP_OK;
    }
    dpi_entry copy = *entry;
    if (entry->plan != NULL) {
        DPI_TRY(dpamp_plan_copy(entry->plan, &copy.plan));
    }
    dpamp_status status = make_room(accountant);
    if (status != DPAMP_OK) {
        dpamp_plan_free(copy.plan);
        return status;
    }
    if (entry->plan != NULL) {
        accountant->relation = dpi_plan_relation(entry->plan);
    }
    accountant->entries[accountant->entry_count++] = copy;
    *find_slot(accountant, entry) = (uint32_t)accountant->entry_count;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_spend_plan(dpamp_accountant *accountant, const dpamp_plan *plan,
                                         uint64_t steps) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_entry entry = {
        .kind = DPI_ENTRY_PLAN, .count = 1, .plan = (dpamp_plan *)plan, .steps = steps};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_gaussian(dpamp_accountant *accountant, double sigma,
                                             uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_GAUSSIAN, .count = count, .scale = sigma};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_laplace(dpamp_accountant *accountant, double scale,
                                            uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_LAPLACE, .count = count, .scale = scale};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_guarantee(dpamp_accountant *accountant, double epsilon,
                                              double delta, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {
        .kind = DPI_ENTRY_GUARANTEE, .count = count, .epsilon = epsilon, .delta = delta};
    return dpi_accountant_record(accountant, &entry);
}

uint64_t dpamp_accountant_entries(const dpamp_accountant *accountant) {
    return accountant != NULL ? accountant->entry_count : 0;
}
