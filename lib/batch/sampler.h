/* What the padder, the batcher and the run need of the sampler. */
#ifndef DPI_BATCH_SAMPLER_H
#define DPI_BATCH_SAMPLER_H

#include "base/status.h"

#include <dpamp/sampler.h>

dpamp_status dpi_check_batch_step(uint64_t step, uint64_t steps);
dpamp_status dpi_check_record_range(uint64_t first, uint64_t count, uint64_t records);

/* Whether the plan's records have classes from the key, unless they have ids: see drawn_classes.h.
 * Direct accounting needs classes of even sizes, and so takes them from the indices. */
bool dpi_can_draw_classes(const dpamp_plan *plan);
bool dpi_sampler_draws_classes(const dpamp_sampler *sampler);

/* For a saved run that took its classes from indices, before the sampler has drawn anything. */
void dpi_sampler_use_indices(dpamp_sampler *sampler);

/* Whether the law of the batches from `step` on would change if the records changed places. */
bool dpi_depends_on_order(const dpamp_plan *plan, uint64_t step);

#endif
