/* Every loop over the shared source has a fixed length, so that compilers vectorise it at -O2. */
#include "noise/exact_kernel.h"

/* Even with 16 registers, two runs gain more than their spills cost. */
#define DPI_CHACHA_RUNS 2

#include "noise/tier2.h"
#include "random/chacha_lanes.h"
#include "random/stream.h"

enum {
    ROUNDS = 20,
    LANES = DPI_VECTOR_BYTES / sizeof(uint32_t),
    ROW_VECTORS = DPI_TILE_COLUMNS / DPI_VECTOR_DOUBLES,
    PAIR_SIZE = 2 * DPI_TILE_COLUMNS,
    BLOCKS_AT_ONCE = DPI_CHACHA_RUNS * LANES
};

_Static_assert((int)DPI_SCATTERED == (int)DPI_TILE_COLUMNS, "scattered coordinates fill one row");
_Static_assert(PAIR_SIZE == 64, "a pair of rows has a bit for each coordinate in one word");

typedef uint32_t tile_words[DPI_TILE_ROWS][DPI_TILE_COLUMNS];

/* One block for each column. */
typedef struct counters {
    uint32_t low[DPI_TILE_COLUMNS];
    uint32_t high[DPI_TILE_COLUMNS];
} counters;

static void count_tile(uint64_t tile, counters *blocks) {
    uint64_t first = dpi_uniform_block(tile * DPI_TILE);
    for (uint32_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        blocks->low[i] = (uint32_t)first + i;
        blocks->high[i] = (uint32_t)(first >> 32);
    }
}

/* Fills at least the first `columns` columns. `input` comes from dpi_chacha_start. */
static void draw_words(dpi_words *input, uint64_t nonce, const counters *blocks, size_t columns,
                       tile_words words, dpi_upcoming *upcoming) {
    for (size_t column = 0; column < columns; column += BLOCKS_AT_ONCE) {
        for (size_t run = 0; run < DPI_CHACHA_RUNS; run++) {
            dpi_words *state = input + run * DPI_CHACHA_BLOCK_WORDS;
            size_t first = column + run * LANES;
            memcpy(&state[DPI_CHACHA_COUNTER_WORD], blocks->low + first, sizeof *state);
            memcpy(&state[DPI_CHACHA_COUNTER_WORD + 1], blocks->high + first, sizeof *state);
            state[DPI_CHACHA_NONCE_WORD] = (dpi_words){0} + (uint32_t)nonce;
            state[DPI_CHACHA_NONCE_WORD + 1] = (dpi_words){0} + (uint32_t)(nonce >> 32);
        }
        dpi_prefetch_some(upcoming);
        dpi_words output[DPI_CHACHA_STATE_WORDS];
        dpi_chacha(ROUNDS, input, output);
        DPI_UNROLLED
        for (size_t i = 0; i < DPI_CHACHA_STATE_WORDS; i++) {
            memcpy(&words[i % DPI_TILE_ROWS][column + i / DPI_TILE_ROWS * LANES], &output[i],
                   sizeof *output);
        }
    }
}

/* Short loops overlap their chains of operations better than one long one. */
void DPI_KERNEL(dpi_tier1_add_draw)(dpi_draw draw, dpi_rough_tile *rough) {
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
            dpi_reduced reduced = dpi_tier1_reduce(rough->words[2 * pair][i]);
            rough->exponents[pair][i] = reduced.minus_e;
            rough->radii[pair][i] = reduced.f;
        }
    }
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
            rough->radii[pair][i] =
                dpi_tier1_radius((dpi_reduced){rough->exponents[pair][i], rough->radii[pair][i]});
        }
    }
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
            dpi_tier1_add(&draw, rough->radii[pair][i],
                          dpi_tier1_direction(rough->words[2 * pair + 1][i]),
                          &rough->noise[2 * pair][i], &rough->noise[2 * pair + 1][i],
                          &rough->errors[pair][i]);
        }
    }
}

