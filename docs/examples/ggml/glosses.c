#include "glosses.h"

#include "../common/support.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MARK = VOCABULARY - 1,
    MOST_DOCUMENTS = 200000
};

/* A longer document is cut short. Were its rest another record, no guarantee would cover both. */
static document tokenize(const char *text) {
    size_t size = strnlen(text, MOST_TOKENS - 1);
    while (size > 0 && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    document made = {allocate(size + 2, sizeof *made.tokens), (int64_t)size + 1};
    made.tokens[0] = made.tokens[size + 1] = MARK;
    for (size_t i = 0; i < size; i++) {
        made.tokens[i + 1] = (isprint((unsigned char)text[i]) ? text[i] : '?') - ' ';
    }
    return made;
}

void read_glosses(const char *path, size_t period, corpus *training, corpus *held_out) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        fail("%s: %s", path, strerror(errno));
    }
    *training = (corpus){allocate(MOST_DOCUMENTS, sizeof(document)), 0};
    *held_out = (corpus){allocate(MOST_DOCUMENTS, sizeof(document)), 0};
    char *line = NULL;
    size_t room = 0;
    size_t count = 0;
    while (getline(&line, &room, file) > 0) {
        const char *bar = strstr(line, " | ");
        if (bar == NULL) {
            continue;
        }
        if (++count > MOST_DOCUMENTS) {
            fail("%s has over %d definitions", path, MOST_DOCUMENTS);
        }
        corpus *part = count % period == 0 ? held_out : training;
        part->documents[part->count++] = tokenize(bar + strlen(" | "));
    }
    if (held_out->count == 0) {
        fail("%s has only %zu definitions: is it WordNet's data.noun?", path, count);
    }
    free(line);
    (void)fclose(file);
}

void free_corpus(corpus *text) {
    for (size_t i = 0; i < text->count; i++) {
        free(text->documents[i].tokens);
    }
    free(text->documents);
}
