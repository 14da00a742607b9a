#include "pld/evaluate.h"

#include "pld/operations.h"

#include <math.h>

/* A mean that is low with a chance of exp(-this) does not move an answer. */
#define RARE_MEAN_DEPTH 16

/* Where a law stands in the whole expression. */
typedef struct place {
    dpi_grid grid;
    double final_step;
    const dpi_effort *effort;
    double weight;      /* of its variance in the final loss, over all its copies */
    double jump_weight; /* the same, in a jump */
} place;

static dpamp_status evaluate(const dpamp_pld *pld, const place *at, dpi_law *law);

/* The place of `copies` laws, whose variance together is then scaled by `dilution`. */
static place inside(const place *outer, double copies, double dilution) {
    place inner = *outer;
    inner.weight *= copies * dilution;
    inner.jump_weight *= copies;
    double weight = inner.weight + inner.effort->jump_share * (inner.jump_weight - inner.weight);
    double doublings =
        fmin(floor(0.25 - log2(weight) / 2), floor(log2(DPI_MAX_STEP / inner.final_step)));
    inner.grid.step = ldexp(inner.final_step, (int)doublings);
    inner.grid.lowest = -DPI_MAX_LOSS;
    inner.grid.highest = DPI_MAX_LOSS;
    inner.grid.tail /= copies;
    inner.grid.sparsity = 0;
    if (inner.grid.max_points > inner.effort->inner_points) {
        inner.grid.max_points = inner.effort->inner_points;
    }
    return inner;
}

/* A law that stands for `size` of the copies that are being multiplied or averaged. */
typedef struct block {
    dpi_law law;
    uint64_t size;
} block;

/* A ratio that takes the whole mean past the grid's top may as well be infinite. It does so with
 * the help of the other ratios, which are not negative: their mean falls below 1 - t with a chance
 * under exp(-t^2 / (2 v)), where v is E L^2 over their number. Any top gives a true bound. */
static double highest_in_mean(const dpamp_pld *mean, double highest, double share) {
    double v = (expm1(mean->spread) + 1 / mean->operands->amount) / (1 - share);
    double others = (1 - share) * fmax(1 - sqrt(2 * v * RARE_MEAN_DEPTH), 0);
    return fmin(highest + log((1 - others * exp(-highest)) / share), DPI_MAX_LOSS);
}

static place block_place(const place *whole, const dpamp_pld *pld, uint64_t size, uint64_t total) {
    double share = (double)size / (double)total;
    if (pld->kind != DPI_PLD_ALLOCATE) {
        return inside(whole, 1 / share, 1);
    }
    place at = inside(whole, 1, share);
    at.grid.highest = highest_in_mean(pld, whole->grid.highest, share);
    return at;
}

/* Replaces `left`, which may be `right` itself, by the two together. */
static dpamp_status join(dpi_pld_kind kind, const place *at, block *left, const block *right) {
    dpi_grid grid = at->grid;
    grid.highest = DPI_MAX_LOSS; /* until they are joined */
    grid.step = dpi_grid_fit(&grid, fmin(dpi_law_loss(&left->law, 0), dpi_law_loss(&right->law, 0)),
                             fmax(dpi_law_highest(&left->law), dpi_law_highest(&right->law)));
    dpi_law aligned[2] = {0};
    const dpi_law *second = left == right ? &aligned[0] : &aligned[1];
    dpi_law joined = {0};
    dpamp_status status = dpi_law_regrid(&left->law, &grid, &aligned[0]);
    if (status == DPAMP_OK && left != right) {
        status = dpi_law_regrid(&right->law, &grid, &aligned[1]);
    }
    grid.highest = at->grid.highest;
    if (status == DPAMP_OK) {
        status = kind == DPI_PLD_ALLOCATE
                     ? dpi_law_average(&aligned[0], left->size, second, right->size, &grid, &joined)
                     : dpi_law_multiply(&aligned[0], second, &grid, &joined);
    }
    if (status == DPAMP_OK) {
        dpi_law_trim(&joined, grid.tail);
    }
    dpi_law_release(&aligned[0]);
    dpi_law_release(&aligned[1]);
    dpi_law_release(&left->law);
    *left = (block){joined, left->size + right->size};
    return status;
}

