/* Numbers as people type them. The command compiles this too, so it uses nothing of the library's.
 * The thread's locale must be "C". */
#ifndef DPI_PLAN_NUMERALS_H
#define DPI_PLAN_NUMERALS_H

#include <stdint.h>

#define DPI_LONGEST_NUMERAL 200

/* Each reader returns NULL, or else the complaint that ends this message. */
#define DPI_BAD_NUMERAL "%s is \"%.60s\", %s"

/* Accepts 0.01, 1e-5, 256/60000, 60_000 and 0.1%. */
const char *dpi_read_number(const char *text, double *number);

/* For a number of things, or their mean: no percentage, but also 60k, 125M and 7B. */
const char *dpi_read_amount(const char *text, double *amount);

/* An amount that is as a rule whole, so that 1.024 is refused as ambiguous. */
const char *dpi_read_size(const char *text, double *size);

/* A size that is whole and not negative. */
const char *dpi_read_count(const char *text, uint64_t *count);

/* Drops the blanks at both ends, in place. */
char *dpi_trim(char *text);

typedef struct dpi_numeral {
    char text[32];
} dpi_numeral;

/* With the digits that read back as the same double. */
dpi_numeral dpi_exact_numeral(double value);

#endif
