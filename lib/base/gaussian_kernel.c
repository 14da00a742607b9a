/* The Box-Muller transform of ChaCha20's keystream.
 *
 * Group g uses blocks 16g to 16g + 15. Words 4j to 4j + 3 of its block i give its normals 32j + i
 * and 32j + 16 + i. That order lets each vector lane run one block, with no transposition.
 * Reading the same keystream from libsodium would take longer than all of this.
 *
 * The logarithm, sine and cosine are series in +, *, / and sqrt alone, which IEEE 754 fixes to the
 * bit. A mathematics library promises no such thing from one release to the next. */
#include "base/gaussian_kernel.h"

#include "base/chacha_lanes.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

typedef uint64_t integers __attribute__((vector_size(DPI_VECTOR_BYTES)));
typedef double reals __attribute__((vector_size(DPI_VECTOR_BYTES)));

enum {
    LANES = DPI_VECTOR_BYTES / sizeof(double),
    GROUP_BLOCKS = 16,
    RUN_BLOCKS = 2 * LANES, /* the blocks that one set of vectors holds */
    RUN_PAIRS = DPI_CHACHA_BLOCK_WORDS / 2,
};

/* The low halves of the 64-bit lanes take LANES blocks from `block` on, and the high halves the
 * next LANES. `block` is a multiple of 2 * LANES, so nothing carries. */
static void set_counters(dpi_words *input, uint64_t block) {
    integers lanes = {0};
#pragma GCC unroll 8
    for (uint64_t i = 0; i < LANES; i++) {
        lanes[i] = i | (i + LANES) << 32;
    }
    input[DPI_CHACHA_COUNTER_WORD] = (dpi_words)lanes + (uint32_t)block;
    input[DPI_CHACHA_COUNTER_WORD + 1] = (dpi_words){0} + (uint32_t)(block >> 32);
}

/* Exact below 2^52. */
static inline reals to_real(integers value) {
    return (reals)(value | UINT64_C(0x433) << 52) - 0x1p52;
}

static inline reals series(reals x, const double *coefficients, int terms) {
    reals sum = (reals){0} + coefficients[terms - 1];
#pragma GCC unroll 16
    for (int i = terms - 2; i >= 0; i--) {
        sum = sum * x + coefficients[i];
    }
    return sum;
}

/* sqrt(-2 log u). With u = 2^e m and m within a factor sqrt(2) of 1, log m = 2 atanh(s) for
 * s = (m - 1) / (m + 1), and the terms left out are below 2^-55 of the sum. */
static inline reals radius_of(reals uniform) {
    static const double atanh_terms[] = {1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                         1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19};
    const uint64_t one = UINT64_C(0x3ff) << 52;
    const uint64_t root_of_half = UINT64_C(0x3fe6a09e667f3bcd);
    integers biased_exponent = ((integers)uniform + (one - root_of_half)) >> 52;
    reals m = (reals)((integers)uniform - (biased_exponent << 52) + one);
    reals s = (m - 1.0) / (m + 1.0);
    reals radius = (1023.0 - to_real(biased_exponent)) * (2 * M_LN2) -
                   4.0 * s * series(s * s, atanh_terms, 10);
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++) {
        radius[i] = sqrt(radius[i]);
    }
    return radius;
}

/* Of 128 bits, 73 give the radius, which so reaches 10.1; 52 give an angle below pi/4, where the
 * terms left out are below 2^-53 of the sum; and 3 reflect it into one of the eight octants. */
static inline reals uniform_of(const integers *word) {
    reals fraction = to_real(word[1] << 10 | (word[2] >> 3 & 0x1ff) << 1 | 1) * 0x1p-42;
    return (to_real(word[0]) + fraction) * 0x1p-32;
}

static inline void box_muller(const integers *word, reals radius, double *first, double *second) {
    static const double sine_terms[] = {
        1.0,          -1.0 / 6,        1.0 / 120,        -1.0 / 5040,
        1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000};
    static const double cosine_terms[] = {1.0,
                                          -1.0 / 2,
                                          1.0 / 24,
                                          -1.0 / 720,
                                          1.0 / 40320,
                                          -1.0 / 3628800,
                                          1.0 / 479001600,
                                          -1.0 / 87178291200,
                                          1.0 / 20922789888000};
    reals angle = (to_real(word[3] << 20 | word[2] >> 12) + 0.5) * (M_PI_4 * 0x1p-52);
    integers x = (integers)(radius * series(angle * angle, cosine_terms, 9));
    integers y = (integers)(radius * (angle * series(angle * angle, sine_terms, 8)));
    integers swap = (x ^ y) & -(word[2] >> 2 & 1);
    x ^= swap ^ word[2] << 63;
    y ^= swap ^ word[2] >> 1 << 63;
    memcpy(first, &x, sizeof x);
    memcpy(second, &y, sizeof y);
}

static inline void unpack(const dpi_words *keystream, size_t pair, integers *word) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        word[i] = (integers)keystream[pair / 2 * 4 + i] >> (32 * (pair % 2)) & UINT32_MAX;
    }
}

/* Each stage runs over all the pairs, so that their long chains of operations overlap. */
static void transform(const dpi_words *keystream, reals *radii, double *normals) {
    integers word[4];
#pragma GCC unroll 8
    for (size_t pair = 0; pair < RUN_PAIRS; pair++) {
        unpack(keystream, pair, word);
        radii[pair] = uniform_of(word);
    }
#pragma GCC unroll 8
    for (size_t pair = 0; pair < RUN_PAIRS; pair++) {
        radii[pair] = radius_of(radii[pair]);
    }
#pragma GCC unroll 8
    for (size_t pair = 0; pair < RUN_PAIRS; pair++) {
        unpack(keystream, pair, word);
        double *first = normals + pair / 2 * 2 * GROUP_BLOCKS + pair % 2 * LANES;
        box_muller(word, radii[pair], first, first + GROUP_BLOCKS);
    }
}

void DPI_KERNEL(dpi_gaussian_groups)(const dpamp_key *key, uint64_t nonce, uint64_t first_group,
                                     size_t groups, double *normals) {
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    dpi_words keystream[DPI_CHACHA_STATE_WORDS];
    reals radii[RUN_PAIRS];
    dpi_chacha_start(input, key, nonce);
    for (size_t block = 0; block < groups * GROUP_BLOCKS; block += RUN_BLOCKS) {
        size_t run = block / RUN_BLOCKS % DPI_CHACHA_RUNS;
        if (run == 0) {
            for (size_t i = 0; i < DPI_CHACHA_RUNS; i++) {
                set_counters(input + i * DPI_CHACHA_BLOCK_WORDS,
                             first_group * GROUP_BLOCKS + block + i * RUN_BLOCKS);
            }
            dpi_chacha(20, input, keystream);
        }
        transform(keystream + run * DPI_CHACHA_BLOCK_WORDS, radii,
                  normals + block / GROUP_BLOCKS * DPI_GAUSSIAN_GROUP + block % GROUP_BLOCKS);
    }
    sodium_memzero(input, sizeof input);
    sodium_memzero(keystream, sizeof keystream);
    sodium_memzero(radii, sizeof radii);
}
