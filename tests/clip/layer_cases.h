/* Seeded random layers whose numbers are hard to clip. */
#ifndef TESTS_CLIP_LAYER_CASES_H
#define TESTS_CLIP_LAYER_CASES_H

#include "clip/layer.h"
#include "support/test.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_USES = 3,
    MOST_WIDTH = 24,
    MOST_SIZE = MOST_WIDTH * MOST_WIDTH,
    MOST_TOKENS = 270
};

typedef enum regime {
    ORDINARY,
    HUGE_NUMBERS,
    TINY_NUMBERS,
    LOPSIDED,   /* huge vectors on one side and tiny ones on the other */
    CANCELLING, /* each three tokens share a left vector, and their right ones nearly add to zero */
    NOT_FINITE,
    REGIMES
} regime;

static unsigned short case_seed[3];

static inline void seed_cases(int seed) {
    case_seed[0] = case_seed[1] = case_seed[2] = (unsigned short)seed;
}

static inline uint64_t below(uint64_t limit) {
    return (uint64_t)(erand48(case_seed) * (double)limit);
}

static inline double near_one(void) {
    return 2 * erand48(case_seed) - 1;
}

/* Up to where a product of two nearly overflows a float, or down to the least subnormal. */
static inline double extreme_scale(dpi_number_type type, bool huge) {
    int most = type == DPI_HALF ? 14 : 64;
    int least = type == DPI_HALF ? 22 : 149;
    return huge ? ldexp(1, most - (int)below(most / 2)) : ldexp(1, (int)below(least) - least);
}

static inline void *token_at(const dpi_vectors *vectors, uint64_t token) {
    return (char *)vectors->values + token * vectors->width * dpi_number_bytes(vectors->type);
}

static inline void load_token(const dpi_vectors *vectors, uint64_t token, double *values) {
    dpi_load_numbers_baseline(vectors->type, token_at(vectors, token), vectors->width, values);
}

static inline int64_t index_at(const dpi_use *use, uint64_t token) {
    if (use->left.values == NULL) {
        return (int64_t)(token % use->tokens);
    }
    const void *index = token_at(&use->left, token);
    return use->left.type == DPI_INT32 ? *(const int32_t *)index : *(const int64_t *)index;
}

static inline uint64_t size_of(const dpi_layer *layer) {
    return layer->rows * layer->columns;
}

/* Adds a record's gradient, by its definition and in double precision. */
static inline void form_gradient(const dpi_layer *layer, uint64_t record, double *gradient) {
    static double left[MOST_SIZE];
    static double right[MOST_SIZE];
    DPI_FOR_EACH_USE(use, layer) {
        for (uint64_t token = record * use->tokens; token < (record + 1) * use->tokens; token++) {
            bool is_lookup = use->kind == DPI_USE_LOOKUP;
            for (uint64_t j = 0; j < size_of(layer); j++) {
                left[j] = !is_lookup || index_at(use, token) == (int64_t)j;
            }
            if (!is_lookup && use->left.values != NULL) {
                load_token(&use->left, token, left);
            }
            load_token(&use->right, token, right);
            for (uint64_t j = 0; j < size_of(layer); j++) {
                gradient[j] += use->kind == DPI_USE_ELEMENTWISE
                                   ? left[j] * right[j]
                                   : left[j / layer->columns] * right[j % layer->columns];
            }
        }
    }
}

static inline void fill_vectors(const dpi_vectors *vectors, bool is_left, uint64_t first,
                                uint64_t tokens, regime kind) {
    bool huge = kind == HUGE_NUMBERS || kind == CANCELLING ||
                (kind == LOPSIDED && is_left == (first / tokens % 2 == 0));
    double scale = kind == ORDINARY || kind == NOT_FINITE ? 1 : extreme_scale(vectors->type, huge);
    scale *= kind == LOPSIDED && huge && vectors->type != DPI_HALF ? 0x1p63 : 1;
    double recent[3][MOST_SIZE] = {{0}};
    for (uint64_t token = 0; token < tokens; token++) {
        double *values = recent[token % 3];
        for (uint64_t j = 0; j < vectors->width; j++) {
            bool repeats = kind == CANCELLING && is_left && token % 3 > 0;
            bool undoes = kind == CANCELLING && !is_left && token % 3 == 2;
            values[j] = repeats  ? recent[0][j]
                        : undoes ? -recent[0][j] - recent[1][j]
                                 : scale * near_one();
        }
        if (kind == NOT_FINITE && token == tokens - 1) {
            values[below(vectors->width)] = below(2) ? NAN : -INFINITY;
        }
        dpi_store_numbers_baseline(vectors->type, values, vectors->width, true,
                                   token_at(vectors, first + token));
        load_token(vectors, first + token, values);
    }
}

