#include "clip/sum_format.h"

#include "numeric/arithmetic.h"

/* Beside the least delta, 1e-100, this is nothing for any epsilon up to 100. */
#define NEGLIGIBLE_CHANCE 0x1p-500

/* A plan that does not bound its batches may have this many records in one. */
#define LEAST_CAPACITY 0x1p20

/* Truncation takes about 0.4 sqrt(parameters) units from a clipped gradient of normal numbers, and
 * less from a real one. With this many times sqrt(parameters) in its bound, that is 2.5%. */
#define LEAST_RESOLUTION 16

dpamp_status dpi_most_records(const dpamp_plan *plan, uint64_t records, uint64_t *most) {
    dpamp_plan without_dummies = *plan;
    without_dummies.records = records > 0 ? records : 1;
    without_dummies.dummies = (dpi_count_law){.kind = DPAMP_DUMMIES_NONE};
    dpamp_status status = dpamp_plan_largest_batch(&without_dummies, NEGLIGIBLE_CHANCE, most);
    if (status == DPAMP_OVER_LIMIT) {
        /* There are too many steps to look at each. */
        *most = records;
        return DPAMP_OK;
    }
    return status;
}

static double power_of_two_above(double value) {
    int exponent = 0;
    frexp(value, &exponent);
    return ldexp(1, exponent);
}

/* One record's whole numbers fit 32 bits, to which every instruction set can truncate. */
static dpi_sum_format wide_format(const dpamp_plan *plan, double records) {
    records = fmax(records, LEAST_CAPACITY);
    double unit = power_of_two_above(plan->clip_norm * fmax(records * 0x1p-53, 0x1p-30));
    return (dpi_sum_format){DPI_INT64, unit, .most_records = (uint64_t)records};
}

dpi_sum_format dpi_wide_sum_format(const dpamp_plan *plan) {
    double expected = (double)plan->records * plan->shape.rate;
    return wide_format(plan, plan->max_batch > 0 ? (double)plan->max_batch
                                                 : DPI_RECORDS_ALLOWANCE * expected);
}

dpamp_status dpi_choose_sum_format(const dpamp_plan *plan, double spread, dpi_sum_format *format) {
    if (plan->records == 0) {
        *format = dpi_wide_sum_format(plan);
        return DPAMP_OK;
    }
    uint64_t most = 0;
    DPI_TRY(dpi_most_records(plan, DPI_RECORDS_ALLOWANCE * plan->records, &most));
    *format = wide_format(plan, (double)most);
    format->planned_records = most;
    double unit = power_of_two_above(plan->clip_norm * fmax((double)most, 2) * 0x1p-31);
    if (spread >= LEAST_RESOLUTION * unit) {
        format->type = DPI_INT32;
        format->unit = unit;
    }
    return DPAMP_OK;
}
