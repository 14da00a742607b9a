/* WordNet's definitions of nouns. Each is one document, and so one record. */
#ifndef EXAMPLES_GGML_GLOSSES_H
#define EXAMPLES_GGML_GLOSSES_H

#include <stddef.h>
#include <stdint.h>

enum {
    VOCABULARY = 96, /* the printable characters of ASCII, and a mark for a document's ends */
    MOST_TOKENS = 512
};

/* A mark, the characters, and a mark. The model predicts all but the first, `length` in all. */
typedef struct {
    int32_t *tokens;
    int64_t length;
} document;

typedef struct {
    document *documents;
    size_t count;
} corpus;

/* Reads WordNet's file data.noun. Each `period`th document is held out. */
void read_glosses(const char *path, size_t period, corpus *training, corpus *held_out);

void free_corpus(corpus *text);

#endif
