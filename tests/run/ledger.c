#include "ledger/accountant.h"
#include "support/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEPS = 12,
    RECORDS = 30,
    PARAMETERS = 6
};

static dpamp_accountant *spent_before(void) {
    dpamp_accountant *spent = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &spent));
    ASSERT_OK(dpamp_accountant_spend_gaussian(spent, 4, 2));
    return spent;
}

/* Frees `expected`. */
static void expect_ledger(const dpamp_run *run, dpamp_accountant *expected, const dpamp_plan *plan,
                          uint64_t steps) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_run_ledger(run, &ledger));
    if (steps > 0) {
        ASSERT_OK(dpamp_accountant_spend_plan(expected, plan, steps));
    }
    ck_assert_uint_eq(ledger->entry_count, expected->entry_count);
    for (uint64_t i = 0; i < ledger->entry_count; i++) {
        const dpi_entry *found = &ledger->entries[i];
        const dpi_entry *wanted = &expected->entries[i];
        ck_assert(found->kind == wanted->kind && found->scale == wanted->scale);
        ck_assert(found->count == wanted->count && found->steps == wanted->steps);
        ck_assert(found->plan == NULL ||
                  memcmp(found->plan->hash, plan->hash, sizeof plan->hash) == 0);
    }
    dpamp_accountant_free(ledger);
    dpamp_accountant_free(expected);
}

static dpamp_run_options *options_after_spending(void) {
    dpamp_run_options *options = seeded_options(1);
    dpamp_accountant *spent = spent_before();
    ASSERT_OK(dpamp_run_options_set_spent(options, spent));
    dpamp_accountant_free(spent);
    return options;
}

START_TEST(the_ledger_holds_what_came_before_and_each_step_begun_or_skipped) {
    dpamp_plan *plan = built_plan(unit_builder("poisson", STEPS, 3, 1));
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, options_after_spending());
    expect_ledger(run, spent_before(), plan, 0);
    digest_steps(run, PARAMETERS, 4);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    const int64_t *slots = NULL;
    accumulate_step(run, PARAMETERS, &slots);
    expect_ledger(run, spent_before(), plan, 5);
    dpamp_run_free(run);

    dpamp_run_options *options = options_after_spending();
    ASSERT_FAILS(dpamp_checkpoint_resume(checkpoint, 7, plan, RECORDS, PARAMETERS, options, &run),
                 DPAMP_INVALID, "the checkpoint holds that");
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 7, plan, RECORDS, PARAMETERS, NULL, &run));
    dpamp_checkpoint_free(checkpoint);
    expect_ledger(run, spent_before(), plan, 7);

    checkpoint = checkpoint_of(run);
    dpamp_run_free(run);
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 7, plan, RECORDS, PARAMETERS, NULL, &run));
    expect_ledger(run, spent_before(), plan, 7);
    dpamp_run_free(run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(steps_taken_by_a_forked_child_are_in_the_parents_ledger) {
    dpamp_plan *plan = built_plan(unit_builder("poisson", STEPS, 3, 1));
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, NULL);
    pid_t child = fork();
    if (child == 0) {
        digest_steps(run, PARAMETERS, 3);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    dpamp_accountant *nothing = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &nothing));
    expect_ledger(run, nothing, plan, 3);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_run *gone_on(dpamp_checkpoint *checkpoint, uint64_t end) {
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_checkpoint_continue(checkpoint, NULL, dpamp_checkpoint_plan(checkpoint),
                                        RECORDS, PARAMETERS, NULL, &run));
    dpamp_checkpoint_free(checkpoint);
    digest_steps(run, PARAMETERS, end);
    return run;
}

/* Saves the run's ledger twice, and expects the file to hold one run with this sigma and steps. */
static void expect_file(const dpamp_run *run, const char *path, double sigma, uint64_t steps) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_run_ledger(run, &ledger));
    ck_assert(ledger->entry_count == 1 && ledger->entries[0].plan->sigma == 1);
    ASSERT_OK(dpamp_accountant_save(ledger, path));
    ASSERT_OK(dpamp_accountant_save(ledger, path));
    dpamp_accountant_free(ledger);
    ASSERT_OK(dpamp_accountant_load(NULL, path, &ledger));
    ck_assert(ledger->entry_count == 1 && ledger->entries[0].count == 1);
    ck_assert_uint_eq(ledger->entries[0].steps, steps);
    ASSERT_BETWEEN(ledger->entries[0].plan->sigma / sigma, 1 - 1e-14, 1);
    dpamp_accountant_free(ledger);
}

START_TEST(a_file_charges_for_each_attempt_at_one_step) {
    char path[] = "/tmp/dpamp-attempts-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    dpamp_plan *plan = built_plan(unit_builder("poisson", STEPS, 3, 1));
    dpamp_run *runs[5] = {started_run(plan, RECORDS, PARAMETERS, NULL)};
    digest_steps(runs[0], PARAMETERS, 4);
    expect_file(runs[0], path, 1, 4);
    runs[1] = gone_on(checkpoint_of(runs[0]), 8);
    expect_file(runs[1], path, 1, 8);

    /* The file learns of this attempt only from the one that follows it. */
    runs[2] = gone_on(checkpoint_of(runs[0]), 9);
    runs[3] = gone_on(checkpoint_of(runs[2]), 10);
    expect_file(runs[3], path, 1 / sqrt(2), 10);
    runs[4] = gone_on(checkpoint_of(runs[0]), 5);
    expect_file(runs[4], path, 1 / sqrt(3), 10);
    for (int i = 0; i < 5; i++) {
        dpamp_run_free(runs[i]);
    }
    ck_assert_int_eq(unlink(path), 0);
    dpamp_plan_free(plan);
}
END_TEST

/* One attempt took 6 steps, and another went on from step 4 to 9. */
START_TEST(a_saved_sample_keeps_its_attempts) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_load(NULL, TESTS_FOLDER "/samples/ledger-3-attempts.json", &ledger));
    ck_assert(ledger->entry_count == 1 && ledger->entries[0].steps == 9);
    ASSERT_BETWEEN(ledger->entries[0].plan->sigma * sqrt(2), 1 - 1e-14, 1);
    dpamp_accountant_free(ledger);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_saved_sample_keeps_its_attempts);
    tcase_add_test(tests, a_file_charges_for_each_attempt_at_one_step);
    tcase_add_test(tests, the_ledger_holds_what_came_before_and_each_step_begun_or_skipped);
    tcase_add_test(tests, steps_taken_by_a_forked_child_are_in_the_parents_ledger);
}
