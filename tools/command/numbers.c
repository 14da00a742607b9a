#include "numbers.h"

#include "fail.h"

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 200
};

/* Drops the underscores that group digits, and the blanks at both ends. */
static void tidy(const char *name, const char *text, char *plain) {
    if (strlen(text) > LONGEST_NUMBER) {
        refuse("%s has a number of more than %d characters", name, LONGEST_NUMBER);
    }
    if (strchr(text, ',') != NULL) {
        refuse("%s is \"%s\", but a comma is ambiguous: write 0.5 for a decimal and 60000 for "
               "thousands",
               name, text);
    }
    size_t length = 0;
    for (const char *at = text + strspn(text, " \t"); *at != '\0'; at++) {
        if (*at != '_' || length == 0 || !isdigit((unsigned char)at[-1]) ||
            !isdigit((unsigned char)at[1])) {
            plain[length++] = *at;
        }
    }
    while (length > 0 && isspace((unsigned char)plain[length - 1])) {
        length--;
    }
    plain[length] = '\0';
}

/* Where a count is expected, 10.000 is ten in some countries and ten thousand in others. */
static void refuse_grouping_dot(const char *name, const char *text, const char *count) {
    const char *dot = strrchr(count, '.');
    if (dot != NULL && strlen(dot) == 4 && strspn(dot + 1, "0123456789") == 3) {
        refuse("%s is \"%s\", but a dot before three digits is ambiguous: write 10000 for ten "
               "thousand",
               name, text);
    }
}

/* Moves `rest` past the number and any blanks. Gives NaN if there is none. */
static double scan_decimal(char **rest) {
    char *start = *rest;
    double value = strtod(start, rest);
    if (*rest == start) {
        return NAN;
    }
    *rest += strspn(*rest, " ");
    return value;
}

double parse_number(const char *name, const char *text) {
    char plain[LONGEST_NUMBER + 1];
    tidy(name, text, plain);
    /* strtod alone would also take "nan", "inf" and hexadecimal. */
    bool is_decimal = plain[strspn(plain, "0123456789.eE+-/% ")] == '\0';
    char *rest = plain;
    errno = 0;
    double above = scan_decimal(&rest);
    double below = 1;
    if (*rest == '/') {
        refuse_grouping_dot(name, text, ++rest);
        below = scan_decimal(&rest);
    } else if (*rest == '%') {
        rest++;
        below = 100;
    }
    if (!is_decimal || *rest != '\0' || isnan(above) || isnan(below)) {
        refuse("%s is \"%s\", but must be a number such as 0.01, 1e-5 or 256/60000", name, text);
    }
    if (below == 0) {
        refuse("%s is \"%s\", which divides by zero", name, text);
    }
    if (errno == ERANGE || (above != 0 && !isnormal(above / below))) {
        refuse("%s is \"%s\", which is too large or too small to hold", name, text);
    }
    return above / below;
}

uint64_t parse_count(const char *name, const char *text) {
    char plain[LONGEST_NUMBER + 1];
    tidy(name, text, plain);
    refuse_grouping_dot(name, text, plain);
    if (plain[0] != '\0' && plain[strspn(plain, "0123456789")] == '\0') {
        errno = 0;
        uint64_t count = strtoull(plain, NULL, 10);
        if (errno == 0) {
            return count;
        }
    }
    double value = parse_number(name, text);
    if (value < 0 || value != floor(value)) {
        refuse("%s is %s, but must be a whole number that is not negative", name, text);
    }
    if (value > 0x1p53) { /* From here on, the digits may have been rounded. */
        refuse("%s is %s, which is too large", name, text);
    }
    return (uint64_t)value;
}

numeral rounded(double value) {
    numeral nearest;
    (void)snprintf(nearest.text, sizeof nearest.text, "%.6g", value);
    return nearest;
}

static numeral rounded_towards(int direction, double value) {
    fesetround(direction);
    numeral digits = rounded(value);
    fesetround(FE_TONEAREST);
    return digits;
}

/* Rounding up at once would print the double nearest to 1e-5 as 1.00001e-05. */
numeral rounded_up(double value) {
    numeral nearest = rounded(value);
    return strtod(nearest.text, NULL) >= value ? nearest : rounded_towards(FE_UPWARD, value);
}

numeral rounded_down(double value) {
    numeral nearest = rounded(value);
    return strtod(nearest.text, NULL) <= value ? nearest : rounded_towards(FE_DOWNWARD, value);
}
