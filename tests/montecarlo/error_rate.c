/* How often a sigma that is too small passes, at failure probabilities large enough to count. */
#include "montecarlo/confidence.h"
#include "montecarlo/job.h"
#include "montecarlo/procedure.h"
#include "numeric/normal.h"
#include "support/certificates.h"
#include "support/test.h"

#include <math.h>

enum {
    TRIALS = 200,
    SAMPLES = 4096
};

static const double EPSILON = 3;
static const double DELTA = 1e-3;
static const double FAILURE = 0.2;

static const struct {
    dpamp_direction direction;
    dpi_route route;
    double order;
    double broken_failure; /* at which the test asks for no evidence */
} parts[] = {
    {DPAMP_DIRECTION_REMOVE, DPI_ROUTE_BETS, 3, DPI_BETS},
    {DPAMP_DIRECTION_ADD, DPI_ROUTE_BETS, 3.5, DPI_BETS},
    {DPAMP_DIRECTION_ADD, DPI_ROUTE_TAILS, 0, 2 * DPI_TAILS},
};

/* Its only schedule is both steps, so its cross term is W. With c = (1, 1/2), C 1_S is (1, 3/2). */
static dpamp_plan *tapped_plan(double sigma) {
    dpamp_plan *one_step = one_step_plan(sigma);
    dpamp_plan *plan = sampled_plan((sampled_settings){
        "minsep-allocation", 2, 2, .taps = "1:0.5", .sigma = one_step->sigma * sqrt(3.25 / 1.25)});
    dpamp_plan_free(one_step);
    return plan;
}

/* Frees the plan. The normals that stand for its dummies are scaled by `shift_factor`. */
static double share_that_passes(dpamp_plan *plan, int index, double failure, double shift_factor) {
    double sigma = dpamp_plan_sigma(plan);
    dpi_settings settings = {.context = dpi_context_or_default(NULL), .has_seed = true, .seed = 3};
    dpi_engine engine;
    ASSERT_OK(dpi_engine_prepare(&engine, &settings, plan));
    dpi_model_aim_at(&engine.source.model, DELTA);
    engine.source.model.normal.shift *= shift_factor;
    dpamp_direction direction = parts[index].direction;
    dpi_job job = {.query = {DPI_FIND_SIGMA, EPSILON, DELTA, sigma}, .failure = failure};
    job.parts[direction] =
        (dpi_direction_test){parts[index].route,
                             parts[index].route == DPI_ROUTE_TAILS
                                 ? dpi_estimator_of_tails(&engine.source.model, sigma, EPSILON)
                                 : dpi_estimator_of_order(&engine.source.model, direction, sigma,
                                                          EPSILON, parts[index].order),
                             SAMPLES};
    int passes = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        double bound = 1;
        ASSERT_OK(dpi_job_test(&engine, &job, direction, DPI_USE_TESTS + trial, SAMPLES, &bound));
        passes += bound <= DELTA;
    }
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
    return (double)passes / TRIALS;
}

/* The first plan attains its range bounds and has normal tails, so neither route has slack. */
static double passing_share(int trial_kind, double sigma_factor, double failure) {
    dpamp_plan *plan = (trial_kind < COUNT_OF(parts) ? one_step_plan : tapped_plan)(
        forced_sigma(EPSILON, DELTA) * sigma_factor);
    return share_that_passes(plan, trial_kind % COUNT_OF(parts), failure, 1);
}

/* One step with dummies, at a multiple of the sigma that meets the budget in that direction. Given
 * the count it is a Gaussian, whose epsilon the count's ratio moves. */
static dpamp_plan *padded_plan(const dpi_count_law *law, dpamp_direction direction, double factor) {
    const bool removes = direction == DPAMP_DIRECTION_REMOVE;
    double low = 0.5;
    double high = 20;
    while (high - low > 1e-7) {
        const double sigma = (low + high) / 2;
        double delta = removes ? 0 : exp(dpi_count_law_log_mass(law, 0));
        for (uint64_t count = 1; count < 300; count++) {
            const double with = dpi_count_law_log_mass(law, count - 1);
            const double without = dpi_count_law_log_mass(law, count);
            const double loss = removes ? with - without : without - with;
            delta += exp(removes ? with : without) * dpi_gaussian_delta(1 / sigma, EPSILON - loss);
        }
        *(delta > DELTA ? &low : &high) = sigma;
    }
    return sampled_plan((sampled_settings){"minsep-allocation", 1, 1, .dummies = law->mean,
                                           .dummy_shape = law->shape, .sigma = factor * low});
}

START_TEST(the_error_rate_holds_with_dummies) {
    static const dpi_count_law laws[] = {{DPAMP_DUMMIES_POISSON, 12, 0},
                                         {DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 20, 12}};
    const dpi_count_law *law = &laws[_i / COUNT_OF(parts)];
    const int index = _i % COUNT_OF(parts);
    const dpamp_direction direction = parts[index].direction;
    ASSERT_BETWEEN(share_that_passes(padded_plan(law, direction, 0.9999), index, FAILURE, 1), 0,
                   FAILURE);
    if (parts[index].route == DPI_ROUTE_BETS) {
        ASSERT_BETWEEN(share_that_passes(padded_plan(law, direction, 1.4), index, FAILURE, 1), 0.95,
                       1);
    }
    if (parts[index].route == DPI_ROUTE_BETS && direction == DPAMP_DIRECTION_ADD) {
        ASSERT_BETWEEN(share_that_passes(padded_plan(law, direction, 0.9999), index, FAILURE, 0.3),
                       1.5 * FAILURE, 1);
    }
}
END_TEST

