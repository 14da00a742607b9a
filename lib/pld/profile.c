#include "pld/profile.h"

#include "base/memory.h"

#include <math.h>

/* Covers every mass that underflowed or was dropped as too small, however often it was composed. */
#define UNDERFLOW_FLOOR 1e-200

dpi_profile dpi_profile_over(const dpi_loss_sum *sum, int64_t first, int64_t count, double *deltas,
                             double *slopes) {
    return (dpi_profile){
        .step = sum->step,
        .first = first,
        .count = count,
        .deltas = deltas,
        .slopes = slopes,
        .valid_from = -INFINITY,
        .infinite_mass = sum->infinite_mass,
        .lost_mass = UNDERFLOW_FLOOR,
        .round_off = {-INFINITY, 0},
        .mass_error = sum->mass_error + (8 * (double)count + 16) * DPI_ROUND_OFF,
        .loss_error = sum->loss_error,
        .aliases = {{-INFINITY, 0}, {-INFINITY, 0}},
    };
}

dpamp_status dpi_profile_create(const dpi_loss_sum *sum, int64_t first, int64_t count,
                                dpi_profile *profile) {
    double *tables = DPI_NEW(double, 2 * count);
    if (tables == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    *profile = dpi_profile_over(sum, first, count, tables, tables + count);
    profile->owned = tables;
    return DPAMP_OK;
}

void dpi_profile_release(dpi_profile *profile) {
    dpi_free(profile->owned);
    *profile = (dpi_profile){0};
}

void dpi_profile_integrate(dpi_profile *profile) {
    double kept = exp(-profile->step);
    double gained = -expm1(-profile->step);
    double delta = 0;
    double slope = 0;
    for (int64_t i = profile->count - 1; i >= 0; i--) {
        delta += slope * gained;
        slope = slope * kept + profile->slopes[i];
        profile->deltas[i] = delta;
        profile->slopes[i] = slope;
    }
}

static double decay_at(dpi_decay decay, double epsilon) {
    return exp(decay.log_scale - decay.rate * epsilon);
}

dpi_reading dpi_profile_bound(const dpi_profile *profile, double epsilon) {
    /* The sum's losses may be too low by loss_error, and finding the cell rounds too. */
    double at = epsilon * (1 - 8 * DPI_ROUND_OFF) - profile->loss_error;
    double round_off = decay_at(profile->round_off, at);
    dpi_reading reading = {
        .epsilon = epsilon,
        .delta = profile->infinite_mass + profile->lost_mass + round_off,
        .slope = profile->round_off.rate * round_off,
        .slack = profile->lost_mass + round_off,
        .slack_slope = profile->round_off.rate * round_off,
    };
    double position = fmax(0, ceil(at / profile->step) - (double)profile->first);
    if (position < (double)profile->count) {
        int64_t i = (int64_t)position;
        double below = fmin(0, at - (double)(profile->first + i) * profile->step);
        reading.delta += profile->deltas[i] - profile->slopes[i] * expm1(below);
        reading.slope += profile->slopes[i] * exp(below);
    }
    double inflation = reading.delta * expm1(profile->mass_error);
    reading.arithmetic = inflation + reading.slope * profile->loss_error;
    reading.slack += reading.arithmetic;
    reading.delta += inflation;
    reading.delta = epsilon >= profile->valid_from && reading.delta < 1 ? reading.delta : 1;
    return reading;
}

/* Delta and its slope add up to the mass above epsilon. Outside the window nothing is known. */
double dpi_profile_mass_near(const dpi_profile *profile, double epsilon, double radius) {
    dpi_reading below = dpi_profile_bound(profile, epsilon - radius);
    dpi_reading above = dpi_profile_bound(profile, epsilon + radius);
    return below.delta < 1 ? fabs(below.delta + below.slope - above.delta - above.slope) : INFINITY;
}

/* Over as much of the interval as lies in the window, in whole steps. */
static double density_near(const dpi_profile *profile, double epsilon, double radius) {
    double inside = floor((epsilon - profile->valid_from) / profile->step) * profile->step;
    double below = fmax(fmin(radius, inside), 0);
    return (dpi_profile_bound(profile, epsilon - below).slope -
            dpi_profile_bound(profile, epsilon + radius).slope) /
           (below + radius);
}

/* Rounding with variance v adds v/2 times the loss's density to delta, but up to six times that for
 * an atom, which stands out from the density around it. The density is also taken to be at least
 * what it would be if delta fell exponentially. */
dpi_reading dpi_profile_at(const dpi_profile *profile, double epsilon, double variance) {
    dpi_reading reading = dpi_profile_bound(profile, epsilon);
    for (const dpi_decay *alias = profile->aliases; alias < profile->aliases + 2; alias++) {
        double wrapped = decay_at(*alias, epsilon);
        reading.slack += wrapped;
        reading.slack_slope += alias->rate * wrapped;
    }
    reading.sharpness = 1;
    if (reading.slope > 0) {
        /* A whole number of steps, so that a smooth law shows no lumps. */
        double reach = fmin(2 * sqrt(variance), 0.1 * reading.delta / reading.slope);
        double radius = profile->step * fmax(1, round(reach / profile->step));
        double density = density_near(profile, epsilon, radius);
        double lump = fmax(0, density - density_near(profile, epsilon, 6 * radius));
        reading.sharpness +=
            fmax((density + 6 * lump) / reading.slope, reading.slope / reading.delta);
    }
    return reading;
}

double dpi_profile_epsilon(const dpi_profile *profile, double delta) {
    double low = fmax(0, profile->valid_from);
    if (dpi_profile_bound(profile, low).delta <= delta) {
        return low;
    }
    double high = low + profile->step;
    while (dpi_profile_bound(profile, high).delta > delta) {
        if (high > 1e20) {
            return INFINITY;
        }
        high *= 4;
    }
    while (high - low > 1e-12 * high) {
        double middle = (low + high) / 2;
        *(dpi_profile_bound(profile, middle).delta > delta ? &low : &high) = middle;
    }
    return high;
}
