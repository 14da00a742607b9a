#include "account/montecarlo/request.h"

#include "base/limits.h"

dpamp_status dpi_check_empty_ledger(const dpamp_accountant *accountant) {
    if (accountant == NULL || dpamp_accountant_entries(accountant) == 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "accountant",
                    "accountant has spent some of a budget, but this call covers a plan alone");
}

dpamp_status dpi_check_budget(double epsilon, double delta) {
    DPI_TRY(dpi_check_range("epsilon", epsilon, 0, DPI_MAX_EPSILON));
    DPI_TRY(dpi_check_open_range("delta", delta, 0, 1));
    return dpi_check_range("delta", delta, DPI_MIN_DELTA, 1);
}