START_TEST(a_sigma_that_is_too_small_passes_no_more_often_than_allowed) {
    ASSERT_BETWEEN(passing_share(_i, 0.9999, FAILURE), 0, FAILURE);
}
END_TEST

START_TEST(a_test_that_asks_for_no_evidence_passes_too_often) {
    ASSERT_BETWEEN(passing_share(_i, 0.9999, parts[_i % COUNT_OF(parts)].broken_failure),
                   1.5 * FAILURE, 1);
}
END_TEST

START_TEST(a_sigma_that_is_large_enough_passes) {
    ASSERT_BETWEEN(passing_share(_i,
                                 parts[_i % COUNT_OF(parts)].route == DPI_ROUTE_BETS ? 1.01 : 1.3,
                                 FAILURE),
                   0.95, 1);
}
END_TEST

/* Here the loss is not normal. A tilted estimate gives the truth. */
START_TEST(the_tails_bound_a_delta_far_below_one_over_the_samples) {
    dpamp_plan *plan = sampled_plan((sampled_settings){"minsep-allocation", 16, 1, .sigma = 1.5});
    dpi_settings settings = {.context = dpi_context_or_default(NULL), .has_seed = true, .seed = 3};
    dpi_engine engine;
    ASSERT_OK(dpi_engine_prepare(&engine, &settings, plan));
    dpi_estimator plain =
        dpi_estimator_of_order(&engine.source.model, DPAMP_DIRECTION_ADD, 1.5, 0.8, 0);
    dpi_estimator tilted =
        dpi_estimator_narrowest(&engine.source.model, DPAMP_DIRECTION_ADD, 1.5, 0.8);
    dpi_sums truth = {0};
    ASSERT_OK(dpi_engine_draw(&engine, &tilted, DPI_USE_ESTIMATE, 0, 20000, &truth));
    /* Every bound must hold. How tight one is depends on its draws, so their mean is judged. */
    double mean_bound = 0;
    for (uint64_t trial = 0; trial < 10; trial++) {
        dpi_sums sums = {0};
        ASSERT_OK(dpi_engine_draw(&engine, &plain, DPI_USE_TESTS + trial, 0, 200000, &sums));
        double bound = dpi_tails_bound(&plain, &sums, 1e-8);
        ASSERT_BETWEEN(bound, dpi_sums_mean(&truth) + 4 * dpi_sums_standard_error(&truth), 1);
        mean_bound += bound / 10;
    }
    ASSERT_BETWEEN(mean_bound, 0, 0.1 / 200000);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

/* A normal loss that passes epsilon with probability Phi(-4). Its delta is that less
 * phi(4) times Mills' ratio at deviation + 4, which is below 1 / (deviation + 4). */
START_TEST(the_tails_bound_holds_where_a_normal_tail_is_subnormal) {
    for (int hundredths = 3300; hundredths < 3600; hundredths++) {
        const double deviation = hundredths / 100.0;
        dpi_probits probits = {.spacing = 22};
        for (int i = 0; i < DPI_FREE_TAILS; i++) {
            probits.free[i] = -INFINITY;
        }
        for (int i = 0; i < DPI_TAILS; i++) {
            probits.low[i] = probits.high[i] = -4 + (DPI_TAILS - 1 - i) * 22 / deviation;
        }
        double tail = erfc(4 * M_SQRT1_2) / 2;
        double least = tail - exp(-8) / sqrt(2 * M_PI) / (deviation + 4);
        ASSERT_BETWEEN(dpi_probits_bound(&probits, 22 * DPI_TAILS), least, tail * (1 + 1e-9));
    }
}
END_TEST

/* McKenna and Ganesh, arXiv:2610.12712. */
START_TEST(the_classic_procedure_has_the_published_sample_count) {
    double failure = 0;
    double samples = dpi_classic_samples(1e-5, &failure);
    ASSERT_BETWEEN(samples, 10745967, 10745968);
    ASSERT_BETWEEN(exp(-samples * dpi_coin_divergence(5e-6, 1e-5 - failure)) / failure, 0.999,
                   1.001);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_sigma_that_is_too_small_passes_no_more_often_than_allowed, 0,
                        2 * COUNT_OF(parts));
    tcase_add_loop_test(tests, a_test_that_asks_for_no_evidence_passes_too_often, 0,
                        2 * COUNT_OF(parts));
    tcase_add_loop_test(tests, a_sigma_that_is_large_enough_passes, 0, 2 * COUNT_OF(parts));
    tcase_add_loop_test(tests, the_error_rate_holds_with_dummies, 0, 2 * COUNT_OF(parts));
    tcase_add_test(tests, the_tails_bound_a_delta_far_below_one_over_the_samples);
    tcase_add_test(tests, the_tails_bound_holds_where_a_normal_tail_is_subnormal);
    tcase_add_test(tests, the_classic_procedure_has_the_published_sample_count);
}
