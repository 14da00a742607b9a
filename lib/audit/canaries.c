/* The canaries' coins, and an attacker's guesses at them. */
#include "audit/canaries.h"

#include "base/memory.h"
#include "random/stream.h"

#include <dpamp/audit.h>
#include <dpamp/plan.h>
#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

dpamp_status dpamp_audit_draw_coins(const dpamp_key *key, uint64_t canaries, uint8_t *coins) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(key);
    DPI_REQUIRE(coins);
    DPI_TRY(dpi_check_count("canaries", canaries, 1, DPI_MAX_CANARIES));
    const uint8_t no_plan[DPAMP_PLAN_HASH_BYTES] = {0};
    dpamp_key own = dpi_key_derive(key, no_plan, "audit coins");
    dpi_keystream(&own, 0, 0, coins, canaries);
    sodium_memzero(&own, sizeof own);
    for (uint64_t i = 0; i < canaries; i++) {
        coins[i] &= 1;
    }
    return DPAMP_OK;
}

typedef struct canary {
    double score;
    uint64_t index;
} canary;

/* The order must not depend on the coins. */
static int by_score(const void *first, const void *second) {
    const canary *a = first;
    const canary *b = second;
    if (a->score != b->score) {
        return a->score < b->score ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static dpamp_status check_canaries(const double *scores, const uint8_t *coins, uint64_t canaries) {
    for (uint64_t i = 0; i < canaries; i++) {
        if (isnan(scores[i])) {
            return DPI_FAIL(DPAMP_INVALID, "scores", "scores[%" PRIu64 "] is not a number", i);
        }
        if (coins[i] > 1) {
            return DPI_FAIL(DPAMP_INVALID, "coins", "coins[%" PRIu64 "] is %d, but must be 0 or 1",
                            i, coins[i]);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpamp_audit_count_correct(const double *scores, const uint8_t *coins,
                                       uint64_t canaries, uint64_t guesses_in, uint64_t guesses_out,
                                       uint64_t *correct) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(scores);
    DPI_REQUIRE(coins);
    DPI_REQUIRE(correct);
    DPI_TRY(dpi_check_count("canaries", canaries, 1, DPI_MAX_CANARIES));
    if (guesses_in > canaries || guesses_out > canaries - guesses_in) {
        return DPI_FAIL(DPAMP_INVALID, guesses_in > canaries ? "guesses_in" : "guesses_out",
                        "guesses_in is %" PRIu64 " and guesses_out is %" PRIu64
                        ", but there are only %" PRIu64 " canaries",
                        guesses_in, guesses_out, canaries);
    }
    DPI_TRY(check_canaries(scores, coins, canaries));
    canary *ranked = DPI_NEW(canary, canaries);
    if (ranked == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < canaries; i++) {
        ranked[i] = (canary){scores[i], i};
    }
    qsort(ranked, canaries, sizeof *ranked, by_score);
    uint64_t right = 0;
    for (uint64_t rank = 0; rank < canaries; rank++) {
        right += coins[ranked[rank].index] ? rank >= canaries - guesses_in : rank < guesses_out;
    }
    dpi_free(ranked);
    *correct = right;
    return DPAMP_OK;
}
