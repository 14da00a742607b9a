#include "clip/margin.h"
#include "support/runs.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEPS = 8,
    RECORDS = 40,
    PARAMETERS = 5,
    MOST_SLOTS = 200
};

/* Every record takes part in every step. */
static dpamp_plan *full_batch_plan(void) {
    return built_plan(unit_builder("fixed", STEPS, STEPS, 1));
}

static dpamp_plan *padded_plan(uint64_t max_batch) {
    dpamp_builder *builder = unit_builder("poisson", STEPS, 4, 1);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 10, 0));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, max_batch));
    ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_PADDED_COUNT, 0));
    return float_plan(builder);
}

static dpamp_noise *noise_beside(const dpamp_plan *plan, uint64_t seed) {
    dpamp_key *key = NULL;
    dpamp_noise *noise = NULL;
    ASSERT_OK(dpamp_key_from_seed(seed, &key));
    ASSERT_OK(dpamp_noise_create(NULL, plan, key, 0, PARAMETERS, 0, &noise));
    dpamp_key_free(key);
    return noise;
}

static void expect_release(dpamp_run *run, dpamp_noise *noise, uint64_t padded_count,
                           const double *sums) {
    double expected[PARAMETERS];
    double update[PARAMETERS];
    ASSERT_OK(dpamp_noise_next_step(noise, padded_count));
    ASSERT_OK(dpamp_noise_release_double(noise, 0, PARAMETERS, sums, expected));
    ASSERT_OK(dpamp_run_release_double(run, 2, PARAMETERS - 2, NULL, update + 2));
    ASSERT_OK(dpamp_run_release_double(run, 0, 2, NULL, update));
    ck_assert_mem_eq(update, expected, sizeof update);
}

/* Filling up to a physical size adds slots, but not to the divisor. */
START_TEST(a_release_is_the_kept_records_sum_plus_noise_over_the_padded_count) {
    dpamp_plan *plan = padded_plan(30);
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_physical_size(options, 32));
    dpamp_run *runs[] = {started_run(plan, RECORDS, PARAMETERS, seeded_options(1)),
                         started_run(plan, RECORDS, PARAMETERS, options)};
    dpamp_noise *noises[] = {noise_beside(plan, 1), noise_beside(plan, 1)};
    uint64_t dummies = 0;
    uint64_t full_batches = 0;
    for (int step = 0; step < STEPS; step++) {
        const int64_t *slots = NULL;
        ck_assert_uint_eq(accumulate_step(runs[1], PARAMETERS, &slots), 32);
        uint64_t count = accumulate_step(runs[0], PARAMETERS, &slots);
        ck_assert_uint_le(count, 30);
        full_batches += count == 30;
        double sums[PARAMETERS] = {0};
        for (uint64_t slot = 0; slot < count; slot++) {
            dummies += slots[slot] == DPAMP_DUMMY;
            for (int i = 0; i < PARAMETERS && slots[slot] != DPAMP_DUMMY; i++) {
                sums[i] += exact_gradient(slots[slot], i);
            }
        }
        expect_release(runs[0], noises[0], count, sums);
        expect_release(runs[1], noises[1], count, sums);
    }
    ck_assert(dummies > 0 && full_batches > 0 && full_batches < STEPS);
    for (int i = 0; i < 2; i++) {
        dpamp_run_free(runs[i]);
        dpamp_noise_free(noises[i]);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_maximum_batch_cuts_without_dummies_too) {
    dpamp_builder *builder = unit_builder("poisson", STEPS, 6, 1);
    ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, 9));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(plan, RECORDS + 1, PARAMETERS, NULL, &run), DPAMP_UNSUPPORTED,
                 "records");
    run = started_run(plan, RECORDS, PARAMETERS, seeded_options(1));
    const int64_t *slots = NULL;
    ck_assert_uint_eq(accumulate_step(run, PARAMETERS, &slots), 9);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(an_empty_batch_gets_full_noise_counts_and_cannot_be_skipped) {
    dpamp_plan *plan = full_batch_plan();
    dpamp_run *run = started_run(plan, 0, PARAMETERS, seeded_options(2));
    dpamp_noise *noise = noise_beside(plan, 2);
    const int64_t *slots = NULL;
    uint64_t count = 1;
    for (uint64_t step = 0; step < STEPS; step++) {
        ck_assert_uint_eq(dpamp_run_step(run), step);
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        ck_assert_uint_eq(count, 0);
        ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), DPAMP_OUT_OF_ORDER, "empty batch");
        if (step > 2) {
            ASSERT_OK(dpamp_run_accumulate_float(run, 0, 0, NULL, PARAMETERS));
        }
        expect_release(run, noise, 0, NULL);
    }
    ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), DPAMP_OUT_OF_ORDER, "plan's 8 steps");
    dpamp_noise_free(noise);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(misuse_is_refused_and_changes_nothing) {
    dpamp_plan *plan = full_batch_plan();
    dpamp_run *run = started_run(plan, 3, PARAMETERS, seeded_options(3));
    const float ones[3][PARAMETERS] = {{0.5F}, {0, 0.5F}, {0, 0, 0.5F}};
    float update[PARAMETERS];
    const double *sum = NULL;
    const int64_t *slots = NULL;
    uint64_t count = 0;
    const dpamp_status order = DPAMP_OUT_OF_ORDER;
    ASSERT_FAILS(dpamp_run_accumulate_float(run, 0, 1, ones[0], PARAMETERS), order, "no step");
    ASSERT_FAILS(dpamp_run_release_float(run, 0, 1, NULL, update), order, "no step");

    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ASSERT_OK(dpamp_run_accumulate_float(run, 1, 1, ones[1], PARAMETERS));
    ASSERT_FAILS(dpamp_run_accumulate_float(run, 0, 3, ones[0], PARAMETERS), order,
                 "index 1 of the batch's slots was already accumulated");
    ASSERT_FAILS(dpamp_run_accumulate_float(run, 2, 2, ones[0], PARAMETERS), DPAMP_INVALID,
                 "the batch's slots are the 3");
    ASSERT_FAILS(dpamp_run_accumulate_float(run, 0, 1, ones[0], 4), DPAMP_INVALID, "leading");
    ASSERT_OK(dpamp_run_accumulate_float(run, 0, 1, ones[0], PARAMETERS));
    ASSERT_FAILS(dpamp_run_release_float(run, 0, 1, NULL, update), order, "slot 2 of step 0");
    ASSERT_FAILS(dpamp_run_clipped_sum(run, &sum), order, "slot 2 of step 0");
    ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), order, "slot 2 of step 0");
    ASSERT_OK(dpamp_run_accumulate_float(run, 2, 1, ones[2], PARAMETERS));
    ASSERT_FAILS(dpamp_run_release_float(run, 1, PARAMETERS, NULL, update), DPAMP_INVALID, "count");
    ASSERT_FAILS(dpamp_run_release_float(run, 99, 1, NULL, update), DPAMP_INVALID, "first is 99");
    ASSERT_FAILS(dpamp_run_release_float(run, 0, 1, NULL, NULL), DPAMP_INVALID, "update");
    dpamp_noise *noise = noise_beside(plan, 3);
    expect_release(run, noise, 0, (const double[PARAMETERS]){0.5, 0.5, 0.5});
    ASSERT_FAILS(dpamp_run_release_float(run, 4, 1, NULL, update), order, "already released");
    ASSERT_FAILS(dpamp_run_accumulate_float(run, 0, 1, ones[0], PARAMETERS), order, "already");

    accumulate_step(run, PARAMETERS, &slots);
    ASSERT_OK(dpamp_run_release_float(run, 0, 4, NULL, update));
    ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), order, "coordinate 4 of step 1");
    dpamp_noise_free(noise);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

