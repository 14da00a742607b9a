#include "padding/saddle_point.h"

#include <math.h>

/* log(x!) - log(sqrt(2 pi x) (x / e)^x). The series' first omitted term is below 2e-16. */
static double stirling_error(double x) {
    if (x < 16) {
        int sign = 0;
        return lgamma_r(x + 1, &sign) - (x + 0.5) * log(x) + x - 0.5 * log(2 * M_PI);
    }
    double y = 1 / (x * x);
    return (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - (1.0 / 1680 - y / 1188) * y) * y) * y) / x;
}

/* x log(x / mean) - surplus, where surplus = x - mean. */
static double deviance(double x, double mean, double surplus) {
    double v = surplus / (x + mean);
    if (fabs(v) >= 0.5) {
        return x * log(x / mean) - surplus;
    }
    double series = 0;
    double power = v * v * v;
    for (int odd = 3; fabs(power) > 1e-17 * v * v; odd += 2) {
        series += power / odd;
        power *= v * v;
    }
    return surplus * v + 2 * x * series;
}

double dpi_poisson_log_mass(double count, double mean) {
    if (count == 0) {
        return -mean;
    }
    return -stirling_error(count) - 0.5 * log(2 * M_PI * count) -
           deviance(count, mean, count - mean);
}

double dpi_binomial_log_mass(double hits, double misses, double for_hit, double for_miss,
                             double surplus) {
    double trials = hits + misses;
    double scale = trials / (for_hit + for_miss);
    return stirling_error(trials) - stirling_error(hits) - stirling_error(misses) -
           0.5 * log(2 * M_PI * hits * misses / trials) - deviance(hits, scale * for_hit, surplus) -
           deviance(misses, scale * for_miss, -surplus);
}
