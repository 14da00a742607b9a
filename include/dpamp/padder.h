/** @file
 * Adds dummies to a batch, shuffles it, and cuts it to the plan's maximum.
 *
 * The outcome depends only on the key, the plan, the step and the batch. Two batches padded with
 * one key and step would get the same number of dummies, so their sizes would reveal the
 * difference. A padder refuses that, and so do padders made from one secret ::dpamp_key, which
 * keeps 8 bytes for each step. Parties that pad their own batches need their own keys. Ranks that
 * share a key use a ::dpamp_run, which gives each its part of one padded batch.
 */
#ifndef DPAMP_PADDER_H
#define DPAMP_PADDER_H

#include <dpamp/context.h>
#include <dpamp/key.h>
#include <dpamp/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Pads and cuts batches. */
typedef struct dpamp_padder dpamp_padder;

/** The slot that holds no record, and contributes zero. */
#define DPAMP_DUMMY (-1)

/** Creates a padder. */
DPAMP_API dpamp_status dpamp_padder_create(const dpamp_context *context, const dpamp_plan *plan,
                                           const dpamp_key *key, dpamp_padder **padder);

/** Wipes and frees a padder. */
DPAMP_API void dpamp_padder_free(dpamp_padder *padder);

/** For trainers with static shapes: appends ::DPAMP_DUMMY slots up to the next multiple of `size`,
 * and at least to `size`. If that is no less than the plan's maximum batch, every batch has exactly
 * `size` slots. This filling buys no privacy, and is not in the padded count. 0, the default,
 * appends none. If the plan has several honest parties, only the merged pool may be filled, and a
 * padder with a physical size refuses to pad. */
DPAMP_API dpamp_status dpamp_padder_set_physical_size(dpamp_padder *padder, uint64_t size);

/** Pads the `count` non-negative `records` of `step`'s batch; `records` may be NULL if there are
 * none. It gives `slot_count` slots, each a record or ::DPAMP_DUMMY, in uniformly random order and
 * cut uniformly to the plan's maximum. They last until the padder next pads or cuts.
 *
 * If honest parties share the dummies, this draws one party's share of them and cuts nothing. If
 * it has neither dummies nor a maximum, the records keep their order. */
DPAMP_API dpamp_status dpamp_padder_pad(dpamp_padder *padder, uint64_t step, const int64_t *records,
                                        uint64_t count, const int64_t **slots,
                                        uint64_t *slot_count);

/** For the aggregator of a pool of `pool_size` slots that parties have padded: gives the positions
 * in the pool of those to keep, in uniformly random order and cut uniformly to the plan's maximum.
 * It adds no dummies, and so needs a plan that has them. The outputs are as for
 * dpamp_padder_pad().
 *
 * If the plan has several honest parties, the pool must be that of them all: a share hides too
 * little for a party's own to be cut. A padder that has padded then refuses to cut, and the
 * reverse. */
DPAMP_API dpamp_status dpamp_padder_cut(dpamp_padder *padder, uint64_t step, uint64_t pool_size,
                                        const int64_t **slots, uint64_t *slot_count);

/** Returns a weight for each of the last batch's slots: 0 for ::DPAMP_DUMMY, and otherwise 1. They
 * last as long as the slots. Returns NULL before the first batch. */
DPAMP_API const double *dpamp_padder_weights(const dpamp_padder *padder);

/** Returns the last batch's number of slots, with its dummies and without the filling up to a
 * physical size. */
DPAMP_API uint64_t dpamp_padder_padded_count(const dpamp_padder *padder);

#ifdef __cplusplus
}
#endif

#endif
