/** @file
 * The resources that a call may use. Wherever a context is taken, NULL means the defaults.
 */
#ifndef DPAMP_CONTEXT_H
#define DPAMP_CONTEXT_H

#include <dpamp/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A thread count, a memory limit, a budget for work and callbacks. */
typedef struct dpamp_context dpamp_context;

/** Told of long work, on the thread that made the call. `stage` names the present part of the work
 * and `fraction`, from 0 to 1, is how much of that part is done. Return 0 to go on, and anything
 * else to end the call with ::DPAMP_CANCELLED. */
typedef int (*dpamp_progress_callback)(void *user, const char *stage, double fraction);

/** Asked during long work, on the thread that made the call. Return 0 to go on, and anything else
 * to have the call finish soon with the best answer that it has proven. Once it has asked to stop,
 * it should keep doing so until that call returns. */
typedef int (*dpamp_stop_callback)(void *user);

/** Creates a context with one thread, a memory limit of 8 GiB, a work of 1 and no callbacks. */
DPAMP_API dpamp_status dpamp_context_create(dpamp_context **context);

/** Frees a context. */
DPAMP_API void dpamp_context_free(dpamp_context *context);

/** Sets the most threads that one call uses, from 1 to 256. */
DPAMP_API dpamp_status dpamp_context_set_threads(dpamp_context *context, uint64_t threads);

/** Sets the most bytes that one handle or one query may hold, at least 1 MiB. The PLD gives
 * a looser bound to stay under it; other work fails with ::DPAMP_OVER_LIMIT before allocating. */
DPAMP_API dpamp_status dpamp_context_set_memory_limit(dpamp_context *context, uint64_t bytes);

/** Sets the progress callback, or removes it if `callback` is NULL. `user` is passed to it. */
DPAMP_API dpamp_status dpamp_context_set_progress(dpamp_context *context,
                                                  dpamp_progress_callback callback, void *user);

/** Sets the most work that a Monte Carlo query or a search may do, from 1e-6 to 1e6. A work of 1 is
 * about a minute on two cores. It is counted in operations, so one seed gives one result
 * however fast the machine is. Less work gives a looser answer, never an unproven one. */
DPAMP_API dpamp_status dpamp_context_set_work(dpamp_context *context, double work);

/** Sets the callback that can stop a query or a search early, or removes it if
 * `callback` is NULL. `user` is passed to it. Unlike cancelling, stopping keeps an answer, which is
 * marked loose if it is. Estimates and a tally's draws have no partial answer, and do not ask. */
DPAMP_API dpamp_status dpamp_context_set_stop(dpamp_context *context, dpamp_stop_callback callback,
                                              void *user);

#ifdef __cplusplus
}
#endif

#endif
