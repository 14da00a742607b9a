/* ChaCha's rounds, on words of any width. The header that includes this one first defines
 * dpi_words, dpi_rotated and DPI_CHACHA_RUNS. */
#ifndef DPI_RANDOM_CHACHA_ROUNDS_H
#define DPI_RANDOM_CHACHA_ROUNDS_H

#include "base/shared_source.h"

enum {
    DPI_CHACHA_BLOCK_WORDS = 16,
    DPI_CHACHA_KEY_WORD = 4,
    DPI_CHACHA_COUNTER_WORD = 12,
    DPI_CHACHA_NONCE_WORD = 14,
    DPI_CHACHA_STATE_WORDS = DPI_CHACHA_RUNS * DPI_CHACHA_BLOCK_WORDS
};

DPI_SHARED void dpi_quarter_round(dpi_words *state, int a, int b, int c, int d) {
    state[a] += state[b];
    state[d] = dpi_rotated(state[d] ^ state[a], 16);
    state[c] += state[d];
    state[b] = dpi_rotated(state[b] ^ state[c], 12);
    state[a] += state[b];
    state[d] = dpi_rotated(state[d] ^ state[a], 8);
    state[c] += state[d];
    state[b] = dpi_rotated(state[b] ^ state[c], 7);
}

DPI_SHARED void dpi_chacha(int rounds, const dpi_words *input, dpi_words *output) {
    dpi_words state[DPI_CHACHA_STATE_WORDS];
    DPI_UNROLLED
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        state[i] = input[i];
    }
    for (int round = 0; round < rounds; round += 2) {
        DPI_UNROLLED
        for (int column = 0; column < 4 * DPI_CHACHA_RUNS; column++) {
            int i = column % 4;
            dpi_quarter_round(&state[column / 4 * (size_t)DPI_CHACHA_BLOCK_WORDS], i, 4 + i, 8 + i,
                              12 + i);
        }
        DPI_UNROLLED
        for (int column = 0; column < 4 * DPI_CHACHA_RUNS; column++) {
            int i = column % 4;
            dpi_quarter_round(&state[column / 4 * (size_t)DPI_CHACHA_BLOCK_WORDS], i,
                              4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    }
    DPI_UNROLLED
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        output[i] = state[i] + input[i];
    }
}

#endif
