/* Numbers as people type and read them. */
#ifndef TOOLS_NUMBERS_H
#define TOOLS_NUMBERS_H

#include <stdint.h>

/* Accepts 0.01, 1e-5, 256/60000, 60_000 and 0.1%. Bad input ends the program, blaming `name`. */
double parse_number(const char *name, const char *text);

/* The same forms, where their value is whole and not negative. */
uint64_t parse_count(const char *name, const char *text);

typedef struct numeral {
    char text[32];
} numeral;

/* To six digits. */
numeral rounded(double value);

/* To six digits that, read back, are no less than the value, or no more. */
numeral rounded_up(double value);
numeral rounded_down(double value);

#endif
