/* The exact release's first two tiers, for a device. launch.h says how a kernel is run.
 *
 * A block takes 8 parts, and a thread one column of one part's tile. The updates wait in the
 * block's shared memory. A part with any cell that tier 2 leaves in doubt is not written at all, so
 * the host still finds its sums, and there is no list that could fill up. */
#ifndef DPI_CUDA_RELEASE_KERNELS_H
#define DPI_CUDA_RELEASE_KERNELS_H

#include "cuda/cipher.h"
#include "cuda/parts.h"
#include "cuda/values.h"
#include "noise/tier2.h"

#ifdef __CUDACC__
#define DPI_TAKE_NEXT(counter) atomicAdd(counter, 1)
#define DPI_SET_BITS(word, bits) atomicOr(word, bits)
#else
#define DPI_TAKE_NEXT(counter) ((*(counter))++)
#define DPI_SET_BITS(word, bits) (*(word) |= (bits))
#endif

typedef struct dpi_block_parts {
    dpi_tile_part of_warp[DPI_BLOCK_TILES]; /* empty past the last */
} dpi_block_parts;

typedef struct dpi_release_block {
    dpi_block_parts parts;
    double updates[DPI_BLOCK_TILES][DPI_TILE];
    uint16_t doubts[DPI_BLOCK_TILES * DPI_TILE]; /* tier 1's, each as warp * DPI_TILE + place */
    uint32_t doubt_count;
    uint32_t marks;
} dpi_release_block;

DPI_SHARED void dpi_find_parts(const dpi_release_launch *launch, dpi_block_parts *parts,
                               uint64_t block, uint32_t thread, uint64_t part_count) {
    if (thread < DPI_BLOCK_TILES) {
        uint64_t index = block * DPI_BLOCK_TILES + thread;
        dpi_tile_part none = {0, 0, 0, {NULL, NULL, DPI_FLOAT, DPI_FLOAT}};
        parts->of_warp[thread] =
            index < part_count ? dpi_find_part(launch->pieces, launch->piece_count, index) : none;
    }
}

/* The place in its tile of a thread's coordinate in a row. */
DPI_SHARED uint32_t dpi_place_of(uint32_t thread, uint32_t row) {
    return row * DPI_TILE_COLUMNS + thread % DPI_TILE_COLUMNS;
}

DPI_SHARED bool dpi_part_has(dpi_tile_part part, uint32_t place) {
    return place - part.start < part.count;
}

DPI_SHARED double dpi_sum_at(const dpi_release_launch *launch, dpi_tile_part part, uint32_t place) {
    return dpi_load_sum(part.arrays.sums_type, part.arrays.sums, place - part.start,
                        launch->sum_unit);
}

DPI_SHARED void dpi_check_sums_phase(int phase, const dpi_release_launch *launch,
                                     dpi_block_parts *parts, uint64_t block, uint32_t thread) {
    if (phase == 0) {
        dpi_find_parts(launch, parts, block, thread, launch->parts);
        return;
    }
    dpi_tile_part part = parts->of_warp[thread / DPI_TILE_COLUMNS];
    bool is_finite = true;
    DPI_UNROLLED
    for (uint32_t row = 0; row < DPI_TILE_ROWS; row++) {
        uint32_t place = dpi_place_of(thread, row);
        is_finite &= !dpi_part_has(part, place) || fabs(dpi_sum_at(launch, part, place)) < INFINITY;
    }
    if (!is_finite) {
        DPI_SET_BITS(launch->is_not_finite, 1U);
    }
}

DPI_SHARED void dpi_begin_block(const dpi_release_launch *launch, dpi_release_block *shared,
                                uint64_t block, uint32_t thread) {
    dpi_find_parts(launch, &shared->parts, block, thread,
                   *launch->is_not_finite ? 0 : launch->parts);
    if (thread == 0) {
        shared->doubt_count = shared->marks = 0;
    }
}

DPI_SHARED void dpi_end_block(const dpi_release_launch *launch, const dpi_release_block *shared,
                              uint64_t block, uint32_t thread) {
    uint32_t warp = thread / DPI_TILE_COLUMNS;
    dpi_tile_part part = shared->parts.of_warp[warp];
    if (thread == 0 && shared->marks != 0) {
        launch->marks[block] = (uint8_t)shared->marks;
    }
    for (uint32_t row = 0; row < DPI_TILE_ROWS && (shared->marks >> warp & 1) == 0; row++) {
        uint32_t place = dpi_place_of(thread, row);
        if (dpi_part_has(part, place)) {
            dpi_store_value(part.arrays.update_type, part.arrays.update, place - part.start,
                            shared->updates[warp][place]);
        }
    }
}

