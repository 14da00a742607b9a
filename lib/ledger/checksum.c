/* The encoding is frozen: saved ledgers depend on it. */
#include "ledger/accountant.h"

#include <sodium.h>
#include <string.h>

static void add_word(crypto_generichash_state *state, uint64_t word) {
    uint8_t bytes[sizeof word];
    for (size_t i = 0; i < sizeof word; i++) {
        bytes[i] = (uint8_t)(word >> 8 * i);
    }
    crypto_generichash_update(state, bytes, sizeof bytes);
}

/* A plan's guarantee and curve have checksums of their own. */
static void add_receipt(crypto_generichash_state *state, const dpi_entry *receipt) {
    const dpi_entry_type *type = dpi_entry_type_of(receipt->kind);
    crypto_generichash_update(state, (const uint8_t *)type->name, strlen(type->name) + 1);
    crypto_generichash_update(state, receipt->spender.id, sizeof receipt->spender.id);
    add_word(state, receipt->spender.is_run);
    add_word(state, receipt->count);
    add_word(state, receipt->steps);
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        const double value = dpi_entry_value(receipt, number) + 0.0; /* never -0 */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        add_word(state, bits);
    }
    if (dpi_is_later_attempt(receipt)) {
        crypto_generichash_update(state, receipt->attempt.id, sizeof receipt->attempt.id);
        add_word(state, receipt->attempt.first_step);
    }
    if (receipt->plan != NULL) {
        crypto_generichash_update(state, receipt->plan->hash, sizeof receipt->plan->hash);
    }
}

void dpi_ledger_checksum(const dpamp_accountant *ledger, uint8_t *checksum) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DPI_LEDGER_CHECKSUM_BYTES);
    add_word(&state, ledger->relation.unit);
    add_word(&state, ledger->relation.group_size);
    add_word(&state, ledger->relation.neighbours);
    for (uint64_t i = 0; i < ledger->receipt_count; i++) {
        add_receipt(&state, &ledger->receipts[i]);
    }
    if (ledger->has_classes_from_indices) {
        add_word(&state, 1);
    }
    crypto_generichash_final(&state, checksum, DPI_LEDGER_CHECKSUM_BYTES);
}
