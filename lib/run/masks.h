#ifndef DPI_RUN_MASKS_H
#define DPI_RUN_MASKS_H

#include "run/state.h"

/* Writes a flag for each part of the plan's split. */
void dpi_run_write_mask(const dpamp_run *run, uint64_t slot, uint8_t *kept);

/* Notes that the host sums this slot itself, so that the step cannot end until it has the mask. */
void dpi_run_need_mask(dpamp_run *run, uint64_t slot);
dpamp_status dpi_run_check_masks_given(const dpamp_run *run);

#endif
