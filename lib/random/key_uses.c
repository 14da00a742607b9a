#include "random/key_uses.h"

#include "base/memory.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>

typedef struct key_use {
    struct key_use *earlier;
    uint8_t plan_hash[crypto_generichash_BYTES];
    dpi_range slice;
    uint64_t vote;
} key_use;

/* The list only grows, and takes no lock, which a fork could leave held. */
struct dpi_key_uses {
    atomic_size_t holders;
    key_use *_Atomic latest;
};

dpi_key_uses *dpi_key_uses_create(void) {
    return dpi_key_uses_share(DPI_NEW(dpi_key_uses, 1));
}

dpi_key_uses *dpi_key_uses_share(dpi_key_uses *uses) {
    if (uses != NULL) {
        atomic_fetch_add(&uses->holders, 1);
    }
    return uses;
}

void dpi_key_uses_free(dpi_key_uses *uses) {
    if (uses == NULL || atomic_fetch_sub(&uses->holders, 1) > 1) {
        return;
    }
    for (key_use *use = uses->latest; use != NULL;) {
        key_use *earlier = use->earlier;
        dpi_free(use);
        use = earlier;
    }
    dpi_free(uses);
}

/* Each plan has its own noise, since the noise's key is derived from the plan's hash. */
static dpamp_status check_untaken(const key_use *use) {
    for (const key_use *other = use->earlier; other != NULL; other = other->earlier) {
        if (memcmp(use->plan_hash, other->plan_hash, sizeof use->plan_hash) != 0) {
            continue;
        }
        if (use->vote != other->vote) {
            return DPI_FAIL(DPAMP_OUT_OF_ORDER, "key",
                            "the key has already served a run of this plan with %" PRIu64
                            " parameters, and the noise of one run's vote would be that of a "
                            "coordinate of the other: make a new key",
                            other->vote);
        }
        uint64_t first =
            use->slice.first > other->slice.first ? use->slice.first : other->slice.first;
        if (first < dpi_range_end(use->slice) && first < dpi_range_end(other->slice)) {
            return DPI_FAIL(
                DPAMP_OUT_OF_ORDER, "key",
                "the key has already served a run of this plan that releases coordinate "
                "%" PRIu64 ", and a second would reuse its noise: make a new key, give "
                "ranks disjoint slices, or resume from a checkpoint",
                first);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_key_uses_add(dpi_key_uses *uses, const uint8_t *plan_hash, dpi_range slice,
                              uint64_t vote, bool is_new_run) {
    if (uses == NULL) {
        return DPAMP_OK;
    }
    key_use *use = DPI_NEW(key_use, 1);
    if (use == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(use->plan_hash, plan_hash, sizeof use->plan_hash);
    use->slice = slice;
    use->vote = vote;
    use->earlier = uses->latest;
    dpamp_status status = DPAMP_OK;
    do {
        status = is_new_run ? check_untaken(use) : DPAMP_OK;
    } while (status == DPAMP_OK &&
             !atomic_compare_exchange_weak(&uses->latest, &use->earlier, use));
    if (status != DPAMP_OK) {
        dpi_free(use);
    }
    return status;
}
