/* All that is kept of one direction's samples. Sums over separate ranges add. */
#ifndef DPI_MONTECARLO_SUMS_H
#define DPI_MONTECARLO_SUMS_H

#include "montecarlo/batch.h"

/* Saved tallies depend on these, and on dpi_stake. */
enum {
    DPI_BETS = 8,
    DPI_TAILS = 32
};

typedef struct dpi_sums {
    uint64_t samples;
    uint64_t out_of_range; /* samples that contradict the estimator's bound */
    double values;
    double squares;
    double bets[DPI_BETS];     /* log(1 - stake X / B) */
    uint64_t tails[DPI_TAILS]; /* losses of at least (i + 1) epsilon / DPI_TAILS */
    /* For pilots and the budget. */
    uint64_t in_logs;
    double losses;
    double loss_squares;
    double reference_products; /* X times the value under the reference order */
} dpi_sums;

/* The share of its wealth that a bet loses on a sample as large as the range. */
double dpi_stake(int bet);

void dpi_sums_record(dpi_sums *sums, const dpi_estimator *estimator, const dpi_sample_batch *batch,
                     int lane);
void dpi_sums_add(dpi_sums *sums, const dpi_sums *other);

double dpi_sums_mean(const dpi_sums *sums);
double dpi_sums_standard_error(const dpi_sums *sums);

#endif
