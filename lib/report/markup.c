#include "report/markup.h"

#include "base/memory.h"
#include "io/utf8.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORD_BYTES = 65536
};

static bool make_room(dpi_markup *page, size_t more) {
    if (page->status == DPAMP_OK && page->length + more >= page->capacity) {
        const size_t capacity = 2 * (page->length + more) + 16384;
        char *text = DPI_NEW(char, capacity);
        if (text == NULL) {
            page->status = DPAMP_OUT_OF_MEMORY;
            return false;
        }
        if (page->text != NULL) {
            memcpy(text, page->text, page->length);
        }
        dpi_free(page->text);
        page->text = text;
        page->capacity = capacity;
    }
    return page->status == DPAMP_OK;
}

void dpi_markup_add(dpi_markup *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (make_room(page, size)) {
        va_start(arguments, format);
        (void)vsnprintf(page->text + page->length, size + 1, format, arguments);
        va_end(arguments);
        page->length += size;
    }
}

void dpi_markup_text(dpi_markup *page, const char *words) {
    while (*words != '\0') {
        const size_t plain = strcspn(words, "<>&\"'");
        dpi_markup_add(page, "%.*s", (int)plain, words);
        words += plain;
        if (*words != '\0') {
            dpi_markup_add(page, "&#%d;", *words++);
        }
    }
}

dpamp_status dpi_check_words(const char *name, const char *words) {
    const size_t size = strnlen(words, MOST_WORD_BYTES + 1);
    if (size > MOST_WORD_BYTES) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, name, "%s is longer than %d bytes", name,
                        MOST_WORD_BYTES);
    }
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)words[i];
        if ((byte < ' ' && strchr("\t\n\r", byte) == NULL) || byte == 0x7f) {
            return DPI_FAIL(DPAMP_INVALID, name, "%s has a control character at byte %zu", name, i);
        }
    }
    return *dpi_utf8_end(words) == '\0'
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_INVALID, name, "%s is not valid UTF-8", name);
}

/* digits times ten to the power. Neither spelling of it has a decimal point for a locale to change.
 */
typedef struct decimal {
    long long digits;
    int power;
} decimal;

static double value_of(decimal number) {
    char text[48];
    (void)snprintf(text, sizeof text, "%llde%d", number.digits, number.power);
    return strtod(text, NULL);
}

static decimal nearest(double value, int digits) {
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", digits - 1, value);
    decimal number = {0, 0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        number.digits = *at >= '0' && *at <= '9' ? 10 * number.digits + (*at - '0') : number.digits;
    }
    number.power = (int)strtol(at + 1, NULL, 10) - (digits - 1);
    return number;
}

static dpi_numeral spell(decimal number) {
    static const char zeros[] = "000000000";
    if (number.digits == 0) {
        return (dpi_numeral){"0"};
    }
    for (; number.digits % 10 == 0; number.digits /= 10) {
        number.power++;
    }
    char digits[20];
    const int count = snprintf(digits, sizeof digits, "%lld", number.digits);
    const int whole = count + number.power; /* the digits before the point */
    dpi_numeral spelt;
    if (whole < -3 || whole > 9) {
        (void)snprintf(spelt.text, sizeof spelt.text, "%c%s%se%d", digits[0], count > 1 ? "." : "",
                       digits + 1, whole - 1);
    } else if (whole <= 0) {
        (void)snprintf(spelt.text, sizeof spelt.text, "0.%.*s%s", -whole, zeros, digits);
    } else if (whole >= count) {
        (void)snprintf(spelt.text, sizeof spelt.text, "%s%.*s", digits, whole - count, zeros);
    } else {
        (void)snprintf(spelt.text, sizeof spelt.text, "%.*s.%s", whole, digits, digits + whole);
    }
    return spelt;
}

dpi_numeral dpi_numeral_above(double value) {
    if (isinf(value)) {
        return (dpi_numeral){"infinity"};
    }
    decimal number = nearest(value, 4);
    number.digits += value_of(number) < value;
    return spell(number);
}

dpi_numeral dpi_numeral_below(double value) {
    decimal number = nearest(value, 4);
    number.digits -= value_of(number) > value;
    return spell(number);
}

dpi_numeral dpi_numeral_exact(double value) {
    int digits = 1;
    while (digits < 17 && value_of(nearest(value, digits)) != value) {
        digits++;
    }
    return spell(nearest(value, digits));
}

dpi_numeral dpi_numeral_near(double value) {
    return spell(nearest(value, 6));
}
