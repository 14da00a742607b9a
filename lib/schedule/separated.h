/* What the schedules that Monte Carlo accounting covers have in common. */
#ifndef DPI_SCHEDULE_SEPARATED_H
#define DPI_SCHEDULE_SEPARATED_H

#include "schedule/schedule.h"

/* Refuses a shape in which K participations, b steps apart, do not fit round a cycle of T steps. */
dpamp_status dpi_separated_check_cycle(const dpi_shape *shape);

dpamp_status dpi_separated_check_takes_part(const dpi_shape *shape);

/* Refuses steps that are no multiple of `divisor`, the value of `setting`. */
dpamp_status dpi_separated_check_divides(const dpi_shape *shape, const char *setting,
                                         uint64_t divisor);

uint64_t dpi_separated_participations(const dpi_shape *shape);

dpamp_status dpi_separated_flat_marginals(const dpi_shape *shape, double *probabilities);

/* Gives the adversary the record's schedule. */
dpi_recipe dpi_separated_fallback(uint64_t participations);

/* With one band K separated steps are any K steps. Part of a run costs as much as the whole. */
dpi_recipe dpi_separated_allocation_recipe(const dpi_shape *shape, uint64_t steps);

#endif
