/* The Box-Muller transform. Lane i of group g takes its first 16 steps from block 32g + i and the
 * rest from block 32g + 16 + i. Of two words, the first gives 31 bits of a uniform for the radius
 * and a sign, and the second an angle within pi/2. Those bits are too few within 2^-13 of either
 * end, so there the uniform is placed afresh by the same two words of the block 2^63 further on.
 *
 * With u = 2^-24, the uniform's grain and rounding move a radius r by under 34 u, if the uniform is
 * above 2^-50 and so r < 8.4. The logarithm and the root add under 4 u r, and a sine or cosine and
 * its product under 6 u r: in all under 2^-17. */
#include "montecarlo/normals_kernel.h"

#include "random/chacha_lanes.h"

#include <math.h>

typedef int32_t integers __attribute__((vector_size(DPI_VECTOR_BYTES)));
typedef dpi_singles reals;

enum {
    RUN_BLOCKS = DPI_VECTOR_BYTES / sizeof(float),
    GROUP_BLOCKS = 2 * DPI_LANES,
    BLOCK_PAIRS = DPI_CHACHA_BLOCK_WORDS / 2,
    STATE_PAIRS = DPI_CHACHA_RUNS * BLOCK_PAIRS,
    END_WORDS = 1 << 19
};

/* -2 log v. With v = 2^e m and m within sqrt(2) of 1, log m = 2 atanh(s) for s = (m - 1) / (m + 1).
 * The polynomial is a minimax fit, within 2.1 u of that. */
static inline reals squared_radius(dpi_words word) {
    const int32_t least = 0x3f3504f3;
    reals scaled = __builtin_convertvector((integers)(word >> 1), reals);
    integers above = (integers)scaled - (least + (31 << 23));
    reals mantissa = (reals)((above & 0x7fffff) + least);
    reals s = (mantissa - 1) / (mantissa + 1);
    reals x = s * s;
    reals ratio = DPI_FUSED(x, DPI_FUSED(x, -0.82595247F, -1.33304369F), -4.00000048F);
    reals exponent = __builtin_convertvector(above >> 23, reals);
    return DPI_FUSED(s, ratio, exponent * (float)(-2 * M_LN2));
}

static inline reals quartic(reals x, const float *terms) {
    reals sum = DPI_FUSED(x, terms[4], terms[3]);
    sum = DPI_FUSED(x, sum, terms[2]);
    sum = DPI_FUSED(x, sum, terms[1]);
    return DPI_FUSED(x, sum, terms[0]);
}

/* Minimax fits, within u of the sine and cosine of t pi / 2. */
static inline void box_muller(reals radius, const dpi_words *words, reals *first, reals *second) {
    static const float cosine_terms[] = {0.99999994F, -1.23369825F, 0.253650755F, -0.0208106283F,
                                         0.000858190644F};
    static const float sine_terms[] = {1.57079625F, -0.645963371F, 0.079688482F, -0.00467222789F,
                                       0.000150820561F};
    reals t = __builtin_convertvector((integers)words[1], reals) * 0x1p-31F;
    *first = radius * quartic(t * t, cosine_terms);
    *second = radius * t * quartic(t * t, sine_terms);
}

static inline reals signed_root(reals square, dpi_words word) {
#pragma GCC unroll 16
    for (int i = 0; i < RUN_BLOCKS; i++) {
        square[i] = sqrtf(square[i]);
    }
    return (reals)((dpi_words)square ^ word << 31);
}

/* `block` is a multiple of the blocks in a state, so nothing carries. */
static void keystream_at(dpi_words *input, uint64_t block, dpi_words *keystream) {
    dpi_words lanes = {0};
#pragma GCC unroll 16
    for (uint32_t i = 0; i < RUN_BLOCKS; i++) {
        lanes[i] = i;
    }
    for (uint32_t run = 0; run < DPI_CHACHA_RUNS; run++) {
        dpi_words *counter = input + (size_t)run * DPI_CHACHA_BLOCK_WORDS + DPI_CHACHA_COUNTER_WORD;
        counter[0] = lanes + ((uint32_t)block + run * RUN_BLOCKS);
        counter[1] = (dpi_words){0} + (uint32_t)(block >> 32);
    }
    dpi_chacha(8, input, keystream);
}

/* Adding END_WORDS brings both ends together. The sign bit makes a signed comparison serve. */
static inline integers is_at_an_end(dpi_words word) {
    return (integers)(word + (END_WORDS + 0x80000000)) < INT32_MIN + 2 * END_WORDS;
}

static void place_ends(dpi_words *input, uint64_t block, const dpi_words *keystream, reals *radii) {
    dpi_words fresh[DPI_CHACHA_STATE_WORDS];
    keystream_at(input, block | UINT64_C(1) << 63, fresh);
    for (size_t pair = 0; pair < STATE_PAIRS; pair++) {
        integers ends = is_at_an_end(keystream[2 * pair]);
        for (int i = 0; i < RUN_BLOCKS && dpi_has_any_bit((dpi_vector_bits)ends); i++) {
            if (ends[i]) {
                uint64_t bits = (uint64_t)fresh[2 * pair][i] << 32 | fresh[2 * pair + 1][i];
                double gap = (double)(bits >> 11 | 1) * 0x1p-66;
                radii[pair][i] =
                    (float)(-2 * (keystream[2 * pair][i] < END_WORDS ? log(gap) : log1p(-gap)));
            }
        }
    }
}

/* Each stage runs over all the pairs, so that their long chains of operations overlap. */
static inline void fill_state(dpi_words *input, uint64_t block, dpi_single_lanes *group) {
    dpi_words keystream[DPI_CHACHA_STATE_WORDS];
    reals radii[STATE_PAIRS];
    integers ends = {0};
    keystream_at(input, block, keystream);
#pragma GCC unroll 8
    for (size_t pair = 0; pair < STATE_PAIRS; pair++) {
        radii[pair] = squared_radius(keystream[2 * pair]);
        ends |= is_at_an_end(keystream[2 * pair]);
    }
    if (dpi_has_any_bit((dpi_vector_bits)ends)) {
        place_ends(input, block, keystream, radii);
    }
#pragma GCC unroll 8
    for (size_t pair = 0; pair < STATE_PAIRS; pair++) {
        radii[pair] = signed_root(radii[pair], keystream[2 * pair]);
    }
    dpi_single_lanes *rows = group + block % GROUP_BLOCKS / DPI_LANES * DPI_CHACHA_BLOCK_WORDS;
    uint64_t part = block % DPI_LANES / RUN_BLOCKS;
#pragma GCC unroll 8
    for (size_t pair = 0; pair < STATE_PAIRS; pair++) {
        box_muller(radii[pair], keystream + 2 * pair, (reals *)&rows[2 * pair] + part,
                   (reals *)&rows[2 * pair + 1] + part);
    }
}

void DPI_KERNEL(dpi_sample_normals)(const dpamp_key *key, uint64_t nonce, uint64_t first_group,
                                    uint64_t groups, dpi_single_lanes *normals) {
    const uint64_t state_blocks = (uint64_t)DPI_CHACHA_RUNS * RUN_BLOCKS;
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    dpi_chacha_start(input, key, nonce);
    for (uint64_t block = 0; block < groups * GROUP_BLOCKS; block += state_blocks) {
        fill_state(input, first_group * GROUP_BLOCKS + block,
                   normals + block / GROUP_BLOCKS * DPI_NORMALS_GROUP);
    }
}
