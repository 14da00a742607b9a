/* Jansson's lexer goes on when its buffer fails to grow, and drops a character: a number changes
 * its value, and a string that loses its closing quote overruns the heap. So we end its input at
 * the first allocation that fails, and make the buffer grow, on a long key of our own, before any
 * of the text's tokens needs it to. */
#include "base/json_lexer.h"

#include <errno.h>

#define SIXTEEN "................"
#define LONG_KEY SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN

/* It takes the place of the text's opening brace, on a line of its own. */
static const char LEAD[] = "{\"" LONG_KEY "\":null,\n";

typedef struct feed {
    const char *lead;
    const char *next;
    const char *end;
    const char *brace; /* NULL without a lead */
    bool lacked_memory;
} feed;

static size_t give_byte(void *buffer, size_t room, void *user) {
    (void)room;
    feed *input = user;
    char *byte = buffer;
    input->lacked_memory |= errno == ENOMEM;
    if (input->lacked_memory || input->next == input->end) {
        return 0;
    }
    if (*input->lead != '\0') {
        *byte = *input->lead++;
    } else if (input->next++ == input->brace) {
        *byte = ' ';
    } else {
        *byte = input->next[-1];
    }
    return 1;
}

static const char *skip_spaces(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) {
        at++;
    }
    return at;
}

/* NULL unless the text starts as an object with members does. */
static const char *opening_brace(const char *text, const char *end) {
    const char *brace = skip_spaces(text, end);
    const char *key = brace < end && *brace == '{' ? skip_spaces(brace + 1, end) : end;
    return key < end && *key == '"' ? brace : NULL;
}

json_t *dpi_json_lex(const char *text, size_t size, json_error_t *error, bool *lacked_memory) {
    const char *brace = opening_brace(text, text + size);
    feed input = {brace != NULL ? LEAD : "", text, text + size, brace, false};
    errno = 0;
    json_t *parsed = json_load_callback(give_byte, &input, JSON_REJECT_DUPLICATES, error);
    *lacked_memory = input.lacked_memory || errno == ENOMEM;
    if (*lacked_memory) {
        json_decref(parsed);
        return NULL;
    }
    if (brace != NULL) {
        json_object_del(parsed, LONG_KEY);
        error->line--;
        error->position -= (int)sizeof LEAD - 1;
    }
    return parsed;
}
