/* Strict reading and exact writing of the library's JSON documents. Free one with json_decref. */
#ifndef DPI_IO_JSON_H
#define DPI_IO_JSON_H

#include "base/status.h"

#include <jansson.h>

/* A document is an object of at most DPI_MAX_JSON_BYTES with no key repeated. Numbers keep every
 * bit, in any locale. Free `text` with dpi_free. */
dpamp_status dpi_json_parse(const char *text, uint64_t size, json_t **document);
dpamp_status dpi_json_print(const json_t *document, char **text);

/* Errors name the path; put it before later ones with dpi_locate_error. */
dpamp_status dpi_json_load(const char *path, json_t **document);
dpamp_status dpi_json_save(const json_t *document, const char *path);

/* The same for a document of up to DPI_MAX_LEDGER_BYTES. */
dpamp_status dpi_json_parse_large(const char *text, uint64_t size, json_t **document);
dpamp_status dpi_json_print_large(const json_t *document, char **text);
dpamp_status dpi_json_load_large(const char *path, json_t **document);

/* Starts a document with its "format", such as "dpamp-plan", and its "version". Returns NULL if
 * memory ran out, which dpi_json_put reports. */
json_t *dpi_json_start(const char *format, int version);

/* Refuses another format, and a version outside 1 to `newest`. */
dpamp_status dpi_json_check_format(const json_t *document, const char *format, int newest);

/* Refuses anything but an object whose keys are all in `known`, which ends with NULL. */
dpamp_status dpi_json_check_keys(json_t *object, const char *const *known);

/* Each takes over `value`, even on failure. A NULL value or container means that memory ran out,
 * so the results of Jansson's constructors need no check of their own. Numbers must be finite. */
dpamp_status dpi_json_put(json_t *object, const char *key, json_t *value);
dpamp_status dpi_json_append(json_t *array, json_t *value);

/* Bytes as a string of hexadecimal digits. At most 64 bytes. */
json_t *dpi_json_from_bytes(const uint8_t *bytes, size_t size);

bool dpi_json_has(const json_t *object, const char *key);

/* Members, each required. A count is a whole number from 0, which may be written as 1e3 or 1000.0.
 * Strings and arrays are borrowed. */
dpamp_status dpi_json_number(const json_t *object, const char *key, double *number);
dpamp_status dpi_json_count(const json_t *object, const char *key, uint64_t *count);
dpamp_status dpi_json_bool(const json_t *object, const char *key, bool *truth);
dpamp_status dpi_json_string(const json_t *object, const char *key, const char **string);
dpamp_status dpi_json_array(const json_t *object, const char *key, json_t **array);
dpamp_status dpi_json_bytes(const json_t *object, const char *key, uint8_t *bytes, size_t size);

/* The same for a value in hand, such as an array's element. Errors call it `name`. */
dpamp_status dpi_json_as_number(const json_t *value, const char *name, double *number);
dpamp_status dpi_json_as_count(const json_t *value, const char *name, uint64_t *count);

#endif
