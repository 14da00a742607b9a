#include "party/masks.h"

#define DPI_CHACHA_RUNS 2

#include "noise/uniforms.h"
#include "random/chacha_lanes.h"

enum {
    ROUNDS = 20,
    LANES = DPI_VECTOR_BYTES / sizeof(uint32_t),
    BLOCKS_AT_ONCE = DPI_CHACHA_RUNS * LANES
};

/* `first` is a multiple of the blocks that are made at once, so no lane carries. */
static void count_blocks(dpi_words *input, uint64_t first) {
    for (size_t run = 0; run < DPI_CHACHA_RUNS; run++) {
        dpi_words *counter = input + run * DPI_CHACHA_BLOCK_WORDS + DPI_CHACHA_COUNTER_WORD;
        dpi_words places = {0};
        DPI_UNROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            places[lane] = (uint32_t)(run * LANES + lane);
        }
        counter[0] = places + (uint32_t)first;
        counter[1] = (dpi_words){0} + (uint32_t)(first >> 32);
    }
}

void DPI_KERNEL(dpi_mask_tiles)(const dpi_mask *mask, uint64_t step, dpi_range tiles,
                                uint32_t *words) {
    const uint32_t flip = mask->is_subtracted ? UINT32_MAX : 0;
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    dpi_words output[DPI_CHACHA_STATE_WORDS];
    dpi_chacha_start(input, &mask->key, step);
    for (uint64_t tile = tiles.first; tile < dpi_range_end(tiles); tile++) {
        for (size_t column = 0; column < DPI_TILE_COLUMNS; column += BLOCKS_AT_ONCE) {
            count_blocks(input, dpi_uniform_block(tile * DPI_TILE + column));
            dpi_chacha(ROUNDS, input, output);
            DPI_UNROLLED
            for (size_t i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
                uint32_t *place = words + tile * DPI_TILE + i % DPI_TILE_ROWS * DPI_TILE_COLUMNS +
                                  column + i / DPI_TILE_ROWS * LANES;
                dpi_words sum;
                memcpy(&sum, place, sizeof sum);
                sum += (output[i] ^ flip) - flip;
                memcpy(place, &sum, sizeof sum);
            }
        }
    }
    sodium_memzero(input, sizeof input);
    sodium_memzero(output, sizeof output);
}
