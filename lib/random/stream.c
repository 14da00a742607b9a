#include "random/stream.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

void dpi_keystream(const dpamp_key *key, uint64_t nonce, uint64_t block, void *output,
                   size_t bytes) {
    uint64_t portable = htole64(nonce);
    memset(output, 0, bytes);
    crypto_stream_chacha20_xor_ic(output, output, bytes, (const uint8_t *)&portable, block,
                                  key->bytes);
}

void dpi_stream_open(dpi_stream *stream, const dpamp_key *key, uint64_t nonce, uint64_t block) {
    stream->key = key;
    stream->nonce = nonce;
    stream->next_block = block;
    stream->used = DPI_STREAM_WORDS;
}

void dpi_stream_refill(dpi_stream *stream) {
    dpi_keystream(stream->key, stream->nonce, stream->next_block, stream->words,
                  sizeof stream->words);
    for (size_t i = 0; i < DPI_STREAM_WORDS; i++) {
        stream->words[i] = le32toh(stream->words[i]);
    }
    stream->next_block += sizeof stream->words / 64;
    stream->used = 0;
}

void dpi_stream_wipe(dpi_stream *stream) {
    sodium_memzero(stream, sizeof *stream);
}
