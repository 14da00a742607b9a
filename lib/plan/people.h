/* Whom a plan protects, and against which change. All zeros is adding or removing one record. */
#ifndef DPI_PLAN_PEOPLE_H
#define DPI_PLAN_PEOPLE_H

#include "base/status.h"
#include "io/json.h"

#include <dpamp/people.h>

#define DPI_MAX_GROUP_SIZE UINT64_C(4096)
#define DPI_MAX_SLOT_EXAMPLES UINT64_C(1000000)

typedef struct dpi_people {
    uint64_t group_size;
    uint64_t examples_per_slot;
    dpamp_neighbours neighbours;
} dpi_people;

/* How many additions and removals of the plan's records lead from a data set to its neighbour. */
uint64_t dpi_plan_chain(const dpamp_plan *plan);

/* The classes of steps into which the schedule puts the records: 1 if it has none. */
uint64_t dpi_plan_classes(const dpamp_plan *plan);

/* Whether, without ids, removing a record would move the later ones to other classes. */
bool dpi_plan_takes_classes_from_indices(const dpamp_plan *plan);

/* Refuses all but the two that can be asked for. */
dpamp_status dpi_check_neighbours(dpamp_neighbours neighbours);
dpamp_status dpi_neighbours_read(const dpi_json *object, dpamp_neighbours *neighbours);

dpamp_status dpi_people_validate(const dpamp_plan *plan);

#endif
