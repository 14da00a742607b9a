#include "noise/float_release.h"

#include "noise/noise_kernel.h"
#include "random/gaussian.h"

#include <sodium.h>

void dpi_float_normals(const dpi_noise_source *source, uint64_t step, dpi_range part,
                       double *normals) {
    dpi_gaussian_fill(source->context.isa, dpi_step_key(source, step), step, part.first, part.count,
                      normals);
}

static void release_stretch(const void *shared, dpi_range stretch, uint64_t worker) {
    (void)worker;
    const dpi_release_job *job = shared;
    dpi_tile_noise noise;
    DPI_FOR_EACH_TILE(part, stretch) {
        dpi_advance_tile(job->source, job->history, job->step, part, &noise);
        DPI_DISPATCH(job->source->context.isa, dpi_add_noise)
        (dpi_release_read(job, part, noise.spare), noise.values, part.count,
         dpi_deviation(job->scale), job->scale.divisor);
        dpi_release_write(job, part, noise.values, true);
    }
    sodium_memzero(&noise, sizeof noise);
}

void dpi_float_release(const dpi_release_job *job) {
    dpi_for_each_stretch(&job->source->context, job->range, release_stretch, job);
}