static void expect_refusal(dpamp_builder *builder, dpamp_status status, const char *words) {
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(plan, RECORDS, PARAMETERS, NULL, &run), status, words);
    ck_assert_ptr_null(run);
    dpamp_plan_free(plan);
}

START_TEST(plans_that_cannot_run_are_refused) {
    for (int has_sigma = 0; has_sigma < 2; has_sigma++) {
        dpamp_builder *builder = NULL;
        ASSERT_OK(dpamp_builder_create("poisson", STEPS, &builder));
        ASSERT_OK(dpamp_builder_set_rate(builder, 0.5));
        ASSERT_OK(has_sigma ? dpamp_builder_set_sigma(builder, 1)
                            : dpamp_builder_set_records(builder, RECORDS));
        expect_refusal(builder, DPAMP_INVALID, has_sigma ? "no divisor" : "no sigma");
    }
    dpamp_builder *builder = unit_builder("poisson", STEPS, 1, 1);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 10, 0));
    ASSERT_OK(dpamp_builder_set_honest_parties(builder, 3));
    expect_refusal(builder, DPAMP_UNSUPPORTED, "honest_parties");
    builder = unit_builder("poisson", STEPS, 1, 1);
    ASSERT_OK(dpamp_builder_set_submodels(builder, 3));
    expect_refusal(builder, DPAMP_INVALID, "partition must cover the model");
}
END_TEST

START_TEST(runs_without_a_key_draw_their_own) {
    dpamp_plan *plan = full_batch_plan();
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, NULL);
        digests[i] = digest_steps(run, PARAMETERS, 1);
        dpamp_run_free(run);
    }
    ck_assert_uint_ne(digests[0], digests[1]);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(only_records_count_as_non_finite) {
    dpamp_plan *plan = padded_plan(0);
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(4));
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    uint64_t records = 0;
    for (uint64_t slot = 0; slot < count; slot++) {
        records += slots[slot] != DPAMP_DUMMY;
        ASSERT_OK(dpamp_run_accumulate_float(run, slot, 1, (const float[]){NAN}, 1));
    }
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    ck_assert(*sum == 0 && records < count);
    ck_assert_uint_eq(dpamp_run_non_finite(run), records);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* The model is too large for a sum of the run's own, which such a host never needs. */
