/* Runs that protect people. The gradient of example i is the unit vector i, so a step's sum shows
 * which examples it used, and with what weight. */
#include "support/runs.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    EXAMPLES = 60,
    CAP = 3,
    STEPS = 12,
    HEAVY_OWNER = 1000
};

/* The heavy owner has every other example. The others have 1 to 7, spread out. */
static uint64_t owner_of(uint64_t example) {
    return example % 2 == 0 ? HEAVY_OWNER : (uint64_t)sqrt((double)example * 1.5) * 7;
}

typedef struct data_set {
    uint64_t count;
    uint64_t ids[EXAMPLES];
    uint64_t owners[EXAMPLES];
} data_set;

static data_set data_without(uint64_t absent) {
    data_set data = {0};
    for (uint64_t i = 0; i < EXAMPLES; i++) {
        if (owner_of(i) != absent) {
            data.ids[data.count] = i;
            data.owners[data.count++] = owner_of(i);
        }
    }
    return data;
}

static dpamp_plan *people_plan(dpamp_builder *builder, bool samples_people, bool is_padded) {
    ASSERT_OK(samples_people ? dpamp_builder_set_examples_per_slot(builder, CAP)
                             : dpamp_builder_set_group_size(builder, CAP));
    if (is_padded) {
        ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 4, 0));
        ASSERT_OK(dpamp_builder_set_max_batch(builder, 9));
    }
    return built_plan(builder);
}

static dpamp_run_options *options_for(const dpamp_plan *plan, const data_set *data, uint64_t seed) {
    dpamp_run_options *options = seeded_options(seed);
    ASSERT_OK(dpamp_run_options_set_owners(options, data->owners, data->count));
    if (dpamp_plan_group_size(plan) > 0) {
        ASSERT_OK(dpamp_run_options_set_record_ids(options, data->ids, data->count));
    }
    return options;
}

static void add_slot(dpamp_run *run, const data_set *data, uint64_t slot, int64_t record) {
    int64_t examples[CAP] = {record, DPAMP_DUMMY, DPAMP_DUMMY};
    double weights[CAP] = {record != DPAMP_DUMMY, 0, 0};
    if (dpamp_plan_examples_per_slot(dpamp_run_plan(run)) > 0) {
        ASSERT_OK(dpamp_run_slot_examples(run, slot, 1, examples, weights));
    }
    double gradient[EXAMPLES] = {0};
    for (int i = 0; i < CAP; i++) {
        ck_assert((examples[i] == DPAMP_DUMMY) == (weights[i] == 0));
        if (examples[i] != DPAMP_DUMMY) {
            ck_assert_uint_eq(data->owners[examples[i]], data->owners[record]);
            gradient[data->ids[examples[i]]] += 0.5 * weights[i];
        }
    }
    ASSERT_OK(dpamp_run_accumulate_double(run, slot, 1, gradient, EXAMPLES));
}

/* Adds each example's weight in the next step to `used`. */
static void take_step(dpamp_run *run, const data_set *data, double *used) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        add_slot(run, data, slot, slots[slot]);
    }
    const double *sum = NULL;
    double update[EXAMPLES];
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    for (int i = 0; i < EXAMPLES; i++) {
        used[i] += 2 * sum[i];
    }
    ASSERT_OK(dpamp_run_release_double(run, 0, EXAMPLES, sum, update));
}

static double total_of(const double *used, uint64_t owner) {
    double total = 0;
    for (uint64_t i = 0; i < EXAMPLES; i++) {
        total += owner_of(i) == owner ? used[i] : 0;
    }
    return total;
}

/* With one key, every other person's part of each sum is the same to the bit. */
START_TEST(removing_a_person_moves_a_sum_by_what_was_accounted) {
    bool samples_people = _i % 2;
    dpamp_plan *plan =
        people_plan(unit_builder("fixed", STEPS, _i < 2 ? STEPS : 4, 1), samples_people, false);
    const data_set whole = data_without(1);
    const data_set rest = data_without(HEAVY_OWNER);
    dpamp_run *with = started_run(plan, whole.count, EXAMPLES, options_for(plan, &whole, 1));
    dpamp_run *without = started_run(plan, rest.count, EXAMPLES, options_for(plan, &rest, 1));
    double moved = 0;
    for (int step = 0; step < STEPS; step++) {
        double used[2][EXAMPLES] = {0};
        take_step(with, &whole, used[0]);
        take_step(without, &rest, used[1]);
        for (uint64_t i = 0; i < EXAMPLES; i++) {
            ck_assert(used[1][i] == (owner_of(i) == HEAVY_OWNER ? 0 : used[0][i]));
        }
        moved += total_of(used[0], HEAVY_OWNER);
        ASSERT_BETWEEN(total_of(used[0], HEAVY_OWNER), 0,
                       (samples_people ? 1 : CAP) * (1 + FLT_EPSILON));
    }
    ck_assert_double_eq_tol(moved, dpamp_plan_participations(plan) * (samples_people ? 1 : CAP),
                            STEPS * FLT_EPSILON);
    dpamp_run_free(with);
    dpamp_run_free(without);
    dpamp_plan_free(plan);
}
END_TEST

