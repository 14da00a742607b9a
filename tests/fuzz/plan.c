#include "base/limits.h"
#include "fuzz/fuzz.h"
#include "plan/table.h"

#include <ctype.h>
#include <dpamp/settings.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int cancel(void *user, const char *stage, double fraction) {
    (void)user, (void)stage, (void)fraction;
    return 1;
}

/* A line NAME=VALUE for each. Fitting a strategy is long work and no reading, so it is cancelled.
 */
static dpamp_status read_settings(const char *text, uint64_t size, dpamp_plan **plan) {
    const char *names[DPI_MAX_SETTINGS];
    const char *values[DPI_MAX_SETTINGS];
    uint64_t count = 0;
    char *copy = strndup(text, size);
    for (char *rest = copy; rest != NULL && *rest != '\0' && count < DPI_MAX_SETTINGS; count++) {
        char *line = strsep(&rest, "\n");
        names[count] = strsep(&line, "=");
        values[count] = line;
    }
    dpamp_context *context = NULL;
    dpamp_builder *builder = NULL;
    EXPECT(dpamp_context_create(&context) == DPAMP_OK);
    EXPECT(dpamp_context_set_memory_limit(context, UINT64_C(1) << 20) == DPAMP_OK);
    EXPECT(dpamp_context_set_progress(context, cancel, NULL) == DPAMP_OK);
    dpamp_status status = dpamp_builder_from_settings(context, names, values, count, &builder);
    status = status == DPAMP_OK ? dpamp_builder_build(builder, plan) : status;
    dpamp_builder_free(builder);
    dpamp_context_free(context);
    free(copy);
    return status;
}

static dpamp_status read_plan(const char *text, uint64_t size, void **handle) {
    if (size > 0 && islower((unsigned char)*text)) {
        return read_settings(text, size, (dpamp_plan **)handle);
    }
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

enum {
    MOST_ENTRIES = 16384
};

static void column_of_taps(const dpamp_strategy *strategy, uint64_t length, double *column) {
    uint64_t count = dpamp_strategy_terms(strategy);
    uint64_t lags[DPI_MAX_TAPS];
    double weights[DPI_MAX_TAPS];
    EXPECT(dpamp_strategy_taps(strategy, lags, weights, count) == DPAMP_OK);
    for (uint64_t i = 0; i < length; i++) {
        column[i] = i == 0;
        for (uint64_t k = 0; k < count && lags[k] <= i; k++) {
            column[i] += weights[k] * column[i - lags[k]];
        }
    }
}

static void column_of_buffers(const dpamp_strategy *strategy, uint64_t length, double *column) {
    uint64_t count = dpamp_strategy_terms(strategy);
    double decays[DPI_MAX_BUFFERS];
    double terms[DPI_MAX_BUFFERS];
    EXPECT(dpamp_strategy_buffers(strategy, decays, terms, count) == DPAMP_OK);
    for (uint64_t i = 0; i < length; i++) {
        column[i] = i == 0;
        for (uint64_t j = 0; j < count && i > 0; j++) {
            column[i] += terms[j];
            terms[j] *= decays[j];
        }
    }
}

/* A column longer than the noise's scale would make every epsilon too small. Taps and buffers have
 * an entry for each step, which is found here from their definitions and so with some rounding. */
static void expect_unit_column(const dpamp_plan *plan) {
    static double column[MOST_ENTRIES];
    const dpamp_strategy *strategy = dpamp_plan_strategy(plan);
    uint64_t bands = dpamp_strategy_bands(strategy);
    uint64_t whole = bands > 0 ? bands : dpamp_plan_steps(plan);
    uint64_t length = whole < MOST_ENTRIES ? whole : MOST_ENTRIES;
    if (bands > 0) {
        EXPECT(dpamp_strategy_column(strategy, 0, column, bands) == DPAMP_OK);
    } else if (strcmp(dpamp_strategy_family(strategy), "taps") == 0) {
        column_of_taps(strategy, length, column);
    } else {
        column_of_buffers(strategy, length, column);
    }
    long double squares = 0;
    for (uint64_t i = 0; i < length; i++) {
        EXPECT(bands == 0 || column[i] >= 0);
        long double entry = (long double)column[i] / plan->noise_scale;
        squares += entry * entry;
    }
    EXPECT(squares < 1 + (bands > 0 ? 1e-15 : 1e-9));
    if (length == whole && length > 0) {
        EXPECT(column[0] > 0 && squares > 1 - (bands > 0 ? 1e-9 : 1e-6));
    }
}

static void expect_sigmas_within_limits(const dpamp_plan *plan) {
    uint64_t steps = dpamp_plan_sigma(plan) > 0 ? dpamp_plan_steps(plan) : 0;
    for (uint64_t left = steps; left > 0; left -= 1 + left / 16) {
        double sigma = 0;
        EXPECT(dpamp_plan_step_sigma(plan, left - 1, &sigma) == DPAMP_OK);
        EXPECT(sigma >= DPI_MIN_SIGMA && sigma <= DPI_MAX_SIGMA);
    }
}

static void compare_plans(void *first, void *again) {
    expect_same_hash(first, again);
    expect_unit_column(first);
    expect_sigmas_within_limits(first);
    EXPECT(dpamp_plan_participations(first) == dpamp_plan_participations(again));
    EXPECT(dpamp_plan_rate(first) >= 0 && dpamp_plan_rate(first) <= 1);
    EXPECT(dpamp_plan_clip_norm(first) > 0 && isfinite(dpamp_plan_clip_norm(first)));
    EXPECT(dpamp_plan_divisor(first) == dpamp_plan_divisor(again));
    EXPECT(dpamp_plan_release(first) == dpamp_plan_release(again));
    for (uint64_t i = 0; dpamp_setting_name(i) != NULL; i++) {
        char *texts[2];
        EXPECT(dpamp_plan_setting(first, dpamp_setting_name(i), &texts[0]) == DPAMP_OK);
        EXPECT(dpamp_plan_setting(again, dpamp_setting_name(i), &texts[1]) == DPAMP_OK);
        EXPECT(strcmp(texts[0], texts[1]) == 0);
        dpamp_buffer_free(texts[0]);
        dpamp_buffer_free(texts[1]);
    }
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
