#include "clip/layer_kernel.h"

#include "clip/lanes.h"
#include "numeric/arithmetic.h"

#include <string.h>

/* A tile takes three quarters of the vector registers. */
enum {
#if defined(__AVX512F__) || defined(__aarch64__)
    TILE_VECTORS = 4,
#else
    TILE_VECTORS = 2,
#endif
    TILE_ROWS = 6,
    TILE_COLUMNS = TILE_VECTORS * DPI_VECTOR_FLOATS,
    GRAM_ROWS = 3,
    GRAM_COLUMNS = 4
};

_Static_assert(DPI_BLOCK_ROWS % TILE_ROWS == 0 && DPI_BLOCK_COLUMNS % TILE_COLUMNS == 0,
               "a block is whole tiles");

#define FOR_EACH_IN_TILE(row, vector, rows)                                                        \
    DPI_UNROLLED                                                                                   \
    for (size_t row = 0; (row) < (rows); (row)++)                                                  \
        DPI_UNROLLED                                                                               \
    for (size_t vector = 0; (vector) < TILE_VECTORS; (vector)++)

/* Where the strip of the tile from `first` on starts. One spare token keeps the strips from sharing
 * the cache's sets. */
DPI_SHARED size_t strip_at(size_t first, size_t tokens) {
    return first * (tokens + 1);
}

/* Cuts one token's `count` numbers into strips of `strip`, and fills the last with zeros. */
DPI_SHARED void pack_token(const float *numbers, size_t count, size_t strip, size_t tokens,
                           float *packed) {
    size_t first = 0;
    for (; first + strip <= count; first += strip) {
        memcpy(packed + strip_at(first, tokens), numbers + first, strip * sizeof *packed);
    }
    for (size_t i = 0; first < count && i < strip; i++) {
        packed[strip_at(first, tokens) + i] = first + i < count ? numbers[first + i] : 0;
    }
}

/* A token whose factor is 0 is read as zeros. `factors` may be NULL. */
static void pack(const dpi_block *block, const dpi_tokens *tokens, const float *factors) {
    static const float zeros[DPI_BLOCK_ROWS + DPI_BLOCK_COLUMNS];
    const size_t count = tokens->count;
    const size_t rows = block->rows;
    const size_t columns = block->columns;
    for (size_t i = 0; i < count; i++) {
        bool is_read = factors == NULL || factors[i] != 0;
        const float *left = tokens->left + i * tokens->left_width + block->first_row;
        const float *right = tokens->right + i * tokens->right_width + block->first_column;
        pack_token(is_read ? left : zeros, rows, TILE_ROWS, count,
                   block->scratch->left + i * TILE_ROWS);
        pack_token(is_read ? right : zeros, columns, TILE_COLUMNS, count,
                   block->scratch->right + i * TILE_COLUMNS);
    }
}

DPI_SHARED dpi_singles *values_at(const dpi_block *block, size_t row, size_t column) {
    return (dpi_singles *)&block->scratch->values[row][column];
}

DPI_SHARED uint64_t coordinate_of(const dpi_block *block, const dpi_tokens *tokens, size_t row,
                                  size_t column) {
    return (block->first_row + row) * tokens->right_width + block->first_column + column;
}

/* Truncates the tile into `sum`, or for NULL stores it in the block. */
DPI_SHARED void multiply_tile(const dpi_block *block, const dpi_tokens *tokens, size_t top,
                              size_t column, float factor, uint32_t *sum) {
    const float *left = block->scratch->left + strip_at(top, tokens->count);
    const dpi_singles *right =
        (const dpi_singles *)(block->scratch->right + strip_at(column, tokens->count));
    const uint64_t stride = tokens->right_width;
    dpi_singles tile[TILE_ROWS][TILE_VECTORS];
    FOR_EACH_IN_TILE(i, j, TILE_ROWS) {
        tile[i][j] = block->is_begun ? values_at(block, top + i, column)[j] : (dpi_singles){0};
        if (sum != NULL) {
            __builtin_prefetch(sum + i * stride + j * DPI_VECTOR_FLOATS, 1);
        }
    }
#pragma GCC unroll 4
    for (size_t left_over = tokens->count; left_over > 0; left_over--) {
        FOR_EACH_IN_TILE(i, j, TILE_ROWS) {
            tile[i][j] = DPI_FUSED(right[j], left[i], tile[i][j]);
        }
        left += TILE_ROWS;
        right += TILE_VECTORS;
    }
    FOR_EACH_IN_TILE(i, j, TILE_ROWS) {
        if (sum != NULL) {
            ((dpi_words *)(sum + i * stride))[j] += dpi_wholes(tile[i][j], factor);
        } else {
            values_at(block, top + i, column)[j] = tile[i][j];
        }
    }
}

static void store_tiles(const dpi_block *block, const dpi_tokens *tokens, size_t top,
                        size_t column) {
    for (; column < block->columns; column += TILE_COLUMNS) {
        multiply_tile(block, tokens, top, column, 0, NULL);
    }
}

void DPI_KERNEL(dpi_multiply_block)(const dpi_block *block, const dpi_tokens *tokens) {
    pack(block, tokens, NULL);
    for (size_t top = 0; top < block->rows; top += TILE_ROWS) {
        store_tiles(block, tokens, top, 0);
    }
}

__attribute__((nonnull)) static void truncate_tiles(dpi_block block, dpi_tokens tokens, size_t top,
                                                    size_t end, float factor, uint32_t *sum) {
    for (size_t column = 0; column < end; column += TILE_COLUMNS) {
        multiply_tile(&block, &tokens, top, column, factor, sum + column);
    }
}

