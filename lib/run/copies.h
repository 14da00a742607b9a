/* The arrays of layer calls: copied at once, or else watched until they are accumulated. */
#ifndef DPI_RUN_COPIES_H
#define DPI_RUN_COPIES_H

#include "base/context.h"
#include "clip/layer.h"
#include "clip/record.h"

typedef struct dpi_buffer {
    void *memory;
    uint64_t bytes;
} dpi_buffer;

/* Each micro-batch takes up the buffers of the last, in order. All zeros is valid. */
typedef struct dpi_copies {
    dpi_buffer *buffers;
    size_t capacity;
    size_t used;
    uint64_t bytes;
} dpi_copies;

/* Replaces the host's array by a copy of `slots` slots, as floats or 64-bit indices. */
dpamp_status dpi_copy_vectors(const dpamp_context *context, dpi_copies *copies, uint64_t slots,
                              uint64_t tokens, dpi_vectors *vectors);

/* Replaces the host's rows by a copy of `slots` of them, in their own type. */
dpamp_status dpi_copy_rows(const dpamp_context *context, dpi_copies *copies, uint64_t slots,
                           uint64_t columns, dpi_host_rows *rows);

/* Of the first slot. It is never 0. */
uint64_t dpi_vectors_checksum(const dpi_vectors *vectors, uint64_t tokens);

/* Wipes and frees the buffers. */
void dpi_copies_free(dpi_copies *copies);

#endif
