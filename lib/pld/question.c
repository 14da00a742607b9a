#include "pld/question.h"

#include "numeric/directed.h"

/* Keeps exp(epsilon) finite. */
#define STEEPEST_TANGENT 700.0

double dpi_question_bound(dpi_question question, double epsilon, double delta) {
    switch (question.asked) {
    case DPI_ASK_EPSILON:
        return epsilon;
    case DPI_ASK_POWER:
        return fmin(dpi_above(exp(epsilon) * question.given + delta, 12), 1);
    case DPI_ASK_SWAPPED_POWER:
        return fmin(dpi_above(exp(-epsilon) * (question.given + delta) - expm1(-epsilon), 12), 1);
    default:
        return delta;
    }
}

/* Just under the highest loss, delta exceeds its floor by at least the top mass times
 * 1 - exp(epsilon - highest). */
static dpi_outright outright_epsilon(double delta, const dpi_extent *extent, double accuracy) {
    double room = delta - extent->infinite_mass + extent->spare_mass;
    if (room < 0) {
        bool is_doubtful = -room < 1e-9 * delta;
        return (dpi_outright){INFINITY, true,
                              is_doubtful ? "delta is within round-off of its floor" : NULL};
    }
    return (dpi_outright){extent->highest,
                          room == 0 || extent->highest == 0 ||
                              room <= -extent->top_mass * expm1(-accuracy / 2 * extent->highest),
                          NULL};
}

static dpi_outright outright_delta(double epsilon, const dpi_extent *extent, double accuracy) {
    double floor = extent->infinite_mass;
    if (epsilon >= extent->highest || floor == 1) {
        return (dpi_outright){floor, true, NULL};
    }
    double above = -expm1(epsilon - extent->highest);
    dpi_outright known = {fmin(dpi_above(floor + above, 4), 1), above <= accuracy / 2 * floor,
                          NULL};
    if (!known.is_final && epsilon > extent->highest * (1 - 1e-9)) {
        known.is_final = true;
        known.looseness = "epsilon is within round-off of the largest loss";
    }
    return known;
}

/* The best test at a rate below the top atom's flags nothing else that is finite. The other
 * direction's test, at a rate as near 1, clears nothing else. */
static dpi_outright outright_power(dpi_question question, const dpi_extent *extent) {
    double floor = extent->infinite_mass;
    if (question.asked == DPI_ASK_POWER && question.given == 0) {
        return (dpi_outright){floor, true, NULL};
    }
    bool is_on_top = question.asked == DPI_ASK_POWER
                         ? question.given <= extent->top_mass * exp(-extent->highest)
                         : 1 - question.given <= floor + extent->top_mass;
    return (dpi_outright){dpi_question_bound(question, extent->highest, floor),
                          is_on_top || question.given == 1 || extent->highest == 0, NULL};
}

dpi_outright dpi_question_outright(dpi_question question, const dpi_extent *extent,
                                   double accuracy) {
    switch (question.asked) {
    case DPI_ASK_EPSILON:
        return outright_epsilon(question.given, extent, accuracy);
    case DPI_ASK_POWER:
    case DPI_ASK_SWAPPED_POWER:
        return outright_power(question, extent);
    default:
        return outright_delta(question.given, extent, accuracy);
    }
}

/* The slope of delta at which the bound on the power stops falling. */
static double tangent_slope(dpi_question question, const dpi_reading *reading) {
    return question.asked == DPI_ASK_POWER ? exp(reading->epsilon) * question.given
                                           : 1 - question.given - reading->delta;
}

static bool is_past_tangent(dpi_question question, const dpi_profile *profile, double epsilon) {
    dpi_reading reading = dpi_profile_bound(profile, epsilon);
    return reading.slope <= tangent_slope(question, &reading);
}

/* Either bound falls and then rises, since delta is convex in exp(epsilon). */
static double find_tangent(dpi_question question, const dpi_profile *profile) {
    double low = fmax(0, profile->valid_from);
    if (is_past_tangent(question, profile, low)) {
        return low;
    }
    double high = low + 1;
    while (high < STEEPEST_TANGENT && !is_past_tangent(question, profile, high)) {
        high = fmin(4 * high, STEEPEST_TANGENT);
    }
    while (high - low > fmax(1e-3 * profile->step, 1e-12 * high)) {
        double middle = (low + high) / 2;
        *(is_past_tangent(question, profile, middle) ? &high : &low) = middle;
    }
    return high;
}

/* Rounding raises delta most at an atom, and so pushes a tangent off the atom that it truly
 * touches. The error is then that of the sharpest point nearby. */
static dpi_reading read_tangent(dpi_question question, const dpi_profile *profile,
                                double variance) {
    dpi_reading reading = dpi_profile_at(profile, find_tangent(question, profile), variance);
    for (int deviations = -2; deviations <= 2 && reading.slope > 0; deviations++) {
        double epsilon = reading.epsilon + deviations * sqrt(variance);
        if (deviations != 0 && epsilon > fmax(0, profile->valid_from)) {
            dpi_reading near = dpi_profile_at(profile, epsilon, variance);
            reading.sharpness =
                fmax(reading.sharpness, near.sharpness * fmin(near.slope / reading.slope, 1));
        }
    }
    return reading;
}

dpi_reading dpi_question_read(dpi_question question, const dpi_profile *profile, double variance) {
    if (question.asked == DPI_ASK_DELTA || question.asked == DPI_ASK_CURVE_DELTA) {
        return dpi_profile_at(profile, question.given, variance);
    }
    if (question.asked == DPI_ASK_EPSILON) {
        double epsilon = dpi_profile_epsilon(profile, question.given);
        return isinf(epsilon) ? (dpi_reading){.epsilon = epsilon, .delta = question.given}
                              : dpi_profile_at(profile, epsilon, variance);
    }
    dpi_reading reading = read_tangent(question, profile, variance);
    /* At a corner, it is the tangent that moves with the losses. */
    if (reading.epsilon > 0 && tangent_slope(question, &reading) > reading.slope) {
        double slope = tangent_slope(question, &reading);
        reading.sharpness += (slope - reading.slope) / (slope * profile->step);
        reading.slope = slope;
    }
    return reading;
}

double dpi_question_scale(dpi_question question, const dpi_reading *reading) {
    double along_epsilon = reading->epsilon * reading->slope;
    double bound = dpi_question_bound(question, reading->epsilon, reading->delta);
    switch (question.asked) {
    case DPI_ASK_EPSILON:
        return along_epsilon;
    case DPI_ASK_CURVE_DELTA:
        return fmax(along_epsilon, reading->delta);
    case DPI_ASK_SWAPPED_POWER:
        return bound * exp(fmin(reading->epsilon, STEEPEST_TANGENT));
    default:
        return bound;
    }
}
