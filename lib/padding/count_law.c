#include "padding/count_law.h"

#include "base/limits.h"
#include "padding/saddle_point.h"

#include <math.h>

dpamp_status dpi_count_law_check(const dpi_count_law *law) {
    if (law->kind == DPAMP_DUMMIES_NONE) {
        return DPAMP_OK;
    }
    if (law->kind != DPAMP_DUMMIES_NEGATIVE_BINOMIAL && law->kind != DPAMP_DUMMIES_POISSON) {
        return DPI_FAIL(DPAMP_INVALID, "dummy_law", "dummy_law is %d, which names no law",
                        (int)law->kind);
    }
    DPI_TRY(dpi_check_range("dummies", law->mean, 1e-6, DPI_MAX_DUMMY_MEAN));
    if (law->kind == DPAMP_DUMMIES_POISSON) {
        return DPAMP_OK;
    }
    return dpi_check_range("dummy_shape", law->shape, DPI_MIN_DUMMY_SHAPE, DPI_MAX_DUMMY_SHAPE);
}

/* D(j) is s / (s + j) times the binomial mass of s hits and j misses at odds s : m. */
static double negative_binomial_log_mass(double count, double mean, double shape) {
    if (count == 0) {
        return -shape * log1p(mean / shape);
    }
    double surplus = shape * (mean - count) / (shape + mean);
    return dpi_binomial_log_mass(shape, count, shape, mean, surplus) - log1p(count / shape);
}

double dpi_count_law_log_mass(const dpi_count_law *law, uint64_t count) {
    switch (law->kind) {
    case DPAMP_DUMMIES_NEGATIVE_BINOMIAL:
        return negative_binomial_log_mass((double)count, law->mean, law->shape);
    case DPAMP_DUMMIES_POISSON:
        return dpi_poisson_log_mass((double)count, law->mean);
    default:
        return count == 0 ? 0 : -INFINITY;
    }
}

double dpi_count_law_ratio(const dpi_count_law *law, uint64_t count) {
    if (count == 0) {
        return 0;
    }
    double j = (double)count;
    switch (law->kind) {
    case DPAMP_DUMMIES_NEGATIVE_BINOMIAL:
        return j * (law->shape + law->mean) / ((j - 1 + law->shape) * law->mean);
    case DPAMP_DUMMIES_POISSON:
        return j / law->mean;
    default:
        return INFINITY;
    }
}

dpi_count_law dpi_count_law_share(const dpi_count_law *law, uint64_t parties) {
    return (dpi_count_law){law->kind, law->mean / (double)parties, law->shape / (double)parties};
}

/* The logarithm of a uniform number, whose distance from 0 or 1 has 52 significant bits however
 * small it is. With only 53 bits in all, no count with a chance under 1e-16 would be drawn, and the
 * largest count that is drawn would prove a record's presence. */
static double log_uniform(dpi_count_streams *streams) {
    const uint64_t cells = UINT64_C(1) << 52;
    uint64_t cell = dpi_stream_u64(&streams->leading) >> 12;
    bool is_near_one = cell >= cells / 2;
    cell = is_near_one ? cells - 1 - cell : cell;
    double width = 0x1p-52;
    while (cell == 0) {
        cell = dpi_stream_u64(&streams->later) >> 12;
        width *= 0x1p-52;
    }
    double distance = ((double)cell + dpi_stream_uniform(&streams->later)) * width;
    return is_near_one ? log1p(-distance) : log(distance);
}

/* Devroye's rejection for log-concave laws: with p the mass at the mode, the mass k away from it is
 * at most p min(1, e^(1 - p k)). It takes at most five tries on average. */
static uint64_t draw_poisson(double mean, dpi_count_streams *streams) {
    if (mean == 0) {
        return 0;
    }
    dpi_stream *stream = &streams->leading;
    double mode = floor(mean);
    double log_peak = dpi_poisson_log_mass(mode, mean);
    double peak = exp(log_peak);
    double flat = 1 + peak / 2;
    for (;;) {
        bool in_tail = dpi_stream_uniform(stream) * (1 + flat) > flat;
        double log_hat = in_tail ? log_uniform(streams) : 0;
        double distance =
            round((in_tail ? flat - log_hat : flat * dpi_stream_uniform(stream)) / peak);
        double count = dpi_stream_u32(stream) & 1 ? mode + distance : mode - distance;
        if (count >= 0 &&
            log_uniform(streams) + log_hat <= dpi_poisson_log_mass(count, mean) - log_peak) {
            return (uint64_t)count;
        }
    }
}

/* Marsaglia and Tsang's rejection, for a shape of at least 1. With v = (1 + x)^3, their test
 * 1 - v + log v is written in x, so that it stays accurate at a large shape. */
static double draw_gamma(double shape, dpi_count_streams *streams) {
    double d = shape - 1.0 / 3;
    for (;;) {
        double radius = sqrt(-2 * log_uniform(streams));
        double normal = radius * cos(2 * M_PI * dpi_stream_uniform(&streams->leading));
        double x = normal / sqrt(9 * d);
        if (x > -1 && log_uniform(streams) <
                          normal * normal / 2 + d * (3 * (log1p(x) - x) - x * x * (3 + x))) {
            return d * (1 + x) * (1 + x) * (1 + x);
        }
    }
}

/* A Poisson count whose mean is gamma. Gamma(s) is Gamma(s + 1) U^(1 / s) at any small s. */
static uint64_t draw_negative_binomial(double mean, double shape, dpi_count_streams *streams) {
    double gamma = draw_gamma(shape + 1, streams);
    gamma *= exp(log_uniform(streams) / shape);
    return draw_poisson(gamma * (mean / shape), streams);
}

uint64_t dpi_count_law_draw(const dpi_count_law *law, dpi_count_streams *streams) {
    switch (law->kind) {
    case DPAMP_DUMMIES_NEGATIVE_BINOMIAL:
        return draw_negative_binomial(law->mean, law->shape, streams);
    case DPAMP_DUMMIES_POISSON:
        return draw_poisson(law->mean, streams);
    default:
        return 0;
    }
}

const char *dpi_dummy_law_name(dpamp_dummy_law law) {
    return law == DPAMP_DUMMIES_POISSON ? "poisson" : "negbin";
}
