/* A run that goes on from a checkpoint without knowing which of its steps were seen. */
#include "support/runs.h"

#include <math.h>
#include <string.h>

enum {
    STEPS = 12,
    RECORDS = 20,
    PARAMETERS = 4000,
    SAVED = 4
};

typedef struct trace {
    uint64_t batches[STEPS]; /* a bit for each record */
    uint64_t seeds[STEPS];   /* their total */
    double noise[STEPS][PARAMETERS];
} trace;

static trace traces[3];

static dpamp_plan *plan_for(int variant) {
    dpamp_builder *builder = unit_builder("minsep-allocation", STEPS, 2, 3);
    dpamp_strategy *strategy = NULL;
    if (variant == 0) {
        ASSERT_OK(dpamp_strategy_from_taps((uint64_t[]){1}, (double[]){0.8}, 1, &strategy));
    } else if (variant == 1) {
        ASSERT_OK(dpamp_strategy_from_buffers((double[]){0.9}, (double[]){0.6}, 1, &strategy));
    } else {
        ASSERT_OK(dpamp_strategy_from_decay(0.1, 3, &strategy));
        ASSERT_OK(dpamp_builder_set_release(builder, variant == 2 ? DPAMP_RELEASE_EXACT
                                                                  : DPAMP_RELEASE_FLOAT));
    }
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    dpamp_strategy_free(strategy);
    return built_plan(builder);
}

/* `seed` is 0 for a secret key. */
static dpamp_run_options *named_options(uint64_t seed) {
    dpamp_run_options *options = seed > 0 ? seeded_options(seed) : NULL;
    ASSERT_OK(seed > 0 ? DPAMP_OK : dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_set_data_fingerprint(options, "data", 4));
    return options;
}

/* The same for each call, so that the statistical tests are seeded, yet not marked as a seed's. */
static dpamp_key *secret_key(uint8_t number) {
    dpamp_key *key = NULL;
    ASSERT_OK(dpamp_key_import((uint8_t[DPAMP_KEY_BYTES]){number}, DPAMP_KEY_BYTES, &key));
    return key;
}

static dpamp_run *secret_run(const dpamp_plan *plan) {
    dpamp_run_options *options = named_options(0);
    dpamp_key *key = secret_key(1);
    ASSERT_OK(dpamp_run_options_set_key(options, key));
    dpamp_key_free(key);
    return started_run(plan, RECORDS, PARAMETERS, options);
}

static void follow(dpamp_run *run, uint64_t end, trace *seen) {
    static const double zeros[PARAMETERS];
    for (uint64_t step = dpamp_run_step(run); step < end; step++) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        uint64_t seeds[RECORDS];
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        ASSERT_OK(dpamp_run_slot_seeds(run, 0, count, seeds));
        seen->batches[step] = seen->seeds[step] = 0;
        for (uint64_t slot = 0; slot < count; slot++) {
            seen->batches[step] |= UINT64_C(1) << slots[slot];
            seen->seeds[step] += seeds[slot];
            ASSERT_OK(dpamp_run_accumulate_double(run, slot, 1, zeros, PARAMETERS));
        }
        ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, NULL, seen->noise[step]));
    }
}

