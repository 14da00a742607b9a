/* What the server gets: the sum of the gradients, and the plan's noise. */
#include "party/share.h"
#include "support/frequencies.h"
#include "support/parties.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 6,
    FEW = 8,
    MANY = 20000
};

static const char *const VARIANTS_OF_PLAN[] = {
    "",
    "parties=8 honest_parties=7",
    "honest_parties=1 max_batch=6",
    "schedule=fixed taps=1:0.5,2:0.25",
    "schedule=fixed buffers=0.5:0.25",
    "schedule=cyclic-poisson bands=2",
    "sigma_decay=1.3",
    "clip_scales=1,0.5",
    "group_size=2",
    "examples_per_slot=2",
    "submodels=2 partition=4:0,4:1",
};

static void add_gradients(dpamp_run *run, double *sum) {
    const int64_t *slots = NULL;
    uint64_t count = accumulate_step(run, FEW, &slots);
    for (uint64_t slot = 0; slot < count; slot++) {
        uint64_t submodel = 0;
        ASSERT_OK(dpamp_run_submodel(run, slot, &submodel));
        for (uint64_t i = 0; i < FEW && slots[slot] != DPAMP_DUMMY; i++) {
            bool is_trained = run->plan->split.parts == 1 || i / 4 == submodel;
            sum[i] += is_trained ? exact_gradient(slots[slot], i) : 0;
        }
    }
}

/* The least gradient is 2^-10, which is twice the tolerance. */
START_TEST(the_update_is_the_sum_of_all_gradients_over_the_divisor) {
    char settings[128];
    (void)snprintf(settings, sizeof settings, "sigma=0.001 clip_norm=0.04 divisor=4 %s",
                   VARIANTS_OF_PLAN[_i]);
    consortium all = enrolled(settings, FEW);
    dpamp_server *server = server_at(&all, 0);
    double largest = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        double sum[FEW] = {0};
        double update[FEW];
        for (int i = all.count - 1; i >= 0; i--) {
            dpamp_party *party = step % 2 == 0 ? reopen(&all, i) : all.parties[i];
            add_gradients(dpamp_party_run(party), sum);
            ASSERT_OK(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
            deliver(server, stored_message(party, step));
        }
        ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, update, NULL));
        for (int i = 0; i < FEW; i++) {
            ASSERT_BETWEEN(4 * update[i] - sum[i], -0x1p-11, 0x1p-11);
            largest = fmax(largest, sum[i]);
        }
    }
    ck_assert(largest > 0.02);
    dpamp_server_free(server);
    disband(&all);
}
END_TEST

static void accumulate_zeros(dpamp_run *run) {
    static const float zeros[MANY];
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        ASSERT_OK(dpamp_run_accumulate_float(run, slot, 1, zeros, run->identity.parameters));
        ASSERT_OK(dpamp_run_accumulate_losses(run, slot, 1, &(double){0}));
    }
}

static double noises[STEPS][MANY];

/* Whether C times the noise, over `sigmas`, has the identity as its covariance over the steps. An
 * entry's standard error is at most 0.01. */
static bool is_white(const double *column, const double *sigmas) {
    double squares = 0;
    for (int t = 0; t < STEPS; t++) {
        squares += column[t] * column[t];
    }
    double moments[STEPS][STEPS] = {{0}};
    for (int i = 0; i < MANY; i++) {
        double white[STEPS] = {0};
        for (int t = 0; t < STEPS; t++) {
            for (int s = 0; s <= t; s++) {
                white[t] += column[t - s] * noises[s][i] / sigmas[s];
            }
            for (int s = 0; s <= t; s++) {
                moments[t][s] += white[t] * white[s] / (squares * MANY);
            }
        }
    }
    double worst = 0;
    for (int t = 0; t < STEPS; t++) {
        for (int s = 0; s <= t; s++) {
            worst = fmax(worst, fabs(moments[t][s] - (s == t)));
        }
    }
    return worst < 0.04;
}

static const struct {
    const char *settings;
    double column[STEPS];
    double decay;
} NOISES[] = {
    {"schedule=fixed taps=1:0.5", {1, 0.5, 0.25, 0.125, 0.0625, 0.03125}, 1},
    {"schedule=fixed buffers=0.75:0.5", {1, 0.5, 0.375, 0.28125, 0.2109375, 0.158203125}, 1},
    {"schedule=cyclic-poisson coefficients=0.8,0.6", {0.8, 0.6}, 1},
    {"sigma_decay=0.7", {1}, 0.7},
};

