/* Between a document and its text. */
#include "base/limits.h"
#include "base/memory.h"
#include "io/file.h"
#include "io/json_check.h"

#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <locale.h>
#include <string.h>

/* json-c takes about 100 bytes for a value and 800 for an object, so both are limited too. */
typedef struct limits {
    uint64_t bytes;
    uint64_t values;
    uint64_t objects;
} limits;

static const limits USUAL = {DPI_MAX_JSON_BYTES, 1000000, 250000};
static const limits LARGE = {DPI_MAX_LEDGER_BYTES, 5000000, 1250000};

static dpamp_status check_size(const char *text, uint64_t size, limits most) {
    if (size > most.bytes) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "size",
                        "the JSON has %" PRIu64 " bytes, but the limit is %" PRIu64, size,
                        most.bytes);
    }
    uint64_t values = 0;
    uint64_t objects = 0;
    for (uint64_t i = 0; i < size; i++) {
        values += text[i] == ',' || text[i] == '[' || text[i] == '{';
        objects += text[i] == '{';
    }
    if (values > most.values || objects > most.objects) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "size",
                        "the JSON has more than the limit of %" PRIu64 " values or %" PRIu64
                        " objects",
                        most.values, most.objects);
    }
    return DPAMP_OK;
}

/* The tokens are valid, so json-c stops short with no error, or at a number, only if memory ran
 * out. */
static dpamp_status parse_tokens(const char *text, uint64_t size, dpi_json **document) {
    json_tokener *parser = json_tokener_new();
    if (parser == NULL) {
        return dpi_json_out_of_memory();
    }
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    errno = 0;
    *document = json_tokener_parse_ex(parser, text, (int)size + 1);
    const bool lacked_memory = errno == ENOMEM;
    const enum json_tokener_error error = json_tokener_get_error(parser);
    const char *end = text + json_tokener_get_parse_end(parser);
    json_tokener_free(parser);
    if (error == json_tokener_success) {
        return end == text + size ? dpi_json_check_document(text, *document)
                                  : dpi_json_out_of_memory();
    }
    if (lacked_memory || error == json_tokener_error_parse_number) {
        return dpi_json_out_of_memory();
    }
    return dpi_json_refuse(text, end,
                           error == json_tokener_error_depth ? "past the limit on depth"
                                                             : json_tokener_error_desc(error));
}

static dpamp_status parse_object(const char *text, uint64_t size, dpi_json **document) {
    DPI_TRY(dpi_json_check_tokens(text, size));
    dpi_json *parsed = NULL;
    dpamp_status status = parse_tokens(text, size, &parsed);
    if (status == DPAMP_OK && !dpi_json_is_object(parsed)) {
        status = DPI_FAIL(DPAMP_INVALID, "", "the JSON must be an object, in braces");
    }
    if (status != DPAMP_OK) {
        dpi_json_free(parsed);
        return status;
    }
    *document = parsed;
    return DPAMP_OK;
}

static dpamp_status parse(const char *text, uint64_t size, limits most, dpi_json **document) {
    DPI_REQUIRE(text);
    DPI_TRY(check_size(text, size, most));
    static const char byte_order_mark[3] = "\xEF\xBB\xBF";
    if (size >= sizeof byte_order_mark &&
        memcmp(text, byte_order_mark, sizeof byte_order_mark) == 0) {
        text += sizeof byte_order_mark;
        size -= sizeof byte_order_mark;
    }
    char *terminated = DPI_NEW(char, size + 1);
    locale_t plain = terminated != NULL ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (plain == (locale_t)0) {
        dpi_free(terminated);
        return dpi_json_out_of_memory();
    }
    memcpy(terminated, text, size);
    locale_t previous = uselocale(plain);
    dpamp_status status = parse_object(terminated, size, document);
    freelocale(uselocale(previous));
    dpi_free(terminated);
    return status;
}

dpamp_status dpi_json_parse(const char *text, uint64_t size, dpi_json **document) {
    return parse(text, size, USUAL, document);
}

dpamp_status dpi_json_parse_large(const char *text, uint64_t size, dpi_json **document) {
    return parse(text, size, LARGE, document);
}

/* If its buffer cannot grow, json-c leaves a piece out, and only errno tells. A malloc that
 * succeeds may set errno too; then the second try, which has the first one's buffer, allocates
 * nothing. */
static const char *serialize(const dpi_json *document, size_t *size) {
    const int flags =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    for (int tries = 0; tries < 2; tries++) {
        errno = 0;
        const char *text = json_object_to_json_string_length((dpi_json *)document, flags, size);
        if (errno != ENOMEM) {
            return text;
        }
    }
    return NULL;
}

/* Never writes what could not be read back. */
static dpamp_status print(const dpi_json *document, limits most, char **text) {
    DPI_REQUIRE(text);
    size_t size = 0;
    const char *borrowed = serialize(document, &size);
    if (borrowed == NULL) {
        return dpi_json_out_of_memory();
    }
    DPI_TRY(check_size(borrowed, size + 1, most));
    char *printed = DPI_NEW(char, size + 2);
    if (printed == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(printed, borrowed, size);
    printed[size] = '\n';
    *text = printed;
    return DPAMP_OK;
}

dpamp_status dpi_json_print(const dpi_json *document, char **text) {
    return print(document, USUAL, text);
}

dpamp_status dpi_json_print_large(const dpi_json *document, char **text) {
    return print(document, LARGE, text);
}

static dpamp_status load(const char *path, limits most, dpi_json **document) {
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

dpamp_status dpi_json_load(const char *path, dpi_json **document) {
    return load(path, USUAL, document);
}

dpamp_status dpi_json_load_large(const char *path, dpi_json **document) {
    return load(path, LARGE, document);
}

dpamp_status dpi_json_save(const dpi_json *document, const char *path) {
    char *text = NULL;
    DPI_TRY(dpi_json_print(document, &text));
    dpamp_status status = dpi_file_save_text(path, text);
    dpi_free(text);
    return status;
}
