/* The Box-Muller transform. Lane i of group g takes its first ten steps from block 32g + i and the
 * rest from block 32g + 16 + i. Of three words, 64 bits give a radius, 28 an angle below pi/4 and 3
 * its octant.
 *
 * With u = 2^-24, a radius r errs by under (4 + 3r) u, and by 16 u for the grain of a uniform above
 * 2^-50, where r < 8.4. A sine or cosine and its product add under 7 u r: in all under 2^-17. */
#include "account/montecarlo/normals_kernel.h"

#include "base/chacha_lanes.h"

#include <math.h>

typedef int32_t integers __attribute__((vector_size(DPI_VECTOR_BYTES)));
typedef float reals __attribute__((vector_size(DPI_VECTOR_BYTES)));
typedef double widened __attribute__((vector_size(2 * DPI_VECTOR_BYTES), aligned(8), may_alias));

enum {
    RUN_BLOCKS = DPI_VECTOR_BYTES / sizeof(float),
    GROUP_BLOCKS = 2 * DPI_LANES,
    BLOCK_PAIRS = 5
};

static inline reals to_real(dpi_words word) {
    return __builtin_convertvector(word, reals);
}

static inline reals chosen(integers mask, reals if_set, reals otherwise) {
    return (reals)(((integers)if_set & mask) | ((integers)otherwise & ~mask));
}

/* -2 log u. With u = 2^-e (1 + f) and f from -1/4 to 1/2, log(1 + f) = 2 atanh(s) for
 * s = f / (2 + f). Near 1, f comes from the complement of the bits, and so keeps its precision. */
static inline reals squared_radius(dpi_words high, dpi_words low) {
    integers is_near_one = (integers)(high & high << 1) >> 31;
    dpi_words flip = (dpi_words)is_near_one;
    reals part = (to_real(high ^ flip) + (to_real(low ^ flip) + 0.5F) * 0x1p-32F) * 0x1p-32F;
    integers exponent = ((integers)part - 0x3f400000) >> 23;
    reals mantissa = (reals)((dpi_words)part - ((dpi_words)exponent << 23));
    reals f = chosen(is_near_one, -part, mantissa - 1);
    reals s = f / (2 + f);
    reals x = s * s;
    reals atanh_ratio = 1 + x * (1.0F / 3 + x * (1.0F / 5 + x * (1.0F / 7 + x * (1.0F / 9))));
    reals halvings = __builtin_convertvector(-exponent & ~is_near_one, reals);
    return halvings * (float)(2 * M_LN2) - 4 * s * atanh_ratio;
}

static inline void box_muller(reals radius, dpi_words word, double *first, double *second) {
#pragma GCC unroll 16
    for (int i = 0; i < RUN_BLOCKS; i++) {
        radius[i] = sqrtf(radius[i]);
    }
    reals angle =
        __builtin_convertvector((integers)(word >> 3 | 1), reals) * (float)(M_PI_4 * 0x1p-29);
    reals x = angle * angle;
    reals cosine = 1 + x * (-1.0F / 2 + x * (1.0F / 24 + x * (-1.0F / 720 + x * (1.0F / 40320))));
    reals sine =
        angle +
        angle * x * (-1.0F / 6 + x * (1.0F / 120 + x * (-1.0F / 5040 + x * (1.0F / 362880))));
    integers swaps = (integers)(word << 29) >> 31;
    reals pair[] = {(reals)((dpi_words)(radius * chosen(swaps, sine, cosine)) ^ word << 31),
                    (reals)((dpi_words)(radius * chosen(swaps, cosine, sine)) ^ word >> 1 << 31)};
    *(widened *)first = __builtin_convertvector(pair[0], widened);
    *(widened *)second = __builtin_convertvector(pair[1], widened);
}

/* Each stage runs over all the pairs, so that their long chains of operations overlap. */
static inline void transform(const dpi_words *keystream, dpi_lanes *normals, uint64_t lane) {
    reals radii[BLOCK_PAIRS];
#pragma GCC unroll 5
    for (size_t pair = 0; pair < BLOCK_PAIRS; pair++) {
        radii[pair] = squared_radius(keystream[3 * pair], keystream[3 * pair + 1]);
    }
#pragma GCC unroll 5
    for (size_t pair = 0; pair < BLOCK_PAIRS; pair++) {
        box_muller(radii[pair], keystream[3 * pair + 2], normals[2 * pair].at + lane,
                   normals[2 * pair + 1].at + lane);
    }
}

/* `block` is a multiple of RUN_BLOCKS, so nothing carries. */
static inline void set_counters(dpi_words *input, uint64_t block) {
    dpi_words lanes = {0};
#pragma GCC unroll 16
    for (uint32_t i = 0; i < RUN_BLOCKS; i++) {
        lanes[i] = i;
    }
    input[DPI_CHACHA_COUNTER_WORD] = lanes + (uint32_t)block;
    input[DPI_CHACHA_COUNTER_WORD + 1] = (dpi_words){0} + (uint32_t)(block >> 32);
}

void DPI_KERNEL(dpi_sample_normals)(const dpamp_key *key, uint64_t nonce, uint64_t first_group,
                                    uint64_t groups, dpi_lanes *normals) {
    dpi_words input[DPI_CHACHA_STATE_WORDS];
    dpi_words keystream[DPI_CHACHA_STATE_WORDS];
    dpi_chacha_start(input, key, nonce);
    for (uint64_t block = 0; block < groups * GROUP_BLOCKS; block += RUN_BLOCKS) {
        uint64_t run = block / RUN_BLOCKS % DPI_CHACHA_RUNS;
        if (run == 0) {
            for (uint64_t i = 0; i < DPI_CHACHA_RUNS; i++) {
                set_counters(input + i * DPI_CHACHA_BLOCK_WORDS,
                             first_group * GROUP_BLOCKS + block + i * RUN_BLOCKS);
            }
            dpi_chacha(8, input, keystream);
        }
        transform(keystream + run * DPI_CHACHA_BLOCK_WORDS,
                  normals + block / DPI_LANES * 2 * BLOCK_PAIRS, block % DPI_LANES);
    }
}
