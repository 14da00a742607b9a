#ifndef DPI_RANDOM_KEY_H
#define DPI_RANDOM_KEY_H

#include "random/key_uses.h"

#include <dpamp/key.h>

/* Each of these constructors initialises libsodium, so whoever holds a key may call it. */
struct dpamp_key {
    uint8_t bytes[DPAMP_KEY_BYTES];
    dpi_key_uses *uses; /* NULL except in a host's handle of a secret key, and in run options */
};

dpamp_status dpi_key_from_system(dpamp_key *key);
dpamp_status dpi_key_from_seed(uint64_t seed, dpamp_key *key);
dpamp_status dpi_key_from_bytes(const uint8_t *bytes, dpamp_key *key);

/* BLAKE2b, keyed by `parent`, of a 32-byte plan hash and then `purpose`. Checkpoints depend on the
 * purposes, so one is never renamed. */
dpamp_key dpi_key_derive(const dpamp_key *parent, const uint8_t *plan_hash, const char *purpose);

#endif
