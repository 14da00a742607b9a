/* Checkpoints that each version of the format wrote at step 5 of 12, for 30 records and 6
 * parameters. Every later release must resume them to the same bits: never make them anew. */
#include "support/runs.h"

#include <string.h>

/* The digests are of the runs that wrote them, which went on without stopping. */
static const struct {
    const char *path;
    uint64_t digest;
    const char *fingerprint;
} samples[] = {
    {TESTS_FOLDER "/samples/checkpoint-1-banded.bin", UINT64_C(0x33db22452130f472), NULL},
    {TESTS_FOLDER "/samples/checkpoint-1-submodels.bin", UINT64_C(0x2292063e6efe9258), NULL},
    {TESTS_FOLDER "/samples/checkpoint-1-dropout.bin", UINT64_C(0xd0af3f63b986f1a9), NULL},
    {TESTS_FOLDER "/samples/checkpoint-1-cyclic.bin", UINT64_C(0x74d64df4f82dd22e), NULL},
    {TESTS_FOLDER "/samples/checkpoint-2-sections.bin", UINT64_C(0x2fc0529038ff792d), "sample"},
    {TESTS_FOLDER "/samples/checkpoint-2-taps.bin", UINT64_C(0x2a3f3fddc23391d6), NULL},
    {TESTS_FOLDER "/samples/checkpoint-2-buffers.bin", UINT64_C(0x65246b98f8852870), NULL},
    {TESTS_FOLDER "/samples/checkpoint-2-adaptive.bin", UINT64_C(0x92629476a1c55cce), NULL},
    {TESTS_FOLDER "/samples/checkpoint-2-groups.bin", UINT64_C(0x2e0a87af7c7f35be), NULL},
    {TESTS_FOLDER "/samples/checkpoint-2-people.bin", UINT64_C(0x7bde851e4233c3ed), NULL},
    {TESTS_FOLDER "/samples/checkpoint-3-fresh-keys.bin", UINT64_C(0x362ad6535160bf1b), "sample"},
    {TESTS_FOLDER "/samples/checkpoint-3-seeded.bin", UINT64_C(0x52e88223d54ce789), "sample"},
    {TESTS_FOLDER "/samples/checkpoint-3-unchecked.bin", UINT64_C(0x74d64df4f82dd22e), NULL},
};

/* Frees the checkpoint. */
static dpamp_run *resumed(dpamp_checkpoint *checkpoint, const char *fingerprint) {
    dpamp_run_options *options = NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    if (fingerprint != NULL) {
        ASSERT_OK(
            dpamp_run_options_set_data_fingerprint(options, fingerprint, strlen(fingerprint)));
    }
    uint64_t owners[30];
    for (uint64_t i = 0; i < 30; i++) {
        owners[i] = i * i % 11;
    }
    if (dpamp_plan_unit(dpamp_checkpoint_plan(checkpoint)) == DPAMP_UNIT_PERSON) {
        ASSERT_OK(dpamp_run_options_set_owners(options, owners, 30));
    }
    ck_assert_uint_eq(dpamp_checkpoint_step(checkpoint), 5);
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 5, dpamp_checkpoint_plan(checkpoint), 30, 6,
                                      options, &run));
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(checkpoint);
    return run;
}

static dpamp_run *resumed_sample(int sample) {
    dpamp_checkpoint *checkpoint = NULL;
    ASSERT_OK(dpamp_checkpoint_load(NULL, samples[sample].path, &checkpoint));
    return resumed(checkpoint, samples[sample].fingerprint);
}

/* The cyclic sample must keep the classes that version 1 took from indices. */
START_TEST(a_saved_sample_resumes_to_the_same_bits_also_once_saved_again) {
    dpamp_run *run = resumed_sample(_i);
    dpamp_run *again = resumed(checkpoint_of(run), samples[_i].fingerprint);
    ck_assert_uint_eq(digest_steps(run, 6, 12), samples[_i].digest);
    ck_assert_uint_eq(digest_steps(again, 6, 12), samples[_i].digest);
    dpamp_run_free(run);
    dpamp_run_free(again);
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

START_TEST(a_run_that_keeps_its_classes_from_indices_claims_only_zero_out) {
    const int cyclic = 3;
    dpamp_run *runs[2] = {resumed_sample(cyclic)};
    ASSERT_OK(dpamp_run_create(dpamp_run_plan(runs[0]), 30, 6, NULL, &runs[1]));
    (void)digest_steps(runs[1], 6, 5);
    for (int i = 0; i < 2; i++) {
        dpamp_accountant *ledger = NULL;
        dpamp_result *result = NULL;
        ASSERT_OK(dpamp_run_ledger(runs[i], &ledger));
        ASSERT_OK(dpamp_epsilon(ledger, NULL, 1e-5, &result));
        ck_assert_int_eq(dpamp_result_neighbours(result),
                         i == 0 ? DPAMP_NEIGHBOURS_ZERO_OUT : DPAMP_NEIGHBOURS_ADD_OR_REMOVE);
        dpamp_result_free(result);
        dpamp_accountant_free(ledger);
        dpamp_run_free(runs[i]);
    }
}
END_TEST

START_TEST(a_saved_sample_draws_the_same_examples_of_a_person) {
    static const int64_t expected[] = {12, 23, 8, 25};
    const int people = 9;
    dpamp_run *run = resumed_sample(people);
    const int64_t *slots = NULL;
    int64_t examples[4];
    double weights[4];
    accumulate_step(run, 6, &slots);
    ASSERT_OK(dpamp_run_slot_examples(run, 0, 2, examples, weights));
    ck_assert_mem_eq(examples, expected, sizeof expected);
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_saved_sample_draws_the_same_examples_of_a_person);
    tcase_add_test(tests, a_saved_sample_keeps_its_ledger);
    tcase_add_test(tests, a_run_that_keeps_its_classes_from_indices_claims_only_zero_out);
    tcase_add_loop_test(tests, a_saved_sample_resumes_to_the_same_bits_also_once_saved_again, 0,
                        COUNT_OF(samples));
}
