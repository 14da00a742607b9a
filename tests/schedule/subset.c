#include "schedule/subset.h"
#include "support/frequencies.h"
#include "support/test.h"

static dpamp_key key;
static dpi_stream stream;

static void open_stream(void) {
    ASSERT_OK(dpi_key_from_seed(5, &key));
    dpi_stream_open(&stream, &key, 0, 0);
}

/* The planted fault: on a tie it takes the next number. */
static void draw_nudged(dpi_stream *source, uint32_t n, uint32_t k, uint32_t *sorted) {
    (void)k;
    uint32_t one = dpi_stream_below(source, n);
    uint32_t other = dpi_stream_below(source, n);
    other = other == one ? (one + 1) % n : other;
    sorted[0] = one < other ? one : other;
    sorted[1] = one < other ? other : one;
}

static bool is_uniform(void (*draw)(dpi_stream *, uint32_t, uint32_t, uint32_t *), uint32_t n,
                       uint32_t k) {
    static double counts[1 << 17];
    static double weights[1 << 17];
    for (uint32_t set = 0; set < 1U << n; set++) {
        counts[set] = 0;
        weights[set] = __builtin_popcount(set) == (int)k;
    }
    for (int i = 0; i < 40000; i++) {
        uint32_t sorted[17];
        draw(&stream, n, k, sorted);
        uint32_t set = 0;
        for (uint32_t j = 0; j < k; j++) {
            set |= 1U << sorted[j];
        }
        counts[set]++;
    }
    return frequencies_fit(counts, weights, 1U << n);
}

START_TEST(every_small_subset_is_equally_likely) {
    const uint32_t cases[][2] = {{1, 1}, {5, 0}, {7, 1}, {17, 2}, {9, 4}, {10, 9}, {6, 6}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(is_uniform(dpi_draw_subset, cases[i][0], cases[i][1]));
    }
    ck_assert(!is_uniform(draw_nudged, 17, 2));
}
END_TEST

static const uint32_t large[][2] = {{4096, 32}, {4097, 32},   {4097, 33},        {2000, 655},
                                    {5000, 7},  {9001, 9000}, {UINT32_MAX, 300}, {100000, 1000}};

/* The number chosen from the lowest third is hypergeometric. */
START_TEST(large_subsets_are_sorted_and_hypergeometric) {
    uint32_t n = large[_i][0];
    uint32_t k = large[_i][1];
    uint32_t third = n / 3;
    static uint32_t sorted[9000];
    static double counts[9001];
    static double weights[9001];
    uint32_t least = k > n - third ? k - (n - third) : 0;
    for (uint32_t j = 0; j <= k; j++) {
        counts[j] = 0;
        weights[j] = j < least ? 0 : 1e-200;
        if (j > least) {
            weights[j] = j > third ? 0
                                   : weights[j - 1] * (third - j + 1.0) * (k - j + 1.0) /
                                         (j * ((double)n - third - k + j));
        }
    }
    uint32_t disorder = 0;
    for (uint32_t i = 0; i < 2000000 / (k + 100); i++) {
        dpi_draw_subset(&stream, n, k, sorted);
        uint32_t low = 0;
        for (uint32_t j = 0; j < k; j++) {
            disorder += sorted[j] >= (j + 1 < k ? sorted[j + 1] : n);
            low += sorted[j] < third;
        }
        counts[low]++;
    }
    ck_assert_uint_eq(disorder, 0);
    ck_assert(frequencies_fit(counts, weights, k + 1));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, open_stream, NULL);
    tcase_add_test(tests, every_small_subset_is_equally_likely);
    tcase_add_loop_test(tests, large_subsets_are_sorted_and_hypergeometric, 0, COUNT_OF(large));
}
