#include "ranks.h"

#include "support.h"

#include <string.h>

int my_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int rank_count(void) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

/* Lays the ranks' `count` things end to end, and returns this rank's. `total` counts them all. */
static range place_among_ranks(uint64_t count, uint64_t *total) {
    uint64_t end = 0;
    MPI_Scan(&count, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&count, total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return (range){end - count, count};
}

range divide_among_ranks(uint64_t things, uint64_t share) {
    uint64_t shares = 0;
    range mine = place_among_ranks(share, &shares);
    if (shares == 0) {
        fail("no rank has a share of the work");
    }
    uint64_t first = things * mine.first / shares;
    return (range){first, things * (mine.first + share) / shares - first};
}

void compare_plans(const dpamp_plan *plan) {
    uint8_t mine[DPAMP_PLAN_HASH_BYTES];
    uint8_t roots[DPAMP_PLAN_HASH_BYTES];
    check(dpamp_plan_hash(plan, mine, sizeof mine));
    memcpy(roots, mine, sizeof mine);
    MPI_Bcast(roots, sizeof roots, MPI_BYTE, ROOT, MPI_COMM_WORLD);
    if (memcmp(mine, roots, sizeof mine) != 0) {
        fail("rank %d has another plan than rank %d: give all the same --plan", my_rank(), ROOT);
    }
}
