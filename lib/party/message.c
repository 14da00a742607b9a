#include "party/message.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#define BAD_MESSAGE(...) DPI_FAIL(DPAMP_INVALID, "message", "the message is " __VA_ARGS__)

/* Poly1305 is several times as fast as BLAKE2b. Its key is public, so it finds only accidents. */
void dpi_message_checksum(const uint8_t *message, uint64_t size, uint8_t *checksum) {
    uint8_t key[crypto_onetimeauth_KEYBYTES];
    crypto_generichash(key, sizeof key, message, sizeof(dpi_message_header), NULL, 0);
    crypto_onetimeauth(checksum, message, size - DPI_MESSAGE_CHECKSUM_BYTES, key);
}

void dpi_message_seal(const dpi_consortium *consortium, uint64_t step, uint64_t party,
                      uint8_t *message) {
    dpi_message_header header = {.magic = DPI_MESSAGE_MAGIC,
                                 .version = htole64(DPI_MESSAGE_VERSION),
                                 .step = htole64(step),
                                 .party = htole64(party),
                                 .words = htole64(consortium->words)};
    memcpy(header.plan_hash, consortium->plan_hash, sizeof header.plan_hash);
    memcpy(header.run, consortium->run, sizeof header.run);
    memcpy(message, &header, sizeof header);
    uint32_t *words = (uint32_t *)(message + sizeof header);
    for (uint64_t i = 0, count = consortium->words; i < count; i++) {
        words[i] = htole32(words[i]);
    }
    uint64_t size = dpi_message_bytes(consortium->words);
    dpi_message_checksum(message, size, message + size - DPI_MESSAGE_CHECKSUM_BYTES);
}

static dpamp_status read_header(const uint8_t *message, uint64_t size, dpi_message_header *header) {
    if (size < dpi_message_bytes(0)) {
        return BAD_MESSAGE("cut short: it has only %" PRIu64 " bytes", size);
    }
    memcpy(header, message, sizeof *header);
    if (memcmp(header->magic, DPI_MESSAGE_MAGIC, sizeof header->magic) != 0) {
        return BAD_MESSAGE("not a party's: it does not start with " DPI_MESSAGE_MAGIC);
    }
    if (le64toh(header->version) != DPI_MESSAGE_VERSION) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "version",
                        "the message has version %" PRIu64 ", but this release reads only %d",
                        le64toh(header->version), DPI_MESSAGE_VERSION);
    }
    uint64_t words = le64toh(header->words);
    if (words > size || dpi_message_bytes(words) != size) {
        return BAD_MESSAGE("cut short or damaged: it has %" PRIu64 " bytes for %" PRIu64 " numbers",
                           size, words);
    }
    uint8_t checksum[DPI_MESSAGE_CHECKSUM_BYTES];
    dpi_message_checksum(message, size, checksum);
    return memcmp(checksum, message + size - sizeof checksum, sizeof checksum) == 0
               ? DPAMP_OK
               : BAD_MESSAGE("damaged: its checksum is wrong");
}

dpamp_status dpi_message_check(const dpi_consortium *consortium, uint64_t step,
                               const uint8_t *message, uint64_t size, uint64_t *party) {
    dpi_message_header header;
    DPI_TRY(read_header(message, size, &header));
    uint64_t sender = le64toh(header.party);
    if (memcmp(header.plan_hash, consortium->plan_hash, sizeof header.plan_hash) != 0) {
        return BAD_MESSAGE("of another plan: give party %" PRIu64 " the same file", sender);
    }
    if (le64toh(header.words) != consortium->words) {
        return BAD_MESSAGE("of another length: party %" PRIu64 " sent %" PRIu64
                           " numbers, and this model needs %" PRIu64,
                           sender, le64toh(header.words), consortium->words);
    }
    if (memcmp(header.run, consortium->run, sizeof header.run) != 0) {
        return BAD_MESSAGE("of another run: party %" PRIu64
                           " has another name for it, or another list of public keys",
                           sender);
    }
    if (sender >= consortium->parties) {
        return BAD_MESSAGE("from party %" PRIu64 ", but the parties are 0 to %" PRIu64, sender,
                           consortium->parties - 1);
    }
    if (le64toh(header.step) != step) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "message",
                        "party %" PRIu64 "'s message is of step %" PRIu64 ", and not of %" PRIu64,
                        sender, le64toh(header.step), step);
    }
    *party = sender;
    return DPAMP_OK;
}
