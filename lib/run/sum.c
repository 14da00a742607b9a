#include "run/sum.h"

#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "run/step.h"

#include <inttypes.h>

/* `records` becomes the size of a data set whose every public class is as large as the largest. */
static dpamp_status allow_for_classes(const dpamp_plan *plan, dpi_labels ids, uint64_t *records) {
    if (ids.values == NULL || plan->schedule->public_classes == NULL) {
        return DPAMP_OK;
    }
    uint64_t classes = plan->schedule->public_classes(&plan->shape);
    uint64_t *sizes = DPI_NEW(uint64_t, classes);
    if (sizes == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    uint64_t largest = 0;
    for (uint64_t i = 0; i < ids.count; i++) {
        largest += ++sizes[ids.values[i] % classes] > largest;
    }
    dpi_free_secret(sizes, classes * sizeof *sizes);
    *records = largest <= UINT64_MAX / classes ? largest * classes : UINT64_MAX;
    return DPAMP_OK;
}

/* The most records that a batch of this data set holds, but for a negligible chance. */
static dpamp_status measure_data(dpamp_run *run, const dpamp_run_options *options, bool is_new) {
    const dpamp_plan *plan = run->plan;
    const dpi_roster *roster = dpi_batcher_roster(run->batcher);
    uint64_t records = roster != NULL ? dpi_roster_plan_records(roster) : run->identity.records;
    if (is_new && plan->records > 0 && records > DPI_RECORDS_ALLOWANCE * plan->records) {
        return DPI_FAIL(DPAMP_INVALID, "records",
                        "the data set has %" PRIu64 " records, over twice the plan's %" PRIu64
                        ", from which the batch size and the divisor follow: make a plan for this "
                        "data set",
                        records, plan->records);
    }
    dpi_labels ids = options->ids;
    if (roster != NULL && dpi_roster_ids(roster) != NULL) {
        ids = (dpi_labels){(uint64_t *)dpi_roster_ids(roster), records};
    }
    DPI_TRY(allow_for_classes(plan, ids, &records));
    return dpi_most_records(plan, records, &run->most_records);
}

/* A typical coordinate of a clipped gradient, in the cell where that is least. */
static double least_spread(const dpi_clipper *clipper) {
    double least = INFINITY;
    for (const dpi_cell *cell = clipper->cells; cell != clipper->cells + clipper->cell_count;
         cell++) {
        least = cell->size > 0 ? fmin(least, cell->bound / sqrt((double)cell->size)) : least;
    }
    return least;
}

/* The unit comes from the plan and the tensors alone. So must the width, unless ids crowd one class
 * or a stored run has too many records. A wider sum of the same units releases the same bits. */
static dpamp_status choose_format(dpamp_run *run) {
    dpi_sum_format *format = &run->clipper.format;
    DPI_TRY(dpi_choose_sum_format(run->plan, least_spread(&run->clipper), format));
    if (run->most_records > format->most_records) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "records",
                        "a batch could hold %" PRIu64 " records, but the plan's sums are exact for "
                        "%" PRIu64 ": give the plan the data set's size, or a maximum batch",
                        run->most_records, format->most_records);
    }
    if (!dpi_fits_32_bits(run->plan, format->unit, run->most_records)) {
        format->type = DPI_INT64;
    }
    return DPAMP_OK;
}

