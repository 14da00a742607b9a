/* ChaCha with one block in each lane of a vector. Only for kernels. */
#ifndef DPI_RANDOM_CHACHA_LANES_H
#define DPI_RANDOM_CHACHA_LANES_H

#include "base/vector.h"
#include "random/key.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

typedef uint32_t dpi_words __attribute__((vector_size(DPI_VECTOR_BYTES)));

/* With 32 registers, a second run of blocks fills the first one's latencies. A kernel that always
 * needs many blocks may define this itself. */
#ifndef DPI_CHACHA_RUNS
#define DPI_CHACHA_RUNS (DPI_VECTOR_BYTES == 64 ? 2 : 1)
#endif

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

#include "random/chacha_rounds.h"

/* Sets all but the counters. */
static inline void dpi_chacha_start(dpi_words *input, const dpamp_key *key, uint64_t nonce) {
    uint32_t start[DPI_CHACHA_BLOCK_WORDS] = {
        [14] = htole32((uint32_t)nonce), [15] = htole32((uint32_t)(nonce >> 32))};
    static const uint8_t constant[16] = "expand 32-byte k";
    memcpy(start, constant, sizeof constant);
    memcpy(start + DPI_CHACHA_KEY_WORD, key->bytes, sizeof key->bytes);
    DPI_UNROLLED
    for (int i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
        input[i] = (dpi_words){0} + le32toh(start[i % DPI_CHACHA_BLOCK_WORDS]);
    }
    sodium_memzero(start, sizeof start);
}

#endif
