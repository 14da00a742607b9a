/* A party's message. docs/internals/parties.md has the format. */
#ifndef DPI_PARTY_MESSAGE_H
#define DPI_PARTY_MESSAGE_H

#include "party/consortium.h"

#define DPI_MESSAGE_MAGIC "DPAMPMSG"

enum {
    DPI_MESSAGE_VERSION = 1,
    DPI_MESSAGE_CHECKSUM_BYTES = 16
};

/* As it lies in the message: its numbers are little-endian. The words and the checksum follow. */
typedef struct dpi_message_header {
    uint8_t magic[8];
    uint64_t version;
    uint64_t step;
    uint64_t party;
    uint64_t words;
    uint8_t plan_hash[DPAMP_PLAN_HASH_BYTES];
    uint8_t run[DPI_DIGEST_BYTES];
} dpi_message_header;

_Static_assert(sizeof(dpi_message_header) == 104, "the header has no padding");

static inline uint64_t dpi_message_bytes(uint64_t words) {
    return sizeof(dpi_message_header) + words * sizeof(uint32_t) + DPI_MESSAGE_CHECKSUM_BYTES;
}

/* Of all but the message's last DPI_MESSAGE_CHECKSUM_BYTES. */
void dpi_message_checksum(const uint8_t *message, uint64_t size, uint8_t *checksum);

/* For a message whose words are in place, in the processor's byte order. */
void dpi_message_seal(const dpi_consortium *consortium, uint64_t step, uint64_t party,
                      uint8_t *message);

/* Refuses all but a whole message of this run and step, and gives its party. */
dpamp_status dpi_message_check(const dpi_consortium *consortium, uint64_t step,
                               const uint8_t *message, uint64_t size, uint64_t *party);

#endif
