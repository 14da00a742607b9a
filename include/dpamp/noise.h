/** @file
 * Adds the plan's noise to clipped sums, for hosts that do without a ::dpamp_run.
 *
 * Step t releases `(sum + sigma * clip_norm * (C^-1 z)_t) / divisor`. The exact release rounds the
 * true numerator to a grid, and the float release computes it in double precision. The noise
 * depends only on the key, the plan, the step and the coordinate's index in the whole model: never
 * on threads, the processor or how the model is sliced.
 *
 * One step's noise on two different sums reveals their difference. So a handle releases each
 * coordinate exactly once a step, and after a fork only the process that next releases may go on.
 * Handles with one key and plan must cover disjoint slices or steps. That is checked among those
 * made from one ::dpamp_key, unless it came from a seed.
 */
#ifndef DPAMP_NOISE_H
#define DPAMP_NOISE_H

#include <dpamp/context.h>
#include <dpamp/key.h>
#include <dpamp/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The noise of one slice of the parameters. */
typedef struct dpamp_noise dpamp_noise;

/** Returns the spacing of the grid to which the exact release rounds a noisy sum, before dividing
 * it: the largest power of two that is at most `sigma * clip_norm / 1024`. If sigma changes, so
 * does the grid, and this is the first step's. It is 0 for the float release or with no sigma. */
DPAMP_API double dpamp_plan_grid(const dpamp_plan *plan);

/** Creates the noise for the `count` coordinates from index `first`; `count` may be 0. The plan
 * needs a sigma and a divisor. `step` is the first step to release: 0, except after a restart.
 * Bands and buffers replay the steps before it, and hold dpamp_strategy_noise_bytes() of history.
 * The exact release refuses a strategy whose noise grows too fast for its error to be bounded. */
DPAMP_API dpamp_status dpamp_noise_create(const dpamp_context *context, const dpamp_plan *plan,
                                          const dpamp_key *key, uint64_t first, uint64_t count,
                                          uint64_t step, dpamp_noise **noise);

/** Wipes and frees the noise. */
DPAMP_API void dpamp_noise_free(dpamp_noise *noise);

/** Begins the next step, once all of the slice has been released for the last one. `padded_count`
 * is the whole batch's, over all ranks or parties. It is read only for
 * ::DPAMP_DIVISOR_PADDED_COUNT. */
DPAMP_API dpamp_status dpamp_noise_next_step(dpamp_noise *noise, uint64_t padded_count);

/** Releases the `count` coordinates from index `first` of the whole model, which lie in the slice.
 * Ranges may come in any order. `sums` holds their `count` clipped sums, which must be finite, or
 * is NULL for zeros. `update` must not overlap it, and may be NULL if `count` is 0. */
DPAMP_API dpamp_status dpamp_noise_release_float(dpamp_noise *noise, uint64_t first, uint64_t count,
                                                 const double *sums, float *update);

/** The same as dpamp_noise_release_float(), in double precision. `update` may be `sums`. */
DPAMP_API dpamp_status dpamp_noise_release_double(dpamp_noise *noise, uint64_t first,
                                                  uint64_t count, const double *sums,
                                                  double *update);

/** For libdpamp-cuda alone, which passes its own version. What it returns is no part of the
 * interface, and is NULL for any other version than the library's. */
DPAMP_API const void *dpamp_private_calls(const char *version);

#ifdef __cplusplus
}
#endif

#endif
