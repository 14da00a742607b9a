#ifndef DPI_MONTECARLO_ANSWER_H
#define DPI_MONTECARLO_ANSWER_H

#include "ledger/query.h"

/* Answers for a whole plan alone whose schedule can be scored: by the published procedure if the
 * settings name it, and otherwise by ours. */
dpamp_status dpi_montecarlo_answer(const dpi_settings *settings, const dpamp_plan *plan,
                                   dpi_query query, dpamp_result *result);

#endif
