#include "support/frequencies.h"

#include <math.h>

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

bool frequencies_fit(const double *counts, const double *weights, size_t cells) {
    double left = sum_of(counts, cells);
    double scale = left / sum_of(weights, cells);
    double statistic = 0;
    double pools = 0;
    double seen = 0;
    double expected = 0;
    for (size_t i = 0; i < cells; i++) {
        if (weights[i] == 0 && counts[i] > 0) {
            return false;
        }
        seen += counts[i];
        expected += scale * weights[i];
        left -= scale * weights[i];
        if ((expected >= 10 && left >= 10) || i + 1 == cells) {
            statistic += (seen - expected) * (seen - expected) / expected;
            pools++;
            seen = expected = 0;
        }
    }
    /* Wilson and Hilferty: the cube root of a chi-square is nearly normal. */
    double freedom = fmax(1, pools - 1);
    double variance = 2 / (9 * freedom);
    return cbrt(statistic / freedom) < 1 - variance + 4.3 * sqrt(variance);
}
