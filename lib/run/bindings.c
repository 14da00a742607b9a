#include "run/bindings.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

dpamp_status dpi_bindings_set(dpi_bindings *bindings, const dpi_layout *layout, uint64_t tensor,
                              dpamp_type type, void *gradient) {
    DPI_TRY(dpi_check_tensor(tensor, layout->tensor_count));
    dpi_host_rows row = {.values = gradient,
                         .leading_dimension = layout->tensors[tensor].range.count};
    DPI_TRY(dpi_read_type("type", type, &row.type));
    if (bindings->rows == NULL) {
        bindings->rows = DPI_NEW(dpi_host_rows, layout->tensor_count);
    }
    if (bindings->rows == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    bindings->rows[tensor] = row;
    bindings->are_checked = false;
    return DPAMP_OK;
}

static size_t bytes_of(const dpi_host_rows *row) {
    return row->values != NULL ? row->leading_dimension * dpi_number_bytes(row->type) : 0;
}

typedef struct extent {
    uintptr_t start;
    size_t tensor;
} extent;

static int by_start(const void *left, const void *right) {
    const extent *sides[] = {left, right};
    return (sides[0]->start > sides[1]->start) - (sides[0]->start < sides[1]->start);
}

static dpamp_status check_apart(const dpi_host_rows *rows, size_t count, extent *extents) {
    for (size_t i = 0; i < count; i++) {
        extents[i] = (extent){(uintptr_t)rows[i].values, i};
    }
    qsort(extents, count, sizeof *extents, by_start);
    for (const extent *one = extents; one + 1 < extents + count; one++) {
        if (one[1].start - one->start < bytes_of(&rows[one->tensor])) {
            return DPI_FAIL(DPAMP_INVALID, "gradient",
                            "the arrays of tensors %zu and %zu overlap: declare a weight that the "
                            "model uses twice as one tensor",
                            one->tensor, one[1].tensor);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_bindings_check(dpi_bindings *bindings, const dpi_layout *layout) {
    if (bindings->are_checked) {
        return DPAMP_OK;
    }
    for (size_t i = 0; i < layout->tensor_count; i++) {
        if (bindings->rows == NULL || bindings->rows[i].leading_dimension == 0) {
            return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                            "tensor %zu has no array: name it with dpamp_run_bind_gradient", i);
        }
    }
    extent *extents = DPI_NEW(extent, layout->tensor_count);
    dpamp_status status = extents != NULL
                              ? check_apart(bindings->rows, layout->tensor_count, extents)
                              : DPAMP_OUT_OF_MEMORY;
    dpi_free(extents);
    bindings->are_checked = status == DPAMP_OK;
    return status;
}

void dpi_bindings_clear(const dpi_bindings *bindings, const dpi_layout *layout) {
    for (size_t i = 0; bindings->rows != NULL && i < layout->tensor_count; i++) {
        const dpi_host_rows *row = &bindings->rows[i];
        if (row->values != NULL) {
            memset((void *)row->values, 0, bytes_of(row));
        }
    }
}
