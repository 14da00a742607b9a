/* A host's locale changes nothing. The build compiles these locales into LOCPATH. */
#include "faults/workload.h"
#include "support/test.h"

#include <locale.h>
#include <stdio.h>

static const struct {
    const char *name;
    const char *half;
} LOCALES[] = {{"de_DE", "0,5"},
               {"ps_AF", "0\xd9\xab"
                         "5"}};

static void expect_half(const char *spelling) {
    char printed[16];
    (void)snprintf(printed, sizeof printed, "%g", 0.5);
    ck_assert_str_eq(printed, spelling);
}

static void enter_locale(int index) {
    ck_assert_ptr_nonnull(setlocale(LC_ALL, LOCALES[index].name));
    expect_half(LOCALES[index].half);
}

START_TEST(answers_files_batches_and_noise_are_the_same) {
    shared_handles shared = shared_handles_create(2);
    uint64_t expected = run_workload(&shared);
    enter_locale(_i);
    ck_assert_uint_eq(run_workload(&shared), expected);
    expect_half(LOCALES[_i].half);
    shared_handles_free(&shared);
}
END_TEST

START_TEST(messages_spell_numbers_as_files_do) {
    enter_locale(_i);
    dpamp_pld *pld = NULL;
    ASSERT_FAILS(dpamp_pld_gaussian(-0.5, &pld), DPAMP_INVALID, "is -0.5, but must be from 0.001");
    expect_half(LOCALES[_i].half);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, answers_files_batches_and_noise_are_the_same, 0, COUNT_OF(LOCALES));
    tcase_add_loop_test(tests, messages_spell_numbers_as_files_do, 0, COUNT_OF(LOCALES));
}
