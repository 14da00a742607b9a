/* The hashes, batches and noise that saved runs depend on, for every schedule. Each digest is what
 * release 0.1.0 gave: never make them anew. */
#include "support/test.h"

#include <string.h>

enum {
    STEPS = 24,
    RECORDS = 120,
    PARAMETERS = 37
};

typedef struct setting {
    const char *schedule;
    uint64_t bands;
    double dummies;
    uint64_t hash;
    uint64_t batches;
    uint64_t noise;
} setting;

static const setting SETTINGS[] = {
    {"poisson", 1, 0, 0x71194c8adad8582d, 0xdf3b805349724c67, 0x6a6a741d1574d1ba},
    {"poisson", 1, 20, 0x35fc1fe75cb598b7, 0xf6a7d7f9cc014147, 0x67fc60cdacefce9e},
    {"allocation", 1, 0, 0x2f5ce026f43ef250, 0xedc839ccab876d27, 0x0d6966ca59932d79},
    {"allocation", 1, 20, 0xfdaf9afe6e8a12ec, 0x0af83b8f62e81dcd, 0x86e526ea568d4e4e},
    {"fixed", 3, 0, 0x91e654fa8e8d1a7e, 0xf70fb01b93791881, 0xdb5d8b3029253600},
    {"balls-in-bins", 3, 0, 0xa4254c0f3c29ea56, 0x30b6f2c95c631c81, 0x008f7572bdc57433},
    {"cyclic-poisson", 3, 0, 0xca4b83013b4a7f23, 0x4cfe87220069d28d, 0xa7d2da7182395cbc},
    {"cyclic-allocation", 3, 0, 0xf7846097c5857b90, 0x2cfb0e05749ad23d, 0x59b80762e970698e},
    {"nested-allocation", 3, 0, 0xe8a89c713a3ba325, 0xca82b26f763c298f, 0x2c543203570f0fa9},
    {"minsep-poisson", 3, 0, 0x277cb9cd281f7882, 0xd537f2c8ebfe4f6f, 0x709d9b81e2221c04},
    {"minsep-allocation", 3, 0, 0xcf79e808f73e1449, 0x271b51d3afb3f2d1, 0x34f56c5e677b60f3},
    {"minsep-allocation-wrap", 2, 0, 0x8c5f1913ae7e5944, 0xe577e4ef950a8a47, 0xdf76e46b79c59cbf},
};

/* FNV-1a */
static void digest_bytes(uint64_t *digest, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
}

static dpamp_plan *plan_of(const setting *wanted) {
    const double coefficients[] = {1, 0.5, 0.375};
    dpamp_builder *builder = NULL;
    dpamp_strategy *strategy = NULL;
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_builder_create(wanted->schedule, STEPS, &builder));
    ASSERT_OK(dpamp_builder_set_participations(builder, 2));
    ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1.5));
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_FLOAT));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 2));
    ASSERT_OK(dpamp_strategy_from_coefficients(coefficients, wanted->bands, &strategy));
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    if (wanted->dummies > 0) {
        ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, wanted->dummies, 0));
        ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_PADDED_COUNT, 0));
    }
    ASSERT_OK(dpamp_builder_build(builder, &plan));
    dpamp_strategy_free(strategy);
    dpamp_builder_free(builder);
    return plan;
}

static dpamp_key *fixed_key(void) {
    dpamp_key *key = NULL;
    ASSERT_OK(dpamp_key_from_seed(2026, &key));
    return key;
}

static uint64_t digest_hash(const dpamp_plan *plan) {
    uint8_t hash[32];
    uint64_t digest = 1;
    ck_assert_uint_eq(dpamp_plan_hash_bytes(), sizeof hash);
    ASSERT_OK(dpamp_plan_hash(plan, hash, sizeof hash));
    digest_bytes(&digest, hash, sizeof hash);
    return digest;
}

START_TEST(a_plan_keeps_its_hash_and_its_settings) {
    dpamp_plan *plan = plan_of(&SETTINGS[_i]);
    ck_assert_uint_eq(digest_hash(plan), SETTINGS[_i].hash);
    char *text = NULL;
    dpamp_plan *read = NULL;
    ASSERT_OK(dpamp_plan_to_json(plan, &text));
    ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &read));
    ck_assert_uint_eq(digest_hash(read), SETTINGS[_i].hash);
    ck_assert_str_eq(dpamp_plan_schedule(read), SETTINGS[_i].schedule);
    ck_assert_uint_eq(dpamp_strategy_bands(dpamp_plan_strategy(read)), SETTINGS[_i].bands);
    ck_assert_double_eq(dpamp_plan_dummy_mean(read), SETTINGS[_i].dummies);
    dpamp_buffer_free(text);
    dpamp_plan_free(read);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_key_gives_the_same_batches_and_dummies) {
    dpamp_plan *plan = plan_of(&SETTINGS[_i]);
    dpamp_key *key = fixed_key();
    dpamp_sampler *sampler = NULL;
    dpamp_padder *padder = NULL;
    ASSERT_OK(dpamp_sampler_create(NULL, plan, key, RECORDS, &sampler));
    uint64_t ids[RECORDS];
    for (uint64_t i = 0; i < RECORDS; i++) {
        ids[i] = i;
    }
    ASSERT_OK(dpamp_sampler_set_ids(sampler, ids, RECORDS));
    ASSERT_OK(dpamp_padder_create(NULL, plan, key, &padder));
    uint64_t digest = 1;
    for (uint64_t step = 0; step < STEPS; step++) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        ASSERT_OK(dpamp_sampler_batch(sampler, step, &slots, &count));
        ASSERT_OK(dpamp_padder_pad(padder, step, slots, count, &slots, &count));
        digest_bytes(&digest, &count, sizeof count);
        digest_bytes(&digest, slots, count * sizeof *slots);
    }
    ck_assert_uint_eq(digest, SETTINGS[_i].batches);
    dpamp_padder_free(padder);
    dpamp_sampler_free(sampler);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_key_gives_the_same_noise) {
    dpamp_plan *plan = plan_of(&SETTINGS[_i]);
    dpamp_key *key = fixed_key();
    dpamp_noise *noise = NULL;
    ASSERT_OK(dpamp_noise_create(NULL, plan, key, 0, PARAMETERS, 0, &noise));
    const double sums[PARAMETERS] = {0.25, -3, 7};
    uint64_t digest = 1;
    for (uint64_t step = 0; step < STEPS; step++) {
        float singles[10];
        double doubles[PARAMETERS - 10];
        ASSERT_OK(dpamp_noise_next_step(noise, 15));
        ASSERT_OK(dpamp_noise_release_float(noise, 0, 10, sums, singles));
        ASSERT_OK(dpamp_noise_release_double(noise, 10, PARAMETERS - 10, sums + 10, doubles));
        digest_bytes(&digest, singles, sizeof singles);
        digest_bytes(&digest, doubles, sizeof doubles);
    }
    ck_assert_uint_eq(digest, SETTINGS[_i].noise);
    dpamp_noise_free(noise);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    const int count = COUNT_OF(SETTINGS);
    tcase_add_loop_test(tests, a_plan_keeps_its_hash_and_its_settings, 0, count);
    tcase_add_loop_test(tests, a_key_gives_the_same_batches_and_dummies, 0, count);
    tcase_add_loop_test(tests, a_key_gives_the_same_noise, 0, count);
}
