/* Rounding each shift up to a grid would need thousands of cells for 0.1%. But a mechanism is also
 * dominated by a revealed choice between a lower and a higher one that keeps its total variation,
 * and that errs far less. So a cell of members becomes one such choice, repeated. */
#include "pld/group.h"

#include "base/memory.h"
#include "numeric/directed.h"

#include <math.h>
#include <stdlib.h>

#define MAX_GROUPS 4096
#define MAX_HURRIED_GROUPS 24
#define FEW_FACTORS 64

/* The operations to sort one member, and to make the mechanisms of a group. */
#define SORTING_COST 200
#define GROUP_COST 1e4

/* The higher mechanism lies this many of the group's widths above the lower. */
#define SPAN 3

typedef struct placed_member {
    const dpi_member *member;
    int64_t cell[3];
} placed_member;

static int by_cell(const void *left, const void *right) {
    const placed_member *sides[] = {left, right};
    for (int axis = 0; axis < 3; axis++) {
        if (sides[0]->cell[axis] != sides[1]->cell[axis]) {
            return sides[0]->cell[axis] < sides[1]->cell[axis] ? -1 : 1;
        }
    }
    return 0;
}

/* Returns the number of cells that are used. */
static int64_t sort_into_cells(const dpi_member *members, int64_t count, double width,
                               placed_member *placed) {
    bool is_sorted = true; /* as under a decaying sigma */
    for (int64_t i = 0; i < count; i++) {
        const dpi_member *member = &members[i];
        placed[i] = (placed_member){member,
                                    {member->kind, (int64_t)floor(log(member->rate) / width),
                                     (int64_t)floor(log(member->shift) / width)}};
        is_sorted = is_sorted && (i == 0 || by_cell(&placed[i - 1], &placed[i]) <= 0);
    }
    if (!is_sorted) {
        qsort(placed, (size_t)count, sizeof *placed, by_cell);
    }
    int64_t cells = 0;
    for (int64_t i = 0; i < count; i++) {
        cells += i == 0 || by_cell(&placed[i - 1], &placed[i]) != 0;
    }
    return cells;
}

/* The chance of the higher mechanism with which a choice dominates this member. In the rate, delta
 * is convex. In the shift, the log of the total variation's slope falls no faster than `bend`, and
 * no other epsilon needs a larger chance than 0 does. */
static double higher_chance(const dpi_member *member, const dpi_member *lower,
                            const dpi_member *higher) {
    double bend = 1 + higher->shift;
    double chance = 0;
    if (member->shift > lower->shift) {
        chance += expm1(bend * (lower->shift - member->shift)) /
                  expm1(bend * (lower->shift - higher->shift));
    }
    if (member->rate > lower->rate) {
        chance += (member->rate - lower->rate) / (higher->rate - lower->rate);
    }
    return fmin(dpi_above(chance, 28), 1);
}

/* The number of higher choices is stochastically at most a binomial count that is 0 as often. */
static double common_chance(const placed_member *group, int64_t count, const dpi_member *lower,
                            const dpi_member *higher) {
    double log_none = 0;
    for (int64_t i = 0; i < count; i++) {
        const dpi_member *member = group[i].member;
        log_none += member->repeats * log1p(-higher_chance(member, lower, higher));
    }
    return fmin(dpi_above(-expm1(log_none / lower->repeats), 2 * (double)count + 12), 1);
}

/* An estimate of the relative rise in epsilon, which moves up to 3 times as fast as a shift. */
static double group_coarseness(const dpi_member *least, const dpi_member *most, bool may_blend) {
    double widths[] = {log(most->shift / least->shift), log(most->rate / least->rate)};
    double width = widths[0] + widths[1];
    return may_blend ? width / 20 + 50 * width * width + 2 * fmin(widths[0], widths[1])
                     : 1.5 * width;
}

static dpamp_status make_group(const placed_member *group, int64_t count,
                               const dpi_member_maker *maker, dpi_operand *factor) {
    dpi_member lower = *group->member;
    dpi_member higher = lower;
    for (int64_t i = 1; i < count; i++) {
        const dpi_member *member = group[i].member;
        lower = (dpi_member){lower.kind, fmin(lower.shift, member->shift),
                             fmin(lower.rate, member->rate), lower.repeats + member->repeats};
        higher.shift = fmax(higher.shift, member->shift);
        higher.rate = fmax(higher.rate, member->rate);
    }
    factor->amount = lower.repeats;
    double coarseness = group_coarseness(&lower, &higher, maker->may_blend);
    if (coarseness == 0) {
        return maker->make(maker->user, &higher, &factor->pld);
    }
    double chance = 1;
    if (maker->may_blend) {
        higher.shift += (SPAN - 1) * (higher.shift - lower.shift);
        higher.rate = fmin(higher.rate + (SPAN - 1) * (higher.rate - lower.rate), 1);
        chance = common_chance(group, count, &lower, &higher);
    }
    dpi_operand choices[] = {{NULL, chance}, {NULL, 1 - chance}};
    dpamp_status status = maker->make(maker->user, &higher, &choices[0].pld);
    if (status == DPAMP_OK) {
        status = maker->make(maker->user, &lower, &choices[1].pld);
    }
    return dpi_pld_consume_mix(status, choices, coarseness, &factor->pld);
}