/* The third party is dishonest: a twin with its key tells the server its share. */
START_TEST(the_honest_parties_alone_add_the_planned_noise) {
    static uint32_t share[MANY];
    static double known[STEPS][MANY];
    consortium all = enrolled(NOISES[_i].settings, MANY);
    consortium twins = enrolled(NOISES[_i].settings, MANY);
    dpamp_run *twin = dpamp_party_run(reopen(&twins, 2));
    dpamp_server *server = server_at(&all, 0);
    double sigmas[STEPS];
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < all.count; i++) {
            accumulate_zeros(dpamp_party_run(reopen(&all, i)));
            ASSERT_OK(dpamp_party_release(all.parties[i], DPAMP_FLOAT64, NULL));
            deliver(server, stored_message(all.parties[i], step));
        }
        ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, noises[step], NULL));
        accumulate_zeros(twin);
        ASSERT_OK(dpi_share_release(twin, DPAMP_FLOAT64, NULL, share));
        for (int i = 0; i < MANY; i++) {
            known[step][i] = (int32_t)share[i] * dpi_share_grid(all.plan, step);
        }
        sigmas[step] = pow(NOISES[_i].decay, step);
    }
    ck_assert(!is_white(NOISES[_i].column, sigmas));
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < MANY; i++) {
            noises[step][i] -= known[step][i];
        }
    }
    ck_assert(is_white(NOISES[_i].column, sigmas));
    ck_assert(!is_white((const double[STEPS]){1, 0.1}, sigmas));
    dpamp_server_free(server);
    disband(&twins);
    disband(&all);
}
END_TEST

/* The loss has 1% of the squared clip norm, so its noise is 10 sigma loss bounds. */
START_TEST(the_loss_has_the_planned_noise_and_not_a_parameters) {
    const int steps = 200;
    consortium all = enrolled("parties=2 steps=200 loss_bound=3 sigma=2", 1);
    dpamp_server *server = server_at(&all, 0);
    double squares = 0;
    double products = 0;
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < all.count; i++) {
            dpamp_party *party = step == 0 ? reopen(&all, i) : all.parties[i];
            accumulate_zeros(dpamp_party_run(party));
            ASSERT_OK(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
            deliver(server, stored_message(party, step));
        }
        double update = 0;
        double loss = 0;
        ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, &update, &loss));
        squares += loss * loss / (60 * 60 * steps);
        products += loss * update / (60 * 2 * steps);
    }
    ASSERT_BETWEEN(squares, 0.7, 1.3);
    ASSERT_BETWEEN(products, -0.25, 0.25);
    dpamp_server_free(server);
    disband(&all);
}
END_TEST

START_TEST(the_largest_total_that_is_allowed_does_not_wrap) {
    const char *settings = "parties=2 rate=1 sigma=0.001 records=";
    char text[96];
    (void)snprintf(text, sizeof text, "%s600", settings);
    consortium all = enrolled(text, 2);
    ASSERT_FAILS(try_to_open(&all, 0, NULL, &all.parties[0]), DPAMP_OVER_LIMIT, "pass 32 bits");
    disband(&all);

    (void)snprintf(text, sizeof text, "%s500", settings);
    all = enrolled(text, 2);
    dpamp_server *server = server_at(&all, 0);
    for (int i = 0; i < all.count; i++) {
        accumulate_zeros(dpamp_party_run(reopen(&all, i)));
        ASSERT_OK(dpamp_party_release(all.parties[i], DPAMP_FLOAT64, (const double[]){500, -500}));
        deliver(server, stored_message(all.parties[i], 0));
    }
    double update[2];
    ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, update, NULL));
    ASSERT_BETWEEN(update[0], 999.99, 1000.01);
    ASSERT_BETWEEN(update[1], -1000.01, -999.99);
    dpamp_server_free(server);
    disband(&all);
}
END_TEST

/* The coarse grid: three shares, each with a deviation of a fraction of a cell. */
enum {
    SHARES = 3,
    CELLS = 13,
    MIDDLE = CELLS / 2
};

static const double SUMS[][SHARES] = {{0, 0, 0}, {0.5, -0.25, -0.25}, {0.4, 0.4, -0.8}};

static double cell_chance(double mean, double deviation, int cell) {
    double scale = deviation * M_SQRT2;
    double from = fabs(cell - mean) - 0.5;
    return (erfc(from / scale) - erfc((from + 1) / scale)) / 2;
}

