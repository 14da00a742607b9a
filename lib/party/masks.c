#include "party/masks.h"

#include "base/memory.h"
#include "noise/tiles.h"

#include <inttypes.h>
#include <sodium.h>

/* The parties stand in a ring, and each has the nearest r on either side. Parting that ring takes
 * two gaps of r, and 2 r is more than the parties that may be dishonest. */
static uint64_t reach_of(const dpamp_plan *plan) {
    return (plan->parties - plan->honest_parties) / 2 + 1;
}

bool dpi_are_neighbours(const dpamp_plan *plan, uint64_t party, uint64_t other) {
    uint64_t apart = party < other ? other - party : party - other;
    return dpi_smaller(apart, plan->parties - apart) <= reach_of(plan);
}

/* The exchange hashes both public keys, so a key that only differs from an honest party's in its
 * encoding does not get that party's mask. */
static dpamp_status agree(const dpi_consortium *consortium, const uint8_t *public_keys,
                          uint64_t party, uint64_t other, const uint8_t *secret_key,
                          dpi_mask *mask) {
    const uint8_t *own = dpi_public_key_at(public_keys, party);
    const uint8_t *theirs = dpi_public_key_at(public_keys, other);
    dpamp_key shared = {0};
    uint8_t unused[crypto_kx_SESSIONKEYBYTES];
    int failure =
        party < other
            ? crypto_kx_client_session_keys(shared.bytes, unused, own, secret_key, theirs)
            : crypto_kx_server_session_keys(unused, shared.bytes, own, secret_key, theirs);
    *mask = (dpi_mask){dpi_key_derive(&shared, consortium->run, "mask"), other < party};
    sodium_memzero(&shared, sizeof shared);
    sodium_memzero(unused, sizeof unused);
    return failure == 0
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_INVALID, "public_keys",
                          "party %" PRIu64 "'s public key is not one that enrolling gives", other);
}

dpamp_status dpi_masks_agree(const dpamp_plan *plan, const dpi_consortium *consortium,
                             const uint8_t *public_keys, uint64_t party, const uint8_t *secret_key,
                             dpi_masks *masks) {
    *masks = (dpi_masks){DPI_NEW(dpi_mask, 2 * reach_of(plan)), 0};
    if (masks->items == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t other = 0; other < plan->parties; other++) {
        if (other != party && dpi_are_neighbours(plan, party, other)) {
            DPI_TRY(agree(consortium, public_keys, party, other, secret_key,
                          &masks->items[masks->count++]));
        }
    }
    return DPAMP_OK;
}

void dpi_masks_free(dpi_masks *masks) {
    dpi_free_secret(masks->items, masks->count * sizeof *masks->items);
}

typedef struct mask_job {
    const dpi_masks *masks;
    dpi_isa isa;
    uint64_t step;
    uint32_t *words;
} mask_job;

/* A stretch stays in the cache from one mask to the next. */
static void mask_stretch(const void *shared, dpi_range stretch, uint64_t worker) {
    (void)worker;
    const mask_job *job = shared;
    const dpi_range tiles = {stretch.first / DPI_TILE, (stretch.count + DPI_TILE - 1) / DPI_TILE};
    for (uint64_t i = 0; i < job->masks->count; i++) {
        DPI_DISPATCH(job->isa, dpi_mask_tiles)(&job->masks->items[i], job->step, tiles, job->words);
    }
}

void dpi_masks_apply(const dpamp_context *context, const dpi_masks *masks, uint64_t step,
                     uint32_t *words, uint64_t count) {
    mask_job job = {masks, context->isa, step, NULL};
    job.words = words;
    dpi_for_each_stretch(context, (dpi_range){0, count}, mask_stretch, &job);
}