DPI_SHARED void dpi_run_tier1(const dpi_release_launch *launch, dpi_release_block *shared,
                              uint32_t thread) {
    uint32_t warp = thread / DPI_TILE_COLUMNS;
    dpi_tile_part part = shared->parts.of_warp[warp];
    float noise[DPI_TILE_ROWS] = {0};
    float errors[DPI_TILE_PAIRS];
    DPI_UNROLLED
    for (uint32_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        errors[pair] = launch->tier1_floor;
    }
    for (uint32_t k = part.count > 0 ? launch->draws : 0; k-- > 0;) {
        dpi_draw draw = launch->source->draws[k];
        uint32_t words[DPI_TILE_ROWS];
        dpi_draw_column(launch->source->keys[k], launch->step - draw.lag, 0,
                        part.tile * DPI_TILE + dpi_place_of(thread, 0), words);
        DPI_UNROLLED
        for (uint32_t row = 0; row < DPI_TILE_ROWS; row += 2) {
            dpi_tier1_add(&draw, dpi_tier1_radius(dpi_tier1_reduce(words[row])),
                          dpi_tier1_direction(words[row + 1]), &noise[row], &noise[row + 1],
                          &errors[row / 2]);
        }
    }
    DPI_UNROLLED
    for (uint32_t row = 0; row < DPI_TILE_ROWS; row++) {
        uint32_t place = dpi_place_of(thread, row);
        if (dpi_part_has(part, place)) {
            double update = dpi_decide_cell_quickly(launch->cells, dpi_sum_at(launch, part, place),
                                                    noise[row], errors[row / 2]);
            shared->updates[warp][place] = update;
            if (isnan(update)) {
                shared->doubts[DPI_TAKE_NEXT(&shared->doubt_count)] =
                    (uint16_t)(warp * DPI_TILE + place);
            }
        }
    }
}

DPI_SHARED_APART double dpi_radius_from_three_words(const uint32_t *key, uint64_t step,
                                                    uint64_t coordinate, uint32_t first,
                                                    uint32_t second) {
    return dpi_tier2_radius_near_an_end(first, second,
                                        dpi_draw_pair(key, step, 2, coordinate).radius);
}

/* The normals of a coordinate's pair, from its words at the first two depths. */
DPI_SHARED dpi_double_pair dpi_tier2_pair(const uint32_t *key, uint64_t step, uint64_t coordinate,
                                          dpi_pair_words first, dpi_pair_words second) {
    double radius =
        dpi_tier2_needs_third_word(first.radius)
            ? dpi_radius_from_three_words(key, step, coordinate, first.radius, second.radius)
            : dpi_tier2_radius(first.radius, second.radius);
    dpi_double_pair direction = dpi_tier2_direction(first.angle, second.angle);
    dpi_double_pair normals = {radius * direction.cosine, radius * direction.sine};
    return normals;
}

DPI_SHARED void dpi_decide_or_mark(const dpi_release_launch *launch, dpi_release_block *shared,
                                   uint32_t warp, uint32_t place, double noise) {
    double sum = dpi_sum_at(launch, shared->parts.of_warp[warp], place);
    double update = dpi_decide_cell(launch->cells, sum, noise, launch->tier2_error);
    shared->updates[warp][place] = update;
    if (isnan(update)) {
        DPI_SET_BITS(&shared->marks, 1U << warp);
    }
}

/* The block's few doubts go to its first threads, so that one warp pays for them and not all. */
DPI_SHARED void dpi_settle_doubts(const dpi_release_launch *launch, dpi_release_block *shared,
                                  uint32_t thread) {
    for (uint32_t doubt = thread; doubt < shared->doubt_count; doubt += DPI_BLOCK_THREADS) {
        uint32_t warp = shared->doubts[doubt] / DPI_TILE;
        uint32_t place = shared->doubts[doubt] % DPI_TILE;
        uint64_t coordinate = shared->parts.of_warp[warp].tile * DPI_TILE + place;
        double noise = 0;
        for (uint32_t k = 0; k < launch->draws; k++) {
            dpi_draw draw = launch->source->draws[k];
            const uint32_t *key = launch->source->keys[k];
            uint64_t step = launch->step - draw.lag;
            dpi_double_pair normals =
                dpi_tier2_pair(key, step, coordinate, dpi_draw_pair(key, step, 0, coordinate),
                               dpi_draw_pair(key, step, 1, coordinate));
            noise += draw.weight * (dpi_takes_sine(coordinate) ? normals.sine : normals.cosine);
        }
        dpi_decide_or_mark(launch, shared, warp, place, noise);
    }
}

