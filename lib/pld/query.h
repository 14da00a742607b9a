/* Answers questions about an expression, to a requested accuracy and in bounded work. */
#ifndef DPI_PLD_QUERY_H
#define DPI_PLD_QUERY_H

#include "pld/expression.h"
#include "pld/question.h"

/* The questions share their grids and transforms, so many cost little more than one. */
typedef struct dpi_pld_query {
    double accuracy;
    const dpi_question *questions;
    int64_t count;
    bool refines_both;     /* and otherwise the smaller direction only until it is the smaller */
    bool has_remove_bound; /* from elsewhere, which is then reported as it is */
    double remove_bound;
} dpi_pld_query;

/* By direction. */
typedef struct dpi_pld_bound {
    double directions[2];
    const char *looseness[2]; /* why it may miss the accuracy, or NULL */
} dpi_pld_bound;

/* How closely mechanisms must be grouped for this query: see dpi_pld_group. */
double dpi_pld_tolerance(const dpi_pld_query *query);

#define DPI_STOPPED_NOTE                                                                           \
    "it was stopped, or ran out of work, before the grid was fine enough; more work would lower "  \
    "it"

/* Writes one bound for each question. If the meter is stopped, they are the best so far, which may
 * say nothing; if it is stopped before they are begun, it returns DPI_STOPPED. */
dpamp_status dpi_pld_solve(const dpamp_pld *pld, const dpi_pld_query *query, dpi_pld_bound *bounds,
                           dpi_meter *meter);

#endif
