/* Monte Carlo accounting for a group or a replacement. */
#ifndef DPI_QUERY_CHAIN_H
#define DPI_QUERY_CHAIN_H

#include "account/subject.h"

/* The budget for one record's sigma that implies `budget` for a chain of so many. Its delta may lie
 * below the least that a query accepts. */
dpi_query dpi_chain_share(dpi_query budget, uint64_t links);

/* Certifies a sigma for one record, at a budget that the plan's chain takes to the one given. Where
 * the bound with no credit for sampling needs less noise, it gives that. */
dpamp_status dpi_calibrate_chain(const dpi_settings *settings, const dpamp_plan *plan,
                                 dpi_query budget, dpamp_result *result);

#endif
