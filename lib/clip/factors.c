#include "clip/factors.h"

#include <float.h>
#include <math.h>

/* Covers a norm that is short by 2^-22, a factor and a product that are each rounded to a float by
 * 2^-24, and the few roundings in double precision here. */
#define FLOAT_ROOM (1 - 0x1p-21)

/* Adding n vectors of norm at most B in double precision, in any order, errs by at most n 2^-52
 * times n B, and rounding the sum to a float by 2^-24 n B. Both neighbouring sums err, so they
 * differ by at most B (1 + margin). */
double dpi_less_margin(const dpi_clipper *clipper, double bound) {
    double records = (double)clipper->format.most_records;
    double margin = 2 * (records * records * DBL_EPSILON + DPI_FLOAT_SUM_RECORDS * 0x1p-24);
    return bound / (1 + margin);
}

double dpi_statistics_share(const dpamp_plan *plan) {
    return plan->clipping.adaptation.vote_share + (plan->loss_bound > 0 ? DPI_LOSS_SHARE : 0);
}

/* Of the squared clip norm. Statistics take their share out of the shared half, if there is one. */
static double share_of(const dpamp_plan *plan, int half) {
    double shared = plan->split.shared_fraction;
    double taken = dpi_statistics_share(plan);
    if (shared == 0) {
        return half == DPI_SHARED_HALF ? 0 : 1 - taken;
    }
    return half == DPI_SHARED_HALF ? shared - taken : 1 - shared;
}

/* A half's bound is shared out among the groups that have coordinates in it. */
static void bound_half(dpi_clipper *clipper, const dpamp_plan *plan, int half) {
    double squared_weights = 0;
    for (size_t i = half; i < clipper->cell_count; i += DPI_HALVES) {
        double weight = dpamp_plan_clip_group_weight(plan, i / DPI_HALVES);
        squared_weights += clipper->cells[i].size > 0 ? weight * weight : 0;
    }
    double bound = plan->clip_norm * sqrt(share_of(plan, half));
    for (size_t i = half; i < clipper->cell_count; i += DPI_HALVES) {
        double weight = dpamp_plan_clip_group_weight(plan, i / DPI_HALVES);
        if (clipper->cells[i].size > 0) {
            clipper->cells[i].bound = bound * weight / sqrt(squared_weights);
        }
    }
}

void dpi_clipper_start(dpi_clipper *clipper, const dpamp_plan *plan, dpi_isa isa) {
    clipper->isa = isa;
    clipper->stability = plan->clipping.stability;
    clipper->gain = 1;
    clipper->threads = 1;
    for (size_t i = 0; i < clipper->layout.span_count; i++) {
        const dpi_span *span = &clipper->layout.spans[i];
        clipper->cells[span->cell].size += span->range.count;
    }
    bound_half(clipper, plan, DPI_SHARED_HALF);
    bound_half(clipper, plan, DPI_OWN_HALF);
}

/* Either way, the factor times the norm is at most `room`. */
static double factor_within(const dpi_clipper *clipper, const dpi_cell *cell, double room) {
    if (clipper->stability > 0) {
        return room / (cell->norm + clipper->stability * cell->scale);
    }
    return fmin(clipper->gain / cell->scale, room / cell->norm);
}

/* A subnormal product could have been rounded up by much of itself. */
static double unscaled_factor(const dpi_clipper *clipper, const dpi_cell *cell, double room) {
    double factor = factor_within(clipper, cell, room) * cell->scale;
    return factor >= DBL_MIN ? factor : 0;
}

typedef struct number_format {
    int digits;
    double least; /* subnormal */
    double largest;
} number_format;

static const number_format formats[] = {
    [DPI_DOUBLE] = {DBL_MANT_DIG, DBL_TRUE_MIN, DBL_MAX},
    [DPI_FLOAT] = {FLT_MANT_DIG, FLT_TRUE_MIN, FLT_MAX},
    [DPI_BFLOAT16] = {8, 0x1p-133, 0x1.fep127},
    [DPI_HALF] = {11, 0x1p-24, 0x1.ffcp15},
};

static double rounded_down(double value, const number_format *format) {
    int exponent = 0;
    frexp(value, &exponent);
    double last_place = fmax(ldexp(1, exponent - format->digits), format->least);
    return fmin(floor(value / last_place) * last_place, format->largest);
}

void dpi_set_factors(dpi_clipper *clipper, bool counts) {
    static const number_format any_size = {FLT_MANT_DIG, DBL_MIN, DBL_MAX};
    for (dpi_cell *cell = clipper->cells; cell != clipper->cells + clipper->cell_count; cell++) {
        double factor = factor_within(clipper, cell, cell->bound * FLOAT_ROOM);
        cell->factor = counts ? rounded_down(factor / clipper->format.unit, &any_size) : 0;
    }
}

float dpi_whole_factor(const dpi_clipper *clipper, size_t cell) {
    const dpi_cell *measured = &clipper->cells[cell];
    return (float)rounded_down(measured->factor * measured->scale, &formats[DPI_FLOAT]);
}

/* Rounding to the nearest makes a product x at most x (1 + 2^-digits) + least / 2, which over n
 * coordinates adds sqrt(n) least / 2 to the norm. It also never more than doubles x, which serves
 * for a bound that is small beside that. No product may overflow. */
double dpi_host_factor(const dpi_clipper *clipper, size_t cell, dpi_number_type type) {
    const number_format *format = &formats[type];
    const dpi_cell *measured = &clipper->cells[cell];
    double underflow = sqrt((double)measured->size) * format->least / 2;
    double bound = dpi_less_margin(clipper, measured->bound);
    double room = fmin(fmax(bound - underflow, bound / 2), format->largest);
    room *= FLOAT_ROOM / (1 + ldexp(1, -format->digits));
    return rounded_down(unscaled_factor(clipper, measured, room), format);
}

/* A subnormal float would be rounded by more than FLOAT_ROOM covers, and becomes 0. */
double dpi_float_factor(const dpi_clipper *clipper, size_t cell) {
    const dpi_cell *measured = &clipper->cells[cell];
    double room = dpi_less_margin(clipper, measured->bound) * FLOAT_ROOM;
    double factor = unscaled_factor(clipper, measured, room);
    return factor >= FLT_MIN ? (float)fmin(factor, FLT_MAX) : 0;
}

double dpi_whole_norm(const dpi_clipper *clipper) {
    double squares = 0;
    for (size_t i = 0; i < clipper->cell_count; i++) {
        const dpi_cell *cell = &clipper->cells[i];
        double norm = cell->size > 0 ? cell->norm / cell->scale : 0;
        squares += norm * norm;
    }
    return sqrt(squares);
}
