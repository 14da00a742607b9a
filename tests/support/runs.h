/* Plans, options and steps for the tests of clipping, noise and runs. */
#ifndef TESTS_SUPPORT_RUNS_H
#define TESTS_SUPPORT_RUNS_H

#include "support/test.h"

/* With sigma 1, clip norm 1 and divisor 1. Its strategy has a decay of 0.1. */
dpamp_builder *unit_builder(const char *schedule, uint64_t steps, double participations,
                            uint64_t bands);

int schedule_count(void);

/* Three participations, and three bands where the schedule allows them. */
dpamp_builder *builder_for_schedule(int index, uint64_t steps);

/* Sums of these choose a plan. Without taps or buffers it has the bands of builder_for_schedule. */
enum {
    PADDED = 1, /* and cut, and divided by the padded count */
    ADAPTIVE = 2,
    WITH_TAPS = 4,
    WITH_BUFFERS = 8,
    VARIANTS = 12
};

dpamp_plan *varied_plan(int schedule, uint64_t steps, int variant);

/* Frees the builder. */
dpamp_plan *built_plan(dpamp_builder *builder);

/* The same with the float release, which has no grid and clips with no margin. */
dpamp_plan *float_plan(dpamp_builder *builder);

/* Both trust the order of the data. */
dpamp_run_options *trusting_options(void);
dpamp_run_options *seeded_options(uint64_t seed);

/* Frees the options. */
dpamp_run *started_run(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                       dpamp_run_options *options);

/* A slot's gradient is 2^-10 times a small whole number, so sums that need no clipping are exact in
 * any order. A dummy's is not zero. */
double exact_gradient(int64_t record, uint64_t coordinate);

/* Begins a step and accumulates those gradients. Returns the slots' number. */
uint64_t accumulate_step(dpamp_run *run, uint64_t parameters, const int64_t **slots);

/* Runs up to `end`, and returns a digest of every slot and every bit released. */
uint64_t digest_steps(dpamp_run *run, uint64_t parameters, uint64_t end);

/* Through a buffer. */
dpamp_checkpoint *checkpoint_of(const dpamp_run *run);

/* A lower bound on epsilon at 99% confidence, from the shares of an attack's trials in which it
 * said "present": of those with the target, and of as many without. */
double audited_epsilon(double true_positives, double false_positives, double trials, double delta);

#endif
