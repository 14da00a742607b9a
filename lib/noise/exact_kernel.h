/* The inner loops of the exact release's first two tiers. */
#ifndef DPI_NOISE_EXACT_KERNEL_H
#define DPI_NOISE_EXACT_KERNEL_H

#include "base/cpu.h"
#include "noise/cells.h"
#include "noise/prefetch.h"
#include "noise/source.h"
#include "noise/tier1.h"

enum {
    DPI_SCATTERED = 32 /* coordinates that go to tier 2 together */
};

/* Tier 1's noise of one tile, and its workspace. It is as secret as the noise. */
typedef struct dpi_rough_tile {
    _Alignas(64) float noise[DPI_TILE_ROWS][DPI_TILE_COLUMNS];
    float errors[DPI_TILE_PAIRS][DPI_TILE_COLUMNS];
    float exponents[DPI_TILE_PAIRS][DPI_TILE_COLUMNS];
    float radii[DPI_TILE_PAIRS][DPI_TILE_COLUMNS];
    uint32_t words[DPI_TILE_ROWS][DPI_TILE_COLUMNS];
    dpi_upcoming sums; /* dpi_tier1_tile prefetches these between its stages */
} dpi_rough_tile;

/* Adds the normals of the tile's words to its noise and its errors. */
DPI_DECLARE_KERNEL(void, dpi_tier1_add_draw, dpi_draw draw, dpi_rough_tile *rough);

/* The errors start from `floor`. */
DPI_DECLARE_KERNEL(void, dpi_tier1_tile, const dpi_noise_source *source, const dpi_draw *draws,
                   size_t draw_count, float floor, uint64_t step, uint64_t tile,
                   dpi_rough_tile *rough);

/* Tier 2's normals for a whole tile, and for up to DPI_SCATTERED coordinates anywhere. */
DPI_DECLARE_KERNEL(void, dpi_tier2_tile, const dpamp_key *key, uint64_t step, uint64_t tile,
                   double *normals);
DPI_DECLARE_KERNEL(void, dpi_tier2_scattered, const dpamp_key *key, uint64_t step,
                   const uint64_t *coordinates, size_t count, double *normals);

typedef struct dpi_decided_tile {
    _Alignas(64) double updates[DPI_TILE]; /* NaN where in doubt */
    uint16_t doubts[DPI_TILE];             /* those places, in increasing order */
    size_t doubt_count;
} dpi_decided_tile;

/* Each runs dpi_decide_cell_quickly over a whole tile. */
DPI_DECLARE_KERNEL(void, dpi_tier1_decide, const dpi_cells *cells, const double *sums,
                   const dpi_rough_tile *rough, dpi_decided_tile *tile);
DPI_DECLARE_KERNEL(void, dpi_tier2_decide, const dpi_cells *cells, const double *sums,
                   const double *noise, double error, dpi_decided_tile *tile);

#endif