/* Joins the copies of one operand to `sum`, which may be empty, by repeated doubling. */
static dpamp_status join_copies(const dpamp_pld *pld, const dpi_operand *operand,
                                const place *whole, block *sum) {
    dpi_pld_kind kind = pld->kind;
    uint64_t total = (uint64_t)operand->amount;
    place at = block_place(whole, pld, 1, total);
    block power = {.size = 1};
    dpamp_status status = evaluate(operand->pld, &at, &power.law);
    while (status == DPAMP_OK) {
        if ((total & power.size) != 0 && sum->size == 0) {
            sum->size = power.size;
            status = dpi_law_regrid(&power.law, &at.grid, &sum->law);
        } else if ((total & power.size) != 0) {
            uint64_t joined = total & (2 * power.size - 1);
            place joined_at =
                block_place(whole, pld, kind == DPI_PLD_ALLOCATE ? joined : total, total);
            status = join(kind, &joined_at, sum, &power);
        }
        if (status != DPAMP_OK || 2 * power.size > total) {
            break;
        }
        at = block_place(whole, pld, 2 * power.size, total);
        status = join(kind, &at, &power, &power);
    }
    dpi_law_release(&power.law);
    return status;
}

static dpamp_status evaluate_copies(const dpamp_pld *pld, const place *at, dpi_law *law) {
    if (pld->count == 0) {
        return dpi_atomic_law(&(dpi_atom){.loss = 0, .mass = 1}, 1, &at->grid, law);
    }
    block sum = {0};
    dpamp_status status = DPAMP_OK;
    for (int64_t i = 0; status == DPAMP_OK && i < pld->count; i++) {
        status = join_copies(pld, &pld->operands[i], at, &sum);
    }
    *law = sum.law;
    return status;
}

static dpamp_status evaluate_atoms(const dpamp_pld *pld, const place *at, dpi_law *law) {
    DPI_TRY(dpi_atomic_law(pld->atoms, pld->count, &at->grid, law));
    law->error.mass += 2 * pld->atom_error;
    law->error.loss += pld->atom_error;
    return DPAMP_OK;
}

static dpamp_status evaluate_subsample(const dpi_operand *operand, const place *at, dpi_law *law) {
    place inner_at = inside(at, 1, operand->amount * operand->amount);
    dpi_law inner = {0};
    dpamp_status status = evaluate(operand->pld, &inner_at, &inner);
    if (status == DPAMP_OK) {
        status = dpi_law_subsample(&inner, operand->amount, &at->grid, law);
    }
    dpi_law_release(&inner);
    return status;
}

static dpamp_status evaluate_mix(const dpi_operand operands[2], const place *at, dpi_law *law) {
    dpi_law sources[2] = {0};
    const double weights[] = {operands[0].amount, operands[1].amount};
    dpamp_status status = DPAMP_OK;
    for (int k = 0; status == DPAMP_OK && k < 2; k++) {
        place part_at = *at;
        part_at.grid.tail = fmin(at->grid.tail / weights[k] / 2, 1e-3);
        status = evaluate(operands[k].pld, &part_at, &sources[k]);
    }
    if (status == DPAMP_OK) {
        status = dpi_law_mix(sources, weights, &at->grid, law);
    }
    dpi_law_release(&sources[0]);
    dpi_law_release(&sources[1]);
    return status;
}

static dpamp_status evaluate_kind(const dpamp_pld *pld, const place *at, dpi_law *law) {
    switch (pld->kind) {
    case DPI_PLD_GAUSSIAN:
        return dpi_gaussian_law(&pld->pair, &at->grid, law);
    case DPI_PLD_LAPLACE:
        return dpi_laplace_law(pld->pair.shift, &at->grid, law);
    case DPI_PLD_ATOMS:
        return evaluate_atoms(pld, at, law);
    case DPI_PLD_SUBSAMPLE:
        return evaluate_subsample(pld->operands, at, law);
    case DPI_PLD_MIX:
        return pld->count == 1 ? evaluate(pld->operands->pld, at, law)
                               : evaluate_mix(pld->operands, at, law);
    default:
        return evaluate_copies(pld, at, law);
    }
}

static dpamp_status evaluate(const dpamp_pld *pld, const place *at, dpi_law *law) {
    *law = (dpi_law){0};
    DPI_TRY(evaluate_kind(pld, at, law));
    return dpi_meter_add(at->grid.meter, 2 * (double)law->count);
}

dpamp_status dpi_pld_evaluate(const dpamp_pld *pld, const dpi_grid *grid, const dpi_effort *effort,
                              dpi_law *law) {
    return evaluate(pld, &(place){*grid, grid->step, effort, 1, 1}, law);
}