void DPI_KERNEL(dpi_tier1_tile)(const dpi_noise_source *source, const dpi_draw *draws,
                                size_t draw_count, float floor, uint64_t step, uint64_t tile,
                                dpi_rough_tile *rough) {
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    counters blocks;
    const dpamp_key *key = NULL;
    count_tile(tile, &blocks);
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
            rough->noise[2 * pair][i] = rough->noise[2 * pair + 1][i] = 0;
            rough->errors[pair][i] = floor;
        }
    }
    for (size_t k = draw_count; k-- > 0;) {
        if (key != dpi_step_key(source, step - draws[k].lag)) {
            key = dpi_step_key(source, step - draws[k].lag);
            dpi_chacha_start(input, key, 0);
        }
        draw_words(input, dpi_uniform_nonce(step - draws[k].lag, 0), &blocks, DPI_TILE_COLUMNS,
                   rough->words, &rough->sums);
        dpi_prefetch_some(&rough->sums);
        DPI_KERNEL(dpi_tier1_add_draw)(draws[k], rough);
    }
    sodium_memzero(input, sizeof input);
}

/* Tier 2's workspace. It is as secret as the noise. */
typedef struct fine_tile {
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    tile_words first;
    tile_words second;
    double radii[DPI_TILE_COLUMNS];
    double arguments[DPI_TILE_COLUMNS];
    double squares[DPI_TILE_COLUMNS];
    double odd_sums[DPI_TILE_COLUMNS];
    double even_sums[DPI_TILE_COLUMNS];
} fine_tile;

static void draw_two_depths(const dpamp_key *key, uint64_t step, const counters *blocks,
                            size_t columns, fine_tile *work) {
    dpi_upcoming nothing = {NULL, 0};
    dpi_chacha_start(work->input, key, 0);
    draw_words(work->input, dpi_uniform_nonce(step, 0), blocks, columns, work->first, &nothing);
    draw_words(work->input, dpi_uniform_nonce(step, 1), blocks, columns, work->second, &nothing);
}

/* dpi_series_at for a row, a term at a time, so that its chains of operations overlap. */
static inline void sum_series(const double *x, const double *terms, int count, double *sums) {
    dpi_doubles held[ROW_VECTORS];
    DPI_UNROLLED
    for (size_t i = 0; i < ROW_VECTORS; i++) {
        held[i] = terms[count - 1] - (dpi_doubles){0};
    }
    for (int term = count - 2; term >= 0; term--) {
        DPI_UNROLLED
        for (size_t i = 0; i < ROW_VECTORS; i++) {
            held[i] = held[i] * ((const dpi_doubles *)x)[i] + terms[term];
        }
    }
    DPI_UNROLLED
    for (size_t i = 0; i < ROW_VECTORS; i++) {
        ((dpi_doubles *)sums)[i] = held[i];
    }
}

/* dpi_tier2_radius for a row. Returns whether any of them needs a third word instead. */
static bool find_radii(size_t row, fine_tile *work) {
    static const double terms[] = {DPI_ATANH_TERMS};
    uint32_t needs = 0;
    for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        dpi_logarithm reduced =
            dpi_tier2_reduce(work->first[row][i], dpi_word_plus(work->second[row][i], 0.5));
        work->radii[i] = reduced.minus_e;
        work->arguments[i] = reduced.s;
        work->squares[i] = reduced.s * reduced.s;
        needs |= dpi_tier2_needs_third_word(work->first[row][i]);
    }
    sum_series(work->squares, terms, 10, work->odd_sums);
    for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        work->radii[i] =
            dpi_tier2_root((dpi_logarithm){work->radii[i], work->arguments[i]}, work->odd_sums[i]);
    }
    return needs != 0;
}

