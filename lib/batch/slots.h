/* A growing, secret array of record indices. */
#ifndef DPI_BATCH_SLOTS_H
#define DPI_BATCH_SLOTS_H

#include "base/context.h"
#include "numeric/arithmetic.h"

typedef struct dpi_slots {
    int64_t *items;
    uint64_t count;
    uint64_t capacity;
} dpi_slots;

/* Makes room for `total` items and keeps those there. On success `items` is not NULL. */
dpamp_status dpi_slots_reserve(const dpamp_context *context, dpi_slots *slots, uint64_t total);

void dpi_slots_free(dpi_slots *slots);

#endif
