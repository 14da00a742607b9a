/* Saved plans: the sample that every release must read, and edits to a calibrated plan. */
#include "plan/plan.h"
#include "support/test.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define SAMPLE TESTS_FOLDER "/samples/plan-1.json"

START_TEST(the_version_1_sample_keeps_its_meaning_and_hash) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_plan_load(SAMPLE, &plan));
    ck_assert_str_eq(dpamp_plan_schedule(plan), "cyclic-allocation");
    ck_assert_uint_eq(dpamp_plan_steps(plan), 1024);
    ck_assert_double_eq(dpamp_plan_rate(plan), 4.0 / 1024);
    ck_assert_double_eq(dpamp_plan_divisor(plan), 60000.0 / 256);
    ck_assert_double_eq(dpamp_plan_dummy_mean(plan), 16);
    ck_assert_uint_eq(dpamp_strategy_bands(dpamp_plan_strategy(plan)), 4);
    double epsilon = 0;
    ASSERT_OK(dpamp_plan_guarantee(plan, &epsilon, NULL, NULL));
    ck_assert_double_eq(epsilon, 4);
    char digits[2 * sizeof plan->hash + 1];
    ck_assert_str_eq(sodium_bin2hex(digits, sizeof digits, plan->hash, sizeof plan->hash),
                     "d0594a9abfc3c7b93f4b260c909d41a268f98175e9d6ad57231c2fbeb9e724dd");
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_copy_outlives_its_source_and_keeps_the_guarantee) {
    dpamp_plan *plan = NULL;
    dpamp_plan *copy = NULL;
    char *texts[2];
    ASSERT_OK(dpamp_plan_load(SAMPLE, &plan));
    ASSERT_OK(dpamp_plan_copy(plan, &copy));
    ASSERT_OK(dpamp_plan_to_json(plan, &texts[0]));
    dpamp_plan_free(plan);
    ASSERT_OK(dpamp_plan_guarantee(copy, NULL, NULL, NULL));
    ASSERT_OK(dpamp_plan_to_json(copy, &texts[1]));
    ck_assert_str_eq(texts[0], texts[1]);
    dpamp_buffer_free(texts[0]);
    dpamp_buffer_free(texts[1]);
    dpamp_plan_free(copy);
}
END_TEST

static dpamp_status load_edited(const char *old, const char *replacement) {
    dpamp_plan *plan = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_plan_load(SAMPLE, &plan));
    ASSERT_OK(dpamp_plan_to_json(plan, &text));
    dpamp_plan_free(plan);
    plan = NULL;
    const char *at = strstr(text, old);
    ck_assert_ptr_nonnull(at);
    char edited[2000];
    (void)snprintf(edited, sizeof edited, "%.*s%s%s", (int)(at - text), text, replacement,
                   at + strlen(old));
    dpamp_buffer_free(text);
    dpamp_status status = dpamp_plan_from_json(edited, strlen(edited), &plan);
    dpamp_plan_free(plan);
    return status;
}

static const char *const EDITS[][2] = {
    {"\"steps\": 1024", "\"steps\": 512"}, {"\"participations\": 4", "\"participations\": 8"},
    {"cyclic-allocation", "fixed"},        {"\"sigma\": 0.", "\"sigma\": 0.1"},
    {"\"mean\": 16", "\"mean\": 1"},       {"\"coefficients\": [", "\"coefficients\": [1,"},
    {"\"epsilon\": 4", "\"epsilon\": 1"},  {"e-05", "e-09"},
    {"\"pld\"", "\"monte-carlo\""},
};

START_TEST(an_edit_voids_the_guarantee) {
    ASSERT_FAILS(load_edited(EDITS[_i][0], EDITS[_i][1]), DPAMP_INVALID, "calibrate again");
}
END_TEST

START_TEST(respelling_a_setting_keeps_the_guarantee) {
    ASSERT_OK(load_edited("\"steps\": 1024", "\"steps\": 1.024e3"));
    ASSERT_OK(load_edited("\"participations\": 4", "\"rate\": 0.00390625,\r\n\"epochs\": 1"));
    ASSERT_OK(load_edited("\"clip_norm\": 1.0", "\"divisor\": 234.375"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_version_1_sample_keeps_its_meaning_and_hash);
    tcase_add_test(tests, a_copy_outlives_its_source_and_keeps_the_guarantee);
    tcase_add_loop_test(tests, an_edit_voids_the_guarantee, 0, COUNT_OF(EDITS));
    tcase_add_test(tests, respelling_a_setting_keeps_the_guarantee);
}
