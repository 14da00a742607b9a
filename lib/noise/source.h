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

typedef struct dpi_later_key {
    uint64_t step; /* the first that it serves */
    dpamp_key key;
} dpi_later_key;

struct dpi_noise_source {
    dpamp_context context;
    dpamp_key key;             /* read it through dpi_step_key */
    dpi_later_key *later_keys; /* one for each of the run's renewals */
    uint64_t later_count;
    const dpamp_strategy *strategy;
    const struct dpi_noise_kind *kind;
    dpi_draw_normals draw; /* each release has its own normals */
    double sum_unit;       /* of sums in whole numbers, which only a run releases */
};

/* The key of a step's normals. */
static inline const dpamp_key *dpi_step_key(const dpi_noise_source *source, uint64_t step) {
    uint64_t count = source->later_count;
    while (count > 0 && source->later_keys[count - 1].step > step) {
        count--;
    }
    return count > 0 ? &source->later_keys[count - 1].key : &source->key;
}

#endif
