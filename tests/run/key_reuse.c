/* Two runs with one key and plan have the same noise, which cancels in their difference. */
#include "support/runs.h"

#include <pthread.h>

enum {
    STEPS = 4,
    RECORDS = 10,
    PARAMETERS = 10,
    THREADS = 8
};

static dpamp_plan *plan;
static dpamp_key *key;
static dpamp_run_options *options;

static dpamp_run_options *options_with(const dpamp_key *given) {
    dpamp_run_options *created = NULL;
    ASSERT_OK(dpamp_run_options_create(&created));
    ASSERT_OK(dpamp_run_options_set_key(created, given));
    return created;
}

static void set_up(void) {
    plan = built_plan(unit_builder("poisson", STEPS, 2, 1));
    ASSERT_OK(dpamp_key_create(&key));
    options = options_with(key);
}

static void tear_down(void) {
    dpamp_key_free(key);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}

static dpamp_status create_and_free(const dpamp_plan *given, const dpamp_run_options *settings) {
    dpamp_run *run = NULL;
    dpamp_status status = dpamp_run_create(given, RECORDS, PARAMETERS, settings, &run);
    dpamp_run_free(run);
    return status;
}

static dpamp_status create_slice(uint64_t first, uint64_t count) {
    ASSERT_OK(dpamp_run_options_set_slice(options, first, count));
    return create_and_free(plan, options);
}

#define ASSERT_REUSE(call) ASSERT_FAILS(call, DPAMP_OUT_OF_ORDER, "would reuse its noise")

START_TEST(a_secret_key_serves_one_run_through_any_options) {
    dpamp_run_options *others = options_with(key);
    ASSERT_OK(create_and_free(plan, options));
    ASSERT_REUSE(create_and_free(plan, options));
    ASSERT_REUSE(create_and_free(plan, others));

    uint8_t bytes[DPAMP_KEY_BYTES];
    ASSERT_OK(dpamp_key_export(key, bytes, sizeof bytes));
    dpamp_key_free(key);
    ASSERT_OK(dpamp_key_import(bytes, sizeof bytes, &key));
    ASSERT_OK(dpamp_run_options_set_key(options, key));
    ASSERT_REUSE(create_and_free(plan, options));

    bytes[0] ^= 1;
    dpamp_key_free(key);
    ASSERT_OK(dpamp_key_import(bytes, sizeof bytes, &key));
    ASSERT_OK(dpamp_run_options_set_key(options, key));
    ASSERT_OK(create_and_free(plan, options));
    ASSERT_REUSE(create_and_free(plan, options));
    dpamp_run_options_free(others);
}
END_TEST

START_TEST(slices_may_touch_or_be_empty_but_not_overlap) {
    ASSERT_OK(create_slice(3, 4));
    ASSERT_REUSE(create_slice(6, 2));
    ASSERT_REUSE(create_slice(0, 4));
    ASSERT_REUSE(create_slice(4, 1));
    ASSERT_OK(create_slice(4, 0));
    ASSERT_OK(create_slice(7, 3));
    ASSERT_OK(create_slice(0, 3));
    ASSERT_REUSE(create_slice(6, 1));
}
END_TEST

/* The vote's coordinate is the one past the model's last. */
START_TEST(a_larger_model_may_not_take_the_noise_of_a_vote) {
    dpamp_builder *builder = unit_builder("poisson", STEPS, 2, 1);
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 0.2, 0.01));
    dpamp_plan *adaptive = built_plan(builder);
    ASSERT_OK(dpamp_run_options_set_slice(options, 0, 4));
    ASSERT_OK(create_and_free(adaptive, options));
    ASSERT_OK(dpamp_run_options_set_slice(options, 4, PARAMETERS - 4));
    ASSERT_OK(create_and_free(adaptive, options));
    ASSERT_OK(dpamp_run_options_set_slice(options, PARAMETERS, 1));
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(adaptive, RECORDS, PARAMETERS + 1, options, &run),
                 DPAMP_OUT_OF_ORDER, "one run's vote");
    dpamp_plan_free(adaptive);
}
END_TEST

START_TEST(another_plan_or_a_refused_run_takes_none_of_the_noise) {
    dpamp_plan *other = built_plan(unit_builder("poisson", STEPS, 1, 1));
    ASSERT_OK(create_and_free(other, options));
    ASSERT_OK(dpamp_run_options_set_record_ids(options, (const uint64_t[RECORDS]){0}, RECORDS));
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(plan, RECORDS + 1, PARAMETERS, options, &run), DPAMP_INVALID,
                 "needs an id");
    ASSERT_OK(create_and_free(plan, options));
    dpamp_plan_free(other);
}
END_TEST

/* With 1, the resuming process has imported the key anew. */
START_TEST(a_resumption_is_allowed_but_no_new_run_after_it) {
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_run_create(plan, RECORDS, PARAMETERS, options, &run));
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_run_free(run);
    if (_i == 1) {
        uint8_t bytes[DPAMP_KEY_BYTES];
        ASSERT_OK(dpamp_key_export(key, bytes, sizeof bytes));
        dpamp_key_free(key);
        dpamp_run_options_free(options);
        ASSERT_OK(dpamp_key_import(bytes, sizeof bytes, &key));
        options = options_with(key);
    }
    ASSERT_OK(dpamp_run_options_set_slice(options, 0, 5));
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 1, plan, RECORDS, PARAMETERS, options, &run));
    ASSERT_REUSE(create_slice(5, 5));
    dpamp_run_free(run);
    dpamp_checkpoint_free(checkpoint);
}
END_TEST

