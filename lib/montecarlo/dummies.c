#include "montecarlo/dummies.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_WINDOW = 64,
    FEW_POWERS = 17
};

/* The tables of a wide law would be too large, and the powers of a sparse one's r would overflow.
 */
static uint64_t powers_for(const dpi_count_law *law) {
    const bool is_poisson = law->kind == DPAMP_DUMMIES_POISSON;
    const double variance = law->mean * (is_poisson ? 1 : 1 + law->mean / law->shape);
    return law->mean >= 1 && (is_poisson || law->shape >= 1) && variance <= 1e5
               ? DPI_MOST_DUMMY_POWERS
               : FEW_POWERS;
}

/* Under no power does this count have more than e^-60 of the mass, since every m_n is at least 1.
 */
static bool is_negligible(const dpi_count_law *law, uint64_t count) {
    double log_tilt = (double)(powers_for(law) - 1) * log(fmax(1, dpi_count_law_ratio(law, count)));
    return dpi_count_law_log_mass(law, count) + log_tilt < -60;
}

/* Each tilted law falls at least geometrically beyond the window, and has fallen by e^-40 within
 * it. So the mass left out is below 2^-57 for each count kept. */
static dpamp_status find_window(const dpi_count_law *law, uint64_t *first, uint64_t *window) {
    uint64_t low = (uint64_t)law->mean;
    uint64_t high = low + LEAST_WINDOW;
    while (high - low <= DPI_MAX_DUMMY_WINDOW && !is_negligible(law, high)) {
        high += 1 + (high - low) / 16;
    }
    while (low > 0 && high - low <= DPI_MAX_DUMMY_WINDOW && !is_negligible(law, low)) {
        uint64_t step = 1 + (high - low) / 16;
        low -= step < low ? step : low;
    }
    if (high - low > DPI_MAX_DUMMY_WINDOW) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "dummies",
                        "dummies is %g, a law spread over more than the %" PRIu64
                        " counts that Monte Carlo accounting covers; the method pld covers it",
                        law->mean, DPI_MAX_DUMMY_WINDOW);
    }
    *first = low;
    *window = high - low;
    return DPAMP_OK;
}

/* Returns the sum of the masses. */
static double tabulate(const double *masses, uint64_t window, double *cumulative,
                       uint32_t *guides) {
    double total = 0;
    for (uint64_t i = 0; i < window; i++) {
        cumulative[i] = total += masses[i];
    }
    for (uint64_t i = 0; i < window; i++) {
        cumulative[i] /= total;
    }
    uint32_t index = 0;
    for (uint64_t cell = 0; cell < DPI_DUMMY_GUIDES; cell++) {
        while (cumulative[index] <= (double)cell / DPI_DUMMY_GUIDES) {
            index++;
        }
        guides[cell] = index;
    }
    return total;
}

static void fill_tables(dpi_dummies *dummies, const dpi_count_law *law, uint64_t first,
                        double *masses) {
    uint64_t window = dummies->window;
    for (uint64_t i = 0; i < window; i++) {
        masses[i] = exp(dpi_count_law_log_mass(law, first + i));
        dummies->ratios[i] = dpi_count_law_ratio(law, first + i);
        if (dummies->ratios[i] > 0) {
            dummies->largest_log_ratio =
                fmax(dummies->largest_log_ratio, fabs(log(dummies->ratios[i])));
        }
    }
    double previous = 1;
    for (uint64_t power = 0; power < dummies->powers; power++) {
        double moment = tabulate(masses, window, dummies->cumulative + power * window,
                                 dummies->guides + power * DPI_DUMMY_GUIDES);
        if (power > 0) {
            dummies->moment_ratios[power - 1] = power == 1 ? 1 : moment / previous;
            dummies->log_moments[power] =
                dummies->log_moments[power - 1] + log(dummies->moment_ratios[power - 1]);
        }
        previous = moment;
        for (uint64_t i = 0; i < window; i++) {
            masses[i] *= dummies->ratios[i];
        }
    }
}

dpamp_status dpi_dummies_prepare(dpi_dummies *dummies, const dpamp_context *context,
                                 const dpi_count_law *law) {
    *dummies = (dpi_dummies){0};
    if (law->kind == DPAMP_DUMMIES_NONE) {
        return DPAMP_OK;
    }
    uint64_t first = 0;
    dummies->powers = powers_for(law);
    DPI_TRY(find_window(law, &first, &dummies->window));
    uint64_t entries = dummies->powers * dummies->window;
    uint64_t guides = dummies->powers * DPI_DUMMY_GUIDES;
    uint64_t bytes = (entries + 2 * dummies->window) * sizeof(double) + guides * sizeof(uint32_t);
    /* The other half of the limit is the workers'. */
    DPI_TRY(dpi_check_memory(context, "drawing the dummies' counts", 2 * (double)bytes));
    dummies->ratios = DPI_NEW(double, dummies->window);
    dummies->cumulative = DPI_NEW(double, entries);
    dummies->guides = DPI_NEW(uint32_t, guides);
    double *masses = DPI_NEW(double, dummies->window);
    bool allocated = dummies->ratios != NULL && dummies->cumulative != NULL &&
                     dummies->guides != NULL && masses != NULL;
    if (allocated) {
        fill_tables(dummies, law, first, masses);
    }
    dpi_free(masses);
    return allocated ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

void dpi_dummies_release(dpi_dummies *dummies) {
    dpi_free(dummies->ratios);
    dpi_free(dummies->cumulative);
    dpi_free(dummies->guides);
}

double dpi_dummies_growth(const dpi_dummies *dummies, uint64_t power) {
    double growth = 0;
    for (uint64_t n = 1; dummies->window > 0 && n <= power; n++) {
        growth = fmax(growth, log(dummies->moment_ratios[n]) / (double)n);
    }
    return growth;
}

/* The masses are right to 1e-12, and each count adds a rounding and the uniform's grain. */
double dpi_dummies_draw_error(const dpi_dummies *dummies) {
    return dummies->window > 0 ? 2e-12 + (double)dummies->window * 0x1p-50 : 0;
}
