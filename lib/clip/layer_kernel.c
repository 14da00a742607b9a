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
    TILE_ROWS = DPI_STRIP_ROWS,
    TILE_COLUMNS = TILE_VECTORS * DPI_VECTOR_FLOATS,
    PACKED_AT_ONCE = 8,
    GRAM_ROWS = 3,
    GRAM_COLUMNS = 4
};

_Static_assert(DPI_BLOCK_ROWS % TILE_ROWS == 0 && DPI_BLOCK_COLUMNS % TILE_COLUMNS == 0,
               "a block is whole tiles");

#define FOR_EACH_IN_TILE(row, vector)                                                              \
    DPI_UNROLLED                                                                                   \
    for (size_t row = 0; (row) < TILE_ROWS; (row)++)                                               \
        DPI_UNROLLED                                                                               \
    for (size_t vector = 0; (vector) < TILE_VECTORS; (vector)++)

/* Where the strip of the tile from `first` on starts. One spare token keeps the strips from sharing
 * the cache's sets. */
DPI_SHARED size_t strip_at(size_t first, size_t tokens) {
    return first * (tokens + 1);
}

/* Cuts `count` numbers of each of some tokens into strips of `strip`, and fills the last with
 * zeros. Several tokens at once keep more reads from memory in flight, and write whole lines. */
DPI_SHARED void pack_tokens(const float *const *numbers, size_t some, size_t count, size_t strip,
                            size_t tokens, float *packed) {
    size_t first = 0;
    for (; first + strip <= count; first += strip) {
        DPI_UNROLLED
        for (size_t i = 0; i < some; i++) {
            memcpy(packed + strip_at(first, tokens) + i * strip, numbers[i] + first,
                   strip * sizeof *packed);
        }
    }
    for (size_t i = 0; first < count && i < some; i++) {
        for (size_t j = 0; j < strip; j++) {
            packed[strip_at(first, tokens) + i * strip + j] =
                first + j < count ? numbers[i][first + j] : 0;
        }
    }
}

DPI_SHARED void pack_some(const dpi_block *block, const dpi_token *tokens, size_t count,
                          size_t first, size_t some) {
    static const float zeros[DPI_BLOCK_ROWS + DPI_BLOCK_COLUMNS];
    const float *left[PACKED_AT_ONCE];
    const float *right[PACKED_AT_ONCE];
    for (size_t i = 0; i < some; i++) {
        const dpi_token *token = &tokens[first + i];
        left[i] = token->left != NULL ? token->left + block->first_row : zeros;
        right[i] = token->left != NULL ? token->right + block->first_column : zeros;
    }
    pack_tokens(left, some, block->rows, TILE_ROWS, count,
                block->scratch->left + first * TILE_ROWS);
    pack_tokens(right, some, block->columns, TILE_COLUMNS, count,
                block->scratch->right + first * TILE_COLUMNS);
}

static void pack(const dpi_block *block, const dpi_token *tokens, size_t count) {
    size_t first = 0;
    for (; first + PACKED_AT_ONCE <= count; first += PACKED_AT_ONCE) {
        pack_some(block, tokens, count, first, PACKED_AT_ONCE);
    }
    for (; first < count; first++) {
        pack_some(block, tokens, count, first, 1);
    }
}

static void pack_in_order(const dpi_block *block, const dpi_tokens *tokens) {
    dpi_token listed[DPI_BLOCK_TOKENS];
    for (size_t i = 0; i < tokens->count; i++) {
        listed[i] =
            (dpi_token){tokens->left + i * tokens->left_width, tokens->right + i * block->stride};
    }
    pack(block, listed, tokens->count);
}

DPI_SHARED bool is_begun(const dpi_block *block, size_t top) {
    return block->begun >> top / TILE_ROWS & 1;
}

/* Inlined, it would share the registers with its caller's values, and spill. */
__attribute__((noinline)) static void multiply_tile(const float *left, const dpi_singles *right,
                                                    size_t count, bool continues, float *values) {
    dpi_singles tile[TILE_ROWS][TILE_VECTORS] = {{{0}}};
    if (continues) {
        FOR_EACH_IN_TILE(i, j) {
            tile[i][j] = ((const dpi_singles *)(values + i * DPI_BLOCK_COLUMNS))[j];
        }
    }
    const float *end = left + count * TILE_ROWS;
    do {
        FOR_EACH_IN_TILE(i, j) {
            tile[i][j] = DPI_FUSED(right[j], left[i], tile[i][j]);
        }
        left += TILE_ROWS;
        right += TILE_VECTORS;
    } while (left != end);
    FOR_EACH_IN_TILE(i, j) {
        ((dpi_singles *)(values + i * DPI_BLOCK_COLUMNS))[j] = tile[i][j];
    }
}