static void mend_radius(const dpamp_key *key, uint64_t step, uint64_t coordinate, size_t row,
                        size_t column, fine_tile *work) {
    if (dpi_tier2_needs_third_word(work->first[row][column])) {
        uint32_t third[DPI_TILE_ROWS];
        dpi_keystream(key, dpi_uniform_nonce(step, 2), dpi_uniform_block(coordinate), third,
                      sizeof third);
        work->radii[column] =
            dpi_tier2_radius_near_an_end(work->first[row][column], work->second[row][column],
                                         le32toh(third[dpi_radius_word(coordinate)]));
        sodium_memzero(third, sizeof third);
    }
}

/* The radii times dpi_tier2_direction: a row of cosines, and then one of sines. */
static void turn_radii(size_t row, fine_tile *restrict work, double *restrict normals) {
    static const double sine_terms[] = {DPI_SINE_TERMS};
    static const double cosine_terms[] = {DPI_COSINE_TERMS};
    for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        work->arguments[i] = dpi_tier2_angle(work->first[row + 1][i], work->second[row + 1][i]);
        work->squares[i] = work->arguments[i] * work->arguments[i];
    }
    sum_series(work->squares, sine_terms, 8, work->odd_sums);
    sum_series(work->squares, cosine_terms, 9, work->even_sums);
    for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        dpi_double_pair pair = dpi_tier2_turn(work->first[row + 1][i], work->even_sums[i],
                                              work->arguments[i] * work->odd_sums[i]);
        normals[i] = work->radii[i] * pair.cosine;
        normals[DPI_TILE_COLUMNS + i] = work->radii[i] * pair.sine;
    }
}

void DPI_KERNEL(dpi_tier2_tile)(const dpamp_key *key, uint64_t step, uint64_t tile,
                                double *normals) {
    fine_tile work;
    counters blocks;
    count_tile(tile, &blocks);
    draw_two_depths(key, step, &blocks, DPI_TILE_COLUMNS, &work);
    for (size_t row = 0; row < DPI_TILE_ROWS; row += 2) {
        size_t offset = row * DPI_TILE_COLUMNS;
        if (find_radii(row, &work)) {
            for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
                mend_radius(key, step, tile * DPI_TILE + offset + i, row, i, &work);
            }
        }
        turn_radii(row, &work, normals + offset);
    }
    sodium_memzero(&work, sizeof work);
}

/* Each coordinate has a column, and its pair's words move to the first two rows. */
void DPI_KERNEL(dpi_tier2_scattered)(const dpamp_key *key, uint64_t step,
                                     const uint64_t *coordinates, size_t count, double *normals) {
    fine_tile work;
    counters blocks = {{0}, {0}};
    double both[2][DPI_TILE_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        blocks.low[i] = (uint32_t)dpi_uniform_block(coordinates[i]);
        blocks.high[i] = (uint32_t)(dpi_uniform_block(coordinates[i]) >> 32);
    }
    draw_two_depths(key, step, &blocks, count, &work);
    for (size_t i = 0; i < DPI_TILE_COLUMNS; i++) {
        for (size_t j = 0; j < 2; j++) {
            work.first[j][i] = i < count ? work.first[dpi_radius_word(coordinates[i]) + j][i] : 0;
            work.second[j][i] = i < count ? work.second[dpi_radius_word(coordinates[i]) + j][i] : 0;
        }
    }
    find_radii(0, &work);
    for (size_t i = 0; i < count; i++) {
        mend_radius(key, step, coordinates[i], 0, i, &work);
    }
    turn_radii(0, &work, &both[0][0]);
    for (size_t i = 0; i < count; i++) {
        normals[i] = both[dpi_takes_sine(coordinates[i])][i];
    }
    sodium_memzero(both, sizeof both);
    sodium_memzero(&work, sizeof work);
    sodium_memzero(&blocks, sizeof blocks);
}

/* dpi_decide_cell_quickly for a vector, which compilers make slowly from the shared source.
 * Its bound holds fused or not. Returns a bit for each lane that is in doubt. A zero may be -0,
 * which dpi_release_write turns to 0. */
