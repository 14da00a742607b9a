/* Strict reading and exact writing of the library's JSON documents. */
#ifndef DPI_IO_JSON_H
#define DPI_IO_JSON_H

#include "base/status.h"

/* A document, or a value in one. Only this folder knows that json-c holds it. */
typedef struct json_object dpi_json;

void dpi_json_free(dpi_json *document);

/* Says that memory ran out. */
dpamp_status dpi_json_out_of_memory(void);

/* A document is an object of at most DPI_MAX_JSON_BYTES with no key repeated and no null. Numbers
 * keep every bit, in any locale. Free `text` with dpi_free. */
dpamp_status dpi_json_parse(const char *text, uint64_t size, dpi_json **document);
dpamp_status dpi_json_print(const dpi_json *document, char **text);

/* Errors name the path; put it before later ones with dpi_locate_error. */
dpamp_status dpi_json_load(const char *path, dpi_json **document);
dpamp_status dpi_json_save(const dpi_json *document, const char *path);

/* The same for a document of up to DPI_MAX_LEDGER_BYTES. */
dpamp_status dpi_json_parse_large(const char *text, uint64_t size, dpi_json **document);
dpamp_status dpi_json_print_large(const dpi_json *document, char **text);
dpamp_status dpi_json_load_large(const char *path, dpi_json **document);

/* Starts a document with its "format", such as "dpamp-plan", and its "version". Returns NULL if
 * memory ran out, which dpi_json_put reports. */
dpi_json *dpi_json_start(const char *format, int version);

/* Refuses another format, and a version outside 1 to `newest`. */
dpamp_status dpi_json_check_format(const dpi_json *document, const char *format, int newest);

/* Refuses anything but an object whose keys are all in `known`, which ends with NULL. */
dpamp_status dpi_json_check_keys(const dpi_json *object, const char *const *known);

/* Each takes over `value`, even on failure. A NULL value or container means that memory ran out,
 * so the results of the constructors need no check of their own. Numbers must be finite. */
dpamp_status dpi_json_put(dpi_json *object, const char *key, dpi_json *value);
dpamp_status dpi_json_append(dpi_json *array, dpi_json *value);

dpi_json *dpi_json_new_object(void);
dpi_json *dpi_json_new_array(void);
dpi_json *dpi_json_from_number(double number);
dpi_json *dpi_json_from_count(uint64_t count);
dpi_json *dpi_json_from_bool(bool truth);
dpi_json *dpi_json_from_string(const char *string);

/* Bytes as a string of hexadecimal digits. At most 64 bytes. */
dpi_json *dpi_json_from_bytes(const uint8_t *bytes, size_t size);

/* Borrowed. Each gives NULL or 0 if there is none, or if it is given NULL or another type. */
dpi_json *dpi_json_member(const dpi_json *object, const char *key);
dpi_json *dpi_json_element(const dpi_json *array, size_t index);
size_t dpi_json_length(const dpi_json *array);
const char *dpi_json_as_string(const dpi_json *value);

bool dpi_json_is_number(const dpi_json *value);
bool dpi_json_is_array(const dpi_json *value);
bool dpi_json_is_object(const dpi_json *value);
bool dpi_json_has(const dpi_json *object, const char *key);

/* Members, each required. A count is a whole number from 0, which may be written as 1e3 or 1000.0.
 * Strings and arrays are borrowed. */
dpamp_status dpi_json_number(const dpi_json *object, const char *key, double *number);
dpamp_status dpi_json_count(const dpi_json *object, const char *key, uint64_t *count);
dpamp_status dpi_json_bool(const dpi_json *object, const char *key, bool *truth);
dpamp_status dpi_json_string(const dpi_json *object, const char *key, const char **string);
dpamp_status dpi_json_array(const dpi_json *object, const char *key, dpi_json **array);
dpamp_status dpi_json_bytes(const dpi_json *object, const char *key, uint8_t *bytes, size_t size);

/* The same for a value in hand, such as an array's element. Errors call it `name`. */
dpamp_status dpi_json_as_number(const dpi_json *value, const char *name, double *number);
dpamp_status dpi_json_as_count(const dpi_json *value, const char *name, uint64_t *count);

#endif
