/* A host whose data comes back in another order after a restart. */
#include "run/options.h"
#include "support/runs.h"

#include <string.h>

enum {
    STEPS = 12,
    RECORDS = 400
};

typedef enum naming {
    BY_IDS,
    BY_FINGERPRINT,
    UNNAMED
} naming;

/* The id of the record at each index. */
typedef struct order {
    uint64_t ids[RECORDS];
} order;

static order rotated_by(uint64_t shift) {
    order data;
    for (uint64_t i = 0; i < RECORDS; i++) {
        data.ids[i] = (i + shift) % RECORDS;
    }
    return data;
}

static dpamp_run_options *options_for(const order *data, naming kind) {
    dpamp_run_options *options = seeded_options(1);
    options->trusts_order = false;
    if (kind == BY_IDS) {
        ASSERT_OK(dpamp_run_options_set_record_ids(options, data->ids, RECORDS));
    } else if (kind == BY_FINGERPRINT) {
        ASSERT_OK(dpamp_run_options_set_data_fingerprint(options, data->ids, sizeof data->ids));
    }
    return options;
}

/* Frees the options. */
static dpamp_status resume(const dpamp_run *saved, dpamp_run_options *options, dpamp_run **run) {
    dpamp_checkpoint *checkpoint = checkpoint_of(saved);
    dpamp_status status = dpamp_checkpoint_resume(checkpoint, dpamp_run_step(saved),
                                                  dpamp_run_plan(saved), RECORDS, 1, options, run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(options);
    return status;
}

/* Returns how many records took part more than once. */
static int train(dpamp_run *run, const order *data, uint64_t end, int *times) {
    int repeats = 0;
    while (dpamp_run_step(run) < end) {
        const int64_t *slots = NULL;
        uint64_t count = accumulate_step(run, 1, &slots);
        for (uint64_t slot = 0; slot < count; slot++) {
            repeats += ++times[data->ids[slots[slot]]] > 1;
        }
        ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &(double){0}));
    }
    return repeats;
}

/* Each record is accounted for one step. If a wrong order is trusted, about a quarter take two. */
START_TEST(data_cannot_be_resumed_in_another_order) {
    const order before = rotated_by(0);
    const order after = rotated_by(1);
    dpamp_plan *plan = built_plan(unit_builder("allocation", STEPS, 1, 1));
    dpamp_run *run = started_run(plan, RECORDS, 1, options_for(&before, _i));
    dpamp_run *resumed = NULL;
    int times[RECORDS] = {0};
    train(run, &before, STEPS / 2, times);
    if (_i == UNNAMED) {
        ASSERT_FAILS(resume(run, NULL, &resumed), DPAMP_INVALID, "order cannot be checked");
        ASSERT_FAILS(resume(run, options_for(&after, BY_FINGERPRINT), &resumed), DPAMP_INVALID,
                     "order cannot be checked");
        dpamp_run_options *trusting = options_for(&after, _i);
        ASSERT_OK(dpamp_run_options_trust_data_order(trusting));
        ASSERT_OK(resume(run, trusting, &resumed));
        ck_assert_int_gt(train(resumed, &after, STEPS, times), RECORDS / 8);
    } else {
        const char *name = _i == BY_IDS ? "record_ids" : "data_fingerprint";
        ASSERT_FAILS(resume(run, options_for(&after, _i), &resumed), DPAMP_INVALID, name);
        ASSERT_FAILS(resume(run, NULL, &resumed), DPAMP_INVALID, name);
        ASSERT_OK(resume(run, options_for(&before, _i), &resumed));
        ck_assert_int_eq(train(resumed, &before, STEPS, times), 0);
        dpamp_run *again = NULL;
        ASSERT_FAILS(resume(resumed, options_for(&after, _i), &again), DPAMP_INVALID, name);
    }
    dpamp_run_free(resumed);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(unnamed_data_resumes_only_where_its_order_cannot_matter) {
    const order data = rotated_by(0);
    dpamp_plan *plan = built_plan(builder_for_schedule(_i, STEPS));
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(1));
    bool is_poisson = strcmp(dpamp_schedule_name(_i), "poisson") == 0;
    int times[RECORDS] = {0};
    for (uint64_t step = 0; step <= STEPS; step++) {
        train(run, &data, step, times);
        dpamp_run *resumed = NULL;
        ck_assert_int_eq(resume(run, NULL, &resumed) == DPAMP_OK, is_poisson || step % STEPS == 0);
        dpamp_run_free(resumed);
    }
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_run_keeps_the_first_fingerprint_that_it_is_given) {
    const order data[] = {rotated_by(0), rotated_by(1)};
    dpamp_plan *plan = built_plan(unit_builder("allocation", STEPS, 1, 1));
    dpamp_run *runs[3] = {started_run(plan, RECORDS, 1, seeded_options(1))};
    dpamp_run_options *options = options_for(&data[0], BY_FINGERPRINT);
    ASSERT_FAILS(dpamp_run_options_set_data_fingerprint(options, "", 0), DPAMP_INVALID, "size");
    ASSERT_OK(resume(runs[0], options, &runs[1]));
    ASSERT_FAILS(resume(runs[1], options_for(&data[1], BY_FINGERPRINT), &runs[2]), DPAMP_INVALID,
                 "differs in its data_fingerprint");
    dpamp_run_free(runs[0]);
    dpamp_run_free(runs[1]);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, data_cannot_be_resumed_in_another_order, BY_IDS, UNNAMED + 1);
    tcase_add_loop_test(tests, unnamed_data_resumes_only_where_its_order_cannot_matter, 0,
                        schedule_count());
    tcase_add_test(tests, a_run_keeps_the_first_fingerprint_that_it_is_given);
}
