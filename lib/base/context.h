#ifndef DPI_BASE_CONTEXT_H
#define DPI_BASE_CONTEXT_H

#include "base/cpu.h"
#include "base/status.h"

#include <dpamp/context.h>

/* Handles keep a copy, not a pointer. */
struct dpamp_context {
    uint64_t threads;
    uint64_t memory_limit;
    dpamp_progress_callback progress;
    void *progress_user;
    dpi_isa isa; /* tests lower it to force each kernel */
};

/* A copy of `context`, or the defaults for NULL. */
dpamp_context dpi_context_or_default(const dpamp_context *context);

/* Call only on the thread that entered the library. */
dpamp_status dpi_report_progress(const dpamp_context *context, const char *stage, double fraction);

/* `bytes` is a double so that products of sizes cannot overflow. */
dpamp_status dpi_check_memory(const dpamp_context *context, const char *purpose, double bytes);

#endif
