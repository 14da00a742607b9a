#include "pld/expression.h"

#include "base/memory.h"
#include "numeric/directed.h"

#include <math.h>
#include <sodium.h>

#define MAX_DEPTH 32
#define MAX_LAWS 1e6

dpamp_status dpi_pld_create(dpi_pld_kind kind, int64_t count, dpamp_pld **pld) {
    size_t member = kind == DPI_PLD_ATOMS ? sizeof(dpi_atom) : sizeof(dpi_operand);
    dpamp_pld *created = dpi_allocate(1, sizeof *created + (size_t)count * member);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    atomic_init(&created->references, 1);
    created->kind = kind;
    created->count = count;
    if (kind == DPI_PLD_ATOMS) {
        created->atoms = (dpi_atom *)(created + 1);
    } else {
        created->operands = (dpi_operand *)(created + 1);
    }
    *pld = created;
    return DPAMP_OK;
}

dpamp_pld *dpi_pld_share(const dpamp_pld *pld) {
    dpamp_pld *shared = (dpamp_pld *)pld;
    shared->references++;
    return shared;
}

void dpamp_pld_free(dpamp_pld *pld) {
    if (pld == NULL || --pld->references > 0) {
        return;
    }
    for (int64_t i = 0; pld->operands != NULL && i < pld->count; i++) {
        dpamp_pld_free(pld->operands[i].pld);
    }
    dpi_free(pld);
}

static void compute_digest(dpamp_pld *pld) {
    const double header[] = {pld->kind,       pld->pair.shift, pld->pair.rate, pld->pair.is_opposed,
                             pld->atom_error, pld->coarseness};
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof pld->digest);
    crypto_generichash_update(&state, (const uint8_t *)header, sizeof header);
    if (pld->atoms != NULL) {
        crypto_generichash_update(&state, (const uint8_t *)pld->atoms,
                                  (size_t)pld->count * sizeof *pld->atoms);
    }
    for (int64_t i = 0; pld->operands != NULL && i < pld->count; i++) {
        const dpi_operand *operand = &pld->operands[i];
        crypto_generichash_update(&state, operand->pld->digest, sizeof pld->digest);
        crypto_generichash_update(&state, (const uint8_t *)&operand->amount, sizeof(double));
    }
    crypto_generichash_final(&state, pld->digest, sizeof pld->digest);
}

/* The spread is log E L^2 where that is easy, and diluting L scales its variance. */
static double diluted_spread(double spread, double scale) {
    return dpi_dilute(spread, scale, 1 - scale);
}

/* A guarantee's losses are exact. */
static void describe_atoms(dpamp_pld *pld) {
    double margin = pld->pair.rate > 0 ? 1 : 1 + 32 * DPI_ROUND_OFF + 2 * pld->atom_error;
    for (int64_t i = 0; i < pld->count; i++) {
        dpi_atom atom = pld->atoms[i];
        pld->spread += atom.mass * (isinf(atom.loss) ? 1 : atom.loss * atom.loss);
        double size = fabs(atom.loss) * margin + pld->atom_error;
        dpi_extent *side = &pld->extents[atom.loss < 0];
        if (isinf(atom.loss)) {
            side->infinite_mass = fmin((side->infinite_mass + atom.mass) * margin, 1);
        } else if (atom.mass > 0 && size > side->highest) {
            side->highest = size;
            side->top_mass = atom.mass;
        }
    }
    for (int k = 0; k < 2 && pld->pair.rate > 0 && pld->pair.shift == 0; k++) {
        pld->extents[k].top_mass = 1 - pld->extents[k].infinite_mass;
    }
}

static void describe_mechanism(dpamp_pld *pld) {
    dpi_gaussian_pair pair = pld->pair;
    pld->spread =
        (pair.is_opposed ? 4 : 1) * diluted_spread(pair.shift * pair.shift, pair.rate * pair.rate);
    pld->extents[0] = pld->extents[1] = pld->kind == DPI_PLD_LAPLACE
                                            ? (dpi_extent){.highest = pair.shift, .top_mass = 0.5}
                                            : (dpi_extent){.highest = INFINITY};
    if (pair.rate < 1 && !pair.is_opposed) {
        dpi_extent_subsample(pld->extents, pair.rate);
    }
}

