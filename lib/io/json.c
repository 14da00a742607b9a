#include "io/json.h"

#include "base/limits.h"
#include "base/memory.h"
#include "io/file.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

enum {
    PRINT_FLAGS = JSON_INDENT(2) | JSON_REAL_PRECISION(17),
    MOST_HEX_BYTES = 64
};

/* Jansson takes up to 80 times the size of dense text, so values are limited as well as bytes. */
typedef struct limits {
    uint64_t bytes;
    uint64_t values;
} limits;

static const limits USUAL = {DPI_MAX_JSON_BYTES, 1000000};
static const limits LARGE = {DPI_MAX_LEDGER_BYTES, 5000000};

static dpamp_status out_of_memory(void) {
    return DPI_FAIL(DPAMP_OUT_OF_MEMORY, "", "could not allocate memory for JSON");
}

/* Jansson corrupts numbers, or aborts, in a locale whose decimal point has several bytes. */
static dpamp_status enter_c_locale(locale_t *previous) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return out_of_memory();
    }
    *previous = uselocale(plain);
    return DPAMP_OK;
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

static dpamp_status check_size(uint64_t size, limits most) {
    if (size <= most.bytes) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OVER_LIMIT, "size",
                    "the JSON has %" PRIu64 " bytes, but the limit is %" PRIu64, size, most.bytes);
}

static dpamp_status check_values(const char *text, uint64_t size, limits most) {
    uint64_t values = 0;
    for (uint64_t i = 0; i < size; i++) {
        values += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    if (values <= most.values) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OVER_LIMIT, "size",
                    "the JSON has more than the limit of %" PRIu64 " values", most.values);
}

/* Jansson quotes the token at fault only if it is short, so a repeated key is quoted here. */
static dpamp_status repeated_key(const char *text, const json_error_t *error) {
    int end = error->position - 1;
    int start = end;
    while (start > 0 && text[start - 1] != '"') {
        start--;
    }
    return DPI_FAIL(DPAMP_INVALID, "", "line %d: the key \"%.*s\" is repeated", error->line,
                    end - start, text + start);
}

static dpamp_status parse_error(const char *text, const json_error_t *error) {
    if (json_error_code(error) == json_error_duplicate_key) {
        return repeated_key(text, error);
    }
    return DPI_FAIL(DPAMP_INVALID, "", "line %d, column %d: not valid JSON in UTF-8: %s",
                    error->line, error->column, error->text);
}

static dpamp_status parse(const char *text, uint64_t size, limits most, json_t **document) {
    DPI_REQUIRE(text);
    DPI_TRY(check_size(size, most));
    DPI_TRY(check_values(text, size, most));
    static const char byte_order_mark[3] = "\xEF\xBB\xBF";
    if (size >= sizeof byte_order_mark &&
        memcmp(text, byte_order_mark, sizeof byte_order_mark) == 0) {
        text += sizeof byte_order_mark;
        size -= sizeof byte_order_mark;
    }
    locale_t previous = NULL;
    DPI_TRY(enter_c_locale(&previous));
    json_error_t error;
    errno = 0;
    json_t *parsed = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    bool lacked_memory = errno == ENOMEM; /* Jansson may report that as a fault of syntax. */
    leave_c_locale(previous);
    if (parsed == NULL) {
        return lacked_memory ? out_of_memory() : parse_error(text, &error);
    }
    if (!json_is_object(parsed)) {
        json_decref(parsed);
        return DPI_FAIL(DPAMP_INVALID, "", "the JSON is an array, but must be an object");
    }
    *document = parsed;
    return DPAMP_OK;
}

dpamp_status dpi_json_parse(const char *text, uint64_t size, json_t **document) {
    return parse(text, size, USUAL, document);
}

dpamp_status dpi_json_parse_large(const char *text, uint64_t size, json_t **document) {
    return parse(text, size, LARGE, document);
}

/* Never writes what could not be read back. */
static dpamp_status print_in_c_locale(const json_t *document, limits most, char **text) {
    size_t size = json_dumpb(document, NULL, 0, PRINT_FLAGS);
    if (size == 0) {
        return out_of_memory();
    }
    DPI_TRY(check_size(size + 1, most));
    char *printed = DPI_NEW(char, size + 2);
    if (printed == NULL || json_dumpb(document, printed, size, PRINT_FLAGS) != size) {
        dpi_free(printed);
        return out_of_memory();
    }
    dpamp_status status = check_values(printed, size, most);
    if (status != DPAMP_OK) {
        dpi_free(printed);
        return status;
    }
    printed[size] = '\n';
    *text = printed;
    return DPAMP_OK;
}

static dpamp_status print(const json_t *document, limits most, char **text) {
    DPI_REQUIRE(text);
    locale_t previous = NULL;
    DPI_TRY(enter_c_locale(&previous));
    dpamp_status status = print_in_c_locale(document, most, text);
    leave_c_locale(previous);
    return status;
}

dpamp_status dpi_json_print(const json_t *document, char **text) {
    return print(document, USUAL, text);
}

dpamp_status dpi_json_print_large(const json_t *document, char **text) {
    return print(document, LARGE, text);
}

static dpamp_status load(const char *path, limits most, json_t **document) {
    char *text = NULL;
    uint64_t size = 0;
    DPI_TRY(dpi_file_read_all(path, most.bytes, &text, &size));
    dpamp_status status = parse(text, size, most, document);
    dpi_free(text);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}

dpamp_status dpi_json_load(const char *path, json_t **document) {
    return load(path, USUAL, document);
}

dpamp_status dpi_json_load_large(const char *path, json_t **document) {
    return load(path, LARGE, document);
}

