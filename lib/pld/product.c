/* Puts a composition in canonical form: flat, sorted, with equal factors counted once and plain
 * Gaussians joined. So the order of composition cannot change an answer, and a thousand equal steps
 * cost no more than one. */
#include "numeric/directed.h"
#include "pld/expression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_REPEATS 1e12

static int by_digest(const void *left, const void *right) {
    const dpi_operand *operands[] = {left, right};
    return memcmp(operands[0]->pld->digest, operands[1]->pld->digest,
                  sizeof operands[0]->pld->digest);
}

static void append_factors(dpi_operand operand, dpamp_pld *product) {
    if (operand.pld->kind == DPI_PLD_PRODUCT) {
        for (int64_t i = 0; i < operand.pld->count; i++) {
            dpi_operand inner = operand.pld->operands[i];
            append_factors((dpi_operand){inner.pld, inner.amount * operand.amount}, product);
        }
    } else if (operand.amount > 0) {
        product->operands[product->count++] =
            (dpi_operand){dpi_pld_share(operand.pld), operand.amount};
    }
}

static bool is_plain_gaussian(const dpamp_pld *pld) {
    return pld->kind == DPI_PLD_GAUSSIAN && pld->pair.rate == 1 && !pld->pair.is_opposed;
}

/* Takes the plain Gaussians out, and returns the shift of their composition, rounded up. */
static double merge_factors(dpamp_pld *product) {
    qsort(product->operands, (size_t)product->count, sizeof *product->operands, by_digest);
    double squared_shift = 0;
    int64_t kept = 0;
    for (int64_t i = 0; i < product->count; i++) {
        dpi_operand factor = product->operands[i];
        if (is_plain_gaussian(factor.pld)) {
            squared_shift += factor.amount * factor.pld->pair.shift * factor.pld->pair.shift;
            dpamp_pld_free(factor.pld);
        } else if (kept > 0 && by_digest(&factor, &product->operands[kept - 1]) == 0) {
            product->operands[kept - 1].amount += factor.amount;
            dpamp_pld_free(factor.pld);
        } else {
            product->operands[kept++] = factor;
        }
    }
    double terms = (double)(product->count - kept);
    product->count = kept;
    return dpi_above(sqrt(squared_shift), terms + 1);
}

static dpamp_status normalise(dpamp_pld *product) {
    double shift = merge_factors(product);
    if (shift > 0) {
        dpi_operand *joined = &product->operands[product->count];
        DPI_TRY(dpi_pld_gaussian((dpi_gaussian_pair){.shift = shift, .rate = 1}, &joined->pld));
        joined->amount = 1;
        product->count++;
    }
    for (int64_t i = 0; i < product->count; i++) {
        if (product->operands[i].amount > MAX_REPEATS) {
            return DPI_FAIL(DPAMP_OVER_LIMIT, "count",
                            "a mechanism is composed %g times, but the limit is %g",
                            product->operands[i].amount, MAX_REPEATS);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_pld_product(const dpi_operand *operands, int64_t count, dpamp_pld **pld) {
    int64_t factors = 0;
    for (int64_t i = 0; i < count; i++) {
        factors += operands[i].pld->kind == DPI_PLD_PRODUCT ? operands[i].pld->count : 1;
    }
    dpamp_pld *product = NULL;
    DPI_TRY(dpi_pld_create(DPI_PLD_PRODUCT, factors, &product));
    product->count = 0;
    for (int64_t i = 0; i < count; i++) {
        append_factors(operands[i], product);
    }
    dpamp_status status = normalise(product);
    bool is_single = product->count == 1 && product->operands[0].amount == 1;
    if (status == DPAMP_OK && !is_single) {
        return dpi_pld_seal(product, pld);
    }
    if (status == DPAMP_OK) {
        *pld = dpi_pld_share(product->operands[0].pld);
    }
    dpamp_pld_free(product);
    return status;
}

dpamp_status dpi_pld_consume_product(dpamp_status status, const dpi_operand *operands,
                                     int64_t count, dpamp_pld **pld) {
    if (status == DPAMP_OK) {
        status = dpi_pld_product(operands, count, pld);
    }
    for (int64_t i = 0; i < count; i++) {
        dpamp_pld_free(operands[i].pld);
    }
    return status;
}