static void extend(dpamp_pld *pld, const dpi_operand *operand) {
    for (int k = 0; k < 2; k++) {
        const dpi_extent *inner = &operand->pld->extents[k];
        if (pld->kind == DPI_PLD_PRODUCT) {
            dpi_extent_compose(&pld->extents[k], inner, operand->amount);
        } else if (pld->kind == DPI_PLD_MIX) {
            dpi_extent_mix(&pld->extents[k], inner, operand->amount);
        } else {
            pld->extents[k] = *inner;
        }
    }
    if (pld->kind == DPI_PLD_SUBSAMPLE) {
        dpi_extent_subsample(pld->extents, operand->amount);
    } else if (pld->kind == DPI_PLD_ALLOCATE) {
        dpi_extent_allocate(pld->extents, operand->amount);
    }
}

/* The operands' mean, weighted by what each adds to the loss's variance. */
static double inner_coarseness(const dpamp_pld *pld) {
    double weighted = 0;
    double weights = 0;
    for (int64_t i = 0; pld->operands != NULL && i < pld->count; i++) {
        const dpi_operand *operand = &pld->operands[i];
        weighted += operand->amount * operand->pld->spread * operand->pld->coarseness;
        weights += operand->amount * operand->pld->spread;
    }
    return weighted > 0 ? weighted / weights : 0;
}

static void describe_operand(dpamp_pld *pld, const dpi_operand *operand) {
    const dpamp_pld *inner = operand->pld;
    double amount = operand->amount;
    if (pld->kind == DPI_PLD_SUBSAMPLE) {
        pld->spread = diluted_spread(inner->spread, amount * amount);
    } else if (pld->kind == DPI_PLD_ALLOCATE) {
        pld->spread = diluted_spread(inner->spread, 1 / amount);
        pld->laws = pld->roundings =
            ceil(log2(amount)) + 0.25 * __builtin_popcountll((uint64_t)amount);
    } else {
        pld->spread += amount * inner->spread;
    }
    double doublings = pld->kind == DPI_PLD_PRODUCT ? log2(amount) / 2 : 0;
    pld->laws += doublings + inner->laws;
    pld->roundings = pld->kind == DPI_PLD_MIX ? fmax(pld->roundings, inner->roundings)
                                              : pld->roundings + doublings + inner->roundings;
    pld->depth = inner->depth < pld->depth ? pld->depth : inner->depth + 1;
    pld->allocates |= inner->allocates || pld->kind == DPI_PLD_ALLOCATE;
    double weight = pld->kind == DPI_PLD_ALLOCATE ? 1 : amount;
    pld->variation = fmin(dpi_above(pld->variation + weight * inner->variation, 2), 1);
    extend(pld, operand);
}

dpamp_status dpi_pld_seal(dpamp_pld *filled, dpamp_pld **pld) {
    filled->extents[0].top_mass = filled->extents[1].top_mass = filled->kind == DPI_PLD_PRODUCT;
    filled->coarseness += inner_coarseness(filled);
    filled->laws = filled->roundings = filled->kind != DPI_PLD_PRODUCT;
    if (filled->kind == DPI_PLD_ATOMS) {
        filled->variation = 1;
        describe_atoms(filled);
    } else if (filled->kind == DPI_PLD_GAUSSIAN || filled->kind == DPI_PLD_LAPLACE) {
        filled->variation = filled->pair.rate;
        describe_mechanism(filled);
    }
    for (int64_t i = 0; filled->operands != NULL && i < filled->count; i++) {
        describe_operand(filled, &filled->operands[i]);
    }
    if (filled->depth > MAX_DEPTH || filled->laws > MAX_LAWS) {
        dpamp_pld_free(filled);
        return DPI_FAIL(DPAMP_OVER_LIMIT, "pld",
                        "a PLD may nest %d operations deep and hold %.0f of them", MAX_DEPTH,
                        MAX_LAWS);
    }
    compute_digest(filled);
    *pld = filled;
    return DPAMP_OK;
}
