/* Threads are created and joined within one call: a pool would not survive a fork. */
#ifndef DPI_BASE_THREADS_H
#define DPI_BASE_THREADS_H

#include <stdint.h>

/* `worker` is below the thread count, and no two tasks run at once with the same one. */
typedef void (*dpi_task)(void *shared, uint64_t task, uint64_t worker);

/* Runs tasks 0 to tasks - 1, in any order, on the calling thread and up to threads - 1 more. If a
 * thread cannot be started, the others do its share. */
void dpi_run_tasks(uint64_t threads, uint64_t tasks, dpi_task run, void *shared);

#endif
