#include "noise/release.h"

#include "noise/noise_kernel.h"

const double *dpi_release_read(const dpi_release_job *job, dpi_range part, double *room) {
    static const double zeros[DPI_TILE];
    const dpi_release_arrays *arrays = &job->arrays;
    size_t offset = part.first - job->range.first;
    if (arrays->sums == NULL) {
        return zeros;
    }
    if (arrays->sums_type == DPI_DOUBLE) {
        return (const double *)arrays->sums + offset;
    }
    const dpi_isa isa = job->source->context.isa;
    const dpi_number_type type = arrays->sums_type;
    const void *sums = (const char *)arrays->sums + offset * dpi_number_bytes(type);
    if (dpi_is_whole(type)) {
        DPI_DISPATCH(isa, dpi_load_wholes)(type, sums, part.count, job->source->sum_unit, room);
    } else {
        DPI_DISPATCH(isa, dpi_load_numbers)(type, sums, part.count, room);
    }
    return room;
}

void dpi_release_write(const dpi_release_job *job, dpi_range part, const double *values,
                       bool signed_zeros) {
    const dpi_release_arrays *arrays = &job->arrays;
    size_t offset = part.first - job->range.first;
    if (arrays->update_type == DPI_INT32) {
        DPI_DISPATCH(job->source->context.isa, dpi_store_residues)
        (values, part.count, (uint32_t *)arrays->update + offset);
        return;
    }
    DPI_DISPATCH(job->source->context.isa, dpi_store_numbers)
    (arrays->update_type, values, part.count, signed_zeros,
     (char *)arrays->update + offset * dpi_number_bytes(arrays->update_type));
}

dpamp_status dpi_release_check_apart(const dpi_release_arrays *arrays, uint64_t count) {
    bool is_in_place = arrays->sums == arrays->update &&
                       dpi_number_bytes(arrays->sums_type) == dpi_number_bytes(arrays->update_type);
    if (is_in_place || arrays->sums == NULL ||
        !dpi_arrays_overlap(arrays->sums, count * dpi_number_bytes(arrays->sums_type),
                            arrays->update, count * dpi_number_bytes(arrays->update_type))) {
        return DPAMP_OK;
    }
    return DPI_FAIL(
        DPAMP_INVALID, "update",
        "update overlaps sums: it must be the same array in a type of the same size, or lie "
        "apart from it");
}
