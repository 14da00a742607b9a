#include "pld/law.h"

#include "base/memory.h"
#include "numeric/directed.h"
#include "pld/elementary.h"

#include <math.h>
#include <string.h>

#define ADDED_AT_ONCE 4096

double dpi_dilute(double loss, double share, double rest) {
    if (rest == 0) {
        return loss;
    }
    if (loss > 500) {
        return loss + log(share + rest * exp(-loss));
    }
    double change = share * dpi_expm1(loss);
    return change > -0.5 ? dpi_log1p(change) : log(rest + share * exp(loss));
}

double dpi_diluted_share(double diluted, double share) {
    return share - (1 - share) * expm1(-diluted);
}

static double grid_bottom(const dpi_grid *grid, double lowest) {
    return fmin(0, fmax(lowest, grid->lowest));
}

static double grid_top(const dpi_grid *grid, double highest) {
    return fmax(0, fmin(highest, grid->highest));
}

double dpi_grid_fit(const dpi_grid *grid, double lowest, double highest) {
    double width = grid_top(grid, highest) - grid_bottom(grid, lowest);
    double step = grid->step;
    while (width > step * (double)(grid->max_points - 3) && 2 * step <= DPI_MAX_STEP) {
        step *= 2;
    }
    return step;
}

dpamp_status dpi_law_create(const dpi_grid *grid, double lowest, double highest, dpi_law *law) {
    double step = dpi_grid_fit(grid, lowest, highest);
    int64_t first = (int64_t)floor(grid_bottom(grid, lowest) / step);
    int64_t last = (int64_t)ceil(grid_top(grid, highest) / step);
    *law = (dpi_law){.step = step, .first = first, .count = last - first + 1};
    DPI_TRY(dpi_check_memory(grid->meter->context, "a privacy loss grid", 32 * (double)law->count));
    law->masses = DPI_NEW(double, law->count);
    return law->masses != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

void dpi_law_release(dpi_law *law) {
    dpi_free(law->masses);
    *law = (dpi_law){0};
}

/* The rounding rule, for an atom that lies `past` the inner end of a cell. */
static void split(double mass, double past, double width, double *inner, double *outer) {
    double outer_share = dpi_expm1(-past) / dpi_expm1(-width);
    /* In a narrow cell, the subtraction's error is a tiny move of the loss, which is charged. */
    double inner_share = width < 1 ? fabs(1 - outer_share) : expm1(width - past) / expm1(width);
    *inner += mass * inner_share;
    *outer += mass * outer_share;
}

/* Swapping P and Q mirrors the loss, so the shares depend only on its size. */
void dpi_law_deposit(dpi_law *law, double loss, double mass) {
    if (mass == 0) {
        return;
    }
    double *origin = law->masses - law->first;
    int64_t outwards = loss < 0 ? -1 : 1;
    int64_t end = loss < 0 ? -law->first : law->first + law->count - 1;
    double size = fabs(loss);
    double beyond = size - (double)end * law->step;
    if (beyond >= 0) {
        /* Covers the loss's error past the grid's end, which dpi_law_charge_arithmetic does not. */
        origin[outwards * end] += mass * exp(-dpi_below(beyond, 13));
        *(loss < 0 ? &law->zero_mass : &law->infinite_mass) -= mass * expm1(-beyond);
        return;
    }
    int64_t inner = (int64_t)(size / law->step);
    inner -= (double)inner * law->step > size;
    double past = size - (double)inner * law->step;
    if (past == 0) {
        origin[outwards * inner] += mass;
        return;
    }
    split(mass, past, law->step, &origin[outwards * inner], &origin[outwards * (inner + 1)]);
}

void dpi_law_deposit_between(dpi_law *law, double loss, double mass, int64_t from, int64_t to) {
    int64_t outwards = loss < 0 ? -1 : 1;
    int64_t end = loss < 0 ? -law->first : law->first + law->count - 1;
    double past = fabs(loss) - (double)from * law->step;
    double width = (double)(to - from) * law->step;
    if (to - from > 1 && to <= end && past >= 0 && past < width) {
        double *origin = law->masses - law->first;
        split(mass, past, width, &origin[outwards * from], &origin[outwards * to]);
    } else {
        dpi_law_deposit(law, loss, mass);
    }
}

void dpi_law_charge_arithmetic(dpi_law *law, double terms) {
    /* A point's smaller mass follows from its loss, so moving the loss also scales that mass. */
    double moved = 16 * DPI_ROUND_OFF * (double)law->count * law->step;
    law->error.mass += (terms + 32) * DPI_ROUND_OFF + moved;
    law->error.loss += moved;
}

/* The mean of x (1 - x) across a cell is 1/6. */
static double rounding_variance(const dpi_law *law) {
    return law->step * law->step / 6;
}

void dpi_law_charge_rounding(dpi_law *law, double terms) {
    double variance = rounding_variance(law);
    law->error.variance += variance;
    law->error.jump_variance += variance;
    dpi_law_charge_arithmetic(law, terms);
}

/* Folds points into their inner neighbours, one by one, and returns how many. */
static int64_t fold_end(double *end, int64_t inwards, int64_t points, double step, double tail,
                        double *outer_mass) {
    double kept = exp(-step);
    double lost = -expm1(-step);
    double passed = 0;
    double carried = 0;
    double given_up = 0;
    int64_t folded = 0;
    for (; folded < points && passed + end[inwards * folded] <= tail; folded++) {
        passed += end[inwards * folded];
        carried += end[inwards * folded];
        given_up += carried * lost;
        carried *= kept;
    }
    /* Rounded up, so that the length of this loop stays out of the law's relative error. */
    end[inwards * folded] += dpi_above(carried, 8 * (double)folded);
    *outer_mass += dpi_above(given_up, 8 * (double)folded);
    return folded;
}

void dpi_law_trim(dpi_law *law, double tail) {
    int64_t above = fold_end(law->masses + law->count - 1, -1, law->first + law->count - 1,
                             law->step, tail, &law->infinite_mass);
    int64_t below = fold_end(law->masses, 1, -law->first, law->step, tail, &law->zero_mass);
    law->first += below;
    law->count -= below + above;
    memmove(law->masses, law->masses + below, (size_t)law->count * sizeof *law->masses);
}

/* Most points of most sources are points of the law too, and need only be added. */
dpamp_status dpi_law_add(dpi_law *law, const dpi_law *source, double weight, dpi_meter *meter) {
    int64_t stride = (int64_t)fmin(source->step / law->step, 0x1p24);
    bool is_aligned = (double)stride * law->step == source->step;
    for (int64_t start = 0; start < source->count; start += ADDED_AT_ONCE) {
        int64_t end = start + ADDED_AT_ONCE < source->count ? start + ADDED_AT_ONCE : source->count;
        DPI_TRY(dpi_meter_add(meter, (is_aligned ? 1 : DPI_ATOM_COST / 2) * (double)(end - start)));
        for (int64_t i = start; i < end; i++) {
            int64_t position = (source->first + i) * stride - law->first;
            if (is_aligned && position >= 0 && position < law->count) {
                law->masses[position] += weight * source->masses[i];
            } else {
                dpi_law_deposit(law, dpi_law_loss(source, i), weight * source->masses[i]);
            }
        }
    }
    law->zero_mass += weight * source->zero_mass;
    law->infinite_mass += weight * source->infinite_mass;
    double variance = law->step > source->step ? rounding_variance(law) : 0;
    law->error = (dpi_law_error){
        fmax(law->error.mass, source->error.mass), fmax(law->error.loss, source->error.loss),
        fmax(law->error.variance, source->error.variance + variance),
        fmax(law->error.jump_variance, source->error.jump_variance + variance)};
    return DPAMP_OK;
}

dpamp_status dpi_law_regrid(const dpi_law *source, const dpi_grid *grid, dpi_law *law) {
    DPI_TRY(dpi_law_create(grid, dpi_law_loss(source, 0), dpi_law_highest(source), law));
    DPI_TRY(dpi_law_add(law, source, 1, grid->meter));
    dpi_law_charge_arithmetic(law, (double)source->count);
    return DPAMP_OK;
}

void dpi_law_measure(const dpi_law *law, dpamp_direction direction, double *masses) {
    double sign = direction == DPAMP_DIRECTION_REMOVE ? 1 : -1;
    for (int64_t i = 0; i < law->count; i++) {
        double loss = sign * dpi_law_loss(law, i);
        masses[i] = loss < 0 && law->masses[i] > 0 ? law->masses[i] * exp(loss) : law->masses[i];
    }
}
