#include "padding/count_law.h"
#include "support/frequencies.h"
#include "support/test.h"

#include <math.h>

/* A shape of 0 stands for the Poisson law. */
static dpi_count_law law_of(double mean, double shape) {
    return (dpi_count_law){shape > 0 ? DPAMP_DUMMIES_NEGATIVE_BINOMIAL : DPAMP_DUMMIES_POISSON,
                           mean, shape};
}

/* Mean, shape, count and log mass, from mpmath at 60 digits. */
static const double known[][4] = {
    {1e-06, 0, 3, -43.2382921431208774},
    {16, 0, 0, -16.0},
    {16, 0, 15, -2.310440550244173},
    {30000, 0, 36000, -569.740622539105155},
    {1e+09, 0, 1000000000, -11.2805714517612117},
    {1e+09, 0, 1001100000, -616.059409744016276},
    {8, 3, 0, -3.89784895239078256},
    {8, 3, 1, -3.11769039484120748},
    {8, 3, 2000, -626.29515407556106},
    {1e+09, 3, 7, -55.2904417363787943},
    {1e+09, 3, 200000000000, -607.523940527390956},
    {1e+09, 1e+09, 998500000, -574.548263835274714},
    {5, 0.001, 40, -10.6088985927443796},
    {20, 1e+09, 33, -6.19530192229981642},
    {0.001, 1e-09, 1, -20.7232668507614227},
};

START_TEST(log_masses_and_ratios_match_high_precision) {
    dpi_count_law law = law_of(known[_i][0], known[_i][1]);
    uint64_t count = (uint64_t)known[_i][2];
    ASSERT_BETWEEN(dpi_count_law_log_mass(&law, count) - known[_i][3], -1e-12, 1e-12);
    double log_ratio = known[_i][3] - dpi_count_law_log_mass(&law, count + 1);
    ASSERT_BETWEEN(log(dpi_count_law_ratio(&law, count + 1)) - log_ratio, -2e-12, 2e-12);
    ck_assert_double_eq(dpi_count_law_ratio(&law, 0), 0);
}
END_TEST

enum {
    CELLS = 400
};

/* Whether sums of `parties` draws from `drawn` follow `law`. A wide law's cells hold many counts,
 * and take their mass from a few of them. */
static bool sums_follow(dpi_count_law drawn, int parties, dpi_count_law law) {
    double deviation = sqrt(law.mean * (1 + (law.shape > 0 ? law.mean / law.shape : 0)));
    double first = floor(fmax(0, law.mean - 7 * deviation));
    double width = ceil(16 * deviation / CELLS);
    int probes = (int)fmin(width, 64);
    double counts[CELLS + 1] = {0};
    double weights[CELLS + 1] = {[CELLS] = 1};
    for (int cell = 0; cell < CELLS; cell++) {
        for (int i = 0; i < probes; i++) {
            uint64_t count = (uint64_t)(first + width * (cell + (i + 0.5) / probes));
            weights[cell] += exp(dpi_count_law_log_mass(&law, count)) * width / probes;
        }
        weights[CELLS] = fmax(0, weights[CELLS] - weights[cell]);
    }
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(8, &key));
    dpi_count_streams streams;
    dpi_stream_open(&streams.leading, &key, 0, 0);
    dpi_stream_open(&streams.later, &key, 1, 0);
    for (int i = 0; i < 100000 / parties; i++) {
        double sum = 0;
        for (int party = 0; party < parties; party++) {
            sum += (double)dpi_count_law_draw(&drawn, &streams);
        }
        counts[(int)fmin(CELLS, fmax(0, sum - first) / width)]++;
    }
    return frequencies_fit(counts, weights, CELLS + 1);
}

static const double laws[][2] = {{0.01, 0}, {1, 0},   {7.5, 0},  {300, 0},   {1e9, 0},
                                 {8, 3},    {1e9, 3}, {2, 0.01}, {1e9, 1e9}, {40, 1}};

