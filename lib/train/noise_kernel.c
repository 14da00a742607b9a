#include "train/noise_kernel.h"

#include "train/vector.h"

/* Four rows a pass, so that the running values stay in registers for four terms. */
enum {
    ROWS_A_PASS = 4
};

static inline void subtract_rows(double *values, size_t count, const double *const *rows,
                                 const double *weights, int row_count) {
    size_t i = 0;
    for (; i + DPI_LANES <= count; i += DPI_LANES) {
        dpi_doubles rest = *(dpi_doubles *)(values + i);
#pragma GCC unroll 4
        for (int row = 0; row < row_count; row++) {
            rest -= weights[row] * *(const dpi_doubles *)(rows[row] + i);
        }
        *(dpi_doubles *)(values + i) = rest;
    }
    for (; i < count; i++) {
        for (int row = 0; row < row_count; row++) {
            values[i] -= weights[row] * rows[row][i];
        }
    }
}

/* y_t = (z_t - c_(b-1) y_(t-b+1) - ... - c_1 y_(t-1)) / c_0, in that order. */
void DPI_KERNEL(dpi_solve_row)(const dpamp_strategy *strategy, double *rows, size_t stride,
                               size_t oldest, double *normals, size_t count) {
    size_t lags = strategy->bands - 1;
    for (size_t done = 0; done < lags;) {
        int row_count = lags - done >= ROWS_A_PASS ? ROWS_A_PASS : 1;
        const double *pass[ROWS_A_PASS];
        double weights[ROWS_A_PASS];
        for (int row = 0; row < row_count; row++, done++) {
            pass[row] = rows + (oldest + done) % lags * stride;
            weights[row] = strategy->coefficients[lags - done];
        }
        if (row_count == ROWS_A_PASS) {
            subtract_rows(normals, count, pass, weights, ROWS_A_PASS);
        } else {
            subtract_rows(normals, count, pass, weights, 1);
        }
    }
    double diagonal = strategy->coefficients[0];
    double *newest = rows + oldest * stride;
    size_t i = 0;
    for (; i + DPI_LANES <= count; i += DPI_LANES) {
        *(dpi_doubles *)(newest + i) = *(dpi_doubles *)(normals + i) /= diagonal;
    }
    for (; i < count; i++) {
        newest[i] = normals[i] /= diagonal;
    }
}

void DPI_KERNEL(dpi_add_noise)(const double *sums, const double *noise, size_t count,
                               double deviation, double divisor, bool single, void *update) {
    size_t i = 0;
    for (; i + DPI_LANES <= count; i += DPI_LANES) {
        dpi_doubles value =
            (*(const dpi_doubles *)(sums + i) + deviation * *(const dpi_doubles *)(noise + i)) /
            divisor;
        if (single) {
            *(dpi_floats *)((float *)update + i) = __builtin_convertvector(value, dpi_floats);
        } else {
            *(dpi_doubles *)((double *)update + i) = value;
        }
    }
    for (; i < count; i++) {
        double value = (sums[i] + deviation * noise[i]) / divisor;
        if (single) {
            ((float *)update)[i] = (float)value;
        } else {
            ((double *)update)[i] = value;
        }
    }
}

/* Zero times a value is zero if the value is finite, and otherwise NaN. */
bool DPI_KERNEL(dpi_all_finite)(const double *values, size_t count) {
    dpi_doubles lanes = {0};
    double total = 0;
    size_t i = 0;
    for (; i + DPI_LANES <= count; i += DPI_LANES) {
        lanes += 0.0 * *(const dpi_doubles *)(values + i);
    }
    for (; i < count; i++) {
        total += 0.0 * values[i];
    }
    for (size_t lane = 0; lane < DPI_LANES; lane++) {
        total += lanes[lane];
    }
    return total == 0;
}
