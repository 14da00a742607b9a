/* The proven bounds of the exact release, beside the errors that occur. */
#include "cases.h"
#include "noise/draws.h"
#include "noise/exact_kernel.h"
#include "noise/exact_release.h"
#include "noise/noise.h"
#include "noise/tier2.h"
#include "random/stream.h"

#include <stdlib.h>

enum {
    BITS = 200,
    LONG_RUN = 300
};

/* The uniform whose first `count` words are these, and whose later bits are all 0 or all 1. */
static void set_uniform(mpfr_ptr uniform, const uint32_t *words, int count, int later_bits) {
    mpfr_set_si(uniform, later_bits, MPFR_RNDN);
    for (int i = count - 1; i >= 0; i--) {
        mpfr_add_ui(uniform, uniform, words[i], MPFR_RNDN);
        mpfr_div_2ui(uniform, uniform, 32, MPFR_RNDN);
    }
}

static double gap(mpfr_srcptr truth, double value) {
    MPFR_DECL_INIT(difference, BITS);
    mpfr_sub_d(difference, truth, value, MPFR_RNDN);
    return fabs(mpfr_get_d(difference, MPFR_RNDA));
}

static double tier2_radius(const uint32_t *words) {
    return dpi_tier2_needs_third_word(words[0])
               ? dpi_tier2_radius_near_an_end(words[0], words[1], words[2])
               : dpi_tier2_radius(words[0], words[1]);
}

static double tier2_error(const uint32_t *radial, const uint32_t *angular, int later_bits) {
    double radius = tier2_radius(radial);
    dpi_double_pair direction = dpi_tier2_direction(angular[0], angular[1]);
    MPFR_DECL_INIT(true_radius, BITS);
    MPFR_DECL_INIT(angle, BITS);
    MPFR_DECL_INIT(cosine, BITS);
    MPFR_DECL_INIT(sine, BITS);
    set_uniform(true_radius, radial, dpi_tier2_needs_third_word(radial[0]) ? 3 : 2, later_bits);
    mpfr_log(true_radius, true_radius, MPFR_RNDN);
    mpfr_mul_si(true_radius, true_radius, -2, MPFR_RNDN);
    mpfr_sqrt(true_radius, true_radius, MPFR_RNDN);
    set_uniform(sine, angular, 2, later_bits);
    mpfr_const_pi(angle, MPFR_RNDN);
    mpfr_mul(angle, angle, sine, MPFR_RNDN);
    mpfr_mul_2ui(angle, angle, 1, MPFR_RNDN);
    mpfr_sin_cos(sine, cosine, angle, MPFR_RNDN);
    mpfr_mul(cosine, cosine, true_radius, MPFR_RNDN);
    mpfr_mul(sine, sine, true_radius, MPFR_RNDN);
    ASSERT_BETWEEN(radius, 0, DPI_TIER2_SIZE);
    return fmax(gap(cosine, radius * direction.cosine), gap(sine, radius * direction.sine));
}

/* Uniforms at every distance from either end, and angles at every distance from an eighth turn. */
START_TEST(tier_2_is_within_its_bound) {
    dpamp_key key = test_key();
    dpi_stream random;
    dpi_stream_open(&random, &key, 0, 0);
    double worst = 0;
    for (uint32_t trial = 0; trial < 52 * 2 * 150; trial++) {
        uint64_t near = (dpi_stream_u64(&random) | UINT64_C(1) << 63) >> trial % 52;
        near = trial / 52 % 2 ? near : ~near;
        uint32_t radial[] = {near >> 32, (uint32_t)near, dpi_stream_u32(&random)};
        uint32_t offset = dpi_stream_u32(&random) >> dpi_stream_below(&random, 32);
        uint32_t angular[] = {dpi_stream_below(&random, 8) << 29 ^ (trial % 3 ? offset : ~offset),
                              dpi_stream_u32(&random)};
        worst = fmax(worst, tier2_error(radial, angular, (int)dpi_stream_below(&random, 2)));
    }
    ASSERT_BETWEEN(worst / DPI_TIER2_ERROR, 0.2, 1);
    ck_assert(isnan(tier2_radius((const uint32_t[]){0, (1 << 12) - 1, UINT32_MAX})));
    ck_assert(isnan(tier2_radius((const uint32_t[]){UINT32_MAX, -(1U << 12), 0})));
    mpfr_free_cache();
}
END_TEST

static dpamp_noise *exact_noise(strategy_case which, uint64_t steps) {
    dpamp_plan *plan = built_plan(builder_with(strategy_of(which), DPAMP_RELEASE_EXACT, steps));
    dpamp_noise *noise = noise_of(NULL, plan, 0, DPI_TILE, 0);
    dpamp_plan_free(plan);
    return noise;
}

/* With a grid of 2^-50, tier 3's whole number is n to 50 binary places, or to a double's 53. */
static double true_noise(const dpamp_noise *noise, uint64_t step, uint64_t coordinate) {
    dpi_tier3_task task = {&noise->source, noise->exact.gains,   step, {1, 1, 1},
                           0x1p-50,        DPI_TIER3_FIRST_WORDS};
    return dpi_tier3_cell(&task, coordinate, 0, noise->exact.tier3_rooms) * task.grid;
}

