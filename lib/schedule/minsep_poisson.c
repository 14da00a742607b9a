/* A record sits out b - 1 steps after taking part, and otherwise takes part with a probability p
 * that makes its share of the steps the rate. It starts in the stationary state. */
#include "schedule/separated.h"

#include <inttypes.h>
#include <math.h>

static dpamp_status check(const dpi_shape *shape) {
    /* The allowance admits a rate of 1/b however it was rounded. */
    if ((double)shape->bands * shape->rate <= 1 + 0x1p-50) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "bands",
                    "bands is %" PRIu64 ", but a rate of %g allows a separation of at most %.0f",
                    shape->bands, shape->rate, floor(1 / shape->rate));
}

static double free_probability(const dpi_shape *shape) {
    double probability = shape->rate / (1 - (double)(shape->bands - 1) * shape->rate);
    return probability < 1 ? probability : 1;
}

static uint64_t most_participations(const dpi_shape *shape) {
    return dpi_count_in_class(shape->steps, 0, shape->bands);
}

static dpi_recipe recipe(const dpi_shape *shape, uint64_t steps) {
    (void)steps;
    if (shape->bands > 1 && shape->rate > 0 && shape->steps > 0) {
        return dpi_separated_fallback(most_participations(shape));
    }
    return (dpi_recipe){
        .terms = {{.joined = 1, .rate = shape->rate, .choices = 1, .repeats = shape->steps}}};
}

/* In the stationary state each of the first b steps is the record's first with probability `rate`,
 * and otherwise it is free at step b. Each later wait is geometric. */
static size_t draw(const dpi_shape *shape, uint64_t public_class, dpi_stream *stream,
                   uint32_t *steps) {
    (void)public_class;
    if (shape->rate == 0) {
        return 0;
    }
    double bands = (double)shape->bands;
    double per_log = 1 / log1p(-free_probability(shape));
    double step = floor(dpi_stream_uniform(stream) / shape->rate);
    if (step >= bands) {
        step = bands + floor(log(dpi_stream_uniform(stream)) * per_log);
    }
    size_t count = 0;
    while (step < (double)shape->steps) {
        steps[count++] = (uint32_t)step;
        step += bands + floor(log(dpi_stream_uniform(stream)) * per_log);
    }
    return count;
}

const dpi_schedule dpi_schedule_minsep_poisson = {
    .name = "minsep-poisson",
    .check = check,
    .most_participations = most_participations,
    .marginals = dpi_shape_flat_marginals,
    .recipe = recipe,
    .draw = draw,
};
