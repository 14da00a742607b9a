/* Every failure prints one line and ends the program, so commands hold only their happy path. */
#ifndef TOOLS_FAIL_H
#define TOOLS_FAIL_H

#include "flags.h"

#include <dpamp/status.h>

/* For bad input: exit status 2. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what could not be done: exit status 1. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the program if a library call failed, naming the flag of the argument that it blames. */
void require(dpamp_status status);

/* The same for a call that only `which` can be blamed for. A file that cannot be read is bad
 * input. */
void require_of(flag which, dpamp_status status);

/* Returns `memory` unless it is NULL. */
void *allocated(void *memory);

#endif
