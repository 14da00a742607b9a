/* One call's worth of a step's release. */
#ifndef DPI_NOISE_RELEASE_H
#define DPI_NOISE_RELEASE_H

#include "noise/kind.h"
#include "numeric/numbers.h"

/* `update` may be `sums` if the types have one size. Otherwise they do not overlap. */
typedef struct dpi_release_arrays {
    const void *sums; /* NULL for zeros */
    dpi_number_type sums_type;
    void *update;
    dpi_number_type update_type;
} dpi_release_arrays;

/* A step releases (sum + sigma clip_norm noise_scale n) / divisor. */
typedef struct dpi_step_scale {
    double sigma;
    double clip_norm;
    double noise_scale;
    double divisor;
} dpi_step_scale;

static inline double dpi_deviation(dpi_step_scale scale) {
    return scale.sigma * scale.clip_norm * scale.noise_scale;
}

typedef struct dpi_release_job {
    const dpi_noise_source *source;
    const dpi_history *history;
    uint64_t step;
    dpi_step_scale scale;
    dpi_range range; /* of the arrays */
    dpi_release_arrays arrays;
} dpi_release_job;

static inline dpamp_status dpi_refuse_sums(void) {
    return DPI_FAIL(DPAMP_INVALID, "sums",
                    "sums holds NaN or infinity, which noise cannot hide: leave out each "
                    "gradient whose clip factor is 0");
}

/* An update that overwrote sums not yet read would be released again as if it were a sum. */
dpamp_status dpi_release_check_apart(const dpi_release_arrays *arrays, uint64_t count);

/* The sums of coordinates within one tile: where they lie, or else converted into `room`. */
const double *dpi_release_read(const dpi_release_job *job, dpi_range part, double *room);

void dpi_release_write(const dpi_release_job *job, dpi_range part, const double *values,
                       bool signed_zeros);

#endif
