/* The release of a step's sums, which are the run's own or the host's. */
#include "run/step.h"
#include "run/sum.h"

dpamp_status dpi_run_choose_sums(const dpamp_run *run, dpi_range range,
                                 dpi_release_arrays *arrays) {
    if (arrays->sums != NULL || range.count == 0) {
        return DPAMP_OK;
    }
    if (run->gave_factors || !run->has_all_records) {
        return DPI_FAIL(DPAMP_INVALID, "sums", "sums must not be NULL: %s",
                        run->gave_factors
                            ? "the host took clip factors, so only it has the sum"
                            : "this rank has only some records, so add up the ranks' clipped sums");
    }
    /* With no sum yet, every batch was empty. The noise refuses a range that starts too late. */
    if (run->sum != NULL && range.first < run->identity.parameters) {
        arrays->sums = dpi_sum_from(dpi_run_sum(run), range.first).values;
        arrays->sums_type = run->clipper.format.type;
    }
    return DPAMP_OK;
}

static dpamp_status release(dpamp_run *run, dpi_range range, dpi_release_arrays arrays) {
    DPI_TRY(dpi_run_check_summed(run));
    DPI_TRY(dpi_run_choose_sums(run, range, &arrays));
    DPI_TRY(dpi_run_release_own_vote(run));
    return dpi_noise_release(run->noise, range, arrays);
}

dpamp_status dpamp_run_release_float(dpamp_run *run, uint64_t first, uint64_t count,
                                     const double *sums, float *update) {
    DPI_STANDARD_ARITHMETIC;
    return release(run, (dpi_range){first, count},
                   (dpi_release_arrays){sums, DPI_DOUBLE, update, DPI_FLOAT});
}

dpamp_status dpamp_run_release_double(dpamp_run *run, uint64_t first, uint64_t count,
                                      const double *sums, double *update) {
    DPI_STANDARD_ARITHMETIC;
    return release(run, (dpi_range){first, count},
                   (dpi_release_arrays){sums, DPI_DOUBLE, update, DPI_DOUBLE});
}

dpamp_status dpamp_run_release(dpamp_run *run, uint64_t first, uint64_t count, dpamp_type sums_type,
                               const void *sums, dpamp_type update_type, void *update) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    dpi_range range = {first, count};
    dpi_release_arrays arrays = {.sums = sums, .sums_type = DPI_DOUBLE, .update = update};
    if (sums != NULL) {
        DPI_TRY(dpi_run_read_sums_type(run, "sums_type", sums_type, &arrays.sums_type));
    }
    DPI_TRY(dpi_read_type("update_type", update_type, &arrays.update_type));
    DPI_TRY(dpi_check_within("parameters", range, (dpi_range){0, run->identity.parameters}));
    DPI_TRY(dpi_release_check_apart(&arrays, count));
    return release(run, range, arrays);
}

dpamp_status dpamp_run_release_tensor(dpamp_run *run, uint64_t tensor, dpamp_type sums_type,
                                      const void *sums, dpamp_type update_type, void *update) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    const dpi_layout *layout = &run->clipper.layout;
    DPI_TRY(dpi_check_tensor(tensor, layout->tensor_count));
    dpi_range range = layout->tensors[tensor].range;
    return dpamp_run_release(run, range.first, range.count, sums_type, sums, update_type, update);
}

dpamp_status dpamp_run_release_gradients(dpamp_run *run) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    const dpi_layout *layout = &run->clipper.layout;
    DPI_TRY(dpi_bindings_check(&run->bindings, layout));
    DPI_TRY(dpi_noise_prepare_range(&run->noise->released, (dpi_range){0, layout->parameters}));
    const dpi_host_rows *rows = run->bindings.rows;
    for (size_t i = 0; i < layout->tensor_count; i++) {
        if (rows[i].values == NULL) {
            return DPI_FAIL(DPAMP_INVALID, "gradient",
                            "tensor %zu is bound to NULL, but every tensor has an update, if only "
                            "of noise",
                            i);
        }
    }
    for (size_t i = 0; i < layout->tensor_count; i++) {
        DPI_TRY(
            release(run, layout->tensors[i].range,
                    (dpi_release_arrays){NULL, DPI_DOUBLE, (void *)rows[i].values, rows[i].type}));
    }
    return DPAMP_OK;
}