DPI_SHARED void dpi_release_taps_phase(int phase, const dpi_release_launch *launch,
                                       dpi_release_block *shared, uint64_t block, uint32_t thread) {
    if (phase == 0) {
        dpi_begin_block(launch, shared, block, thread);
    } else if (phase == 1) {
        dpi_run_tier1(launch, shared, thread);
    } else if (phase == 2) {
        dpi_settle_doubts(launch, shared, thread);
    } else {
        dpi_end_block(launch, shared, block, thread);
    }
}

/* As dpi_solve_buffers, on the layout of dpi_history_ring. `turn` is the place of row 0. */
DPI_SHARED double dpi_advance_buffers(const dpi_release_launch *launch, uint64_t coordinate,
                                      uint32_t turn, double normal) {
    uint32_t rows = launch->buffers;
    uint64_t start = coordinate - coordinate % DPI_TILE;
    uint64_t end = start + DPI_TILE < launch->slice_end ? start + DPI_TILE : launch->slice_end;
    start = start > launch->slice_first ? start : launch->slice_first;
    uint64_t stride = end - start;
    double *state = launch->state + (start - launch->slice_first) * rows + (coordinate - start);

    double noise = normal;
    uint32_t place = turn;
    for (uint32_t j = 0; j < rows; j++) {
        noise += -launch->source->scales[j] * state[place * stride];
        place = place + 1 < rows ? place + 1 : 0;
    }
    double held = state[place * stride];
    for (uint32_t j = 0; j < rows; j++) {
        place = place + 1 < rows ? place + 1 : 0;
        double next = launch->source->decays[j] * held + noise;
        held = state[place * stride];
        state[place * stride] = next;
    }
    return noise;
}

/* The normals pass through the thread's own updates, so that the loop after need not be unrolled.
 */
DPI_SHARED void dpi_run_buffers(const dpi_release_launch *launch, dpi_release_block *shared,
                                uint32_t thread) {
    uint32_t warp = thread / DPI_TILE_COLUMNS;
    dpi_tile_part part = shared->parts.of_warp[warp];
    if (part.count == 0) {
        return;
    }
    const uint32_t *key = launch->source->keys[0];
    uint64_t start = part.tile * DPI_TILE;
    uint32_t words[2][DPI_TILE_ROWS];
    dpi_draw_column(key, launch->step, 0, start + dpi_place_of(thread, 0), words[0]);
    dpi_draw_column(key, launch->step, 1, start + dpi_place_of(thread, 0), words[1]);
    DPI_UNROLLED
    for (uint32_t row = 0; row < DPI_TILE_ROWS; row += 2) {
        dpi_pair_words first = {words[0][row], words[0][row + 1]};
        dpi_pair_words second = {words[1][row], words[1][row + 1]};
        dpi_double_pair normals =
            dpi_tier2_pair(key, launch->step, start + dpi_place_of(thread, row), first, second);
        shared->updates[warp][dpi_place_of(thread, row)] = normals.cosine;
        shared->updates[warp][dpi_place_of(thread, row + 1)] = normals.sine;
    }
    uint32_t turn = (uint32_t)launch->step % launch->buffers;
    for (uint32_t place = dpi_place_of(thread, 0); place < DPI_TILE; place += DPI_TILE_COLUMNS) {
        if (dpi_part_has(part, place)) {
            double normal = shared->updates[warp][place];
            dpi_decide_or_mark(launch, shared, warp, place,
                               dpi_advance_buffers(launch, start + place, turn, normal));
        }
    }
}

DPI_SHARED void dpi_release_buffers_phase(int phase, const dpi_release_launch *launch,
                                          dpi_release_block *shared, uint64_t block,
                                          uint32_t thread) {
    if (phase == 0) {
        dpi_begin_block(launch, shared, block, thread);
    } else if (phase == 1) {
        dpi_run_buffers(launch, shared, thread);
    } else {
        dpi_end_block(launch, shared, block, thread);
    }
}

#endif