DPI_SHARED uint64_t decide_lanes(dpi_cells cells, const double *sums, dpi_doubles noise,
                                 dpi_doubles errors, double *updates) {
    dpi_doubles place =
        DPI_FUSED(*(const dpi_doubles *)sums, cells.per_sum, noise * cells.per_noise);
    dpi_doubles whole = dpi_nearest_wholes(place);
    dpi_doubles reach = DPI_FUSED(errors, cells.per_noise, dpi_sizes(place - whole));
    *(dpi_doubles *)updates = whole * cells.update;
    return dpi_lanes_not_below(DPI_FUSED(dpi_sizes(place), 0x1p-52, reach), 0.5);
}

/* Each word has a bit for each coordinate of a pair of rows. Most are zero, and no branch on that
 * could be predicted. Unless this is inlined, gcc 12 omits the callers' vzeroupper, which costs a
 * tenth of a release. */
DPI_SHARED void list_doubts(const uint64_t in_doubt[DPI_TILE_PAIRS], dpi_decided_tile *tile) {
    uint32_t pairs = 0;
    DPI_UNROLLED
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        pairs |= (uint32_t)(in_doubt[pair] != 0) << pair;
    }
    tile->doubt_count = 0;
    for (; pairs != 0; pairs &= pairs - 1) {
        size_t pair = (size_t)__builtin_ctz(pairs);
        for (uint64_t bits = in_doubt[pair]; bits != 0; bits &= bits - 1) {
            size_t at = pair * PAIR_SIZE + (size_t)__builtin_ctzll(bits);
            tile->updates[at] = NAN;
            tile->doubts[tile->doubt_count++] = (uint16_t)at;
        }
    }
}

static inline dpi_doubles widened_from(const float *values) {
    return dpi_widened(*(const dpi_floats *)values);
}

void DPI_KERNEL(dpi_tier1_decide)(const dpi_cells *restrict cells, const double *restrict sums,
                                  const dpi_rough_tile *restrict rough,
                                  dpi_decided_tile *restrict tile) {
    const dpi_cells held = *cells;
    uint64_t in_doubt[DPI_TILE_PAIRS];
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        uint64_t bits = 0;
        DPI_UNROLLED
        for (size_t column = 0; column < DPI_TILE_COLUMNS; column += DPI_VECTOR_DOUBLES) {
            dpi_doubles errors = widened_from(&rough->errors[pair][column]);
            DPI_UNROLLED
            for (size_t second = 0; second < 2; second++) {
                size_t i = second * DPI_TILE_COLUMNS + column;
                size_t at = pair * PAIR_SIZE + i;
                dpi_doubles noise = widened_from(&rough->noise[2 * pair + second][column]);
                bits |= decide_lanes(held, sums + at, noise, errors, tile->updates + at) << i;
            }
        }
        in_doubt[pair] = bits;
    }
    list_doubts(in_doubt, tile);
}

void DPI_KERNEL(dpi_tier2_decide)(const dpi_cells *restrict cells, const double *restrict sums,
                                  const double *restrict noise, double error,
                                  dpi_decided_tile *restrict tile) {
    const dpi_cells held = *cells;
    const dpi_doubles errors = error - (dpi_doubles){0};
    uint64_t in_doubt[DPI_TILE_PAIRS];
    for (size_t pair = 0; pair < DPI_TILE_PAIRS; pair++) {
        uint64_t bits = 0;
        DPI_UNROLLED
        for (size_t i = 0; i < PAIR_SIZE; i += DPI_VECTOR_DOUBLES) {
            size_t at = pair * PAIR_SIZE + i;
            dpi_doubles values = *(const dpi_doubles *)(noise + at);
            bits |= decide_lanes(held, sums + at, values, errors, tile->updates + at) << i;
        }
        in_doubt[pair] = bits;
    }
    list_doubts(in_doubt, tile);
}
