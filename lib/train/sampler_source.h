/* All that decides a sampler's batches. */
#ifndef DPI_TRAIN_SAMPLER_SOURCE_H
#define DPI_TRAIN_SAMPLER_SOURCE_H

#include "schedule/schedule.h"
#include "train/sampler_classes.h"

typedef struct dpi_source {
    dpamp_context context;
    const dpi_schedule *schedule;
    dpi_shape shape;
    dpamp_key key;
    dpi_classes classes;
    uint64_t first; /* the range is from this record */
    uint64_t end;   /* up to this one, without it */
} dpi_source;

#endif
