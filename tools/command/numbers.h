/* Numbers as people type and read them. */
#ifndef TOOLS_NUMBERS_H
#define TOOLS_NUMBERS_H

#include "plan/numerals.h"

/* As plan/numerals.h reads them. Bad input ends the program, blaming `name`. */
double parse_number(const char *name, const char *text);
double parse_amount(const char *name, const char *text);
uint64_t parse_count(const char *name, const char *text);

/* A count, or a number with a unit such as 2GB or 1.5GiB, to the nearest byte. */
uint64_t parse_bytes(const char *name, const char *text);

/* A number of seconds, or a number with a unit such as 90s, 5min or 1.5h. It is not negative. */
double parse_seconds(const char *name, const char *text);

typedef dpi_numeral numeral;

/* To six digits. */
numeral rounded(double value);

/* To six digits that, read back, are no less than the value, or no more. */
numeral rounded_up(double value);
numeral rounded_down(double value);

#endif
