/* The encoding is frozen, and docs/reference/formats.md states it: keys and checkpoints depend on
 * it.
 */
#include "plan/table.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

typedef crypto_generichash_state hasher;

static void add_word(hasher *state, uint64_t word) {
    uint64_t portable = htole64(word);
    crypto_generichash_update(state, (const uint8_t *)&portable, sizeof portable);
}

static uint64_t bits_of(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return number == 0 ? 0 : bits;
}

/* The name and the length make the encoding of a list of entries unambiguous. */
static void start_entry(hasher *state, const char *name, uint64_t bytes) {
    crypto_generichash_update(state, (const uint8_t *)name, strlen(name) + 1);
    add_word(state, bytes);
}

static void add_bytes(hasher *state, const char *name, const void *bytes, size_t size) {
    start_entry(state, name, size);
    crypto_generichash_update(state, bytes, size);
}

static void add_text(hasher *state, const char *name, const char *text) {
    add_bytes(state, name, text, strlen(text));
}

static void add_count(hasher *state, const char *name, uint64_t count) {
    if (count != 0) {
        start_entry(state, name, sizeof count);
        add_word(state, count);
    }
}

static void add_number(hasher *state, const char *name, double number) {
    add_count(state, name, bits_of(number));
}

static void add_numbers(hasher *state, const char *name, const double *numbers, uint64_t count) {
    if (count > 0) {
        start_entry(state, name, count * sizeof(uint64_t));
    }
    for (uint64_t i = 0; i < count; i++) {
        add_word(state, bits_of(numbers[i]));
    }
}

static void add_setting(hasher *state, const dpi_setting *row, dpi_value value) {
    if (!value.is_set) {
        return;
    }
    if (row->hashed != NULL && value.word != NULL) {
        add_text(state, row->entry, value.word);
    } else if (value.segments != NULL) {
        start_entry(state, row->entry, value.count * sizeof(uint64_t));
        for (uint64_t i = 0; i < value.count; i++) {
            add_word(state, (uint64_t)(int64_t)dpi_value_at(&value, i));
        }
    } else if (dpi_setting_is_list(row)) {
        add_numbers(state, row->entry, value.numbers, value.count);
    } else {
        bool is_real = row->hashed == NULL && (row->type == DPI_NUMBER || row->type == DPI_AMOUNT ||
                                               row->type == DPI_SIZE);
        start_entry(state, row->entry, sizeof(uint64_t));
        add_word(state, is_real ? bits_of(value.number) : (uint64_t)value.number);
    }
}

dpamp_status dpi_plan_rehash(dpamp_plan *plan) {
    if (sodium_init() < 0) {
        return DPI_FAIL(DPAMP_INTERNAL, "", "libsodium could not be initialised");
    }
    hasher state;
    crypto_generichash_init(&state, NULL, 0, DPAMP_PLAN_HASH_BYTES);
    DPI_EACH_SETTING (row) {
        if (row->entry != NULL) {
            add_setting(&state, row, dpi_setting_hashed(row, plan));
        }
    }
    crypto_generichash_final(&state, plan->hash, sizeof plan->hash);
    return DPAMP_OK;
}

void dpi_plan_guarantee_checksum(const dpamp_plan *plan, uint8_t *checksum) {
    hasher state;
    crypto_generichash_init(&state, NULL, 0, DPAMP_PLAN_HASH_BYTES);
    add_bytes(&state, "plan", plan->hash, sizeof plan->hash);
    add_number(&state, "epsilon", plan->guarantee.epsilon);
    add_number(&state, "delta", plan->guarantee.delta);
    add_text(&state, "method", dpamp_method_name(plan->guarantee.method));
    crypto_generichash_final(&state, checksum, DPAMP_PLAN_HASH_BYTES);
}

void dpi_plan_curve_checksum(const dpamp_plan *plan, uint8_t *checksum) {
    const dpi_curve *curve = plan->curve;
    hasher state;
    crypto_generichash_init(&state, NULL, 0, DPAMP_PLAN_HASH_BYTES);
    add_bytes(&state, "plan", plan->hash, sizeof plan->hash);
    add_number(&state, "failure_probability", curve->failure);
    add_count(&state, "samples", curve->samples);
    add_number(&state, "loose_below", curve->loose_below);
    for (const dpi_point *point = curve->points; point < curve->points + curve->count; point++) {
        add_numbers(&state, "point", (const double[]){point->epsilon, point->delta}, 2);
    }
    crypto_generichash_final(&state, checksum, DPAMP_PLAN_HASH_BYTES);
}

uint64_t dpamp_plan_hash_bytes(void) {
    return DPAMP_PLAN_HASH_BYTES;
}

dpamp_status dpamp_plan_hash(const dpamp_plan *plan, uint8_t *hash, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(hash);
    if (size != sizeof plan->hash) {
        return DPI_FAIL(DPAMP_INVALID, "size", "size is %" PRIu64 ", but a hash has %zu bytes",
                        size, sizeof plan->hash);
    }
    memcpy(hash, plan->hash, sizeof plan->hash);
    return DPAMP_OK;
}
