#include "clip/record.h"

#include "base/threads.h"
#include "numeric/arithmetic.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

enum {
    /* Enough to repay starting a thread. */
    TASK_CHUNKS = 64
};

dpamp_status dpi_read_type(const char *name, dpamp_type type, dpi_number_type *number_type) {
    static const dpi_number_type types[] = {[DPAMP_FLOAT64] = DPI_DOUBLE,
                                            [DPAMP_FLOAT32] = DPI_FLOAT,
                                            [DPAMP_BFLOAT16] = DPI_BFLOAT16,
                                            [DPAMP_FLOAT16] = DPI_HALF};
    if ((unsigned)type >= sizeof types / sizeof *types) {
        return DPI_FAIL(DPAMP_INVALID, name,
                        "%s is %d, but must be DPAMP_FLOAT64, DPAMP_FLOAT32, DPAMP_BFLOAT16 or "
                        "DPAMP_FLOAT16",
                        name, (int)type);
    }
    *number_type = types[type];
    return DPAMP_OK;
}

dpamp_status dpi_host_rows_check(const dpi_host_rows *rows, uint64_t count, uint64_t columns) {
    const void *gradients = rows->values;
    if (count == 0) {
        return DPAMP_OK;
    }
    DPI_REQUIRE(gradients);
    if (rows->known_count > 0 && rows->known_count != count) {
        return DPI_FAIL(DPAMP_INVALID, "count",
                        "count is %" PRIu64 ", but a tensor's gradients are for %" PRIu64 " slots",
                        count, rows->known_count);
    }
    if (rows->leading_dimension < columns ||
        rows->leading_dimension > PTRDIFF_MAX / sizeof(double) / count) {
        return DPI_FAIL(DPAMP_INVALID, "leading_dimension",
                        "leading_dimension is %" PRIu64 ", but must be at least the %" PRIu64
                        " parameters, and %" PRIu64 " rows of it must fit in memory",
                        rows->leading_dimension, columns, count);
    }
    return DPAMP_OK;
}

dpamp_status dpi_check_norms(const double *norms, uint64_t count, const void *factors) {
    if (count > 0) {
        DPI_REQUIRE(norms);
        DPI_REQUIRE(factors);
    }
    for (uint64_t i = 0; i < count; i++) {
        if (norms[i] < 0) {
            return DPI_FAIL(DPAMP_INVALID, "norms", "norms[%" PRIu64 "] is negative", i);
        }
    }
    return DPAMP_OK;
}

static bool has_rows(const dpi_record *record, size_t tensor) {
    return record->whole != NULL ||
           (record->by_tensor != NULL && record->by_tensor[tensor].values != NULL);
}

static bool is_read(const dpi_record *record, const dpi_span *span) {
    bool is_kept =
        span->part == DPAMP_SHARED_PART || record->kept == NULL || record->kept[span->part];
    return is_kept && has_rows(record, span->tensor);
}

/* One chunk of a record's rows. */
typedef struct chunk {
    const dpi_span *span;
    dpi_range range;
    dpi_number_type type;
    const void *numbers; /* NULL if the tensor has no rows */
} chunk;

typedef struct record_job {
    const dpi_clipper *clipper;
    const dpi_record *record;
    dpi_sum sum;
} record_job;

static const dpi_span *span_of(const dpi_layout *layout, uint64_t index) {
    const dpi_span *span = layout->spans;
    for (size_t count = layout->span_count; count > 1; count -= count / 2) {
        span += span[count / 2].first_chunk <= index ? count / 2 : 0;
    }
    return span;
}

static chunk chunk_at(const record_job *job, uint64_t index) {
    const dpi_layout *layout = &job->clipper->layout;
    const dpi_record *record = job->record;
    const dpi_span *span = span_of(layout, index);
    uint64_t first = span->range.first + (index - span->first_chunk) * DPI_ROW_CHUNK;
    chunk part = {.span = span,
                  .range = {first, dpi_smaller(dpi_range_end(span->range) - first, DPI_ROW_CHUNK)}};
    if (has_rows(record, span->tensor)) {
        bool is_whole = record->whole != NULL;
        const dpi_host_rows *rows = is_whole ? record->whole : &record->by_tensor[span->tensor];
        uint64_t row_start = is_whole ? 0 : layout->tensors[span->tensor].range.first;
        uint64_t offset = record->index * rows->leading_dimension + first - row_start;
        part.type = rows->type;
        part.numbers = (const char *)rows->values + offset * dpi_number_bytes(rows->type);
    }
    return part;
}

