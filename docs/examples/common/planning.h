/* From the command line to a plan, a key and a run. */
#ifndef EXAMPLES_PLANNING_H
#define EXAMPLES_PLANNING_H

#include "fashion.h"
#include "flags.h"

#include <dpamp/dpamp.h>

/* Starts a plan with Poisson sampling at rate 1/128. */
dpamp_builder *start_poisson_plan(const settings *flags);

/* Builds the plan with the least sigma that meets the budget. */
dpamp_plan *calibrate(const dpamp_builder *builder, const settings *flags);

/* Gives the saved plan, the best padded plan for a maximum batch, or else the Poisson plan. */
dpamp_plan *choose_plan(const settings *flags);

void print_plan(const dpamp_plan *plan, const settings *flags);

/* Draws a key from the operating system, or with --seed, derives that party's from the seed. */
dpamp_key *make_key(const settings *flags, uint32_t party);

/* Names the pictures in their order, which a resumed run checks. */
dpamp_run_options *options_for(const pictures *data);

dpamp_run *start_run(const settings *flags, const dpamp_plan *plan, const pictures *data,
                     uint64_t parameters);

#endif
