/* Scoring for the schedules that are uniform over a dpi_lattice. */
#ifndef DPI_SCHEDULE_SCORING_LATTICE_H
#define DPI_SCHEDULE_SCORING_LATTICE_H

#include "schedule/scoring/scoring.h"

uint64_t dpi_lattice_cells(const dpi_scorer *scorer, bool draws);

double dpi_lattice_products(const dpi_scorer *scorer);

/* Whether the pinned blocks' totals are quicker by sweeps that they share, in O(K^2 T), than by a
 * table each, in O(b K T). */
bool dpi_lattice_sweeps(const dpi_scorer *scorer, const dpi_lattice *lattice);

/* The logarithm of the number of schedules. */
double dpi_lattice_log_rarity(const dpi_scorer *scorer);

void dpi_lattice_score(const dpi_scorer *scorer, double *log_scores);
void dpi_lattice_tilted_draw(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                             size_t count);

#define DPI_LATTICE_SCORING(lattice_of_shape, range_bound)                                         \
    {                                                                                              \
        .lattice = (lattice_of_shape), .cells = dpi_lattice_cells,                                 \
        .products = dpi_lattice_products, .log_rarity = dpi_lattice_log_rarity,                    \
        .score = dpi_lattice_score, .tilted_draw = dpi_lattice_tilted_draw,                        \
        .log_range = (range_bound)                                                                 \
    }

#endif
