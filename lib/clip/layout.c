#include "clip/layout.h"

#include "base/memory.h"
#include "numeric/arithmetic.h"

#include <inttypes.h>

dpamp_status dpi_check_tensor(uint64_t tensor, size_t count) {
    if (tensor < count) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "tensor",
                    "tensor is %" PRIu64 ", but the run's tensors are 0 to %zu", tensor, count - 1);
}

/* `is_used` has a flag for each group. */
static dpamp_status check_groups(const dpi_declared_tensor *declared, size_t count, uint64_t groups,
                                 bool *is_used) {
    for (size_t i = 0; i < count; i++) {
        if (declared[i].group >= groups) {
            return DPI_FAIL(DPAMP_INVALID, "group",
                            "tensor %zu is in group %" PRIu64
                            ", but the plan's groups are 0 to %" PRIu64,
                            i, declared[i].group, groups - 1);
        }
        is_used[declared[i].group] = true;
    }
    for (uint64_t group = 0; group < groups; group++) {
        if (!is_used[group]) {
            return DPI_FAIL(DPAMP_INVALID, "group",
                            "the plan clips %" PRIu64 " groups, but no tensor is in group %" PRIu64
                            ": declare the tensors with dpamp_run_options_add_tensor",
                            groups, group);
        }
    }
    return DPAMP_OK;
}

static dpamp_status check_declared(const dpamp_plan *plan, uint64_t parameters,
                                   const dpi_declared_tensor *declared, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += declared[i].size;
    }
    if (total != parameters) {
        return DPI_FAIL(DPAMP_INVALID, "parameters",
                        "parameters is %" PRIu64 ", but the %zu tensors hold %" PRIu64, parameters,
                        count, total);
    }
    uint64_t groups = dpamp_plan_clip_groups(plan);
    bool *is_used = DPI_NEW(bool, groups);
    dpamp_status status =
        is_used != NULL ? check_groups(declared, count, groups, is_used) : DPAMP_OUT_OF_MEMORY;
    dpi_free(is_used);
    return status;
}

static void add_span(dpi_layout *layout, size_t index, dpi_range range, int64_t part,
                     uint64_t group) {
    size_t cell = group * DPI_HALVES + (part == DPAMP_SHARED_PART ? DPI_SHARED_HALF : DPI_OWN_HALF);
    dpi_tensor *tensor = &layout->tensors[index];
    if (range.first == tensor->range.first) {
        tensor->cell = cell;
    }
    tensor->has_both_halves |= cell != tensor->cell;
    layout->spans[layout->span_count++] = (dpi_span){range, index, part, cell, layout->chunk_count};
    layout->chunk_count += dpi_chunks_of(range);
}

static void cut_spans(const dpi_declared_tensor *declared, const dpi_split *split,
                      dpi_layout *layout) {
    uint64_t next = 0;
    size_t next_segment = 0;
    int64_t part = 0;
    uint64_t segment_end = split->segment_count > 0 ? 0 : layout->parameters;
    for (size_t i = 0; i < layout->tensor_count; i++) {
        layout->tensors[i].range = (dpi_range){next, declared[i].size};
        layout->tensors[i].columns = declared[i].columns;
        for (uint64_t end = next + declared[i].size; next < end;) {
            if (next == segment_end) {
                const dpi_segment *segment = &split->segments[next_segment++];
                part = segment->part;
                segment_end += segment->parameters;
            }
            dpi_range range = {next, dpi_smaller(end, segment_end) - next};
            add_span(layout, i, range, part, declared[i].group);
            next += range.count;
        }
    }
}

dpamp_status dpi_layout_fill(const dpamp_plan *plan, uint64_t parameters,
                             const dpi_declared_tensor *declared, size_t count,
                             dpi_layout *layout) {
    const dpi_declared_tensor whole_model = {.size = parameters};
    const dpi_split *split = &plan->split;
    const dpi_declared_tensor *tensors = count > 0 ? declared : &whole_model;
    layout->parameters = parameters;
    layout->tensor_count = count > 0 ? count : 1;
    DPI_TRY(check_declared(plan, parameters, tensors, layout->tensor_count));
    layout->tensors = DPI_NEW(dpi_tensor, layout->tensor_count);
    layout->spans = DPI_NEW(dpi_span, layout->tensor_count + split->segment_count);
    if (layout->tensors == NULL || layout->spans == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    cut_spans(tensors, split, layout);
    return DPAMP_OK;
}

void dpi_layout_free(dpi_layout *layout) {
    dpi_free(layout->tensors);
    dpi_free(layout->spans);
}
