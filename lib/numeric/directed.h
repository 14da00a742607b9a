/* Results that are rounded in a known direction. */
#ifndef DPI_NUMERIC_DIRECTED_H
#define DPI_NUMERIC_DIRECTED_H

#include "numeric/arithmetic.h"

/* These three are rounded up, unless they are exact. None allows for underflow. */
static inline double dpi_sum_above(double a, double b) {
    double sum = a + b;
    double from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b) > 0 ? nextafter(sum, INFINITY) : sum;
}

static inline double dpi_product_above(double a, double b) {
    double product = a * b;
    return fma(a, b, -product) > 0 ? nextafter(product, INFINITY) : product;
}

/* For a value above 0. */
static inline double dpi_inverse_above(double value) {
    double inverse = 1 / value;
    return fma(inverse, value, -1) < 0 ? nextafter(inverse, INFINITY) : inverse;
}

/* Bounds on a number, not negative, that came out as `value` after so many roundings, up to 1e13.
 * The 1% covers products of errors, and the 3 this function's own roundings. */
static inline double dpi_above(double value, double roundings) {
    return value * (1 + (1.01 * roundings + 3) * DPI_ROUND_OFF);
}

static inline double dpi_below(double value, double roundings) {
    return value * (1 - (1.01 * roundings + 3) * DPI_ROUND_OFF);
}

#endif
