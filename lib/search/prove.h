#ifndef DPI_SEARCH_PROVE_H
#define DPI_SEARCH_PROVE_H

#include "search/ranking.h"

/* Proves the best of a ranking that is sorted, calibrates it, and puts it first. */
dpamp_status dpi_prove_best(dpi_search_state *state, dpamp_ranking *ranking, double allowance);

#endif
