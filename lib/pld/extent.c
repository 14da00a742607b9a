#include "pld/extent.h"

#include "numeric/directed.h"
#include "pld/law.h"

/* A mass of this size stands for any that is smaller, so a margin of u^2 never underflows. */
#define LEAST_MASS 1e-280

/* A chance as the sum of two doubles, the second within a last place of the first. */
typedef struct wide {
    double high;
    double low;
} wide;

/* Errs by under 8 u^2 (|a| + |b|), with u the round-off. */
static wide wide_sum(wide a, wide b) {
    double sum = a.high + b.high;
    double from_b = sum - a.high;
    double rest = (a.high - (sum - from_b)) + (b.high - from_b) + (a.low + b.low);
    double high = sum + rest;
    return (wide){high, rest - (high - sum)};
}

/* Errs by under 24 u^2 of the product. Its second part may be a few last places of the first. */
static wide wide_product(wide a, wide b) {
    double product = a.high * b.high;
    return (wide){product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high)};
}

/* For a chance that is truly above 0, and errs by under 200 u^2. The margin is 256 u^2. */
static wide wide_above(wide chance) {
    wide raised = wide_sum(chance, (wide){0x1p-98 * chance.high, 0});
    return raised.high >= 1           ? (wide){1, 0}
           : raised.high < LEAST_MASS ? (wide){LEAST_MASS, 0}
                                      : raised;
}

/* The chance of either of two independent events, which is at least half of a + b. */
static wide either(wide a, wide b) {
    if (a.high == 0 || b.high == 0) {
        return a.high == 0 ? b : a;
    }
    return wide_above(wide_sum(wide_sum(a, b), wide_product((wide){-a.high, -a.low}, b)));
}

static wide mass_of(const dpi_extent *extent) {
    return (wide){extent->infinite_mass, -extent->spare_mass};
}

static void set_mass(dpi_extent *extent, wide mass) {
    extent->infinite_mass = dpi_sum_above(mass.high, mass.low);
    extent->spare_mass = -dpi_sum_above(mass.high - extent->infinite_mass, mass.low);
}

void dpi_extent_compose(dpi_extent *total, const dpi_extent *factor, double repeats) {
    total->highest = dpi_sum_above(total->highest, dpi_product_above(factor->highest, repeats));
    total->top_mass *= pow(factor->top_mass, repeats);
    wide mass = mass_of(total);
    wide doubled = mass_of(factor);
    for (uint64_t left = (uint64_t)fmin(repeats, 0x1p62); left > 0; left /= 2) {
        mass = left % 2 == 1 ? either(mass, doubled) : mass;
        doubled = either(doubled, doubled);
    }
    set_mass(total, mass);
}

void dpi_extent_mix(dpi_extent *total, const dpi_extent *side, double chance) {
    if (side->highest > total->highest) {
        total->highest = side->highest;
        total->top_mass = chance * side->top_mass;
    }
    if (side->infinite_mass > 0) {
        /* A chance may be a rounded complement. */
        double mass = dpi_above(total->infinite_mass + side->infinite_mass * chance, 3);
        set_mass(total, wide_above((wide){mass, 0}));
    }
}

/* L becomes 1 - rate + rate L, which is never 0. */
void dpi_extent_subsample(dpi_extent extents[2], double rate) {
    dpi_extent *remove = &extents[DPAMP_DIRECTION_REMOVE];
    remove->highest = dpi_above(dpi_dilute(remove->highest, rate, 1 - rate), 28);
    remove->top_mass *= rate;
    if (remove->infinite_mass > 0) {
        set_mass(remove, wide_above(wide_product(mass_of(remove), (wide){rate, 0})));
    }
    dpi_extent *add = &extents[DPAMP_DIRECTION_ADD];
    if (add->infinite_mass > 0) {
        *add = (dpi_extent){.highest = INFINITY, .top_mass = add->infinite_mass};
    }
    add->highest = dpi_above(-dpi_dilute(-add->highest, rate, 1 - rate), 28);
}

/* A mean is 0 only if every ratio is, and is otherwise at least one ratio over their number. */
void dpi_extent_allocate(dpi_extent extents[2], double choices) {
    extents[0].top_mass = extents[1].top_mass = 0;
    dpi_extent *add = &extents[DPAMP_DIRECTION_ADD];
    if (add->infinite_mass > 0) {
        add->highest = dpi_above(add->highest + log(choices), 3);
        set_mass(add, wide_above((wide){dpi_above(pow(add->infinite_mass, choices), 2), 0}));
    }
}
