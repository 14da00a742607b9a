/* Compares a host's layer calls with its own gradient of one record. */
#include "base/limits.h"
#include "clip/layer_blocks.h"
#include "numeric/arithmetic.h"
#include "run/gradients.h"

#include <dpamp/layers.h>
#include <inttypes.h>

/* Squared norms. */
typedef struct comparison {
    double own;
    double given;
    double difference;
} comparison;

static void load(dpi_isa isa, const dpi_host_rows *rows, uint64_t row, dpi_range range,
                 float *values) {
    for (uint64_t i = 0; rows->values == NULL && i < range.count; i++) {
        values[i] = 0;
    }
    if (rows->values != NULL) {
        uint64_t first = row * rows->leading_dimension + range.first;
        DPI_DISPATCH(isa, dpi_load_floats)
        (rows->type, (const char *)rows->values + first * dpi_number_bytes(rows->type), range.count,
         values);
    }
}

/* For up to DPI_BLOCK_COLUMNS coordinates. */
static void compare(const dpamp_run *run, size_t tensor, dpi_range range, const float *given,
                    comparison *squares) {
    float own[DPI_BLOCK_COLUMNS];
    load(run->context.isa, &run->bindings.rows[tensor], 0, range, own);
    for (uint64_t i = 0; i < range.count; i++) {
        double difference = (double)own[i] - given[i];
        squares->own += (double)own[i] * own[i];
        squares->given += (double)given[i] * given[i];
        squares->difference += difference * difference;
    }
}

static comparison compare_tensor(const dpamp_run *run, const dpamp_gradients *gradients,
                                 size_t tensor, uint64_t index) {
    const dpi_layer *layer = dpi_gradients_layer(gradients, tensor);
    const uint64_t size = gradients->tensors[tensor].size;
    comparison squares = {0};
    for (uint64_t first = 0; layer == NULL && first < size; first += DPI_BLOCK_COLUMNS) {
        float given[DPI_BLOCK_COLUMNS];
        dpi_range range = {first, dpi_smaller(size - first, DPI_BLOCK_COLUMNS)};
        load(run->context.isa, &gradients->rows[tensor], index, range, given);
        compare(run, tensor, range, given, &squares);
    }
    for (uint64_t i = 0; layer != NULL && i < dpi_layer_blocks(layer); i++) {
        dpi_layer_record record = dpi_layer_record_of(&run->layer_work, layer, index, 0);
        dpi_block block = dpi_form_block(&record, i);
        for (size_t row = 0; row < block.rows; row++) {
            uint64_t first = dpi_block_coordinate(&block, row);
            compare(run, tensor, (dpi_range){first, block.columns}, block.scratch->values[row],
                    &squares);
        }
    }
    return squares;
}

static dpamp_status check_indices(const dpamp_run *run, const dpamp_gradients *gradients,
                                  size_t tensor, uint64_t index) {
    const dpi_layer *layer = dpi_gradients_layer(gradients, tensor);
    const dpi_layer_record record = {layer, index, run->context.isa, NULL};
    if (layer == NULL || !dpi_has_bad_index(&record)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "gradients",
                    "tensor %zu has an index past its %" PRIu64 " rows, so the record would be "
                    "left out: 32-bit indices need dpamp_gradients_add_embedding32",
                    tensor, layer->rows);
}

/* Two passes in single precision differ by far less than 1% of a tensor's gradient, unless that is
 * nothing but rounding, as for the bias of attention's keys. 16 bits get eight times the room. */
static dpamp_status check_tensor(const dpamp_run *run, size_t tensor, comparison squares,
                                 double whole_norm) {
    double room = dpi_number_bytes(run->bindings.rows[tensor].type) == 2 ? 0.08 : 0.01;
    double own = sqrt(squares.own);
    if (sqrt(squares.difference) <= room * (own + 1e-3 * whole_norm)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "gradients",
                    "tensor %zu differs by %.3g from the record's own gradient, whose norm is %.3g "
                    "where the layer calls give %.3g: look for a missing use, arrays that were "
                    "exchanged or reused, or a loss that is a mean",
                    tensor, sqrt(squares.difference), own, sqrt(squares.given));
}

static dpamp_status compare_tensors(const dpamp_run *run, const dpamp_gradients *gradients,
                                    uint64_t index, comparison *squares) {
    double whole = 0;
    for (size_t i = 0; i < gradients->count; i++) {
        DPI_TRY(check_indices(run, gradients, i, index));
        squares[i] = compare_tensor(run, gradients, i, index);
        whole += squares[i].own;
    }
    if (!isnormal(whole)) {
        return DPI_FAIL(DPAMP_INVALID, "gradient",
                        "the bound arrays hold %s, which shows nothing: put the record's own "
                        "gradient there",
                        whole == 0 ? "only zeros" : "NaN or infinity");
    }
    for (size_t i = 0; i < gradients->count; i++) {
        DPI_TRY(check_tensor(run, i, squares[i], sqrt(whole)));
    }
    return DPAMP_OK;
}

dpamp_status dpamp_run_check_layers(dpamp_run *run, dpamp_gradients *gradients, uint64_t count,
                                    uint64_t index) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_TRY(dpi_check_count("count", count, 1, DPI_MAX_RECORDS));
    DPI_TRY(dpi_check_count("index", index, 0, count - 1));
    DPI_TRY(dpi_bindings_check(&run->bindings, &run->clipper.layout));
    DPI_TRY(dpi_gradients_prepare(gradients, run, count));
    comparison *squares = DPI_NEW(comparison, gradients->count);
    dpamp_status status =
        squares != NULL ? compare_tensors(run, gradients, index, squares) : DPAMP_OUT_OF_MEMORY;
    dpi_free(squares);
    if (status == DPAMP_OK) {
        dpi_bindings_clear(&run->bindings, &run->clipper.layout);
        dpamp_gradients_clear(gradients);
    }
    return status;
}
