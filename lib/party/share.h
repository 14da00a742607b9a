/* A party's share of the noise, and the grid on which all parties round. docs/internals/parties.md
 * proves that the total is a post-processing of the plan's release. */
#ifndef DPI_PARTY_SHARE_H
#define DPI_PARTY_SHARE_H

#include "run/state.h"

/* What one whole number of a step's message stands for. */
double dpi_share_grid(const dpamp_plan *plan, uint64_t step);

/* Refuses a run in which the parties' total could pass 32 bits. */
dpamp_status dpi_share_check_room(const dpamp_run *run);

/* Releases the present step with a share of the noise, as whole numbers modulo 2^32: those of the
 * parameters, and then any loss. They are secret until they are masked. */
dpamp_status dpi_share_release(dpamp_run *run, dpamp_type sums_type, const void *sums,
                               uint32_t *words);

#endif
