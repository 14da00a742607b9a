#include "strategy/gram.h"

#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "numeric/fft.h"

#include <math.h>
#include <string.h>

/* Covers the rounding of a few nested sums of at most `terms` non-negative products each. */
static double rounded_up(double sum, uint64_t terms) {
    return sum * (1 + 4 * (double)(terms + 4) * DPI_ROUND_OFF);
}

static void transform(dpi_fft *fft, const double *series, uint64_t count) {
    for (uint64_t i = 0; i < (uint64_t)fft->size; i++) {
        fft->signal[i] = i < count ? series[i] : 0;
    }
    dpi_fft_forward(fft);
}

static double norm_of(const double *series, uint64_t count) {
    double squares = 0;
    for (uint64_t i = 0; i < count; i++) {
        squares += series[i] * series[i];
    }
    return sqrt(squares);
}

/* An output is a mean of the products of two spectra. By Cauchy-Schwarz, each forward transform's
 * error moves it by at most dpi_fft_error times the product of the 2-norms, and so does the
 * inverse's, since that product bounds the mean size of its inputs. Passing through the Hartley
 * transform raises those by at most sqrt(2), and a fifth share covers the products' rounding. */
dpamp_status dpi_correlate_series(const double *left, uint64_t width, const double *right,
                                  uint64_t count, double *sums, double *excess) {
    width = dpi_smaller(width, count);
    int64_t size = dpi_fft_size((int64_t)(width + count));
    double error = 5 * dpi_fft_error(size) * norm_of(left, width) * norm_of(right, count);
    dpi_fft fft = {0};
    dpi_complex *products = DPI_NEW(dpi_complex, size / 2 + 1);
    dpamp_status status = products != NULL ? dpi_fft_prepare(&fft, size) : DPAMP_OUT_OF_MEMORY;
    if (status == DPAMP_OK) {
        transform(&fft, left, width);
        memcpy(products, fft.spectrum, (size_t)(size / 2 + 1) * sizeof *products);
        transform(&fft, right, count);
        for (int64_t k = 0; k <= size / 2; k++) {
            products[k] = dpi_complex_product((dpi_complex){products[k].re, -products[k].im},
                                              fft.spectrum[k]);
        }
        dpi_fft_inverse(&fft, products);
        for (uint64_t lag = 0; lag < count; lag++) {
            sums[lag] = fft.signal[lag] + error;
        }
    }
    if (excess != NULL) {
        *excess = 2 * error;
    }
    dpi_fft_release(&fft);
    dpi_free(products);
    return status;
}

dpamp_status dpi_gram_autocorrelation(const dpi_column *column, double *rho) {
    return dpi_correlate_series(column->entries, column->width, column->entries, column->width, rho,
                                NULL);
}

/* K - j pairs are j places apart in the schedule, and so at least jb steps. */
double dpi_gram_most_cross(const double *rho, uint64_t width, uint64_t separation, uint64_t most) {
    double envelope = 0;
    double total = 0;
    for (uint64_t lag = width; lag-- > separation;) {
        envelope = fmax(envelope, rho[lag]);
        uint64_t places = lag / separation;
        total += lag % separation == 0 && places < most ? (double)(most - places) * envelope : 0;
    }
    return rounded_up(total, width);
}

dpamp_status dpi_gram_separated_gain(const dpi_column *column, uint64_t separation, uint64_t most,
                                     double *gain) {
    double *rho = DPI_NEW(double, column->width);
    dpamp_status status = rho != NULL ? dpi_gram_autocorrelation(column, rho) : DPAMP_OUT_OF_MEMORY;
    if (status == DPAMP_OK) {
        double cross = dpi_gram_most_cross(rho, column->width, separation, most);
        *gain = rounded_up(1 + 2 * cross / fmax((double)most, 1), 0);
    }
    dpi_free(rho);
    return status;
}

/* |C| times the indicator of class 0, over the first `count` steps. A later class is class 0 of a
 * shorter run, so its sums are no larger. */
static double *class_mean(const dpi_column *column, uint64_t count, uint64_t classes) {
    double *mean = DPI_NEW(double, count);
    for (uint64_t t = 0; mean != NULL && t < count; t++) {
        mean[t] =
            (t < column->width ? column->entries[t] : 0) + (t >= classes ? mean[t - classes] : 0);
    }
    return mean;
}

/* From the width on, the mean repeats. Until then each period's share of the squared norm is at
 * least the one before, so the first few have no larger an average. */
dpamp_status dpi_gram_periodic_gain(const dpi_column *column, uint64_t steps, uint64_t period,
                                    double *gain) {
    uint64_t periods = steps / period;
    uint64_t rising = dpi_smaller(periods, column->width / period + 1);
    double *mean = class_mean(column, rising * period, period);
    if (mean == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    double start = norm_of(mean, rising * period);
    double last = norm_of(mean + (rising - 1) * period, period);
    dpi_free(mean);
    *gain = rounded_up((start * start + (double)(periods - rising) * last * last) / (double)periods,
                       rising * period);
    return DPAMP_OK;
}

/* A row that is a width from both ends of the run has the largest sum that any row can, so a longer
 * run adds nothing. */
dpamp_status dpi_gram_row_sum(const dpi_column *column, uint64_t steps, uint64_t classes,
                              double *gain) {
    uint64_t count = dpi_smaller(steps, 2 * column->width + classes);
    double *sums = class_mean(column, count, classes);
    dpamp_status status =
        sums != NULL ? dpi_correlate_series(column->entries, column->width, sums, count, sums, NULL)
                     : DPAMP_OUT_OF_MEMORY;
    double largest = 0;
    for (uint64_t t = 0; status == DPAMP_OK && t < count; t += classes) {
        largest = fmax(largest, sums[t]);
    }
    dpi_free(sums);
    *gain = rounded_up(largest, count);
    return status;
}
