#include "clip/layer_lookups.h"

#include "clip/layer_kernel.h"

#include <stdlib.h>
#include <string.h>

typedef struct lookup {
    uint64_t order; /* the row, and then the token's place in the record */
    const float *values;
} lookup;

/* The scratch holds the record's lookups, and then one row. */
typedef struct row_walk {
    const dpi_layer_record *record;
    const lookup *next;
    const lookup *end;
    uint64_t row;
    float *values;
} row_walk;

uint64_t dpi_lookup_scratch_bytes(const dpi_layer *layer) {
    return dpi_layer_tokens(layer) * sizeof(lookup) + layer->columns * sizeof(float);
}

static int by_order(const void *left, const void *right) {
    const lookup *sides[] = {left, right};
    return (sides[0]->order > sides[1]->order) - (sides[0]->order < sides[1]->order);
}

static row_walk start_walk(const dpi_layer_record *record) {
    lookup *lookups = record->scratch;
    size_t count = 0;
    DPI_FOR_EACH_USE(use, record->layer) {
        for (uint64_t i = 0; use->kind == DPI_USE_LOOKUP && i < use->tokens; i++) {
            uint64_t token = record->index * use->tokens + i;
            uint64_t row = dpi_lookup_row(use, token);
            if (row < record->layer->rows) {
                lookups[count] =
                    (lookup){row * DPI_MAX_LAYER_TOKENS + count, dpi_vector_at(&use->right, token)};
                count++;
            }
        }
    }
    qsort(lookups, count, sizeof *lookups, by_order);
    return (row_walk){record, lookups, lookups + count, 0,
                      (float *)(lookups + dpi_layer_tokens(record->layer))};
}

static bool form_next_row(row_walk *walk) {
    const uint64_t columns = walk->record->layer->columns;
    if (walk->next == walk->end) {
        return false;
    }
    walk->row = walk->next->order / DPI_MAX_LAYER_TOKENS;
    memset(walk->values, 0, columns * sizeof *walk->values);
    for (; walk->next != walk->end && walk->next->order / DPI_MAX_LAYER_TOKENS == walk->row;
         walk->next++) {
        DPI_DISPATCH(walk->record->isa, dpi_add_elementwise)
        (NULL, walk->next->values, columns, walk->values);
    }
    return true;
}

double dpi_lookup_squares(const dpi_layer_record *record) {
    double squares = 0;
    for (row_walk walk = start_walk(record); form_next_row(&walk);) {
        squares +=
            DPI_DISPATCH(record->isa, dpi_float_squares)(walk.values, record->layer->columns);
    }
    return squares;
}

void dpi_add_lookups(const dpi_layer_record *record, float factor, dpi_sum sum) {
    const uint64_t columns = record->layer->columns;
    for (row_walk walk = start_walk(record); form_next_row(&walk);) {
        DPI_DISPATCH(record->isa, dpi_add_wholes)
        (walk.values, columns, factor, dpi_sum_from(sum, walk.row * columns));
    }
}
