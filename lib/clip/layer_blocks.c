#include "clip/layer_blocks.h"

#include "numeric/arithmetic.h"

#include <string.h>

static uint64_t blocks_across(const dpi_layer *layer) {
    return (layer->columns + DPI_BLOCK_COLUMNS - 1) / DPI_BLOCK_COLUMNS;
}

uint64_t dpi_layer_blocks(const dpi_layer *layer) {
    return (layer->rows + DPI_BLOCK_ROWS - 1) / DPI_BLOCK_ROWS * blocks_across(layer);
}

static dpi_block block_at(const dpi_layer_record *record, uint64_t index) {
    const dpi_layer *layer = record->layer;
    uint64_t row = index / blocks_across(layer) * DPI_BLOCK_ROWS;
    uint64_t column = index % blocks_across(layer) * DPI_BLOCK_COLUMNS;
    return (dpi_block){.first_row = row,
                       .first_column = column,
                       .rows = dpi_smaller(layer->rows - row, DPI_BLOCK_ROWS),
                       .columns = dpi_smaller(layer->columns - column, DPI_BLOCK_COLUMNS),
                       .stride = layer->columns,
                       .scratch = record->scratch};
}

/* Zeroes the strips of the rows from `first` to `end`, unless they are begun. */
static void begin(dpi_block *block, size_t first, size_t end) {
    for (size_t strip = first / DPI_STRIP_ROWS; strip * DPI_STRIP_ROWS < end; strip++) {
        size_t top = strip * DPI_STRIP_ROWS;
        if (!(block->begun >> strip & 1)) {
            memset(block->scratch->values[top], 0,
                   dpi_smaller(block->rows - top, DPI_STRIP_ROWS) * sizeof *block->scratch->values);
        }
        block->begun |= UINT64_C(1) << strip;
    }
}

static void add_lookup(dpi_isa isa, const dpi_use *use, uint64_t token, dpi_block *block) {
    uint64_t row = dpi_lookup_row(use, token) - block->first_row;
    if (row < block->rows) {
        begin(block, row, row + 1);
        DPI_DISPATCH(isa, dpi_add_elementwise)
        (NULL, dpi_vector_at(&use->right, token) + block->first_column, block->columns,
         block->scratch->values[row]);
    }
}

static void add_elementwise(const dpi_layer_record *record, const dpi_use *use, uint64_t token,
                            dpi_block *block) {
    begin(block, 0, block->rows);
    for (size_t row = 0; row < block->rows; row++) {
        uint64_t first = dpi_block_coordinate(block, row);
        DPI_DISPATCH(record->isa, dpi_add_elementwise)
        (use->left.values != NULL ? dpi_vector_at(&use->left, token) + first : NULL,
         dpi_vector_at(&use->right, token) + first, block->columns, block->scratch->values[row]);
    }
}

static dpi_tokens tokens_of(const dpi_use *use, uint64_t first, uint64_t end) {
    return (dpi_tokens){dpi_vector_at(&use->left, first), dpi_vector_at(&use->right, first),
                        use->left.width, dpi_smaller(end - first, DPI_BLOCK_TOKENS)};
}

/* Adds all but the last tokens of the linear uses, and returns those: none if there is no such use.
 */
static dpi_tokens form_all_but_last(const dpi_layer_record *record, dpi_block *block) {
    DPI_FOR_EACH_USE(use, record->layer) {
        for (uint64_t i = 0; use->kind != DPI_USE_LINEAR && i < use->tokens; i++) {
            uint64_t token = record->index * use->tokens + i;
            if (use->kind == DPI_USE_LOOKUP) {
                add_lookup(record->isa, use, token, block);
            } else {
                add_elementwise(record, use, token, block);
            }
        }
    }
    dpi_tokens last = {0};
    DPI_FOR_EACH_USE(use, record->layer) {
        uint64_t end = (record->index + 1) * use->tokens;
        for (uint64_t first = end - use->tokens; use->kind == DPI_USE_LINEAR && first < end;
             first += DPI_BLOCK_TOKENS) {
            if (last.count > 0) {
                DPI_DISPATCH(record->isa, dpi_multiply_block)(block, &last);
                block->begun = UINT64_MAX;
            }
            last = tokens_of(use, first, end);
        }
    }
    if (last.count == 0) {
        begin(block, 0, block->rows);
    }
    return last;
}

dpi_block dpi_form_block(const dpi_layer_record *record, uint64_t block) {
    dpi_block formed = block_at(record, block);
    dpi_tokens last = form_all_but_last(record, &formed);
    if (last.count > 0) {
        DPI_DISPATCH(record->isa, dpi_multiply_block)(&formed, &last);
    }
    return formed;
}

double dpi_block_squares(const dpi_layer_record *record) {
    double squares = 0;
    for (uint64_t i = 0; i < dpi_layer_blocks(record->layer); i++) {
        dpi_block block = dpi_form_block(record, i);
        for (size_t row = 0; row < block.rows; row++) {
            squares += DPI_DISPATCH(record->isa, dpi_float_squares)(block.scratch->values[row],
                                                                    block.columns);
        }
    }
    return squares;
}

static void add_record(const dpi_layer_record *record, dpi_block block, float factor, dpi_sum sum) {
    dpi_tokens last = form_all_but_last(record, &block);
    if (last.count > 0) {
        DPI_DISPATCH(record->isa, dpi_finish_block)(&block, &last, factor, sum);
        return;
    }
    for (size_t row = 0; row < block.rows; row++) {
        DPI_DISPATCH(record->isa, dpi_add_wholes)
        (block.scratch->values[row], block.columns, factor,
         dpi_sum_from(sum, dpi_block_coordinate(&block, row)));
    }
}

void dpi_add_block(dpi_layer_record record, uint64_t count, uint64_t block, const dpi_token *lone,
                   const float *factors, dpi_sum sum) {
    const dpi_layer *layer = record.layer;
    const dpi_block place = block_at(&record, block);
    /* A record of one token that is not lone is zero, or not finite. Two records fit 32 bits. */
    const bool are_all_lone = dpi_layer_tokens(layer) == 1 && layer->uses->kind == DPI_USE_LINEAR;
    const uint64_t together = !are_all_lone ? 1 : sum.type == DPI_INT32 ? DPI_BLOCK_TOKENS : 2;
    for (uint64_t i = 0; i < count; i += together) {
        record.index = i;
        if (are_all_lone || lone[i].left != NULL) {
            DPI_DISPATCH(record.isa, dpi_add_lone_tokens)
            (&place, lone + i, factors + i, dpi_smaller(count - i, together), sum);
        } else {
            add_record(&record, place, factors[i], sum);
        }
    }
}
