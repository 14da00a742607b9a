/* Settings by name, beside the typed setters. */
#include "plan/table.h"
#include "support/runs.h"

#include <stdio.h>
#include <string.h>

/* Names and values, with a blank after each. */
static dpamp_status start(const char *words, dpamp_builder **builder) {
    char text[300] = "";
    const char *names[16];
    const char *values[16];
    uint64_t count = 0;
    (void)snprintf(text, sizeof text, "%s", words);
    for (char *rest = text; *rest != '\0'; count++) {
        names[count] = strsep(&rest, " ");
        values[count] = strsep(&rest, " ");
    }
    return dpamp_builder_from_settings(NULL, names, values, count, builder);
}

#define BASE "rate 1/2 steps 2 schedule poisson "

START_TEST(names_give_the_plan_that_typed_setters_do) {
    dpamp_builder *named = NULL;
    dpamp_builder *typed = NULL;
    ASSERT_OK(start(BASE "sigma 3 sigmas 2,1 records 1k dummies 4 dropout 0.95 clip_quantile 0.5 "
                         "shared_fraction 25% partition 3:1,4:0,5:shared clip_groups 1:2 ",
                    &named));
    ASSERT_OK(dpamp_builder_create("poisson", 2, &typed));
    ASSERT_OK(dpamp_builder_set_rate(typed, 0.5));
    ASSERT_OK(dpamp_builder_set_sigmas(typed, (double[]){2, 1}, 2));
    ASSERT_OK(dpamp_builder_set_sigma(typed, 3));
    ASSERT_OK(dpamp_builder_set_records(typed, 1000));
    ASSERT_OK(dpamp_builder_set_dummies(typed, DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 4, 3));
    ASSERT_OK(dpamp_builder_set_dropout(typed, 2, 1.0 / 20));
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(typed, 0.5, 0.2, 0.01));
    ASSERT_OK(dpamp_builder_set_shared_fraction(typed, 0.25));
    ASSERT_OK(dpamp_builder_append_part(typed, 3, 1));
    ASSERT_OK(dpamp_builder_append_part(typed, 4, 0));
    ASSERT_OK(dpamp_builder_append_part(typed, 5, DPAMP_SHARED_PART));
    ASSERT_OK(dpamp_builder_set_clip_groups(typed, (double[]){1, 1}, 2));
    dpamp_plan *plans[] = {built_plan(named), built_plan(typed)};
    ck_assert_mem_eq(plans[0]->hash, plans[1]->hash, sizeof plans[0]->hash);
    const char *const shown[][2] = {{"partition", "3:1,4:0,5:shared"},
                                    {"keep_probability", "0.05"},
                                    {"release", "exact"},
                                    {"observable_counts", "false"},
                                    {"max_batch", ""},
                                    {"dropout", ""}};
    for (int i = 0; i < COUNT_OF(shown); i++) {
        char *value = NULL;
        ASSERT_OK(dpamp_plan_setting(plans[1], shown[i][0], &value));
        ck_assert_str_eq(value, shown[i][1]);
        dpamp_buffer_free(value);
    }
    dpamp_plan_free(plans[0]);
    dpamp_plan_free(plans[1]);
}
END_TEST

static const char *const REFUSED[][2] = {
    {BASE "sgima 1 ", "is not a setting"},
    {BASE "sigma 1 noise_multiplier 2 ", "sigma is given twice"},
    {BASE "observable_counts yes ", "true or false"},
    {BASE "group_size 0 ", "above 0"},
    {BASE "dropout_units 2 ", "needs dropout"},
    {BASE "epochs -1 ", "whole repeats"},
    {"steps 2 rate 1 ", "schedule is needed"},
};

START_TEST(bad_words_are_refused) {
    dpamp_builder *builder = NULL;
    ASSERT_FAILS(start(REFUSED[_i][0], &builder), DPAMP_INVALID, REFUSED[_i][1]);
    ck_assert_ptr_null(builder);
}
END_TEST

START_TEST(no_two_rows_share_a_name_or_an_entry_and_each_names_known_ones) {
    DPI_EACH_SETTING (row) {
        ck_assert(row->name == NULL || (dpi_setting_find(row->name) == row && row->help != NULL));
        ck_assert(row->needs == NULL || dpi_setting_find(row->needs) != NULL);
        for (const dpi_setting *other = DPI_SETTINGS; row->entry != NULL && other < row; other++) {
            ck_assert(other->entry == NULL || strcmp(other->entry, row->entry) != 0);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, names_give_the_plan_that_typed_setters_do);
    tcase_add_loop_test(tests, bad_words_are_refused, 0, COUNT_OF(REFUSED));
    tcase_add_test(tests, no_two_rows_share_a_name_or_an_entry_and_each_names_known_ones);
}
