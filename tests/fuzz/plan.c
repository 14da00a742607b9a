#include "fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static dpamp_status read_plan(const char *text, uint64_t size, void **handle) {
    return dpamp_plan_from_json(text, size, (dpamp_plan **)handle);
}

static dpamp_status write_plan(const void *plan, char **text) {
    return dpamp_plan_to_json(plan, text);
}

static void free_plan(void *plan) {
    dpamp_plan_free(plan);
}

static void expect_same_hash(const dpamp_plan *one, const dpamp_plan *other) {
    uint8_t hashes[2][DPAMP_PLAN_HASH_BYTES];
    EXPECT(dpamp_plan_hash(one, hashes[0], sizeof hashes[0]) == DPAMP_OK);
    EXPECT(dpamp_plan_hash(other, hashes[1], sizeof hashes[1]) == DPAMP_OK);
    EXPECT(memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0);
}

/* A column longer than 1 would make every epsilon too small. */
static void expect_unit_column(const dpamp_strategy *strategy) {
    static double column[16384];
    uint64_t bands = dpamp_strategy_bands(strategy);
    EXPECT(dpamp_strategy_column(strategy, 0, column, bands) == DPAMP_OK);
    long double squares = 0;
    for (uint64_t i = 0; i < bands; i++) {
        EXPECT(column[i] >= 0);
        squares += (long double)column[i] * column[i];
    }
    EXPECT(column[0] > 0 && squares > 1 - 1e-9 && squares < 1 + 1e-15);
}

static void compare_plans(void *first, void *again) {
    expect_same_hash(first, again);
    expect_unit_column(dpamp_plan_strategy(first));
    EXPECT(dpamp_plan_rate(first) >= 0 && dpamp_plan_rate(first) <= 1);
    EXPECT(dpamp_plan_clip_norm(first) > 0 && isfinite(dpamp_plan_clip_norm(first)));
    EXPECT(dpamp_plan_divisor(first) == dpamp_plan_divisor(again));
    dpamp_builder *builder = NULL;
    dpamp_plan *rebuilt = NULL;
    EXPECT(dpamp_builder_from_plan(first, &builder) == DPAMP_OK);
    EXPECT(dpamp_builder_build(builder, &rebuilt) == DPAMP_OK);
    expect_same_hash(first, rebuilt);
    dpamp_plan_free(rebuilt);
    dpamp_builder_free(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    round_trip(&(json_format){read_plan, write_plan, compare_plans, free_plan}, data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_json(data, size, room, seed);
}
