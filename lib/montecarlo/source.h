/* What the workers share while they draw one estimator's samples. */
#ifndef DPI_MONTECARLO_SOURCE_H
#define DPI_MONTECARLO_SOURCE_H

#include "montecarlo/estimator.h"
#include "montecarlo/filter.h"

typedef struct dpi_sample_source {
    dpi_model model;
    dpi_filter filter; /* unless the model uses the recurrence */
    uint64_t reach;
    dpi_isa isa;
    dpamp_key normals_key;
    dpamp_key dummies_key; /* of the normals that stand for counts */
    dpamp_key draws_key;
    dpi_estimator estimator;
    /* Arrays in the estimator's precision. */
    void *column;  /* the coefficients over sigma */
    void *offsets; /* the part of each step's exponent that is not random */
    void *zeros;   /* the offsets of a tilt */
} dpi_sample_source;

/* The steps that C' reads, of which those past the run must be zero. */
uint64_t dpi_sample_source_reach(const dpi_model *model);

/* Follows the model. Release the source even if this fails. */
dpamp_status dpi_sample_source_prepare(dpi_sample_source *source);
void dpi_sample_source_release(dpi_sample_source *source);

void dpi_sample_source_aim(dpi_sample_source *source, const dpi_estimator *estimator);

#endif
