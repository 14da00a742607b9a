/* ChaCha with one block in each lane of a vector. Only for kernels. */
#ifndef DPI_BASE_CHACHA_LANES_H
#define DPI_BASE_CHACHA_LANES_H

#include "base/key.h"
#include "base/vector.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

typedef uint32_t dpi_words __attribute__((vector_size(DPI_VECTOR_BYTES)));

enum {
    DPI_CHACHA_BLOCK_WORDS = 16,
    DPI_CHACHA_COUNTER_WORD = 12,
    /* With 32 registers, a second run of blocks fills the first one's latencies. */
    DPI_CHACHA_RUNS = DPI_VECTOR_BYTES == 64 ? 2 : 1,
    DPI_CHACHA_STATE_WORDS = DPI_CHACHA_RUNS * DPI_CHACHA_BLOCK_WORDS
};

static inline dpi_words dpi_rotated(dpi_words value, int bits) {
#if DPI_VECTOR_BYTES == 32
    /* AVX2 has no rotation, but moves whole bytes in one instruction instead of three. */
    if (bits == 8 || bits == 16) {
        const uint32_t order = bits == 8 ? 0x02010003 : 0x01000302;
        const dpi_words starts = (dpi_words){0, 4, 8, 12, 0, 4, 8, 12} * 0x01010101;
        return (dpi_words)_mm256_shuffle_epi8((__m256i)value, (__m256i)(starts + order));
    }
#endif
    return value << bits | value >> (32 - bits);
}

static inline void dpi_quarter_round(dpi_words *state, int a, int b, int c, int d) {
    state[a] += state[b];
    state[d] = dpi_rotated(state[d] ^ state[a], 16);
    state[c] += state[d];
    state[b] = dpi_rotated(state[b] ^ state[c], 12);
    state[a] += state[b];
    state[d] = dpi_rotated(state[d] ^ state[a], 8);
    state[c] += state[d];
    state[b] = dpi_rotated(state[b] ^ state[c], 7);
}

static inline void dpi_chacha(int rounds, const dpi_words *input, dpi_words *output) {
    dpi_words state[DPI_CHACHA_STATE_WORDS];
#pragma GCC unroll 32
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        state[i] = input[i];
    }
    for (int round = 0; round < rounds; round += 2) {
#pragma GCC unroll 8
        for (int column = 0; column < 4 * DPI_CHACHA_RUNS; column++) {
            int i = column % 4;
            dpi_quarter_round(&state[column / 4 * (size_t)DPI_CHACHA_BLOCK_WORDS], i, 4 + i, 8 + i,
                              12 + i);
        }
#pragma GCC unroll 8
        for (int column = 0; column < 4 * DPI_CHACHA_RUNS; column++) {
            int i = column % 4;
            dpi_quarter_round(&state[column / 4 * (size_t)DPI_CHACHA_BLOCK_WORDS], i,
                              4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    }
#pragma GCC unroll 32
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        output[i] = state[i] + input[i];
    }
}

/* Sets all but the counters. */
static inline void dpi_chacha_start(dpi_words *input, const dpamp_key *key, uint64_t nonce) {
    uint32_t start[DPI_CHACHA_BLOCK_WORDS] = {
        [14] = htole32((uint32_t)nonce), [15] = htole32((uint32_t)(nonce >> 32))};
    static const uint8_t constant[16] = "expand 32-byte k";
    memcpy(start, constant, sizeof constant);
    memcpy(start + 4, key->bytes, sizeof key->bytes);
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        input[i] = (dpi_words){0} + le32toh(start[i % DPI_CHACHA_BLOCK_WORDS]);
    }
    sodium_memzero(start, sizeof start);
}

#endif
