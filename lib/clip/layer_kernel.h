/* Products of a layer's tokens. OpenBLAS would not do: the order of its additions changes with the
 * number of tokens, and it cannot truncate a record's product while that is in registers. */
#ifndef DPI_CLIP_LAYER_KERNEL_H
#define DPI_CLIP_LAYER_KERNEL_H

#include "clip/rows.h"

enum {
    DPI_BLOCK_ROWS = 384,
    DPI_BLOCK_COLUMNS = 256,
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
    bool is_begun; /* if not, its values count as zeros, whatever the scratch holds */
    dpi_block_scratch *scratch;
} dpi_block;

/* Up to DPI_BLOCK_TOKENS tokens of a linear use. */
typedef struct dpi_tokens {
    const float *left;
    const float *right;
    uint64_t left_width;
    uint64_t right_width;
    size_t count;
} dpi_tokens;

/* Adds the tokens' products to the block's values. */
DPI_DECLARE_KERNEL(void, dpi_multiply_block, const dpi_block *block, const dpi_tokens *tokens);

/* The same, and then dpi_add_wholes of each row to the tensor's sum. The values are lost. */
DPI_DECLARE_KERNEL(void, dpi_finish_block, const dpi_block *block, const dpi_tokens *tokens,
                   float factor, dpi_sum sum);

/* As dpi_finish_block for each token in turn, where each is a whole record with its own factor. */
DPI_DECLARE_KERNEL(void, dpi_add_single_tokens, const dpi_block *block, const dpi_tokens *tokens,
                   const float *factors, uint32_t *sum);

/* Adds `right` to `values`, times `left` unless that is NULL. */
DPI_DECLARE_KERNEL(void, dpi_add_elementwise, const float *left, const float *right, size_t count,
                   float *values);

/* Adds the inner products of `count` vectors to the lower triangle of `gram`. They lie
 * DPI_GRAM_STRIDE apart, and have `width` numbers, a multiple of 8. */
DPI_DECLARE_KERNEL(void, dpi_add_gram, const double *vectors, size_t count, size_t width,
                   double *gram, size_t gram_stride);

#endif
