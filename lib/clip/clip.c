/* Clipping for a host that has no run, and so one tensor, one group and one clip norm. */
#include "base/limits.h"
#include "clip/record.h"

#include <dpamp/clip.h>

/* A clipper that needs no allocation. */
typedef struct flat_clipper {
    dpi_tensor tensor;
    dpi_span span;
    dpi_cell cells[DPI_HALVES];
    dpi_clipper clipper;
} flat_clipper;

static dpi_clipper *started(flat_clipper *flat, const dpamp_plan *plan, uint64_t parameters) {
    *flat = (flat_clipper){.tensor = {.range = {0, parameters}, .cell = DPI_OWN_HALF},
                           .span = {.range = {0, parameters}, .cell = DPI_OWN_HALF},
                           .clipper = {.layout = {parameters, 1, &flat->tensor, 1, &flat->span,
                                                  dpi_chunks_of((dpi_range){0, parameters})},
                                       .format = dpi_wide_sum_format(plan),
                                       .cell_count = DPI_HALVES,
                                       .cells = flat->cells}};
    dpi_clipper_start(&flat->clipper, plan, dpi_best_isa());
    return &flat->clipper;
}

static dpamp_status check_plan(const dpamp_plan *plan, const int64_t *slots, uint64_t count) {
    DPI_REQUIRE(plan);
    if (dpi_split_is_used(&plan->split)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "plan",
                        "the plan splits the model, so clip through a run, which draws the masks");
    }
    if (dpamp_plan_clip_groups(plan) > 1 || dpi_clipping_varies(&plan->clipping)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "plan",
                        "the plan clips by group, by a schedule or adaptively, so clip through a "
                        "run, which knows the tensors and the step");
    }
    if (slots == NULL && count > 0 && dpamp_plan_dummy_law(plan) != DPAMP_DUMMIES_NONE) {
        return DPI_FAIL(DPAMP_INVALID, "slots",
                        "slots must not be NULL: the plan has dummies, which must contribute zero");
    }
    return DPAMP_OK;
}

static bool is_record(const int64_t *slots, uint64_t i) {
    return slots == NULL || slots[i] != DPAMP_DUMMY;
}

static dpamp_status accumulate(const dpamp_plan *plan, const int64_t *slots, uint64_t count,
                               uint64_t parameters, const dpi_host_rows *rows, double *sum,
                               uint64_t *non_finite) {
    DPI_TRY(check_plan(plan, slots, count));
    DPI_REQUIRE(sum);
    DPI_TRY(dpi_check_count("parameters", parameters, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(dpi_host_rows_check(rows, count, parameters));
    flat_clipper flat;
    dpi_clipper *clipper = started(&flat, plan, parameters);
    dpi_sum target = {.type = DPI_DOUBLE, .unit = clipper->format.unit};
    target.values = sum;
    uint64_t left_out = 0;
    for (dpi_record record = {.count = count, .whole = rows}; record.index < count;
         record.index++) {
        bool is_finite = dpi_record_measure(clipper, &record);
        dpi_set_factors(clipper, is_finite && is_record(slots, record.index));
        dpi_record_add(clipper, &record, target);
        left_out += !is_finite && is_record(slots, record.index);
    }
    if (non_finite != NULL) {
        *non_finite = left_out;
    }
    return DPAMP_OK;
}

dpamp_status dpamp_clip_accumulate_float(const dpamp_plan *plan, const int64_t *slots,
                                         uint64_t count, uint64_t parameters,
                                         const float *gradients, uint64_t leading_dimension,
                                         double *sum, uint64_t *non_finite) {
    DPI_STANDARD_ARITHMETIC;
    const dpi_host_rows rows = {gradients, DPI_FLOAT, leading_dimension, 0};
    return accumulate(plan, slots, count, parameters, &rows, sum, non_finite);
}

dpamp_status dpamp_clip_accumulate_double(const dpamp_plan *plan, const int64_t *slots,
                                          uint64_t count, uint64_t parameters,
                                          const double *gradients, uint64_t leading_dimension,
                                          double *sum, uint64_t *non_finite) {
    DPI_STANDARD_ARITHMETIC;
    const dpi_host_rows rows = {gradients, DPI_DOUBLE, leading_dimension, 0};
    return accumulate(plan, slots, count, parameters, &rows, sum, non_finite);
}

dpamp_status dpamp_clip_factors(const dpamp_plan *plan, const int64_t *slots, uint64_t count,
                                const double *norms, double *factors, uint64_t *non_finite) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(check_plan(plan, slots, count));
    DPI_TRY(dpi_check_norms(norms, count, factors));
    flat_clipper flat;
    dpi_clipper *clipper = started(&flat, plan, 1);
    uint64_t left_out = 0;
    for (uint64_t i = 0; i < count; i++) {
        bool finite = dpi_record_float_factors(clipper, norms + i, factors + i);
        factors[i] *= is_record(slots, i);
        left_out += !finite && is_record(slots, i);
    }
    if (non_finite != NULL) {
        *non_finite = left_out;
    }
    return DPAMP_OK;
}
