#include "pld/discrete_gaussian.h"

#include "numeric/directed.h"
#include "pld/expression.h"

/* Noise beyond so many sigmas has a chance under 2 exp(-REACH^2 / 2), which is below TAILS. */
#define REACH 23.0
#define TAILS 1e-114

#define MOST_LISTED_SIGMA 500.0

/* Continuous noise, rounded at random to the integers with this variance, is discrete noise to
 * within a factor of 1 + 1e-33. That is far inside what every law is charged for round-off. */
#define ROUNDING_VARIANCE 4

static double exponent_of(int64_t noise, double sigma) {
    double z = (double)noise / sigma;
    return z * z / 2;
}

/* The pair is its own mirror image, so only the losses from 0 are computed. A sum over fewer than
 * all integers is too small, which can only raise the masses. */
static dpamp_status list_atoms(double sigma, double shift, dpamp_pld **pld) {
    int64_t last = (int64_t)ceil(REACH * sigma);
    int64_t first = -(int64_t)fmin(floor(shift / 2), (double)last);
    double total = 1;
    for (int64_t noise = last; noise > 0; noise--) {
        total += 2 * exp(-exponent_of(noise, sigma));
    }
    dpamp_pld *made = NULL;
    DPI_TRY(dpi_pld_create(DPI_PLD_ATOMS, 2 * (last - first + 2), &made));
    dpi_atom *atom = made->atoms;
    for (int64_t noise = first; noise <= last; noise++) {
        double loss = shift * (2 * (double)noise + shift) / (2 * sigma * sigma);
        /* An exponent takes three roundings, and the total one for each term. */
        double exponent = exponent_of(noise, sigma);
        double mass = dpi_above(exp(-exponent) / total, 3 * exponent + (double)last + 8) *
                      (loss > 0 ? 1 : 0.5);
        *atom++ = (dpi_atom){loss, mass};
        *atom++ = (dpi_atom){-loss, mass};
    }
    *atom++ = (dpi_atom){-INFINITY, TAILS};
    *atom = (dpi_atom){INFINITY, TAILS};
    return dpi_pld_seal(made, pld);
}

dpamp_status dpi_pld_discrete_gaussian(double sigma, double shift, dpamp_pld **pld) {
    if (sigma <= MOST_LISTED_SIGMA) {
        return list_atoms(sigma, shift, pld);
    }
    double scaled = dpi_above(shift / sqrt(sigma * sigma - ROUNDING_VARIANCE), 4);
    return dpi_pld_gaussian((dpi_gaussian_pair){.shift = scaled, .rate = 1}, pld);
}
