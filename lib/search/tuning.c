#include "search/tuning.h"

#include "base/limits.h"

#include <math.h>

/* Keeps sorted knobs distinct. */
static const double LEAST_GAP = 0.01;

/* The power of 10 that makes two significant digits of a positive value whole; at least 1. */
static double two_digit_scale(double value) {
    return pow(10, fmax(0, 1 - floor(log10(value))));
}

double dpi_to_digits(double value, int digits) {
    double shift = digits - 1 - floor(log10(value));
    double scale = pow(10, fabs(shift));
    return shift >= 0 ? round(value * scale) / scale : round(value / scale) * scale;
}

static void sort_apart(const double *knobs, uint64_t count, double *sorted) {
    for (uint64_t i = 0; i < count; i++) {
        uint64_t place = i;
        for (; place > 0 && sorted[place - 1] > knobs[i]; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = knobs[i];
    }
    for (uint64_t i = 1; i < count; i++) {
        sorted[i] = fmax(sorted[i], sorted[i - 1] + LEAST_GAP);
    }
}

/* Two terms with one lag, or one decay, merge. Rounding to `scale` keeps their sum short. */
static void add_term(dpamp_strategy *strategy, double key, double weight, double scale) {
    uint64_t place = 0;
    while (place < strategy->terms && strategy->values[2 * place] != key) {
        place++;
    }
    if (place < strategy->terms) {
        weight += strategy->values[2 * place + 1];
    } else {
        strategy->terms++;
    }
    strategy->values[2 * place] = key;
    strategy->values[2 * place + 1] = scale > 0 ? round(weight * scale) / scale : weight;
}

/* The column C^-1 1 of taps is a staircase, which should follow 1 / sqrt(t). The first knobs are
 * -log of its stairs, and the others the logarithms of the lags after the first, which is 1. */
static unsigned start_taps(uint64_t terms, double span, double *knobs) {
    double stride = log(span) / (double)terms;
    for (uint64_t k = 0; k < terms; k++) {
        knobs[k] = 0.45 * (double)(k + 1) * stride;
        knobs[terms + k] = (double)(k + 1) * stride;
    }
    return (unsigned)(2 * terms - 1);
}

static void write_taps(uint64_t terms, const double *knobs, bool is_typed, dpamp_strategy *taps) {
    double depths[DPI_MOST_TUNED_TERMS];
    double log_lags[DPI_MOST_TUNED_TERMS] = {0};
    sort_apart(knobs, terms, depths);
    sort_apart(knobs + terms, terms - 1, log_lags + 1);
    double above = 1;
    for (uint64_t k = 0; k < terms; k++) {
        double stair = exp(-depths[k]);
        double lag = fmin(exp(log_lags[k]), (double)DPI_MAX_UNBANDED_STEPS - 1);
        if (is_typed) {
            double scale = two_digit_scale(stair);
            stair = round(stair * scale) / scale;
            if (stair < above) {
                add_term(taps, dpi_to_digits(round(lag), 2), above - stair, scale);
            }
        } else {
            double share = lag - floor(lag);
            add_term(taps, floor(lag), (1 - share) * (above - stair), 0);
            add_term(taps, floor(lag) + 1, share * (above - stair), 0);
        }
        above = stair;
    }
}

/* The shortest lag comes last, since it must wait for the step before. */
static void multiply_taps(const dpamp_strategy *taps, uint64_t steps, double *series) {
    uint64_t lags[DPI_MOST_KNOBS];
    uint64_t reached = 0;
    for (uint64_t t = 0; t < steps; t++) {
        if (reached < taps->terms && dpi_tap_lag(taps, reached) == t) {
            lags[reached++] = t;
        }
        double sum = series[t];
        for (uint64_t k = reached; k-- > 0;) {
            sum += dpi_tap_weight(taps, k) * series[t - lags[k]];
        }
        series[t] = sum;
    }
}

/* The generating function of c is a product of (1 - zero x) / (1 - decay x). The knobs are the
 * logarithms of the time constants of all those, and in order they are zeros and decays in turn. */
static unsigned start_buffers(uint64_t terms, double span, double *knobs) {
    for (uint64_t i = 0; i < 2 * terms; i++) {
        knobs[i] = log(span) * ((double)i + 0.3) / (double)(2 * terms);
    }
    return (unsigned)(2 * terms);
}

/* The scales come from partial fractions, and are positive because the zeros lie between. */
static void write_buffers(uint64_t terms, const double *knobs, bool is_typed,
                          dpamp_strategy *buffers) {
    double shortfalls[DPI_MOST_KNOBS] = {0}; /* from 1 */
    sort_apart(knobs, 2 * terms, shortfalls);
    for (uint64_t i = 0; i < 2 * terms; i++) {
        shortfalls[i] = -expm1(-exp(-shortfalls[i]));
    }
    for (uint64_t j = 0; j < terms; j++) {
        double own = shortfalls[2 * j + 1];
        double weight = 1;
        for (uint64_t k = 0; k < terms; k++) {
            weight *= (shortfalls[2 * k] - own) / (k == j ? 1 : shortfalls[2 * k + 1] - own);
        }
        if (is_typed) {
            double scale = two_digit_scale(own);
            add_term(buffers, round((1 - own) * scale) / scale, weight, two_digit_scale(weight));
        } else {
            add_term(buffers, 1 - own, weight, 0);
        }
    }
}

static void multiply_buffers(const dpamp_strategy *buffers, uint64_t steps, double *series) {
    double states[DPI_MOST_TUNED_TERMS] = {0};
    for (uint64_t t = 0; t < steps; t++) {
        double input = series[t];
        double sum = input;
        for (uint64_t j = 0; j < buffers->terms; j++) {
            sum += dpi_buffer_scale(buffers, j) * states[j];
            states[j] = dpi_buffer_decay(buffers, j) * states[j] + input;
        }
        series[t] = sum;
    }
}

static const dpi_tuning TAPS = {
    .family = &dpi_family_taps,
    .least_knob = 0.01,
    .span_per_term = 3,
    .start = start_taps,
    .write = write_taps,
    .multiply = multiply_taps,
};

const dpi_tuning dpi_tuning_buffers = {
    .family = &dpi_family_buffers,
    .least_knob = -2,
    .span_per_term = 12,
    .start = start_buffers,
    .write = write_buffers,
    .multiply = multiply_buffers,
};

const dpi_tuning *const dpi_tunings[] = {&TAPS, &dpi_tuning_buffers, NULL};
