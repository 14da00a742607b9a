#include "io/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "support/test.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The sanitizers have a malloc of their own. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) &&       \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
#define CAN_REPLACE_MALLOC
#endif

static dpamp_status parse(const char *text, dpi_json **document) {
    return dpi_json_parse(text, strlen(text), document);
}

static dpamp_status read_count(const char *text, uint64_t *count) {
    dpi_json *document = NULL;
    DPI_TRY(parse(text, &document));
    dpamp_status status = dpi_json_count(document, "n", count);
    dpi_json_free(document);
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
    {"{\"n\": 18446744073709551616}", "overflow"},
    {"{\"n\": NaN}", "column 7"},
    {"{\"n\": -Infinity}", "column 7"},
    {"{\"n\": 1.}", "column 7"},
    {"{\"n\": 2e}", "column 7"},
    {"{\"n\": -01}", "column 7"},
    {"{\"n\": True}", "column 7"},
    {"{'n': 1}", "column 2"},
    {"{\"n\": 1} /**/", "column 10"},
    {"{\"n\": 1,, \"m\": 1}", "column 9"},
    {"{\"n\" 1}", "column 6"},
    {"{\"n\": [1 2]}", "column 10"},
    {"{\"n\": [1,]}", "column 10"},
    {"{\"n\": 1", "end of data"},
    {"{\"n\": {}", "not valid JSON"},
    {"{\"n\": [1, null]}", "n is null"},
    {"{\"n\\u0000x\": 1}", "control character"},
    {"{\"n\t\": 1}", "control character"},
    {"{\"\xC0\x80\": 1}", "invalid byte"},
    {"{\"\xED\xA0\x80\": 1}", "invalid byte"},
    {"{\"\xC3\xA9\xF0\x9F\x98\x80\": 1}", "n is missing"},
    {"{\"n\": 1, \"\\u006e\": 1}", "is repeated"},
    {"{\"n\": 1, \"\\u006e\": 1, \"m\": 1}", "is repeated"},
    {"{\"n\": {\"a\": 1, \"b\": [{}]}, \"m\": 1, \"n\": {\"b\": 1, \"a\": 1}}",
     "\"n\" is repeated"},
    {"\xFF\xFE{", "UTF-8"},
    {"{\"n\": 1,\n\"n\": 2}", "line 2: the key \"n\" is repeated"},
    {"\xEF\xBB\xBF{\"a_key_of_more_than_thirty_two_bytes\": 1, "
     "\"a_key_of_more_than_thirty_two_bytes\": 1}",
     "\"a_key_of_more_than_thirty_two_bytes\" is repeated"},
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
    const double numbers[] = {0.1,  1.0 / 3, DBL_MAX, DBL_TRUE_MIN, nextafter(1, 2),
                              1e22, 0x1p56,  -0.0};
    const uint8_t bytes[] = {0, 0xff, 0x5a};
    dpi_json *document = dpi_json_start("dpamp-test", 1);
    ASSERT_OK(dpi_json_put(document, "x", dpi_json_from_number(numbers[_i])));
    ASSERT_OK(dpi_json_put(document, "b", dpi_json_from_bytes(bytes, sizeof bytes)));
    char *text = NULL;
    ASSERT_OK(dpi_json_print(document, &text));
    dpi_json_free(document);
    ASSERT_OK(parse(text, &document));
    double number = 0;
    uint8_t read[4];
    ASSERT_OK(dpi_json_number(document, "x", &number));
    ck_assert(number == numbers[_i]);
    ASSERT_OK(dpi_json_bytes(document, "b", read, sizeof bytes));
    ck_assert_mem_eq(read, bytes, sizeof bytes);
    ASSERT_FAILS(dpi_json_bytes(document, "b", read, 4), DPAMP_INVALID, "8 hexadecimal digits");
    dpi_json_free(document);
    dpi_free(text);
}
END_TEST

START_TEST(other_formats_versions_and_keys_are_refused) {
    dpi_json *document = dpi_json_start("dpamp-test", 2);
    ASSERT_OK(dpi_json_check_format(document, "dpamp-test", 2));
    ASSERT_FAILS(dpi_json_check_format(document, "dpamp-test", 1), DPAMP_INVALID, "version is 2");
    ASSERT_FAILS(dpi_json_check_format(document, "dpamp-plan", 2), DPAMP_INVALID, "dpamp-test");
    ASSERT_FAILS(dpi_json_check_keys(document, (const char *const[]){"format", "size", NULL}),
                 DPAMP_INVALID, "\"version\" is unknown; the keys here are format, size");
    dpi_json_free(document);
}
END_TEST

