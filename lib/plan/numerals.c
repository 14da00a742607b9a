#include "plan/numerals.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static const char AMBIGUOUS_DOT[] =
    "but a dot before three digits is ambiguous: write 10000 for ten thousand";

char *dpi_trim(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    return text;
}

typedef struct tidied {
    const char *complaint;
    char text[DPI_LONGEST_NUMERAL + 1];
} tidied;

/* Drops the underscores that group digits, and the blanks at both ends. */
static tidied tidy(const char *text) {
    if (strlen(text) > DPI_LONGEST_NUMERAL) {
        return (tidied){.complaint = "but a number has at most 200 characters"};
    }
    if (strchr(text, ',') != NULL) {
        return (tidied){.complaint = "but a comma is ambiguous: write 0.5 for a decimal and 60000 "
                                     "for thousands"};
    }
    tidied plain = {0};
    size_t length = 0;
    for (const char *at = text + strspn(text, " \t\n\v\f\r"); *at != '\0'; at++) {
        if (*at != '_' || length == 0 || !isdigit((unsigned char)at[-1]) ||
            !isdigit((unsigned char)at[1])) {
            plain.text[length++] = *at;
        }
    }
    dpi_trim(plain.text);
    return plain;
}

/* Where a count is expected, 10.000 is ten in some countries and ten thousand in others. */
static bool has_grouping_dot(const char *count) {
    const char *dot = strrchr(count, '.');
    return dot != NULL && strlen(dot) == 4 && strspn(dot + 1, DIGITS) == 3;
}

/* Moves `rest` past the number, any k, M, B or T, and any blanks. Gives NaN if there is none. */
static double scan_decimal(char **rest) {
    static const char letters[] = "kmbt";
    char *start = *rest;
    double value = strtod(start, rest);
    int length = (int)(*rest - start);
    if (length == 0) {
        return NAN;
    }
    *rest += strspn(*rest, " ");
    const char *letter = **rest != '\0' ? strchr(letters, tolower((unsigned char)**rest)) : NULL;
    if (letter == NULL) {
        return value;
    }
    /* As text, since 1.1 times 1000 is not whole in doubles. */
    char scaled[DPI_LONGEST_NUMERAL + 32];
    (void)snprintf(scaled, sizeof scaled, "%.*se%td", length, start, 3 * (letter - letters + 1));
    char *end = NULL;
    value = strtod(scaled, &end);
    *rest += 1 + strspn(*rest + 1, " ");
    return *end == '\0' ? value : NAN;
}

static const char *evaluate(const char *text, bool takes_letters, double *value) {
    tidied plain = tidy(text);
    if (plain.complaint != NULL) {
        return plain.complaint;
    }
    /* strtod alone would also take "nan", "inf" and hexadecimal. */
    const char *allowed = takes_letters ? DIGITS ".eE+-/ kKmMbBtT" : DIGITS ".eE+-/ %";
    bool is_decimal = plain.text[strspn(plain.text, allowed)] == '\0';
    char *rest = plain.text;
    errno = 0;
    double above = scan_decimal(&rest);
    double below = 1;
    if (*rest == '/') {
        if (has_grouping_dot(++rest)) {
            return AMBIGUOUS_DOT;
        }
        below = scan_decimal(&rest);
    } else if (*rest == '%') {
        rest++;
        below = 100;
    }
    if (!is_decimal || *rest != '\0' || isnan(above) || isnan(below)) {
        return takes_letters ? "but must be a number such as 256, 1e4, 60k, 125M or 256/60k"
                             : "but must be a number such as 0.01, 1e-5 or 256/60000";
    }
    if (below == 0) {
        return "which divides by zero";
    }
    if (errno == ERANGE || (above != 0 && !isnormal(above / below))) {
        return "which is too large or too small to hold";
    }
    *value = above / below;
    return NULL;
}

/* Only the terms of a fraction count something. A sigma of 500m may well be meant as 0.5. */
const char *dpi_read_number(const char *text, double *number) {
    return evaluate(text, strchr(text, '/') != NULL, number);
}

const char *dpi_read_amount(const char *text, double *amount) {
    return strchr(text, '%') != NULL ? "but must be a number of things and not a percentage"
                                     : evaluate(text, true, amount);
}

const char *dpi_read_size(const char *text, double *size) {
    return has_grouping_dot(tidy(text).text) ? AMBIGUOUS_DOT : dpi_read_amount(text, size);
}

const char *dpi_read_count(const char *text, uint64_t *count) {
    tidied plain = tidy(text);
    if (plain.text[0] != '\0' && plain.text[strspn(plain.text, DIGITS)] == '\0') {
        errno = 0;
        *count = strtoull(plain.text, NULL, 10);
        if (errno == 0) {
            return NULL;
        }
    }
    double value = 0;
    const char *complaint = dpi_read_size(text, &value);
    if (complaint != NULL) {
        return complaint;
    }
    if (value < 0 || value != floor(value)) {
        return "but must be a whole number that is not negative";
    }
    if (value > 0x1p53) { /* From here on, the digits may have been rounded. */
        return "which is too large";
    }
    *count = (uint64_t)value;
    return NULL;
}

dpi_numeral dpi_exact_numeral(double value) {
    dpi_numeral digits;
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(digits.text, sizeof digits.text, "%.*g", precision, value);
        if (strtod(digits.text, NULL) == value) {
            break;
        }
    }
    return digits;
}
