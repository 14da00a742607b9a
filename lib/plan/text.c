/* Settings by name, with their values as text. */
#include "base/memory.h"
#include "plan/numerals.h"
#include "plan/values.h"

#include <ctype.h>
#include <dpamp/settings.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_ITEMS UINT64_C(1000000)

static dpamp_status enter_c_locale(locale_t *previous) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return DPI_FAIL(DPAMP_OUT_OF_MEMORY, "", "could not allocate memory for a locale");
    }
    *previous = uselocale(plain);
    return DPAMP_OK;
}

static dpamp_status find_row(const char *name, const dpi_setting **row) {
    DPI_REQUIRE(name);
    *row = dpi_setting_find(name);
    return *row != NULL ? DPAMP_OK
                        : DPI_FAIL(DPAMP_INVALID, name, "\"%.60s\" is not a setting", name);
}

static const char *read_numeral(dpi_setting_type type, const char *text, double *number) {
    if (type != DPI_COUNT) {
        return (type == DPI_AMOUNT ? dpi_read_amount
                : type == DPI_SIZE ? dpi_read_size
                                   : dpi_read_number)(text, number);
    }
    uint64_t count = 0;
    const char *complaint = dpi_read_count(text, &count);
    *number = (double)count;
    return complaint;
}

/* The two numbers of a pair, or a number of a list and how often it repeats. */
static const char *read_item(const dpi_setting *row, const char *start, size_t length,
                             double halves[2]) {
    char item[2 * DPI_LONGEST_NUMERAL + 3];
    (void)snprintf(item, sizeof item, "%.*s", (int)(length < sizeof item ? length : sizeof item),
                   start);
    char *second = item;
    char *first = dpi_trim(strsep(&second, ":"));
    if (length >= sizeof item) {
        return "which is too long";
    }
    if (second == NULL && *first == '\0') {
        return "which is empty";
    }
    if (second != NULL && strchr(second, ':') != NULL) {
        return "but needs a comma between pairs";
    }
    if (second == NULL && row->type == DPI_PAIRS) {
        return "but needs a colon in each pair and a point in each decimal";
    }
    bool holds_counts = row->words[0] != NULL;
    const char *complaint = read_numeral(holds_counts ? DPI_COUNT : DPI_NUMBER, first, &halves[0]);
    halves[1] = 1;
    if (complaint != NULL || second == NULL) {
        return complaint;
    }
    if (holds_counts && strcmp(dpi_trim(second), row->words[0]) == 0) {
        halves[1] = DPAMP_SHARED_PART;
        return NULL;
    }
    return read_numeral(holds_counts || row->type == DPI_LIST ? DPI_COUNT : DPI_NUMBER, second,
                        &halves[1]);
}

/* Only counts the numbers if `numbers` is NULL. A comma at the end is dropped. */
static dpamp_status read_items(const dpi_setting *row, const char *text, double *numbers,
                               uint64_t *count) {
    *count = 0;
    for (uint64_t item = 1; text[strspn(text, " \t\r\n")] != '\0' || item == 1; item++) {
        size_t length = strcspn(text, ",");
        double halves[2] = {0};
        const char *complaint = read_item(row, text, length, halves);
        if (complaint != NULL) {
            return DPI_FAIL(DPAMP_INVALID, row->name, "item %" PRIu64 " of %s is \"%.*s\", %s",
                            item, row->name, (int)(length < 60 ? length : 60), text, complaint);
        }
        double added = row->type == DPI_PAIRS ? 2 : halves[1];
        if (added > (double)(MOST_ITEMS - *count)) {
            return DPI_FAIL(DPAMP_OVER_LIMIT, row->name, "%s has more than %" PRIu64 " values",
                            row->name, MOST_ITEMS);
        }
        for (uint64_t i = 0; numbers != NULL && i < (uint64_t)added; i++) {
            numbers[*count + i] = halves[row->type == DPI_PAIRS ? i : 0];
        }
        *count += (uint64_t)added;
        text += length + (text[length] == ',');
    }
    return DPAMP_OK;
}

static dpamp_status read_list(const dpi_setting *row, const char *text, dpi_values *values) {
    uint64_t count = 0;
    DPI_TRY(read_items(row, text, NULL, &count));
    double *numbers = dpi_values_add_list(values, row, count);
    return numbers != NULL ? read_items(row, text, numbers, &count) : DPAMP_OUT_OF_MEMORY;
}

