/* Plans, ledgers and tallies after an editor or a JSON tool has had them. */
#include "faults/digest.h"
#include "io/json.h"
#include "support/test.h"

#include <ctype.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const FILES[] = {
    TESTS_FOLDER "/samples/plan-1.json",       TESTS_FOLDER "/fuzz/seeds/plan-split.json",
    TESTS_FOLDER "/samples/plan-2-taps.json",  TESTS_FOLDER "/samples/plan-2-sigmas.json",
    TESTS_FOLDER "/samples/plan-2-decay.json", TESTS_FOLDER "/fuzz/seeds/ledger-every-kind.json",
    TESTS_FOLDER "/samples/tally-2.json",
};

enum {
    PLANS = 5 /* They come first, and then a ledger and a tally. */
};

/* Gives a digest of what was read, and frees the text. */
static dpamp_status read_text(int file, char *text, uint64_t *digest) {
    dpamp_plan *plan = NULL;
    dpamp_accountant *ledger = NULL;
    dpamp_tally *tally = NULL;
    size_t size = strlen(text);
    dpamp_status status = file < PLANS    ? dpamp_plan_from_json(text, size, &plan)
                          : file == PLANS ? dpamp_accountant_from_json(NULL, text, size, &ledger)
                                          : dpamp_tally_from_json(text, size, &tally);
    *digest = 0;
    if (status == DPAMP_OK) {
        digest_plan(digest, plan);
        digest_ledger(digest, ledger);
        digest_tally(digest, tally);
    }
    dpamp_plan_free(plan);
    dpamp_accountant_free(ledger);
    dpamp_tally_free(tally);
    free(text);
    return status;
}

static dpi_json *document_of(int file) {
    dpi_json *document = NULL;
    ASSERT_OK(dpi_json_load(FILES[file], &document));
    return document;
}

static char *compact(dpi_json *document) {
    return strdup(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN));
}

/* With a byte-order mark, tabs, CRLF and blank lines at the end. */
static char *saved_on_windows(dpi_json *document) {
    const char *plain = json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY);
    char *text = malloc(2 * strlen(plain) + 8);
    char *end = stpcpy(text, "\xEF\xBB\xBF");
    for (const char *at = plain; *at != '\0'; at++) {
        end = stpcpy(end, *at == '\n' ? "\r\n" : *at == ' ' ? "\t" : (char[]){*at, '\0'});
    }
    memcpy(end, "\r\n\r\n", 5);
    return text;
}

/* As tools that know only doubles write numbers: 1000 as 1.0E+03, or else 1.0 as 1. The first also
 * turns the order of the keys round. */
static void write_respelt(dpi_json *value, bool has_exponent, FILE *out) {
    if (dpi_json_is_object(value)) {
        const struct lh_table *members = json_object_get_object(value);
        const struct lh_entry *first = has_exponent ? members->tail : members->head;
        for (const struct lh_entry *at = first; at != NULL;
             at = has_exponent ? at->prev : at->next) {
            (void)fprintf(out, "%c\"%s\":", at == first ? '{' : ',', (const char *)lh_entry_k(at));
            write_respelt(lh_entry_v(at), has_exponent, out);
        }
        (void)fputc('}', out);
    } else if (dpi_json_is_array(value)) {
        for (size_t index = 0; index < dpi_json_length(value); index++) {
            (void)fputc(index == 0 ? '[' : ',', out);
            write_respelt(dpi_json_element(value, index), has_exponent, out);
        }
        (void)fputc(']', out);
    } else if (dpi_json_is_number(value)) {
        (void)fprintf(out, has_exponent ? "%.17E" : "%.17g", json_object_get_double(value));
    } else {
        (void)fputs(json_object_to_json_string(value), out);
    }
}

static char *respelt(dpi_json *document, bool has_exponent) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    write_respelt(document, has_exponent, out);
    ck_assert_int_eq(fclose(out), 0);
    return text;
}

START_TEST(every_spelling_loads_alike) {
    dpi_json *document = document_of(_i);
    char *spellings[] = {compact(document), saved_on_windows(document), respelt(document, true),
                         respelt(document, false)};
    uint64_t digests[COUNT_OF(spellings)];
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        ASSERT_OK(read_text(_i, spellings[i], &digests[i]));
        ck_assert_uint_eq(digests[i], digests[0]);
    }
    dpi_json_free(document);
}
END_TEST

/* Puts a member before the key at `at`. */
static char *with_member(const char *text, const char *at, const char *key) {
    size_t size = strlen(text) + strlen(key) + 8;
    char *edited = malloc(size);
    (void)snprintf(edited, size, "%.*s\"%s\":1,%s", (int)(at - text), text, key, at);
    return edited;
}

START_TEST(each_key_at_any_depth_is_named_if_misspelt_or_repeated) {
    dpi_json *document = document_of(_i);
    char *text = compact(document);
    int keys = 0;
    for (const char *end = strstr(text, "\":"); end != NULL; end = strstr(end + 1, "\":"), keys++) {
        const char *start = end - 1;
        while (*start != '"') {
            start--;
        }
        char key[64];
        uint64_t digest = 0;
        (void)snprintf(key, sizeof key, "%.*s", (int)(end - start - 1), start + 1);
        ASSERT_FAILS(read_text(_i, with_member(text, start, key), &digest), DPAMP_INVALID, key);
        ck_assert_ptr_nonnull(strstr(dpamp_error_message(), "repeated"));
        key[0] = (char)toupper(key[0]);
        ASSERT_FAILS(read_text(_i, with_member(text, start, key), &digest), DPAMP_INVALID, key);
    }
    ck_assert_int_ge(keys, 10);
    free(text);
    dpi_json_free(document);
}
END_TEST

START_TEST(a_file_of_another_kind_is_named) {
    dpi_json *document = document_of(_i);
    uint64_t digest = 0;
    ASSERT_FAILS(read_text(_i < PLANS ? PLANS + _i % 2 : 0, compact(document), &digest),
                 DPAMP_INVALID, dpi_json_as_string(dpi_json_member(document, "format")));
    dpi_json_free(document);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_spelling_loads_alike, 0, COUNT_OF(FILES));
    tcase_add_loop_test(tests, each_key_at_any_depth_is_named_if_misspelt_or_repeated, 0,
                        COUNT_OF(FILES));
    tcase_add_loop_test(tests, a_file_of_another_kind_is_named, 0, COUNT_OF(FILES));
}
