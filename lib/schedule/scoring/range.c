#include "schedule/scoring/range.h"

#include "base/limits.h"
#include "numeric/arithmetic.h"

enum {
    MOST_GAPS_WITH_TAIL = 8
};

/* A product of four gains could overflow from here on. */
static const double MOST_OVERLAP = 150;

static double overlap_at(dpi_overlaps overlaps, uint64_t lag) {
    return lag < overlaps.width ? overlaps.by_lag[lag] : 0;
}

/* An upper bound on exp(x) for a series of x. Far out, where they change slowly, the last bound
 * serves for as long as it is close. */
typedef struct gain_cache {
    double exponent;
    double gain;
} gain_cache;

static double gain_of(gain_cache *last, uint64_t lag, double x) {
    bool is_close = x <= last->exponent && x >= last->exponent - 1e-4 * fmin(x, 1) - 1e-12;
    if (!is_close || lag <= DPI_MAX_BANDS) {
        last->exponent = lag <= DPI_MAX_BANDS ? x : x + 5e-13;
        /* Rounded up by more than the subtractions of 1 can lose. */
        last->gain = exp(last->exponent) * (1 + 0x1p-50);
    }
    return last->gain;
}

/* All that the steps of two classes `apart` from each other gain together. */
static double class_overlap(uint64_t steps, uint64_t classes, dpi_overlaps overlaps,
                            uint64_t apart) {
    double total = 0;
    uint64_t pairs = steps / classes;
    for (uint64_t ahead = 0; pairs > 0 && ahead < overlaps.width + apart; ahead += classes) {
        total += (double)pairs-- * (overlap_at(overlaps, ahead + apart) +
                                    (ahead > 0 ? overlap_at(overlaps, ahead - apart) : 0));
    }
    return total;
}

/* For each d, exactly one class is either d after a given one or classes - d before it. Where the
 * overlaps fall with the distance, the class in the middle attains this. */
double dpi_periodic_log_range(uint64_t steps, uint64_t classes, dpi_overlaps overlaps) {
    const double own = class_overlap(steps, classes, overlaps, 0);
    const uint64_t met = dpi_smaller(classes / 2, overlaps.width - 1);
    double *larger = overlaps.scratch;
    double most = own;
    for (uint64_t d = 1; d <= met; d++) {
        larger[d] = fmax(class_overlap(steps, classes, overlaps, d),
                         class_overlap(steps, classes, overlaps, classes - d));
        most = larger[d] > most ? larger[d] : most;
    }
    /* Only a gain that could overflow is scaled, since gain_of judges x by its size. */
    const double shift = fmax(most - MOST_OVERLAP, 0);
    double total = exp(own - shift) + fmax((double)classes - 1 - 2 * (double)met, 0) * exp(-shift);
    gain_cache last = {.exponent = -INFINITY};
    for (uint64_t d = 1; d <= met; d++) {
        total += (2 * d < classes ? 2 : 1) * gain_of(&last, d, fmax(larger[d] - shift, 0));
    }
    return shift + log(total / (double)classes) + 4 * (double)classes * DPI_ROUND_OFF;
}

/* log E exp(x O), where O counts what two uniform k-subsets of n share. */
static double log_overlap_moment(uint64_t n, uint64_t k, double x) {
    double log_mass = -dpi_log_binomial((double)n, (double)k);
    double total = log_mass + x * (double)k;
    for (uint64_t missed = 1; missed <= k && missed <= n - k; missed++) {
        double ways = (double)(k - missed + 1) * (double)(n - k - missed + 1);
        log_mass += log(ways / (double)(missed * missed));
        total = dpi_log_add(total, log_mass + x * (double)(k - missed));
    }
    return total;
}

/* Classes d apart meet at the distances d + jb and b - d + jb, and Hoelder joins them all. At each,
 * the number of meetings is no more than what two subsets share. */
double dpi_class_log_range(const dpi_shape *shape, dpi_overlaps overlaps) {
    const uint64_t classes = shape->separation;
    if (shape->participations == 1) {
        return dpi_periodic_log_range(shape->steps, shape->steps, overlaps);
    }
    double total = -INFINITY;
    for (uint64_t d = 0; d < classes; d++) {
        double x = 0;
        for (uint64_t ahead = 0; ahead < overlaps.width; ahead += classes) {
            x += overlap_at(overlaps, ahead + d) + overlap_at(overlaps, ahead + classes - d);
        }
        total = dpi_log_add(total,
                            log_overlap_moment(shape->steps / classes, shape->participations, x));
    }
    return total - log((double)classes);
}

/* The gains at the distances below b, and the best from each distance on. Both are 1 past `count`.
 */
typedef struct near_gains {
    uint64_t count;
    const double *at;
    const double *best_from;
} near_gains;

static double gain_at(const near_gains *gains, const double *values, uint64_t distance) {
    return distance < gains->count ? values[distance] : 1;
}