static uint64_t task_count(const dpi_layout *layout) {
    return (layout->chunk_count + TASK_CHUNKS - 1) / TASK_CHUNKS;
}

static uint64_t task_end(const record_job *job, uint64_t task) {
    return dpi_smaller((task + 1) * TASK_CHUNKS, job->clipper->layout.chunk_count);
}

static double chunk_squares(const record_job *job, uint64_t index) {
    const dpi_isa isa = job->clipper->isa;
    chunk part = chunk_at(job, index);
    if (!is_read(job->record, part.span)) {
        return 0;
    }
    size_t count = part.range.count;
    double scale = job->clipper->cells[part.span->cell].scale;
    if (part.type == DPI_DOUBLE) {
        return DPI_DISPATCH(isa, dpi_double_squares)(part.numbers, count, scale);
    }
    if (part.type == DPI_FLOAT) {
        return DPI_DISPATCH(isa, dpi_float_squares)(part.numbers, count) * scale * scale;
    }
    float values[DPI_ROW_CHUNK];
    DPI_DISPATCH(isa, dpi_load_floats)(part.type, part.numbers, count, values);
    double squares = DPI_DISPATCH(isa, dpi_float_squares)(values, count);
    sodium_memzero(values, count * sizeof *values);
    return squares * scale * scale;
}

static void measure_task(void *shared, uint64_t task, uint64_t worker) {
    (void)worker;
    const record_job *job = shared;
    for (uint64_t index = task * TASK_CHUNKS; index < task_end(job, task); index++) {
        job->clipper->chunk_squares[index] = chunk_squares(job, index);
    }
}

/* Adds the square of each span's norm to its cell's. That is how a host's norms are added, so a
 * host that finds the same norms gets the same factors. */
static void add_row_squares(dpi_clipper *clipper, const dpi_record *record) {
    const dpi_layout *layout = &clipper->layout;
    record_job job = {.clipper = clipper, .record = record};
    if (clipper->chunk_squares != NULL) {
        dpi_run_tasks(clipper->threads, task_count(layout), measure_task, &job);
    }
    for (const dpi_span *span = layout->spans; span != layout->spans + layout->span_count; span++) {
        uint64_t chunks = is_read(record, span) ? dpi_chunks_of(span->range) : 0;
        double squares = 0;
        for (uint64_t i = span->first_chunk; i < span->first_chunk + chunks; i++) {
            squares +=
                clipper->chunk_squares != NULL ? clipper->chunk_squares[i] : chunk_squares(&job, i);
        }
        double norm = sqrt(squares);
        clipper->cells[span->cell].norm += norm * norm;
    }
}

/* A sum of n squares, in any order, is short by at most n 2^-53 of itself, and by DBL_MIN for each
 * that underflows. The 16 more cover each tensor's root and square, and the roundings here. */
static double norm_above(double squares, uint64_t terms) {
    return sqrt(squares + (double)terms * DBL_MIN) * (1 + (double)(terms + 16) * DBL_EPSILON);
}

/* Each cell's norm holds its sum of squares until the end. */
static bool measure_at_scale(dpi_clipper *clipper, const dpi_record *record) {
    const dpi_layout *layout = &clipper->layout;
    dpi_cell *cells = clipper->cells;
    for (size_t i = 0; i < clipper->cell_count; i++) {
        cells[i].norm = 0;
    }
    if (record->whole != NULL || record->by_tensor != NULL) {
        add_row_squares(clipper, record);
    }
    for (size_t i = 0; record->norms != NULL && i < layout->tensor_count; i++) {
        if (!has_rows(record, i)) {
            dpi_cell *cell = &cells[layout->tensors[i].cell];
            double norm = cell->scale * record->norms[i * record->count + record->index];
            cell->norm += norm * norm;
        }
    }
    bool is_finite = true;
    for (size_t i = 0; i < clipper->cell_count; i++) {
        cells[i].norm = norm_above(cells[i].norm, layout->parameters);
        is_finite &= isfinite(cells[i].norm) != 0;
    }
    return is_finite;
}

