#include "report.h"

#include "fail.h"
#include "numbers.h"
#include "terminal.h"

#include <dpamp/people.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_COLUMNS = 24
};

report start_report(bool as_json) {
    return (report){as_json ? allocated(json_object_new_object()) : NULL};
}

void free_report(report out) {
    json_object_put(out.object);
}

void flush_report(report out) {
    clear_progress();
    if (out.object == NULL || json_object_object_length(out.object) == 0) {
        return;
    }
    /* json-c writes 17 digits, which read back as the same double, so no bound is rounded down.
     * Only errno tells if it left a piece out. */
    errno = 0;
    const char *text = json_object_to_json_string_ext(
        out.object, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
    if (text == NULL || errno == ENOMEM) {
        give_up("could not write the answer: out of memory");
    }
    puts(text);
    while (json_object_object_length(out.object) > 0) {
        json_object_object_del(out.object, lh_entry_k(json_object_get_object(out.object)->head));
    }
}

/* json-c would write NaN and Infinity, which JSON lacks. */
static bool can_be_written(const json_object *value) {
    return value != NULL && (!json_object_is_type(value, json_type_double) ||
                             isfinite(json_object_get_double(value)));
}

void report_json(report out, const char *key, json_object *value) {
    if (out.object == NULL) {
        json_object_put(value);
    } else if (!can_be_written(value) || json_object_object_add(out.object, key, value) != 0) {
        give_up("could not put %s in the answer", key);
    }
}

static void report_both(report out, const char *key, json_object *value, const char *text) {
    report_json(out, key, value);
    if (out.object == NULL) {
        clear_progress();
        int length = 0;
        for (; key[length] != '\0'; length++) {
            putchar(key[length] == '_' ? ' ' : key[length]);
        }
        printf("%*s %s\n", LABEL_COLUMNS - length, "", text);
    }
}

static json_object *number_to_json(double number) {
    return number == INFINITY ? json_object_new_string("inf") : json_object_new_double(number);
}

void report_text(report out, const char *key, const char *text) {
    report_both(out, key, json_object_new_string(text), text);
}

void report_count(report out, const char *key, uint64_t count) {
    numeral digits;
    (void)snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    report_both(out, key, json_object_new_int64((int64_t)count), digits.text);
}

void report_bytes(report out, const char *key, uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    char text[64];
    int length = snprintf(text, sizeof text, "%" PRIu64, bytes);
    if (bytes >= 1024) {
        int power = ilogb((double)bytes) / 10;
        (void)snprintf(text + length, sizeof text - (size_t)length, " (%.4g %s)",
                       ldexp((double)bytes, -10 * power), units[power - 1]);
    }
    report_both(out, key, json_object_new_int64((int64_t)bytes), text);
}

void report_number(report out, const char *key, double number) {
    report_both(out, key, number_to_json(number), rounded(number).text);
}

void report_bound(report out, const char *key, double bound) {
    report_both(out, key, number_to_json(bound), rounded_up(bound).text);
}

void report_lower_bound(report out, const char *key, double bound) {
    report_both(out, key, number_to_json(bound), rounded_down(bound).text);
}

void append_json(json_object *array, json_object *value) {
    if (array == NULL || !can_be_written(value) || json_object_array_add(array, value) != 0) {
        give_up("could not put a value in the answer");
    }
}

void report_detail(report out, const char *key, double number) {
    report_json(out, key, number_to_json(number));
}

void report_detail_count(report out, const char *key, uint64_t count) {
    report_json(out, key, json_object_new_int64((int64_t)count));
}

void report_detail_truth(report out, const char *key, bool truth) {
    report_json(out, key, json_object_new_boolean(truth));
}

void report_detail_list(report out, const char *key, const double *numbers, uint64_t count) {
    json_object *list = allocated(json_object_new_array());
    for (uint64_t i = 0; i < count; i++) {
        append_json(list, json_object_new_double(numbers[i]));
    }
    report_json(out, key, list);
}

enum {
    LONGEST_SHOWN = 4000 /* characters of a list, for a person */
};

/* A number, or a word that stands for one. */
static json_object *json_of(const char *text, bool may_be_whole) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end != '\0') {
        return json_object_new_string(text);
    }
    bool is_whole = may_be_whole && number == floor(number) && fabs(number) < 0x1p53;
    return is_whole ? json_object_new_int64((int64_t)number) : json_object_new_double(number);
}

static json_object *json_of_list(const char *text) {
    json_object *list = allocated(json_object_new_array());
    char *copy = allocated(strdup(text));
    for (char *rest = copy; rest != NULL;) {
        char *second = strsep(&rest, ",");
        const char *first = strsep(&second, ":");
        json_object *item = second != NULL ? json_object_new_array() : json_of(first, false);
        append_json(list, item);
        if (second != NULL) {
            append_json(item, json_of(first, true));
            append_json(item, json_of(second, true));
        }
    }
    free(copy);
    return list;
}

void report_typed(report out, const char *key, const char *type, char *text) {
    if (strcmp(type, "switch") == 0) {
        report_both(out, key, json_object_new_boolean(strcmp(text, "true") == 0), text);
    } else if (strcmp(type, "list") != 0 && strcmp(type, "pairs") != 0) {
        report_both(out, key, json_of(text, strcmp(type, "count") == 0), text);
    } else {
        json_object *list = json_of_list(text);
        char *comma = strlen(text) > LONGEST_SHOWN ? strchr(text + LONGEST_SHOWN / 20, ',') : NULL;
        if (comma != NULL) {
            (void)snprintf(comma, strlen(comma), ",... (--json has them all)");
        }
        report_both(out, key, list, text);
    }
}

void report_conditions(report out, const dpamp_result *result) {
    if (out.object != NULL || dpamp_result_unit(result) != DPAMP_UNIT_RECORD) {
        report_text(out, "unit", dpamp_unit_name(dpamp_result_unit(result)));
    }
    if (dpamp_result_group_size(result) > 0) {
        report_count(out, "group_size", dpamp_result_group_size(result));
    }
    report_text(out, "neighbours", dpamp_neighbours_name(dpamp_result_neighbours(result)));
    if (*dpamp_result_note(result) != '\0') {
        report_text(out, "note", dpamp_result_note(result));
    }
}

void report_provenance(report out, const dpamp_result *result) {
    static const char *const kinds[] = {[DPAMP_KIND_BOUND] = "bound",
                                        [DPAMP_KIND_CERTIFICATE] = "certificate",
                                        [DPAMP_KIND_ESTIMATE] = "estimate"};
    bool as_json = out.object != NULL;
    dpamp_kind kind = dpamp_result_kind(result);
    report_text(out, "method", dpamp_method_name(dpamp_result_method(result)));
    report_text(out, "kind", kinds[kind]);
    if (kind == DPAMP_KIND_CERTIFICATE || (as_json && kind == DPAMP_KIND_BOUND)) {
        report_bound(out, "failure_probability", dpamp_result_failure_probability(result));
    }
    if (as_json || dpamp_result_samples(result) > 0) {
        report_count(out, "samples", dpamp_result_samples(result));
    }
    if (as_json && dpamp_result_pilot_estimate(result) > 0) {
        report_json(out, "pilot_estimate",
                    json_object_new_double(dpamp_result_pilot_estimate(result)));
    }
    report_detail_truth(out, "loose", dpamp_result_is_loose(result));
    report_conditions(out, result);
}
