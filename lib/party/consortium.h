/* What the parties and the server of one run agree on. All of it is public. */
#ifndef DPI_PARTY_CONSORTIUM_H
#define DPI_PARTY_CONSORTIUM_H

#include "plan/plan.h"
#include "run/options.h"

#include <dpamp/party.h>

typedef struct dpi_consortium {
    uint64_t parties;
    uint64_t parameters;
    uint64_t words; /* in a message: the parameters, and then any loss */
    uint8_t plan_hash[DPAMP_PLAN_HASH_BYTES];
    uint8_t run[DPI_DIGEST_BYTES]; /* the hash of the plan, the parameters, the keys and the name */
} dpi_consortium;

dpamp_status dpi_consortium_describe(const char *name, const uint8_t *public_keys, uint64_t size,
                                     const dpamp_plan *plan, uint64_t parameters,
                                     dpi_consortium *consortium);

static inline const uint8_t *dpi_public_key_at(const uint8_t *public_keys, uint64_t party) {
    return public_keys + party * DPAMP_PUBLIC_KEY_BYTES;
}

/* The first of `count` parties that has this key, or `count`. */
uint64_t dpi_find_public_key(const uint8_t *public_keys, uint64_t count, const uint8_t *key);

#endif
