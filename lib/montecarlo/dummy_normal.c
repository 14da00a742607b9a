#include "montecarlo/dummy_normal.h"

#include "numeric/normal.h"

static const double FLOOR_SHARE = 1e-3;
static const uint64_t MOST_COUNTS = UINT64_C(1) << 22;

/* Covers the masses' errors of 1e-12, the rounding of MOST_COUNTS sums, the mass beyond the last
 * count, and the probits' errors. It also covers the shift's differences between machines. */
static const double MARGIN = 1e-8;

static double mass_at(const dpi_count_law *law, uint64_t count) {
    return exp(dpi_count_law_log_mass(law, count));
}

/* r never falls, so either tail lies under a geometric series. */
static double mass_below(const dpi_count_law *law, uint64_t count) {
    const double ratio = dpi_count_law_ratio(law, count - 1);
    return ratio < 1 - 1e-6 ? mass_at(law, count - 1) / (1 - ratio) * (1 + MARGIN) : 1;
}

static double mass_above(const dpi_count_law *law, uint64_t count) {
    const double ratio = dpi_count_law_ratio(law, count + 1);
    return ratio > 1 ? mass_at(law, count) / (ratio - 1) : 1;
}

/* The most, from 1 on, that a count lies below with no more than that chance. */
static uint64_t least_count(const dpi_count_law *law, double chance) {
    uint64_t low = 1;
    for (uint64_t high = (uint64_t)law->mean + 2; high - low > 1;) {
        const uint64_t middle = (low + high) / 2;
        *(mass_below(law, middle) <= chance ? &low : &high) = middle;
    }
    return low;
}

static double probit_gap(double larger, double smaller) {
    return dpi_probit(larger * (1 + MARGIN)) - dpi_probit(smaller * (1 - MARGIN));
}

/* The largest Phi^-1(a_j) - Phi^-1(b_j), where a_j sums D(i) over i from `first` to j, b_j sums
 * D(i - 1), and both are divided by the mass from `first` on. Past the median it works with 1 - a_j
 * and 1 - b_j, which keep their digits. A b_j of 1 or more asks for nothing. */
static double widest_gap(const dpi_count_law *law, uint64_t first, uint64_t last) {
    const double extra = mass_at(law, first - 1);
    double total = 0;
    for (uint64_t count = first; count <= last; count++) {
        total += mass_at(law, count);
    }
    double widest = 0;
    uint64_t middle = first;
    for (double below = 0; extra + below <= total / 2; middle++) {
        const double before = extra + below;
        below += mass_at(law, middle);
        widest = fmax(widest, probit_gap(below / total, before / total));
    }
    double above = 0;
    for (uint64_t count = last; count >= middle; count--) {
        const double from_here = above + mass_at(law, count);
        const double unreached = from_here - extra * (1 - MARGIN);
        if (unreached > above * (1 - 4 * MARGIN)) {
            widest = fmax(widest, probit_gap(unreached / total, above / total));
        }
        above = from_here;
    }
    return widest;
}

dpi_dummy_normal dpi_dummy_normal_of(const dpi_count_law *law, uint64_t steps, double delta) {
    const dpi_dummy_normal none = {.floor = 1};
    const bool has_rising_ratio = law->kind == DPAMP_DUMMIES_POISSON || law->shape >= 1;
    if (!has_rising_ratio) {
        return none;
    }
    const uint64_t first = least_count(law, FLOOR_SHARE * delta / (double)steps);
    const double floor = (double)steps * mass_below(law, first);
    if (floor > 0.5) {
        return none;
    }
    const double negligible = MARGIN / 100 * mass_at(law, first - 1);
    uint64_t last = (uint64_t)law->mean + 1;
    while (fmax(mass_at(law, last), mass_above(law, last)) > negligible) {
        last += 1 + (last - first) / 16;
        if (last - first > MOST_COUNTS) {
            return none;
        }
    }
    return (dpi_dummy_normal){widest_gap(law, first, last) + MARGIN, floor};
}
