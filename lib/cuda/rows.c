/* Norms and weighted sums of per-record gradients that lie on a device. */
#include "cuda/handle.h"
#include "cuda/library.h"
#include "run/run.h"

#include <inttypes.h>

static uint64_t divided_up(uint64_t count, uint64_t size) {
    return (count + size - 1) / size;
}

static uint64_t extent_of(const dpi_rows_launch *launch) {
    bool is_empty = launch->count == 0 || launch->columns == 0;
    return is_empty ? 0 : (launch->count - 1) * launch->leading_dimension + launch->columns;
}

static dpamp_status check_rows(const dpamp_cuda *cuda, dpamp_type type, dpi_rows_launch *launch) {
    DPI_REQUIRE(cuda);
    DPI_TRY(dpi_library()->read_type("type", type, &launch->type));
    if (launch->type == DPI_DOUBLE) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "type",
                        "type is DPAMP_FLOAT64, whose squares can overflow or vanish: a device "
                        "takes rows of float, bfloat16 or half");
    }
    if (launch->leading_dimension < launch->columns) {
        return DPI_FAIL(DPAMP_INVALID, "leading_dimension",
                        "leading_dimension is %" PRIu64 ", but must be at least the %" PRIu64
                        " columns",
                        launch->leading_dimension, launch->columns);
    }
    if (launch->count > DPI_MAX_RECORDS || launch->leading_dimension > DPI_MAX_PARAMETERS ||
        (double)launch->count * (double)launch->leading_dimension > (double)DPI_MAX_PARAMETERS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "count",
                        "count is %" PRIu64 " and leading_dimension is %" PRIu64
                        ", but the rows may span at most %" PRIu64 " numbers",
                        launch->count, launch->leading_dimension, DPI_MAX_PARAMETERS);
    }
    return dpi_check_device_array(cuda->releaser.device, "rows", launch->rows, launch->type,
                                  extent_of(launch));
}

static dpamp_status check_apart_from_rows(const dpi_rows_launch *launch, const char *name,
                                          const void *output, size_t bytes) {
    if (bytes > 0 && dpi_arrays_overlap(output, bytes, launch->rows,
                                        extent_of(launch) * dpi_number_bytes(launch->type))) {
        return DPI_FAIL(DPAMP_INVALID, name, "%s overlaps rows", name);
    }
    return DPAMP_OK;
}

/* In turns of as many rows, or chunks of one row, as there is room for. */
static dpamp_status launch_norms(dpi_device device, dpi_memory room, const dpi_rows_launch *whole) {
    uint64_t chunks = divided_up(whole->columns, DPI_ROW_CHUNK);
    uint64_t most_chunks = dpi_smaller(chunks, room.bytes / sizeof(double));
    uint64_t most_rows = room.bytes / sizeof(double) / most_chunks;
    dpi_rows_launch turn = *whole;
    turn.chunk_totals = room.start;
    for (uint64_t first = 0; first < whole->count; first += most_rows) {
        turn.rows = (const char *)whole->rows +
                    first * whole->leading_dimension * dpi_number_bytes(whole->type);
        turn.count = dpi_smaller(whole->count - first, most_rows);
        turn.squared_norms = whole->squared_norms + first;
        for (turn.first_chunk = 0; turn.first_chunk < chunks; turn.first_chunk += most_chunks) {
            turn.chunks = dpi_smaller(chunks - turn.first_chunk, most_chunks);
            DPI_TRY(dpi_launch_sum_squares(
                device, divided_up(turn.count * turn.chunks, DPI_BLOCK_CHUNKS), &turn));
            DPI_TRY(
                dpi_launch_join_chunks(device, divided_up(turn.count, DPI_BLOCK_THREADS), &turn));
        }
    }
    return DPAMP_OK;
}

