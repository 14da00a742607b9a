/* The bins of single mechanisms. Each shift is rounded down. */
#include "audit/binned.h"
#include "numeric/arithmetic.h"
#include "numeric/normal.h"

/* Bounds the error in Phi(x), where x is an edge less `mean`: that of erfc, and of x itself. */
static double cumulative_error(double x, double mean) {
    double size = fmin(fabs(x), 40);
    return isinf(x) ? 0
                    : dpi_normal_below(x) * DPI_ROUND_OFF *
                          (8 + 4 * (size + fabs(mean)) * (fmax(-x, 0) + 1));
}

/* The chance that N(mean, 1) lies between two edges, from the nearer tail. */
static double chance_between(double from, double to, double mean, double *error) {
    double low = from > mean ? mean - to : from - mean;
    double high = from > mean ? mean - from : to - mean;
    double chance = dpi_normal_below(high) - dpi_normal_below(low);
    if (chance > 1e-300) {
        *error =
            fmax(*error, (cumulative_error(high, mean) + cumulative_error(low, mean)) / chance);
    }
    return fmax(chance, 0);
}

/* The binomial law, a record at a time. */
static void count_takers(dpi_shifts law, double *chances) {
    chances[0] = 1;
    for (int records = 1; records <= law.group; records++) {
        chances[records] = 0;
        for (int takers = records; takers > 0; takers--) {
            chances[takers] = chances[takers] * (1 - law.rate) + chances[takers - 1] * law.rate;
        }
        chances[0] *= 1 - law.rate;
    }
}

void dpi_binned_gaussian(dpi_binning binning, dpi_shifts law, dpi_binned *pair) {
    if (!(law.shift > 0 && law.rate > 0)) {
        dpi_binned_blank(pair);
        return;
    }
    double chances[DPI_MOST_BINNED_GROUP + 1];
    count_takers(law, chances);
    const double shift = law.shift * (1 - 16 * DPI_ROUND_OFF);
    const double reach = sqrt(-2 * log(binning.tail));
    const double last = law.group * shift + reach;
    const double first = law.is_opposed ? -last : -reach;
    double error = 0;
    double from = -INFINITY;
    for (int i = 0; i < binning.bins; i++) {
        double to =
            i + 1 < binning.bins ? first + (last - first) * (i + 1) / binning.bins : INFINITY;
        dpi_bin bin = {0, law.is_opposed ? 0 : chance_between(from, to, 0, &error)};
        for (int takers = 0; takers <= law.group; takers++) {
            bin.with += chances[takers] * chance_between(from, to, takers * shift, &error);
            if (law.is_opposed) {
                bin.without += chances[takers] * chance_between(from, to, -takers * shift, &error);
            }
        }
        pair->bins[i] = bin;
        from = to;
    }
    pair->count = binning.bins;
    pair->error = error + 8 * (law.group + 1) * DPI_ROUND_OFF;
}

/* The loss is constant outside the two means, and the cells between them are even. */
void dpi_binned_laplace(dpi_binning binning, double shift, dpi_binned *pair) {
    const int cells = binning.bins - 2;
    const double width = shift * (1 - 16 * DPI_ROUND_OFF) / cells;
    const double first_cell = -expm1(-width) / 2;
    pair->bins[0] = (dpi_bin){exp(-cells * width) / 2, 0.5};
    for (int i = 0; i < cells; i++) {
        pair->bins[1 + i] =
            (dpi_bin){first_cell * exp(-(cells - 1 - i) * width), first_cell * exp(-i * width)};
    }
    pair->bins[cells + 1] = (dpi_bin){0.5, pair->bins[0].with};
    pair->count = binning.bins;
    pair->error = (8 + 2 * shift) * DPI_ROUND_OFF;
}
