#ifndef DPI_RUN_LEDGER_H
#define DPI_RUN_LEDGER_H

#include "run/options.h"

/* That the run can be added to what was spent before it. */
dpamp_status dpi_run_check_spent(const dpamp_plan *plan, const dpamp_run_options *options);

#endif
