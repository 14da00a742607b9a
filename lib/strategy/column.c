#include "strategy/column.h"

#include "base/limits.h"
#include "base/memory.h"
#include "numeric/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* With less error than this in c, the bound is as tight as if there were none. */
static const double MOST_RELATIVE_ERROR = 1e-9;

/* Keeps the squares of the entries normal, even as floats. */
static const double LEAST_RELATIVE_ERROR = 0x1p-56;

static dpamp_status bound_entries(dpi_column *column, const dpamp_strategy *strategy) {
    double *entries = column->entries;
    double error = strategy->family->column(strategy, column->width, entries);
    double largest = 0;
    for (uint64_t i = 0; i < column->width; i++) {
        largest = fmax(largest, fabs(entries[i]));
    }
    error = error < LEAST_RELATIVE_ERROR * largest ? LEAST_RELATIVE_ERROR * largest : error;
    double squares = 0;
    for (uint64_t i = 0; i < column->width; i++) {
        entries[i] = fabs(entries[i]) + error;
        squares += entries[i] * entries[i];
    }
    /* The factor covers the rounding of the sum, the root, and the entries as they are scaled. */
    column->norm = sqrt(squares) * (1 + (double)(column->width + 16) * 2 * DPI_ROUND_OFF);
    if (!(error / column->norm <= MOST_RELATIVE_ERROR && isfinite(column->norm))) {
        const char *name = strategy->family->name;
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "these %s make the matrix C grow too fast to be bounded over %" PRIu64
                        " steps: make their weights smaller",
                        name, column->width);
    }
    for (uint64_t i = 0; i < column->width; i++) {
        entries[i] = entries[i] / column->norm * (1 + 4 * DPI_ROUND_OFF);
    }
    column->excess = 2 * error / column->norm + 8 * DPI_ROUND_OFF;
    return DPAMP_OK;
}

dpamp_status dpi_column_prepare(dpi_column *column, const dpamp_strategy *strategy,
                                uint64_t steps) {
    const dpi_family *family = strategy->family;
    *column = (dpi_column){.width = family->is_banded ? strategy->terms : steps + (steps == 0),
                           .norm = 1};
    if (!family->is_banded && steps > DPI_MAX_UNBANDED_STEPS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "steps",
                        "the run has %" PRIu64 " steps, but the limit with %s is %" PRIu64, steps,
                        family->name, DPI_MAX_UNBANDED_STEPS);
    }
    column->entries = DPI_NEW(double, column->width);
    if (column->entries == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (!family->is_banded) {
        return bound_entries(column, strategy);
    }
    memcpy(column->entries, strategy->values, column->width * sizeof(double));
    return DPAMP_OK;
}

void dpi_column_release(dpi_column *column) {
    dpi_free(column->entries);
}

/* As in error.h, from w = C^-1 1, which takes the place of the entries. */
dpamp_status dpi_unbanded_error(const dpamp_strategy *strategy, uint64_t steps, double *mean_square,
                                double *max_square) {
    dpi_column column;
    dpamp_status status = dpi_column_prepare(&column, strategy, steps);
    if (status == DPAMP_OK) {
        double *w = column.entries;
        for (uint64_t t = 0; t < steps; t++) {
            w[t] = column.norm;
        }
        strategy->family->solve(strategy, steps, w);
        double total = 0;
        double last = 0;
        for (uint64_t t = 0; t < steps; t++) {
            total += last += w[t] * w[t];
        }
        *mean_square = isfinite(total) ? total / (double)steps : INFINITY;
        *max_square = isfinite(total) ? last : INFINITY;
    }
    dpi_column_release(&column);
    return status;
}
