/* A position is the logarithm of a query's unknown, and a larger one is easier to certify. */
#ifndef DPI_MONTECARLO_POSITION_H
#define DPI_MONTECARLO_POSITION_H

#include "ledger/query.h"
#include "montecarlo/estimator.h"

/* The query with its unknown filled in. */
dpi_query dpi_query_at(dpi_query query, double position);
double dpi_query_position(dpi_query query);
double dpi_lowest_position(dpi_unknown unknown);
double dpi_highest_position(dpi_unknown unknown);

typedef struct dpi_range_goal {
    double multiple; /* of the query's delta */
    double precision;
    bool is_remove_alone;
} dpi_range_goal;

/* A position at which dpi_least_range meets the goal, close to the least, or infinity if there is
 * none. For a multiple of 1 and both directions it is a proven answer, with no sample. */
double dpi_range_root(const dpi_model *model, dpi_query query, dpi_range_goal goal);

#endif
