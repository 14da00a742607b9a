#include "numbers.h"

#include "fail.h"

#include <ctype.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void heed(const char *complaint, const char *name, const char *text) {
    if (complaint != NULL) {
        refuse(DPI_BAD_NUMERAL, name, text, complaint);
    }
}

double parse_number(const char *name, const char *text) {
    double number = 0;
    heed(dpi_read_number(text, &number), name, text);
    return number;
}

double parse_amount(const char *name, const char *text) {
    double amount = 0;
    heed(dpi_read_amount(text, &amount), name, text);
    return amount;
}

uint64_t parse_count(const char *name, const char *text) {
    uint64_t count = 0;
    heed(dpi_read_count(text, &count), name, text);
    return count;
}

typedef struct unit {
    const char *name;
    double size;
} unit;

static const unit BYTE_UNITS[] = {
    {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {NULL, 0}};
static const unit TIME_UNITS[] = {{"", 1},   {"ms", 1e-3}, {"s", 1},    {"sec", 1},
                                  {"m", 60}, {"min", 60},  {"h", 3600}, {NULL, 0}};

/* The number times its unit, or NaN if the letters at the end are none of these units. */
static double measure(const char *name, const char *text, const unit *units) {
    char *copy = allocated(strdup(text));
    char *plain = dpi_trim(copy);
    char *letters = plain + strlen(plain);
    while (letters > plain && isalpha((unsigned char)letters[-1])) {
        letters--;
    }
    while (units->name != NULL && strcasecmp(units->name, letters) != 0) {
        units++;
    }
    *letters = '\0';
    double number = NAN;
    if (units->name != NULL && strpbrk(plain, "%/:") == NULL) {
        heed(dpi_read_number(plain, &number), name, text);
    }
    free(copy);
    return number * units->size;
}

uint64_t parse_bytes(const char *name, const char *text) {
    if (strpbrk(text, "bBkKmMgGtT") == NULL) {
        return parse_count(name, text);
    }
    double bytes = round(measure(name, text, BYTE_UNITS));
    if (isnan(bytes)) {
        refuse("%s is \"%s\", but its unit must be B, kB, MB, GB or TB (powers of 1000), or KiB, "
               "MiB, GiB or TiB (powers of 1024)",
               name, text);
    }
    if (bytes < 0 || bytes > 0x1p53) {
        refuse("%s is \"%s\", but must be from 0 to 8192TiB", name, text);
    }
    return (uint64_t)bytes;
}

double parse_seconds(const char *name, const char *text) {
    double seconds = measure(name, text, TIME_UNITS);
    if (!(seconds >= 0)) {
        refuse("%s is \"%s\", but must be a time such as 90, 90s, 5min or 1.5h", name, text);
    }
    return seconds;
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
