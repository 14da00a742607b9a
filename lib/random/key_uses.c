/* The lists only grow, and take no lock, which a fork could leave held. */
#include "random/key_uses.h"

#include "base/memory.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>

enum {
    STEPS_IN_PAGE = 4096
};

/* Each plan has its own noise and dummies, since their keys are derived from the plan's hash. */
struct dpi_noise_use {
    dpi_noise_use *earlier;
    uint8_t plan_hash[crypto_generichash_BYTES];
    dpi_range slice;
    uint64_t first_step;
    _Atomic uint64_t end_step;
    uint64_t vote;
};

typedef struct padded_page {
    struct padded_page *earlier;
    uint8_t plan_hash[crypto_generichash_BYTES];
    uint64_t index;
    _Atomic uint64_t digests[STEPS_IN_PAGE]; /* odd, or 0 for a step not yet padded */
} padded_page;

struct dpi_key_uses {
    atomic_size_t holders;
    dpi_noise_use *_Atomic noises;
    padded_page *_Atomic pages;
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
    for (dpi_noise_use *use = uses->noises; use != NULL;) {
        dpi_noise_use *earlier = use->earlier;
        dpi_free(use);
        use = earlier;
    }
    for (padded_page *page = uses->pages; page != NULL;) {
        padded_page *earlier = page->earlier;
        dpi_free_secret(page, sizeof *page);
        page = earlier;
    }
    dpi_free(uses);
}

static dpamp_status check_apart(const dpi_noise_use *use, const dpi_noise_use *other) {
    if (use == other || memcmp(use->plan_hash, other->plan_hash, sizeof use->plan_hash) != 0) {
        return DPAMP_OK;
    }
    const dpi_noise_use *voter = use->vote > 0 ? use : other;
    const dpi_noise_use *rest = use->vote > 0 ? other : use;
    if (use->vote != other->vote && (rest->vote > 0 || dpi_range_end(rest->slice) > voter->vote)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "key",
                        "the key has already served this plan for a model of another size, and the "
                        "noise of one run's vote or loss would be that of a coordinate of the "
                        "other: make a new key");
    }
    uint64_t first = use->slice.first > other->slice.first ? use->slice.first : other->slice.first;
    uint64_t step = use->first_step > other->first_step ? use->first_step : other->first_step;
    if (first < dpi_range_end(use->slice) && first < dpi_range_end(other->slice) &&
        step < use->end_step && step < other->end_step) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "key",
                        "the key has already served this plan for coordinate %" PRIu64
                        " of step %" PRIu64 ", and a second release would reuse its noise: make a "
                        "new key, give ranks disjoint slices, or resume from a checkpoint",
                        first, step);
    }
    return DPAMP_OK;
}

static dpamp_status check_untaken(const dpi_noise_use *use, const dpi_noise_use *latest) {
    for (const dpi_noise_use *other = latest; other != NULL; other = other->earlier) {
        DPI_TRY(check_apart(use, other));
    }
    return DPAMP_OK;
}

dpamp_status dpi_key_claim_noise(dpi_key_uses *uses, dpi_noise_claim claim, dpi_noise_use **use) {
    if (uses == NULL) {
        return DPAMP_OK;
    }
    dpi_noise_use *created = DPI_NEW(dpi_noise_use, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(created->plan_hash, claim.plan_hash, sizeof created->plan_hash);
    created->slice = claim.slice;
    created->first_step = claim.steps.first;
    created->end_step = dpi_range_end(claim.steps);
    created->vote = claim.vote;
    created->earlier = uses->noises;
    dpamp_status status = DPAMP_OK;
    do {
        status = claim.is_resumed ? DPAMP_OK : check_untaken(created, created->earlier);
    } while (status == DPAMP_OK &&
             !atomic_compare_exchange_weak(&uses->noises, &created->earlier, created));
    if (status != DPAMP_OK) {
        dpi_free(created);
    } else if (use != NULL) {
        *use = created;
    }
    return status;
}

/* Each writes its claim before it reads the others', so of two that race at least one is refused.
 */
dpamp_status dpi_key_claim_step(dpi_key_uses *uses, dpi_noise_use *use, uint64_t step) {
    if (uses == NULL) {
        return DPAMP_OK;
    }
    uint64_t end = atomic_exchange(&use->end_step, step + 1);
    dpamp_status status = check_untaken(use, uses->noises);
    if (status != DPAMP_OK) {
        use->end_step = end;
    }
    return status;
}

static padded_page *find_page(padded_page *page, const uint8_t *plan_hash, uint64_t index) {
    while (page != NULL && (page->index != index ||
                            memcmp(page->plan_hash, plan_hash, sizeof page->plan_hash) != 0)) {
        page = page->earlier;
    }
    return page;
}

/* NULL if memory runs out. */
static padded_page *page_for(dpi_key_uses *uses, const uint8_t *plan_hash, uint64_t index) {
    for (;;) {
        padded_page *latest = uses->pages;
        padded_page *page = find_page(latest, plan_hash, index);
        if (page != NULL || (page = DPI_NEW(padded_page, 1)) == NULL) {
            return page;
        }
        page->earlier = latest;
        memcpy(page->plan_hash, plan_hash, sizeof page->plan_hash);
        page->index = index;
        if (atomic_compare_exchange_strong(&uses->pages, &latest, page)) {
            return page;
        }
        dpi_free(page);
    }
}

dpamp_status dpi_key_claim_dummies(dpi_key_uses *uses, const uint8_t *plan_hash, uint64_t step,
                                   uint64_t digest) {
    padded_page *page = page_for(uses, plan_hash, step / STEPS_IN_PAGE);
    if (page == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    uint64_t held = 0;
    if (atomic_compare_exchange_strong(&page->digests[step % STEPS_IN_PAGE], &held, digest | 1) ||
        held == (digest | 1)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "records",
                    "step %" PRIu64 " has already been padded with this key, over other records, "
                    "and the same dummies would reveal the difference of the two counts: pad each "
                    "step once, and give each party a key of its own",
                    step);
}