static void law_of_rounded_shares(const double *sums, double deviation, double *law) {
    for (int total = -MIDDLE; total <= MIDDLE; total++) {
        law[total + MIDDLE] = 0;
        for (int a = -CELLS; a <= CELLS; a++) {
            for (int b = -CELLS; b <= CELLS; b++) {
                law[total + MIDDLE] += cell_chance(sums[0], deviation, a) *
                                       cell_chance(sums[1], deviation, b) *
                                       cell_chance(sums[2], deviation, total - a - b);
            }
        }
    }
}

/* The ideal release of a total of 0, less two uniform numbers, rounded. Their sum has the density
 * 1 - |u|, and Simpson's rule integrates over it. */
static double simulated_chance(double deviation, int total) {
    const int points = 2000;
    double sum = 0;
    for (int i = -points; i <= points; i++) {
        double u = (double)i / points;
        sum +=
            (i % 2 == 0 ? 2 : 4) * (1 - fabs(u)) * cell_chance(u, deviation * sqrt(SHARES), total);
    }
    return sum / (3 * points);
}

static double distance_from_simulation(const double *sums, double deviation) {
    double law[CELLS];
    law_of_rounded_shares(sums, deviation, law);
    double worst = 0;
    for (int total = -MIDDLE; total <= MIDDLE; total++) {
        worst = fmax(worst, fabs(law[total + MIDDLE] / simulated_chance(deviation, total) - 1));
    }
    return worst;
}

START_TEST(on_a_coarse_grid_the_total_is_within_the_bound_of_a_post_processing) {
    const double deviations[] = {0.5, 0.7, 0.9};
    for (int i = 0; i < COUNT_OF(deviations); i++) {
        double ratio = exp(-M_PI * M_PI * deviations[i] * deviations[i]);
        double bound = pow((1 + ratio) / (1 - ratio), SHARES) - 1;
        ASSERT_BETWEEN(distance_from_simulation(SUMS[_i], deviations[i]), bound / 2000, bound);
    }
    ck_assert(distance_from_simulation(SUMS[_i], 0.2) > 0.5);
}
END_TEST

/* A large sigma sets the grid, and a small scale takes the noise back to half a cell. */
START_TEST(the_release_on_that_grid_has_the_law_of_rounded_shares) {
    static double sums[MANY];
    static uint32_t share[MANY];
    static uint32_t total[MANY];
    const dpi_step_scale scale = {1024, 1, 0x1p-11, 1};
    consortium all = enrolled("", MANY);
    for (int party = 0; party < SHARES; party++) {
        dpamp_run *run = dpamp_party_run(reopen(&all, party));
        accumulate_zeros(run);
        for (int i = 0; i < MANY; i++) {
            sums[i] = SUMS[_i][party];
        }
        ASSERT_OK(dpi_noise_release_at(run->noise, scale, (dpi_range){0, MANY},
                                       (dpi_release_arrays){sums, DPI_DOUBLE, share, DPI_INT32}));
        for (int i = 0; i < MANY; i++) {
            total[i] = share[i] + (party > 0 ? total[i] : MIDDLE);
        }
    }
    double counts[CELLS] = {0};
    double law[CELLS];
    for (int i = 0; i < MANY; i++) {
        counts[total[i] < CELLS ? total[i] : 0]++;
    }
    law_of_rounded_shares(SUMS[_i], 0.5, law);
    ck_assert(frequencies_fit(counts, law, CELLS));
    law_of_rounded_shares(SUMS[_i], 0.45, law);
    ck_assert(!frequencies_fit(counts, law, CELLS));
    disband(&all);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_update_is_the_sum_of_all_gradients_over_the_divisor, 0,
                        COUNT_OF(VARIANTS_OF_PLAN));
    tcase_add_loop_test(tests, the_honest_parties_alone_add_the_planned_noise, 0, COUNT_OF(NOISES));
    tcase_add_test(tests, the_loss_has_the_planned_noise_and_not_a_parameters);
    tcase_add_test(tests, the_largest_total_that_is_allowed_does_not_wrap);
    tcase_add_loop_test(tests, on_a_coarse_grid_the_total_is_within_the_bound_of_a_post_processing,
                        0, COUNT_OF(SUMS));
    tcase_add_loop_test(tests, the_release_on_that_grid_has_the_law_of_rounded_shares, 0,
                        COUNT_OF(SUMS));
}
