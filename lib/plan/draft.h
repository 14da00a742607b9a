/* A builder's draft of a plan, and the changes to it that take more than setting a member. */
#ifndef DPI_PLAN_DRAFT_H
#define DPI_PLAN_DRAFT_H

#include "plan/plan.h"

/* The ways to say how often a record takes part. */
typedef enum dpi_frequency_kind {
    DPI_FREQUENCY_UNSET,
    DPI_FREQUENCY_RATE,
    DPI_FREQUENCY_PARTICIPATIONS,
    DPI_FREQUENCY_BATCH_SIZE,
    DPI_FREQUENCY_EPOCHS /* participations, from which the steps were counted */
} dpi_frequency_kind;

struct dpamp_builder {
    dpamp_plan *draft; /* not validated; its rate, participations and hash are not in use */
    dpi_frequency_kind frequency_kind;
    double frequency;
    uint64_t segment_capacity;
};

/* Checks the sizes, and gives the steps that the epochs take. */
dpamp_status dpi_count_steps(uint64_t records, double batch_size, double epochs, uint64_t *steps);

/* Fills in the rate and the participations of a shape that has its other members. Steps that were
 * counted from epochs may be rounded up. */
dpamp_status dpi_resolve_frequency(const dpamp_builder *builder, dpi_shape *shape);

/* Takes over the strategy. */
static inline void dpi_draft_take_strategy(dpamp_plan *draft, dpamp_strategy *strategy) {
    dpamp_strategy_free(draft->strategy);
    draft->strategy = strategy;
}

#endif
