/* Chooses between taps and buffers, and shows what other numbers of them would give. The proxy
 * compares strategies under one schedule to within about 1%, so neither needs a sample. */
#ifndef DPI_SEARCH_TRADE_OFFS_H
#define DPI_SEARCH_TRADE_OFFS_H

#include "search/candidate.h"

/* The taps or buffers that do best within the search's limits. Its tuning is NULL if none fit. */
dpamp_status dpi_optimizer_choose_form(dpi_optimizer *optimizer, dpi_noise_form *chosen);

/* Gives the ranking its trade-offs: the design of `anchor`, which is fitted, in other forms. */
dpamp_status dpi_optimizer_trade_off(dpi_optimizer *optimizer, const dpi_candidate *anchor,
                                     double allowance);

#endif
