#ifndef DPI_MONTECARLO_TALLY_H
#define DPI_MONTECARLO_TALLY_H

#include "montecarlo/job.h"

#include <dpamp/tally.h>

enum {
    DPI_TALLY_VERSION = 2,
    DPI_TALLY_CHECKSUM_BYTES = 16
};

/* As much of a dpi_direction_test as the rest follows from. */
typedef struct dpi_tally_part {
    dpi_route route;
    double order;
    double range; /* kept, because another machine's or release's may differ */
    uint64_t samples;
} dpi_tally_part;

struct dpamp_tally {
    /* The job. */
    dpamp_plan *plan; /* with its sigma, and no guarantee */
    double epsilon;
    double delta;
    uint64_t version; /* 1 has a seed, and is only read */
    uint64_t seed;
    dpamp_key key;
    uint64_t pilot_samples;
    dpi_tally_part parts[2];
    /* The range. Of the sums, only the samples, bets and tails are saved. */
    uint64_t first;
    uint64_t count;
    dpi_sums sums[2];
};

/* The directions take turns in proportion to their sizes, so equal ranges cost the same. This is
 * how many of the job's first `samples` belong to one. */
uint64_t dpi_tally_share(const dpamp_tally *tally, dpamp_direction direction, uint64_t samples);

/* Refuses version 1, whose samples come from an estimator that the library does not have. */
dpamp_status dpi_tally_check_writable(const dpamp_tally *tally);

/* Moves a tally to the heap. Its plan is freed if that fails. */
dpamp_status dpi_tally_adopt(const dpamp_tally *local, dpamp_tally **tally);

/* Of the job alone, or of the whole tally. It is the same on every machine. */
void dpi_tally_checksum(const dpamp_tally *tally, bool with_range, uint8_t *checksum);

#endif
