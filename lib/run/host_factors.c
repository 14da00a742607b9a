/* Clip factors for a host that sums the gradients itself. */
#include "run/masks.h"
#include "run/step.h"

#include <string.h>

/* Returns whether the slot counts toward the sum. */
static bool note_host_slot(dpamp_run *run, uint64_t slot, bool is_finite) {
    run->gave_factors = true;
    if (!dpi_run_is_dummy(run, slot)) {
        dpi_run_need_mask(run, slot);
    }
    return dpi_run_note_slot(run, slot, is_finite);
}

dpamp_status dpamp_run_clip_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                    const double *norms, double *factors) {
    DPI_STANDARD_ARITHMETIC;
    dpi_range slots = {first, count};
    DPI_TRY(dpi_run_prepare_slots(run, slots));
    if (dpamp_plan_clip_groups(run->plan) > 1) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "norms",
                        "the plan clips by group, so a record's whole norm is not enough: give "
                        "each tensor's to dpamp_run_tensor_factors");
    }
    size_t width = dpi_norms_a_record(&run->clipper);
    DPI_TRY(dpi_check_norms(norms, count * width, factors));
    dpi_run_take_slots(run, slots);
    for (uint64_t row = 0; row < count; row++) {
        bool is_finite =
            dpi_record_float_factors(&run->clipper, norms + row * width, factors + row * width);
        if (!note_host_slot(run, first + row, is_finite)) {
            memset(factors + row * width, 0, width * sizeof *factors);
        }
    }
    return DPAMP_OK;
}

static dpamp_status check_one_norm_each(const dpi_layout *layout) {
    for (size_t i = 0; i < layout->tensor_count; i++) {
        if (layout->tensors[i].has_both_halves) {
            return DPI_FAIL(DPAMP_UNSUPPORTED, "norms",
                            "tensor %zu lies partly in the shared part, which is clipped apart "
                            "from the rest, so one norm is not enough: declare it as several",
                            i);
        }
    }
    return DPAMP_OK;
}

/* `type` is that of the factors, and of the host's products unless it adds whole numbers. */
static dpamp_status give_factors(dpamp_run *run, dpi_range slots, const double *norms,
                                 bool are_whole, dpamp_type type, void *factors) {
    const uint64_t count = slots.count;
    DPI_TRY(dpi_run_prepare_slots(run, slots));
    dpi_clipper *clipper = &run->clipper;
    const dpi_layout *layout = &clipper->layout;
    const uint64_t numbers = count * layout->tensor_count;
    dpi_number_type host_type = DPI_DOUBLE;
    DPI_TRY(dpi_read_type("type", type, &host_type));
    DPI_TRY(check_one_norm_each(layout));
    DPI_TRY(dpi_check_norms(norms, numbers, factors));
    const size_t bytes = dpi_number_bytes(host_type);
    if (dpi_arrays_overlap(norms, numbers * sizeof *norms, factors, numbers * bytes)) {
        return DPI_FAIL(DPAMP_INVALID, "factors", "factors must not overlap norms");
    }
    dpi_run_take_slots(run, slots);
    run->gave_wholes |= are_whole;
    for (dpi_record record = {.count = count, .norms = norms}; record.index < count;
         record.index++) {
        bool is_finite = dpi_record_measure(clipper, &record);
        bool counts = note_host_slot(run, slots.first + record.index, is_finite);
        dpi_set_factors(clipper, counts);
        for (size_t i = 0; i < layout->tensor_count; i++) {
            size_t cell = layout->tensors[i].cell;
            double factor = are_whole ? dpi_whole_factor(clipper, cell)
                            : counts  ? dpi_host_factor(clipper, cell, host_type)
                                      : 0;
            DPI_DISPATCH(clipper->isa, dpi_store_numbers)
            (host_type, &factor, 1, false, (char *)factors + (i * count + record.index) * bytes);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpamp_run_tensor_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                      const double *norms, dpamp_type type, void *factors) {
    DPI_STANDARD_ARITHMETIC;
    return give_factors(run, (dpi_range){first, count}, norms, false, type, factors);
}

dpamp_status dpamp_run_whole_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                     const double *norms, float *factors) {
    DPI_STANDARD_ARITHMETIC;
    return give_factors(run, (dpi_range){first, count}, norms, true, DPAMP_FLOAT32, factors);
}