START_TEST(a_host_on_a_device_takes_factors_and_hands_in_its_sums) {
    dpamp_plan *plan = padded_plan(0);
    dpamp_run_options *options = seeded_options(5);
    ASSERT_OK(dpamp_run_options_set_slice(options, 0, PARAMETERS));
    dpamp_run *run = started_run(plan, RECORDS, UINT64_C(1000000000000), options);
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    double norms[MOST_SLOTS];
    double factors[MOST_SLOTS];
    for (uint64_t slot = 0; slot < count; slot++) {
        norms[slot] = slots[slot] % 2 ? 4 : NAN;
    }
    ASSERT_FAILS(dpamp_run_accumulate_double(run, 0, 0, NULL, 0), DPAMP_OVER_LIMIT, "clipped sum");
    ASSERT_OK(dpamp_run_clip_factors(run, 0, count, norms, factors));
    ASSERT_FAILS(dpamp_run_clip_factors(run, 0, 1, norms, factors), DPAMP_OUT_OF_ORDER, "already");
    uint64_t non_finite = 0;
    for (uint64_t slot = 0; slot < count; slot++) {
        double most = slots[slot] % 2 == 1 ? 0.25 * HOST_MARGIN : 0;
        non_finite += slots[slot] % 2 == 0;
        ASSERT_BETWEEN(factors[slot], most * (1 - 1e-6), most);
    }
    ck_assert_uint_eq(dpamp_run_non_finite(run), non_finite);

    const double sums[PARAMETERS] = {1, 2, 3, 4, 5};
    double update[PARAMETERS];
    double expected[PARAMETERS];
    ASSERT_FAILS(dpamp_run_release_double(run, 0, PARAMETERS, NULL, update), DPAMP_INVALID,
                 "took clip factors");
    ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, sums, update));
    dpamp_noise *noise = noise_beside(plan, 5);
    ASSERT_OK(dpamp_noise_next_step(noise, count));
    ASSERT_OK(dpamp_noise_release_double(noise, 0, PARAMETERS, sums, expected));
    ck_assert_mem_eq(update, expected, sizeof update);
    dpamp_noise_free(noise);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_status release_one(dpamp_run *run, uint64_t coordinate) {
    double update = 0;
    return dpamp_run_release_double(run, coordinate, 1, NULL, &update);
}

/* With 0 the child releases first, and with 1 the parent. */
START_TEST(after_a_fork_only_the_first_process_to_release_goes_on) {
    dpamp_plan *plan = full_batch_plan();
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, NULL);
    const int64_t *slots = NULL;
    accumulate_step(run, PARAMETERS, &slots);
    ASSERT_OK(release_one(run, 0));
    int go[2];
    ck_assert_int_eq(pipe(go), 0);
    pid_t child = fork();
    if (child == 0) {
        char signal = 0;
        _exit(read(go[0], &signal, 1) == 1 ? (int)release_one(run, 1) : -1);
    }
    if (_i == 1) {
        ASSERT_OK(release_one(run, 1));
    }
    int status = 0;
    ck_assert(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), _i == 1 ? DPAMP_OUT_OF_ORDER : DPAMP_OK);
    if (_i == 1) {
        ASSERT_OK(release_one(run, 2));
    } else {
        ASSERT_FAILS(release_one(run, 1), DPAMP_OUT_OF_ORDER, "fork");
    }
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_run_lends_its_own_copy_of_the_plan) {
    dpamp_plan *plan = padded_plan(30);
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, seeded_options(1));
    dpamp_plan_free(plan);
    ck_assert_uint_eq(dpamp_plan_max_batch(dpamp_run_plan(run)), 30);
    ck_assert_ptr_null(dpamp_run_plan(NULL));
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_run_lends_its_own_copy_of_the_plan);
    tcase_add_test(tests, a_release_is_the_kept_records_sum_plus_noise_over_the_padded_count);
    tcase_add_test(tests, a_maximum_batch_cuts_without_dummies_too);
    tcase_add_test(tests, an_empty_batch_gets_full_noise_counts_and_cannot_be_skipped);
    tcase_add_test(tests, misuse_is_refused_and_changes_nothing);
    tcase_add_test(tests, plans_that_cannot_run_are_refused);
    tcase_add_test(tests, runs_without_a_key_draw_their_own);
    tcase_add_test(tests, only_records_count_as_non_finite);
    tcase_add_test(tests, a_host_on_a_device_takes_factors_and_hands_in_its_sums);
    tcase_add_loop_test(tests, after_a_fork_only_the_first_process_to_release_goes_on, 0, 2);
}
