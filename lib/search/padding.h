/* Tunes a plan's dummies, and perhaps its rate, for the least noise for each record that is kept.
 * The plan that comes of it is accounted as any other, so a poor search costs only noise. */
#ifndef DPI_SEARCH_PADDING_H
#define DPI_SEARCH_PADDING_H

#include "search/occupancy.h"
#include "search/rating.h"

typedef struct dpi_padded {
    dpamp_plan *plan;    /* with no sigma; the caller frees it */
    dpamp_result result; /* a bound, or a forecast */
    dpi_slot_use use;
} dpi_padded;

/* Goes on from the dummies of `start`, which was rated by `rating`. Its plan stays the caller's. */
dpamp_status dpi_tune_dummies(dpi_search_state *state, dpi_rating rating, const dpi_padded *start,
                              dpi_padded *tuned);

/* Finds the rate too. `base` gives every other setting, and has records and a maximum batch. If it
 * has no dummies, only the rate is searched, under direct accounting. */
dpamp_status dpi_tune_rate(dpi_search_state *state, dpi_rating rating, const dpamp_plan *base,
                           dpi_padded *tuned);

#endif
