#include "query/chain.h"

#include "montecarlo/answer.h"
#include "numeric/arithmetic.h"

/* A guarantee (e, d) for each of n links gives (n e, d (1 + exp(e) + ... + exp((n - 1) e))). The
 * margins cover a few roundings, and the exponent's own. */
dpi_query dpi_chain_share(dpi_query budget, uint64_t links) {
    if (links == 1) {
        return budget;
    }
    double epsilon = budget.epsilon / (double)links * (1 - 4 * DPI_ROUND_OFF);
    double growth = expm1(budget.epsilon) / expm1(epsilon);
    double margin = 1 + 16 * (1 + budget.epsilon) * DPI_ROUND_OFF;
    return (dpi_query){DPI_FIND_SIGMA, epsilon, budget.delta / (growth * margin), 0};
}

static dpamp_status certify_share(const dpi_settings *settings, const dpamp_plan *plan,
                                  dpi_query budget, dpamp_result *result) {
    dpi_query share = dpi_chain_share(budget, dpi_plan_chain(plan));
    if (dpi_query_check(share) != DPAMP_OK) {
        return DPI_FAIL(DPAMP_INACCURATE, "epsilon",
                        "one record's share of the budget is too small to certify");
    }
    dpamp_plan one_record = *plan;
    one_record.people = (dpi_people){0};
    DPI_TRY(dpi_montecarlo_answer(settings, &one_record, share, result));
    result->epsilon = budget.epsilon;
    result->delta = result->directions[0] = result->directions[1] = budget.delta;
    result->directions_are_epsilons = false;
    result->is_loose = true;
    dpi_result_add_note(result, "for a group or a replacement, the budget is divided among single "
                                "records, and one record's share is certified");
    return DPAMP_OK;
}

dpamp_status dpi_calibrate_chain(const dpi_settings *settings, const dpamp_plan *plan,
                                 dpi_query budget, dpamp_result *result) {
    dpamp_result found[2] = {0};
    dpamp_status sampled = certify_share(settings, plan, budget, &found[0]);
    if (sampled != DPAMP_OK && sampled != DPAMP_INACCURATE) {
        return sampled;
    }
    dpamp_status bounded = dpi_pld_answer(settings, plan, budget, &found[1]);
    if (bounded != DPAMP_OK && (bounded != DPAMP_INACCURATE || sampled != DPAMP_OK)) {
        return bounded;
    }
    bool is_sampled =
        sampled == DPAMP_OK && (bounded != DPAMP_OK || found[0].sigma < found[1].sigma);
    *result = found[is_sampled ? 0 : 1];
    return DPAMP_OK;
}
