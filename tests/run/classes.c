/* The classes of a cyclic run's records, and an attack on those that come from indices. */
#include "support/frequencies.h"
#include "support/runs.h"

enum {
    CLASSES = 4,
    STEPS = 8,
    RECORDS = 41,
    MANY_RECORDS = 3000,
    TRIALS = 300
};

static const char *const cyclic[] = {"cyclic-poisson", "cyclic-allocation", "fixed"};

/* Every record takes part in every step of its class. */
static dpamp_builder *whole_classes(const char *schedule) {
    return unit_builder(schedule, STEPS, (double)STEPS / CLASSES, CLASSES);
}

/* Frees the run. */
static void read_classes(dpamp_run *run, uint64_t records, uint64_t *classes) {
    uint64_t taken = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        const int64_t *slots = NULL;
        uint64_t count = accumulate_step(run, 1, &slots);
        for (uint64_t slot = 0; slot < count; slot++) {
            ck_assert(step < CLASSES || classes[slots[slot]] == step % CLASSES);
            classes[slots[slot]] = step % CLASSES;
        }
        taken += count;
        ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &(double){0}));
    }
    ck_assert_uint_eq(taken, records * STEPS / CLASSES);
    dpamp_run_free(run);
}

static dpamp_run_options *with_ids(uint64_t seed, uint64_t first_id, uint64_t records) {
    uint64_t ids[RECORDS];
    for (uint64_t i = 0; i < records; i++) {
        ids[i] = first_id + i;
    }
    dpamp_run_options *options = seeded_options(seed);
    ASSERT_OK(dpamp_run_options_set_record_ids(options, ids, records));
    return options;
}

typedef enum id_source {
    NO_IDS,
    STABLE_IDS,
    INDICES_AS_IDS /* the planted fault */
} id_source;

/* The target is record 0, and its gradient is 0. Every fourth other record has the gradient 1, and
 * the rest -1. With classes by index, the first release is near 10 or, without the target, -10. */
static bool says_present(const dpamp_plan *plan, uint64_t seed, bool is_present, id_source ids) {
    uint64_t removed = !is_present;
    uint64_t records = RECORDS - removed;
    dpamp_run *run =
        started_run(plan, records, 1,
                    ids == NO_IDS ? seeded_options(seed)
                                  : with_ids(seed, ids == STABLE_IDS ? removed : 0, records));
    const int64_t *slots = NULL;
    uint64_t count = 0;
    double gradients[RECORDS];
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        uint64_t person = (uint64_t)slots[slot] + removed;
        gradients[slot] = person == 0 ? 0 : person % CLASSES == 0 ? 1 : -1;
    }
    double update = 0;
    ASSERT_OK(dpamp_run_accumulate_double(run, 0, count, gradients, 1));
    ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &update));
    dpamp_run_free(run);
    return update > -5;
}

static double advantage(const dpamp_plan *plan, id_source ids) {
    int lead = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        lead +=
            says_present(plan, trial, true, ids) - says_present(plan, TRIALS + trial, false, ids);
    }
    return (double)lead / TRIALS;
}

/* The true advantage is 0, and the standard error at most 0.041. */
START_TEST(removing_a_record_shows_through_no_other) {
    dpamp_plan *plan = built_plan(whole_classes(cyclic[_i]));
    ASSERT_BETWEEN(advantage(plan, NO_IDS), -0.15, 0.15);
    ASSERT_BETWEEN(advantage(plan, STABLE_IDS), -0.15, 0.15);
    ASSERT_BETWEEN(advantage(plan, INDICES_AS_IDS), 0.95, 1);
    dpamp_plan_free(plan);
}
END_TEST

static bool pairs_are_uniform(const uint64_t *first, const uint64_t *second) {
    double counts[CLASSES * CLASSES] = {0};
    double weights[CLASSES * CLASSES];
    for (int cell = 0; cell < COUNT_OF(weights); cell++) {
        weights[cell] = 1;
    }
    for (int i = 0; i + 16 < MANY_RECORDS; i++) {
        counts[first[i] * CLASSES + second[i]]++;
    }
    return frequencies_fit(counts, weights, COUNT_OF(counts));
}