START_TEST(a_seed_repeats_its_run_and_no_key_never_does) {
    dpamp_run_options *settings[] = {NULL, seeded_options(1)};
    ASSERT_OK(dpamp_run_options_create(&settings[0]));
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        dpamp_run *run = NULL;
        ASSERT_OK(dpamp_run_create(plan, RECORDS, PARAMETERS, settings[_i], &run));
        digests[i] = digest_steps(run, PARAMETERS, STEPS);
        dpamp_run_free(run);
    }
    ck_assert_int_eq(digests[0] == digests[1], _i);
    dpamp_run_options_free(settings[0]);
    dpamp_run_options_free(settings[1]);
}
END_TEST

static dpamp_status create_noise(uint64_t first, uint64_t count, uint64_t step,
                                 dpamp_noise **noise) {
    return dpamp_noise_create(NULL, plan, key, first, count, step, noise);
}

static dpamp_status release_step(dpamp_noise *noise) {
    double update[PARAMETERS];
    dpamp_status status = dpamp_noise_next_step(noise, 0);
    return status == DPAMP_OK ? dpamp_noise_release_double(noise, 0, 5, NULL, update) : status;
}

START_TEST(bare_noises_must_cover_disjoint_slices_or_steps) {
    dpamp_noise *noises[3] = {0};
    ASSERT_OK(create_noise(0, 5, 0, &noises[0]));
    ASSERT_REUSE(create_noise(4, 2, 0, &noises[1]));
    ASSERT_REUSE(create_and_free(plan, options));
    ASSERT_OK(release_step(noises[0]));
    ASSERT_OK(release_step(noises[0]));
    ASSERT_REUSE(create_noise(0, 5, 1, &noises[1]));
    ASSERT_OK(create_noise(0, 5, 2, &noises[1]));
    ASSERT_REUSE(release_step(noises[0]));
    ASSERT_OK(release_step(noises[1]));
    dpamp_noise_free(noises[1]);
    ASSERT_REUSE(create_noise(0, 5, 2, &noises[1]));
    ASSERT_OK(create_slice(5, 5));
    ASSERT_REUSE(create_noise(9, 1, 3, &noises[2]));
    dpamp_noise_free(noises[0]);
}
END_TEST

static dpamp_status pad(dpamp_padder *padder, uint64_t step, uint64_t count) {
    const int64_t *slots = NULL;
    return dpamp_padder_pad(padder, step, (const int64_t[]){3, 5, 8}, count, &slots, &count);
}

/* With 1, the key is from a seed, and so each padder repeats the others. */
START_TEST(a_step_is_padded_over_one_batch_only) {
    dpamp_builder *builder = unit_builder("poisson", 10000, 2, 1);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 8, 0));
    dpamp_plan *padded = built_plan(builder);
    if (_i == 1) {
        dpamp_key_free(key);
        ASSERT_OK(dpamp_key_from_seed(1, &key));
    }
    dpamp_padder *padders[2];
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(dpamp_padder_create(NULL, padded, key, &padders[i]));
    }
    ASSERT_OK(pad(padders[0], 7, 3));
    ASSERT_OK(pad(padders[0], 7 + 4096, 0));
    ASSERT_FAILS(pad(padders[0], 7, 2), DPAMP_OUT_OF_ORDER, "already been padded");
    ASSERT_FAILS(pad(padders[0], 7 + 4096, 3), DPAMP_OUT_OF_ORDER, "already been padded");
    ASSERT_OK(pad(padders[0], 7, 3));
    dpamp_padder_free(padders[0]);
    ck_assert_int_eq(pad(padders[1], 7, 2), _i == 1 ? DPAMP_OK : DPAMP_OUT_OF_ORDER);
    dpamp_padder_free(padders[1]);
    dpamp_plan_free(padded);
}
END_TEST

static void *try_to_create(void *status) {
    *(dpamp_status *)status = create_and_free(plan, options);
    return NULL;
}

START_TEST(of_threads_that_race_exactly_one_gets_the_run) {
    pthread_t threads[THREADS];
    dpamp_status statuses[THREADS];
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, try_to_create, &statuses[i]), 0);
    }
    int created = 0;
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        created += statuses[i] == DPAMP_OK;
    }
    ck_assert_int_eq(created, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_secret_key_serves_one_run_through_any_options);
    tcase_add_test(tests, slices_may_touch_or_be_empty_but_not_overlap);
    tcase_add_test(tests, a_larger_model_may_not_take_the_noise_of_a_vote);
    tcase_add_test(tests, another_plan_or_a_refused_run_takes_none_of_the_noise);
    tcase_add_loop_test(tests, a_resumption_is_allowed_but_no_new_run_after_it, 0, 2);
    tcase_add_loop_test(tests, a_seed_repeats_its_run_and_no_key_never_does, 0, 2);
    tcase_add_test(tests, bare_noises_must_cover_disjoint_slices_or_steps);
    tcase_add_loop_test(tests, a_step_is_padded_over_one_batch_only, 0, 2);
    tcase_add_test(tests, of_threads_that_race_exactly_one_gets_the_run);
}