static dpamp_status compose_cells(const placed_member *placed, int64_t count, int64_t cells,
                                  const dpi_member_maker *maker, dpi_meter *meter,
                                  dpamp_pld **pld) {
    dpi_operand *factors = DPI_NEW(dpi_operand, cells);
    if (factors == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = DPAMP_OK;
    int64_t made = 0;
    for (int64_t start = 0, end = 1; status == DPAMP_OK && end <= count; end++) {
        if (end == count || by_cell(&placed[start], &placed[end]) != 0) {
            status = make_group(placed + start, end - start, maker, &factors[made++]);
            status = status == DPAMP_OK ? dpi_meter_add(meter, GROUP_COST) : status;
            start = end;
        }
    }
    status = dpi_pld_consume_product(status, factors, made, pld);
    dpi_free(factors);
    return status;
}

dpamp_status dpi_pld_group(const dpi_member *members, int64_t count, const dpi_member_maker *maker,
                           double tolerance, dpi_meter *meter, dpamp_pld **pld) {
    placed_member *placed = DPI_NEW(placed_member, count);
    if (placed == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    /* These invert group_coarseness. */
    double width = maker->may_blend ? fmin(2 * tolerance, sqrt(tolerance / 500)) : tolerance / 8;
    int64_t most_cells = maker->may_blend ? MAX_GROUPS : MAX_GROUPS / 8;
    most_cells = meter->is_hurried ? MAX_HURRIED_GROUPS : most_cells;
    int64_t cells = INT64_MAX;
    dpamp_status status = DPAMP_OK;
    while (status == DPAMP_OK && cells > most_cells) {
        cells = sort_into_cells(members, count, width, placed);
        double excess = (double)cells / (double)most_cells;
        width *= meter->is_hurried ? 1.2 * excess : fmax(1.5, sqrt(excess));
        status = dpi_meter_add(meter, SORTING_COST * (double)count);
    }
    if (status == DPAMP_OK) {
        status = compose_cells(placed, count, cells, maker, meter, pld);
    }
    dpi_free(placed);
    return status;
}

static dpamp_status make_leaf(const void *user, const dpi_member *member, dpamp_pld **pld) {
    (void)user;
    if (member->kind == DPI_PLD_GAUSSIAN) {
        return dpi_pld_gaussian((dpi_gaussian_pair){member->shift, member->rate, false}, pld);
    }
    return member->kind == DPI_PLD_LAPLACE ? dpi_pld_laplace(member->shift, pld)
                                           : dpi_pld_guarantee(member->shift, 0, pld);
}

/* An (epsilon, delta) event is an (epsilon, 0) event composed with a (0, delta) one, and all of the
 * latter compose into one. `factors` has room for two more than the product has. */
static dpamp_status condense(const dpamp_pld *product, double tolerance, dpi_meter *meter,
                             dpi_member *members, dpi_operand *factors, dpamp_pld **condensed) {
    int64_t member_count = 0;
    int64_t factor_count = 2;
    dpi_extent events = {.top_mass = 1};
    for (int64_t i = 0; i < product->count; i++) {
        const dpi_operand *factor = &product->operands[i];
        dpi_gaussian_pair pair = factor->pld->pair;
        if (pair.rate == 0 || pair.is_opposed) {
            factors[factor_count++] = (dpi_operand){dpi_pld_share(factor->pld), factor->amount};
            continue;
        }
        dpi_extent_compose(&events, &factor->pld->extents[0], factor->amount);
        if (pair.shift > 0) {
            members[member_count++] =
                (dpi_member){factor->pld->kind, pair.shift, pair.rate, factor->amount};
        }
    }
    factors[0].amount = factors[1].amount = 1;
    dpi_member_maker maker = {make_leaf, NULL, true};
    dpamp_status status =
        dpi_pld_group(members, member_count, &maker, tolerance, meter, &factors[0].pld);
    if (status == DPAMP_OK) {
        double delta = events.infinite_mass;
        status = delta > 0 ? dpi_pld_guarantee(0, delta, &factors[1].pld)
                           : dpi_pld_product(NULL, 0, &factors[1].pld);
    }
    return dpi_pld_consume_product(status, factors, factor_count, condensed);
}

dpamp_status dpi_pld_condense(const dpamp_pld *pld, double tolerance, dpi_meter *meter,
                              dpamp_pld **condensed) {
    if (pld->kind != DPI_PLD_PRODUCT || pld->count <= FEW_FACTORS) {
        *condensed = dpi_pld_share(pld);
        return DPAMP_OK;
    }
    dpi_member *members = DPI_NEW(dpi_member, pld->count);
    dpi_operand *factors = DPI_NEW(dpi_operand, pld->count + 2);
    dpamp_status status = members != NULL && factors != NULL
                              ? condense(pld, tolerance, meter, members, factors, condensed)
                              : DPAMP_OUT_OF_MEMORY;
    dpi_free(members);
    dpi_free(factors);
    return status;
}
