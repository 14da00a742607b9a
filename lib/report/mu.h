#ifndef DPI_REPORT_MU_H
#define DPI_REPORT_MU_H

#include "ledger/accountant.h"

/* As dpamp_mu, for an accountant whose method is the PLD, and so with no sampling. */
dpamp_status dpi_find_mu(const dpamp_accountant *by_pld, const dpamp_plan *plan, double *mu,
                         double *regret);

#endif
