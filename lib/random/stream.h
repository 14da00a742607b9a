/* ChaCha20 streams, addressed by key, nonce and 64-byte block. */
#ifndef DPI_RANDOM_STREAM_H
#define DPI_RANDOM_STREAM_H

#include "random/key.h"

/* Writes `bytes` bytes of keystream, from the start of `block`. */
void dpi_keystream(const dpamp_key *key, uint64_t nonce, uint64_t block, void *output,
                   size_t bytes);

/* libsodium reaches full speed from 512 bytes a call. */
enum {
    DPI_STREAM_WORDS = 128
};

/* A reader of keystream, for draws that use a varying amount of it. `key` must outlive it. */
typedef struct dpi_stream {
    const dpamp_key *key;
    uint64_t nonce;
    uint64_t next_block;
    size_t used;
    uint32_t words[DPI_STREAM_WORDS];
} dpi_stream;

void dpi_stream_open(dpi_stream *stream, const dpamp_key *key, uint64_t nonce, uint64_t block);
void dpi_stream_refill(dpi_stream *stream);
void dpi_stream_wipe(dpi_stream *stream);

static inline uint32_t dpi_stream_u32(dpi_stream *stream) {
    if (stream->used == DPI_STREAM_WORDS) {
        dpi_stream_refill(stream);
    }
    return stream->words[stream->used++];
}

static inline uint64_t dpi_stream_u64(dpi_stream *stream) {
    uint64_t low = dpi_stream_u32(stream);
    return low | (uint64_t)dpi_stream_u32(stream) << 32;
}

/* Exactly uniform on 0 to bound - 1, by Lemire's multiplication with rejection. */
static inline uint32_t dpi_stream_below(dpi_stream *stream, uint32_t bound) {
    uint64_t product = (uint64_t)dpi_stream_u32(stream) * bound;
    while ((uint32_t)product < bound && (uint32_t)product < (0U - bound) % bound) {
        product = (uint64_t)dpi_stream_u32(stream) * bound;
    }
    return (uint32_t)(product >> 32);
}

/* Uniform on the odd multiples of 2^-53, so never 0 or 1. */
static inline double dpi_stream_uniform(dpi_stream *stream) {
    return (double)(dpi_stream_u64(stream) >> 11 | 1) * 0x1p-53;
}

#endif
