/* A ledger's two lists: the totals, and the receipts. */
#include "base/limits.h"
#include "base/memory.h"
#include "ledger/accountant.h"

#include <sodium.h>
#include <string.h>

static bool same_plan(const dpamp_plan *a, const dpamp_plan *b) {
    return memcmp(a->hash, b->hash, sizeof a->hash) == 0 && dpi_plans_have_same_curve(a, b) &&
           a->guarantee.epsilon == b->guarantee.epsilon &&
           a->guarantee.delta == b->guarantee.delta && a->guarantee.method == b->guarantee.method;
}

/* All but the plan of what tells entries apart. A run stays the same run as its steps grow. */
typedef struct identity {
    uint64_t kind;
    uint64_t steps;
    double numbers[2];
    uint8_t spender[sizeof(dpi_spender){0}.id];
    dpi_attempt attempt;
} identity;

/* Adding 0 turns -0 into 0. */
static identity identity_of(const dpi_entry *entry) {
    identity made = {.kind = entry->kind,
                     .steps = entry->spender.is_run ? 0 : entry->steps,
                     .attempt = entry->attempt};
    const dpi_entry_number *numbers = dpi_entry_type_of(entry->kind)->numbers;
    for (int i = 0; numbers[i].key != NULL; i++) {
        made.numbers[i] = dpi_entry_value(entry, &numbers[i]) + 0.0;
    }
    memcpy(made.spender, entry->spender.id, sizeof made.spender);
    return made;
}

static bool is_same(const dpi_entry *a, const dpi_entry *b) {
    const identity both[] = {identity_of(a), identity_of(b)};
    return sodium_memcmp(&both[0], &both[1], sizeof *both) == 0 &&
           (a->plan == NULL || b->plan == NULL || same_plan(a->plan, b->plan));
}

static uint64_t hash_of(const dpi_entry *entry) {
    static const uint8_t no_plan[crypto_shorthash_KEYBYTES] = {0};
    const identity own = identity_of(entry);
    uint64_t hash = 0;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)&own, sizeof own,
                     entry->plan != NULL ? entry->plan->hash : no_plan);
    return hash;
}

/* The slot of an equal entry in one of the lists, or else the empty one that this would take. */
static uint32_t *find_slot(const dpamp_accountant *ledger, const dpi_entry *list,
                           const dpi_entry *entry) {
    const uint64_t size = 2 * ledger->capacity;
    uint32_t *slots = ledger->slots + (list == ledger->receipts ? size : 0);
    for (uint64_t at = hash_of(entry);; at++) {
        uint32_t *slot = &slots[at & (size - 1)];
        if (*slot == 0 || is_same(&list[*slot - 1], entry)) {
            return slot;
        }
    }
}

static dpi_entry *find(const dpamp_accountant *ledger, dpi_entry *list, const dpi_entry *entry) {
    const uint32_t slot = list != NULL ? *find_slot(ledger, list, entry) : 0;
    return slot > 0 ? &list[slot - 1] : NULL;
}

static void fill_slots(dpamp_accountant *ledger) {
    memset(ledger->slots, 0, 4 * ledger->capacity * sizeof *ledger->slots);
    for (uint32_t i = 0; i < ledger->entry_count; i++) {
        *find_slot(ledger, ledger->entries, &ledger->entries[i]) = i + 1;
    }
    for (uint32_t i = 0; i < ledger->receipt_count; i++) {
        *find_slot(ledger, ledger->receipts, &ledger->receipts[i]) = i + 1;
    }
}

