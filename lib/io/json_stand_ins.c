/* What the library's copy of Jansson gets in place of two names of the C library. lib/meson.build
 * makes the swap. */
#include <locale.h>
#include <stdio.h>

struct lconv *dpi_plain_localeconv(void);

/* The real one fills a buffer that all threads share. A host thread in another locale could change
 * it under Jansson, which then aborts, and Jansson would change it under that thread. Jansson reads
 * only the decimal point, and json.c calls it in the "C" locale. */
struct lconv *dpi_plain_localeconv(void) {
    static struct lconv plain = {.decimal_point = "."};
    return &plain;
}

/* Debian's libjansson.a refers to stdin in a way that a shared library may not. Only json_loadf
 * reads it, which we never call. */
FILE *dpi_no_stdin;
