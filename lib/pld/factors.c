#include "pld/factors.h"

#include "base/memory.h"
#include "pld/evaluate.h"

#include <math.h>

#define LEAST_TAIL 1e-140

/* The most variance that the sparse points of a tail may add, over that of the grid itself. */
#define SPARSE_SHARE 0.05

static double roundings_of(const dpi_factor *factor) {
    return factor->repeats * factor->pld->roundings;
}

dpamp_status dpi_factors_create(const dpamp_pld *pld, dpi_meter *meter, dpi_factors *factors) {
    const dpi_operand whole = {(dpamp_pld *)pld, 1};
    bool is_product = pld->kind == DPI_PLD_PRODUCT;
    const dpi_operand *operands = is_product ? pld->operands : &whole;
    int64_t count = is_product ? pld->count : 1;
    *factors = (dpi_factors){.meter = meter, .each = DPI_NEW(dpi_factor, count)};
    if (factors->each == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (; factors->count < count; factors->count++) {
        const dpi_operand *operand = &operands[factors->count];
        double share = fmin(operand->pld->spread, 1);
        dpi_factor *factor = &factors->each[factors->count];
        *factor = (dpi_factor){.pld = operand->pld,
                               .repeats = operand->amount,
                               .spread = operand->pld->spread,
                               .jump_shares = {share, share}};
        factors->repeats += factor->repeats;
        factors->roundings += roundings_of(factor);
        factors->joins += factor->pld->laws;
    }
    return DPAMP_OK;
}

void dpi_factors_release(dpi_factors *factors) {
    for (int64_t i = 0; i < factors->count; i++) {
        dpi_law_release(&factors->each[i].law);
    }
    dpi_free(factors->each);
    *factors = (dpi_factors){0};
}

dpamp_status dpi_factors_coarsen(dpi_factors *factors, double step) {
    const dpi_grid grid = {.meter = factors->meter,
                           .step = step,
                           .max_points = INT64_MAX,
                           .lowest = -INFINITY,
                           .highest = INFINITY};
    for (int64_t i = 0; i < factors->count; i++) {
        dpi_law *law = &factors->each[i].law;
        if (law->step != step) {
            dpi_law source = *law;
            *law = (dpi_law){0};
            dpamp_status status = dpi_law_regrid(&source, &grid, law);
            dpi_law_release(&source);
            DPI_TRY(status);
        }
    }
    return DPAMP_OK;
}

/* Rounds down to 4, 5, 6 or 7 times a power of two. */
static double round_step(double step) {
    int exponent = 0;
    double fraction = frexp(fmin(fmax(step, 1e-60), DPI_MAX_STEP), &exponent);
    return ldexp(floor(8 * fraction) / 8, exponent);
}

/* A factor's share of the variance goes with the root of its roundings, so that neither one that is
 * rarely used nor the common grid is much finer than it needs to be. */
dpamp_status dpi_factors_build(dpi_factors *factors, const dpi_resolution *wanted,
                               const bool directions[2]) {
    double shares = 0;
    double largest_share = 0;
    for (int64_t i = 0; i < factors->count; i++) {
        shares += sqrt(roundings_of(&factors->each[i]));
        largest_share = fmax(largest_share, sqrt(roundings_of(&factors->each[i])));
    }
    const double step = round_step(1.08 * sqrt(6 * wanted->variance / shares / largest_share));
    dpi_grid common = {.meter = factors->meter,
                       .step = step,
                       .max_points = wanted->law_points,
                       .lowest = -wanted->reach[DPAMP_DIRECTION_ADD],
                       .highest = wanted->reach[DPAMP_DIRECTION_REMOVE],
                       .tail = fmax(wanted->tail / factors->roundings, LEAST_TAIL)};
    for (int64_t i = 0; i < factors->count; i++) {
        dpi_factor *factor = &factors->each[i];
        dpi_grid own = common;
        double coarser = sqrt(largest_share / sqrt(roundings_of(factor)));
        own.step = ldexp(step, ilogb(fmin(coarser, DPI_MAX_STEP / step)));
        double jumps = dpi_jumps_within(wanted->epsilon) * coarser * coarser / factors->repeats;
        own.sparsity = sqrt(SPARSE_SHARE / (factor->spread + jumps));
        dpi_effort effort = {
            fmax(directions[0] * factor->jump_shares[0], directions[1] * factor->jump_shares[1]),
            wanted->inner_points};
        dpi_law_release(&factor->law);
        DPI_TRY(dpi_meter_report(common.meter, "privacy loss", (double)i / (double)factors->count));
        DPI_TRY(dpi_pld_evaluate(factor->pld, &own, &effort, &factor->law));
    }
    /* A law is moved to the common step whole, even where it passes the reach. */
    common.lowest = -INFINITY;
    common.highest = INFINITY;
    for (int64_t i = 0; i < factors->count; i++) {
        const dpi_law *law = &factors->each[i].law;
        common.step = dpi_grid_fit(&common, dpi_law_loss(law, 0), dpi_law_highest(law));
    }
    return dpi_factors_coarsen(factors, common.step);
}
