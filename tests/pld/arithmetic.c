#include "pld/convolve_kernel.h"
#include "pld/elementary.h"
#include "pld/loss_sum.h"
#include "support/guarantees.h"

static double units_off(double value, long double truth) {
    return (double)fabsl(value / truth - 1) / DPI_ROUND_OFF;
}

START_TEST(the_fast_functions_keep_their_stated_error) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double x = (i % 2 ? 1 : -1) * next_log_uniform(&seed, 1e-9, 30);
        ASSERT_BETWEEN(units_off(dpi_expm1(x), expm1l(x)), 0, 4);
        if (x > -1) {
            ASSERT_BETWEEN(units_off(dpi_log1p(x), log1pl(x)), 0, 4);
        }
        double rate = ldexp(1, -1 - i % 40);
        ASSERT_BETWEEN(units_off(dpi_dilute(x, rate, 1 - rate), log1pl(rate * expm1l(x))), 0, 12);
    }
    ck_assert_double_eq_tol(dpi_dilute(1e6, 0.5, 0.5), 1e6 - M_LN2, 1e-9);
}
END_TEST

/* Small whole numbers, so that every order of summation is exact. */
static void fill(double *values, int count, uint64_t *seed) {
    for (int i = 0; i < count; i++) {
        values[i] = floor(10 * next_uniform(seed));
    }
}

START_TEST(every_kernel_gives_the_plain_sums) {
    enum {
        ROOM = 160
    };
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        int64_t length = 1 + (int64_t)(DPI_FILTER_TAPS * next_uniform(&seed));
        int64_t count = (int64_t)(100 * next_uniform(&seed));
        double padded[ROOM];
        double taps[2 * DPI_FILTER_TAPS];
        double gains[ROOM];
        double before[3][ROOM];
        double sums[3][ROOM];
        fill(padded, ROOM, &seed);
        fill(taps, COUNT_OF(taps), &seed);
        fill(gains, ROOM, &seed);
        for (int k = 0; k < 3; k++) {
            uint64_t same = seed;
            fill(before[k], ROOM, &same);
            fill(sums[k], ROOM, &seed);
        }
        const double *values = padded + DPI_FILTER_TAPS;
        DPI_DISPATCH((dpi_isa)_i, dpi_convolve)(values, taps, length, count, sums[2]);
        DPI_DISPATCH((dpi_isa)_i, dpi_convolve_pair)
        (values, taps, length, gains, count, (double *const[]){sums[0], sums[1]});
        for (int64_t i = 0; i < count; i++) {
            for (int64_t k = 0; k < length; k++) {
                before[0][i] += gains[i] * taps[2 * k] * values[i - k];
                before[1][i] += gains[i] * taps[2 * k + 1] * values[i - k];
                before[2][i] += taps[k] * values[i - k];
            }
        }
        for (int i = 0; i < 3 * ROOM; i++) {
            ASSERT_BETWEEN(sums[i / ROOM][i % ROOM] - before[i / ROOM][i % ROOM], 0, 0);
        }
    }
}
END_TEST

START_TEST(every_kernel_gives_the_cumulant) {
    uint64_t seed = 3;
    double masses[200];
    const dpamp_context context = {.isa = (dpi_isa)_i};
    dpi_meter meter = dpi_meter_start(&context, 0);
    for (int64_t count = 1; count <= COUNT_OF(masses); count++) {
        double tilt = 40 * next_uniform(&seed) - 20;
        dpi_term term = {masses, -count / 3, count, 1};
        long double moment = 0;
        for (int64_t i = 0; i < count; i++) {
            masses[i] = next_uniform(&seed);
            moment += masses[i] * expl(tilt * (long double)(term.first + i) / 128);
        }
        dpi_loss_sum sum = {.meter = &meter, .step = 1.0 / 128, .count = 1, .terms = &term};
        ASSERT_BETWEEN((double)(dpi_cumulant(&sum, tilt) - logl(moment)), 0, 1e-12);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_kernel_gives_the_cumulant, 0, (int)dpi_best_isa() + 1);
    tcase_add_test(tests, the_fast_functions_keep_their_stated_error);
    tcase_add_loop_test(tests, every_kernel_gives_the_plain_sums, 0, (int)dpi_best_isa() + 1);
}
