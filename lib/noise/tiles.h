/* The noise is made a tile at a time: the coordinates between two multiples of DPI_TILE. */
#ifndef DPI_NOISE_TILES_H
#define DPI_NOISE_TILES_H

#include "base/context.h"
#include "base/coverage.h"
#include "noise/uniforms.h"
#include "numeric/arithmetic.h"

/* The coordinates from `first` to the end of its tile, or to `end` if that comes sooner. */
static inline dpi_range dpi_tile_from(uint64_t first, uint64_t end) {
    return (dpi_range){first, dpi_smaller(end - first, DPI_TILE - first % DPI_TILE)};
}

#define DPI_FOR_EACH_TILE(part, range)                                                             \
    for (dpi_range part = dpi_tile_from((range).first, dpi_range_end(range)); (part).count > 0;    \
         (part) = dpi_tile_from(dpi_range_end(part), dpi_range_end(range)))

/* `worker` is below the context's threads, and no two stretches run at once with the same one. */
typedef void (*dpi_stretch_work)(const void *shared, dpi_range stretch, uint64_t worker);

/* Cuts `range` between tiles, and calls `work` on each stretch in the context's threads. */
void dpi_for_each_stretch(const dpamp_context *context, dpi_range range, dpi_stretch_work work,
                          const void *shared);

#endif
