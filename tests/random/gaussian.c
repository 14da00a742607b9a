#include "random/gaussian.h"
#include "random/stream.h"
#include "support/test.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLES = 1 << 20,
    BINS = 256
};

static double normals[SAMPLES];

static dpamp_key key_of(uint64_t seed) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(seed, &key));
    return key;
}

static void fill(uint64_t seed, uint64_t nonce, double *output, size_t count) {
    dpamp_key key = key_of(seed);
    dpi_gaussian_fill(dpi_best_isa(), &key, nonce, 0, count, output);
}

/* One normal, from libsodium's keystream and the C library's functions. */
static double scalar_normal(const dpamp_key *key, uint64_t nonce, uint64_t index) {
    uint32_t block[16];
    dpi_keystream(key, nonce, index / 128 * 16 + index % 16, block, sizeof block);
    uint32_t word[4];
    for (uint64_t i = 0; i < 4; i++) {
        word[i] = le32toh(block[index % 128 / 32 * 4 + i]);
    }
    double uniform = ldexp(word[0], -32) + ldexp(512.0 * word[1] + word[2] / 8 % 512 + 0.5, -73);
    long double angle = atanl(1) * ldexpl(ldexpl(word[3], 20) + (word[2] >> 12) + 0.5L, -52);
    uint64_t second = index % 32 / 16;
    long double factor = second == word[2] / 4 % 2 ? cosl(angle) : sinl(angle);
    return (double)((word[2] >> second & 1 ? -1 : 1) * sqrtl(-2 * logl(uniform)) * factor);
}

/* The last start crosses block 2^32, where the counter carries. */
static const uint64_t starts[] = {0, 77, (UINT64_C(1) << 35) - 1000};

START_TEST(every_kernel_matches_the_scalar_formula) {
    dpamp_key key = key_of(1);
    const uint64_t nonce = UINT64_C(0x123456789a);
    for (dpi_isa isa = DPI_ISA_BASELINE; isa <= dpi_best_isa(); isa++) {
        dpi_gaussian_fill(isa, &key, nonce, starts[_i], 20000, normals);
        for (uint64_t i = 0; i < 20000; i++) {
            ASSERT_BETWEEN(normals[i] / scalar_normal(&key, nonce, starts[_i] + i), 1 - 1e-15,
                           1 + 1e-15);
        }
    }
}
END_TEST

START_TEST(bits_do_not_depend_on_kernel_or_cuts) {
    dpamp_key key = key_of(2);
    dpi_gaussian_fill(DPI_ISA_BASELINE, &key, 3, 0, 100000, normals);
    dpi_stream sizes;
    dpi_stream_open(&sizes, &key, 0, 0);
    for (dpi_isa isa = DPI_ISA_BASELINE; isa <= dpi_best_isa(); isa++) {
        for (size_t first = 0, count = 0; first < 99000; first += count) {
            double piece[1001];
            count = dpi_stream_below(&sizes, 1000);
            piece[count] = 42;
            dpi_gaussian_fill(isa, &key, 3, first, count, piece);
            ck_assert_mem_eq(piece, normals + first, count * sizeof *piece);
            ck_assert(piece[count] == 42);
        }
    }
}
END_TEST

/* A change here would make saved runs resume with other noise. */
START_TEST(bits_never_change) {
    dpamp_key key = key_of(2024);
    for (dpi_isa isa = DPI_ISA_BASELINE; isa <= dpi_best_isa(); isa++) {
        dpi_gaussian_fill(isa, &key, 5, 0, SAMPLES, normals);
        uint64_t digest = 0;
        for (size_t i = 0; i < SAMPLES; i++) {
            uint64_t bits = 0;
            memcpy(&bits, &normals[i], sizeof bits);
            digest = digest * 1000003 + bits;
        }
        ck_assert(normals[0] == 0x1.85c1a43c7367fp+0);
        ck_assert(normals[16] == 0x1.ea0bd7aa6dec3p-1);
        ck_assert(normals[SAMPLES - 1] == -0x1.0292eb3156e63p-4);
        ck_assert_uint_eq(digest, UINT64_C(0x44364bd9a31c51c3));
    }
}
END_TEST

static double upper_tail(double x) {
    return erfc(x / M_SQRT2) / 2;
}