/* Frees the options. */
static dpamp_status go_on(const dpamp_run *saved, const dpamp_key *fresh,
                          dpamp_run_options *options, dpamp_run **run) {
    dpamp_checkpoint *checkpoint = checkpoint_of(saved);
    dpamp_status status = dpamp_checkpoint_continue(checkpoint, fresh, dpamp_run_plan(saved),
                                                    RECORDS, PARAMETERS, options, run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(options);
    return status;
}

static dpamp_run *gone_on(const dpamp_run *saved, uint8_t number) {
    dpamp_key *fresh = number > 0 ? secret_key(number) : NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(go_on(saved, fresh, named_options(0), &run));
    dpamp_key_free(fresh);
    return run;
}

/* The normals of a step, from C times the noise. */
static double normal_of(const double *column, const trace *seen, int step, int coordinate) {
    double total = 0;
    for (int lag = 0; lag <= step; lag++) {
        total += column[lag] * seen->noise[step - lag][coordinate];
    }
    return total;
}

static double covariance(const double *column, const trace *one, int step, const trace *other,
                         int other_step) {
    double total = 0;
    for (int i = 0; i < PARAMETERS; i++) {
        total += normal_of(column, one, step, i) * normal_of(column, other, other_step, i);
    }
    return total / PARAMETERS;
}

/* The first column of C, up to its norm, for each variant of plan_for. */
static void write_column(const dpamp_plan *plan, int variant, double *column) {
    double square = 0;
    memset(column, 0, STEPS * sizeof *column);
    if (variant >= 2) {
        ASSERT_OK(dpamp_strategy_column(dpamp_plan_strategy(plan), 0, column, 3));
    }
    for (int lag = 0; lag < STEPS; lag++) {
        if (variant < 2) {
            column[lag] = variant == 0 ? pow(0.8, lag) : lag == 0 ? 1 : 0.6 * pow(0.9, lag - 1);
        }
        square += column[lag] * column[lag];
    }
    for (int lag = 0; lag < STEPS; lag++) {
        column[lag] /= sqrt(square);
    }
}

/* The standard error of a covariance is 0.016, and that of a variance 0.022. */
START_TEST(the_batches_and_the_law_stay_and_the_later_normals_are_new) {
    dpamp_plan *plan = plan_for(_i);
    dpamp_run *run = secret_run(plan);
    follow(run, SAVED, &traces[0]);
    traces[1] = traces[0];
    dpamp_run *second = gone_on(run, 2);
    follow(second, SAVED + 4, &traces[1]);
    dpamp_run *third = gone_on(second, 3);
    follow(third, STEPS, &traces[1]);
    follow(run, STEPS, &traces[0]);
    ck_assert_mem_eq(traces[0].batches, traces[1].batches, sizeof traces[0].batches);
    ck_assert_mem_eq(traces[0].seeds, traces[1].seeds, sizeof traces[0].seeds);
    double column[STEPS];
    write_column(plan, _i, column);
    for (int step = 0; step < STEPS; step++) {
        ASSERT_BETWEEN(covariance(column, &traces[0], step, &traces[1], step) - (step < SAVED),
                       -0.1, 0.1);
        for (int earlier = 0; earlier <= step; earlier++) {
            ASSERT_BETWEEN(covariance(column, &traces[1], step, &traces[1], earlier) -
                               (earlier == step),
                           -0.1, 0.1);
        }
    }
    dpamp_run_free(run);
    dpamp_run_free(second);
    dpamp_run_free(third);
    dpamp_plan_free(plan);
}
END_TEST

/* The slice differs, so any state is made again from all the keys. */
START_TEST(a_later_checkpoint_keeps_every_key) {
    dpamp_plan *plan = plan_for(_i);
    dpamp_run *runs[3] = {secret_run(plan)};
    follow(runs[0], SAVED, &traces[0]);
    runs[1] = gone_on(runs[0], 0);
    follow(runs[1], SAVED + 2, &traces[0]);
    dpamp_checkpoint *checkpoint = checkpoint_of(runs[1]);
    follow(runs[1], SAVED + 3, &traces[0]);
    dpamp_run_options *options = named_options(0);
    ASSERT_OK(dpamp_run_options_set_slice(options, 1, PARAMETERS - 1));
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, SAVED + 2, plan, RECORDS, PARAMETERS, options,
                                      &runs[2]));
    const int64_t *slots = NULL;
    accumulate_step(runs[2], PARAMETERS, &slots);
    double *noise = traces[1].noise[0];
    memset(noise, 0, sizeof traces[1].noise[0]);
    ASSERT_OK(dpamp_run_release_double(runs[2], 1, PARAMETERS - 1, noise, noise));
    ck_assert_mem_eq(noise, traces[0].noise[SAVED + 2] + 1, (PARAMETERS - 1) * sizeof *noise);
    for (int i = 0; i < 3; i++) {
        dpamp_run_free(runs[i]);
    }
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(checkpoint);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(only_a_seed_or_a_shared_fresh_key_repeats) {
    dpamp_plan *plan = plan_for(0);
    dpamp_run *run =
        _i == 0 ? started_run(plan, RECORDS, PARAMETERS, named_options(7)) : secret_run(plan);
    follow(run, SAVED, &traces[0]);
    for (int i = 0; i < 2; i++) {
        dpamp_run *again = gone_on(run, _i == 1 ? 2 : 0);
        follow(again, SAVED + 1, &traces[i]);
        dpamp_run_free(again);
    }
    int same = 0;
    for (int i = 0; i < PARAMETERS; i++) {
        same += traces[0].noise[SAVED][i] == traces[1].noise[SAVED][i];
    }
    ck_assert(_i < 2 ? same == PARAMETERS : same < PARAMETERS / 100);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_key_that_is_not_fresh_or_not_shared_is_refused) {
    dpamp_plan *plan = plan_for(0);
    dpamp_run *runs[3] = {secret_run(plan)};
    dpamp_key *keys[3] = {secret_key(1), secret_key(2)};
    ASSERT_OK(dpamp_key_from_seed(1, &keys[2]));
    ASSERT_FAILS(go_on(runs[0], keys[0], named_options(0), &runs[1]), DPAMP_INVALID, "already");
    ASSERT_FAILS(go_on(runs[0], keys[2], named_options(0), &runs[1]), DPAMP_INVALID, "seed");
    dpamp_run_options *rank = named_options(0);
    ASSERT_OK(dpamp_run_options_set_record_range(rank, 0, 5));
    ASSERT_FAILS(go_on(runs[0], NULL, rank, &runs[1]), DPAMP_INVALID, "all ranks share");
    ASSERT_OK(go_on(runs[0], keys[1], named_options(0), &runs[1]));
    ASSERT_FAILS(go_on(runs[0], keys[1], named_options(0), &runs[2]), DPAMP_OUT_OF_ORDER, "reuse");
    ASSERT_FAILS(go_on(runs[1], keys[1], named_options(0), &runs[2]), DPAMP_INVALID, "already");
    for (int i = 0; i < 3; i++) {
        dpamp_run_free(runs[i]);
        dpamp_key_free(keys[i]);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* Record 0 is in the first data set only. */
START_TEST(a_seed_belongs_to_its_record_and_step) {
    dpamp_plan *plan = built_plan(unit_builder("poisson", 2, 2, 1));
    uint64_t seeds[2][2][RECORDS];
    for (uint64_t first = 0; first < 2; first++) {
        dpamp_run_options *options = seeded_options(1);
        ASSERT_OK(dpamp_run_options_set_record_range(options, first, RECORDS - first));
        dpamp_run *run = started_run(plan, RECORDS, 1, options);
        for (int step = 0; step < 2; step++) {
            const int64_t *slots = NULL;
            uint64_t count = accumulate_step(run, 1, &slots);
            ASSERT_OK(dpamp_run_slot_seeds(run, 0, count, seeds[first][step] + first));
            ASSERT_FAILS(dpamp_run_slot_seeds(run, 1, count, seeds[0][0]), DPAMP_INVALID, "slots");
            ASSERT_OK(dpamp_run_release_double(run, 0, 1, &(double){0}, &(double){0}));
        }
        dpamp_run_free(run);
    }
    for (int record = 1; record < RECORDS; record++) {
        ck_assert_uint_eq(seeds[0][1][record], seeds[1][1][record]);
        ck_assert_uint_ne(seeds[0][1][record], seeds[0][0][record]);
        ck_assert_uint_ne(seeds[0][1][record], seeds[0][1][record - 1]);
    }
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_batches_and_the_law_stay_and_the_later_normals_are_new, 0, 4);
    tcase_add_loop_test(tests, a_later_checkpoint_keeps_every_key, 0, 4);
    tcase_add_loop_test(tests, only_a_seed_or_a_shared_fresh_key_repeats, 0, 3);
    tcase_add_test(tests, a_key_that_is_not_fresh_or_not_shared_is_refused);
    tcase_add_test(tests, a_seed_belongs_to_its_record_and_step);
}
