#include "montecarlo/sums.h"

#include <math.h>

double dpi_stake(int bet) {
    static const double stakes[DPI_BETS] = {0.98, 0.85, 0.6, 0.35, 0.18, 0.09, 0.04, 0.015};
    return stakes[bet];
}

static void record_value(dpi_sums *sums, const dpi_estimator *estimator,
                         const dpi_sample_batch *batch, int lane) {
    double excess = -expm1(estimator->epsilon - batch->losses[lane]);
    double value = excess * exp(batch->log_weights[lane]);
    sums->out_of_range += !(value <= estimator->range);
    sums->values += value;
    sums->squares += value * value;
    sums->reference_products += value * excess * exp(batch->log_reference_weights[lane]);
    for (int bet = 0; bet < DPI_BETS; bet++) {
        sums->bets[bet] += log1p(-dpi_stake(bet) * (value / estimator->range));
    }
}

void dpi_sums_record(dpi_sums *sums, const dpi_estimator *estimator, const dpi_sample_batch *batch,
                     int lane) {
    double loss = batch->losses[lane];
    sums->samples++;
    sums->in_logs += batch->was_in_logs;
    sums->out_of_range +=
        !(batch->log_weights[lane] + estimator->order * loss <= estimator->log_moment);
    if (loss > estimator->epsilon) {
        record_value(sums, estimator, batch, lane);
    }
    for (int i = 0; i < DPI_TAILS && loss >= estimator->epsilon * (i + 1) / DPI_TAILS; i++) {
        sums->tails[i]++;
    }
    /* With dummies a loss may be infinite. */
    double finite_loss = fmin(loss, 2 * estimator->epsilon + 10);
    sums->losses += finite_loss;
    sums->loss_squares += finite_loss * finite_loss;
}

void dpi_sums_add(dpi_sums *sums, const dpi_sums *other) {
    sums->samples += other->samples;
    sums->in_logs += other->in_logs;
    sums->out_of_range += other->out_of_range;
    sums->values += other->values;
    sums->squares += other->squares;
    for (int bet = 0; bet < DPI_BETS; bet++) {
        sums->bets[bet] += other->bets[bet];
    }
    for (int i = 0; i < DPI_TAILS; i++) {
        sums->tails[i] += other->tails[i];
    }
    sums->losses += other->losses;
    sums->loss_squares += other->loss_squares;
    sums->reference_products += other->reference_products;
}

double dpi_sums_mean(const dpi_sums *sums) {
    return sums->values / (double)sums->samples;
}

double dpi_sums_standard_error(const dpi_sums *sums) {
    double mean = dpi_sums_mean(sums);
    double samples = (double)sums->samples;
    return sqrt(fmax(0, sums->squares / samples - mean * mean) / (samples - 1));
}
