/* One tensor's gradients, given by the layers that use it, and never formed whole.
 *
 * A record's gradient is a sum over the tensor's uses and their tokens. Each entry is formed in
 * single precision, one token after another, so its bits depend on nothing but the record's own
 * tokens, and tokens of zeros do not change them. docs/internals/sums.md proves the bounds. */
#ifndef DPI_CLIP_LAYER_H
#define DPI_CLIP_LAYER_H

#include "base/status.h"
#include "clip/rows.h"

#define DPI_MAX_LAYER_WIDTH UINT64_C(2147483647)
#define DPI_MAX_LAYER_ROWS (UINT64_C(1) << 40) /* a row and a token fit 64 bits together */
#define DPI_MAX_LAYER_TOKENS (UINT64_C(1) << 24)
#define DPI_MAX_LAYER_USES UINT64_C(65536)

/* `width` numbers for each token, token after token and record after record. To be clipped they
 * must be floats, or 64-bit indices. */
typedef struct dpi_vectors {
    dpi_number_type type;
    const void *values; /* NULL if the use has none on this side */
    uint64_t width;
    uint64_t copied_slots; /* 0 while the values are the host's own */
    uint64_t checksum;     /* of the host's first slot when it was given, or 0 */
} dpi_vectors;

/* What a token adds to the tensor. */
typedef enum dpi_use_kind {
    DPI_USE_LINEAR,      /* left times right transposed */
    DPI_USE_LOOKUP,      /* right, to the row at the index left, or else at the token's position */
    DPI_USE_ELEMENTWISE, /* right, times left if there is one, to the whole tensor */
    DPI_USE_KINDS
} dpi_use_kind;

typedef struct dpi_use {
    dpi_use_kind kind;
    uint64_t tokens; /* of each record */
    dpi_vectors left;
    dpi_vectors right;
} dpi_use;

typedef struct dpi_layer {
    uint64_t rows; /* 1 if all uses are elementwise */
    uint64_t columns;
    dpi_use *uses;
    size_t use_count;
    uint64_t tokens[DPI_USE_KINDS]; /* of each record, over the uses of each kind */
} dpi_layer;

/* A token of a linear use is lone if all others of its record are zero. Its right vector is then
 * multiplied by the clip factor first, which saves one operation in four. */
typedef struct dpi_token {
    const float *left; /* NULL for none */
    const float *right;
} dpi_token;

/* One record of a layer, and one thread's scratch memory for it. */
typedef struct dpi_layer_record {
    const dpi_layer *layer;
    uint64_t index;
    dpi_isa isa;
    void *scratch;
} dpi_layer_record;

#define DPI_FOR_EACH_USE(use, layer)                                                               \
    for (const dpi_use *(use) = (layer)->uses; (use) != (layer)->uses + (layer)->use_count; (use)++)

static inline uint64_t dpi_layer_tokens(const dpi_layer *layer) {
    const uint64_t *tokens = layer->tokens;
    return tokens[DPI_USE_LINEAR] + tokens[DPI_USE_LOOKUP] + tokens[DPI_USE_ELEMENTWISE];
}

/* Tokens are counted from the first record's first. */
static inline const float *dpi_vector_at(const dpi_vectors *vectors, uint64_t token) {
    return (const float *)vectors->values + token * vectors->width;
}

/* A negative index comes out past every row. */
static inline uint64_t dpi_lookup_row(const dpi_use *use, uint64_t token) {
    const int64_t *indices = use->left.values;
    return indices != NULL ? (uint64_t)indices[token] : token % use->tokens;
}

#endif
