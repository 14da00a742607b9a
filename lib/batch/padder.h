#ifndef DPI_BATCH_PADDER_H
#define DPI_BATCH_PADDER_H

#include <dpamp/padder.h>
#include <stdatomic.h>

/* As dpamp_padder_create, for a caller that pads each step over one batch only. */
dpamp_status dpi_padder_create(const dpamp_context *context, const dpamp_plan *plan,
                               const dpamp_key *key, dpamp_padder **padder);

/* Makes the padder give only the part of each batch that batcher.h describes for the records
 * `first` to `end - 1` of `records`. Its padded count stays that of the whole batch. */
void dpi_padder_set_part(dpamp_padder *padder, uint64_t first, uint64_t end, uint64_t records);

/* A zero for each of the last batch's slots, for the caller to change. They are made with the
 * slots, so that nothing can fail once a new batch has replaced the last. */
atomic_uchar *dpi_padder_marks(dpamp_padder *padder);

#endif
