/* Products of a layer's tokens. OpenBLAS would not do: the order of its additions changes with the
 * number of tokens, and it cannot truncate a record's product while that is in the first cache. */
#ifndef DPI_CLIP_LAYER_KERNEL_H
#define DPI_CLIP_LAYER_KERNEL_H

#include "clip/layer.h"

enum {
    DPI_STRIP_ROWS = 6,
    DPI_BLOCK_ROWS = 64 * DPI_STRIP_ROWS,
    DPI_BLOCK_COLUMNS = 768,
    DPI_BLOCK_TOKENS = 256,
    DPI_GRAM_WIDTH = 256,
    DPI_GRAM_STRIDE = DPI_GRAM_WIDTH + 8, /* so that rows do not share the cache's sets */
    DPI_GRAM_SPARE = 4                    /* rows and columns that a tile may overrun */
};

typedef struct dpi_block_scratch {
    float values[DPI_BLOCK_ROWS][DPI_BLOCK_COLUMNS];
    float left[DPI_BLOCK_ROWS * (DPI_BLOCK_TOKENS + 1)];
    float right[DPI_BLOCK_COLUMNS * (DPI_BLOCK_TOKENS + 1)];
} dpi_block_scratch;

/* Part of one record's gradient. */
typedef struct dpi_block {
    uint64_t first_row;
    uint64_t first_column;
    size_t rows;
    size_t columns;
    uint64_t stride; /* the tensor's columns */
    uint64_t
        begun; /* a bit for each strip of rows; the others count as zeros, whatever they hold */
    dpi_block_scratch *scratch;
} dpi_block;

static inline uint64_t dpi_block_coordinate(const dpi_block *block, size_t row) {
    return (block->first_row + row) * block->stride + block->first_column;
}

/* Up to DPI_BLOCK_TOKENS tokens of a linear use. */
typedef struct dpi_tokens {
    const float *left;
    const float *right;
    uint64_t left_width;
    size_t count;
} dpi_tokens;

/* Adds the tokens' products to the block's values. */
DPI_DECLARE_KERNEL(void, dpi_multiply_block, const dpi_block *block, const dpi_tokens *tokens);

/* The same, and then dpi_add_wholes of each row to the tensor's sum. The values are lost. */
DPI_DECLARE_KERNEL(void, dpi_finish_block, const dpi_block *block, const dpi_tokens *tokens,
                   float factor, dpi_sum sum);

/* Adds the whole numbers of up to DPI_BLOCK_TOKENS records that each have a lone token, or else
 * add nothing. Their total must fit 32 bits. */
DPI_DECLARE_KERNEL(void, dpi_add_lone_tokens, const dpi_block *block, const dpi_token *tokens,
                   const float *factors, size_t count, dpi_sum sum);

/* Adds `right` to `values`, times `left` unless that is NULL. */
DPI_DECLARE_KERNEL(void, dpi_add_elementwise, const float *left, const float *right, size_t count,
                   float *values);

/* Adds the inner products of `count` vectors to the lower triangle of `gram`. They lie
 * DPI_GRAM_STRIDE apart, and have `width` numbers, a multiple of 8. */
DPI_DECLARE_KERNEL(void, dpi_add_gram, const double *vectors, size_t count, size_t width,
                   double *gram, size_t gram_stride);

#endif
