/* The byte format is in docs/checkpoints.md. */
#ifndef DPI_RUN_CHECKPOINT_H
#define DPI_RUN_CHECKPOINT_H

#include "run/run.h"

#include <dpamp/checkpoint.h>

#define DPI_CHECKPOINT_MAGIC "DPAMPCKP"

enum {
    DPI_CHECKPOINT_VERSION = 1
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
    uint64_t history_rows;
    uint64_t plan_bytes;
    uint64_t spent_bytes;
    uint8_t key[DPAMP_KEY_BYTES];
    uint8_t plan_hash[DPAMP_PLAN_HASH_BYTES];
    uint8_t ids_digest[DPI_DIGEST_BYTES];
} dpi_checkpoint_header;

_Static_assert(sizeof(dpi_checkpoint_header) == 176, "the header has no padding");

/* Rows are converted, and passed to the host, in pieces of this many values. */
enum {
    DPI_CHECKPOINT_PIECE = 8192
};

static inline dpi_range dpi_checkpoint_piece(uint64_t first, uint64_t end) {
    return (dpi_range){first,
                       end - first < DPI_CHECKPOINT_PIECE ? end - first : DPI_CHECKPOINT_PIECE};
}

struct dpamp_checkpoint {
    dpamp_plan *plan;
    dpi_run_identity identity;
    char *spent; /* a ledger's JSON, or NULL */
    uint64_t step;
    dpi_history history; /* only ever saves a replay, so a failed resumption may empty it */
    bool has_resumed;
};

#endif
