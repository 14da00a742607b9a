/* An example ends at its first error. A real host would hand the status to its caller. */
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <dpamp/dpamp.h>
#include <limits.h>
#include <stddef.h>

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

void check(dpamp_status status);

/* Returns zeroed memory, also for a count of 0. */
void *allocate(size_t count, size_t size);

void join_path(const char *folder, const char *name, char path[PATH_MAX]);

#endif
