#include "support/sampled_plan.h"

#include "support/test.h"

#include <string.h>

static void set_padding(dpamp_builder *builder, sampled_settings settings) {
    if (settings.dummies > 0) {
        dpamp_dummy_law law =
            settings.dummy_shape > 0 ? DPAMP_DUMMIES_NEGATIVE_BINOMIAL : DPAMP_DUMMIES_POISSON;
        ASSERT_OK(dpamp_builder_set_dummies(builder, law, settings.dummies, settings.dummy_shape));
    }
    ASSERT_OK(dpamp_builder_set_honest_parties(builder, settings.honest_parties));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, settings.max_batch));
}

dpamp_plan *sampled_plan(sampled_settings settings) {
    dpamp_builder *builder = NULL;
    dpamp_strategy *strategy = NULL;
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_builder_create(settings.schedule, settings.steps, &builder));
    ASSERT_OK(dpamp_builder_set_participations(builder, settings.participations));
    ASSERT_OK(dpamp_builder_set_epochs(builder, settings.epochs > 0 ? settings.epochs : 1));
    ASSERT_OK(dpamp_strategy_from_decay(0, settings.bands > 0 ? settings.bands : 1, &strategy));
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    set_padding(builder, settings);
    if (settings.records > 0) {
        ASSERT_OK(dpamp_builder_set_records(builder, settings.records));
    }
    if (settings.sigma > 0) {
        ASSERT_OK(dpamp_builder_set_sigma(builder, settings.sigma));
    }
    ASSERT_OK(dpamp_builder_build(builder, &plan));
    dpamp_strategy_free(strategy);
    dpamp_builder_free(builder);
    return plan;
}

dpamp_sampler *seeded_sampler(sampled_settings settings, uint64_t seed, uint64_t records) {
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_key *key = NULL;
    dpamp_sampler *sampler = NULL;
    ASSERT_OK(dpamp_key_from_seed(seed, &key));
    ASSERT_OK(dpamp_sampler_create(NULL, plan, key, records, &sampler));
    dpamp_key_free(key);
    dpamp_plan_free(plan);
    return sampler;
}

dpamp_padder *seeded_padder(sampled_settings settings, uint64_t seed) {
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_key *key = NULL;
    dpamp_padder *padder = NULL;
    ASSERT_OK(dpamp_key_from_seed(seed, &key));
    ASSERT_OK(dpamp_padder_create(NULL, plan, key, &padder));
    dpamp_key_free(key);
    dpamp_plan_free(plan);
    return padder;
}

slot_list sampled_batch(dpamp_sampler *sampler, uint64_t step) {
    slot_list batch = {0};
    ASSERT_OK(dpamp_sampler_batch(sampler, step, &batch.slots, &batch.count));
    return batch;
}

slot_list padded_batch(dpamp_padder *padder, uint64_t step, slot_list records) {
    slot_list batch = {0};
    ASSERT_OK(
        dpamp_padder_pad(padder, step, records.slots, records.count, &batch.slots, &batch.count));
    return batch;
}

bool are_same_slots(slot_list one, slot_list other) {
    return one.count == other.count &&
           memcmp(one.slots, other.slots, one.count * sizeof *one.slots) == 0;
}
