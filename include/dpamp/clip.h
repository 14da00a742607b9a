/** @file
 * Clips each record's gradient to the plan's norm, for hosts that do without a ::dpamp_run.
 *
 * Rounding errs downward, so no clipped gradient is longer than the clip norm. A record that holds
 * NaN or infinity contributes zero. Sums, factors and the count of such records are all private.
 * These calls refuse a plan with a model split, whose masks only a run draws, and one that clips by
 * group, by a schedule or adaptively.
 *
 * Each call takes `count` of the `slots` that a ::dpamp_padder gave, one for each gradient. That of
 * a ::DPAMP_DUMMY is read like any other, and contributes zero. `slots` may be NULL, for records
 * alone, only if the plan has no dummies or `count` is 0.
 */
#ifndef DPAMP_CLIP_H
#define DPAMP_CLIP_H

#include <dpamp/padder.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Clips `count` gradients of `parameters` numbers each, and adds them to `sum`. Gradient i
 * starts at `gradients[i * leading_dimension]`. Each term is truncated to a multiple of a
 * power of two, near 2^-30 of the clip norm, so a sum that starts at zero is exact in any order.
 * `non_finite`, which may be NULL, receives the number of records that held NaN or infinity.
 * `gradients` may be NULL if `count` is 0. */
DPAMP_API dpamp_status dpamp_clip_accumulate_float(const dpamp_plan *plan, const int64_t *slots,
                                                   uint64_t count, uint64_t parameters,
                                                   const float *gradients,
                                                   uint64_t leading_dimension, double *sum,
                                                   uint64_t *non_finite);

/** The same as dpamp_clip_accumulate_float(), for gradients in double precision. */
DPAMP_API dpamp_status dpamp_clip_accumulate_double(const dpamp_plan *plan, const int64_t *slots,
                                                    uint64_t count, uint64_t parameters,
                                                    const double *gradients,
                                                    uint64_t leading_dimension, double *sum,
                                                    uint64_t *non_finite);

/** Gives the factor by which to multiply each of `count` gradients with these L2 norms. It is at
 * most 1 unless clipping is automatic. Accumulate the norms in double precision: one that is too
 * small defeats the clip. Add the products in double precision too.
 *
 * A factor is exact as a float, and leaves room for a norm and products rounded to floats. A norm
 * that is NaN or infinite gets 0, as does a dummy: leave that gradient out, since 0 times NaN is
 * NaN. `factors` may be `norms`, and both may be NULL if `count` is 0. `non_finite` may be NULL. */
DPAMP_API dpamp_status dpamp_clip_factors(const dpamp_plan *plan, const int64_t *slots,
                                          uint64_t count, const double *norms, double *factors,
                                          uint64_t *non_finite);

#ifdef __cplusplus
}
#endif

#endif
