/* What the exact release works out once for a plan. docs/internals/release.md defines the release.
 */
#ifndef DPI_NOISE_EXACT_H
#define DPI_NOISE_EXACT_H

#include "noise/gains.h"
#include "noise/source.h"
#include "noise/tier1.h"

#include <dpamp/plan.h>

/* The errors are in units of n. Tests make them infinite, to force the later tiers. */
typedef struct dpi_exact {
    dpi_gains gains;
    dpi_draw *draws; /* NULL if there is state: such noise starts at tier 2 */
    float tier1_floor;
    double tier2_error;
    uint32_t tier3_first_words;
    char *tier3_rooms; /* one for each of the context's threads */
} dpi_exact;

/* The power of two that is above 2^-11 of sigma clip_norm, and at most 2^-10 of it. */
double dpi_grid(double sigma, double clip_norm);

/* Refuses a strategy whose errors grow too fast. Free `exact` even if this fails. */
dpamp_status dpi_exact_prepare(const dpi_noise_source *source, const dpamp_plan *plan,
                               dpi_exact *exact);
void dpi_exact_free(dpi_exact *exact);

#endif