/* One row of tiles. Meanwhile it fetches `rows` rows of the sum. */
static void multiply_strip(const dpi_block *block, const dpi_tokens *tokens, size_t top,
                           float *values, dpi_sum sum, size_t rows) {
    const size_t bytes = dpi_number_bytes(sum.type);
    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS) {
        for (size_t i = 0; i < rows; i++) {
            __builtin_prefetch((char *)sum.values + (i * block->stride + column) * bytes, 1, 2);
        }
        multiply_tile(
            block->scratch->left + strip_at(top, tokens->count),
            (const dpi_singles *)(block->scratch->right + strip_at(column, tokens->count)),
            tokens->count, is_begun(block, top), values + column);
    }
}

void DPI_KERNEL(dpi_multiply_block)(const dpi_block *block, const dpi_tokens *tokens) {
    pack_in_order(block, tokens);
    for (size_t top = 0; top < block->rows; top += TILE_ROWS) {
        multiply_strip(block, tokens, top, block->scratch->values[top], (dpi_sum){0}, 0);
    }
}

/* The strips that are not begun take the place of the first, which stays in the first cache. */
void DPI_KERNEL(dpi_finish_block)(const dpi_block *block, const dpi_tokens *tokens, float factor,
                                  dpi_sum sum) {
    pack_in_order(block, tokens);
    for (size_t top = 0; top < block->rows; top += TILE_ROWS) {
        const size_t rows = dpi_smaller(block->rows - top, TILE_ROWS);
        const dpi_sum part = dpi_sum_from(sum, dpi_block_coordinate(block, top));
        float *values = block->scratch->values[is_begun(block, top) ? top : 0];
        multiply_strip(block, tokens, top, values, part, rows);
        for (size_t i = 0; i < rows; i++) {
            DPI_KERNEL(dpi_add_wholes)
            (values + i * DPI_BLOCK_COLUMNS, block->columns, factor,
             dpi_sum_from(part, i * block->stride));
        }
    }
}

__attribute__((noinline)) static void truncate_tile(const float *left, const dpi_singles *right,
                                                    size_t count, int32_t totals[][TILE_COLUMNS]) {
    dpi_words tile[TILE_ROWS][TILE_VECTORS] = {{{0}}};
    const float *end = left + count * TILE_ROWS;
    do {
        FOR_EACH_IN_TILE(i, j) {
            tile[i][j] += dpi_truncated(right[j] * left[i]);
        }
        left += TILE_ROWS;
        right += TILE_VECTORS;
    } while (left != end);
    FOR_EACH_IN_TILE(i, j) {
        ((dpi_words *)totals[i])[j] = tile[i][j];
    }
}

DPI_SHARED void add_totals(const int32_t *totals, size_t count, dpi_sum sum) {
    if (sum.type == DPI_INT32 && count == TILE_COLUMNS) {
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            ((dpi_words *)sum.values)[j] += ((const dpi_words *)totals)[j];
        }
        return;
    }
    for (size_t j = 0; j < count; j++) {
        dpi_add_whole(totals[j], sum, j);
    }
}

void DPI_KERNEL(dpi_add_lone_tokens)(const dpi_block *block, const dpi_token *tokens,
                                     const float *factors, size_t count, dpi_sum sum) {
    pack(block, tokens, count);
    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS) {
        dpi_singles *right = (dpi_singles *)(block->scratch->right + strip_at(column, count));
        for (size_t i = 0; i < count * TILE_VECTORS; i++) {
            right[i] *= factors[i / TILE_VECTORS];
        }
        for (size_t top = 0; top < block->rows; top += TILE_ROWS) {
            int32_t totals[TILE_ROWS][TILE_COLUMNS];
            truncate_tile(block->scratch->left + strip_at(top, count), right, count, totals);
            for (size_t i = 0; i < TILE_ROWS && top + i < block->rows; i++) {
                add_totals(totals[i], dpi_smaller(block->columns - column, TILE_COLUMNS),
                           dpi_sum_from(sum, dpi_block_coordinate(block, top + i) + column));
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
