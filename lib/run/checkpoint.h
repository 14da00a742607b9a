/* The byte format is in docs/reference/checkpoints.md. */
#ifndef DPI_RUN_CHECKPOINT_H
#define DPI_RUN_CHECKPOINT_H

#include "io/file.h"
#include "run/run.h"

#include <dpamp/checkpoint.h>

#define DPI_CHECKPOINT_MAGIC "DPAMPCKP"

enum {
    DPI_CHECKPOINT_VERSION = 3,
    DPI_MAX_RENEWALS = 100000
};

/* As it lies in the file: its numbers are little-endian. */
typedef struct dpi_checkpoint_header {
    uint8_t magic[8];
    uint64_t version;
    uint64_t step;
    uint64_t records;
    uint64_t parameters;
    uint64_t slice_first;
    uint64_t slice_count;
    uint64_t noise_bytes; /* in version 1, the rows of the noise's state */
    uint64_t plan_bytes;
    uint64_t sections_bytes; /* in version 1, the ledger's */
    uint8_t key[DPAMP_KEY_BYTES];
    uint8_t plan_hash[DPAMP_PLAN_HASH_BYTES];
    uint8_t ids_digest[DPI_DIGEST_BYTES];
} dpi_checkpoint_header;

_Static_assert(sizeof(dpi_checkpoint_header) == 176, "the header has no padding");

struct dpamp_checkpoint {
    uint64_t version;
    dpamp_plan *plan;
    dpi_run_identity identity;
    char *spent; /* a ledger's JSON, or NULL */
    uint64_t step;
    dpi_range slice;
    double clip_scale; /* 0 unless clipping is adaptive */
    /* It only ever saves a replay, so a failed resumption may empty it. */
    dpi_noise_state *noise_state;
    bool has_resumed;
};

#define DPI_BAD_CHECKPOINT(...)                                                                    \
    DPI_FAIL(DPAMP_INVALID, "checkpoint", "the checkpoint is " __VA_ARGS__)

/* A checkpoint as the rest of a party's file. */
dpamp_status dpi_checkpoint_append(const dpamp_run *run, dpi_file file);
dpamp_status dpi_checkpoint_read_rest(const dpamp_context *context, dpi_file file,
                                      dpamp_checkpoint **checkpoint);

uint64_t dpi_sections_bytes(const dpamp_run *run);
dpamp_status dpi_sections_write(const dpamp_run *run, dpi_put_bytes put, void *target);

/* For a checkpoint whose header and plan have been read. */
dpamp_status dpi_sections_read(const dpamp_context *context, const char *bytes, uint64_t size,
                               dpamp_checkpoint *checkpoint);

/* Version 1 has the ledger alone in place of the sections. */
dpamp_status dpi_checkpoint_adopt_ledger(const dpamp_context *context, const void *bytes,
                                         uint64_t size, dpamp_checkpoint *checkpoint);

#endif
