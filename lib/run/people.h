#ifndef DPI_RUN_PEOPLE_H
#define DPI_RUN_PEOPLE_H

#include "run/options.h"

/* That owners are given exactly if the plan protects people, with the ids that it then needs. */
dpamp_status dpi_run_check_owners(const dpamp_plan *plan, uint64_t records,
                                  const dpamp_run_options *options);

#endif
