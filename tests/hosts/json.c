/* A host that uses what the whole process shares: localeconv, and the settings of json-c. */
#include "support/test.h"

#include <json.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool is_over;

static void read_and_write(int turns) {
    dpamp_plan *sample = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/samples/plan-1.json", &sample));
    for (int turn = 0; turn < turns; turn++) {
        char *text = NULL;
        dpamp_plan *plan = NULL;
        ASSERT_OK(dpamp_plan_to_json(sample, &text));
        ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plan));
        ck_assert_double_eq(dpamp_plan_sigma(plan), dpamp_plan_sigma(sample));
        dpamp_plan_free(plan);
        dpamp_buffer_free(text);
    }
    dpamp_plan_free(sample);
}

static void *keep_calling_localeconv(void *unused) {
    while (!is_over) {
        (void)localeconv();
    }
    return unused;
}

START_TEST(plans_are_read_while_a_thread_in_a_comma_locale_calls_localeconv) {
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE"));
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_calling_localeconv, NULL), 0);
    read_and_write(5000);
    is_over = true;
    pthread_join(thread, NULL);
}
END_TEST

START_TEST(what_localeconv_told_the_host_stays_as_it_was) {
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE"));
    const struct lconv *conventions = localeconv();
    read_and_write(1);
    ck_assert_str_eq(conventions->decimal_point, ",");
}
END_TEST

static char *sample_as_text(void) {
    dpamp_plan *plan = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/samples/plan-1.json", &plan));
    ASSERT_OK(dpamp_plan_to_json(plan, &text));
    dpamp_plan_free(plan);
    return text;
}

START_TEST(the_settings_that_the_host_gave_json_c_change_no_file) {
    char *before = sample_as_text();
    ck_assert_int_eq(json_c_set_serialization_double_format("%.1f", JSON_C_OPTION_GLOBAL), 0);
    ck_assert_int_eq(json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE), 0);
    char *after = sample_as_text();
    ck_assert_str_eq(after, before);
    json_object *own = json_object_new_double(0.123);
    ck_assert_str_eq(json_object_to_json_string(own), "0.1");
    json_object_put(own);
    json_c_set_serialization_double_format(NULL, JSON_C_OPTION_GLOBAL);
    dpamp_buffer_free(before);
    dpamp_buffer_free(after);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, plans_are_read_while_a_thread_in_a_comma_locale_calls_localeconv);
    tcase_add_test(tests, what_localeconv_told_the_host_stays_as_it_was);
    tcase_add_test(tests, the_settings_that_the_host_gave_json_c_change_no_file);
}
