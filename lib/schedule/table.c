#include "schedule/schedule.h"

#include <stdio.h>
#include <string.h>

extern const dpi_schedule dpi_schedule_poisson;
extern const dpi_schedule dpi_schedule_allocation;
extern const dpi_schedule dpi_schedule_fixed;
extern const dpi_schedule dpi_schedule_cyclic_poisson;
extern const dpi_schedule dpi_schedule_cyclic_allocation;
extern const dpi_schedule dpi_schedule_balls_in_bins;
extern const dpi_schedule dpi_schedule_nested_allocation;
extern const dpi_schedule dpi_schedule_minsep_allocation;
extern const dpi_schedule dpi_schedule_minsep_allocation_wrap;
extern const dpi_schedule dpi_schedule_minsep_poisson;

static const dpi_schedule *const schedules[] = {
    &dpi_schedule_poisson,
    &dpi_schedule_allocation,
    &dpi_schedule_fixed,
    &dpi_schedule_cyclic_poisson,
    &dpi_schedule_cyclic_allocation,
    &dpi_schedule_balls_in_bins,
    &dpi_schedule_nested_allocation,
    &dpi_schedule_minsep_allocation,
    &dpi_schedule_minsep_allocation_wrap,
    &dpi_schedule_minsep_poisson,
    NULL,
};

const dpi_schedule *dpi_schedule_at(uint64_t index) {
    for (uint64_t i = 0; schedules[i] != NULL; i++) {
        if (i == index) {
            return schedules[i];
        }
    }
    return NULL;
}

dpamp_status dpi_schedule_find(const char *name, const dpi_schedule **schedule) {
    char known[320] = "";
    for (size_t i = 0; schedules[i] != NULL; i++) {
        if (strcmp(schedules[i]->name, name) == 0) {
            *schedule = schedules[i];
            return DPAMP_OK;
        }
        size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, "%s%s", i > 0 ? ", " : "",
                       schedules[i]->name);
    }
    return DPI_FAIL(DPAMP_INVALID, "schedule", "schedule is \"%.64s\", but must be one of %s", name,
                    known);
}