/* A step at distances d and e from its neighbours in S' has the excess u_d + u_e + u_d u_e, where u
 * is a gain less 1, and belongs to the nearer one. In a gap of b or more the first two terms sum
 * to every u once, but for a step in the very middle. These are the others. */
static double gap_excess(const near_gains *gains, const double *values, uint64_t gap) {
    double sum = gap % 2 == 0 ? gain_at(gains, values, gap / 2) - 1 : 0;
    for (uint64_t d = gap < gains->count ? 1 : gap - gains->count + 1; 2 * d <= gap; d++) {
        sum += (values[d] - 1) * (values[gap - d] - 1);
    }
    return sum;
}

/* The most that one side of a point of S' can sum to. With the best gains, which never rise, a gap
 * bounds the gap that is wider by 2. So the search may stop anywhere, and often can at once. */
static double side_excess(const near_gains *gains, uint64_t separation, uint64_t most_gaps) {
    double most = 0;
    double wider = INFINITY;
    for (uint64_t gap = separation; wider > most && gap - separation < most_gaps; gap++) {
        most = fmax(most, gap_excess(gains, gains->at, gap));
        wider = fmax(gap_excess(gains, gains->best_from, gap + 1),
                     gap_excess(gains, gains->best_from, gap + 2));
    }
    double total = fmax(most, wider);
    for (uint64_t d = 1; d < gains->count; d++) {
        total += gains->at[d] - 1;
    }
    return total;
}

/* The same for the products of two steps, one on each side, which are at least b apart. */
static double pair_excess(const near_gains *gains, uint64_t separation) {
    double total = 0;
    double partners = 0;
    for (uint64_t d = 1; d < separation; d++) {
        double best_other =
            gain_at(gains, gains->best_from, 2 * d > separation ? d : separation - d);
        partners += gain_at(gains, gains->at, separation - d) * best_other - 1;
        total += (gain_at(gains, gains->at, d) * best_other - 1) * partners;
    }
    return total;
}

/* Sums, over j, the chance of holding j given steps times the coefficient a_j of z^j in
 * (1 + one z + two z^2)^n. By its derivative, j a_j = (n - j + 1) one a_{j-1} + (2n - j + 2) two
 * a_{j-2}, with no negative term up to j = n. */
static double log_expansion(dpi_inclusion inclusion, double one, double two) {
    double n = (double)inclusion.points;
    double previous[2] = {0, -INFINITY};
    double log_chance = log(inclusion.first);
    double total = 0;
    for (uint64_t held = 1; held <= inclusion.most; held++) {
        double j = (double)held;
        double coefficient = dpi_log_add(log((n - j + 1) * one / j) + previous[0],
                                         log((2 * n - j + 2) * two / j) + previous[1]);
        total = dpi_log_add(total, coefficient + log_chance);
        previous[1] = previous[0];
        previous[0] = coefficient;
        log_chance += log(inclusion.slots > held
                              ? (double)(inclusion.most - held) / ((double)inclusion.slots - j)
                              : inclusion.fixed);
    }
    return total;
}

/* What the pairs that are b or more apart can add. Of the points of S' that far from a step, the
 * j-th on either side is at least jb away. There are only K, so both sides have one up to K / 2.
 * The envelope never rises, so no less even a share is worse. */
static double far_overlap(uint64_t separation, uint64_t most, dpi_overlaps overlaps) {
    double envelope = 0;
    double total = 0;
    uint64_t places = separation > 0 ? (overlaps.width - 1) / separation : 0;
    for (; places > 0; places--) {
        uint64_t end = dpi_smaller((places + 1) * separation, overlaps.width);
        for (uint64_t lag = places * separation; lag < end; lag++) {
            envelope = overlaps.by_lag[lag] > envelope ? overlaps.by_lag[lag] : envelope;
        }
        total += 2 * places <= most ? 2 * envelope : 2 * places == most + 1 ? envelope : 0;
    }
    return (double)most * total;
}

double dpi_minsep_log_range(uint64_t separation, dpi_inclusion inclusion, dpi_overlaps overlaps) {
    const uint64_t count = dpi_smaller(separation, overlaps.width);
    double *at = overlaps.scratch;
    double *best_from = at + count;
    gain_cache last = {.exponent = -INFINITY};
    for (uint64_t d = 0; d < count; d++) {
        if (overlaps.by_lag[d] > MOST_OVERLAP) {
            return INFINITY;
        }
        at[d] = gain_of(&last, d, overlaps.by_lag[d]);
    }
    double best = 1;
    for (uint64_t d = count; d-- > 0;) {
        best_from[d] = best = at[d] > best ? at[d] : best;
    }
    const near_gains gains = {count, at, best_from};
    uint64_t most_gaps = overlaps.width > separation ? MOST_GAPS_WITH_TAIL : UINT64_MAX;
    double one = at[0] - 1 + 2 * side_excess(&gains, separation, most_gaps);
    return log_expansion(inclusion, one, pair_excess(&gains, separation)) +
           far_overlap(separation, inclusion.points, overlaps);
}
