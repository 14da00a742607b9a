#include "cuda/releaser.h"

#include "cuda/library.h"
#include "cuda/parts.h"
#include "noise/draws.h"

#include <endian.h>

typedef union exchange {
    dpi_device_source source;
    uint32_t is_not_finite;
    struct {
        double sums[DPI_TILE];
        double update[DPI_TILE];
        double state[DPI_MAX_BUFFERS * DPI_TILE];
    } part;
} exchange;

static dpamp_status copy_now(dpi_device device, void *to, const void *from, size_t bytes) {
    DPI_TRY(dpi_device_copy(device, to, from, bytes));
    return dpi_device_wait(device);
}

static dpamp_status fetch_state(dpi_offload *offload) {
    const dpi_releaser *releaser = (dpi_releaser *)offload;
    DPI_TRY(copy_now(releaser->device, offload->noise->history.values, releaser->state.start,
                     releaser->state.bytes));
    offload->has_only_state = false;
    return DPAMP_OK;
}

/* Through pinned memory of our own, since the driver's cannot be wiped. */
static dpamp_status send_source(dpi_releaser *releaser, dpi_device device,
                                const dpamp_key *const *keys) {
    const dpamp_noise *noise = releaser->offload.noise;
    const dpamp_strategy *strategy = noise->source.strategy;
    dpi_device_source *source = &((exchange *)releaser->exchange.start)->source;
    for (size_t k = 0; k <= DPI_MAX_TAPS && keys[k] != NULL; k++) {
        memcpy(source->keys[k], keys[k]->bytes, sizeof source->keys[k]);
        for (size_t i = 0; i < DPI_KEY_WORDS; i++) {
            source->keys[k][i] = le32toh(source->keys[k][i]);
        }
    }
    for (uint64_t j = 0; j < noise->history.rows; j++) {
        source->decays[j] = dpi_buffer_decay(strategy, j);
        source->scales[j] = dpi_buffer_scale(strategy, j);
    }
    if (noise->exact.draws != NULL) {
        memcpy(source->draws, noise->exact.draws,
               strategy->family->draws(strategy->terms) * sizeof *source->draws);
    }
    dpamp_status status = copy_now(device, releaser->source.start, source, sizeof *source);
    explicit_bzero(source, sizeof *source);
    return status;
}

/* Sends the source if the device lacks the key of any of the step's draws. */
static dpamp_status provide_source(dpi_releaser *releaser, dpi_device device, uint64_t step) {
    const dpamp_noise *noise = releaser->offload.noise;
    const dpamp_strategy *strategy = noise->source.strategy;
    const dpamp_key *keys[DPI_MAX_TAPS + 1] = {dpi_step_key(&noise->source, step)};
    uint64_t draws = noise->exact.draws != NULL ? strategy->family->draws(strategy->terms) : 1;
    for (uint64_t k = 1; k < draws; k++) {
        keys[k] = dpi_step_key(&noise->source, step - dpi_smaller(dpi_draw_lag(strategy, k), step));
    }
    if (memcmp(keys, releaser->sent_keys, sizeof keys) != 0) {
        releaser->sent_keys[0] = NULL; /* in case the sending fails part of the way */
        DPI_TRY(send_source(releaser, device, keys));
        memcpy(releaser->sent_keys, keys, sizeof keys);
    }
    return DPAMP_OK;
}

dpamp_status dpi_releaser_start(dpi_releaser *releaser, dpi_device device, dpamp_noise *noise) {
    const dpi_history *history = &noise->history;
    releaser->device = device;
    releaser->tier1_floor = noise->exact.tier1_floor;
    releaser->tier2_error = noise->exact.tier2_error;
    releaser->exchange.kind = releaser->pinned_pieces.kind = releaser->marks.kind = DPI_PINNED;
    DPI_TRY(dpi_memory_reserve(device, &releaser->exchange, sizeof(exchange)));
    DPI_TRY(dpi_memory_reserve(device, &releaser->source, sizeof(dpi_device_source)));
    DPI_TRY(dpi_memory_reserve(device, &releaser->is_not_finite, sizeof(uint32_t)));
    DPI_TRY(dpi_memory_reserve(device, &releaser->state,
                               history->rows * history->slice.count * sizeof(double)));
    releaser->offload = (dpi_offload){noise, .fetch_state = fetch_state};
    noise->offload = &releaser->offload;
    return DPAMP_OK;
}

void dpi_releaser_free(dpi_releaser *releaser) {
    dpamp_noise *noise = releaser->offload.noise;
    if (noise != NULL) {
        if (releaser->offload.has_only_state && fetch_state(&releaser->offload) != DPAMP_OK) {
            noise->has_lost_state = true;
        }
        noise->offload = NULL;
    }
    dpi_memory *all[] = {&releaser->exchange, &releaser->source,        &releaser->state,
                         &releaser->pieces,   &releaser->pinned_pieces, &releaser->is_not_finite,
                         &releaser->marks};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        dpi_memory_free(releaser->device, all[i]);
    }
}

static uint64_t blocks_for(const dpi_release_launch *launch) {
    return (launch->parts + DPI_BLOCK_TILES - 1) / DPI_BLOCK_TILES;
}

static dpamp_status follow_rules(dpamp_noise *noise, const dpi_piece *pieces, size_t count,
                                 dpi_cells *cells) {
    dpi_range *ranges = dpi_library()->allocate(count, sizeof *ranges);
    if (ranges == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        ranges[i] = (dpi_range){pieces[i].first, pieces[i].count};
    }
    dpamp_status status = dpi_library()->prepare(noise, ranges, count, cells);
    dpi_library()->free_secret(ranges, count * sizeof *ranges);
    return status;
}

