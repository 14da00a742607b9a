/* What the MPI trainers share. */
#ifndef EXAMPLES_RANKS_H
#define EXAMPLES_RANKS_H

#include <dpamp/dpamp.h>
#include <mpi.h>

enum {
    ROOT = 0
};

typedef struct {
    uint64_t first;
    uint64_t count;
} range;

int my_rank(void);

int rank_count(void);

/* Partitions `things` among the ranks, in proportion to each one's `share`. */
range divide_among_ranks(uint64_t things, uint64_t share);

/* Ends the job unless every rank has the same plan. */
void compare_plans(const dpamp_plan *plan);

#endif
