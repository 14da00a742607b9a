#ifndef DPI_RANDOM_KEY_H
#define DPI_RANDOM_KEY_H

#include "random/key_uses.h"

#include <dpamp/key.h>

/* From this step on, a run's noise comes from these bytes in place of its key's. It is as a
 * checkpoint holds it: the step is little-endian. */
typedef struct dpi_renewal {
    uint64_t step;
    uint8_t bytes[DPAMP_KEY_BYTES];
} dpi_renewal;

typedef struct dpi_renewals {
    dpi_renewal *items; /* by increasing step */
    uint64_t count;
} dpi_renewals;

/* Each of these constructors initialises libsodium, so whoever holds a key may call it. */
struct dpamp_key {
    uint8_t bytes[DPAMP_KEY_BYTES];
    dpi_key_uses *uses; /* NULL except in a host's handle of a secret key, and in run options */
    bool is_seeded;
    dpi_renewals renewals; /* empty except in a run or a checkpoint, which owns them */
};

dpamp_status dpi_key_from_system(dpamp_key *key);
dpamp_status dpi_key_from_seed(uint64_t seed, dpamp_key *key);
dpamp_status dpi_key_from_bytes(const uint8_t *bytes, dpamp_key *key);

/* BLAKE2b, keyed by `parent`, of a 32-byte plan hash and then `purpose`. Checkpoints depend on the
 * purposes, so one is never renamed. */
dpamp_key dpi_key_derive(const dpamp_key *parent, const uint8_t *plan_hash, const char *purpose);

/* Copies `count` renewals, which may be unaligned, and leaves room for `spare` more. */
dpamp_status dpi_renewals_copy(const void *items, uint64_t count, uint64_t spare,
                               dpi_renewals *copy);
void dpi_renewals_free(dpi_renewals *renewals);

#endif
