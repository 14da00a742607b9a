#include "noise/exact.h"

#include "base/memory.h"
#include "noise/draws.h"
#include "noise/kind.h"
#include "noise/tier2.h"
#include "plan/plan.h"

#include <dpamp/noise.h>
#include <inttypes.h>

enum {
    GRID_BITS = 10
};

/* In cells. Twice this is the share of coordinates that need tier 3, which is a thousand times
 * slower, and slower again by the steps that it replays. */
static const double most_tier2_error = 0x1p-16;

/* Covers the terms of second order, the rounding of tier 1's bound in up to 513 steps, and the
 * roundings in double precision after it. */
static const double tier1_margin = 1.001;

double dpi_grid(double sigma, double clip_norm) {
    return ldexp(1, ilogb(sigma * clip_norm) - GRID_BITS);
}

double dpamp_plan_grid(const dpamp_plan *plan) {
    DPI_STANDARD_ARITHMETIC;
    bool has_grid = plan != NULL && plan->release == DPAMP_RELEASE_EXACT && plan->sigma > 0;
    return has_grid ? dpi_grid(plan->sigma, plan->clip_norm) : 0;
}

/* Draw k is rounded in the product of its radius and direction, in its weight and the product with
 * it, and in k + 1 additions. Draw 0 has the weight 1, and alone it is added to 0. */
static void list_draws(const dpamp_strategy *strategy, uint64_t count, dpi_draw *draws) {
    for (uint64_t k = 0; k < count; k++) {
        double roundings = k > 0 ? (double)k + 4 : count > 1 ? 2 : 1;
        double weight = dpi_draw_weight(strategy, k);
        double error =
            DPI_TIER1_RADIUS_ERROR + DPI_TIER1_DIRECTION_ERROR + roundings * DPI_SINGLE_ROUND_OFF;
        draws[k] = (dpi_draw){dpi_draw_lag(strategy, k), weight, (float)weight,
                              (float)(tier1_margin * fabs(weight) * error)};
    }
}

static dpamp_status prepare_tier1(const dpamp_strategy *strategy, dpi_exact *exact) {
    uint64_t count = strategy->family->draws(strategy->terms);
    exact->draws = DPI_NEW(dpi_draw, count);
    if (exact->draws == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    list_draws(strategy, count, exact->draws);
    exact->tier1_floor = (float)(tier1_margin * DPI_TIER1_RADIUS_FLOOR * exact->gains.normals);
    return DPAMP_OK;
}

static dpamp_status prepare_tier2(const dpi_noise_source *source, const dpamp_plan *plan,
                                  dpi_exact *exact) {
    uint64_t steps = dpamp_plan_steps(plan);
    DPI_TRY(source->kind->find_gains(source->strategy, steps, &exact->gains));
    exact->tier2_error =
        dpi_noise_error(exact->gains, DPI_TIER2_ERROR, DPI_TIER2_SIZE, DPI_ROUND_OFF);
    if (!(ldexp(exact->tier2_error * plan->noise_scale, GRID_BITS + 1) <= most_tier2_error)) {
        return DPI_FAIL(
            DPAMP_UNSUPPORTED, "release",
            "release cannot be exact with these %s: over %" PRIu64
            " steps their noise grows too fast, or decays too slowly, for its rounding "
            "errors to be bounded. Choose other noise, or name the float release, whose "
            "last bits can reveal the sum",
            source->strategy->family->name, steps);
    }
    return DPAMP_OK;
}

static dpamp_status prepare_tier3(const dpi_noise_source *source, dpi_exact *exact) {
    if (!mpfr_buildopt_tls_p()) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "release",
                        "release cannot be exact: MPFR was built without support for threads");
    }
    size_t bytes = dpi_tier3_bytes(source->strategy);
    DPI_TRY(dpi_check_memory(&source->context, "the exact release's workspace",
                             (double)source->context.threads * (double)bytes));
    exact->tier3_first_words = DPI_TIER3_FIRST_WORDS;
    exact->tier3_rooms = dpi_allocate(source->context.threads, bytes);
    return exact->tier3_rooms != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

dpamp_status dpi_exact_prepare(const dpi_noise_source *source, const dpamp_plan *plan,
                               dpi_exact *exact) {
    const dpamp_strategy *strategy = source->strategy;
    DPI_TRY(prepare_tier2(source, plan, exact));
    DPI_TRY(prepare_tier3(source, exact));
    return strategy->family->state_rows(strategy->terms) == 0 ? prepare_tier1(strategy, exact)
                                                              : DPAMP_OK;
}

void dpi_exact_free(dpi_exact *exact) {
    dpi_free(exact->draws);
    dpi_free(exact->tier3_rooms);
}
