#include "fail.h"

#include "terminal.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOT_COMPUTED = 1,
    BAD_INPUT = 2
};

static _Noreturn void stop(int exit_status, const char *format, va_list values) {
    char message[1024];
    (void)vsnprintf(message, sizeof message, format, values);
    /* A message may quote a file, which must not be able to steer the terminal. */
    for (char *at = message; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at)) {
            *at = '?';
        }
    }
    clear_progress();
    (void)fflush(stdout);
    (void)fprintf(stderr, "dpamp: %s%s\n", message, saved_clause());
    _Exit(exit_status); /* Handles are still open, which is no leak. */
}

void refuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    stop(BAD_INPUT, format, values);
}

void give_up(const char *format, ...) {
    va_list values;
    va_start(values, format);
    stop(NOT_COMPUTED, format, values);
}

void require_of(flag which, dpamp_status status) {
    if (status == DPAMP_OK) {
        return;
    }
    bool is_bad_input = status == DPAMP_INVALID || status == DPAMP_UNSUPPORTED ||
                        status == DPAMP_IO_ERROR ||
                        (status == DPAMP_OVER_LIMIT && which != FLAG_MEMORY_LIMIT);
    const char *name = which < FLAG_END ? FLAGS[which].name : "";
    const char *colon = which < FLAG_END ? ": " : "";
    if (is_bad_input) {
        refuse("%s%s%s", name, colon, dpamp_error_message());
    }
    give_up("%s%s%s", name, colon, dpamp_error_message());
}

void require(dpamp_status status) {
    if (status != DPAMP_OK) {
        flag blamed = flag_called(dpamp_error_argument());
        /* "plan" may have come from flags, not from --plan. */
        require_of(blamed == FLAG_PLAN ? FLAG_END : blamed, status);
    }
}

void *allocated(void *memory) {
    if (memory == NULL) {
        give_up("out of memory");
    }
    return memory;
}
