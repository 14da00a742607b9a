/* Searches the rate and the dummies for the least noise per kept record. Every trial is a built and
 * calibrated plan, so a poor search costs noise, never privacy. */
#ifndef DPI_SEARCH_PAD_SEARCH_H
#define DPI_SEARCH_PAD_SEARCH_H

#include "ledger/query.h"
#include "search/pad_occupancy.h"

typedef struct dpi_pad_outcome {
    dpamp_plan *plan; /* calibrated; the caller frees it */
    dpi_occupancy occupancy;
} dpi_pad_outcome;

/* `base` gives every other setting, and has records, steps and a maximum batch. If it has no
 * dummies and `with_dummies` is false, only the rate is searched, under direct accounting. */
dpamp_status dpi_pad_search(const dpi_settings *settings, const dpamp_plan *base, dpi_query budget,
                            bool with_dummies, dpi_pad_outcome *outcome);

#endif
