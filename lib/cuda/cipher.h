/* ChaCha20 with one block in each thread. */
#ifndef DPI_CUDA_CIPHER_H
#define DPI_CUDA_CIPHER_H

#include "cuda/launch.h"

typedef uint32_t dpi_words;

#define DPI_CHACHA_RUNS 1

DPI_SHARED dpi_words dpi_rotated(dpi_words value, int bits) {
    return value << bits | value >> (32 - bits);
}

#include "random/chacha_rounds.h"

/* The words of a coordinate's whole column. */
DPI_SHARED void dpi_draw_column(const uint32_t *key, uint64_t step, uint32_t depth,
                                uint64_t coordinate, uint32_t *words) {
    uint64_t block = dpi_uniform_block(coordinate);
    uint64_t nonce = dpi_uniform_nonce(step, depth);
    /* The first four spell "expand 32-byte k". */
    uint32_t input[DPI_CHACHA_BLOCK_WORDS] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    DPI_UNROLLED
    for (int i = 0; i < DPI_KEY_WORDS; i++) {
        input[DPI_CHACHA_KEY_WORD + i] = key[i];
    }
    input[DPI_CHACHA_COUNTER_WORD] = (uint32_t)block;
    input[DPI_CHACHA_COUNTER_WORD + 1] = (uint32_t)(block >> 32);
    input[DPI_CHACHA_NONCE_WORD] = (uint32_t)nonce;
    input[DPI_CHACHA_NONCE_WORD + 1] = (uint32_t)(nonce >> 32);
    dpi_chacha(20, input, words);
}

typedef struct dpi_pair_words {
    uint32_t radius;
    uint32_t angle;
} dpi_pair_words;

/* Those of a coordinate's pair. An index that varies would move all the words out of registers. */
DPI_SHARED_APART dpi_pair_words dpi_draw_pair(const uint32_t *key, uint64_t step, uint32_t depth,
                                              uint64_t coordinate) {
    uint32_t words[DPI_TILE_ROWS];
    dpi_draw_column(key, step, depth, coordinate, words);
    dpi_pair_words pair = {0, 0};
    DPI_UNROLLED
    for (uint32_t row = 0; row < DPI_TILE_ROWS; row += 2) {
        uint32_t wanted = -(uint32_t)(row == dpi_radius_word(coordinate));
        pair.radius |= words[row] & wanted;
        pair.angle |= words[row + 1] & wanted;
    }
    return pair;
}

#endif
