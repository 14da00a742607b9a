#include "io/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "support/test.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static dpamp_status parse(const char *text, json_t **document) {
    return dpi_json_parse(text, strlen(text), document);
}

static dpamp_status read_count(const char *text, uint64_t *count) {
    json_t *document = NULL;
    DPI_TRY(parse(text, &document));
    dpamp_status status = dpi_json_count(document, "n", count);
    json_decref(document);
    return status;
}

static const char *const THOUSANDS[] = {
    "{\"n\": 1000}",
    "{\"n\": 1e3}",
    "{\"n\": 1000.0}",
    "\xEF\xBB\xBF{\r\n\t\"n\": 1.0E+3\r\n}\r\n\r\n",
};

START_TEST(a_count_reads_alike_however_it_was_saved) {
    uint64_t count = 0;
    ASSERT_OK(read_count(THOUSANDS[_i], &count));
    ck_assert_uint_eq(count, 1000);
}
END_TEST

static const struct {
    const char *text;
    const char *words;
} FAULTS[] = {
    {"{\"n\": 1.5}", "n is 1.5, but must be a whole number"},
    {"{\"n\": -1}", "n is -1"},
    {"{\"n\": \"7\"}", "n is a string"},
    {"{\"n\": null}", "n is null"},
    {"{}", "n is missing"},
    {"[]", "must be an object"},
    {"", "line 1"},
    {"{\"n\": 1,\n}", "line 2"},
    {" {\"n\": x}", "line 1, column 8"},
    {"{\"n\": 1} 2", "not valid JSON"},
    {"{\"n\": 1e999}", "overflow"},
    {"\xFF\xFE{", "UTF-8"},
    {"{\"n\": 1,\n\"n\": 2}", "line 2: the key \"n\" is repeated"},
    {"\xEF\xBB\xBF{\"a_key_too_long_for_jansson\": 1, \"a_key_too_long_for_jansson\": 1}",
     "\"a_key_too_long_for_jansson\" is repeated"},
};

START_TEST(a_fault_is_named) {
    uint64_t count = 0;
    ASSERT_FAILS(read_count(FAULTS[_i].text, &count), DPAMP_INVALID, FAULTS[_i].words);
}
END_TEST

START_TEST(a_count_is_exact_or_refused) {
    uint64_t count = 0;
    ASSERT_OK(read_count("{\"n\": 9007199254740993}", &count));
    ck_assert_uint_eq(count, UINT64_C(9007199254740993));
    ASSERT_FAILS(read_count("{\"n\": 1e300}", &count), DPAMP_OVER_LIMIT, "too large");
}
END_TEST

START_TEST(numbers_and_bytes_come_back_exactly) {
    const double numbers[] = {0.1, 1.0 / 3, DBL_MAX, DBL_TRUE_MIN, nextafter(1, 2), 1e22};
    const uint8_t bytes[] = {0, 0xff, 0x5a};
    json_t *document = dpi_json_start("dpamp-test", 1);
    ASSERT_OK(dpi_json_put(document, "x", json_real(numbers[_i])));
    ASSERT_OK(dpi_json_put(document, "b", dpi_json_from_bytes(bytes, sizeof bytes)));
    char *text = NULL;
    ASSERT_OK(dpi_json_print(document, &text));
    json_decref(document);
    ASSERT_OK(parse(text, &document));
    double number = 0;
    uint8_t read[4];
    ASSERT_OK(dpi_json_number(document, "x", &number));
    ck_assert(number == numbers[_i]);
    ASSERT_OK(dpi_json_bytes(document, "b", read, sizeof bytes));
    ck_assert_mem_eq(read, bytes, sizeof bytes);
    ASSERT_FAILS(dpi_json_bytes(document, "b", read, 4), DPAMP_INVALID, "8 hexadecimal digits");
    json_decref(document);
    dpi_free(text);
}
END_TEST

START_TEST(other_formats_versions_and_keys_are_refused) {
    json_t *document = dpi_json_start("dpamp-test", 2);
    ASSERT_OK(dpi_json_check_format(document, "dpamp-test", 2));
    ASSERT_FAILS(dpi_json_check_format(document, "dpamp-test", 1), DPAMP_INVALID, "version is 2");
    ASSERT_FAILS(dpi_json_check_format(document, "dpamp-plan", 2), DPAMP_INVALID, "dpamp-test");
    ASSERT_FAILS(dpi_json_check_keys(document, (const char *const[]){"format", "size", NULL}),
                 DPAMP_INVALID, "\"version\" is unknown; the keys here are format, size");
    json_decref(document);
}
END_TEST

START_TEST(the_size_limit_holds_for_reading_and_writing) {
    char *large = DPI_NEW(char, DPI_MAX_JSON_BYTES + 2);
    ck_assert_ptr_nonnull(large);
    memset(large, 'a', DPI_MAX_JSON_BYTES + 1);
    json_t *document = NULL;
    ASSERT_FAILS(parse(large, &document), DPAMP_OVER_LIMIT, "limit");
    memset(large, ',', DPI_MAX_JSON_BYTES + 1);
    ASSERT_FAILS(dpi_json_parse(large, DPI_MAX_JSON_BYTES, &document), DPAMP_OVER_LIMIT, "values");
    document = json_pack("{ss}", "text", large);
    char *text = NULL;
    ASSERT_FAILS(dpi_json_print(document, &text), DPAMP_OVER_LIMIT, "limit");
    json_decref(document);
    dpi_free(large);
}
END_TEST

static int allocations_left;

static void *failing_malloc(size_t size) {
    if (allocations_left-- > 0) {
        return malloc(size);
    }
    errno = ENOMEM;
    return NULL;
}

static dpamp_status write_and_read(void) {
    json_t *document = dpi_json_start("dpamp-test", 1);
    char *text = NULL;
    dpamp_status status = dpi_json_put(document, "list", json_pack("[fs]", 0.5, "word"));
    if (status == DPAMP_OK) {
        status = dpi_json_print(document, &text);
    }
    json_decref(document);
    document = NULL;
    if (status == DPAMP_OK) {
        status = parse(text, &document);
    }
    json_decref(document);
    dpi_free(text);
    return status;
}

START_TEST(jansson_running_out_of_memory_is_reported_as_such) {
    json_set_alloc_funcs(failing_malloc, free);
    int allowed = 0;
    for (;; allowed++) {
        allocations_left = allowed;
        dpamp_status status = write_and_read();
        if (status == DPAMP_OK) {
            break;
        }
        ASSERT_FAILS(status, DPAMP_OUT_OF_MEMORY, "could not allocate");
    }
    json_set_alloc_funcs(malloc, free);
    ck_assert_int_gt(allowed, 20);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_count_reads_alike_however_it_was_saved, 0, COUNT_OF(THOUSANDS));
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(FAULTS));
    tcase_add_test(tests, a_count_is_exact_or_refused);
    tcase_add_loop_test(tests, numbers_and_bytes_come_back_exactly, 0, 6);
    tcase_add_test(tests, other_formats_versions_and_keys_are_refused);
    tcase_add_test(tests, the_size_limit_holds_for_reading_and_writing);
    tcase_add_test(tests, jansson_running_out_of_memory_is_reported_as_such);
}