/* Returns the largest deviation, in standard errors, of an example's mean weight from its share of
 * its owner's. `cap` is what the test believes the run's to be. */
static double largest_deviation(const dpamp_plan *plan, const data_set *data, double cap) {
    enum {
        TRIALS = 150
    };
    double sums[EXAMPLES] = {0};
    double squares[EXAMPLES] = {0};
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        dpamp_run *run = started_run(plan, data->count, EXAMPLES, options_for(plan, data, seed));
        double used[EXAMPLES] = {0};
        for (int step = 0; step < STEPS; step++) {
            take_step(run, data, used);
        }
        for (int i = 0; i < EXAMPLES; i++) {
            sums[i] += used[i] / TRIALS;
            squares[i] += used[i] * used[i] / TRIALS;
        }
        dpamp_run_free(run);
    }
    double largest = 0;
    for (uint64_t i = 0; i < data->count; i++) {
        double own = 0;
        for (uint64_t k = 0; k < data->count; k++) {
            own += data->owners[k] == data->owners[i];
        }
        double share = (dpamp_plan_group_size(plan) > 0 ? fmin(cap, own) : cap / CAP) / own;
        double mean = sums[data->ids[i]];
        double error = sqrt(fabs(squares[data->ids[i]] - mean * mean) / TRIALS) + 1e-6;
        largest = fmax(largest, fabs(mean - share * dpamp_plan_participations(plan)) / error);
    }
    return largest;
}

START_TEST(other_people_keep_their_law) {
    static const char *const schedules[] = {"poisson", "allocation"};
    dpamp_plan *plan = people_plan(unit_builder(schedules[_i / 2], STEPS, 3, 1), _i % 2, false);
    const data_set whole = data_without(1);
    const data_set rest = data_without(HEAVY_OWNER);
    ASSERT_BETWEEN(largest_deviation(plan, &whole, CAP), 0, 4.5);
    ASSERT_BETWEEN(largest_deviation(plan, &rest, CAP), 0, 4.5);
    ASSERT_BETWEEN(largest_deviation(plan, &rest, CAP + 1), 4.5, INFINITY);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_run *rank_of(const dpamp_plan *plan, const data_set *data, uint64_t first,
                          uint64_t count) {
    dpamp_run_options *options = options_for(plan, data, 5);
    ASSERT_OK(dpamp_run_options_set_record_range(options, first, count));
    return started_run(plan, data->count, EXAMPLES, options);
}

static void resume(dpamp_run **run, const dpamp_plan *plan, const data_set *data, uint64_t first,
                   uint64_t count) {
    dpamp_checkpoint *checkpoint = checkpoint_of(*run);
    uint64_t step = dpamp_run_step(*run);
    dpamp_run_free(*run);
    data_set other = *data;
    other.owners[7] = HEAVY_OWNER;
    dpamp_run_options *options = options_for(plan, &other, 5);
    ASSERT_OK(dpamp_run_options_set_record_range(options, first, count));
    ASSERT_FAILS(dpamp_checkpoint_resume(checkpoint, step, plan, EXAMPLES, EXAMPLES, options, run),
                 DPAMP_INVALID, "differs in its owners");
    ASSERT_OK(dpamp_run_options_set_owners(options, data->owners, data->count));
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, step, plan, EXAMPLES, EXAMPLES, options, run));
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(checkpoint);
}

