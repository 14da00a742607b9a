#include "fuzz/fuzz.h"
#include "ledger/accountant.h"

#include <string.h>

static dpamp_status read_ledger(const char *text, uint64_t size, void **handle) {
    return dpamp_accountant_from_json(small_context(), text, size, (dpamp_accountant **)handle);
}

static dpamp_status write_ledger(const void *ledger, char **text) {
    return dpamp_accountant_to_json(ledger, text);
}

static void free_ledger(void *ledger) {
    dpamp_accountant_free(ledger);
}

/* In memory, since equal texts would not show a member that is never written. */
static void compare_ledgers(void *first, void *again) {
    const dpamp_accountant *ledgers[] = {first, again};
    EXPECT(ledgers[0]->entry_count == ledgers[1]->entry_count);
    EXPECT(ledgers[0]->relation.unit == ledgers[1]->relation.unit);
    EXPECT(ledgers[0]->relation.group_size == ledgers[1]->relation.group_size);
    EXPECT(ledgers[0]->relation.neighbours == ledgers[1]->relation.neighbours);
    EXPECT(ledgers[0]->receipt_count == ledgers[1]->receipt_count);
    for (uint64_t i = 0; i < ledgers[0]->receipt_count; i++) {
        const dpi_entry *one = &ledgers[0]->receipts[i];
        const dpi_entry *other = &ledgers[1]->receipts[i];
        EXPECT(one->kind == other->kind && one->count == other->count);
        EXPECT(memcmp(&one->spender, &other->spender, sizeof one->spender) == 0);
        EXPECT(memcmp(&one->attempt, &other->attempt, sizeof one->attempt) == 0);
        EXPECT(one->steps == other->steps && one->scale == other->scale);
        EXPECT(one->epsilon == other->epsilon && one->delta == other->delta);
        EXPECT(one->rho == other->rho && one->sensitivity == other->sensitivity);
        EXPECT(one->rate == other->rate && one->mean_runs == other->mean_runs);
        EXPECT(one->shape == other->shape);
        EXPECT(one->plan == NULL ||
               memcmp(one->plan->hash, other->plan->hash, sizeof one->plan->hash) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    round_trip(&(json_format){read_ledger, write_ledger, compare_ledgers, free_ledger}, data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_json(data, size, room, seed);
}
