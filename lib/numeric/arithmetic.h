/* Small numerical helpers that several folders share. */
#ifndef DPI_NUMERIC_ARITHMETIC_H
#define DPI_NUMERIC_ARITHMETIC_H

#include <float.h>
#include <math.h>
#include <stdint.h>

/* The most relative error in one operation on doubles, and on floats. */
#define DPI_ROUND_OFF 0x1p-53
#define DPI_SINGLE_ROUND_OFF 0x1p-24

static inline uint64_t dpi_smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* log(exp(a) + exp(b)) */
static inline double dpi_log_add(double a, double b) {
    double larger = fmax(a, b);
    return isinf(larger) ? larger : larger + log1p(exp(-fabs(a - b)));
}

/* Not lgamma, which writes a global sign. */
static inline double dpi_log_factorial(double n) {
    int sign = 0;
    return lgamma_r(n + 1, &sign);
}

static inline double dpi_log_binomial(double n, double k) {
    return dpi_log_factorial(n) - dpi_log_factorial(k) - dpi_log_factorial(n - k);
}

/* The log of the largest (1 - exp(-x)) exp(-tilt x). So a loss S gives a delta of at most
 * exp(this - tilt epsilon) E exp(tilt S). It is never above 0, which serves where 1 / tilt
 * overflows. */
static inline double dpi_log_peak(double tilt) {
    return tilt >= DBL_MIN ? -tilt * log1p(1 / tilt) - log1p(tilt) : 0;
}

#endif