/* All that comes before the release's kernel, and so spends nothing if it fails. */
static dpamp_status prepare(dpi_releaser *releaser, dpi_device device, const dpi_piece *pieces,
                            size_t count, dpi_release_launch *launch) {
    dpamp_noise *noise = releaser->offload.noise;
    const dpi_history *history = &noise->history;
    dpi_cells cells;
    DPI_TRY(follow_rules(noise, pieces, count, &cells));
    DPI_TRY(dpi_memory_reserve(device, &releaser->pieces, count * sizeof *pieces));
    DPI_TRY(dpi_memory_reserve(device, &releaser->pinned_pieces, count * sizeof *pieces));
    uint64_t step = history->steps - 1;
    *launch = (dpi_release_launch){.pieces = releaser->pieces.start,
                                   .piece_count = count,
                                   .is_not_finite = releaser->is_not_finite.start,
                                   .source = releaser->source.start,
                                   .step = step,
                                   .sum_unit = noise->source.sum_unit,
                                   .cells = cells,
                                   .tier1_floor = releaser->tier1_floor,
                                   .tier2_error = releaser->tier2_error,
                                   .draws = dpi_draws_in_step(noise->source.strategy, step),
                                   .buffers = history->rows,
                                   .state = releaser->state.start,
                                   .slice_first = history->slice.first,
                                   .slice_end = dpi_range_end(history->slice)};
    dpi_piece *numbered = releaser->pinned_pieces.start;
    bool is_whole = true;
    for (size_t i = 0; i < count; i++) {
        is_whole &= dpi_is_whole(pieces[i].arrays.sums_type);
        numbered[i] = pieces[i];
        numbered[i].parts_before = launch->parts;
        launch->parts += dpi_parts_in(&pieces[i]);
    }
    DPI_TRY(dpi_memory_reserve(device, &releaser->marks, blocks_for(launch)));
    launch->marks = releaser->marks.start;

    DPI_TRY(provide_source(releaser, device, step));
    if (history->rows > 0 && !releaser->offload.has_state) {
        DPI_TRY(copy_now(device, launch->state, history->values, releaser->state.bytes));
        releaser->offload.has_state = true;
    }
    DPI_TRY(dpi_device_copy(device, releaser->pieces.start, numbered, count * sizeof *pieces));
    DPI_TRY(dpi_device_zero(device, launch->is_not_finite, sizeof *launch->is_not_finite));
    return is_whole ? DPAMP_OK : dpi_launch_check_sums(device, blocks_for(launch), launch);
}

static dpamp_status finish_part(dpi_releaser *releaser, dpi_device device, dpi_tile_part part) {
    exchange *room = releaser->exchange.start;
    dpi_device_arrays arrays = part.arrays;
    dpamp_status status = copy_now(device, room->part.sums, arrays.sums,
                                   part.count * dpi_number_bytes(arrays.sums_type));
    if (status == DPAMP_OK) {
        dpi_library()->finish(releaser->offload.noise,
                              (dpi_range){part.tile * DPI_TILE + part.start, part.count},
                              (dpi_release_arrays){room->part.sums, arrays.sums_type,
                                                   room->part.update, arrays.update_type},
                              room->part.state);
        status = copy_now(device, arrays.update, room->part.update,
                          part.count * dpi_number_bytes(arrays.update_type));
    }
    explicit_bzero(room->part.sums, sizeof room->part.sums);
    explicit_bzero(room->part.update, sizeof room->part.update);
    return status;
}

static dpamp_status finish_marked(dpi_releaser *releaser, dpi_device device,
                                  const dpi_release_launch *launch) {
    for (uint64_t block = 0; block < blocks_for(launch); block++) {
        for (unsigned marks = launch->marks[block]; marks != 0; marks &= marks - 1) {
            uint64_t index = block * DPI_BLOCK_TILES + (uint64_t)__builtin_ctz(marks);
            DPI_TRY(finish_part(
                releaser, device,
                dpi_find_part(releaser->pinned_pieces.start, launch->piece_count, index)));
        }
    }
    return DPAMP_OK;
}

static dpamp_status launch_and_finish(dpi_releaser *releaser, dpi_device device,
                                      const dpi_release_launch *launch, bool *is_refused) {
    uint32_t *is_not_finite = &((exchange *)releaser->exchange.start)->is_not_finite;
    DPI_TRY((launch->buffers > 0 ? dpi_launch_release_buffers
                                 : dpi_launch_release_taps)(device, blocks_for(launch), launch));
    DPI_TRY(copy_now(device, is_not_finite, launch->is_not_finite, sizeof *is_not_finite));
    *is_refused = *is_not_finite != 0;
    return *is_refused ? dpi_refuse_sums() : finish_marked(releaser, device, launch);
}

dpamp_status dpi_releaser_run(dpi_releaser *releaser, const dpi_piece *pieces, size_t count,
                              dpamp_cuda_stream stream) {
    dpamp_noise *noise = releaser->offload.noise;
    dpi_device device = {releaser->device.index, stream};
    dpi_release_launch launch;
    DPI_TRY(prepare(releaser, device, pieces, count, &launch));
    bool is_refused = false;
    dpamp_status status = launch_and_finish(releaser, device, &launch, &is_refused);
    explicit_bzero(launch.marks, blocks_for(&launch));

    /* A device that failed may have released any of them, and moved any of their state. */
    if (!is_refused) {
        dpi_library()->commit(noise);
        releaser->offload.has_only_state = launch.buffers > 0;
        noise->has_lost_state = launch.buffers > 0 && status != DPAMP_OK;
    }
    return status;
}
