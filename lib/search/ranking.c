#include "search/ranking.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double dpi_ranking_least_rmse(const dpamp_ranking *ranking) {
    double least = INFINITY;
    for (uint64_t i = 0; i < ranking->count; i++) {
        least = fmin(least, dpi_candidate_rmse(&ranking->candidates[i]));
    }
    return least;
}

static int by_rmse(const void *left, const void *right) {
    const dpi_candidate *first = left;
    const dpi_candidate *second = right;
    double difference = dpi_candidate_rmse(first) - dpi_candidate_rmse(second);
    if (difference != 0) {
        return difference > 0 ? 1 : -1;
    }
    return strcmp(first->plan->schedule->name, second->plan->schedule->name);
}

void dpi_ranking_sort(dpamp_ranking *ranking, uint64_t first) {
    qsort(ranking->candidates + first, ranking->count - first, sizeof *ranking->candidates,
          by_rmse);
}

void dpi_ranking_keep_best_tails(dpamp_ranking *ranking) {
    dpi_ranking_sort(ranking, 0);
    uint64_t kept = 0;
    for (uint64_t i = 0; i < ranking->count; i++) {
        const dpi_candidate *candidate = &ranking->candidates[i];
        uint64_t like = 0;
        while (like < kept && !dpi_designs_differ_only_in_tail(ranking->candidates[like].design,
                                                               candidate->design)) {
            like++;
        }
        if (like < kept) {
            dpamp_plan_free(candidate->plan);
        } else {
            ranking->candidates[kept++] = *candidate;
        }
    }
    ranking->count = kept;
}

static void free_candidates(dpamp_ranking *ranking) {
    for (uint64_t rank = 0; rank < dpamp_ranking_count(ranking); rank++) {
        dpamp_plan_free(ranking->candidates[rank].plan);
    }
    dpi_free(ranking);
}

void dpamp_ranking_free(dpamp_ranking *ranking) {
    if (ranking != NULL) {
        free_candidates(ranking->trade_offs);
    }
    free_candidates(ranking);
}

const dpamp_ranking *dpamp_ranking_trade_offs(const dpamp_ranking *ranking) {
    return ranking != NULL ? ranking->trade_offs : NULL;
}

uint64_t dpamp_ranking_count(const dpamp_ranking *ranking) {
    return ranking != NULL ? ranking->count : 0;
}

const dpamp_plan *dpamp_ranking_plan(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? ranking->candidates[rank].plan : NULL;
}

const dpamp_result *dpamp_ranking_result(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? &ranking->candidates[rank].result : NULL;
}

double dpamp_ranking_rmse(const dpamp_ranking *ranking, uint64_t rank) {
    DPI_STANDARD_ARITHMETIC;
    if (rank >= dpamp_ranking_count(ranking)) {
        return 0;
    }
    const dpi_candidate *candidate = &ranking->candidates[rank];
    return dpi_candidate_rmse(candidate) * sqrt(dpi_plan_excess_variance(candidate->plan));
}

double dpamp_ranking_decay(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? ranking->candidates[rank].design.decay : 0;
}

double dpamp_ranking_unevenness(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? ranking->candidates[rank].unevenness : 0;
}

double dpamp_ranking_kept_share(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? ranking->candidates[rank].use.kept_share : 0;
}

double dpamp_ranking_dummy_share(const dpamp_ranking *ranking, uint64_t rank) {
    return rank < dpamp_ranking_count(ranking) ? ranking->candidates[rank].use.dummy_share : 0;
}
