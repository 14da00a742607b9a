/* The law D of the number of dummies in a batch. */
#ifndef DPI_PADDING_COUNT_LAW_H
#define DPI_PADDING_COUNT_LAW_H

#include "random/stream.h"

#include <dpamp/plan.h>

/* With the largest mean, these keep every count far below 2^53. A share's shape may be smaller. */
#define DPI_MIN_DUMMY_SHAPE 1e-3
#define DPI_MAX_DUMMY_SHAPE 1e9

typedef struct dpi_count_law {
    dpamp_dummy_law kind;
    double mean;  /* 0 without dummies */
    double shape; /* 0 unless negative binomial */
} dpi_count_law;

dpamp_status dpi_count_law_check(const dpi_count_law *law);

/* log D(count), to 1e-12 or better wherever D(count) is above 1e-300, at any mean. */
double dpi_count_law_log_mass(const dpi_count_law *law, uint64_t count);

/* r(count) = D(count - 1) / D(count), and r(0) = 0. */
double dpi_count_law_ratio(const dpi_count_law *law, uint64_t count);

/* The law whose sum over `parties` independent draws is `law`. */
dpi_count_law dpi_count_law_share(const dpi_count_law *law, uint64_t parties);

/* The leading 52 bits of each uniform number come from one stream, and its later bits from the
 * other, so that reading more of them moves no other number. Checkpoints depend on this. */
typedef struct dpi_count_streams {
    dpi_stream leading;
    dpi_stream later;
} dpi_count_streams;

/* By rejection, so exact at any mean and shape but for rounding, which is relative: it gives every
 * count whose chance is above 1e-300. */
uint64_t dpi_count_law_draw(const dpi_count_law *law, dpi_count_streams *streams);

/* How files and hashes spell a law. */
const char *dpi_dummy_law_name(dpamp_dummy_law law);

#endif
