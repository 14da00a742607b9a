#include "clip/layer_product.h"

#include "numeric/arithmetic.h"

#include <cblas.h>
#include <string.h>

enum {
    /* A piece of a small layer may take this many numbers, which stay in the second cache until
     * they are multiplied. A piece of a large one may take the layer's size. */
    PIECE_NUMBERS = 1 << 16,
    /* The product is emptied in runs that fit the first cache. */
    RUN = 2048
};

static uint64_t from_one_to(uint64_t value, uint64_t most) {
    return value == 0 ? 1 : dpi_smaller(value, most);
}

uint64_t dpi_piece_tokens(const dpi_use *use) {
    uint64_t size = use->left.width * use->right.width;
    uint64_t room = size > PIECE_NUMBERS ? size : PIECE_NUMBERS;
    return from_one_to(room / (use->left.width + use->right.width), DPI_CHUNK_TOKENS);
}

static void read_vectors(dpi_isa isa, const dpi_vectors *vectors, dpi_range tokens,
                         double *values) {
    DPI_DISPATCH(isa, dpi_load_numbers)
    (vectors->type, dpi_vector_at(vectors, tokens.first), tokens.count * vectors->width, values);
}

void dpi_read_left(dpi_isa isa, const dpi_use *use, dpi_range tokens, double *values) {
    if (use->kind == DPI_USE_LINEAR) {
        read_vectors(isa, &use->left, tokens, values);
        return;
    }
    for (uint64_t i = 0; i < tokens.count; i++) {
        values[i] = 1;
    }
}

void dpi_read_right(dpi_isa isa, const dpi_use *use, dpi_range tokens, double *values) {
    uint64_t width = use->right.width;
    read_vectors(isa, &use->right, tokens, values);
    for (uint64_t i = 0; i < tokens.count; i++) {
        if (dpi_skips_token(use, tokens.first + i)) {
            memset(values + i * width, 0, width * sizeof *values);
        }
    }
}

/* Unlike a product with 0, this removes NaN and infinity. */
static void scale(double factor, double *values, uint64_t count) {
    if (factor == 0) {
        memset(values, 0, count * sizeof *values);
    } else if (factor != 1) {
        cblas_dscal((int)count, factor, values, 1);
    }
}

/* The row of an embedding's token. A skipped token adds its zeros to the first. */
static uint64_t start_of_row(const dpi_use *use, uint64_t token) {
    return dpi_skips_token(use, token) ? 0 : (uint64_t)use->indices[token] * use->right.width;
}

/* `factors` is indexed by record, or is NULL for factors of 1. */
static void add_piece(dpi_layer_work *work, const dpi_use *use, dpi_range tokens,
                      const double *factors, double *target) {
    int rows = (int)use->left.width;
    int columns = (int)use->right.width;
    double *left = work->left.values;
    double *right = work->right.values;
    dpi_read_right(work->isa, use, tokens, right);
    if (use->kind != DPI_USE_EMBEDDING) {
        dpi_read_left(work->isa, use, tokens, left);
    }
    for (uint64_t i = 0; i < tokens.count; i++) {
        uint64_t token = tokens.first + i;
        double factor = factors != NULL ? factors[token / use->tokens] : 1;
        if (use->kind == DPI_USE_EMBEDDING) {
            scale(factor, right + i * columns, columns);
            cblas_daxpy(columns, 1, right + i * columns, 1, target + start_of_row(use, token), 1);
        } else {
            scale(factor, left + i * rows, rows);
            scale(factor != 0, right + i * columns, columns);
        }
    }
    if (use->kind != DPI_USE_EMBEDDING) {
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, columns, (int)tokens.count, 1,
                    left, rows, right, columns, 1, target, columns);
    }
}

static dpi_range tokens_of(const dpi_use *use, dpi_range records) {
    return (dpi_range){records.first * use->tokens, records.count * use->tokens};
}

static void add_records(dpi_layer_work *work, const dpi_layer *layer, dpi_range records,
                        const double *factors, double *target) {
    for (const dpi_use *use = layer->uses; use != layer->uses + layer->use_count; use++) {
        dpi_range tokens = tokens_of(use, records);
        uint64_t end = dpi_range_end(tokens);
        uint64_t piece = dpi_piece_tokens(use);
        for (uint64_t first = tokens.first; first < end; first += piece) {
            add_piece(work, use, (dpi_range){first, dpi_smaller(piece, end - first)}, factors,
                      target);
        }
    }
}

/* Adds these coordinates of the product to `sum`, or for NULL returns their squares. Leaves zeros,
 * so that a second visit changes nothing. */
static double empty_range(double *product, dpi_range range, double *sum) {
    double squares = 0;
    for (uint64_t first = range.first; first < dpi_range_end(range); first += RUN) {
        int count = (int)dpi_smaller(RUN, dpi_range_end(range) - first);
        if (sum != NULL) {
            cblas_daxpy(count, 1, product + first, 1, sum + first, 1);
        } else {
            squares += cblas_ddot(count, product + first, 1, product + first, 1);
        }
        memset(product + first, 0, count * sizeof *product);
    }
    return squares;
}

static bool is_only_embedded(const dpi_layer *layer) {
    for (size_t i = 0; i < layer->use_count; i++) {
        if (layer->uses[i].kind != DPI_USE_EMBEDDING) {
            return false;
        }
    }
    return true;
}

/* As empty_range, for all that these records reach. */
static double empty_product(double *product, const dpi_layer *layer, dpi_range records,
                            double *sum) {
    if (!is_only_embedded(layer)) {
        return empty_range(product, (dpi_range){0, layer->size}, sum);
    }
    double squares = 0;
    for (const dpi_use *use = layer->uses; use != layer->uses + layer->use_count; use++) {
        dpi_range tokens = tokens_of(use, records);
        for (uint64_t token = tokens.first; token < dpi_range_end(tokens); token++) {
            dpi_range row = {start_of_row(use, token), use->right.width};
            squares += empty_range(product, row, sum);
        }
    }
    return squares;
}

double dpi_product_squares(dpi_layer_work *work, const dpi_layer *layer, uint64_t record) {
    dpi_range records = {record, 1};
    add_records(work, layer, records, NULL, work->product.values);
    return empty_product(work->product.values, layer, records, NULL);
}

/* One for the factor, one for the product, and an addition for each token of the chunk. The count
 * is that of a full chunk, so that a record's norm does not depend on the rest of its batch. */
uint64_t dpi_product_roundings(const dpi_layer *layer) {
    return 2 + (layer->tokens > DPI_CHUNK_TOKENS ? layer->tokens : DPI_CHUNK_TOKENS);
}

/* A chunk holds whole records, whose tokens may cancel: part of one could dwarf the sum. A
 * record of one token has no parts, and goes straight to the sum. */
void dpi_layer_add(dpi_layer_work *work, const dpi_layer *layer, uint64_t count,
                   const double *factors, double *sum) {
    if (layer->tokens == 1) {
        add_records(work, layer, (dpi_range){0, count}, factors, sum);
        return;
    }
    uint64_t chunk = from_one_to(DPI_CHUNK_TOKENS / layer->tokens, DPI_CHUNK_TOKENS);
    for (uint64_t first = 0; first < count; first += chunk) {
        dpi_range records = {first, dpi_smaller(chunk, count - first)};
        add_records(work, layer, records, factors, work->product.values);
        empty_product(work->product.values, layer, records, sum);
    }
}