START_TEST(draws_follow_the_law) {
    dpi_count_law law = law_of(laws[_i][0], laws[_i][1]);
    ck_assert(sums_follow(law, 1, law));
}
END_TEST

START_TEST(shares_sum_to_the_whole_law) {
    const dpi_count_law wholes[] = {law_of(8, 3), law_of(8, 0)};
    ck_assert(sums_follow(dpi_count_law_share(&wholes[_i], 50), 50, wholes[_i]));
}
END_TEST

START_TEST(planted_faults_are_seen) {
    ck_assert(!sums_follow(law_of(7.6, 0), 1, law_of(7.5, 0)));
    ck_assert(!sums_follow(law_of(8.0 / 50, 3), 50, law_of(8, 3)));
}
END_TEST

static void plant(dpi_stream *stream, const uint64_t *words, size_t count) {
    stream->used = DPI_STREAM_WORDS - 2 * count;
    for (size_t i = 0; i < count; i++) {
        stream->words[stream->used + 2 * i] = (uint32_t)words[i];
        stream->words[stream->used + 2 * i + 1] = (uint32_t)(words[i] >> 32);
    }
}

/* A first try in the tail of Poisson(100), above the mode, with the uniforms `place` and `test`.
 * The second is below 2^-52, so all of its leading bits are zeros. */
static uint64_t planted_count(double place, double test) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(8, &key));
    dpi_count_streams streams;
    dpi_stream_open(&streams.leading, &key, 0, 0);
    dpi_stream_open(&streams.later, &key, 1, 0);
    plant(&streams.leading, (uint64_t[]){UINT64_MAX, (uint64_t)(place * 0x1p64), 1, 0}, 4);
    uint64_t later[12] = {0};
    size_t count = 1;
    test *= 0x1p104;
    while (test < 1) {
        test *= 0x1p52;
        count++;
    }
    later[count++] = (uint64_t)test << 12;
    later[count++] = (uint64_t)((test - floor(test)) * 0x1p64);
    plant(&streams.later, later, count);
    dpi_count_law law = law_of(100, 0);
    return dpi_count_law_draw(&law, &streams);
}

/* With 53 bits to a uniform, no count above 201 could be drawn. The hat is p U at a distance of
 * (1 + p / 2 - log U) / p from the mode, so a count is kept with the chance D(count) / (p U). */
START_TEST(rare_counts_are_drawn_with_their_own_chance) {
    const double count = (const double[]){210, 260, 400}[_i];
    double peak = exp(100 * log(100) - 100 - lgamma(101));
    double place = exp(1 + peak / 2 - (count - 100) * peak);
    double chance = exp(count * log(100) - 100 - lgamma(count + 1)) / (peak * place);
    ck_assert_double_lt(chance, 0x1p-53);
    ck_assert_uint_eq(planted_count(place, chance * (1 - 1e-9)), (uint64_t)count);
    ck_assert_uint_lt(planted_count(place, chance * (1 + 1e-9)), 200);
}
END_TEST

START_TEST(bad_laws_are_refused_by_name) {
    const dpi_count_law bad[] = {law_of(NAN, 3), law_of(0, 0), law_of(8, INFINITY), {7, 8, 3}};
    const char *names[] = {"dummies", "dummies", "dummy_shape", "dummy_law"};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        ASSERT_FAILS(dpi_count_law_check(&bad[i]), DPAMP_INVALID, names[i]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, log_masses_and_ratios_match_high_precision, 0, COUNT_OF(known));
    tcase_add_loop_test(tests, draws_follow_the_law, 0, COUNT_OF(laws));
    tcase_add_loop_test(tests, shares_sum_to_the_whole_law, 0, 2);
    tcase_add_loop_test(tests, rare_counts_are_drawn_with_their_own_chance, 0, 3);
    tcase_add_test(tests, planted_faults_are_seen);
    tcase_add_test(tests, bad_laws_are_refused_by_name);
}
