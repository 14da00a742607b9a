#include "party/consortium.h"

#include "base/limits.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

uint64_t dpi_find_public_key(const uint8_t *public_keys, uint64_t count, const uint8_t *key) {
    uint64_t party = 0;
    while (party < count &&
           memcmp(dpi_public_key_at(public_keys, party), key, DPAMP_PUBLIC_KEY_BYTES) != 0) {
        party++;
    }
    return party;
}

static dpamp_status check_keys(const uint8_t *public_keys, uint64_t size, uint64_t parties) {
    if (size != parties * DPAMP_PUBLIC_KEY_BYTES) {
        return DPI_FAIL(DPAMP_INVALID, "public_keys",
                        "public_keys has %" PRIu64 " bytes, but the plan has %" PRIu64
                        " parties, with %d each",
                        size, parties, DPAMP_PUBLIC_KEY_BYTES);
    }
    for (uint64_t party = 1; party < parties; party++) {
        uint64_t first =
            dpi_find_public_key(public_keys, party, dpi_public_key_at(public_keys, party));
        if (first < party) {
            return DPI_FAIL(DPAMP_INVALID, "public_keys",
                            "parties %" PRIu64 " and %" PRIu64 " have the same public key", first,
                            party);
        }
    }
    return DPAMP_OK;
}

static dpamp_status check_plan(const dpamp_plan *plan) {
    if (plan->parties == 0) {
        return DPI_FAIL(DPAMP_INVALID, "parties",
                        "the plan has no parties: make one with parties and honest_parties");
    }
    if (plan->records == 0) {
        return DPI_FAIL(DPAMP_INVALID, "records",
                        "the plan needs the public number of all parties' records, which bounds "
                        "the total of their messages");
    }
    return dpi_plan_check_sigma(plan);
}

dpamp_status dpi_consortium_describe(const char *name, const uint8_t *public_keys, uint64_t size,
                                     const dpamp_plan *plan, uint64_t parameters,
                                     dpi_consortium *consortium) {
    DPI_REQUIRE(name);
    DPI_REQUIRE(public_keys);
    DPI_REQUIRE(plan);
    DPI_TRY(check_plan(plan));
    DPI_TRY(check_keys(public_keys, size, plan->parties));
    DPI_TRY(dpi_check_count("parameters", parameters, 1, DPI_MAX_PARAMETERS));
    *consortium = (dpi_consortium){.parties = plan->parties,
                                   .parameters = parameters,
                                   .words = parameters + (plan->loss_bound > 0)};
    memcpy(consortium->plan_hash, plan->hash, sizeof plan->hash);
    /* The plan fixes the length of the keys, so only the last part has a free length. */
    const uint64_t portable = htole64(parameters);
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof consortium->run);
    crypto_generichash_update(&state, plan->hash, sizeof plan->hash);
    crypto_generichash_update(&state, (const uint8_t *)&portable, sizeof portable);
    crypto_generichash_update(&state, public_keys, size);
    crypto_generichash_update(&state, (const uint8_t *)name, strlen(name));
    crypto_generichash_final(&state, consortium->run, sizeof consortium->run);
    return DPAMP_OK;
}
