/* The secret submodel, dropout mask and seed of each slot. A host that takes clip factors applies
 * the masks itself, so the run sees to it that the host has at least asked for them. */
#include "run/masks.h"

#include "base/limits.h"
#include "batch/split.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>

/* The bits of a slot's mark. Threads may ask for masks at the same time. */
enum {
    MASK_WAS_GIVEN = 1,
    MASK_IS_NEEDED = 2
};

static uint64_t holder_of(const dpamp_run *run, uint64_t slot) {
    return dpi_run_is_dummy(run, slot) ? DPI_MAX_RECORDS + slot : (uint64_t)run->batch.slots[slot];
}

void dpi_run_write_mask(const dpamp_run *run, uint64_t slot, uint8_t *kept) {
    dpi_split_mask(&run->plan->split, &run->split_key, dpi_run_present_step(run),
                   holder_of(run, slot), kept);
}

void dpi_run_need_mask(dpamp_run *run, uint64_t slot) {
    if (dpi_split_is_used(&run->plan->split)) {
        atomic_fetch_or(&run->batch.marks[slot], MASK_IS_NEEDED);
    }
}

dpamp_status dpi_run_check_masks_given(const dpamp_run *run) {
    const dpi_split *split = &run->plan->split;
    if (!dpi_split_is_used(split)) {
        return DPAMP_OK;
    }
    for (uint64_t slot = 0; slot < run->batch.count; slot++) {
        if (run->batch.marks[slot] == MASK_IS_NEEDED) {
            return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                            "slot %" PRIu64 " of step %" PRIu64
                            " was given clip factors, but its mask was never asked for: the "
                            "guarantee needs all that is outside the mask from %s to be zero",
                            slot, dpi_run_present_step(run),
                            split->keep_probability > 0 ? "dpamp_run_dropout_mask"
                                                        : "dpamp_run_submodel");
        }
    }
    return DPAMP_OK;
}

static dpamp_status check_slot(const dpamp_run *run, uint64_t slot) {
    DPI_REQUIRE(run);
    DPI_TRY(dpi_noise_check_begun(run->noise));
    if (slot >= run->batch.count) {
        return DPI_FAIL(DPAMP_INVALID, "slot",
                        "slot is %" PRIu64 ", but the batch has %" PRIu64 " slots", slot,
                        run->batch.count);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_run_submodel(const dpamp_run *run, uint64_t slot, uint64_t *submodel) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(check_slot(run, slot));
    DPI_REQUIRE(submodel);
    if (run->plan->split.keep_probability > 0) {
        return DPI_FAIL(DPAMP_INVALID, "run", "the plan has dropout: ask for the slot's mask");
    }
    *submodel = dpi_split_submodel(&run->plan->split, &run->split_key, dpi_run_present_step(run),
                                   holder_of(run, slot));
    atomic_fetch_or(&run->batch.marks[slot], MASK_WAS_GIVEN);
    return DPAMP_OK;
}

dpamp_status dpamp_run_dropout_mask(const dpamp_run *run, uint64_t slot, uint8_t *kept,
                                    uint64_t units) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(check_slot(run, slot));
    DPI_REQUIRE(kept);
    const dpi_split *split = &run->plan->split;
    if (split->keep_probability == 0) {
        return DPI_FAIL(DPAMP_INVALID, "run", "the plan has no dropout");
    }
    if (units != split->parts) {
        return DPI_FAIL(DPAMP_INVALID, "units",
                        "units is %" PRIu64 ", but the plan has %" PRIu64 " dropout units", units,
                        split->parts);
    }
    dpi_run_write_mask(run, slot, kept);
    atomic_fetch_or(&run->batch.marks[slot], MASK_WAS_GIVEN);
    return DPAMP_OK;
}

dpamp_status dpamp_run_slot_seeds(const dpamp_run *run, uint64_t first, uint64_t count,
                                  uint64_t *seeds) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_TRY(dpi_noise_check_begun(run->noise));
    DPI_TRY(dpi_check_within("batch's slots", (dpi_range){first, count},
                             (dpi_range){0, run->batch.count}));
    if (count > 0) {
        DPI_REQUIRE(seeds);
    }
    dpamp_key key = dpi_key_derive(&run->identity.key, run->plan->hash, "seeds");
    for (uint64_t i = 0; i < count; i++) {
        dpi_keystream(&key, dpi_run_present_step(run), holder_of(run, first + i), &seeds[i],
                      sizeof *seeds);
        seeds[i] = le64toh(seeds[i]);
    }
    sodium_memzero(&key, sizeof key);
    return DPAMP_OK;
}
