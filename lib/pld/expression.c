#include "pld/expression.h"

#include "base/memory.h"

#include <math.h>
#include <sodium.h>

#define MAX_DEPTH 32
#define MAX_ROUNDINGS 1e6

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
    const double header[] = {pld->kind, pld->pair.shift, pld->pair.rate, pld->pair.is_opposed};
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

static void describe_atoms(dpamp_pld *pld) {
    for (int64_t i = 0; i < pld->count; i++) {
        dpi_atom atom = pld->atoms[i];
        pld->spread += atom.mass * (isinf(atom.loss) ? 1 : atom.loss * atom.loss);
        pld->has_infinite_loss |= isinf(atom.loss) && atom.mass > 0;
    }
}

static void describe_operand(dpamp_pld *pld, const dpi_operand *operand) {
    const dpamp_pld *inner = operand->pld;
    double amount = operand->amount;
    if (pld->kind == DPI_PLD_SUBSAMPLE) {
        pld->spread = diluted_spread(inner->spread, amount * amount);
    } else if (pld->kind == DPI_PLD_ALLOCATE) {
        pld->spread = diluted_spread(inner->spread, 1 / amount);
        pld->roundings = ceil(log2(amount)) + 0.25 * __builtin_popcountll((uint64_t)amount);
    } else {
        pld->spread += amount * inner->spread;
        pld->roundings += pld->kind == DPI_PLD_PRODUCT ? log2(amount) / 2 : 0;
    }
    pld->roundings += inner->roundings;
    pld->depth = inner->depth < pld->depth ? pld->depth : inner->depth + 1;
    pld->has_infinite_loss |= inner->has_infinite_loss;
}

dpamp_status dpi_pld_seal(dpamp_pld *filled, dpamp_pld **pld) {
    dpi_gaussian_pair pair = filled->pair;
    filled->roundings = filled->kind != DPI_PLD_PRODUCT;
    if (filled->kind == DPI_PLD_ATOMS) {
        describe_atoms(filled);
    } else if (filled->kind == DPI_PLD_GAUSSIAN || filled->kind == DPI_PLD_LAPLACE) {
        filled->spread = (pair.is_opposed ? 4 : 1) *
                         diluted_spread(pair.shift * pair.shift, pair.rate * pair.rate);
    }
    for (int64_t i = 0; filled->operands != NULL && i < filled->count; i++) {
        describe_operand(filled, &filled->operands[i]);
    }
    if (filled->depth > MAX_DEPTH || filled->roundings > MAX_ROUNDINGS) {
        dpamp_pld_free(filled);
        return DPI_FAIL(DPAMP_OVER_LIMIT, "pld",
                        "a PLD may nest %d operations deep and hold %.0f of them", MAX_DEPTH,
                        MAX_ROUNDINGS);
    }
    compute_digest(filled);
    *pld = filled;
    return DPAMP_OK;
}