/* Whole tiles of a 32-bit sum stay in registers. The others pass through the block's values. */
void DPI_KERNEL(dpi_finish_block)(const dpi_block *block, const dpi_tokens *tokens, float factor,
                                  dpi_sum sum) {
    pack(block, tokens, NULL);
    for (size_t top = 0; top < block->rows; top += TILE_ROWS) {
        size_t rows = dpi_smaller(block->rows - top, TILE_ROWS);
        size_t done = 0;
        if (rows == TILE_ROWS && sum.type == DPI_INT32) {
            done = block->columns / TILE_COLUMNS * TILE_COLUMNS;
            truncate_tiles(*block, *tokens, top, done, factor,
                           (uint32_t *)sum.values + coordinate_of(block, tokens, top, 0));
        }
        store_tiles(block, tokens, top, done);
        for (size_t row = top; done < block->columns && row < top + rows; row++) {
            DPI_KERNEL(dpi_add_wholes)
            (&block->scratch->values[row][done], block->columns - done, factor,
             dpi_sum_from(sum, coordinate_of(block, tokens, row, done)));
        }
    }
}

enum {
    /* Half a tile leaves registers for the products. */
    HALF_ROWS = TILE_ROWS / 2
};

static void add_half_tile(const float *left, const dpi_singles *right, const float *factors,
                          size_t count, uint32_t totals[][TILE_COLUMNS]) {
    dpi_words tile[HALF_ROWS][TILE_VECTORS] = {{{0}}};
    for (size_t token = 0; token < count; token++) {
        FOR_EACH_IN_TILE(i, j, HALF_ROWS) {
            tile[i][j] += dpi_truncated(right[j] * left[i] * factors[token]);
        }
        left += TILE_ROWS;
        right += TILE_VECTORS;
    }
    FOR_EACH_IN_TILE(i, j, HALF_ROWS) {
        ((dpi_words *)totals[i])[j] = tile[i][j];
    }
}

void DPI_KERNEL(dpi_add_single_tokens)(const dpi_block *block, const dpi_tokens *tokens,
                                       const float *factors, uint32_t *sum) {
    const size_t count = tokens->count;
    pack(block, tokens, factors);
    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS) {
        const float *right = block->scratch->right + strip_at(column, count);
        const size_t columns = dpi_smaller(block->columns - column, TILE_COLUMNS);
        for (size_t top = 0; top < block->rows; top += HALF_ROWS) {
            const size_t within = top % TILE_ROWS;
            uint32_t totals[HALF_ROWS][TILE_COLUMNS];
            add_half_tile(block->scratch->left + strip_at(top - within, count) + within,
                          (const dpi_singles *)right, factors, count, totals);
            for (size_t i = 0; i < HALF_ROWS && top + i < block->rows; i++) {
                uint32_t *row = sum + coordinate_of(block, tokens, top + i, column);
                for (size_t j = 0; j < columns; j++) {
                    row[j] += totals[i][j];
                }
            }
        }
    }
}

void DPI_KERNEL(dpi_add_elementwise)(const float *left, const float *right, size_t count,
                                     float *values) {
    const size_t vectors = count / DPI_VECTOR_FLOATS;
    for (size_t i = 0; i < vectors; i++) {
        dpi_singles term = ((const dpi_singles *)right)[i];
        if (left != NULL) {
            term *= ((const dpi_singles *)left)[i];
        }
        ((dpi_singles *)values)[i] += term;
    }
    for (size_t at = vectors * DPI_VECTOR_FLOATS; at < count; at++) {
        values[at] += left != NULL ? right[at] * left[at] : right[at];
    }
}

static void add_gram_tile(const double *rows, const double *columns, size_t width, double *gram,
                          size_t gram_stride) {
    dpi_doubles tile[GRAM_ROWS][GRAM_COLUMNS] = {{{0}}};
    for (size_t at = 0; at < width; at += DPI_VECTOR_DOUBLES) {
        DPI_UNROLLED
        for (size_t j = 0; j < GRAM_COLUMNS; j++) {
            dpi_doubles column = *(const dpi_doubles *)(columns + j * DPI_GRAM_STRIDE + at);
            DPI_UNROLLED
            for (size_t i = 0; i < GRAM_ROWS; i++) {
                dpi_doubles row = *(const dpi_doubles *)(rows + i * DPI_GRAM_STRIDE + at);
                tile[i][j] = DPI_FUSED(row, column, tile[i][j]);
            }
        }
    }
    DPI_UNROLLED
    for (size_t at = 0; at < (size_t)GRAM_ROWS * GRAM_COLUMNS; at++) {
        dpi_doubles lanes = tile[at / GRAM_COLUMNS][at % GRAM_COLUMNS];
        double total = lanes[0];
        DPI_UNROLLED
        for (size_t lane = 1; lane < DPI_VECTOR_DOUBLES; lane++) {
            total += lanes[lane];
        }
        gram[at / GRAM_COLUMNS * gram_stride + at % GRAM_COLUMNS] += total;
    }
}

void DPI_KERNEL(dpi_add_gram)(const double *vectors, size_t count, size_t width, double *gram,
                              size_t gram_stride) {
    for (size_t column = 0; column < count; column += GRAM_COLUMNS) {
        for (size_t row = column; row < count; row += GRAM_ROWS) {
            add_gram_tile(vectors + row * DPI_GRAM_STRIDE, vectors + column * DPI_GRAM_STRIDE,
                          width, gram + row * gram_stride + column, gram_stride);
        }
    }
}
