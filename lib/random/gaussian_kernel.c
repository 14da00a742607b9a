/* The Box-Muller transform of ChaCha20's keystream.
 *
 * Group g uses blocks 16g to 16g + 15. Words 4j to 4j + 3 of its block i give its normals 32j + i
 * and 32j + 16 + i. That order lets each vector lane run one block, with no transposition.
 * Reading the same keystream from libsodium would take longer than all of this.
 *
 * The logarithm, sine and cosine are series in +, *, / and sqrt alone, which IEEE 754 fixes to the
 * bit. A mathematics library promises no such thing from one release to the next. */
#include "random/gaussian_kernel.h"

#include "random/chacha_lanes.h"
#include "random/gaussian_series.h"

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

/* Each stage runs over all the pairs, so that their long chains of operations overlap. */
#define EACH_PAIR _Pragma("GCC unroll 8") for (size_t pair = 0; pair < RUN_PAIRS; pair++)

/* What passes between the stages. It is as secret as the noise. */
typedef struct stages {
    reals radii[RUN_PAIRS];
    reals arguments[RUN_PAIRS];
    reals squares[RUN_PAIRS];
    reals odd_sums[RUN_PAIRS];
    reals even_sums[RUN_PAIRS];
} stages;

static inline void series(const reals *x, const double *coefficients, int terms, reals *sums) {
    reals held[RUN_PAIRS];
    EACH_PAIR {
        held[pair] = x[pair] * coefficients[terms - 1] + coefficients[terms - 2];
    }
#pragma GCC unroll 1
    for (int i = terms - 3; i >= 0; i--) {
        EACH_PAIR {
            held[pair] = held[pair] * x[pair] + coefficients[i];
        }
    }
    EACH_PAIR {
        sums[pair] = held[pair];
    }
}

/* Of 128 bits, 73 give the radius, which so reaches 10.1; 52 give an angle below pi/4; and 3
 * reflect it into one of the eight octants. */
static inline integers word_of(const dpi_words *keystream, size_t pair, size_t index) {
    return (integers)keystream[pair / 2 * 4 + index] >> (32 * (pair % 2)) & UINT32_MAX;
}

static inline reals uniform_of(const dpi_words *keystream, size_t pair) {
    integers low_bits =
        word_of(keystream, pair, 1) << 10 | (word_of(keystream, pair, 2) >> 3 & 0x1ff) << 1 | 1;
    return (to_real(word_of(keystream, pair, 0)) + to_real(low_bits) * 0x1p-42) * 0x1p-32;
}

/* sqrt(-2 log u). With u = 2^e m and m within a factor sqrt(2) of 1, log m = 2 atanh(s) for
 * s = (m - 1) / (m + 1), and the terms left out are below 2^-55 of the sum. */
static inline void find_radii(const dpi_words *keystream, stages *work) {
    static const double atanh_terms[] = {DPI_ATANH_TERMS};
    const uint64_t one = UINT64_C(0x3ff) << 52;
    EACH_PAIR {
        integers uniform = (integers)uniform_of(keystream, pair);
        integers biased_exponent = (uniform + (one - DPI_ROOT_OF_HALF_BITS)) >> 52;
        reals m = (reals)(uniform - (biased_exponent << 52) + one);
        reals s = (m - 1.0) / (m + 1.0);
        work->radii[pair] = (1023.0 - to_real(biased_exponent)) * (2 * M_LN2);
        work->arguments[pair] = s;
        work->squares[pair] = s * s;
    }
    series(work->squares, atanh_terms, 10, work->odd_sums);
    EACH_PAIR {
        reals radius = work->radii[pair] - 4.0 * work->arguments[pair] * work->odd_sums[pair];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) {
            radius[i] = sqrt(radius[i]);
        }
        work->radii[pair] = radius;
    }
}

/* The terms left out are below 2^-53 of each sum. */
static inline void find_directions(const dpi_words *keystream, stages *work) {
    static const double sine_terms[] = {DPI_SINE_TERMS};
    static const double cosine_terms[] = {DPI_COSINE_TERMS};
    EACH_PAIR {
        integers bits = word_of(keystream, pair, 3) << 20 | word_of(keystream, pair, 2) >> 12;
        reals angle = (to_real(bits) + 0.5) * (M_PI_4 * 0x1p-52);
        work->arguments[pair] = angle;
        work->squares[pair] = angle * angle;
    }
    series(work->squares, sine_terms, 8, work->odd_sums);
    series(work->squares, cosine_terms, 9, work->even_sums);
}

static void transform(const dpi_words *keystream, stages *work, double *normals) {
    find_radii(keystream, work);
    find_directions(keystream, work);
    EACH_PAIR {
        integers octant = word_of(keystream, pair, 2);
        integers x = (integers)(work->radii[pair] * work->even_sums[pair]);
        integers y = (integers)(work->radii[pair] * (work->arguments[pair] * work->odd_sums[pair]));
        integers swap = (x ^ y) & -(octant >> 2 & 1);
        x ^= swap ^ octant << 63;
        y ^= swap ^ octant >> 1 << 63;
        double *first = normals + pair / 2 * 2 * GROUP_BLOCKS + pair % 2 * LANES;
        memcpy(first, &x, sizeof x);
        memcpy(first + GROUP_BLOCKS, &y, sizeof y);
    }
}

void DPI_KERNEL(dpi_gaussian_groups)(const dpamp_key *key, uint64_t nonce, uint64_t first_group,
                                     size_t groups, double *normals) {
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    dpi_words keystream[DPI_CHACHA_STATE_WORDS];
    stages work;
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
        transform(keystream + run * DPI_CHACHA_BLOCK_WORDS, &work,
                  normals + block / GROUP_BLOCKS * DPI_GAUSSIAN_GROUP + block % GROUP_BLOCKS);
    }
    sodium_memzero(input, sizeof input);
    sodium_memzero(keystream, sizeof keystream);
    sodium_memzero(&work, sizeof work);
}
