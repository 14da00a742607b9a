#include "account/count_pld.h"

#include <math.h>

/* Far below any delta that is accepted, however often it is composed. */
#define NEGLIGIBLE 1e-130

double dpi_analysed_mean(const dpi_count_law *law) {
    return fmin(law->mean, law->kind == DPAMP_DUMMIES_POISSON ? 1e8 : fmin(1e4 * law->shape, 1e8));
}

static double mass_above(const dpi_count_law *law, uint64_t count) {
    return exp(dpi_count_law_log_mass(law, count)) * (1 + 2e-12);
}

/* The ratio r is monotone, and tends to this. */
static double final_ratio(const dpi_count_law *law) {
    return law->kind == DPAMP_DUMMIES_POISSON ? INFINITY : 1 + law->shape / law->mean;
}

/* Each bounds a tail's larger mass by a geometric series, or is infinite if the terms still rise.
 */
static double tail_below(const dpi_count_law *law, uint64_t count) {
    double ratio = dpi_count_law_ratio(law, count);
    return ratio < 1 ? 1.01 * mass_above(law, count) * ratio / (1 - ratio) : INFINITY;
}

static double tail_above(const dpi_count_law *law, uint64_t count) {
    double ratio = fmin(dpi_count_law_ratio(law, count + 1), final_ratio(law));
    return ratio > 1 ? 1.01 * mass_above(law, count) * ratio / (ratio - 1) : INFINITY;
}

/* A tail is spread to the two ends of its range of losses. Where those are close, it need not be
 * negligible, only too light to add up. */
static bool may_end_at(const dpi_count_law *law, uint64_t count) {
    double final = log(final_ratio(law));
    bool is_narrow = fabs(log(dpi_count_law_ratio(law, count + 1)) / final - 1) < 0.1;
    return tail_above(law, count) < (is_narrow ? 1e-24 : NEGLIGIBLE);
}

dpamp_status dpi_count_pld(const dpi_count_law *law, dpamp_pld **pld) {
    if (law->kind == DPAMP_DUMMIES_NONE) {
        return dpamp_pld_guarantee(0, 1, pld);
    }
    dpi_count_law analysed = {law->kind, dpi_analysed_mean(law), law->shape};
    uint64_t stride = 1 + (uint64_t)sqrt(analysed.mean);
    uint64_t first = (uint64_t)analysed.mean;
    uint64_t last = first;
    while (first > 0 && tail_below(&analysed, first) > NEGLIGIBLE) {
        first -= first < stride ? first : stride;
    }
    while (!may_end_at(&analysed, last)) {
        last += stride;
    }

    dpamp_pld *counts = NULL;
    DPI_TRY(dpi_pld_create(DPI_PLD_ATOMS, (int64_t)(last - first) + 5, &counts));
    dpi_atom *atom = counts->atoms;
    double previous = first > 0 ? mass_above(&analysed, first - 1) : 0;
    for (uint64_t count = first; count <= last; count++) {
        double mass = mass_above(&analysed, count);
        *atom++ = (dpi_atom){log(dpi_count_law_ratio(&analysed, count)), fmax(mass, previous)};
        previous = mass;
    }
    double below = tail_below(&analysed, first);
    double above = tail_above(&analysed, last);
    *atom++ = (dpi_atom){-INFINITY, below};
    *atom++ = (dpi_atom){counts->atoms[0].loss, below};
    *atom++ = (dpi_atom){log(dpi_count_law_ratio(&analysed, last + 1)), above};
    *atom = (dpi_atom){log(final_ratio(&analysed)), above};
    return dpi_pld_seal(counts, pld);
}
