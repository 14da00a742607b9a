#include "search/prove.h"

#include "montecarlo/job.h"
#include "query/certify_curve.h"

#include <math.h>

/* A certificate lands about this far above its pilot, so a closer rival is not worth one. */
static const double CERTIFICATE_MARGIN = 1.015;

typedef struct proofs {
    dpi_search_state *state;
    dpamp_ranking *ranking;
    double allowance;
    dpi_candidate *winner;
    double rmse;
    int certificates;
} proofs;

/* Any certificate that was tried could have been the one chosen, so all their failure probabilities
 * count. Once there is one, each finalist meets a delta that leaves room for the most there can be.
 */
static dpamp_status prove(proofs *made, dpi_candidate *candidate) {
    double delta = made->state->target.delta * (1 - DPI_MOST_CERTIFICATES * DPI_FAILURE_SHARE);
    if (candidate->result.kind == DPAMP_KIND_ESTIMATE) {
        made->certificates++;
        DPI_TRY(dpi_search_certify(made->state, candidate->plan, delta, made->allowance,
                                   &candidate->result));
    } else if (made->certificates > 0) {
        DPI_TRY(dpi_search_bound(made->state, candidate->plan, delta, &candidate->result));
    }
    if (dpi_candidate_rmse(candidate) < made->rmse) {
        made->winner = candidate;
        made->rmse = dpi_candidate_rmse(candidate);
    }
    return DPAMP_OK;
}

static bool leads_its_schedule(const dpamp_ranking *ranking, uint64_t rank) {
    uint64_t first = 0;
    while (ranking->candidates[first].design.schedule !=
           ranking->candidates[rank].design.schedule) {
        first++;
    }
    return first == rank;
}

static bool deserves_certificate(const proofs *made, uint64_t rank) {
    return CERTIFICATE_MARGIN * dpi_candidate_rmse(&made->ranking->candidates[rank]) < made->rmse &&
           made->certificates < DPI_MOST_CERTIFICATES && leads_its_schedule(made->ranking, rank) &&
           (made->winner == NULL || !dpi_search_must_end(made->state, made->allowance));
}

/* The finalists are each schedule's best, in an order that only forecasts decide. The first bound
 * that holds is the last finalist, so no certificate follows one that met the whole of delta. */
static dpamp_status prove_finalists(proofs *made) {
    for (uint64_t rank = 0; rank < made->ranking->count; rank++) {
        dpi_candidate *candidate = &made->ranking->candidates[rank];
        bool is_bound = candidate->result.kind != DPAMP_KIND_ESTIMATE;
        if (is_bound ? dpi_candidate_rmse(candidate) < made->rmse
                     : deserves_certificate(made, rank)) {
            dpamp_status status = prove(made, candidate);
            DPI_TRY(dpi_search_pass_over(made->state, status));
            if (is_bound && status == DPAMP_OK) {
                break;
            }
        }
    }
    return DPAMP_OK;
}

static dpamp_status put_winner_first(const proofs *made) {
    const dpi_query target = made->state->target;
    dpi_candidate winner = *made->winner;
    dpi_guarantee guarantee = {target.epsilon, target.delta, winner.result.method};
    DPI_TRY(dpi_record_calibration(&made->state->settings, made->winner->plan, guarantee,
                                   &made->winner->result, &winner.plan));
    dpamp_plan_free(made->winner->plan);
    winner.result.delta = target.delta;
    winner.result.samples = made->state->samples;
    if (winner.result.kind == DPAMP_KIND_CERTIFICATE) {
        winner.result.failure_probability = made->certificates * DPI_FAILURE_SHARE * target.delta;
    }
    *made->winner = made->ranking->candidates[0];
    made->ranking->candidates[0] = winner;
    dpi_ranking_sort(made->ranking, 1);
    return DPAMP_OK;
}

dpamp_status dpi_prove_best(dpi_search_state *state, dpamp_ranking *ranking, double allowance) {
    proofs made = {.state = state, .ranking = ranking, .allowance = allowance, .rmse = INFINITY};
    DPI_TRY(prove_finalists(&made));
    return made.winner != NULL ? put_winner_first(&made)
                               : dpi_search_give_up(state, "no candidate fits");
}
