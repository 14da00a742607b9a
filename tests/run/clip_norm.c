/* What each kind of clipping does to the update. */
#include "support/runs.h"

#include <math.h>

enum {
    RECORDS = 2000,
    WIDE = 20000
};

static double normal_tolerance(double samples) {
    return 4 / sqrt(2 * samples);
}

/* With so little noise that the update is the clipped sum. */
static dpamp_builder *quiet_builder(uint64_t steps) {
    dpamp_builder *builder = unit_builder("fixed", steps, (double)steps, 1);
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1e-3));
    return builder;
}

/* Frees the builder. Each parameter is a tensor, and is in its own group if there are two. */
static dpamp_run *run_of_two(dpamp_builder *builder) {
    dpamp_plan *plan = built_plan(builder);
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_add_tensor(options, 1, 0));
    ASSERT_OK(dpamp_run_options_add_tensor(options, 1, dpamp_plan_clip_groups(plan) - 1));
    dpamp_run *run = started_run(plan, 1, 2, options);
    dpamp_plan_free(plan);
    return run;
}

/* The margin takes 0.1%, and the noise has a deviation of 0.1%, of the clip norm. */
static void expect_update(dpamp_run *run, double x, double y, double clipped_x, double clipped_y) {
    const int64_t *slots = NULL;
    double values[] = {x, y};
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_OK(dpamp_run_accumulate_double(run, 0, 1, values, 2));
    ASSERT_OK(dpamp_run_release_double(run, 0, 2, NULL, values));
    ASSERT_BETWEEN(hypot(values[0] - clipped_x, values[1] - clipped_y), 0,
                   6e-3 * dpamp_run_clip_norm(run));
}

START_TEST(each_group_is_clipped_to_its_own_bound) {
    dpamp_builder *builder = quiet_builder(2);
    ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){3, 4}, 2));
    dpamp_run *run = run_of_two(builder);
    expect_update(run, 5, -7, 0.6, -0.8);
    expect_update(run, 0.1, 100, 0.1, 0.8);
    dpamp_run_free(run);
}
END_TEST

START_TEST(automatic_clipping_also_lengthens_a_gradient) {
    dpamp_builder *builder = quiet_builder(3);
    ASSERT_OK(dpamp_builder_set_automatic_clipping(builder, 0.05));
    dpamp_run *run = run_of_two(builder);
    expect_update(run, 0.03, 0.04, 0.3, 0.4);
    expect_update(run, 3e200, 4e200, 0.6, 0.8);
    expect_update(run, 0, 0, 0, 0);
    dpamp_run_free(run);
}
END_TEST

START_TEST(a_schedule_is_joined_by_straight_lines) {
    static const double norms[] = {8, 5, 2, 1.5, 1};
    dpamp_builder *builder = quiet_builder(COUNT_OF(norms));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 2));
    ASSERT_OK(dpamp_builder_set_clip_schedule(builder, (double[]){4, 1, 0.5}, 3));
    dpamp_run *run = run_of_two(builder);
    ck_assert(dpamp_run_clip_norm(run) == norms[0]);
    for (int step = 0; step < COUNT_OF(norms); step++) {
        expect_update(run, 0, 3, 0, fmin(3, norms[step]));
        ck_assert(dpamp_run_clip_norm(run) == norms[step]);
    }
    dpamp_run_free(run);
}
END_TEST

START_TEST(adaptive_clipping_leaves_a_short_gradient_as_it_is) {
    dpamp_builder *builder = quiet_builder(3);
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 1, 0.36));
    dpamp_run *run = run_of_two(builder);
    expect_update(run, 0.9, 0, 0.9, 0);
    expect_update(run, 0.9, 0, 0.6, 0);
    expect_update(run, 0.9, 0, 0.9, 0);
    dpamp_run_free(run);
}
END_TEST

