#include "schedule/separated.h"

#include <inttypes.h>

dpamp_status dpi_separated_check_takes_part(const dpi_shape *shape) {
    return dpi_check_count("participations", shape->participations, 1, UINT64_MAX);
}

dpamp_status dpi_separated_check_cycle(const dpi_shape *shape) {
    DPI_TRY(dpi_separated_check_takes_part(shape));
    uint64_t most = shape->steps / shape->participations;
    if (shape->bands <= most) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "bands",
                    "bands is %" PRIu64 ", but %" PRIu64 " participations in %" PRIu64
                    " steps allow a separation of at most %" PRIu64,
                    shape->bands, shape->participations, shape->steps, most);
}

dpamp_status dpi_separated_check_divides(const dpi_shape *shape, const char *setting,
                                         uint64_t divisor) {
    if (shape->steps % divisor == 0) {
        return DPAMP_OK;
    }
    uint64_t nearest = (shape->steps + divisor / 2) / divisor * divisor;
    return DPI_FAIL(DPAMP_INVALID, "steps",
                    "steps is %" PRIu64 ", but this schedule needs a multiple of the %s, %" PRIu64
                    ": the nearest is %" PRIu64,
                    shape->steps, setting, divisor, nearest);
}

uint64_t dpi_separated_participations(const dpi_shape *shape) {
    return shape->participations;
}

dpamp_status dpi_separated_flat_marginals(const dpi_shape *shape, double *probabilities) {
    for (uint64_t step = 0; step < shape->steps; step++) {
        probabilities[step] = shape->rate;
    }
    return DPAMP_OK;
}

dpi_recipe dpi_separated_fallback(uint64_t participations) {
    return (dpi_recipe){
        .terms = {{.joined = 1, .rate = 1, .choices = 1, .repeats = participations}},
        .is_fallback = true,
    };
}

dpi_recipe dpi_separated_allocation_recipe(const dpi_shape *shape, uint64_t steps) {
    (void)steps;
    if (shape->bands > 1) {
        return dpi_separated_fallback(shape->participations);
    }
    uint64_t block = shape->steps / shape->participations;
    uint64_t longer = shape->steps % shape->participations;
    return (dpi_recipe){
        .terms = {
            {.joined = 1, .rate = 1, .choices = block, .repeats = shape->participations - longer},
            {.joined = 1, .rate = 1, .choices = block + 1, .repeats = longer},
        }};
}
