/* What json-c leaves unchecked. Even when strict, it takes NaN, single quotes and repeated keys,
 * and clamps large integers. When memory runs out, it may drop a member or a number's digits and
 * still report success. Both calls need the "C" locale, and a text that ends in NUL. */
#ifndef DPI_IO_JSON_CHECK_H
#define DPI_IO_JSON_CHECK_H

#include "io/json.h"

/* Refuses the text, naming the line and column of `at`. */
dpamp_status dpi_json_refuse(const char *text, const char *at, const char *reason);

/* Before parsing: that each string, number and word is JSON's. */
dpamp_status dpi_json_check_tokens(const char *text, uint64_t size);

/* After parsing: that the document holds all that the text says, and no null. */
dpamp_status dpi_json_check_document(const char *text, const dpi_json *document);

#endif
