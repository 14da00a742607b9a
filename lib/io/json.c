/* The values of a document. Never call json_object_get or json_object_iter_next: Jansson, which a
 * host may link, has functions of those names. */
#include "io/json.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

enum {
    MOST_HEX_BYTES = 64,
    NUMERAL_BYTES = 32
};

void dpi_json_free(dpi_json *document) {
    json_object_put(document);
}

dpamp_status dpi_json_out_of_memory(void) {
    return DPI_FAIL(DPAMP_OUT_OF_MEMORY, "", "could not allocate memory for JSON");
}

dpi_json *dpi_json_start(const char *format, int version) {
    dpi_json *document = dpi_json_new_object();
    if (dpi_json_put(document, "format", dpi_json_from_string(format)) != DPAMP_OK ||
        dpi_json_put(document, "version", json_object_new_int64(version)) != DPAMP_OK) {
        dpi_json_free(document);
        return NULL;
    }
    return document;
}

dpamp_status dpi_json_check_format(const dpi_json *document, const char *format, int newest) {
    const char *found = dpi_json_as_string(dpi_json_member(document, "format"));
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

dpamp_status dpi_json_check_keys(const dpi_json *object, const char *const *known) {
    if (!dpi_json_is_object(object)) {
        return DPI_FAIL(DPAMP_INVALID, "", "must be an object, in braces");
    }
    for (struct lh_entry *at = json_object_get_object(object)->head; at != NULL; at = at->next) {
        DPI_TRY(check_key(lh_entry_k(at), known));
    }
    return DPAMP_OK;
}

static dpamp_status lose(dpi_json *value) {
    dpi_json_free(value);
    return dpi_json_out_of_memory();
}

dpamp_status dpi_json_put(dpi_json *object, const char *key, dpi_json *value) {
    bool is_put =
        object != NULL && value != NULL && json_object_object_add(object, key, value) == 0;
    return is_put ? DPAMP_OK : lose(value);
}

dpamp_status dpi_json_append(dpi_json *array, dpi_json *value) {
    bool is_put = array != NULL && value != NULL && json_object_array_add(array, value) == 0;
    return is_put ? DPAMP_OK : lose(value);
}

dpi_json *dpi_json_new_object(void) {
    return json_object_new_object();
}

dpi_json *dpi_json_new_array(void) {
    return json_object_new_array();
}

__attribute__((format(printf, 2, 3))) static void spell(char *numeral, const char *format, ...) {
    va_list values;
    va_start(values, format);
    dpi_format(numeral, NUMERAL_BYTES, format, values);
    va_end(values);
}

/* json-c's own spelling follows the host's locale, and a format that the host can set. */
dpi_json *dpi_json_from_number(double number) {
    char numeral[NUMERAL_BYTES];
    spell(numeral, number == floor(number) && fabs(number) < 1e17 ? "%.1f" : "%.17g", number);
    return isfinite(number) ? json_object_new_double_s(number, numeral) : NULL;
}

dpi_json *dpi_json_from_count(uint64_t count) {
    return json_object_new_int64((int64_t)count);
}

dpi_json *dpi_json_from_bool(bool truth) {
    return json_object_new_boolean(truth);
}

dpi_json *dpi_json_from_string(const char *string) {
    return json_object_new_string(string);
}

dpi_json *dpi_json_from_bytes(const uint8_t *bytes, size_t size) {
    char digits[2 * MOST_HEX_BYTES + 1];
    return dpi_json_from_string(sodium_bin2hex(digits, sizeof digits, bytes, size));
}

dpi_json *dpi_json_member(const dpi_json *object, const char *key) {
    dpi_json *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

dpi_json *dpi_json_element(const dpi_json *array, size_t index) {
    return index < dpi_json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

size_t dpi_json_length(const dpi_json *array) {
    return dpi_json_is_array(array) ? json_object_array_length(array) : 0;
}

const char *dpi_json_as_string(const dpi_json *value) {
    return json_object_is_type(value, json_type_string) ? json_object_get_string((dpi_json *)value)
                                                        : NULL;
}

bool dpi_json_is_number(const dpi_json *value) {
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

bool dpi_json_is_array(const dpi_json *value) {
    return json_object_is_type(value, json_type_array);
}

bool dpi_json_is_object(const dpi_json *value) {
    return json_object_is_type(value, json_type_object);
}

bool dpi_json_has(const dpi_json *object, const char *key) {
    return dpi_json_member(object, key) != NULL;
}

static dpamp_status wrong_type(const dpi_json *value, const char *name, const char *wanted) {
    static const char *const types[] = {
        [json_type_object] = "an object", [json_type_array] = "an array",
        [json_type_string] = "a string",  [json_type_int] = "a number",
        [json_type_double] = "a number",  [json_type_null] = "missing",
    };
    const json_type type = json_object_get_type(value);
    const char *truth = json_object_get_boolean(value) ? "true" : "false";
    return DPI_FAIL(DPAMP_INVALID, name, "%s is %s, but must be %s", name,
                    type == json_type_boolean ? truth : types[type], wanted);
}

dpamp_status dpi_json_as_number(const dpi_json *value, const char *name, double *number) {
    if (!dpi_json_is_number(value)) {
        return wrong_type(value, name, "a number");
    }
    *number = json_object_get_double(value);
    return DPAMP_OK;
}

dpamp_status dpi_json_as_count(const dpi_json *value, const char *name, uint64_t *count) {
    if (json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0) {
        *count = (uint64_t)json_object_get_int64(value);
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

dpamp_status dpi_json_number(const dpi_json *object, const char *key, double *number) {
    return dpi_json_as_number(dpi_json_member(object, key), key, number);
}

dpamp_status dpi_json_count(const dpi_json *object, const char *key, uint64_t *count) {
    return dpi_json_as_count(dpi_json_member(object, key), key, count);
}

dpamp_status dpi_json_bool(const dpi_json *object, const char *key, bool *truth) {
    const dpi_json *value = dpi_json_member(object, key);
    if (!json_object_is_type(value, json_type_boolean)) {
        return wrong_type(value, key, "true or false");
    }
    *truth = json_object_get_boolean(value);
    return DPAMP_OK;
}

dpamp_status dpi_json_string(const dpi_json *object, const char *key, const char **string) {
    const dpi_json *value = dpi_json_member(object, key);
    *string = dpi_json_as_string(value);
    return *string != NULL ? DPAMP_OK : wrong_type(value, key, "a string");
}

dpamp_status dpi_json_array(const dpi_json *object, const char *key, dpi_json **array) {
    *array = dpi_json_member(object, key);
    return dpi_json_is_array(*array) ? DPAMP_OK : wrong_type(*array, key, "an array");
}

dpamp_status dpi_json_bytes(const dpi_json *object, const char *key, uint8_t *bytes, size_t size) {
    const char *digits = NULL;
    DPI_TRY(dpi_json_string(object, key, &digits));
    if (strlen(digits) != 2 * size ||
        sodium_hex2bin(bytes, size, digits, 2 * size, NULL, NULL, NULL) != 0) {
        return DPI_FAIL(DPAMP_INVALID, key, "%s must be %zu hexadecimal digits", key, 2 * size);
    }
    return DPAMP_OK;
}