dpamp_status dpi_json_save(const json_t *document, const char *path) {
    char *text = NULL;
    DPI_TRY(dpi_json_print(document, &text));
    dpamp_status status = dpi_file_save_text(path, text);
    dpi_free(text);
    return status;
}

json_t *dpi_json_start(const char *format, int version) {
    return json_pack("{sssi}", "format", format, "version", version);
}

dpamp_status dpi_json_check_format(const json_t *document, const char *format, int newest) {
    const char *found = json_string_value(json_object_get(document, "format"));
    if (found == NULL) {
        return DPI_FAIL(DPAMP_INVALID, "format", "format is missing: it must be \"%s\"", format);
    }
    if (strcmp(found, format) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "format", "format is \"%.60s\", but must be \"%s\"", found,
                        format);
    }
    uint64_t version = 0;
    DPI_TRY(dpi_json_count(document, "version", &version));
    if (version < 1 || version > (uint64_t)newest) {
        return DPI_FAIL(DPAMP_INVALID, "version",
                        "version is %" PRIu64 ", but this release reads versions 1 to %d", version,
                        newest);
    }
    return DPAMP_OK;
}

static dpamp_status check_key(const char *key, const char *const *known) {
    for (const char *const *name = known; *name != NULL; name++) {
        if (strcmp(key, *name) == 0) {
            return DPAMP_OK;
        }
    }
    dpi_set_error(key, "the key \"%.60s\" is unknown; the keys here are %s", key, known[0]);
    for (const char *const *name = known + 1; *name != NULL; name++) {
        dpi_set_error(key, "%s, %s", dpamp_error_message(), *name);
    }
    return DPAMP_INVALID;
}

dpamp_status dpi_json_check_keys(json_t *object, const char *const *known) {
    if (!json_is_object(object)) {
        return DPI_FAIL(DPAMP_INVALID, "", "must be an object, in braces");
    }
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        DPI_TRY(check_key(json_object_iter_key(at), known));
    }
    return DPAMP_OK;
}

dpamp_status dpi_json_put(json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) == 0 ? DPAMP_OK : out_of_memory();
}

dpamp_status dpi_json_append(json_t *array, json_t *value) {
    return json_array_append_new(array, value) == 0 ? DPAMP_OK : out_of_memory();
}

json_t *dpi_json_from_bytes(const uint8_t *bytes, size_t size) {
    char digits[2 * MOST_HEX_BYTES + 1];
    return json_string(sodium_bin2hex(digits, sizeof digits, bytes, size));
}

bool dpi_json_has(const json_t *object, const char *key) {
    return json_object_get(object, key) != NULL;
}

static dpamp_status wrong_type(const json_t *value, const char *name, const char *wanted) {
    static const char *const types[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number",  [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null",
    };
    return DPI_FAIL(DPAMP_INVALID, name, "%s is %s, but must be %s", name,
                    value == NULL ? "missing" : types[json_typeof(value)], wanted);
}

dpamp_status dpi_json_as_number(const json_t *value, const char *name, double *number) {
    if (!json_is_number(value)) {
        return wrong_type(value, name, "a number");
    }
    *number = json_number_value(value);
    return DPAMP_OK;
}

dpamp_status dpi_json_as_count(const json_t *value, const char *name, uint64_t *count) {
    if (json_is_integer(value) && json_integer_value(value) >= 0) {
        *count = (uint64_t)json_integer_value(value);
        return DPAMP_OK;
    }
    double number = 0;
    DPI_TRY(dpi_json_as_number(value, name, &number));
    if (number < 0 || number != floor(number)) {
        return DPI_FAIL(DPAMP_INVALID, name, "%s is %.15g, but must be a whole number from 0", name,
                        number);
    }
    if (number > 0x1p53) { /* From here on, the digits may have been rounded. */
        return DPI_FAIL(DPAMP_OVER_LIMIT, name, "%s is %.15g, which is too large", name, number);
    }
    *count = (uint64_t)number;
    return DPAMP_OK;
}

dpamp_status dpi_json_number(const json_t *object, const char *key, double *number) {
    return dpi_json_as_number(json_object_get(object, key), key, number);
}

dpamp_status dpi_json_count(const json_t *object, const char *key, uint64_t *count) {
    return dpi_json_as_count(json_object_get(object, key), key, count);
}

dpamp_status dpi_json_bool(const json_t *object, const char *key, bool *truth) {
    const json_t *value = json_object_get(object, key);
    if (!json_is_boolean(value)) {
        return wrong_type(value, key, "true or false");
    }
    *truth = json_is_true(value);
    return DPAMP_OK;
}

dpamp_status dpi_json_string(const json_t *object, const char *key, const char **string) {
    const json_t *value = json_object_get(object, key);
    *string = json_string_value(value);
    return *string != NULL ? DPAMP_OK : wrong_type(value, key, "a string");
}

dpamp_status dpi_json_array(const json_t *object, const char *key, json_t **array) {
    *array = json_object_get(object, key);
    return json_is_array(*array) ? DPAMP_OK : wrong_type(*array, key, "an array");
}

dpamp_status dpi_json_bytes(const json_t *object, const char *key, uint8_t *bytes, size_t size) {
    const char *digits = NULL;
    DPI_TRY(dpi_json_string(object, key, &digits));
    if (strlen(digits) != 2 * size ||
        sodium_hex2bin(bytes, size, digits, 2 * size, NULL, NULL, NULL) != 0) {
        return DPI_FAIL(DPAMP_INVALID, key, "%s must be %zu hexadecimal digits", key, 2 * size);
    }
    return DPAMP_OK;
}
