/* The cells hold the chance of the extra given the weights, room for steps that are thrown away,
 * and then the cells of whichever lattice is in use. Each has one block, so its draw needs nothing
 * that its score left there. */
#include "schedule/scoring/fraction.h"

#include "numeric/arithmetic.h"
#include "schedule/scoring/lattice.h"
#include "schedule/shape.h"

#include <math.h>

double dpi_fraction_mix(const dpi_shape *shape, double without_extra, double with_extra) {
    return dpi_log_add(log1p(-shape->extra_chance) + without_extra,
                       log(shape->extra_chance) + with_extra);
}

static uint64_t own_cells(const dpi_shape *shape) {
    return shape->extra_chance > 0 ? 1 + dpi_shape_participations(shape) : 0;
}

static dpi_scorer scorer_of(const dpi_scorer *scorer, const dpi_shape *whole) {
    dpi_scorer part = *scorer;
    part.shape = whole;
    part.cells = scorer->cells != NULL ? scorer->cells + own_cells(scorer->shape) : NULL;
    return part;
}

uint64_t dpi_fraction_cells(const dpi_scorer *scorer, bool draws) {
    uint64_t most = 0;
    for (int has_extra = 0; has_extra < 2; has_extra++) {
        const dpi_shape whole = dpi_shape_rounded(scorer->shape, has_extra);
        const dpi_scorer part = scorer_of(scorer, &whole);
        uint64_t cells = whole.participations > 0 ? dpi_lattice_cells(&part, draws) : 0;
        most = cells > most ? cells : most;
    }
    return own_cells(scorer->shape) + most;
}

double dpi_fraction_products(const dpi_scorer *scorer) {
    const dpi_shape whole = dpi_shape_rounded(scorer->shape, true);
    const dpi_scorer part = scorer_of(scorer, &whole);
    return (scorer->shape->extra_chance > 0 ? 2 : 1) * dpi_lattice_products(&part);
}

double dpi_fraction_log_rarity(const dpi_scorer *scorer) {
    const double chance = scorer->shape->extra_chance;
    double most = 0;
    for (int has_extra = 0; has_extra <= (chance > 0); has_extra++) {
        const dpi_shape whole = dpi_shape_rounded(scorer->shape, has_extra);
        const dpi_scorer part = scorer_of(scorer, &whole);
        most = fmax(most, (whole.participations > 0 ? dpi_lattice_log_rarity(&part) : 0) -
                              (has_extra ? log(chance) : log1p(-chance)));
    }
    return most;
}

void dpi_fraction_score(const dpi_scorer *scorer, double *log_scores) {
    const dpi_shape *shape = scorer->shape;
    if (shape->extra_chance == 0) {
        dpi_lattice_score(scorer, log_scores);
        return;
    }
    double parts[2][DPI_LANES] = {{0}};
    for (int has_extra = shape->participations == 0; has_extra < 2; has_extra++) {
        const dpi_shape whole = dpi_shape_rounded(shape, has_extra);
        const dpi_scorer part = scorer_of(scorer, &whole);
        dpi_lattice_score(&part, parts[has_extra]);
    }
    for (int lane = 0; lane < DPI_LANES; lane++) {
        /* Raising a part this far is below any rounding, and keeps the mixture from underflow. */
        double least = fmax(parts[0][lane], parts[1][lane]) - 600;
        double with_extra = fmax(parts[1][lane], least);
        log_scores[lane] = dpi_fraction_mix(shape, fmax(parts[0][lane], least), with_extra);
        scorer->cells->at[lane] = exp(log(shape->extra_chance) + with_extra - log_scores[lane]);
    }
}

/* Every lane walks both lattices, and keeps the steps of the one that it chose. */
static void draw_group(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                       size_t count) {
    dpi_drawn kept[2][DPI_DRAWS_AT_ONCE];
    for (size_t draw = 0; draw < count; draw++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            bool has_extra = dpi_stream_uniform(stream) < scorer->cells->at[lane];
            kept[has_extra][draw].steps[lane] = drawn[draw].steps[lane];
            kept[!has_extra][draw].steps[lane] = (uint32_t *)(scorer->cells + 1);
            drawn[draw].counts[lane] = scorer->shape->participations + has_extra;
        }
    }
    for (int has_extra = scorer->shape->participations == 0; has_extra < 2; has_extra++) {
        const dpi_shape whole = dpi_shape_rounded(scorer->shape, has_extra);
        const dpi_scorer part = scorer_of(scorer, &whole);
        dpi_lattice_tilted_draw(&part, stream, kept[has_extra], count);
    }
}

void dpi_fraction_tilted_draw(const dpi_scorer *scorer, dpi_stream *stream, dpi_drawn *drawn,
                              size_t count) {
    (scorer->shape->extra_chance > 0 ? draw_group : dpi_lattice_tilted_draw)(scorer, stream, drawn,
                                                                             count);
}