static double deviation_of_step(dpamp_run *run) {
    static double update[WIDE];
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_OK(dpamp_run_release_double(run, 0, WIDE, NULL, update));
    double squares = 0;
    for (int i = 0; i < WIDE; i++) {
        squares += update[i] * update[i];
    }
    return sqrt(squares / WIDE);
}

/* A vote with the share 0.36 leaves the gradient 0.8 of the norm, and so 1.25 times the noise. */
START_TEST(the_noise_follows_the_clip_norm) {
    bool is_adaptive = _i % 2;
    dpamp_builder *builder = unit_builder("poisson", 4, 1, 1);
    ASSERT_OK(
        dpamp_builder_set_release(builder, _i / 2 ? DPAMP_RELEASE_EXACT : DPAMP_RELEASE_FLOAT));
    ASSERT_OK(is_adaptive ? dpamp_builder_set_adaptive_clipping(builder, 0.5, 1, 0.36)
                          : dpamp_builder_set_clip_schedule(builder, (double[]){7, 0.1}, 2));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = started_run(plan, 0, WIDE, seeded_options(1));
    for (int step = 0; step < 4; step++) {
        double deviation = deviation_of_step(run);
        double ratio = deviation / dpamp_run_clip_norm(run) / (is_adaptive ? 1.25 : 1);
        ASSERT_BETWEEN(ratio, 1 - normal_tolerance(WIDE), 1 + normal_tolerance(WIDE));
    }
    ck_assert(dpamp_run_clip_norm(run) != 1);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* A record moves the total by 0.8, which must have noise of 1 / sqrt(0.04) times that. */
START_TEST(the_vote_has_the_noise_of_its_share) {
    const int steps = 4000;
    const double divisor = 100;
    const double rate = 0.1;
    dpamp_builder *builder = unit_builder("poisson", steps + 1, 1, 1);
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 3));
    ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_CONSTANT, divisor));
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.8, rate, 0.04));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = started_run(plan, 0, 1, seeded_options(1));
    const int64_t *slots = NULL;
    double squares = 0;
    double with_update = 0;
    double update = 0;
    for (int step = 0; step <= steps; step++) {
        double before = dpamp_run_clip_norm(run);
        accumulate_step(run, 1, &slots);
        double noise = log(dpamp_run_clip_norm(run) / before) / rate * divisor / (0.8 * 5);
        squares += noise * noise;
        with_update += noise * update * divisor / before;
        ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &update));
    }
    ASSERT_BETWEEN(sqrt(squares / steps), 1 - normal_tolerance(steps), 1 + normal_tolerance(steps));
    ASSERT_BETWEEN(fabs(with_update / steps), 0, 4 / sqrt(steps));
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* Norms are spread evenly from 0 to 100. Dummies swell the divisor, but must not move the norm. */
START_TEST(the_clip_norm_finds_its_quantile) {
    static double norms[2 * RECORDS];
    const double quantile = _i % 2 ? 0.9 : 0.3;
    dpamp_builder *builder = unit_builder("poisson", 400, 200, 1);
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, _i % 2 ? 1 : 1000));
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 500, 0));
    ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_PADDED_COUNT, 0));
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, quantile, 0.2, 0.01));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(1));
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        for (uint64_t slot = 0; slot < count; slot++) {
            norms[slot] = fabs(100.0 * (double)slots[slot] / RECORDS);
        }
        ASSERT_OK(_i / 2 ? dpamp_run_clip_factors(run, 0, count, norms, norms)
                         : dpamp_run_accumulate_double(run, 0, count, norms, 1));
        ASSERT_OK(dpamp_run_release_double(run, 0, 1, norms, norms));
    }
    ASSERT_BETWEEN(dpamp_run_clip_norm(run), 100 * quantile - 2, 100 * quantile + 2);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_rank_must_release_the_vote_exactly_once) {
    dpamp_builder *builder = quiet_builder(3);
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 0.2, 0.01));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(
        (_i ? dpamp_run_options_set_slice : dpamp_run_options_set_record_range)(options, 0, 1));
    dpamp_run *run = started_run(plan, 2, 2, options);
    const dpamp_status order = DPAMP_OUT_OF_ORDER;
    const int64_t *slots = NULL;
    uint64_t count = 0;
    double values[2] = {0};
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ASSERT_FAILS(dpamp_run_clip_vote(run, values), order, "not been accumulated");
    ASSERT_FAILS(dpamp_run_release_clip_vote(run, 0), order, "not been accumulated");
    ASSERT_OK(dpamp_run_clip_factors(run, 0, count, values, values));
    ASSERT_OK(dpamp_run_release_double(run, 0, _i ? 1 : 2, values, values));
    ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), order, "vote of step 0");
    ASSERT_FAILS(dpamp_run_save(run, "never-written"), order, "vote of step 0");
    ASSERT_FAILS(dpamp_run_release_clip_vote(run, NAN), DPAMP_INVALID, "total");
    if (_i) {
        ASSERT_FAILS(dpamp_run_release_clip_vote(run, 2), DPAMP_INVALID, "counted once");
    }
    ASSERT_OK(dpamp_run_release_clip_vote(run, 1));
    ASSERT_FAILS(dpamp_run_release_clip_vote(run, 2), order, "already been released");
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(skipped_steps_leave_the_clip_norm_as_it_was_saved) {
    dpamp_builder *builder = quiet_builder(9);
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 1, 0.36));
    dpamp_run *run = run_of_two(builder);
    expect_update(run, 0.9, 0, 0.9, 0);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_run *resumed = NULL;
    dpamp_run_options *options = trusting_options();
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 5, dpamp_run_plan(run), 1, 2, options, &resumed));
    dpamp_run_options_free(options);
    expect_update(run, 0.9, 0, 0.6, 0);
    expect_update(resumed, 0.9, 0, 0.6, 0);
    ck_assert(dpamp_run_clip_norm(resumed) == dpamp_run_clip_norm(run));
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_free(resumed);
    dpamp_run_free(run);
}
END_TEST

