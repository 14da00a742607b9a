#include "support/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

dpamp_builder *unit_builder(const char *schedule, uint64_t steps, double participations,
                            uint64_t bands) {
    dpamp_builder *builder = NULL;
    dpamp_strategy *strategy = NULL;
    ASSERT_OK(dpamp_builder_create(schedule, steps, &builder));
    ASSERT_OK(dpamp_builder_set_participations(builder, participations));
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1));
    ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_CONSTANT, 1));
    ASSERT_OK(dpamp_strategy_from_decay(0.1, bands, &strategy));
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    dpamp_strategy_free(strategy);
    return builder;
}

int schedule_count(void) {
    int count = 0;
    while (dpamp_schedule_name(count) != NULL) {
        count++;
    }
    return count;
}

dpamp_builder *builder_for_schedule(int index, uint64_t steps) {
    const char *name = dpamp_schedule_name(index);
    bool has_one_band = strcmp(name, "poisson") == 0 || strcmp(name, "allocation") == 0;
    return unit_builder(name, steps, 3, has_one_band ? 1 : 3);
}

dpamp_plan *built_plan(dpamp_builder *builder) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return plan;
}

dpamp_plan *varied_plan(int schedule, uint64_t steps, int variant) {
    dpamp_builder *builder = builder_for_schedule(schedule, steps);
    if (variant & PADDED) {
        ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 6, 3));
        ASSERT_OK(dpamp_builder_set_max_batch(builder, 14));
        ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_PADDED_COUNT, 0));
    }
    if (variant & ADAPTIVE) {
        ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 0.2, 0.1));
    }
    if (variant & (WITH_TAPS | WITH_BUFFERS)) {
        dpamp_strategy *strategy = NULL;
        const double weights[] = {0.5, -0.2};
        ASSERT_OK(variant & WITH_TAPS
                      ? dpamp_strategy_from_taps((uint64_t[]){1, 4}, weights, 2, &strategy)
                      : dpamp_strategy_from_buffers((double[]){0.9, 0.6}, weights, 2, &strategy));
        ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
        dpamp_strategy_free(strategy);
    }
    return built_plan(builder);
}

dpamp_plan *float_plan(dpamp_builder *builder) {
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_FLOAT));
    return built_plan(builder);
}

dpamp_run_options *trusting_options(void) {
    dpamp_run_options *options = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_trust_data_order(options));
    return options;
}

dpamp_run_options *seeded_options(uint64_t seed) {
    dpamp_key *key = NULL;
    dpamp_run_options *options = trusting_options();
    ASSERT_OK(dpamp_key_from_seed(seed, &key));
    ASSERT_OK(dpamp_run_options_set_key(options, key));
    dpamp_key_free(key);
    return options;
}

dpamp_run *started_run(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                       dpamp_run_options *options) {
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_run_create(plan, records, parameters, options, &run));
    dpamp_run_options_free(options);
    return run;
}

double exact_gradient(int64_t record, uint64_t coordinate) {
    return (double)((uint64_t)(record + 2) * (coordinate + 3) % 7) * 0x1p-10 + 0x1p-10;
}

uint64_t accumulate_step(dpamp_run *run, uint64_t parameters, const int64_t **slots) {
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, slots, &count));
    double *gradient = calloc(parameters, sizeof *gradient);
    for (uint64_t slot = 0; slot < count; slot++) {
        for (uint64_t i = 0; i < parameters; i++) {
            gradient[i] = exact_gradient((*slots)[slot], i);
        }
        ASSERT_OK(dpamp_run_accumulate_double(run, slot, 1, gradient, parameters));
    }
    free(gradient);
    return count;
}

static uint64_t digest_words(uint64_t digest, const void *words, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        digest = (digest ^ digest >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return digest;
}

uint64_t digest_steps(dpamp_run *run, uint64_t parameters, uint64_t end) {
    double *update = calloc(parameters, sizeof *update);
    uint64_t digest = 1;
    while (dpamp_run_step(run) < end) {
        const int64_t *slots = NULL;
        uint64_t count = accumulate_step(run, parameters, &slots);
        ASSERT_OK(dpamp_run_release_double(run, 0, parameters, NULL, update));
        digest = digest_words(digest_words(digest, slots, count), update, parameters);
    }
    free(update);
    return digest;
}

dpamp_checkpoint *checkpoint_of(const dpamp_run *run) {
    uint64_t size = 0;
    ASSERT_OK(dpamp_run_checkpoint_bytes(run, &size));
    void *buffer = malloc(size);
    dpamp_checkpoint *checkpoint = NULL;
    ASSERT_OK(dpamp_run_to_buffer(run, buffer, size));
    ASSERT_OK(dpamp_checkpoint_from_buffer(NULL, buffer, size, &checkpoint));
    free(buffer);
    return checkpoint;
}

/* By Chernoff's bound, the true chance lies beyond this, towards `end`, at most 0.5% of the time.
 */
static double confidence_limit(double seen, double end, double trials) {
    double inside = seen;
    for (int i = 0; i < 60; i++) {
        double chance = (inside + end) / 2;
        double divergence = (seen > 0 ? seen * log(seen / chance) : 0) +
                            (seen < 1 ? (1 - seen) * log((1 - seen) / (1 - chance)) : 0);
        *(trials * divergence < log(200) ? &inside : &end) = chance;
    }
    return end;
}

double audited_epsilon(double true_positives, double false_positives, double trials, double delta) {
    double least_true = confidence_limit(true_positives, 0, trials);
    double most_false = confidence_limit(false_positives, 1, trials);
    return log(fmax(1, (least_true - delta) / most_false));
}
