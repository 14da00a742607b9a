#include "party/party_file.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

static void find_checksum(const dpi_party_header *header, uint8_t *checksum) {
    crypto_generichash(checksum, sizeof header->checksum, (const uint8_t *)header,
                       offsetof(dpi_party_header, checksum), NULL, 0);
}

void dpi_party_header_seal(dpi_party_header *header) {
    memcpy(header->magic, DPI_PARTY_MAGIC, sizeof header->magic);
    header->version = htole64(DPI_PARTY_VERSION);
    find_checksum(header, header->checksum);
}

dpamp_status dpi_party_file_take(const dpi_file *file, void *bytes, uint64_t size) {
    uint64_t got = 0;
    DPI_TRY(dpi_file_read(file, bytes, size, &got));
    return got == size ? DPAMP_OK : DPI_BAD_PARTY(file, "it is too short for a party's state");
}

dpamp_status dpi_party_header_read(const dpi_file *file, dpi_party_header *header) {
    DPI_TRY(dpi_party_file_take(file, header, sizeof *header));
    if (memcmp(header->magic, DPI_PARTY_MAGIC, sizeof header->magic) != 0) {
        return DPI_BAD_PARTY(file, "it is not a party's state, which starts with " DPI_PARTY_MAGIC);
    }
    if (le64toh(header->version) != DPI_PARTY_VERSION) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "version",
                        "%.300s has version %" PRIu64 ", but this release reads only %d",
                        file->path, le64toh(header->version), DPI_PARTY_VERSION);
    }
    uint8_t checksum[sizeof header->checksum];
    find_checksum(header, checksum);
    return sodium_memcmp(checksum, header->checksum, sizeof checksum) == 0
               ? DPAMP_OK
               : DPI_BAD_PARTY(file, "it is damaged: its header's checksum is wrong");
}

static dpamp_status read_header_at(const char *path, dpi_party_header *header) {
    dpi_file file;
    DPI_TRY(dpi_file_open(path, &file));
    dpamp_status status = dpi_party_header_read(&file, header);
    dpi_file_close(&file);
    return status;
}

static dpamp_status check_unchanged(const char *path, const dpi_party_header *earlier) {
    bool is_same = earlier == NULL && dpi_file_is_blank(path);
    dpamp_status status = DPAMP_OK;
    if (earlier != NULL) {
        dpi_party_header found = {0};
        status = read_header_at(path, &found);
        is_same = sodium_memcmp(&found, earlier, sizeof found) == 0;
        sodium_memzero(&found, sizeof found);
    }
    if (status != DPAMP_OK || is_same) {
        return status;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "path",
                    "%.300s has changed since it was read, as when another process of this party "
                    "got there first: open it again",
                    path);
}

/* It runs under the save's lock. */
static dpamp_status write_content(const void *source, const dpi_file *file) {
    const dpi_party_content *content = source;
    DPI_TRY(check_unchanged(file->path, content->earlier));
    DPI_TRY(dpi_file_write(file, content->header, sizeof *content->header));
    DPI_TRY(dpi_file_write(file, content->message, content->message_bytes));
    return content->run != NULL ? dpi_checkpoint_append(content->run, *file) : DPAMP_OK;
}

dpamp_status dpi_party_file_advance(const char *path, const dpi_party_content *content) {
    return dpi_file_save(path, DPAMP_FILE_PARTY, write_content, content);
}

static dpamp_status enrol(const char *path, dpi_party_header *header) {
    dpamp_key fresh;
    DPI_TRY(dpi_key_from_system(&fresh));
    memcpy(header->secret_key, fresh.bytes, sizeof header->secret_key);
    sodium_memzero(&fresh, sizeof fresh);
    dpi_party_header_seal(header);
    DPI_TRY(dpi_file_is_blank(path)
                ? dpi_party_file_advance(path, &(dpi_party_content){.header = header})
                : read_header_at(path, header));
    return dpi_file_make_durable(path);
}

dpamp_status dpamp_party_enrol(const char *path, uint8_t *public_key, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    DPI_REQUIRE(public_key);
    if (size != DPAMP_PUBLIC_KEY_BYTES) {
        return DPI_FAIL(DPAMP_INVALID, "size", "size is %" PRIu64 ", but a public key has %d bytes",
                        size, DPAMP_PUBLIC_KEY_BYTES);
    }
    dpi_party_header header = {0};
    dpamp_status status = enrol(path, &header);
    if (status == DPAMP_OK) {
        crypto_scalarmult_base(public_key, header.secret_key);
    }
    sodium_memzero(&header, sizeof header);
    return status;
}
