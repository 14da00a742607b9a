/* A party's file: a header, and once it has joined a run, its last message and a checkpoint.
 * docs/internals/parties.md has the format. */
#ifndef DPI_PARTY_PARTY_FILE_H
#define DPI_PARTY_PARTY_FILE_H

#include "party/consortium.h"
#include "run/checkpoint.h"

#define DPI_PARTY_MAGIC "DPAMPPTY"

enum {
    DPI_PARTY_VERSION = 1
};

/* As it lies in the file: its numbers are little-endian. */
typedef struct dpi_party_header {
    uint8_t magic[8];
    uint64_t version;
    uint64_t messages; /* made so far */
    uint8_t secret_key[32];
    uint8_t run[DPI_DIGEST_BYTES]; /* zeros until it joins one */
    uint8_t checksum[DPI_DIGEST_BYTES];
} dpi_party_header;

_Static_assert(sizeof(dpi_party_header) == 120, "the header has no padding");

#define DPI_BAD_PARTY(file, ...)                                                                   \
    (dpi_set_error("path", __VA_ARGS__), dpi_locate_error("%.200s", (file)->path), DPAMP_INVALID)

/* Fills in the magic, the version and the checksum. */
void dpi_party_header_seal(dpi_party_header *header);

dpamp_status dpi_party_header_read(const dpi_file *file, dpi_party_header *header);

/* Reads exactly `size` bytes. */
dpamp_status dpi_party_file_take(const dpi_file *file, void *bytes, uint64_t size);

typedef struct dpi_party_content {
    const dpi_party_header *earlier; /* NULL if there must be no file yet */
    const dpi_party_header *header;
    const uint8_t *message;
    uint64_t message_bytes;
    const dpamp_run *run; /* NULL until it joins one */
} dpi_party_content;

/* Replaces the file atomically, but only if its header is still the earlier one. Headers never
 * repeat, so of all who read one, only one can write its successor. */
dpamp_status dpi_party_file_advance(const char *path, const dpi_party_content *content);

#endif
