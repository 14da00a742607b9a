/* The state as a checkpoint holds it: row after row, as little-endian IEEE 754 doubles. */
#include "base/limits.h"
#include "base/memory.h"
#include "noise/noise.h"
#include "numeric/arithmetic.h"

#include <sodium.h>

/* A piece is on the stack, so that memory cannot run out once a checkpoint has been begun. */
enum {
    PIECE_WORDS = 2048
};

uint64_t dpi_noise_state_bytes(const dpamp_noise *noise) {
    return noise->history.rows * noise->history.slice.count * sizeof(double);
}

static dpi_range piece_from(uint64_t first, dpi_range slice) {
    return (dpi_range){first, dpi_smaller(PIECE_WORDS, dpi_range_end(slice) - first)};
}

static dpamp_status put_rows(const dpi_history *history, uint64_t *words, dpi_put_bytes put,
                             void *target) {
    dpi_range slice = history->slice;
    for (uint64_t row = 0; row < history->rows; row++) {
        for (uint64_t first = slice.first; first < dpi_range_end(slice); first += PIECE_WORDS) {
            dpi_range piece = piece_from(first, slice);
            dpi_history_export(history, history->steps + row, piece, words);
            DPI_TRY(put(target, words, piece.count * sizeof *words));
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_noise_write_state(const dpamp_noise *noise, dpi_put_bytes put, void *target) {
    DPI_TRY(dpi_noise_fetch_state(noise));
    uint64_t words[PIECE_WORDS];
    dpamp_status status = put_rows(&noise->history, words, put, target);
    sodium_memzero(words, sizeof words);
    return status;
}

static dpamp_status take_rows(const dpi_history *history, uint64_t *words, dpi_take_bytes take,
                              void *source) {
    dpi_range slice = history->slice;
    for (uint64_t row = 0; row < history->rows; row++) {
        for (uint64_t first = slice.first; first < dpi_range_end(slice); first += PIECE_WORDS) {
            dpi_range piece = piece_from(first, slice);
            DPI_TRY(take(source, words, piece.count * sizeof *words));
            dpi_history_import(history, history->steps + row, piece, words);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_noise_read_state(const dpamp_context *context, dpi_range slice, uint64_t rows,
                                  uint64_t step, dpi_take_bytes take, void *source,
                                  dpi_noise_state **state) {
    DPI_TRY(dpi_check_count("history_rows", rows, 0, DPI_MAX_BANDS - 1));
    dpi_history *created = DPI_NEW(dpi_history, 1);
    uint64_t words[PIECE_WORDS];
    dpamp_status status =
        created != NULL ? dpi_history_create(context, slice, rows, created) : DPAMP_OUT_OF_MEMORY;
    if (status == DPAMP_OK) {
        created->steps = step;
        status = take_rows(created, words, take, source);
    }
    sodium_memzero(words, sizeof words);
    if (status != DPAMP_OK) {
        dpi_noise_state_free(created);
        return status;
    }
    *state = created;
    return DPAMP_OK;
}

void dpi_noise_state_free(dpi_noise_state *state) {
    if (state != NULL) {
        dpi_history_free(state);
    }
    dpi_free(state);
}
