/* The bounds behind dpi_scoring's log_range. docs/internals/monte-carlo.md proves them. */
#ifndef DPI_SCHEDULE_SCORING_RANGE_H
#define DPI_SCHEDULE_SCORING_RANGE_H

#include "schedule/scoring/scoring.h"

/* For all the steps of a uniform class modulo `classes`, which divides the steps. */
double dpi_periodic_log_range(uint64_t steps, uint64_t classes, dpi_overlaps overlaps);

/* For a uniform K of the steps in a uniform class modulo b. */
double dpi_class_log_range(const dpi_shape *shape, dpi_overlaps overlaps);

/* The chance that a schedule holds any j given steps is at most the product of the first j of
 * first, later(1), later(2), ..., where later(j) is `fixed`, or (most - j) / (slots - j) if `slots`
 * is not 0. */
typedef struct dpi_inclusion {
    uint64_t most;   /* participations */
    uint64_t points; /* the most in S', which is no fewer */
    double first;
    double fixed;
    uint64_t slots;
} dpi_inclusion;

/* For K steps that map to a uniform K of `slots`. */
static inline dpi_inclusion dpi_slot_inclusion(uint64_t participations, uint64_t slots) {
    return (dpi_inclusion){.most = participations,
                           .points = participations,
                           .first = (double)participations / (double)slots,
                           .slots = slots};
}

/* For any law of schedules whose steps are at least b apart. */
double dpi_minsep_log_range(uint64_t separation, dpi_inclusion inclusion, dpi_overlaps overlaps);

#endif
