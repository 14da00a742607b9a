#include "random/key.h"

#include "base/memory.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

static dpamp_status start_sodium(void) {
    return sodium_init() >= 0 ? DPAMP_OK
                              : DPI_FAIL(DPAMP_INTERNAL, "", "libsodium could not be initialised");
}

dpamp_status dpi_key_from_system(dpamp_key *key) {
    DPI_TRY(start_sodium());
    *key = (dpamp_key){0};
    randombytes_buf(key->bytes, sizeof key->bytes);
    return DPAMP_OK;
}

dpamp_status dpi_key_from_seed(uint64_t seed, dpamp_key *key) {
    DPI_TRY(start_sodium());
    *key = (dpamp_key){.is_seeded = true};
    uint64_t portable = htole64(seed);
    crypto_generichash(key->bytes, sizeof key->bytes, (const uint8_t *)&portable, sizeof portable,
                       NULL, 0);
    return DPAMP_OK;
}

dpamp_status dpi_key_from_bytes(const uint8_t *bytes, dpamp_key *key) {
    DPI_TRY(start_sodium());
    *key = (dpamp_key){0};
    memcpy(key->bytes, bytes, sizeof key->bytes);
    return DPAMP_OK;
}

dpamp_key dpi_key_derive(const dpamp_key *parent, const uint8_t *plan_hash, const char *purpose) {
    dpamp_key derived = {.uses = NULL};
    crypto_generichash_state state;
    crypto_generichash_init(&state, parent->bytes, sizeof parent->bytes, sizeof derived.bytes);
    crypto_generichash_update(&state, plan_hash, crypto_generichash_BYTES);
    crypto_generichash_update(&state, (const uint8_t *)purpose, strlen(purpose));
    crypto_generichash_final(&state, derived.bytes, sizeof derived.bytes);
    sodium_memzero(&state, sizeof state);
    return derived;
}

dpamp_status dpi_renewals_copy(const void *items, uint64_t count, uint64_t spare,
                               dpi_renewals *copy) {
    dpi_renewal *created = DPI_NEW(dpi_renewal, count + spare);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (count > 0) {
        memcpy(created, items, count * sizeof *created);
    }
    *copy = (dpi_renewals){created, count};
    return DPAMP_OK;
}

void dpi_renewals_free(dpi_renewals *renewals) {
    dpi_free_secret(renewals->items, renewals->count * sizeof *renewals->items);
    *renewals = (dpi_renewals){0};
}

static dpamp_status move_to_heap(dpamp_key *local, dpamp_key **key) {
    dpamp_key *created = DPI_NEW(dpamp_key, 1);
    if (created != NULL) {
        *created = *local;
        *key = created;
    }
    sodium_memzero(local, sizeof *local);
    return created != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

/* A key from a seed is for repeating a run, so only the uses of the others are followed. */
static dpamp_status move_secret_to_heap(dpamp_key *local, dpamp_key **key) {
    dpi_key_uses *uses = local->uses = dpi_key_uses_create();
    dpamp_status status = uses != NULL ? move_to_heap(local, key) : DPAMP_OUT_OF_MEMORY;
    if (status != DPAMP_OK) {
        sodium_memzero(local, sizeof *local);
        dpi_key_uses_free(uses);
    }
    return status;
}

static dpamp_status check_size(uint64_t size) {
    if (size == DPAMP_KEY_BYTES) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "size", "size is %" PRIu64 ", but a key has %d bytes", size,
                    DPAMP_KEY_BYTES);
}

uint64_t dpamp_key_bytes(void) {
    return DPAMP_KEY_BYTES;
}

dpamp_status dpamp_key_create(dpamp_key **key) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(key);
    dpamp_key local;
    DPI_TRY(dpi_key_from_system(&local));
    return move_secret_to_heap(&local, key);
}

dpamp_status dpamp_key_from_seed(uint64_t seed, dpamp_key **key) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(key);
    dpamp_key local;
    DPI_TRY(dpi_key_from_seed(seed, &local));
    return move_to_heap(&local, key);
}

dpamp_status dpamp_key_import(const uint8_t *bytes, uint64_t size, dpamp_key **key) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(bytes);
    DPI_REQUIRE(key);
    DPI_TRY(check_size(size));
    dpamp_key local;
    DPI_TRY(dpi_key_from_bytes(bytes, &local));
    return move_secret_to_heap(&local, key);
}

dpamp_status dpamp_key_export(const dpamp_key *key, uint8_t *bytes, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(key);
    DPI_REQUIRE(bytes);
    DPI_TRY(check_size(size));
    memcpy(bytes, key->bytes, sizeof key->bytes);
    return DPAMP_OK;
}

void dpamp_key_free(dpamp_key *key) {
    if (key != NULL) {
        dpi_key_uses_free(key->uses);
    }
    dpi_free_secret(key, sizeof *key);
}
