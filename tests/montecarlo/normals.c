#include "montecarlo/normals_kernel.h"
#include "support/frequencies.h"
#include "support/guarantees.h"
#include "support/test.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

enum {
    GROUPS = 4000,
    STEPS = GROUPS * DPI_NORMALS_GROUP
};

static dpi_single_lanes normals[STEPS];

static uint32_t rotate(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

/* One block, written from Bernstein's description. */
static void chacha_block(int rounds, const dpamp_key *key, uint64_t nonce, uint64_t block,
                         uint32_t *words) {
    uint32_t start[16];
    memcpy(start, "expand 32-byte k", 4 * sizeof *start);
    memcpy(start + 4, key->bytes, sizeof key->bytes);
    memcpy(start + 12, (const uint64_t[]){block, nonce}, 4 * sizeof *start);
    memcpy(words, start, sizeof start);
    for (int quarter = 0; quarter < 4 * rounds; quarter++) {
        uint32_t *row[4];
        for (int k = 0; k < 4; k++) {
            row[k] = &words[4 * k + (quarter + k * (quarter / 4 % 2)) % 4];
        }
        for (int k = 0; k < 4; k++) {
            uint32_t *sum = row[k % 2 ? 2 : 0];
            uint32_t *mixed = row[k % 2 ? 1 : 3];
            *sum += *row[k % 2 ? 3 : 1];
            *mixed = rotate(*mixed ^ *sum, (const int[]){16, 12, 8, 7}[k]);
        }
    }
    for (int i = 0; i < 16; i++) {
        words[i] += start[i];
    }
}

/* 0 in the middle; or -1 or 1 at the end where the uniform is near 0 or near 1. */
static int end_of(uint32_t word) {
    return (word >> 19 == 0x1fff) - (word >> 19 == 0);
}

/* `unseen` stands for the bits of an exact uniform that the generator does not draw. */
static double exact_radius(const uint32_t *words, const uint32_t *fresh, double unseen) {
    double gap = ldexp(fresh[0] + ldexp((fresh[1] >> 12) + unseen, -20), -45);
    double uniform = ldexp((words[0] >> 1) + unseen, -31);
    int end = end_of(words[0]);
    return sqrt(-2 * (end > 0 ? log1p(-gap) : log(end < 0 ? gap : uniform)));
}

static double exact_side(const uint32_t *words, bool is_second) {
    double angle = ldexp((int32_t)words[1] + 0.5, -32) * acos(-1);
    return (words[0] & 1 ? -1 : 1) * (is_second ? sin(angle) : cos(angle));
}

START_TEST(the_reference_block_is_libsodiums_at_twenty_rounds) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    uint32_t words[16];
    uint8_t expected[sizeof words];
    chacha_block(20, &key, 5, 0, words);
    crypto_stream_chacha20(expected, sizeof expected, (const uint8_t[8]){5}, key.bytes);
    ck_assert_mem_eq(words, expected, sizeof words);
}
END_TEST

START_TEST(each_normal_is_within_the_charged_error) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(2, &key));
    const uint64_t first_group = (UINT64_C(1) << 27) - 100; /* the counter carries within the run */
    const uint64_t groups = 500;
    DPI_DISPATCH((dpi_isa)_i, dpi_sample_normals)(&key, 7, first_group, groups, normals);
    int ends[3] = {0};
    double worst = 0;
    for (uint64_t block = 0; block < 32 * groups; block++) {
        uint32_t words[16];
        uint32_t fresh[16];
        chacha_block(8, &key, 7, 32 * first_group + block, words);
        chacha_block(8, &key, 7, 32 * first_group + block + (UINT64_C(1) << 63), fresh);
        for (uint64_t k = 0; k < 16; k++) {
            const uint64_t pair = k / 2 * 2;
            double radius = exact_radius(words + pair, fresh + pair, (double)(block % 2));
            double error = normals[block / 16 * 16 + k].at[block % 16] -
                           radius * exact_side(words + pair, k % 2);
            /* The bound at this radius: few draws reach the radius that the charge allows for. */
            worst = fmax(worst, fabs(error) / ((34 + 10 * radius) * 0x1p-24));
            ends[1 + end_of(words[pair])]++;
        }
    }
    ASSERT_BETWEEN(worst, 0.1, 1);
    ck_assert(ends[0] > 0 && ends[2] > 0);
}
END_TEST

static bool fits_normal_law(double scale) {
    enum {
        CELLS = 100
    };
    double counts[CELLS] = {0};
    double weights[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        double from = (cell - CELLS / 2.0) / 8;
        weights[cell] = (double)(normal_tail(from) - normal_tail(from + 0.125));
    }
    for (int i = 0; i < STEPS * DPI_LANES; i++) {
        counts[(int)(8 * scale * normals[i / DPI_LANES].at[i % DPI_LANES] + CELLS / 2.0)]++;
    }
    return frequencies_fit(counts, weights, CELLS);
}

START_TEST(the_law_is_standard_normal) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(3, &key));
    DPI_DISPATCH(dpi_best_isa(), dpi_sample_normals)(&key, 0, 0, GROUPS, normals);
    ck_assert(fits_normal_law(1));
    ck_assert(!fits_normal_law(0.99));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_reference_block_is_libsodiums_at_twenty_rounds);
    tcase_add_loop_test(tests, each_normal_is_within_the_charged_error, 0, (int)dpi_best_isa() + 1);
    tcase_add_test(tests, the_law_is_standard_normal);
}
