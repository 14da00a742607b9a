#include "faults/digest.h"

#include <sodium.h>
#include <string.h>

void digest_bytes(uint64_t *digest, const void *bytes, size_t size) {
    uint64_t key[2] = {*digest, size};
    crypto_shorthash((uint8_t *)digest, bytes, size, (const uint8_t *)key);
}

/* A ledger's ids are drawn afresh, and its checksum covers them, so those lines are left out. */
static bool names_an_id(const char *line) {
    static const char *const starts[] = {"      \"spender\"", "      \"run\"", "  \"checksum\""};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (strncmp(line, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

void digest_text(uint64_t *digest, const char *text) {
    const bool is_ledger = text != NULL && strstr(text, "\"dpamp-ledger\"") != NULL;
    for (size_t size = 0; text != NULL && *text != '\0'; text += size + (text[size] != '\0')) {
        size = strcspn(text, "\n");
        if (!is_ledger || !names_an_id(text)) {
            digest_bytes(digest, text, size);
        }
    }
}

void digest_result(uint64_t *digest, const dpamp_result *result) {
    if (result != NULL) {
        const double numbers[] = {dpamp_result_epsilon(result), dpamp_result_delta(result),
                                  dpamp_result_sigma(result)};
        const uint64_t samples = dpamp_result_samples(result);
        digest_bytes(digest, &samples, sizeof samples);
        digest_bytes(digest, numbers, sizeof numbers);
        digest_text(digest, dpamp_result_note(result));
    }
}

static void digest_written(uint64_t *digest, char *text) {
    digest_text(digest, text);
    dpamp_buffer_free(text);
}

void digest_plan(uint64_t *digest, const dpamp_plan *plan) {
    char *text = NULL;
    if (dpamp_plan_to_json(plan, &text) == DPAMP_OK) {
        digest_written(digest, text);
    }
}

void digest_ledger(uint64_t *digest, const dpamp_accountant *ledger) {
    char *text = NULL;
    if (dpamp_accountant_to_json(ledger, &text) == DPAMP_OK) {
        digest_written(digest, text);
    }
}

void digest_tally(uint64_t *digest, const dpamp_tally *tally) {
    char *text = NULL;
    if (dpamp_tally_to_json(tally, &text) == DPAMP_OK) {
        digest_written(digest, text);
    }
}
