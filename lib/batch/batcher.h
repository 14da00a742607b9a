/* A sampler and a padder joined, so that ranks sharing a key each get their part of one padded and
 * cut batch with no communication. It holds no state that a checkpoint needs.
 *
 * A rank's part is the slots whose record lies in its range, in the whole batch's order. Each dummy
 * goes with a uniformly drawn record, so ranges that partition the records partition the slots, and
 * an empty range gets none. With no records at all, every rank gets all the dummies. */
#ifndef DPI_BATCH_BATCHER_H
#define DPI_BATCH_BATCHER_H

#include "batch/roster.h"

#include <dpamp/padder.h>
#include <dpamp/sampler.h>
#include <stdatomic.h>

typedef struct dpi_batcher dpi_batcher;

/* Its arrays last until the batcher next draws a batch successfully. */
typedef struct dpi_batch {
    const int64_t *slots;
    const double *weights; /* 0 for DPAMP_DUMMY, and otherwise 1 */
    atomic_uchar *marks;   /* a zero for each slot, which the caller may change */
    uint64_t count;        /* of this rank's slots, with any filling up to a physical size */
    uint64_t padded_count; /* of all ranks, without filling; 0 with neither dummies nor a maximum */
} dpi_batch;

/* These check their arguments, and mean, the same as the sampler's and the padder's calls. A plan
 * that protects people needs an owner for each record, and any other takes NULL. */
dpamp_status dpi_batcher_create(const dpamp_context *context, const dpamp_plan *plan,
                                const dpamp_key *key, uint64_t records, const uint64_t *owners,
                                dpi_batcher **batcher);
void dpi_batcher_free(dpi_batcher *batcher);
dpamp_status dpi_batcher_set_range(dpi_batcher *batcher, uint64_t first, uint64_t count);
dpamp_status dpi_batcher_set_ids(dpi_batcher *batcher, const uint64_t *ids, uint64_t count);
dpamp_status dpi_batcher_set_physical_size(dpi_batcher *batcher, uint64_t size);

/* NULL without owners. */
const dpi_roster *dpi_batcher_roster(const dpi_batcher *batcher);

/* See sampler.h. */
bool dpi_batcher_draws_classes(const dpi_batcher *batcher);
void dpi_batcher_use_indices(dpi_batcher *batcher);

/* Any step of the plan, in any order. With dummies or a maximum, each rank samples all records. */
dpamp_status dpi_batcher_draw(dpi_batcher *batcher, uint64_t step, dpi_batch *batch);

#endif
