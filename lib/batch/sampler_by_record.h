/* Draws each record's steps for an epoch, and files the records under those steps.
 *
 * Consecutive records are sorted in tiles that fit in the cache, which also keeps an entry to 4
 * bytes at any number of records. The tiles' size changes no batch. */
#ifndef DPI_BATCH_SAMPLER_BY_RECORD_H
#define DPI_BATCH_SAMPLER_BY_RECORD_H

#include "batch/sampler_source.h"
#include "batch/slots.h"

typedef struct dpi_tile dpi_tile;

/* The last epoch drawn. It only saves time: dropping it changes no batch. */
typedef struct dpi_epoch_cache {
    dpi_tile *tiles; /* NULL if it holds none */
    uint64_t epoch;
} dpi_epoch_cache;

dpamp_status dpi_draw_by_record(const dpi_sampler_source *source, dpi_epoch_cache *cache,
                                uint64_t step, dpi_slots *batch);

void dpi_epoch_cache_drop(dpi_epoch_cache *cache);

#endif
