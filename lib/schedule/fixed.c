/* A record takes part in every step of its public class modulo T / K. Nothing is random. */
#include "schedule/shape.h"

static dpamp_status check(const dpi_shape *shape) {
    DPI_TRY(dpi_shape_check_separation(shape));
    return dpi_shape_check_divides(shape, "participations", shape->participations);
}

static uint64_t period(const dpi_shape *shape) {
    return shape->steps / shape->participations;
}

/* Class 0 has had the most steps. */
static dpi_recipe recipe(const dpi_shape *shape, uint64_t steps) {
    uint64_t taken = dpi_count_in_class(steps, 0, period(shape));
    return (dpi_recipe){.terms = {{.joined = 1, .rate = 1, .choices = 1, .repeats = taken}}};
}

static size_t draw(const dpi_shape *shape, uint64_t public_class, dpi_stream *stream,
                   uint32_t *steps) {
    (void)shape;
    (void)stream;
    *steps = (uint32_t)public_class;
    return 1;
}

const dpi_schedule dpi_schedule_fixed = {
    .name = "fixed",
    .has_exact_participations = true,
    .allows_split = true,
    .check = check,
    .most_participations = dpi_shape_participations,
    .marginals = dpi_shape_flat_marginals,
    .recipe = recipe,
    .public_classes = period,
    .draw = draw,
    .period = period,
};