START_TEST(the_size_limit_holds_for_reading_and_writing) {
    char *large = DPI_NEW(char, DPI_MAX_JSON_BYTES + 2);
    ck_assert_ptr_nonnull(large);
    memset(large, 'a', DPI_MAX_JSON_BYTES + 1);
    dpi_json *document = NULL;
    ASSERT_FAILS(parse(large, &document), DPAMP_OVER_LIMIT, "limit");
    memset(large, ',', DPI_MAX_JSON_BYTES + 1);
    ASSERT_FAILS(dpi_json_parse(large, DPI_MAX_JSON_BYTES, &document), DPAMP_OVER_LIMIT, "values");
    document = dpi_json_start(large, 1);
    char *text = NULL;
    ASSERT_FAILS(dpi_json_print(document, &text), DPAMP_OVER_LIMIT, "limit");
    dpi_json_free(document);
    dpi_free(large);
}
END_TEST

#ifdef CAN_REPLACE_MALLOC
/* json-c has no hook for its allocator, so these stand in for glibc's. */
void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");

static volatile int allocations_left = -1;
static volatile bool keeps_failing;

static bool fails(void) {
    if (allocations_left != 0) {
        allocations_left -= allocations_left > 0;
        return false;
    }
    allocations_left = keeps_failing ? 0 : -1;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : glibc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : glibc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : glibc_realloc(ptr, size);
}

enum {
    UNDISTURBED,
    SAME,
    REFUSED,
    WRONG,
    CRASHED,
    OUTCOMES
};

/* Its long number, long string and many members each make a buffer of json-c's grow. */
static const int GROWING_KEYS = 15;
static const char GROWING[] =
    "{\"a\": [1, 0.12345678901234567890123456789012345678, true, {\"b\": []}], \"c\": 2, \"d\": 3, "
    "\"e\": 4, \"f\": 5, \"g\": 6, \"h\": 7, \"i\": 8, \"j\": 9, \"k\": 10, \"l\": 11, \"m\": 12, "
    "\"n\": \"0123456789012345678901234567890123456789012345678901234567890123456789\", \"o\": "
    "1.5}";

static dpamp_status read_and_write(char **text) {
    dpi_json *document = NULL;
    DPI_TRY(parse(GROWING, &document));
    dpamp_status status = dpi_json_print(document, text);
    dpi_json_free(document);
    return status;
}

/* In a child, since json-c 0.16 crashes if it cannot copy a key and then finds memory again. */
static int outcome_after(int allocations, const char *expected) {
    const pid_t child = fork();
    if (child == 0) {
        char *text = NULL;
        allocations_left = allocations;
        const dpamp_status status = read_and_write(&text);
        if (status != DPAMP_OK) {
            _exit(status == DPAMP_OUT_OF_MEMORY ? REFUSED : WRONG);
        }
        _exit(strcmp(text, expected) != 0 ? WRONG : allocations_left > 0 ? UNDISTURBED : SAME);
    }
    int ending = 0;
    ck_assert_int_eq(waitpid(child, &ending, 0), child);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : CRASHED;
}

START_TEST(a_lack_of_memory_never_changes_a_document) {
    char *expected = NULL;
    ASSERT_OK(read_and_write(&expected));
    ck_assert_ptr_nonnull(expected);
    for (int lasting = 0; lasting < 2; lasting++) {
        keeps_failing = lasting;
        int seen[OUTCOMES] = {0};
        for (int allocations = 0; seen[UNDISTURBED] == 0; allocations++) {
            seen[outcome_after(allocations, expected)]++;
            ck_assert_msg(seen[WRONG] == 0, "wrong after %d allocations", allocations);
        }
        ck_assert_int_le(seen[CRASHED], lasting ? 0 : GROWING_KEYS);
        ck_assert_int_gt(seen[REFUSED], 20);
    }
    dpi_free(expected);
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_count_reads_alike_however_it_was_saved, 0, COUNT_OF(THOUSANDS));
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(FAULTS));
    tcase_add_test(tests, a_count_is_exact_or_refused);
    tcase_add_loop_test(tests, numbers_and_bytes_come_back_exactly, 0, 8);
    tcase_add_test(tests, other_formats_versions_and_keys_are_refused);
    tcase_add_test(tests, the_size_limit_holds_for_reading_and_writing);
#ifdef CAN_REPLACE_MALLOC
    tcase_add_test(tests, a_lack_of_memory_never_changes_a_document);
#endif
}
