#include "clip/record.h"

#include "numeric/arithmetic.h"

#include <cblas.h>
#include <inttypes.h>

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

/* A walk over the pieces of a record's rows that its mask keeps. */
typedef struct piece {
    const dpi_span *span;
    uint64_t first;
    int count;
    const double *values; /* times their cell's scale */
} piece;

/* Doubles are copied too. BLAS may add in an order that depends on the address, and a norm must not
 * depend on the slot: the margin does not cover what that does to the record's vote. */
static const double *as_doubles(const dpi_clipper *clipper, const dpi_record *record,
                                const piece *part) {
    size_t tensor = part->span->tensor;
    const dpi_host_rows *rows = record->whole != NULL ? record->whole : &record->by_tensor[tensor];
    uint64_t row_start = record->whole != NULL ? 0 : clipper->layout.tensors[tensor].range.first;
    uint64_t offset = record->index * rows->leading_dimension + part->first - row_start;
    const void *numbers = (const char *)rows->values + offset * dpi_number_bytes(rows->type);
    double scale = clipper->cells[part->span->cell].scale;
    DPI_DISPATCH(clipper->isa, dpi_load_numbers)
    (rows->type, numbers, part->count, clipper->scratch);
    /* Loading keeps NaN and infinity only in floats and doubles. */
    if (dpi_number_bytes(rows->type) < sizeof(float) &&
        !DPI_DISPATCH(clipper->isa, dpi_all_finite)(rows->type, numbers, part->count)) {
        clipper->scratch[0] = NAN;
    }
    if (scale != 1) {
        cblas_dscal(part->count, scale, clipper->scratch, 1);
    }
    return clipper->scratch;
}

static bool next_piece(const dpi_clipper *clipper, const dpi_record *record, piece *part) {
    const dpi_layout *layout = &clipper->layout;
    part->first += part->count;
    for (; part->span != layout->spans + layout->span_count; part->span++) {
        uint64_t end = dpi_range_end(part->span->range);
        if (part->first < end && is_read(record, part->span)) {
            part->count = (int)dpi_smaller(end - part->first, DPI_PIECE);
            part->values = as_doubles(clipper, record, part);
            return true;
        }
        part->first = end;
    }
    return false;
}

/* A sum of n squares, in any order, is short by at most n 2^-53 of itself, and by DBL_MIN for each
 * that underflows. The 16 more cover the roundings of the bound, the root, the quotient and each
 * product with the factor. */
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
    for (piece part = {.span = layout->spans}; next_piece(clipper, record, &part);) {
        cells[part.span->cell].norm += cblas_ddot(part.count, part.values, 1, part.values, 1);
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

void dpi_record_add(const dpi_clipper *clipper, const dpi_record *record, double *sum) {
    double *discarded = clipper->scratch + dpi_scratch_doubles(clipper->layout.parameters) / 2;
    for (piece part = {.span = clipper->layout.spans}; next_piece(clipper, record, &part);) {
        cblas_daxpy(part.count, dpi_scaled_factor(clipper, part.span->cell), part.values, 1,
                    sum != NULL ? sum + part.first : discarded, 1);
    }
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
