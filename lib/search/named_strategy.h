/* The strategies that "preset", "bands" and "decay" name, some of which are fitted to the run. */
#ifndef DPI_SEARCH_NAMED_STRATEGY_H
#define DPI_SEARCH_NAMED_STRATEGY_H

#include "plan/table.h"

/* The builder has all the other values. */
dpamp_status dpi_set_named_strategy(const dpamp_context *context, const dpi_values *values,
                                    dpamp_builder *builder);

#endif
