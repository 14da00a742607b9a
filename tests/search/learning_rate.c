#include "support/sampled_plan.h"
#include "support/test.h"

#include <math.h>

enum {
    STEPS = 400
};

static dpamp_plan *calibrated(sampled_settings settings) {
    dpamp_plan *draft = sampled_plan(settings);
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_calibrate(NULL, draft, 4, 1e-5, &plan, NULL));
    dpamp_plan_free(draft);
    return plan;
}

/* The root mean squares of the noise that is really released: of its prefix sums, and of a step. */
static void measure(const dpamp_plan *plan, double *sums_rms, double *step_rms) {
    enum {
        COORDINATES = 2000
    };
    double sums[COORDINATES] = {0};
    double update[COORDINATES];
    double squares[2] = {0, 0};
    dpamp_key *key = NULL;
    dpamp_noise *noise = NULL;
    ASSERT_OK(dpamp_key_from_seed(1, &key));
    ASSERT_OK(dpamp_noise_create(NULL, plan, key, 0, COORDINATES, 0, &noise));
    for (int step = 0; step < STEPS; step++) {
        ASSERT_OK(dpamp_noise_next_step(noise, 0));
        ASSERT_OK(dpamp_noise_release_double(noise, 0, COORDINATES, NULL, update));
        for (int i = 0; i < COORDINATES; i++) {
            sums[i] += update[i];
            squares[0] += sums[i] * sums[i];
            squares[1] += update[i] * update[i];
        }
    }
    *sums_rms = sqrt(squares[0]);
    *step_rms = sqrt(squares[1]);
    dpamp_noise_free(noise);
    dpamp_key_free(key);
}

static const sampled_settings PLANS[] = {
    {"poisson", STEPS, 2, .records = 4000},
    {"cyclic-poisson", STEPS, 2, .records = 4000, .taps = "1:0.55,4:0.25", .separation = 40},
    {"cyclic-poisson", STEPS, 2, .records = 4000, .buffers = "0.9:0.2", .separation = 40},
    {"cyclic-poisson", STEPS, 2, .records = 4000, .bands = 16},
};

START_TEST(the_factors_match_the_released_noise) {
    double sums[2];
    double steps[2];
    double sgd = 0;
    double adam = 0;
    for (int i = 0; i < 2; i++) {
        dpamp_plan *plan = calibrated(PLANS[i == 0 ? 0 : _i]);
        measure(plan, &sums[i], &steps[i]);
        ASSERT_OK(dpamp_plan_learning_rate_factors(NULL, plan, &sgd, &adam));
        dpamp_plan_free(plan);
    }
    ASSERT_BETWEEN(sgd / (sums[0] / sums[1]), 0.94, 1.06);
    ASSERT_BETWEEN(adam / (sums[0] / sums[1] * steps[1] / steps[0]), 0.94, 1.06);
}
END_TEST

START_TEST(a_long_run_is_capped_and_a_bare_sigma_refused) {
    sampled_settings settings = {"fixed", 100000, 1, .taps = "1:0.79,25:0.176,820:0.0288"};
    dpamp_plan *plan = calibrated(settings);
    double sgd = 0;
    ASSERT_OK(dpamp_plan_learning_rate_factors(NULL, plan, &sgd, NULL));
    ck_assert_double_eq(sgd, 5);
    dpamp_plan_free(plan);
    settings.sigma = 1;
    plan = sampled_plan(settings);
    ASSERT_FAILS(dpamp_plan_learning_rate_factors(NULL, plan, &sgd, NULL), DPAMP_INVALID,
                 "calibrate it");
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_factors_match_the_released_noise, 0, COUNT_OF(PLANS));
    tcase_add_test(tests, a_long_run_is_capped_and_a_bare_sigma_refused);
}
