#include "faults/digest.h"

#include <sodium.h>
#include <string.h>

void digest_bytes(uint64_t *digest, const void *bytes, size_t size) {
    uint64_t key[2] = {*digest, size};
    crypto_shorthash((uint8_t *)digest, bytes, size, (const uint8_t *)key);
}

void digest_text(uint64_t *digest, const char *text) {
    if (text != NULL) {
        digest_bytes(digest, text, strlen(text));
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

/* Ids are drawn afresh, and the checksum covers them. */
static void blank_ids(char *text) {
    static const char *const keys[] = {"\n      \"spender\"", "\n      \"run\"",
                                       "\n  \"checksum\""};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        for (char *at = text; (at = strstr(at, keys[i])) != NULL; at++) {
            memset(at + 1, ' ', strcspn(at + 1, "\n"));
        }
    }
}

void digest_ledger(uint64_t *digest, const dpamp_accountant *ledger) {
    char *text = NULL;
    if (dpamp_accountant_to_json(ledger, &text) == DPAMP_OK) {
        blank_ids(text);
        digest_written(digest, text);
    }
}

void digest_tally(uint64_t *digest, const dpamp_tally *tally) {
    char *text = NULL;
    if (dpamp_tally_to_json(tally, &text) == DPAMP_OK) {
        digest_written(digest, text);
    }
}
