#include "io/json_check.h"

#include "io/utf8.h"

#include <errno.h>
#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A bracket, a string with its quotes, or a bare word. */
typedef struct token {
    const char *start;
    const char *end;
} token;

/* Commas and colons are left to json-c. */
static token token_from(const char *at) {
    at += strspn(at, " \t\r\n,:");
    if (*at != '"') {
        bool is_bracket = *at != '\0' && strchr("[]{}", *at) != NULL;
        return (token){at, at + (is_bracket ? 1 : strcspn(at, " \t\r\n,]}"))};
    }
    const char *end = at + 1;
    while (*end != '"' && *end != '\0') {
        end += *end == '\\' && end[1] != '\0' ? 2 : 1;
    }
    return (token){at, end + (*end == '"')};
}

static bool is(token word, const char *text) {
    const size_t size = strlen(text);
    return (size_t)(word.end - word.start) == size && memcmp(word.start, text, size) == 0;
}

static int line_of(const char *text, const char *at) {
    int line = 1;
    for (; text < at; text++) {
        line += *text == '\n';
    }
    return line;
}

dpamp_status dpi_json_refuse(const char *text, const char *at, const char *reason) {
    int column = 1;
    while (column <= at - text && at[-column] != '\n') {
        column++;
    }
    return DPI_FAIL(DPAMP_INVALID, "", "line %d, column %d: not valid JSON in UTF-8: %s",
                    line_of(text, at), column, reason);
}

static bool skip_digits(const char **at) {
    const size_t count = strspn(*at, "0123456789");
    *at += count;
    return count > 0;
}

/* Each of these two gives the reason to refuse a token, or NULL. */
static const char *number_fault(token word) {
    const char *at = word.start + (*word.start == '-');
    bool is_valid = *at == '0' ? *at++ == '0' : skip_digits(&at);
    const bool is_whole = at == word.end;
    if (*at == '.') {
        at++;
        is_valid &= skip_digits(&at);
    }
    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        is_valid &= skip_digits(&at);
    }
    if (!is_valid || at != word.end) {
        return "expected a number, true, false or a string in double quotes";
    }
    errno = 0;
    const bool is_too_large = is_whole ? strtoll(word.start, NULL, 10) != 0 && errno == ERANGE
                                       : isinf(strtod(word.start, NULL));
    return is_too_large ? "the number overflows" : NULL;
}

static const char *string_fault(token string) {
    for (const char *at = string.start; at < string.end; at += *at == '\\' ? 2 : 1) {
        if ((unsigned char)*at < ' ' || strncmp(at, "\\u0000", 6) == 0) {
            return "the string is not closed on its line, or has a control character";
        }
    }
    return NULL;
}

dpamp_status dpi_json_check_tokens(const char *text, uint64_t size) {
    const char *end = dpi_utf8_end(text);
    if (end != text + size) {
        return dpi_json_refuse(text, end, "invalid byte");
    }
    for (token next = token_from(text); next.start < end; next = token_from(next.end)) {
        const bool is_known = strchr("[]{}", *next.start) != NULL || is(next, "true") ||
                              is(next, "false") || is(next, "null");
        const char *fault = is_known             ? NULL
                            : *next.start == '"' ? string_fault(next)
                                                 : number_fault(next);
        if (fault != NULL) {
            return dpi_json_refuse(text, next.start, fault);
        }
    }
    return DPAMP_OK;
}

/* A string with an escape is taken on trust. Ours have none, and a damaged one is no known name. */
static bool spells(token string, const char *text) {
    const token inside = {string.start + 1, string.end - 1};
    return text != NULL &&
           (is(inside, text) ||
            memchr(inside.start, '\\', (size_t)(inside.end - inside.start)) != NULL);
}

static const char *end_of_value(const char *at) {
    int depth = 0;
    do {
        const token next = token_from(at);
        depth +=
            (*next.start == '[' || *next.start == '{') - (*next.start == ']' || *next.start == '}');
        at = next.end;
    } while (depth > 0 && *at != '\0');
    return at;
}

/* json-c keeps keys in their order, and a repeated one only in its first place. */
static dpamp_status check_keys(const char *text, const char *at, const dpi_json *object) {
    struct lh_entry *first = json_object_get_object(object)->head;
    struct lh_entry *member = first;
    for (token key = token_from(at); *key.start == '"'; key = token_from(end_of_value(key.end))) {
        if (member != NULL && spells(key, lh_entry_k(member))) {
            member = member->next;
            continue;
        }
        while (first != member && !spells(key, lh_entry_k(first))) {
            first = first->next;
        }
        return first == member
                   ? dpi_json_out_of_memory()
                   : DPI_FAIL(DPAMP_INVALID, "", "line %d: the key %.*s is repeated",
                              line_of(text, key.start), (int)(key.end - key.start), key.start);
    }
    return DPAMP_OK;
}

static bool holds_scalar(token word, const dpi_json *value) {
    if (json_object_is_type(value, json_type_int)) {
        return strtoll(word.start, NULL, 10) == json_object_get_int64(value) &&
               (double)json_object_get_int64(value) == strtod(word.start, NULL);
    }
    if (json_object_is_type(value, json_type_double)) {
        return strtod(word.start, NULL) == json_object_get_double(value);
    }
    return *word.start == '"' ? spells(word, dpi_json_as_string(value))
                              : json_object_is_type(value, json_type_boolean) &&
                                    is(word, json_object_get_boolean(value) ? "true" : "false");
}

/* Moves `at` past the value. The text is valid, so only a lack of memory can make them differ. */
static dpamp_status check_value(const char *text, const char **at, const char *name,
                                const dpi_json *value) {
    const token first = token_from(*at);
    *at = first.end;
    if (is(first, "null")) {
        return DPI_FAIL(DPAMP_INVALID, name, "line %d: %.60s is null, but must have a value",
                        line_of(text, first.start), name);
    }
    if (is(first, "{") && dpi_json_is_object(value)) {
        DPI_TRY(check_keys(text, *at, value));
        for (struct lh_entry *member = json_object_get_object(value)->head; member != NULL;
             member = member->next) {
            *at = token_from(*at).end;
            DPI_TRY(check_value(text, at, lh_entry_k(member), lh_entry_v(member)));
        }
    } else if (is(first, "[") && dpi_json_is_array(value)) {
        for (size_t i = 0; i < dpi_json_length(value); i++) {
            DPI_TRY(check_value(text, at, name, dpi_json_element(value, i)));
        }
    } else {
        return holds_scalar(first, value) ? DPAMP_OK : dpi_json_out_of_memory();
    }
    const token last = token_from(*at);
    *at = last.end;
    return is(last, "]") || is(last, "}") ? DPAMP_OK : dpi_json_out_of_memory();
}

dpamp_status dpi_json_check_document(const char *text, const dpi_json *document) {
    const char *at = text;
    return check_value(text, &at, "", document);
}
