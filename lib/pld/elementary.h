/* The engine spends most of its time in these two, on arguments that are mostly tiny or large. The
 * C library's versions are several times slower there. Each errs by under 4 units of round-off. */
#ifndef DPI_PLD_ELEMENTARY_H
#define DPI_PLD_ELEMENTARY_H

#include <math.h>

static inline double dpi_expm1(double x) {
    if (fabs(x) < 0x1p-4) {
        /* The next term is under 5e-18 of the sum. */
        double square = x * x;
        double late = (1.0 / 720 + x * (1.0 / 5040)) + square * (1.0 / 40320 + x * (1.0 / 362880));
        double early = (0.5 + x * (1.0 / 6)) + square * (1.0 / 24 + x * (1.0 / 120));
        return x + square * (early + square * square * late);
    }
    return fabs(x) > 0.5 ? exp(x) - 1 : expm1(x);
}

/* For a finite x above -1. */
static inline double dpi_log1p(double x) {
    if (fabs(x) < 0x1p-14) {
        return x - x * x * (0.5 - x * (1.0 / 3 - x * 0.25));
    }
    double rounded = 1 + x;
    return log(rounded) + (x - (rounded - 1)) / rounded;
}

#endif
