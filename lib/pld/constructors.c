/* Builds expressions, in their simplest form. Every parameter is rounded towards less privacy. */
#include "base/limits.h"
#include "numeric/directed.h"
#include "pld/expression.h"

#include <math.h>

static dpamp_status make_operation(dpi_pld_kind kind, const dpi_operand *operands, int64_t count,
                                   double coarseness, dpamp_pld **pld) {
    dpamp_pld *operation = NULL;
    DPI_TRY(dpi_pld_create(kind, count, &operation));
    operation->coarseness = coarseness;
    for (int64_t i = 0; i < count; i++) {
        operation->operands[i] = (dpi_operand){dpi_pld_share(operands[i].pld), operands[i].amount};
    }
    return dpi_pld_seal(operation, pld);
}

static dpamp_status unchanged(const dpamp_pld *inner, dpamp_pld **pld) {
    *pld = dpi_pld_share(inner);
    return DPAMP_OK;
}

static bool reveals_nothing(const dpamp_pld *pld) {
    return pld->kind == DPI_PLD_PRODUCT && pld->count == 0;
}

static dpamp_status mix(const dpi_operand operands[2], double coarseness, dpamp_pld **pld) {
    if (operands[0].amount > 0 && operands[1].amount > 0) {
        return make_operation(DPI_PLD_MIX, operands, 2, coarseness, pld);
    }
    dpi_operand only = operands[operands[0].amount == 0];
    return coarseness > 0 ? make_operation(DPI_PLD_MIX, &only, 1, coarseness, pld)
                          : unchanged(only.pld, pld);
}

dpamp_status dpi_pld_consume_mix(dpamp_status status, const dpi_operand operands[2],
                                 double coarseness, dpamp_pld **pld) {
    if (status == DPAMP_OK) {
        status = mix(operands, coarseness, pld);
    }
    dpamp_pld_free(operands[0].pld);
    dpamp_pld_free(operands[1].pld);
    return status;
}

dpamp_status dpamp_pld_gaussian(double sigma, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_range("sigma", sigma, DPI_MIN_SIGMA, DPI_MAX_SIGMA));
    return dpi_pld_gaussian((dpi_gaussian_pair){.shift = dpi_inverse_above(sigma), .rate = 1}, pld);
}

dpamp_status dpamp_pld_laplace(double scale, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_range("scale", scale, DPI_MIN_SIGMA, DPI_MAX_SIGMA));
    return dpi_pld_laplace(dpi_inverse_above(scale), pld);
}

dpamp_status dpamp_pld_guarantee(double epsilon, double delta, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_range("epsilon", epsilon, 0, DPI_MAX_EPSILON));
    DPI_TRY(dpi_check_range("delta", delta, 0, 1));
    return dpi_pld_guarantee(epsilon, delta, pld);
}

dpamp_status dpamp_pld_compose(const dpamp_pld *first, const dpamp_pld *second, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(first);
    DPI_REQUIRE(second);
    DPI_REQUIRE(pld);
    const dpi_operand operands[] = {{(dpamp_pld *)first, 1}, {(dpamp_pld *)second, 1}};
    return dpi_pld_product(operands, 2, pld);
}

dpamp_status dpamp_pld_repeat(const dpamp_pld *inner, uint64_t count, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(inner);
    DPI_REQUIRE(pld);
    return dpi_pld_product(&(dpi_operand){(dpamp_pld *)inner, (double)count}, 1, pld);
}

dpamp_status dpamp_pld_subsample(const dpamp_pld *inner, double rate, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(inner);
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_range("rate", rate, 0, 1));
    if (rate == 1 || reveals_nothing(inner)) {
        return unchanged(inner, pld);
    }
    if (rate == 0) {
        return dpi_pld_product(NULL, 0, pld);
    }
    if (inner->kind == DPI_PLD_GAUSSIAN && inner->pair.rate == 1 && !inner->pair.is_opposed) {
        return dpi_pld_gaussian((dpi_gaussian_pair){.shift = inner->pair.shift, .rate = rate}, pld);
    }
    dpi_operand operand = {(dpamp_pld *)inner, fmax(rate, 1e-130)};
    return make_operation(DPI_PLD_SUBSAMPLE, &operand, 1, 0, pld);
}

dpamp_status dpamp_pld_allocate(const dpamp_pld *inner, uint64_t choices, dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(inner);
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_count("choices", choices, 1, DPI_MAX_STEPS));
    if (choices == 1 || reveals_nothing(inner)) {
        return unchanged(inner, pld);
    }
    dpi_operand operand = {(dpamp_pld *)inner, (double)choices};
    return make_operation(DPI_PLD_ALLOCATE, &operand, 1, 0, pld);
}

dpamp_status dpamp_pld_mix(const dpamp_pld *first, const dpamp_pld *second, double probability,
                           dpamp_pld **pld) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(first);
    DPI_REQUIRE(second);
    DPI_REQUIRE(pld);
    DPI_TRY(dpi_check_range("probability", probability, 0, 1));
    const dpi_operand operands[] = {{(dpamp_pld *)first, probability},
                                    {(dpamp_pld *)second, 1 - probability}};
    return mix(operands, 0, pld);
}
