#include "numeric/arithmetic.h"
#include "schedule/scoring/scoring_kernel.h"

#include <fenv.h>
#include <math.h>

static double log_or_floor(double value) {
    return value > 0 ? log(value) : DPI_LOG_ZERO;
}

double dpi_scorer_log(const dpi_scorer *scorer, double value) {
    return scorer->in_logs ? value : log_or_floor(value);
}

/* The inequalities are beside the exponentials, in scoring_kernel.c. */
double dpi_weight_error(bool is_single, double largest_exponent) {
    return is_single ? (7 + 1.1 * largest_exponent) * DPI_SINGLE_ROUND_OFF : 0x1p-36;
}

/* Floats are quicker, and take half the cache, but their range leaves no room for factors. */
static bool make_weights(dpi_scorer *scorer, dpi_rows exponents, const dpi_lanes *factors) {
    const uint64_t steps = scorer->shape->steps;
    scorer->weights.is_single = exponents.is_single && factors == NULL &&
                                DPI_DISPATCH(scorer->isa, dpi_exponentiate_singles)(
                                    exponents.first, steps, scorer->weights.first);
    return scorer->weights.is_single || DPI_DISPATCH(scorer->isa, dpi_exponentiate)(
                                            exponents, factors, steps, scorer->weights.first);
}

/* The floating-point flags tell whether any product left the range. The host's are kept. */
static bool score_directly(dpi_scorer *scorer, dpi_rows exponents, const dpi_lanes *factors,
                           double *log_scores) {
    const int out_of_range = FE_OVERFLOW | FE_UNDERFLOW;
    fenv_t host;
    feholdexcept(&host);
    scorer->in_logs = false;
    bool fits = make_weights(scorer, exponents, factors);
    if (scorer->weights.is_single) {
        /* Such weights are in range. Only the square of a tiny exponent can have underflowed. */
        feclearexcept(out_of_range);
    }
    if (fits) {
        scorer->scoring->score(scorer, log_scores);
        fits = !fetestexcept(out_of_range);
    }
    fesetenv(&host);
    return fits;
}

void dpi_score(dpi_scorer *scorer, dpi_rows exponents, const dpi_lanes *factors,
               double *log_scores) {
    if (score_directly(scorer, exponents, factors, log_scores)) {
        return;
    }
    scorer->in_logs = true;
    scorer->weights.is_single = false;
    dpi_lanes *weights = scorer->weights.first;
    for (uint64_t step = 0; step < scorer->shape->steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            weights[step].at[lane] = dpi_rows_at(exponents, step, lane) +
                                     (factors != NULL ? log_or_floor(factors[step].at[lane]) : 0);
        }
    }
    scorer->scoring->score(scorer, log_scores);
}
