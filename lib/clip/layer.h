/* One tensor's gradients, given as outer products and never formed for a whole batch.
 *
 * A record's gradient is the sum, over the tensor's uses and their tokens, of left times right
 * transposed, stored by rows. docs/layers.md proves the bounds. */
#ifndef DPI_CLIP_LAYER_H
#define DPI_CLIP_LAYER_H

#include "base/status.h"
#include "numeric/numbers.h"

#include <float.h>

/* BLAS has 32-bit sizes. */
#define DPI_MAX_LAYER_WIDTH UINT64_C(2147483647)
#define DPI_MAX_LAYER_TOKENS (UINT64_C(1) << 24)
#define DPI_MAX_LAYER_USES UINT64_C(65536)

enum {
    /* Records are multiplied together until they have this many tokens. */
    DPI_CHUNK_TOKENS = 256
};

/* The host's vectors of `width` numbers, token after token and record after record. */
typedef struct dpi_vectors {
    dpi_number_type type;
    const void *values;
    uint64_t width;
} dpi_vectors;

typedef enum dpi_use_kind {
    DPI_USE_LINEAR,
    DPI_USE_BIAS,     /* each left vector is the number 1 */
    DPI_USE_EMBEDDING /* each left vector has a 1 at its index, and zeros elsewhere */
} dpi_use_kind;

typedef struct dpi_use {
    dpi_use_kind kind;
    uint64_t tokens; /* of each record */
    dpi_vectors left;
    dpi_vectors right;
    const int64_t *indices; /* an embedding's */
} dpi_use;

typedef struct dpi_layer {
    uint64_t size; /* the left width times the right, in every use */
    dpi_use *uses;
    size_t use_count;
    uint64_t tokens; /* of each record, over all uses */
} dpi_layer;

typedef struct dpi_scratch {
    double *values;
    uint64_t count;
} dpi_scratch;

/* Memory that the layers of a run take turns to use. All zeros is valid. */
typedef struct dpi_layer_work {
    dpi_isa isa;
    dpi_scratch product; /* holds zeros between calls */
    dpi_scratch left;
    dpi_scratch right;
    dpi_scratch left_gram;
    dpi_scratch right_gram;
} dpi_layer_work;

static inline const void *dpi_vector_at(const dpi_vectors *vectors, uint64_t token) {
    return (const char *)vectors->values + token * vectors->width * dpi_number_bytes(vectors->type);
}

/* True of an embedding's token whose index is negative or past the last row. */
static inline bool dpi_skips_token(const dpi_use *use, uint64_t token) {
    return use->kind == DPI_USE_EMBEDDING && (uint64_t)use->indices[token] >= use->left.width;
}

/* A bound on the relative error of `roundings` roundings in a row, up to 2^44 of them. It holds in
 * any rounding mode, since the threads of BLAS keep the mode that they started in. */
static inline double dpi_rounding_slack(uint64_t roundings) {
    return 1.01 * (double)roundings * DBL_EPSILON;
}

#endif