dpamp_status dpamp_cuda_squared_norms(dpamp_cuda *cuda, uint64_t count, uint64_t columns,
                                      dpamp_type type, const void *rows, uint64_t leading_dimension,
                                      double *squared_norms, dpamp_cuda_stream stream) {
    DPI_STANDARD_ARITHMETIC;
    dpi_rows_launch launch = {
        .rows = rows, .count = count, .columns = columns, .leading_dimension = leading_dimension};
    DPI_TRY(check_rows(cuda, type, &launch));
    dpi_device device = {cuda->releaser.device.index, stream};
    DPI_TRY(dpi_check_device_array(device, "squared_norms", squared_norms, DPI_DOUBLE, count));
    DPI_TRY(check_apart_from_rows(&launch, "squared_norms", squared_norms, count * sizeof(double)));
    if (extent_of(&launch) == 0) {
        return count > 0 ? dpi_device_zero(device, squared_norms, count * sizeof(double))
                         : DPAMP_OK;
    }
    launch.squared_norms = squared_norms;
    return launch_norms(device, cuda->chunk_totals, &launch);
}

static dpamp_status add_rows(dpi_device device, const dpi_rows_launch *launch) {
    bool is_whole = dpi_is_whole(launch->sum_type);
    dpi_number_type factor_type = is_whole ? DPI_FLOAT : DPI_DOUBLE;
    size_t sum_bytes = launch->columns * dpi_number_bytes(launch->sum_type);
    DPI_TRY(dpi_check_device_array(device, "factors", launch->factors, factor_type, launch->count));
    DPI_TRY(dpi_check_device_array(device, "sum", launch->sum, launch->sum_type, launch->columns));
    if (extent_of(launch) == 0) {
        return DPAMP_OK;
    }
    DPI_TRY(check_apart_from_rows(launch, "sum", launch->sum, sum_bytes));
    if (dpi_arrays_overlap(launch->sum, sum_bytes, launch->factors,
                           launch->count * dpi_number_bytes(factor_type))) {
        return DPI_FAIL(DPAMP_INVALID, "sum", "sum overlaps factors");
    }
    return (is_whole ? dpi_launch_add_whole_rows : dpi_launch_add_rows)(
        device, divided_up(launch->columns, DPI_BLOCK_THREADS), launch);
}

dpamp_status dpamp_cuda_add_whole_rows(dpamp_cuda *cuda, uint64_t count, uint64_t columns,
                                       dpamp_type type, const void *rows,
                                       uint64_t leading_dimension, const float *factors, void *sum,
                                       dpamp_cuda_stream stream) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_cuda_check_run(cuda));
    dpi_rows_launch launch = {rows,
                              .count = count,
                              columns,
                              leading_dimension,
                              .factors = factors,
                              sum,
                              cuda->run->clipper.format.type};
    DPI_TRY(check_rows(cuda, type, &launch));
    return add_rows((dpi_device){cuda->releaser.device.index, stream}, &launch);
}

dpamp_status dpamp_cuda_add_weighted_rows(dpamp_cuda *cuda, uint64_t count, uint64_t columns,
                                          dpamp_type type, const void *rows,
                                          uint64_t leading_dimension, const double *factors,
                                          dpamp_type sum_type, void *sum,
                                          dpamp_cuda_stream stream) {
    DPI_STANDARD_ARITHMETIC;
    dpi_rows_launch launch = {.rows = rows,
                              .count = count,
                              .columns = columns,
                              .leading_dimension = leading_dimension,
                              .factors = factors,
                              .sum = sum};
    DPI_TRY(check_rows(cuda, type, &launch));
    DPI_TRY(dpi_library()->read_type("sum_type", sum_type, &launch.sum_type));
    if (launch.sum_type != DPI_DOUBLE) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "sum_type",
                        "sum_type must be DPAMP_FLOAT64: if each call rounded the sum to fewer "
                        "bits, one record could move it by more than the clip norm. "
                        "dpamp_cuda_add_whole_rows adds in 4 bytes");
    }
    return add_rows((dpi_device){cuda->releaser.device.index, stream}, &launch);
}
