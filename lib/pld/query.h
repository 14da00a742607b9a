/* Epsilon or delta of an expression, to a requested accuracy. */
#ifndef DPI_PLD_QUERY_H
#define DPI_PLD_QUERY_H

#include "pld/expression.h"

typedef struct dpi_pld_query {
    const dpamp_context *context;
    double accuracy;
    bool finds_epsilon;
    double given;          /* delta if it finds epsilon, and otherwise epsilon */
    bool has_remove_bound; /* from elsewhere, which is then reported as it is */
    double remove_bound;
    bool is_curve_point; /* the accuracy may be met along either axis */
} dpi_pld_query;

typedef struct dpi_pld_bound {
    double directions[2];
    const char *looseness; /* why the larger may miss the accuracy, or NULL */
} dpi_pld_bound;

dpamp_status dpi_pld_solve(const dpamp_pld *pld, const dpi_pld_query *query, dpi_pld_bound *bound);

#endif
