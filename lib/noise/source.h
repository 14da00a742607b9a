/* All that decides the noise, and the means to make it. */
#ifndef DPI_NOISE_SOURCE_H
#define DPI_NOISE_SOURCE_H

#include "base/coverage.h"
#include "random/key.h"
#include "strategy/strategy.h"

typedef struct dpi_noise_source dpi_noise_source;

/* Writes a step's standard normals z, for coordinates within one tile. */
typedef void (*dpi_draw_normals)(const dpi_noise_source *source, uint64_t step, dpi_range part,
                                 double *normals);

struct dpi_noise_source {
    dpamp_context context;
    dpamp_key key;
    const dpamp_strategy *strategy;
    const struct dpi_noise_kind *kind;
    dpi_draw_normals draw; /* each release has its own normals */
};

#endif