static const char *read_scalar(const dpi_setting *row, const char *text, dpi_value *value) {
    if (row->type == DPI_SWITCH) {
        value->number = strcmp(text, "true") == 0;
        return value->number != 0 || strcmp(text, "false") == 0 ? NULL
                                                                : "but must be true or false";
    }
    if (row->type == DPI_WORD || row->type == DPI_CHOICE ||
        (row->words[0] != NULL && isalpha((unsigned char)*text))) {
        value->word = text;
        return NULL;
    }
    /* Without steps, epochs are passes over the data. */
    dpi_setting_type type = strcmp(row->name, "epochs") == 0 ? DPI_AMOUNT : row->type;
    const char *complaint = read_numeral(type, text, &value->number);
    bool is_off = complaint == NULL && row->zero_is_off && value->number == 0;
    return is_off ? "but must be above 0, or left out" : complaint;
}

/* Checks a preset's word, and fills in the number that follows its colon. */
static dpamp_status read_preset(dpi_value *preset) {
    bool is_counted = dpi_preset_is(preset, "bisr:") || dpi_preset_is(preset, "blt:");
    if (!is_counted && !dpi_preset_is(preset, "lambda-cgd:")) {
        return DPI_FAIL(DPAMP_INVALID, "preset", DPI_BAD_NUMERAL, "preset", preset->word,
                        "but must be lambda-cgd:LAMBDA, bisr:BANDWIDTH or blt:BUFFERS");
    }
    const char *text = strchr(preset->word, ':') + 1;
    uint64_t count = 0;
    const char *complaint =
        is_counted ? dpi_read_count(text, &count) : dpi_read_number(text, &preset->number);
    if (complaint != NULL) {
        return DPI_FAIL(DPAMP_INVALID, "preset", DPI_BAD_NUMERAL, "the value in preset", text,
                        complaint);
    }
    preset->number = is_counted ? fmin((double)count, 0x1p53) : preset->number;
    return DPAMP_OK;
}

static dpamp_status read_setting(const char *name, const char *value, dpi_values *values) {
    const dpi_setting *row = NULL;
    DPI_TRY(find_row(name, &row));
    DPI_REQUIRE(value);
    dpi_value *read = &values->of[row - DPI_SETTINGS];
    if (read->is_set) {
        return DPI_FAIL(DPAMP_INVALID, row->name, "%s is given twice", row->name);
    }
    if (dpi_setting_is_list(row)) {
        return read_list(row, value, values);
    }
    read->is_set = true;
    const char *complaint = read_scalar(row, value, read);
    if (complaint != NULL) {
        return DPI_FAIL(DPAMP_INVALID, row->name, DPI_BAD_NUMERAL, row->name, value, complaint);
    }
    return strcmp(row->name, "preset") == 0 ? read_preset(read) : DPAMP_OK;
}

static dpamp_status check_repeats(const dpi_values *values) {
    double epochs = dpi_value_of(values, "epochs")->number;
    if (dpi_value_of(values, "steps")->is_set && (epochs != floor(epochs) || epochs < 0)) {
        return DPI_FAIL(DPAMP_INVALID, "epochs",
                        "epochs is %.15g, but beside steps it counts whole repeats of those steps: "
                        "for a fraction, give records and batch_size, and no steps",
                        epochs);
    }
    return DPAMP_OK;
}

dpamp_status dpi_values_read(const char *const *names, const char *const *values, uint64_t count,
                             dpi_values *read) {
    DPI_REQUIRE(names);
    DPI_REQUIRE(values);
    locale_t previous = NULL;
    DPI_TRY(enter_c_locale(&previous));
    dpamp_status status = DPAMP_OK;
    for (uint64_t i = 0; i < count && status == DPAMP_OK; i++) {
        status = read_setting(names[i], values[i], read);
    }
    freelocale(uselocale(previous));
    return status == DPAMP_OK ? check_repeats(read) : status;
}

/* `text` has room for a numeral in place of each number. */
static void print_value(const dpi_setting *row, const dpi_value *value, char *text) {
    for (uint64_t i = 0; i < value->count; i++) {
        const char *word = dpi_word_at(row, value, i);
        text = stpcpy(text, i == 0 ? "" : row->type == DPI_PAIRS && i % 2 == 1 ? ":" : ",");
        text = stpcpy(text, word != NULL ? word : dpi_exact_numeral(dpi_value_at(value, i)).text);
    }
    if (row->type == DPI_SWITCH) {
        stpcpy(text, value->number != 0 ? "true" : "false");
    } else if (value->is_set && value->count == 0) {
        stpcpy(text, value->word != NULL ? value->word : dpi_exact_numeral(value->number).text);
    }
}

dpamp_status dpamp_plan_setting(const dpamp_plan *plan, const char *name, char **value) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(value);
    const dpi_setting *row = NULL;
    DPI_TRY(find_row(name, &row));
    dpi_value found = dpi_setting_get(row, plan);
    locale_t previous = NULL;
    DPI_TRY(enter_c_locale(&previous));
    char *text = dpi_allocate(found.count + 1, sizeof(dpi_numeral));
    if (text != NULL) {
        print_value(row, &found, text);
        *value = text;
    }
    freelocale(uselocale(previous));
    return text != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}
