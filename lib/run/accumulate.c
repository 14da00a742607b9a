/* The three ways into the run's own sum: one record at a time, flat rows, and tensors. */
#include "run/gradients.h"
#include "run/masks.h"
#include "run/step.h"
#include "run/sum.h"

/* Leaves the slot's factors in the clipper. */
static void add_rows(dpamp_run *run, uint64_t slot, const dpi_record *record) {
    if (run->kept != NULL) {
        dpi_run_write_mask(run, slot, run->kept);
    }
    bool is_finite = dpi_record_measure(&run->clipper, record);
    dpi_set_factors(&run->clipper, dpi_run_note_slot(run, slot, is_finite));
    if (record->whole != NULL || record->by_tensor != NULL) {
        dpi_record_add(&run->clipper, record, dpi_run_sum(run));
    }
}

dpamp_status dpamp_run_bind_gradient(dpamp_run *run, uint64_t tensor, dpamp_type type,
                                     void *gradient) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    return dpi_bindings_set(&run->bindings, &run->clipper.layout, tensor, type, gradient);
}

dpamp_status dpamp_run_accumulate_record(dpamp_run *run, uint64_t slot, double loss) {
    DPI_STANDARD_ARITHMETIC;
    const dpi_range slots = {slot, 1};
    DPI_TRY(dpi_run_prepare_slots(run, slots));
    DPI_TRY(dpi_run_prepare_losses(run, slots));
    DPI_TRY(dpi_bindings_check(&run->bindings, &run->clipper.layout));
    DPI_TRY(dpi_run_provide_sum(run));
    dpi_run_take_slots(run, slots);
    dpi_run_add_losses(run, slots, &loss);
    const dpi_record record = {
        .count = 1, .by_tensor = run->bindings.rows, .kept = run->kept, .clears = true};
    add_rows(run, slot, &record);
    return DPAMP_OK;
}

static dpamp_status accumulate_whole(dpamp_run *run, dpi_range slots, dpi_host_rows rows) {
    DPI_TRY(dpi_run_prepare_slots(run, slots));
    DPI_TRY(dpi_host_rows_check(&rows, slots.count, run->identity.parameters));
    DPI_TRY(dpi_run_provide_sum(run));
    dpi_run_take_slots(run, slots);
    dpi_record record = {.count = slots.count, .whole = &rows, .kept = run->kept};
    for (; record.index < slots.count; record.index++) {
        add_rows(run, slots.first + record.index, &record);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_run_accumulate_float(dpamp_run *run, uint64_t first, uint64_t count,
                                        const float *gradients, uint64_t leading_dimension) {
    DPI_STANDARD_ARITHMETIC;
    return accumulate_whole(run, (dpi_range){first, count},
                            (dpi_host_rows){gradients, DPI_FLOAT, leading_dimension, 0});
}

dpamp_status dpamp_run_accumulate_double(dpamp_run *run, uint64_t first, uint64_t count,
                                         const double *gradients, uint64_t leading_dimension) {
    DPI_STANDARD_ARITHMETIC;
    return accumulate_whole(run, (dpi_range){first, count},
                            (dpi_host_rows){gradients, DPI_DOUBLE, leading_dimension, 0});
}

static dpi_layer_records part_for(dpi_layer_records all, size_t tensor) {
    uint64_t first = tensor * all.count;
    return (dpi_layer_records){all.count, all.norms + first, all.lone + first, all.factors + first};
}

/* The arrays of `all` have room for each tensor and slot, and start as zeros. */
static void add_tensors(dpamp_run *run, dpi_range slots, const dpamp_gradients *gradients,
                        dpi_layer_records all) {
    const dpi_tensor *tensors = run->clipper.layout.tensors;
    dpi_record record = {.count = slots.count, .norms = all.norms, .kept = run->kept};
    for (size_t i = 0; i < gradients->count; i++) {
        const dpi_layer *layer = dpi_gradients_layer(gradients, i);
        if (layer != NULL) {
            dpi_layer_norms(&run->layer_work, layer, part_for(all, i));
        } else {
            record.by_tensor = gradients->rows;
        }
    }
    for (; record.index < slots.count; record.index++) {
        add_rows(run, slots.first + record.index, &record);
        for (size_t i = 0; i < gradients->count; i++) {
            part_for(all, i).factors[record.index] =
                dpi_whole_factor(&run->clipper, tensors[i].cell);
        }
    }
    for (size_t i = 0; i < gradients->count; i++) {
        const dpi_layer *layer = dpi_gradients_layer(gradients, i);
        if (layer != NULL) {
            dpi_layer_add(&run->layer_work, layer, part_for(all, i),
                          dpi_sum_from(dpi_run_sum(run), tensors[i].range.first));
        }
    }
}

static dpamp_status accumulate_tensors(dpamp_run *run, dpi_range slots,
                                       const dpamp_gradients *gradients) {
    const uint64_t count = gradients->count * slots.count;
    const size_t bytes_each = sizeof(double) + sizeof(dpi_token) + sizeof(float);
    DPI_TRY(dpi_check_memory(&run->context, "a norm for each tensor and slot",
                             (double)(count * bytes_each)));
    DPI_TRY(dpi_run_provide_sum(run));
    double *norms = dpi_allocate(count, bytes_each);
    if (norms == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_run_take_slots(run, slots);
    dpi_token *lone = (dpi_token *)(norms + count);
    add_tensors(run, slots, gradients,
                (dpi_layer_records){slots.count, norms, lone, (float *)(lone + count)});
    dpi_free_secret(norms, count * bytes_each);
    return DPAMP_OK;
}

dpamp_status dpamp_run_accumulate(dpamp_run *run, uint64_t first, uint64_t count,
                                  dpamp_gradients *gradients) {
    DPI_STANDARD_ARITHMETIC;
    dpi_range slots = {first, count};
    DPI_TRY(dpi_run_prepare_slots(run, slots));
    DPI_TRY(dpi_gradients_prepare(gradients, run, count));
    if (count > 0) {
        DPI_TRY(accumulate_tensors(run, slots, gradients));
    }
    dpamp_gradients_clear(gradients);
    return DPAMP_OK;
}
