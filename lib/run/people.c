/* A run whose plan protects people: what it must be given, and the examples of its slots. */
#include "run/people.h"

#include "base/memory.h"
#include "run/state.h"

#include <inttypes.h>

static dpamp_status check_ids(const dpamp_plan *plan, const dpamp_run_options *options) {
    bool samples_people = plan->people.examples_per_slot > 0;
    if (samples_people && options->ids.values != NULL) {
        return DPI_FAIL(DPAMP_INVALID, "record_ids",
                        "record_ids are given, but the plan samples people, whose ids are the "
                        "owners");
    }
    return DPAMP_OK;
}

dpamp_status dpi_run_check_owners(const dpamp_plan *plan, uint64_t records,
                                  const dpamp_run_options *options) {
    bool has_owners = options->owners.values != NULL;
    if (dpamp_plan_unit(plan) == DPAMP_UNIT_RECORD) {
        return has_owners ? DPI_FAIL(DPAMP_INVALID, "owners",
                                     "owners are given, but the plan protects single records: give "
                                     "it a group_size or examples_per_slot, and calibrate it again")
                          : DPAMP_OK;
    }
    if (!has_owners) {
        return DPI_FAIL(DPAMP_INVALID, "owners",
                        "the plan protects people, so the run needs the owners of its examples");
    }
    if (options->owners.count != records) {
        return DPI_FAIL(DPAMP_INVALID, "owners",
                        "there are %" PRIu64 " owners, but each of the data set's %" PRIu64
                        " examples needs one, whatever the range",
                        options->owners.count, records);
    }
    return check_ids(plan, options);
}

dpamp_status dpamp_run_slot_examples(const dpamp_run *run, uint64_t first, uint64_t count,
                                     int64_t *examples, double *weights) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    uint64_t each = run->plan->people.examples_per_slot;
    if (each == 0) {
        return DPI_FAIL(DPAMP_INVALID, "run",
                        "the plan does not sample people, so each slot is one example already");
    }
    DPI_TRY(dpi_noise_check_begun(run->noise));
    DPI_TRY(dpi_check_within("batch's slots", (dpi_range){first, count},
                             (dpi_range){0, run->batch.count}));
    if (count == 0) {
        return DPAMP_OK;
    }
    DPI_REQUIRE(examples);
    DPI_REQUIRE(weights);
    uint32_t *room = DPI_NEW(uint32_t, each);
    if (room == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < count; i++) {
        dpi_roster_fill_slot(dpi_batcher_roster(run->batcher), dpi_run_present_step(run),
                             run->batch.slots[first + i], room, examples + i * each,
                             weights + i * each);
    }
    dpi_free_secret(room, each * sizeof *room);
    return DPAMP_OK;
}