/* Pearson's statistic, in standard deviations, for pairs `stride` apart on a grid of equally
 * likely cells, `columns` of them for the second of the pair. */
static double misfit(const double *first, const double *second, size_t stride, int columns) {
    double counts[BINS] = {0};
    int rows = BINS / columns;
    size_t pairs = SAMPLES / 2 / stride;
    for (size_t i = 0; i < pairs * stride; i += stride) {
        counts[(int)(upper_tail(first[i]) * rows) * columns +
               (int)(upper_tail(second[i]) * columns)]++;
    }
    double expected = (double)pairs / BINS;
    double statistic = 0;
    for (int i = 0; i < BINS; i++) {
        statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
    }
    return (statistic - (BINS - 1)) / sqrt(2.0 * (BINS - 1));
}

START_TEST(the_law_is_standard_normal) {
    fill(3, 0, normals, SAMPLES);
    ASSERT_BETWEEN(misfit(normals, normals, 1, 1), -4, 4);
    for (size_t i = 0; i < SAMPLES; i++) {
        normals[i] *= 0.98;
    }
    ASSERT_BETWEEN(misfit(normals, normals, 1, 1), 4, INFINITY);
}
END_TEST

/* Neighbours in a lane, the two halves of a Box-Muller pair, one block's pairs, and two groups. */
static const size_t lags[] = {1, 16, 32, 128};

START_TEST(normals_are_independent_along_the_index) {
    size_t lag = lags[_i];
    size_t stride = lag == 1 ? 2 : 3;
    fill(4, 0, normals, SAMPLES);
    ASSERT_BETWEEN(misfit(normals, normals + lag, stride, 16), -4, 4);
    for (size_t i = 0; i < SAMPLES / 2; i += stride) {
        normals[i + lag] = cos(0.05) * normals[i + lag] + sin(0.05) * normals[i];
    }
    ASSERT_BETWEEN(misfit(normals, normals + lag, stride, 16), 4, INFINITY);
}
END_TEST

static const uint64_t other_streams[][2] = {{5, 1}, {5, UINT64_C(1) << 32}, {6, 0}};

START_TEST(nonces_and_keys_are_independent) {
    double *other = normals + SAMPLES / 2;
    fill(5, 0, normals, SAMPLES / 2);
    fill(other_streams[_i][0], other_streams[_i][1], other, SAMPLES / 2);
    ASSERT_BETWEEN(misfit(normals, other, 1, 16), -4, 4);
}
END_TEST

/* The worst gap, in standard deviations, between the counts beyond 3, 4, 4.5 and 5 and their means.
 * The last mean is 38. */
static double tail_misfit(double largest) {
    static const double thresholds[] = {3, 4, 4.5, 5};
    double counts[COUNT_OF(thresholds)] = {0};
    for (uint64_t nonce = 0; nonce < 64; nonce++) {
        fill(7, nonce, normals, SAMPLES);
        for (size_t i = 0; i < SAMPLES; i++) {
            double size = fabs(normals[i]) < largest ? fabs(normals[i]) : largest;
            for (int t = 0; t < COUNT_OF(thresholds) && size > thresholds[t]; t++) {
                counts[t]++;
            }
        }
    }
    double worst = 0;
    for (int t = 0; t < COUNT_OF(thresholds); t++) {
        double expected = 64.0 * SAMPLES * 2 * upper_tail(thresholds[t]);
        worst = fmax(worst, fabs(counts[t] - expected) / sqrt(expected));
    }
    return worst;
}

/* The planted fault is the largest radius of a 16-bit uniform. */
START_TEST(the_tails_have_their_mass) {
    ASSERT_BETWEEN(tail_misfit(INFINITY), 0, 4);
    ASSERT_BETWEEN(tail_misfit(sqrt(-2 * log(0x1p-17))), 4, INFINITY);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_kernel_matches_the_scalar_formula, 0, COUNT_OF(starts));
    tcase_add_test(tests, bits_do_not_depend_on_kernel_or_cuts);
    tcase_add_test(tests, bits_never_change);
    tcase_add_test(tests, the_law_is_standard_normal);
    tcase_add_loop_test(tests, normals_are_independent_along_the_index, 0, COUNT_OF(lags));
    tcase_add_loop_test(tests, nonces_and_keys_are_independent, 0, COUNT_OF(other_streams));
    tcase_add_test(tests, the_tails_have_their_mass);
}
