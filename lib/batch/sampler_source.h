/* All that decides a sampler's batches. */
#ifndef DPI_BATCH_SAMPLER_SOURCE_H
#define DPI_BATCH_SAMPLER_SOURCE_H

#include "batch/drawn_classes.h"
#include "batch/sampler_classes.h"
#include "schedule/schedule.h"

typedef struct dpi_sampler_source {
    dpamp_context context;
    const dpi_schedule *schedule;
    dpi_shape shape;
    dpamp_key key;
    dpi_classes classes;
    bool has_drawn_classes; /* then `classes` gives only their number */
    dpamp_key class_key;
    uint64_t first; /* the range is from this record */
    uint64_t end;   /* up to this one, without it */
} dpi_sampler_source;

static inline uint64_t dpi_class_of_record(const dpi_sampler_source *source, uint64_t record,
                                           dpi_class_block *block) {
    return source->has_drawn_classes
               ? dpi_drawn_class(&source->class_key, source->classes.count, record, block)
               : dpi_classes_of(&source->classes, record);
}

#endif