dpamp_status dpi_run_start_sum(dpamp_run *run, const dpamp_run_options *options, bool is_new) {
    dpi_clipper *clipper = &run->clipper;
    DPI_TRY(dpi_layout_fill(run->plan, run->identity.parameters, options->tensors,
                            options->tensor_count, &clipper->layout));
    DPI_TRY(measure_data(run, options, is_new));
    clipper->cell_count = dpamp_plan_clip_groups(run->plan) * DPI_HALVES;
    clipper->cells = DPI_NEW(dpi_cell, clipper->cell_count);
    run->slots_flag = dpi_flag_create();
    if (clipper->cells == NULL || run->slots_flag == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_clipper_start(clipper, run->plan, run->context.isa);
    return choose_format(run);
}

static uint64_t sum_bytes(const dpamp_run *run) {
    return run->identity.parameters * dpi_number_bytes(run->clipper.format.type);
}

void dpi_run_free_sum(dpamp_run *run) {
    dpi_clipper *clipper = &run->clipper;
    if (run->slots_flag != NULL) {
        run->slots_flag->is_raised = false;
    }
    dpi_flag_free(run->slots_flag);
    dpi_layer_work_release(&run->layer_work);
    dpi_free(run->bindings.rows);
    dpi_free_secret(run->sum, sum_bytes(run));
    dpi_free_secret(run->sum_as_doubles, run->identity.parameters * sizeof(double));
    dpi_free_secret(clipper->cells, clipper->cell_count * sizeof(dpi_cell));
    dpi_free_secret(clipper->chunk_squares, clipper->layout.chunk_count * sizeof(double));
    dpi_layout_free(&clipper->layout);
}

static dpamp_status check_room(const dpamp_run *run, uint64_t more_bytes) {
    double bytes = (double)(sum_bytes(run) + more_bytes + dpi_noise_state_bytes(run->noise));
    return dpi_check_memory(&run->context, "the clipped sum, with any noise history,", bytes);
}

dpamp_status dpi_run_provide_sum(dpamp_run *run) {
    dpi_clipper *clipper = &run->clipper;
    if (run->sum != NULL) {
        return DPAMP_OK;
    }
    DPI_TRY(check_room(run, 0));
    /* A thread repays its start from about a quarter of a million numbers on. */
    clipper->threads = dpi_smaller(run->context.threads, 1 + (run->identity.parameters >> 18));
    if (clipper->threads > 1 && clipper->chunk_squares == NULL) {
        clipper->chunk_squares = DPI_NEW(double, clipper->layout.chunk_count);
        if (clipper->chunk_squares == NULL) {
            return DPAMP_OUT_OF_MEMORY;
        }
    }
    run->sum = dpi_allocate(sum_bytes(run), 1);
    return run->sum != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

dpamp_type dpamp_run_sum_type(const dpamp_run *run) {
    return run != NULL && run->clipper.format.type == DPI_INT32 ? DPAMP_INT32 : DPAMP_INT64;
}

double dpamp_run_sum_unit(const dpamp_run *run) {
    return run != NULL ? run->clipper.format.unit : 0;
}

dpamp_status dpamp_run_whole_sum(dpamp_run *run, void **sum) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_REQUIRE(sum);
    DPI_TRY(dpi_run_provide_sum(run));
    run->gave_wholes = true;
    *sum = run->sum;
    return DPAMP_OK;
}

dpamp_status dpamp_run_clipped_sum(dpamp_run *run, const double **sum) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_REQUIRE(sum);
    const uint64_t parameters = run->identity.parameters;
    DPI_TRY(check_room(run, parameters * sizeof(double)));
    DPI_TRY(dpi_run_provide_sum(run));
    if (run->sum_as_doubles == NULL) {
        run->sum_as_doubles = DPI_NEW(double, parameters);
    }
    if (run->sum_as_doubles == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    const dpi_sum own = dpi_run_sum(run);
    DPI_DISPATCH(run->context.isa, dpi_load_wholes)
    (own.type, own.values, parameters, own.unit, run->sum_as_doubles);
    run->gave_wholes = true;
    *sum = run->sum_as_doubles;
    return DPAMP_OK;
}

dpamp_status dpi_run_read_sums_type(const dpamp_run *run, const char *name, dpamp_type type,
                                    dpi_number_type *number_type) {
    const char *own = dpamp_run_sum_type(run) == DPAMP_INT32 ? "DPAMP_INT32" : "DPAMP_INT64";
    if (type == dpamp_run_sum_type(run)) {
        *number_type = run->clipper.format.type;
        return DPAMP_OK;
    }
    if (type == DPAMP_INT32 || type == DPAMP_INT64) {
        return DPI_FAIL(DPAMP_INVALID, name, "%s is %d, but the run's whole numbers are %s", name,
                        (int)type, own);
    }
    DPI_TRY(dpi_read_type(name, type, number_type));
    /* Only the factors for a host's own sums leave a margin for their rounding. The plan's bound on
     * a batch comes first, so that the refusal does not show the data set's size. */
    bool takes_floats = run->clipper.format.planned_records <= DPI_FLOAT_SUM_RECORDS &&
                        run->most_records <= DPI_FLOAT_SUM_RECORDS && !run->gave_wholes;
    if (type == DPAMP_FLOAT64 || (type == DPAMP_FLOAT32 && takes_floats)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                    "%s are rounded so much that one record can move them by more than the clip "
                    "norm: give the release doubles, or whole numbers as %s",
                    type != DPAMP_FLOAT32 ? "sums in 16 bits"
                    : run->gave_wholes    ? "the run's clipped sums, as floats,"
                                          : "floats that sum thousands of records",
                    own);
}
