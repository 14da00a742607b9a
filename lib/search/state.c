#include "search/state.h"

#include "montecarlo/engine.h"

static dpamp_status check_method(dpamp_method method) {
    if (method != DPAMP_METHOD_AUTO && method != DPAMP_METHOD_PLD &&
        method != DPAMP_METHOD_MONTE_CARLO) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "method",
                        "method is %s, but a search needs auto, pld or monte-carlo",
                        dpamp_method_name(method));
    }
    return DPAMP_OK;
}

dpamp_status dpi_search_begin(const dpamp_accountant *accountant, double epsilon, double delta,
                              dpi_search_state *state) {
    DPI_TRY(dpi_check_empty_ledger(accountant));
    DPI_TRY(dpi_check_budget(epsilon, delta));
    dpi_settings settings = dpi_accountant_settings(accountant);
    DPI_TRY(check_method(settings.method));
    dpi_settings for_pilots = settings;
    DPI_TRY(dpi_settle_seed(&for_pilots));
    *state = (dpi_search_state){
        .settings = settings,
        .pilot_seed = for_pilots.seed,
        .target = {.unknown = DPI_FIND_SIGMA, .epsilon = epsilon, .delta = delta},
        .budget = dpi_context_operations(&settings.context)};
    return DPAMP_OK;
}

dpamp_status dpi_search_pass_over(dpi_search_state *state, dpamp_status status) {
    if (status != DPAMP_INVALID && status != DPAMP_UNSUPPORTED && status != DPAMP_OVER_LIMIT &&
        status != DPAMP_INACCURATE) {
        return status;
    }
    /* That a budget is out of reach says more than that some other schedule does not fit. */
    if (state->refusal != DPAMP_INACCURATE) {
        state->refusal = status;
        state->reason = *dpi_last_error();
    }
    return DPAMP_OK;
}

dpamp_status dpi_search_give_up(const dpi_search_state *state, const char *summary) {
    if (state->refusal == DPAMP_OK) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "", "%s within the search's limits", summary);
    }
    *dpi_last_error() = state->reason;
    dpi_locate_error("%s", summary);
    return state->refusal;
}

dpamp_status dpi_search_check_sigma(const dpamp_plan *base) {
    if (dpamp_plan_sigma_changes(base)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "sigma",
                        "a search does not cover a sigma that changes by step");
    }
    return DPAMP_OK;
}
