/* Draws a step in which each record of a class takes part independently.
 *
 * The class is cut into blocks. Each draws a binomial count, and then that many of its positions,
 * exactly uniformly. So every record has the very same chance, however small, where geometric skips
 * from a double would be out by 2^-53 / rate. No libm function is used, so every machine agrees. */
#ifndef DPI_BATCH_SAMPLER_BY_STEP_H
#define DPI_BATCH_SAMPLER_BY_STEP_H

#include "batch/sampler_source.h"
#include "batch/slots.h"

/* A block expects at most 16 records, so this many have a chance far below 2^-64. */
enum {
    DPI_MOST_IN_BLOCK = 80
};

typedef struct dpi_block_law {
    double probability;
    uint32_t size;
    uint64_t exceeds[DPI_MOST_IN_BLOCK + 1]; /* 2^64 Pr[count > index], rounded down */
} dpi_block_law;

dpi_block_law dpi_block_law_for(double probability);

dpamp_status dpi_draw_by_step(const dpi_sampler_source *source, const dpi_block_law *law,
                              uint64_t step, dpi_slots *batch);

#endif
