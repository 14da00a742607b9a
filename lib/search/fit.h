/* Fits taps or buffers to the least product of a workload's error and a proxy for sigma. */
#ifndef DPI_SEARCH_FIT_H
#define DPI_SEARCH_FIT_H

#include "search/proxy.h"
#include "search/tuning.h"
#include "strategy/workload.h"

/* A family and its number of terms. */
typedef struct dpi_noise_form {
    const dpi_tuning *tuning; /* NULL for bands */
    uint64_t terms;
} dpi_noise_form;

static inline bool dpi_noise_forms_match(dpi_noise_form first, dpi_noise_form second) {
    return first.tuning == second.tuning && first.terms == second.terms;
}

typedef struct dpi_fit {
    dpi_noise_form form;
    dpi_proxy proxy;
    dpi_workload workload;

    /* What dpi_fit_run finds. */
    double knobs[DPI_MOST_KNOBS];
    unsigned knob_count;
    double error; /* the product */
    double work;
} dpi_fit;

/* Does at most `most_work`, in the units of a budget for work, but always rates its first guess. */
dpamp_status dpi_fit_run(const dpamp_context *context, double most_work, dpi_fit *fit);

/* Makes the fitted strategy, with numbers that can be typed, and gives its proxy for sigma. Its
 * longest times are multiplied by about `stretch`. */
dpamp_status dpi_fit_strategy(const dpi_fit *fit, double stretch, dpamp_strategy **strategy,
                              double *proxy_sigma);

#endif
