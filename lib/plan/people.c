#include "io/json.h"
#include "plan/plan.h"

#include <string.h>

const char *dpamp_unit_name(dpamp_unit unit) {
    static const char *const names[] = {
        [DPAMP_UNIT_RECORD] = "record", [DPAMP_UNIT_PERSON] = "person"};
    return (size_t)unit < sizeof names / sizeof *names ? names[unit] : NULL;
}

dpamp_status dpi_check_neighbours(dpamp_neighbours neighbours) {
    if (neighbours == DPAMP_NEIGHBOURS_ADD_OR_REMOVE || neighbours == DPAMP_NEIGHBOURS_REPLACE) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "neighbours",
                    "neighbours is %d, but must be add-or-remove or replace", (int)neighbours);
}

dpamp_unit dpamp_plan_unit(const dpamp_plan *plan) {
    return dpamp_plan_group_size(plan) > 0 || dpamp_plan_examples_per_slot(plan) > 0
               ? DPAMP_UNIT_PERSON
               : DPAMP_UNIT_RECORD;
}

uint64_t dpamp_plan_group_size(const dpamp_plan *plan) {
    return plan != NULL ? plan->people.group_size : 0;
}

uint64_t dpamp_plan_examples_per_slot(const dpamp_plan *plan) {
    return plan != NULL ? plan->people.examples_per_slot : 0;
}

dpamp_neighbours dpamp_plan_neighbours(const dpamp_plan *plan) {
    return plan != NULL ? plan->people.neighbours : DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
}

uint64_t dpi_plan_chain(const dpamp_plan *plan) {
    uint64_t records = plan->people.group_size > 0 ? plan->people.group_size : 1;
    return plan->people.neighbours == DPAMP_NEIGHBOURS_REPLACE ? 2 * records : records;
}

static bool is_cut_without_dummies(const dpamp_plan *plan) {
    return plan->max_batch > 0 && plan->dummies.kind == DPAMP_DUMMIES_NONE;
}

uint64_t dpi_plan_classes(const dpamp_plan *plan) {
    const dpi_schedule *schedule = plan->schedule;
    return schedule->public_classes != NULL ? schedule->public_classes(&plan->shape) : 1;
}

/* Other plans with classes draw them from the key, but these need classes of known sizes. */
bool dpi_plan_takes_classes_from_indices(const dpamp_plan *plan) {
    return dpi_plan_classes(plan) > 1 && is_cut_without_dummies(plan);
}

dpamp_status dpi_people_validate(const dpamp_plan *plan) {
    if (plan->people.group_size == 0) {
        return DPAMP_OK;
    }
    if (plan->people.examples_per_slot > 0) {
        return DPI_FAIL(DPAMP_INVALID, "group_size",
                        "group_size samples examples and examples_per_slot samples people, so a "
                        "plan may have only one of them");
    }
    if (is_cut_without_dummies(plan)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "max_batch",
                        "max_batch without dummies is accounted only next to the plan's number of "
                        "records, so it does not cover a group: add dummies, or sample people");
    }
    return DPAMP_OK;
}

dpamp_status dpi_neighbours_read(const dpi_json *object, dpamp_neighbours *neighbours) {
    const char *name = NULL;
    DPI_TRY(dpi_json_string(object, "neighbours", &name));
    bool replaces = strcmp(name, "replace") == 0;
    if (!replaces && strcmp(name, "add-or-remove") != 0) {
        return DPI_FAIL(DPAMP_INVALID, "neighbours",
                        "neighbours is \"%.60s\", but must be add-or-remove or replace", name);
    }
    *neighbours = replaces ? DPAMP_NEIGHBOURS_REPLACE : DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
    return DPAMP_OK;
}
