/* What survives a crash: the folder of --state, with the weights and the run's secret checkpoint.
 * Without that flag nothing is loaded or saved. */
#ifndef EXAMPLES_STATE_H
#define EXAMPLES_STATE_H

#include "flags.h"

#include <dpamp/dpamp.h>

/* Loads the saved weights, and returns how many steps made them: 0 if there are none. */
uint64_t load_weights(const settings *flags, float *weights);

void save_weights(const char *state, uint64_t step, const float *weights);

/* Nothing but the saved weights leaves a trainer before its end, so their `step` is the first that
 * has not been released. A trainer that logs or publishes as it goes must give a later one. */
dpamp_run *resume_run(const settings *flags, uint64_t step, const dpamp_plan *plan,
                      uint64_t records, const dpamp_run_options *options);

/* Saves before the first step, after each --save-every steps, and after the last. */
void save_if_due(const settings *flags, const dpamp_run *run, const float *weights);

#endif