static inline void set_index(const dpi_use *use, uint64_t token, int64_t index) {
    if (use->left.type == DPI_INT32) {
        *(int32_t *)token_at(&use->left, token) = (int32_t)index;
    } else {
        *(int64_t *)token_at(&use->left, token) = index;
    }
}

static inline void fill_indices(const dpi_use *use, uint64_t rows, uint64_t first, regime kind) {
    for (uint64_t token = 0; token < use->tokens; token++) {
        bool may_skip = kind != NOT_FINITE && kind != CANCELLING;
        set_index(use, first + token,
                  kind == CANCELLING && token % 3 > 0 ? index_at(use, first + token - 1)
                                                      : (int64_t)below(rows + may_skip) - may_skip);
    }
}

static inline void fill_record(const dpi_layer *layer, uint64_t record, regime kind) {
    DPI_FOR_EACH_USE(use, layer) {
        uint64_t first = record * use->tokens;
        bool has_left = use->left.values != NULL;
        bool only_left = kind == NOT_FINITE && has_left && below(2);
        fill_vectors(&use->right, false, first, use->tokens, only_left ? ORDINARY : kind);
        if (has_left && use->kind != DPI_USE_LOOKUP) {
            fill_vectors(&use->left, true, first, use->tokens, kind);
        } else if (has_left) {
            fill_indices(use, layer->rows, first, kind);
            if (only_left) {
                set_index(use, first, below(2) ? (int64_t)layer->rows : INT32_MAX);
            }
        }
    }
}

static inline dpi_vectors new_vectors(dpi_number_type type, uint64_t tokens, uint64_t width) {
    return (dpi_vectors){
        .type = type, .values = calloc(tokens * width, dpi_number_bytes(type)), .width = width};
}

static inline dpi_number_type any_type(bool has_any_types) {
    return has_any_types ? (dpi_number_type)below(4) : DPI_FLOAT;
}

/* Without a left side, a lookup is of positions and an elementwise use is a bias. */
static inline dpi_use new_use(const dpi_layer *layer, uint64_t records, bool has_any_types) {
    static const uint64_t token_counts[] = {1, 1, 2, 3, 3, 6, 6, 30, MOST_TOKENS};
    static const dpi_use_kind kinds[] = {DPI_USE_LINEAR, DPI_USE_LINEAR, DPI_USE_LINEAR,
                                         DPI_USE_LOOKUP, DPI_USE_LOOKUP, DPI_USE_ELEMENTWISE};
    dpi_use use = {.kind = kinds[below(COUNT_OF(kinds))]};
    use.tokens = token_counts[below(COUNT_OF(token_counts) - (use.kind == DPI_USE_ELEMENTWISE))];
    const uint64_t tokens = records * use.tokens;
    const uint64_t width = use.kind == DPI_USE_ELEMENTWISE ? size_of(layer) : layer->columns;
    use.right = new_vectors(any_type(has_any_types), tokens, width);
    if (use.kind == DPI_USE_LINEAR) {
        use.left = new_vectors(any_type(has_any_types), tokens, layer->rows);
    } else if (use.kind == DPI_USE_LOOKUP && (use.tokens > layer->rows || below(3))) {
        use.left = new_vectors(has_any_types && below(2) ? DPI_INT32 : DPI_INT64, tokens, 1);
    } else if (use.kind == DPI_USE_ELEMENTWISE && below(2)) {
        use.left = new_vectors(any_type(has_any_types), tokens, width);
    }
    return use;
}

/* Its arrays hold zeros. */
static inline dpi_layer new_layer(uint64_t records, bool has_any_types) {
    uint64_t most = below(3) ? MOST_WIDTH : 5;
    dpi_layer layer = {.rows = 1 + below(most), .uses = calloc(MOST_USES, sizeof(dpi_use))};
    layer.columns = 1 + below(most);
    layer.use_count = below(2) ? 1 : 1 + below(MOST_USES);
    for (size_t i = 0; i < layer.use_count; i++) {
        layer.uses[i] = new_use(&layer, records, has_any_types);
        layer.tokens[layer.uses[i].kind] += layer.uses[i].tokens;
    }
    return layer;
}

static inline void free_layer(dpi_layer *layer) {
    DPI_FOR_EACH_USE(use, layer) {
        free((void *)use->left.values);
        free((void *)use->right.values);
    }
    free(layer->uses);
}

#endif
