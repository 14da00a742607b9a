/* Checkpoints that version 1 wrote at step 5 of 12, for 30 records and 6 parameters. Every later
 * release must resume them to the same bits: never make them anew. */
#include "support/runs.h"

/* The digests are of the runs that wrote them, which went on without stopping. */
static const struct {
    const char *path;
    uint64_t digest;
} samples[] = {
    {TESTS_FOLDER "/samples/checkpoint-1-banded.bin", UINT64_C(0x33db22452130f472)},
    {TESTS_FOLDER "/samples/checkpoint-1-submodels.bin", UINT64_C(0x2292063e6efe9258)},
    {TESTS_FOLDER "/samples/checkpoint-1-dropout.bin", UINT64_C(0xd0af3f63b986f1a9)},
};

static dpamp_run *resumed_sample(int sample) {
    dpamp_checkpoint *checkpoint = NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_checkpoint_load(NULL, samples[sample].path, &checkpoint));
    ck_assert_uint_eq(dpamp_checkpoint_step(checkpoint), 5);
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 5, dpamp_checkpoint_plan(checkpoint), 30, 6, NULL,
                                      &run));
    dpamp_checkpoint_free(checkpoint);
    return run;
}

START_TEST(a_saved_sample_resumes_to_the_same_bits) {
    dpamp_run *run = resumed_sample(_i);
    ck_assert_uint_eq(digest_steps(run, 6, 12), samples[_i].digest);
    dpamp_run_free(run);
}
END_TEST

/* The first sample's run came after two Gaussian mechanisms, in one entry. */
START_TEST(a_saved_sample_keeps_its_ledger) {
    dpamp_run *run = resumed_sample(0);
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_run_ledger(run, &ledger));
    ck_assert_uint_eq(dpamp_accountant_entries(ledger), 2);
    dpamp_accountant_free(ledger);
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_saved_sample_keeps_its_ledger);
    tcase_add_loop_test(tests, a_saved_sample_resumes_to_the_same_bits, 0, COUNT_OF(samples));
}
