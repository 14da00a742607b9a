/* The checks that the public queries share. */
#include "ledger/query.h"

#include "base/limits.h"

dpamp_status dpi_query_check(dpi_query query) {
    if (query.unknown != DPI_FIND_EPSILON) {
        DPI_TRY(dpi_check_range("epsilon", query.epsilon,
                                query.unknown == DPI_FIND_SIGMA ? 1e-6 : 0, DPI_MAX_EPSILON));
    }
    if (query.unknown != DPI_FIND_DELTA && !(query.delta >= DPI_MIN_DELTA && query.delta < 1)) {
        return DPI_FAIL(DPAMP_INVALID, "delta",
                        "delta is %.15g, but must be at least %g and below 1", query.delta,
                        DPI_MIN_DELTA);
    }
    return DPAMP_OK;
}

dpamp_status dpi_check_budget(double epsilon, double delta) {
    return dpi_query_check((dpi_query){DPI_FIND_SIGMA, epsilon, delta, 0});
}

dpamp_status dpi_check_empty_ledger(const dpamp_accountant *accountant) {
    if (accountant == NULL || dpamp_accountant_entries(accountant) == 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "accountant",
                    "accountant has spent some of a budget, but this call covers a plan alone: it "
                    "needs an empty ledger");
}
