#include "account/montecarlo/request.h"

dpamp_status dpi_check_empty_ledger(const dpamp_accountant *accountant) {
    if (accountant == NULL || dpamp_accountant_entries(accountant) == 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "accountant",
                    "accountant has spent some of a budget, but this call covers a plan alone");
}
