#include "run/statistic.h"

#include "base/limits.h"
#include "noise/noise.h"

#include <inttypes.h>
#include <math.h>

dpamp_status dpi_statistic_begin(dpi_statistic *statistic, uint64_t padded_count) {
    if (statistic->noise == NULL) {
        return DPAMP_OK;
    }
    DPI_TRY(dpamp_noise_next_step(statistic->noise, padded_count));
    statistic->total = 0;
    statistic->is_due = true;
    return DPAMP_OK;
}

/* Totals of multiples of 2^-24 are exact, in any order and over any ranks. */
void dpi_statistic_add(dpi_statistic *statistic, double value) {
    statistic->total += trunc(value * 0x1p24) * 0x1p-24;
}

dpamp_status dpi_statistic_check_total(const dpi_statistic *statistic, bool has_all_records,
                                       double total) {
    DPI_TRY(dpi_check_range("total", total, -(double)DPI_MAX_RECORDS, (double)DPI_MAX_RECORDS));
    if (statistic->noise == NULL) {
        return DPAMP_OK;
    }
    if (!statistic->is_due) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                        "the %s of step %" PRIu64 " has already been released", statistic->name,
                        dpi_noise_steps(statistic->noise) - 1);
    }
    if (has_all_records && total != statistic->total) {
        return DPI_FAIL(DPAMP_INVALID, "total",
                        "total must be this rank's own %s, since it has all the records: a record "
                        "that several ranks hold must be counted once",
                        statistic->name);
    }
    return DPAMP_OK;
}

dpamp_status dpi_statistic_release(dpi_statistic *statistic, double total, double *mean) {
    double value = statistic->weight * total;
    DPI_TRY(dpamp_noise_release_double(statistic->noise, statistic->coordinate, 1, &value, &value));
    statistic->is_due = false;
    *mean = value / statistic->weight;
    return DPAMP_OK;
}
