/* What the host hands to the kernels. */
#ifndef DPI_CUDA_LAUNCH_H
#define DPI_CUDA_LAUNCH_H

#include "base/limits.h"
#include "clip/rows.h"
#include "noise/cells.h"
#include "noise/tier1.h"
#include "numeric/numbers.h"

enum {
    DPI_BLOCK_TILES = 8, /* a warp for each, and a bit for each in a byte of marks */
    DPI_BLOCK_THREADS = DPI_BLOCK_TILES * DPI_TILE_COLUMNS,
    DPI_KEY_WORDS = 8,

    DPI_BLOCK_CHUNKS = DPI_BLOCK_THREADS / DPI_ROW_LANES,
    DPI_NORM_CHUNKS = 1 << 15 /* whose totals a handle has room for */
};

/* `update` is `sums`, in a type of the same size, or lies apart from it. */
typedef struct dpi_device_arrays {
    const void *sums;
    void *update;
    dpi_number_type sums_type;
    dpi_number_type update_type;
} dpi_device_arrays;

/* Consecutive coordinates and their arrays. A part is what a piece holds of one tile. */
typedef struct dpi_piece {
    uint64_t first;
    uint64_t count;
    uint64_t parts_before; /* in the pieces before it */
    dpi_device_arrays arrays;
} dpi_piece;

/* All of a noise that seldom changes from step to step. It lies in the device's memory, which can
 * be wiped, as the arguments of a launch cannot. */
typedef struct dpi_device_source {
    uint32_t keys[DPI_MAX_TAPS + 1][DPI_KEY_WORDS]; /* of each draw: a resume can renew the key */
    double decays[DPI_MAX_BUFFERS];
    double scales[DPI_MAX_BUFFERS];
    dpi_draw draws[DPI_MAX_TAPS + 1];
} dpi_device_source;

typedef struct dpi_release_launch {
    const dpi_piece *pieces;
    uint64_t piece_count;
    uint64_t parts;
    uint32_t *is_not_finite; /* whether any sum is not. Then the release changes nothing. */

    /* Bit i of byte b is set if block b left its part i as it was, for the host to finish. They lie
     * in the host's memory, start as zeros, and are secret. */
    uint8_t *marks;

    const dpi_device_source *source;
    uint64_t step;
    double sum_unit; /* of sums that are whole numbers */
    dpi_cells cells;
    float tier1_floor;
    double tier2_error;
    uint32_t draws; /* in this step, if there are no buffers */

    uint32_t buffers;
    double *state; /* laid out as a dpi_history of this slice */
    uint64_t slice_first;
    uint64_t slice_end;
} dpi_release_launch;

typedef struct dpi_rows_launch {
    const void *rows;
    dpi_number_type type;
    uint64_t count;
    uint64_t columns;
    uint64_t leading_dimension;

    uint64_t first_chunk; /* of each row. The norms hold the total of the chunks before it. */
    uint64_t chunks;
    double *chunk_totals;
    double *squared_norms;

    const void *factors; /* floats for a sum of whole numbers, and otherwise doubles */
    void *sum;
    dpi_number_type sum_type;
} dpi_rows_launch;

/* A kernel is dpi_NAME_phase(phase, launch, shared, block, thread), which every thread of a block
 * runs for each phase in turn, with a barrier between phases. Nothing but `shared` lasts from one
 * phase to the next. So a loop on the processor can stand in for a device.
 *
 * KERNEL(name, type of launch, type of shared, phases) */
#define DPI_EACH_KERNEL(KERNEL)                                                                    \
    KERNEL(check_sums, dpi_release_launch, dpi_block_parts, 2)                                     \
    KERNEL(release_taps, dpi_release_launch, dpi_release_block, 4)                                 \
    KERNEL(release_buffers, dpi_release_launch, dpi_release_block, 3)                              \
    KERNEL(sum_squares, dpi_rows_launch, dpi_norm_block, 2)                                        \
    KERNEL(join_chunks, dpi_rows_launch, char, 1)                                                  \
    KERNEL(add_whole_rows, dpi_rows_launch, char, 1)                                               \
    KERNEL(add_rows, dpi_rows_launch, char, 1)

#endif
