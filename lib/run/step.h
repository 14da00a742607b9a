/* The order of a step: its batch, then each slot once, then the release. */
#ifndef DPI_RUN_STEP_H
#define DPI_RUN_STEP_H

#include "run/state.h"

/* For a run that has its clipper and its noise. `clip_scale` is the adaptive scale to come. */
dpamp_status dpi_run_start_statistics(dpamp_run *run, double clip_scale);

dpamp_status dpi_run_check_between_steps(const dpamp_run *run);

/* Refuses slots that may not be accumulated now. Taking them then cannot fail. */
dpamp_status dpi_run_prepare_slots(dpamp_run *run, dpi_range slots);
void dpi_run_take_slots(dpamp_run *run, dpi_range slots);

/* The same two for the slots' losses. */
dpamp_status dpi_run_prepare_losses(dpamp_run *run, dpi_range slots);
void dpi_run_add_losses(dpamp_run *run, dpi_range slots, const double *losses);

/* Follows the measuring of a slot's gradient. Returns whether it counts toward the sum. */
bool dpi_run_note_slot(dpamp_run *run, uint64_t slot, bool is_finite);

/* Refuses until each slot of a step has been accumulated. */
dpamp_status dpi_run_check_summed(const dpamp_run *run);

/* Releases the vote if it is due and the run is the only rank. */
dpamp_status dpi_run_release_own_vote(dpamp_run *run);

#endif
