#include "schedule/scoring_kernel.h"

#include <fenv.h>
#include <math.h>

static double log_or_floor(double value) {
    return value > 0 ? log(value) : DPI_LOG_ZERO;
}

double dpi_scorer_log(const dpi_scorer *scorer, double value) {
    return scorer->in_logs ? value : log_or_floor(value);
}

/* The floating-point flags tell whether any product left the range. The host's are kept. */
static bool score_directly(dpi_scorer *scorer, const dpi_lanes *exponents, const dpi_lanes *factors,
                           double *log_scores) {
    const int out_of_range = FE_OVERFLOW | FE_UNDERFLOW;
    fenv_t host;
    feholdexcept(&host);
    scorer->in_logs = false;
    bool fits = DPI_DISPATCH(scorer->isa, dpi_exponentiate)(exponents, factors,
                                                            scorer->shape->steps, scorer->weights);
    if (fits) {
        scorer->scoring->score(scorer, log_scores);
        fits = !fetestexcept(out_of_range);
    }
    fesetenv(&host);
    return fits;
}

void dpi_score(dpi_scorer *scorer, const dpi_lanes *exponents, const dpi_lanes *factors,
               double *log_scores) {
    if (score_directly(scorer, exponents, factors, log_scores)) {
        return;
    }
    scorer->in_logs = true;
    for (uint64_t step = 0; step < scorer->shape->steps; step++) {
        scorer->weights[step] = exponents[step];
        for (int lane = 0; factors != NULL && lane < DPI_LANES; lane++) {
            scorer->weights[step].at[lane] += log_or_floor(factors[step].at[lane]);
        }
    }
    scorer->scoring->score(scorer, log_scores);
}
