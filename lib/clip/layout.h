/* How a model's parameters fall into tensors, parts of a split, and cells.
 *
 * A cell is what is clipped to one bound: the shared half, or the rest, of one group of tensors. */
#ifndef DPI_CLIP_LAYOUT_H
#define DPI_CLIP_LAYOUT_H

#include "base/coverage.h"
#include "clip/rows.h"
#include "plan/plan.h"

#define DPI_MAX_TENSORS UINT64_C(1000000)

/* A model without a split is all own part. */
enum {
    DPI_SHARED_HALF,
    DPI_OWN_HALF,
    DPI_HALVES
};

typedef struct dpi_declared_tensor {
    uint64_t size;
    uint64_t group;
    uint64_t columns; /* 0 if it has no shape */
} dpi_declared_tensor;

typedef struct dpi_tensor {
    dpi_range range;
    uint64_t columns;     /* 0 if it has no shape */
    size_t cell;          /* of its first coordinate */
    bool has_both_halves; /* so that one norm of it is not enough */
} dpi_tensor;

/* Consecutive coordinates of one tensor and one part. */
typedef struct dpi_span {
    dpi_range range;
    size_t tensor;
    int64_t part;
    size_t cell;          /* group * DPI_HALVES + half */
    uint64_t first_chunk; /* spans are read in chunks, which are numbered through the model */
} dpi_span;

typedef struct dpi_layout {
    uint64_t parameters;
    size_t tensor_count;
    dpi_tensor *tensors;
    size_t span_count;
    dpi_span *spans;
    uint64_t chunk_count;
} dpi_layout;

/* With no declared tensors the model is one. The plan's split must cover the parameters. `layout`
 * starts as zeros, and can be freed even if this fails. */
dpamp_status dpi_layout_fill(const dpamp_plan *plan, uint64_t parameters,
                             const dpi_declared_tensor *declared, size_t count, dpi_layout *layout);
void dpi_layout_free(dpi_layout *layout);

static inline uint64_t dpi_chunks_of(dpi_range range) {
    return (range.count + DPI_ROW_CHUNK - 1) / DPI_ROW_CHUNK;
}

dpamp_status dpi_check_tensor(uint64_t tensor, size_t count);

#endif
