#include "pld/operations.h"

#include "base/memory.h"
#include "pld/convolve_kernel.h"

#include <math.h>

dpamp_status dpi_law_subsample(const dpi_law *source, double rate, const dpi_grid *grid,
                               dpi_law *law) {
    double rest = 1 - rate;
    double lowest = source->zero_mass > grid->tail ? -INFINITY : dpi_law_loss(source, 0);
    double highest = dpi_dilute(dpi_law_highest(source), rate, rest);
    DPI_TRY(dpi_law_create(grid, dpi_dilute(lowest, rate, rest), highest, law));
    for (int64_t i = 0; i < source->count; i++) {
        DPI_TRY(dpi_meter_add(grid->meter, DPI_ATOM_COST));
        double loss = dpi_law_loss(source, i);
        double mass = loss > 0 ? source->masses[i] * (rate + rest * exp(-loss)) : source->masses[i];
        dpi_law_deposit(law, dpi_dilute(loss, rate, rest), mass);
    }
    dpi_law_deposit(law, log1p(-rate), source->zero_mass);
    law->infinite_mass += rate * source->infinite_mass;
    law->error = source->error;
    law->error.loss *= dpi_diluted_share(highest + source->error.loss, rate);
    law->error.variance *= rate * rate;
    dpi_law_charge_rounding(law, (double)source->count);
    return DPAMP_OK;
}

dpamp_status dpi_law_mix(const dpi_law sources[2], const double weights[2], const dpi_grid *grid,
                         dpi_law *law) {
    DPI_TRY(dpi_law_create(grid, fmin(dpi_law_loss(&sources[0], 0), dpi_law_loss(&sources[1], 0)),
                           fmax(dpi_law_highest(&sources[0]), dpi_law_highest(&sources[1])), law));
    for (int k = 0; k < 2; k++) {
        DPI_TRY(dpi_law_add(law, &sources[k], weights[k], grid->meter));
    }
    dpi_law_charge_arithmetic(law, (double)(sources[0].count + sources[1].count));
    return DPAMP_OK;
}

/* Fills the half of the product in which this direction's masses are the larger ones. */
static void convolve_half(const dpi_law *left, const dpi_law *right, dpamp_direction direction,
                          dpi_meter *meter, double *taps, double *values, dpi_law *law) {
    dpi_law_measure(left, direction, taps);
    dpi_law_measure(right, direction, values);
    int64_t from = direction == DPAMP_DIRECTION_REMOVE ? -law->first : 0;
    int64_t to = direction == DPAMP_DIRECTION_REMOVE ? law->count : -law->first;
    for (int64_t tap = 0; tap < left->count; tap += DPI_FILTER_TAPS) {
        int64_t length = left->count - tap < DPI_FILTER_TAPS ? left->count - tap : DPI_FILTER_TAPS;
        int64_t start = from > tap ? from : tap;
        int64_t end = tap + length + right->count - 1 < to ? tap + length + right->count - 1 : to;
        if (start < end &&
            dpi_meter_add(meter, DPI_JOIN_COST * (double)(length * (end - start))) == DPAMP_OK) {
            DPI_DISPATCH(meter->context->isa, dpi_convolve)
            (values + start - tap, taps + tap, length, end - start, law->masses + start);
        }
    }
}

dpamp_status dpi_law_multiply(const dpi_law *left, const dpi_law *right, const dpi_grid *grid,
                              dpi_law *law) {
    dpi_grid exact = {grid->meter, left->step, INT64_MAX, -INFINITY, INFINITY, grid->tail, 0};
    DPI_TRY(dpi_law_create(&exact, dpi_law_loss(left, 0) + dpi_law_loss(right, 0),
                           dpi_law_highest(left) + dpi_law_highest(right), law));
    double *taps = DPI_NEW(double, left->count + right->count + 2 * DPI_FILTER_TAPS);
    if (taps == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    double *values = taps + left->count + DPI_FILTER_TAPS;
    convolve_half(left, right, DPAMP_DIRECTION_REMOVE, grid->meter, taps, values, law);
    convolve_half(left, right, DPAMP_DIRECTION_ADD, grid->meter, taps, values, law);
    dpi_free(taps);

    /* 1 - (1 - a) (1 - b), which grows with each as long as the other is at most 1. */
    law->zero_mass = left->zero_mass + right->zero_mass * fmax(0, 1 - left->zero_mass);
    law->infinite_mass =
        left->infinite_mass + right->infinite_mass * fmax(0, 1 - left->infinite_mass);
    law->error = (dpi_law_error){
        left->error.mass + right->error.mass + ((double)left->count + 16) * DPI_ROUND_OFF,
        left->error.loss + right->error.loss,
        left->error.variance + right->error.variance,
        left->error.jump_variance + right->error.jump_variance,
    };
    return grid->meter->status;
}
