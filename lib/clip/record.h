/* Measures one record's gradient, and adds it to a sum. */
#ifndef DPI_CLIP_RECORD_H
#define DPI_CLIP_RECORD_H

#include "clip/factors.h"

#include <dpamp/tensors.h>

/* The host's gradients, one a row. */
typedef struct dpi_host_rows {
    const void *values;
    dpi_number_type type;
    uint64_t leading_dimension;
    uint64_t known_count; /* of rows; 0 if the host did not say */
} dpi_host_rows;

/* One of `count` records that were given together. Each tensor has rows, or else norms. */
typedef struct dpi_record {
    uint64_t index;
    uint64_t count;
    const dpi_host_rows *whole;     /* rows that cover all tensors, or NULL */
    const dpi_host_rows *by_tensor; /* or NULL; a tensor with no rows has NULL for its values */
    const double *norms;            /* `count` for each tensor */
    const uint8_t *kept;            /* a flag for each part of the plan's split; NULL without one */
    bool clears;                    /* whether adding the rows also overwrites them with zeros */
} dpi_record;

/* Only the four floating types. */
dpamp_status dpi_read_type(const char *name, dpamp_type type, dpi_number_type *number_type);

/* For `count` rows of `columns` numbers. */
dpamp_status dpi_host_rows_check(const dpi_host_rows *rows, uint64_t count, uint64_t columns);

dpamp_status dpi_check_norms(const double *norms, uint64_t count, const void *factors);

/* Gives each cell its norm and scale. Returns false if what is kept holds NaN or infinity. */
bool dpi_record_measure(dpi_clipper *clipper, const dpi_record *record);

/* Adds the rows of the record last measured to `sum`, by the cells' factors. A record that does
 * not count takes the same time, so that time does not give the number of dummies away. */
void dpi_record_add(const dpi_clipper *clipper, const dpi_record *record, dpi_sum sum);

/* 2 if the model has a shared part, and otherwise 1. */
size_t dpi_norms_a_record(const dpi_clipper *clipper);

/* For one group: measures a record by the norms of its halves, and gives their dpi_float_factor.
 * The factors may overwrite the norms. Returns false, with factors of 0, if a norm is not finite.
 */
bool dpi_record_float_factors(dpi_clipper *clipper, const double *norms, double *factors);

#endif
