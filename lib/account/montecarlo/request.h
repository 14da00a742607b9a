/* What the public calls that cover a plan alone check first. */
#ifndef DPI_ACCOUNT_MONTECARLO_REQUEST_H
#define DPI_ACCOUNT_MONTECARLO_REQUEST_H

#include "account/query.h"

dpamp_status dpi_check_empty_ledger(const dpamp_accountant *accountant);

static inline dpamp_status dpi_check_budget(double epsilon, double delta) {
    return dpi_query_check(
        (dpi_query){.unknown = DPI_FIND_SIGMA, .epsilon = epsilon, .delta = delta});
}

#endif