/* For one more in each list. There are never more totals than receipts. */
static dpamp_status make_room(dpamp_accountant *ledger) {
    DPI_TRY(dpi_check_count("entries", ledger->receipt_count + 1, 0, DPI_MAX_LEDGER_ENTRIES));
    if (ledger->receipt_count < ledger->capacity) {
        return DPAMP_OK;
    }
    const uint64_t capacity = ledger->capacity > 0 ? 2 * ledger->capacity : 4;
    dpi_entry *block = dpi_allocate(2 * capacity, sizeof(dpi_entry) + 2 * sizeof(uint32_t));
    if (block == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (ledger->capacity > 0) {
        memcpy(block, ledger->entries, ledger->entry_count * sizeof *block);
        memcpy(block + capacity, ledger->receipts, ledger->receipt_count * sizeof *block);
    }
    dpi_free(ledger->entries);
    ledger->entries = block;
    ledger->receipts = block + capacity;
    ledger->slots = (uint32_t *)(block + 2 * capacity);
    ledger->capacity = capacity;
    fill_slots(ledger);
    return DPAMP_OK;
}

/* Adds the entry's count to its equal in the list, or else appends it. Returns its place. */
static const dpi_entry *add(dpamp_accountant *ledger, dpi_entry *list, uint64_t *length,
                            const dpi_entry *entry) {
    uint32_t *slot = find_slot(ledger, list, entry);
    if (*slot > 0) {
        list[*slot - 1].count += entry->count;
    } else {
        list[(*length)++] = *entry;
        *slot = (uint32_t)*length;
    }
    return &list[*slot - 1];
}

/* Unless the ledger has an equal total, gives this one its own `copy` of its plan. */
static dpamp_status prepare_total(const dpamp_accountant *ledger, dpi_entry *total,
                                  dpamp_plan **copy) {
    const dpi_entry *earlier = find(ledger, ledger->entries, total);
    if (earlier != NULL) {
        return dpi_check_count("count", earlier->count + total->count, 0, DPI_MAX_STEPS);
    }
    if (total->plan != NULL) {
        DPI_TRY(dpamp_plan_copy(total->plan, copy));
        total->plan = *copy;
    }
    return DPAMP_OK;
}

dpamp_status dpi_ledger_add_total(dpamp_accountant *ledger, dpi_entry total) {
    dpamp_plan *copy = NULL;
    DPI_TRY(prepare_total(ledger, &total, &copy));
    add(ledger, ledger->entries, &ledger->entry_count, &total);
    return DPAMP_OK;
}

static dpamp_status record_attempt(dpamp_accountant *ledger, dpi_entry receipt, bool is_new) {
    if (!is_new || receipt.count != 1 || receipt.attempt.first_step >= receipt.steps) {
        return DPI_FAIL(DPAMP_INVALID, "run",
                        "a run is listed twice, its count is not 1, or it ends before it begins");
    }
    DPI_TRY(make_room(ledger));
    const dpamp_plan *plan = receipt.plan;
    DPI_TRY(dpamp_plan_copy(plan, &receipt.plan));
    ledger->relation = dpi_plan_relation(plan);
    add(ledger, ledger->receipts, &ledger->receipt_count, &receipt);
    return DPAMP_OK;
}

dpamp_status dpi_ledger_record(dpamp_accountant *ledger, const dpi_entry *entry) {
    DPI_TRY(dpi_check_count("count", entry->count, 0, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_relation(ledger, entry->plan));
    DPI_TRY(dpi_entry_type_of(entry->kind)->check(entry, ledger->relation));
    if (entry->count == 0 || (entry->plan != NULL && entry->steps == 0)) {
        return DPAMP_OK;
    }
    const bool is_new = find(ledger, ledger->receipts, entry) == NULL;
    if (entry->spender.is_run) {
        return record_attempt(ledger, *entry, is_new);
    }
    dpi_entry total = *entry;
    total.spender = (dpi_spender){0};
    dpamp_plan *copy = NULL;
    DPI_TRY(prepare_total(ledger, &total, &copy));
    dpamp_status status = is_new ? make_room(ledger) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpamp_plan_free(copy);
        return status;
    }
    if (entry->plan != NULL) {
        ledger->relation = dpi_plan_relation(entry->plan);
    }
    dpi_entry receipt = *entry;
    receipt.plan = add(ledger, ledger->entries, &ledger->entry_count, &total)->plan;
    add(ledger, ledger->receipts, &ledger->receipt_count, &receipt);
    return DPAMP_OK;
}

dpamp_status dpi_ledger_merge(const dpamp_accountant *first, const dpamp_accountant *second,
                              dpamp_accountant *merged) {
    DPI_TRY(dpi_common_relation(first, second, &merged->relation));
    merged->has_classes_from_indices =
        first->has_classes_from_indices || second->has_classes_from_indices;
    for (uint64_t i = 0; i < first->receipt_count; i++) {
        const dpi_entry *own = &first->receipts[i];
        const dpi_entry *other = find(second, second->receipts, own);
        bool is_behind = other != NULL && (other->count > own->count || other->steps > own->steps);
        DPI_TRY(dpi_ledger_record(merged, is_behind ? other : own));
    }
    for (uint64_t i = 0; i < second->receipt_count; i++) {
        if (find(first, first->receipts, &second->receipts[i]) == NULL) {
            DPI_TRY(dpi_ledger_record(merged, &second->receipts[i]));
        }
    }
    return DPAMP_OK;
}

bool dpi_spender_is_named(dpi_spender spender) {
    return !sodium_is_zero(spender.id, sizeof spender.id);
}

bool dpi_is_later_attempt(const dpi_entry *receipt) {
    return !sodium_is_zero((const uint8_t *)&receipt->attempt, sizeof receipt->attempt);
}

void dpi_ledger_attribute(dpamp_accountant *ledger, dpi_spender spender) {
    bool has_changed = false;
    for (uint64_t i = 0; i < ledger->receipt_count; i++) {
        dpi_spender *own = &ledger->receipts[i].spender;
        if (!dpi_spender_is_named(*own)) {
            memcpy(own->id, spender.id, sizeof own->id);
            has_changed = true;
        }
    }
    if (has_changed) {
        fill_slots(ledger);
    }
}

uint64_t dpamp_accountant_entries(const dpamp_accountant *accountant) {
    return accountant != NULL ? accountant->entry_count : 0;
}