/* Squares of doubles times 2^-600 are below 2^848. */
bool dpi_record_measure(dpi_clipper *clipper, const dpi_record *record) {
    for (size_t i = 0; i < clipper->cell_count; i++) {
        clipper->cells[i].scale = 1;
    }
    if (measure_at_scale(clipper, record)) {
        return true;
    }
    for (size_t i = 0; i < clipper->cell_count; i++) {
        clipper->cells[i].scale = isinf(clipper->cells[i].norm) ? 0x1p-600 : 1;
    }
    return measure_at_scale(clipper, record);
}

/* For doubles, and for a factor outside the range of floats. A product of two numbers of 24 bits
 * is exact here, so a gradient's whole numbers do not depend on its type. */
static void multiply_in_double(dpi_isa isa, const chunk *part, const dpi_cell *cell,
                               float *products) {
    double values[DPI_ROW_CHUNK];
    size_t count = part->range.count;
    DPI_DISPATCH(isa, dpi_load_numbers)(part->type, part->numbers, count, values);
    for (size_t i = 0; i < count; i++) {
        values[i] = values[i] * cell->scale * cell->factor;
    }
    DPI_DISPATCH(isa, dpi_load_floats)(DPI_DOUBLE, values, count, products);
    sodium_memzero(values, count * sizeof *values);
}

static void add_chunk(const record_job *job, const chunk *part) {
    const dpi_isa isa = job->clipper->isa;
    const dpi_cell *cell = &job->clipper->cells[part->span->cell];
    const size_t count = part->range.count;
    const dpi_sum sum = dpi_sum_from(job->sum, part->range.first);
    float factor = (float)fmin(cell->factor, FLT_MAX);
    bool is_single = part->type != DPI_DOUBLE && cell->scale == 1 && factor == cell->factor;
    if (is_single && part->type == DPI_FLOAT) {
        DPI_DISPATCH(isa, dpi_add_wholes)(part->numbers, count, factor, sum);
        return;
    }
    float values[DPI_ROW_CHUNK];
    if (is_single) {
        DPI_DISPATCH(isa, dpi_load_floats)(part->type, part->numbers, count, values);
    } else {
        multiply_in_double(isa, part, cell, values);
        factor = cell->factor > 0 ? 1 : 0;
    }
    DPI_DISPATCH(isa, dpi_add_wholes)(values, count, factor, sum);
    sodium_memzero(values, count * sizeof *values);
}

static void add_task(void *shared, uint64_t task, uint64_t worker) {
    (void)worker;
    const record_job *job = shared;
    for (uint64_t index = task * TASK_CHUNKS; index < task_end(job, task); index++) {
        chunk part = chunk_at(job, index);
        if (is_read(job->record, part.span)) {
            add_chunk(job, &part);
        }
        if (job->record->clears && part.numbers != NULL) {
            memset((void *)part.numbers, 0, part.range.count * dpi_number_bytes(part.type));
        }
    }
}

void dpi_record_add(const dpi_clipper *clipper, const dpi_record *record, dpi_sum sum) {
    record_job job = {clipper, record, sum};
    dpi_run_tasks(clipper->threads, task_count(&clipper->layout), add_task, &job);
}

size_t dpi_norms_a_record(const dpi_clipper *clipper) {
    return clipper->cells[DPI_SHARED_HALF].size > 0 ? 2 : 1;
}

bool dpi_record_float_factors(dpi_clipper *clipper, const double *norms, double *factors) {
    size_t count = dpi_norms_a_record(clipper);
    bool is_finite = isfinite(norms[0]) && isfinite(norms[count - 1]);
    for (size_t i = 0; i < count; i++) {
        size_t cell = i + 1 == count ? DPI_OWN_HALF : DPI_SHARED_HALF;
        clipper->cells[cell].scale = 1;
        clipper->cells[cell].norm = fabs(norms[i]);
        factors[i] = is_finite ? dpi_float_factor(clipper, cell) : 0;
    }
    return is_finite;
}