static uint64_t first_coordinate_near_an_end(const dpamp_key *key, bool is_low) {
    for (uint64_t tile = 0;; tile++) {
        uint32_t blocks[DPI_TILE_COLUMNS][DPI_TILE_ROWS];
        dpi_keystream(key, 0, tile * DPI_TILE_COLUMNS, blocks, sizeof blocks);
        for (uint64_t at = 0; at < DPI_TILE; at++) {
            uint32_t word = blocks[at % DPI_TILE_COLUMNS][dpi_radius_word(at)];
            if ((is_low ? word : ~word) < 1 << 10) {
                return tile * DPI_TILE + at;
            }
        }
    }
}

/* Only here does the third word count: in a whole tile, and among scattered coordinates. */
START_TEST(the_kernels_read_a_third_word_near_an_end) {
    dpamp_noise *noise = exact_noise(NO_CORRELATION, 1);
    const dpamp_key *key = &noise->source.key;
    uint64_t found = first_coordinate_near_an_end(key, _i);
    uint64_t coordinates[] = {3, found, found + DPI_TILE_COLUMNS};
    for (dpi_isa isa = DPI_ISA_BASELINE; isa <= dpi_best_isa(); isa++) {
        double tile[DPI_TILE];
        double scattered[3];
        DPI_DISPATCH(isa, dpi_tier2_tile)(key, 0, found / DPI_TILE, tile);
        DPI_DISPATCH(isa, dpi_tier2_scattered)(key, 0, coordinates, 3, scattered);
        for (int i = 1; i < 3; i++) {
            ck_assert(tile[coordinates[i] % DPI_TILE] == scattered[i]);
            ASSERT_BETWEEN(scattered[i] - true_noise(noise, 0, coordinates[i]), -0x1p-48, 0x1p-48);
        }
    }
    dpamp_noise_free(noise);
}
END_TEST

START_TEST(tier_1_adds_up_its_draws_within_its_bound) {
    static const strategy_case stateless[] = {NO_CORRELATION, THREE_TAPS, SIGNED_TAPS};
    static dpi_rough_tile rough;
    const uint64_t step = 9;
    dpamp_noise *noise = exact_noise(stateless[_i], step + 1);
    const dpi_noise_source *source = &noise->source;
    double worst = 0;
    int sent_up = 0;
    for (uint64_t tile = 0; tile < 1000; tile++) {
        dpi_tile_noise fine;
        source->kind->advance(source, NULL, step, (dpi_range){tile * DPI_TILE, DPI_TILE}, &fine);
        DPI_DISPATCH(tile % (dpi_best_isa() + 1), dpi_tier1_tile)
        (source, noise->exact.draws, dpi_draws_in_step(source->strategy, step),
         noise->exact.tier1_floor, step, tile, &rough);
        for (size_t at = 0; at < DPI_TILE; at++) {
            size_t row = at / DPI_TILE_COLUMNS;
            double share = fabs(rough.noise[row][at % DPI_TILE_COLUMNS] - fine.values[at]) /
                           rough.errors[row / 2][at % DPI_TILE_COLUMNS];
            sent_up += isnan(share) != 0;
            worst = fmax(worst, share);
        }
    }
    ASSERT_BETWEEN(worst, 0.2, 1);
    ASSERT_BETWEEN(sent_up, 1, 1000);
    dpamp_noise_free(noise);
}
END_TEST

/* The gain is that of the worst normals, whose signs are those of a row of C^-1. */
START_TEST(the_state_stays_within_its_bound_and_the_gain_is_the_true_one) {
    dpamp_noise *noise = exact_noise(_i, LONG_RUN);
    const dpamp_strategy *strategy = noise->source.strategy;
    double column[LONG_RUN] = {1};
    strategy->family->solve(strategy, LONG_RUN, column);
    double sizes = 0;
    dpi_tile_noise tile;
    for (uint64_t step = 0; step < LONG_RUN; step++) {
        sizes += fabs(column[step]);
        dpi_advance_tile(&noise->source, &noise->history, step, noise->history.slice, &tile);
    }
    ASSERT_BETWEEN(noise->exact.gains.normals / sizes, 1 - DPI_SMALL_RESIDUAL, 1 + 1e-12);
    for (uint64_t coordinate = 0; coordinate < DPI_TILE; coordinate += 37) {
        double error = tile.values[coordinate] - true_noise(noise, LONG_RUN - 1, coordinate);
        ASSERT_BETWEEN(fabs(error), 0, noise->exact.tier2_error);
    }
    ASSERT_BETWEEN(noise->exact.tier2_error, DPI_TIER2_ERROR * sizes, 0x1p-41);
    dpamp_noise_free(noise);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, tier_2_is_within_its_bound);
    tcase_add_loop_test(tests, the_kernels_read_a_third_word_near_an_end, 0, 2);
    tcase_add_loop_test(tests, tier_1_adds_up_its_draws_within_its_bound, 0, 3);
    tcase_add_loop_test(tests, the_state_stays_within_its_bound_and_the_gain_is_the_true_one, 0,
                        STRATEGY_CASES);
}
