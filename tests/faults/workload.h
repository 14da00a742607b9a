/* A little of everything that the library does, with a result that must never vary. */
#ifndef TESTS_FAULTS_WORKLOAD_H
#define TESTS_FAULTS_WORKLOAD_H

#include <dpamp/dpamp.h>

/* Handles that a workload takes only as const, and so may share with others. */
typedef struct shared_handles {
    dpamp_context *context;
    dpamp_accountant *accountant;
    dpamp_plan *poisson;
    dpamp_plan *banded;
    dpamp_pld *pld;
    dpamp_run_options *options;
} shared_handles;

shared_handles shared_handles_create(uint64_t threads);
void shared_handles_free(shared_handles *shared);

/* Returns a digest of all its answers, files, batches and noise. */
uint64_t run_workload(const shared_handles *shared);

#endif
