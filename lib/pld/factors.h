/* The laws of an expression's outermost factors, on one grid. */
#ifndef DPI_PLD_FACTORS_H
#define DPI_PLD_FACTORS_H

#include "pld/expression.h"
#include "pld/loss_sum.h"

typedef struct dpi_resolution {
    double variance; /* that all roundings together may add to the loss */
    double tail;     /* the mass that all roundings together may give up */
    double reach[2]; /* by direction */
    double epsilon;  /* the largest that is of interest, or infinite */
    int64_t law_points;
    int64_t inner_points;
} dpi_resolution;

typedef struct dpi_factors {
    dpi_meter *meter;
    dpi_factor *each;
    int64_t count;
    double repeats;   /* of all of them */
    double roundings; /* in all of them and their repeats */
    double joins;     /* roughly, in building each of them once */
} dpi_factors;

/* The expression must outlast the factors, which may be released even if this fails. */
dpamp_status dpi_factors_create(const dpamp_pld *pld, dpi_meter *meter, dpi_factors *factors);
void dpi_factors_release(dpi_factors *factors);

/* Builds the laws, with inner grids that suit the directions that are marked. */
dpamp_status dpi_factors_build(dpi_factors *factors, const dpi_resolution *wanted,
                               const bool directions[2]);

/* Rounds every law onto a grid of at least this step. */
dpamp_status dpi_factors_coarsen(dpi_factors *factors, double step);

#endif