START_TEST(calls_that_cannot_honour_the_kind_refuse_it) {
    dpamp_builder *builder = quiet_builder(1);
    ASSERT_OK((_i ? dpamp_builder_set_clip_groups
                  : dpamp_builder_set_clip_schedule)(builder, (double[]){1, 2}, 2));
    dpamp_run *run = run_of_two(builder);
    const dpamp_plan *plan = dpamp_run_plan(run);
    const int64_t *slots = NULL;
    double value = 1;
    ASSERT_FAILS(dpamp_clip_factors(plan, NULL, 1, &value, &value, NULL), DPAMP_UNSUPPORTED,
                 "through a run");
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_FAILS(dpamp_run_clip_factors(run, 0, 1, &value, &value),
                 _i ? DPAMP_UNSUPPORTED : DPAMP_OK, _i ? "dpamp_run_tensor_factors" : "");
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_group_is_clipped_to_its_own_bound);
    tcase_add_test(tests, automatic_clipping_also_lengthens_a_gradient);
    tcase_add_test(tests, a_schedule_is_joined_by_straight_lines);
    tcase_add_test(tests, adaptive_clipping_leaves_a_short_gradient_as_it_is);
    tcase_add_loop_test(tests, the_noise_follows_the_clip_norm, 0, 4);
    tcase_add_test(tests, skipped_steps_leave_the_clip_norm_as_it_was_saved);
    tcase_add_test(tests, the_vote_has_the_noise_of_its_share);
    tcase_add_loop_test(tests, the_clip_norm_finds_its_quantile, 0, 4);
    tcase_add_loop_test(tests, a_rank_must_release_the_vote_exactly_once, 0, 2);
    tcase_add_loop_test(tests, calls_that_cannot_honour_the_kind_refuse_it, 0, 2);
}