/* Records 16 apart lie in neighbouring blocks of keystream. */
START_TEST(drawn_classes_last_and_are_independent_for_each_record_and_key) {
    static uint64_t classes[2][MANY_RECORDS];
    dpamp_plan *plan = built_plan(whole_classes(cyclic[_i]));
    for (uint64_t seed = 0; seed < 2; seed++) {
        read_classes(started_run(plan, MANY_RECORDS, 1, seeded_options(seed)), MANY_RECORDS,
                     classes[seed]);
    }
    ck_assert(pairs_are_uniform(classes[0], classes[0] + 1));
    ck_assert(pairs_are_uniform(classes[0], classes[0] + 16));
    ck_assert(pairs_are_uniform(classes[0], classes[1]));
    ck_assert(!pairs_are_uniform(classes[0], classes[0]));
    dpamp_plan_free(plan);
}
END_TEST

/* Whether a record is sampled must not depend on its class. */
START_TEST(each_step_of_a_drawn_class_has_the_plans_rate) {
    dpamp_plan *plan = built_plan(unit_builder(cyclic[_i], STEPS, 1, CLASSES));
    dpamp_run *run = started_run(plan, MANY_RECORDS, 1, seeded_options(1));
    double counts[STEPS + 1] = {[STEPS] = STEPS * MANY_RECORDS};
    double weights[STEPS + 1] = {[STEPS] = STEPS * (STEPS - 1)};
    for (int step = 0; step < STEPS; step++) {
        const int64_t *slots = NULL;
        counts[step] = (double)accumulate_step(run, 1, &slots);
        counts[STEPS] -= counts[step];
        weights[step] = 1;
        ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &(double){0}));
    }
    ck_assert(frequencies_fit(counts, weights, COUNT_OF(counts)));
    weights[STEPS] *= 1.2;
    ck_assert(!frequencies_fit(counts, weights, COUNT_OF(counts)));
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_bare_sampler_draws_the_classes_of_a_run) {
    uint64_t classes[RECORDS];
    dpamp_plan *plan = built_plan(whole_classes(cyclic[_i]));
    read_classes(started_run(plan, RECORDS, 1, seeded_options(1)), RECORDS, classes);
    dpamp_key *key = NULL;
    dpamp_sampler *sampler = NULL;
    ASSERT_OK(dpamp_key_from_seed(1, &key));
    ASSERT_OK(dpamp_sampler_create(NULL, plan, key, RECORDS, &sampler));
    uint64_t taken = 0;
    for (uint64_t step = 0; step < CLASSES; step++) {
        const int64_t *records = NULL;
        uint64_t count = 0;
        ASSERT_OK(dpamp_sampler_batch(sampler, step, &records, &count));
        for (uint64_t i = 0; i < count; i++, taken++) {
            ck_assert_uint_eq(classes[records[i]], step);
        }
    }
    ck_assert_uint_eq(taken, RECORDS);
    double sizes[STEPS];
    ASSERT_OK(dpamp_sampler_expected_sizes(sampler, sizes, STEPS));
    ASSERT_BETWEEN(sizes[1] - (double)RECORDS / CLASSES, -1e-12, 1e-12);
    dpamp_sampler_free(sampler);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(direct_accounting_keeps_even_classes) {
    dpamp_builder *builder = whole_classes("cyclic-poisson");
    ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, RECORDS));
    dpamp_plan *plan = built_plan(builder);
    uint64_t classes[RECORDS];
    read_classes(started_run(plan, RECORDS, 1, NULL), RECORDS, classes);
    for (uint64_t record = 0; record < RECORDS; record++) {
        ck_assert_uint_eq(classes[record], record % CLASSES);
    }
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, removing_a_record_shows_through_no_other, 0, COUNT_OF(cyclic));
    tcase_add_loop_test(tests, drawn_classes_last_and_are_independent_for_each_record_and_key, 0,
                        COUNT_OF(cyclic));
    tcase_add_loop_test(tests, each_step_of_a_drawn_class_has_the_plans_rate, 0, 2);
    tcase_add_loop_test(tests, a_bare_sampler_draws_the_classes_of_a_run, 0, COUNT_OF(cyclic));
    tcase_add_test(tests, direct_accounting_keeps_even_classes);
}
