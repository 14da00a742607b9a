/* A group's step, at sizes whose masses and ratios lie far outside the range of a double. */
#include "pld/mixture.h"
#include "pld/expression.h"
#include "support/guarantees.h"

#include <mpfr.h>

#define BITS 128

static const dpi_mixture mixtures[] = {
    {1, 0.01, 1}, {3, 0.5, 30}, {8, 1e-9, 0.25}, {2, 0.999999, 2}, {1100, 0.5, 0.01}};

/* P's mass above z, less exp(epsilon) times Q's. No test has more, and the best threshold has all.
 */
static double advantage(dpi_mixture mixture, double z, double epsilon) {
    MPFR_DECL_INIT(total, BITS);
    MPFR_DECL_INIT(weight, BITS);
    MPFR_DECL_INIT(term, BITS);
    mpfr_set_d(term, z * M_SQRT1_2, MPFR_RNDN);
    mpfr_erfc(total, term, MPFR_RNDN);
    mpfr_set_d(term, epsilon, MPFR_RNDN);
    mpfr_exp(term, term, MPFR_RNDN);
    mpfr_mul(total, total, term, MPFR_RNDN);
    mpfr_neg(total, total, MPFR_RNDN);
    mpfr_set_d(weight, 1 - mixture.rate, MPFR_RNDN);
    mpfr_pow_ui(weight, weight, mixture.trials, MPFR_RNDN);
    for (uint64_t j = 0; j <= mixture.trials; j++) {
        mpfr_mul_d(term, weight, erfc((z - (double)j * mixture.shift) * M_SQRT1_2), MPFR_RNDN);
        mpfr_add(total, total, term, MPFR_RNDN);
        double odds = mixture.rate / (1 - mixture.rate);
        mpfr_mul_d(weight, weight, odds * (double)(mixture.trials - j) / (double)(j + 1),
                   MPFR_RNDN);
    }
    return mpfr_get_d(total, MPFR_RNDN) / 2;
}

static double loss_at(dpi_mixture mixture, double z) {
    double loss = -INFINITY;
    double trials = (double)mixture.trials;
    for (uint64_t j = 0; j <= mixture.trials; j++) {
        double drawn = (double)j;
        double mean = drawn * mixture.shift;
        loss =
            dpi_log_add(loss, dpi_log_binomial(trials, drawn) + drawn * log(mixture.rate) +
                                  (trials - drawn) * log1p(-mixture.rate) + mean * (z - mean / 2));
    }
    return loss;
}

static double delta_at(const dpamp_pld *pld, double epsilon) {
    double delta = 0;
    for (const dpi_atom *atom = pld->atoms; atom < pld->atoms + pld->count; atom++) {
        delta -= atom->loss > epsilon ? atom->mass * expm1(epsilon - atom->loss) : 0;
    }
    return delta;
}

/* At a panel's edge the spread adds nothing, so only rounding is left. */
START_TEST(the_atoms_keep_the_true_delta) {
    dpi_mixture mixture = mixtures[_i];
    dpamp_pld *pld = NULL;
    const dpamp_context context = dpi_context_or_default(NULL);
    dpi_meter meter = dpi_meter_start(&context, 0);
    ASSERT_OK(dpi_pld_mixture(mixture, 1e-3, 1e-60, &meter, &pld));
    double last_mean = fmin((double)mixture.trials * mixture.shift, 90);
    for (int above = 1; above <= 5; above += 2) {
        double z = ceil(last_mean) + above;
        double epsilon = loss_at(mixture, z);
        double truth = advantage(mixture, z, epsilon);
        ASSERT_BETWEEN(delta_at(pld, epsilon - pld->atom_error) / truth, 1 - 1e-9, INFINITY);
        ASSERT_BETWEEN(delta_at(pld, epsilon + pld->atom_error) / truth, 0, 1 + 1e-7);
    }
    double total = 0;
    for (const dpi_atom *atom = pld->atoms; atom < pld->atoms + pld->count; atom++) {
        total += atom->mass * exp(fmin(atom->loss, 0));
    }
    ASSERT_BETWEEN(fabs(total - 1), 0, pld->atom_error);
    ASSERT_BETWEEN(pld->atom_error, 0, 1e-10);
    dpamp_pld_free(pld);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_atoms_keep_the_true_delta, 0, COUNT_OF(mixtures));
}
