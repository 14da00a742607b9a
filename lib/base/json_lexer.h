#ifndef DPI_BASE_JSON_LEXER_H
#define DPI_BASE_JSON_LEXER_H

#include <jansson.h>
#include <stdbool.h>

/* As json_loadb with JSON_REJECT_DUPLICATES, but safe when memory runs out. It then returns NULL
 * and sets `lacked_memory`, whatever `error` says. */
json_t *dpi_json_lex(const char *text, size_t size, json_error_t *error, bool *lacked_memory);

#endif
