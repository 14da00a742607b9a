/** @file
 * Draws the records of each step's batch, by the plan's schedule.
 *
 * A batch depends only on the key, the plan, the data set and the step, so steps may be asked for
 * in any order. Batches are secret. If the plan has dummies or a maximum batch, its guarantee holds
 * only once a ::dpamp_padder has padded them; a ::dpamp_run does both.
 *
 * A federated client draws its own schedule alone: it makes a sampler with its own key, for its own
 * records and their ids, and takes part in the steps whose batches hold one of them.
 */
#ifndef DPAMP_SAMPLER_H
#define DPAMP_SAMPLER_H

#include <dpamp/context.h>
#include <dpamp/key.h>
#include <dpamp/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A source of batches. */
typedef struct dpamp_sampler dpamp_sampler;

/** Creates a sampler for a data set of `records` records: the true number, which may be 0 and stays
 * private. A plan with a maximum batch and no dummies needs exactly its own number of records. */
DPAMP_API dpamp_status dpamp_sampler_create(const dpamp_context *context, const dpamp_plan *plan,
                                            const dpamp_key *key, uint64_t records,
                                            dpamp_sampler **sampler);

/** Wipes and frees a sampler. */
DPAMP_API void dpamp_sampler_free(dpamp_sampler *sampler);

/** Limits batches to the `count` records from index `first`; `count` may be 0. Samplers with one
 * key give exactly their parts of the same batches, and each works only on its own part.
 * Parts that are padded separately need padders with separate keys. A plan with a maximum batch and
 * no dummies is refused, since it must be cut as a whole. */
DPAMP_API dpamp_status dpamp_sampler_set_range(dpamp_sampler *sampler, uint64_t first,
                                               uint64_t count);

/** Gives the stable id of each record of the whole data set, whatever the range, so `count` is its
 * number of records. In "fixed" and the cyclic schedules a record's public class is its id modulo
 * the number of classes; other schedules ignore ids. An id must not change when another record is
 * removed, so an index is no id. Without ids, each record's class is drawn from the key.
 *
 * A plan with a maximum batch and no dummies needs classes whose sizes differ by at most 1. Without
 * ids it takes them from the indices, and its guarantee is for zeroing a record's gradients. */
DPAMP_API dpamp_status dpamp_sampler_set_ids(dpamp_sampler *sampler, const uint64_t *ids,
                                             uint64_t count);

/** Draws the batch of `step`, counting from 0 over all epochs: `count` indices of records, in
 * increasing order, which last until the next call that is given this sampler to change. An empty
 * batch is a step like any other. "poisson" and "cyclic-poisson" take time in proportion to the
 * batch. The others draw a whole epoch when it is first asked for, and hold 2 or 3 bytes for each
 * of its participations. */
DPAMP_API dpamp_status dpamp_sampler_batch(dpamp_sampler *sampler, uint64_t step,
                                           const int64_t **records, uint64_t *count);

/** Writes the expected number of the range's records in each step's batch, before any padding.
 * `count` must be dpamp_plan_steps(). The sizes follow from the true number of records. */
DPAMP_API dpamp_status dpamp_sampler_expected_sizes(const dpamp_sampler *sampler, double *sizes,
                                                    uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