START_TEST(ranks_and_a_resume_use_the_same_examples) {
    dpamp_plan *plan = people_plan(builder_for_schedule(_i / 4, STEPS), _i % 2, _i / 2 % 2);
    const data_set data = data_without(1);
    const uint64_t edges[] = {0, 0, 10, 31, EXAMPLES};
    dpamp_run *alone = rank_of(plan, &data, 0, EXAMPLES);
    dpamp_run *ranks[4];
    for (int k = 0; k < 4; k++) {
        ranks[k] = rank_of(plan, &data, edges[k], edges[k + 1] - edges[k]);
    }
    double used[2][EXAMPLES] = {0};
    for (int step = 0; step < STEPS; step++) {
        take_step(alone, &data, used[0]);
        for (int k = 0; k < 4; k++) {
            if (step == 5) {
                resume(&ranks[k], plan, &data, edges[k], edges[k + 1] - edges[k]);
            }
            take_step(ranks[k], &data, used[1]);
        }
        ck_assert_mem_eq(used[0], used[1], sizeof used[0]);
    }
    ck_assert(total_of(used[0], HEAVY_OWNER) + total_of(used[0], owner_of(EXAMPLES - 1)) > 0);
    for (int k = 0; k < 4; k++) {
        dpamp_run_free(ranks[k]);
    }
    dpamp_run_free(alone);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_run_refuses_what_would_not_protect_people) {
    const data_set data = data_without(1);
    dpamp_plan *plain = built_plan(unit_builder("poisson", STEPS, 3, 1));
    dpamp_plan *groups = people_plan(unit_builder("fixed", STEPS, 3, 1), false, false);
    dpamp_plan *people = people_plan(unit_builder("fixed", STEPS, 3, 1), true, false);
    dpamp_run_options *options = options_for(people, &data, 1);
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(groups, EXAMPLES, 1, NULL, &run), DPAMP_INVALID, "the owners");
    ASSERT_FAILS(dpamp_run_create(people, EXAMPLES, 1, NULL, &run), DPAMP_INVALID, "the owners");
    ASSERT_FAILS(dpamp_run_create(plain, EXAMPLES, 1, options, &run), DPAMP_INVALID,
                 "protects single records");
    ASSERT_FAILS(dpamp_run_create(people, 9, 1, options, &run), DPAMP_INVALID, "60 owners");
    ASSERT_OK(dpamp_run_options_set_record_ids(options, data.ids, data.count));
    ASSERT_FAILS(dpamp_run_create(people, EXAMPLES, 1, options, &run), DPAMP_INVALID,
                 "whose ids are the owners");
    run = started_run(groups, EXAMPLES, 1, options);
    ASSERT_FAILS(dpamp_run_slot_examples(run, 0, 0, NULL, NULL), DPAMP_INVALID, "does not sample");
    dpamp_run_free(run);
    run = started_run(people, EXAMPLES, 1, options_for(people, &data, 1));
    ASSERT_FAILS(dpamp_run_slot_examples(run, 0, 0, NULL, NULL), DPAMP_OUT_OF_ORDER, "");
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ASSERT_FAILS(dpamp_run_slot_examples(run, count, 1, NULL, NULL), DPAMP_INVALID, "slots");
    dpamp_run_free(run);
    dpamp_plan_free(plain);
    dpamp_plan_free(groups);
    dpamp_plan_free(people);
}
END_TEST

START_TEST(a_run_refuses_a_ledger_for_other_neighbours) {
    const data_set data = data_without(1);
    dpamp_plan *plan = people_plan(unit_builder("poisson", STEPS, 3, 1), _i, false);
    dpamp_run_options *options = options_for(plan, &data, 1);
    dpamp_accountant *spent = NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &spent));
    ASSERT_OK(dpamp_accountant_spend_gaussian(spent, 5, 1));
    ASSERT_OK(dpamp_run_options_set_spent(options, spent));
    ASSERT_FAILS(dpamp_run_create(plan, EXAMPLES, 1, options, &run), DPAMP_INVALID,
                 "the ledger is for adding or removing a record");
    dpamp_accountant_free(spent);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_data_set_may_be_empty) {
    const data_set nobody = {0};
    dpamp_plan *plan = people_plan(unit_builder("fixed", STEPS, 3, 1), _i, true);
    dpamp_run *run = started_run(plan, 0, EXAMPLES, options_for(plan, &nobody, 1));
    double used[EXAMPLES] = {0};
    take_step(run, &nobody, used);
    ck_assert(total_of(used, HEAVY_OWNER) == 0);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, removing_a_person_moves_a_sum_by_what_was_accounted, 0, 4);
    tcase_add_loop_test(tests, other_people_keep_their_law, 0, 4);
    tcase_add_loop_test(tests, ranks_and_a_resume_use_the_same_examples, 0, 4 * schedule_count());
    tcase_add_test(tests, a_run_refuses_what_would_not_protect_people);
    tcase_add_loop_test(tests, a_run_refuses_a_ledger_for_other_neighbours, 0, 2);
    tcase_add_loop_test(tests, a_data_set_may_be_empty, 0, 2);
}
