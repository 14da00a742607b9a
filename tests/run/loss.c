/* The private loss: its bound, its noise, and its release over ranks and across a restart. */
#include "support/runs.h"

#include <math.h>

enum {
    RECORDS = 8,
    STEPS = 12,
    BOUND = 4
};

#define SHARE 0.01

/* Each batch holds every record. The divisor is 1. */
static dpamp_builder *with_loss(uint64_t steps, int variant) {
    dpamp_builder *builder = unit_builder("fixed", steps, (double)steps, 1);
    dpamp_strategy *strategy = NULL;
    ASSERT_OK(dpamp_builder_set_loss_bound(builder, BOUND));
    if (variant & ADAPTIVE) {
        ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.3, 0.2, 0.04));
    }
    if (variant & (WITH_TAPS | WITH_BUFFERS)) {
        ASSERT_OK(variant & WITH_TAPS
                      ? dpamp_strategy_from_taps(&(uint64_t){1}, &(double){0.5}, 1, &strategy)
                      : dpamp_strategy_from_buffers(&(double){0.5}, &(double){0.5}, 1, &strategy));
        ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    }
    dpamp_strategy_free(strategy);
    return builder;
}

/* Begins a step. Each record has this gradient of one parameter, and the loss at its index. */
static void add_step(dpamp_run *run, double gradient, const double *losses) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        ASSERT_OK(dpamp_run_accumulate_double(run, slot, 1, &gradient, 1));
        ASSERT_OK(dpamp_run_accumulate_losses(
            run, slot, 1, &losses[slots[slot] == DPAMP_DUMMY ? 0 : slots[slot]]));
    }
}

static double end_step(dpamp_run *run, double *update) {
    double loss = 0;
    ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, update));
    ASSERT_OK(dpamp_run_release_loss(run, NULL, &loss));
    return loss;
}

static const double LOSSES[RECORDS] = {1, 0.1, -2.5, 1e300, -INFINITY, INFINITY, NAN, 1e-300};

START_TEST(losses_are_clamped_and_dummies_and_nan_add_nothing) {
    dpamp_builder *builder = with_loss(1, 0);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 20, 0));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(1));
    double sum = 0;
    add_step(run, 0, LOSSES);
    ASSERT_OK(dpamp_run_loss_sum(run, &sum));
    ASSERT_BETWEEN(BOUND * sum, 2.6 - 1e-6, 2.6);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* In units of the noise that each really gets, one record moves the gradient and the loss together
 * by 1, at sigma 1. The two noises are independent. */
START_TEST(the_gradient_and_the_loss_share_one_clip_norm) {
    const int steps = 4000;
    dpamp_plan *plan = built_plan(with_loss(steps, 0));
    dpamp_run *with = started_run(plan, 1, 1, seeded_options(1));
    dpamp_run *without = started_run(plan, 0, 1, seeded_options(1));
    const double deviations[] = {1 / sqrt(1 - SHARE), BOUND / sqrt(SHARE)};
    double moved[2] = {0};
    double squares[2] = {0};
    double product = 0;
    for (int step = 0; step < steps; step++) {
        double signal[2];
        double noise[2];
        add_step(with, 1e9, &(double){1e9});
        add_step(without, 0, NULL);
        signal[1] = end_step(with, signal);
        noise[1] = end_step(without, noise);
        for (int i = 0; i < 2; i++) {
            moved[i] += (signal[i] - noise[i]) / deviations[i] / steps;
            squares[i] += pow(noise[i] / deviations[i], 2) / steps;
        }
        product += noise[0] / deviations[0] * noise[1] / deviations[1] / steps;
    }
    ASSERT_BETWEEN(hypot(moved[0], moved[1]), 0.9999, 1.0001);
    ASSERT_BETWEEN(moved[1], 0.0999, 0.1001);
    ASSERT_BETWEEN(squares[0], 0.92, 1.08);
    ASSERT_BETWEEN(squares[1], 0.92, 1.08);
    ASSERT_BETWEEN(product, -0.06, 0.06);
    dpamp_run_free(with);
    dpamp_run_free(without);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(the_vote_and_the_loss_both_take_their_share) {
    dpamp_plan *plan = built_plan(with_loss(1, ADAPTIVE));
    dpamp_run *run = started_run(plan, 1, 1, seeded_options(1));
    const double *sum = NULL;
    add_step(run, 1e9, LOSSES);
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    ASSERT_BETWEEN(*sum * *sum + 0.04 + SHARE, 1 - 2e-6, 1);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

static const int variants[] = {0, ADAPTIVE, WITH_TAPS, WITH_BUFFERS | ADAPTIVE};

static void losses_of_a_whole_run(const dpamp_plan *plan, double *losses) {
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(1));
    for (int step = 0; step < STEPS; step++) {
        add_step(run, 0.99, LOSSES);
        losses[step] = end_step(run, &(double){0});
    }
    dpamp_run_free(run);
}

START_TEST(a_loss_is_the_same_after_a_restart_and_after_steps_that_released_none) {
    dpamp_plan *plan = built_plan(with_loss(STEPS, variants[_i]));
    double expected[STEPS];
    losses_of_a_whole_run(plan, expected);
    dpamp_run *run = started_run(plan, RECORDS, 1, seeded_options(1));
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS / 2) {
            dpamp_checkpoint *checkpoint = checkpoint_of(run);
            dpamp_run_options *options = seeded_options(1);
            dpamp_run_free(run);
            ASSERT_OK(dpamp_checkpoint_resume(checkpoint, step, plan, RECORDS, 1, options, &run));
            dpamp_run_options_free(options);
            dpamp_checkpoint_free(checkpoint);
        }
        add_step(run, 0.99, LOSSES);
        if (step % 3 == 2) {
            ASSERT_OK(dpamp_run_release_double(run, 0, 1, NULL, &(double){0}));
        } else {
            ck_assert_double_eq(end_step(run, &(double){0}), expected[step]);
        }
    }
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(ranks_release_the_loss_of_one_process) {
    dpamp_plan *plan = built_plan(with_loss(STEPS, variants[_i]));
    double expected[STEPS];
    losses_of_a_whole_run(plan, expected);
    dpamp_run *ranks[2];
    for (uint64_t rank = 0; rank < 2; rank++) {
        dpamp_run_options *options = seeded_options(1);
        ASSERT_OK(dpamp_run_options_set_record_range(options, 3 * rank, rank ? RECORDS - 3 : 3));
        ASSERT_OK(dpamp_run_options_set_slice(options, rank, 1 - rank));
        ranks[rank] = started_run(plan, RECORDS, 1, options);
    }
    for (int step = 0; step < STEPS; step++) {
        double sums[2];
        double votes[2];
        double loss = 0;
        for (int rank = 0; rank < 2; rank++) {
            add_step(ranks[rank], 0.99, LOSSES);
            ASSERT_OK(dpamp_run_loss_sum(ranks[rank], &sums[rank]));
            ASSERT_OK(dpamp_run_clip_vote(ranks[rank], &votes[rank]));
        }
        ASSERT_FAILS(dpamp_run_release_loss(ranks[0], NULL, &loss), DPAMP_INVALID, "add up");
        for (int rank = 0; rank < 2; rank++) {
            ASSERT_OK(dpamp_run_release_clip_vote(ranks[rank], votes[0] + votes[1]));
            ASSERT_OK(dpamp_run_release_loss(ranks[rank], &(double){sums[0] + sums[1]}, &loss));
            ck_assert_double_eq(loss, expected[step]);
        }
        ASSERT_OK(dpamp_run_release_double(ranks[0], 0, 1, &(double){0}, &loss));
    }
    dpamp_run_free(ranks[0]);
    dpamp_run_free(ranks[1]);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(each_slot_gives_one_loss_and_a_step_releases_one) {
    const dpamp_status order = DPAMP_OUT_OF_ORDER;
    dpamp_plan *plan = built_plan(with_loss(1, 0));
    dpamp_run *run = started_run(plan, 2, 1, seeded_options(1));
    double loss = 0;
    ASSERT_FAILS(dpamp_run_accumulate_losses(run, 0, 1, LOSSES), order, "no step");
    ASSERT_OK(dpamp_run_next_batch(run, &(const int64_t *){NULL}, &(uint64_t){0}));
    ASSERT_OK(dpamp_run_accumulate_double(run, 0, 2, LOSSES, 1));
    ASSERT_OK(dpamp_run_accumulate_losses(run, 0, 1, LOSSES));
    ASSERT_FAILS(dpamp_run_accumulate_losses(run, 0, 2, LOSSES), order, "already given its loss");
    ASSERT_FAILS(dpamp_run_release_loss(run, NULL, &loss), order, "slot 1 of step 0 has no loss");
    ASSERT_OK(dpamp_run_accumulate_losses(run, 1, 1, LOSSES));
    ASSERT_FAILS(dpamp_run_release_loss(run, &(double){0.25}, &loss), DPAMP_INVALID, "own loss");
    ASSERT_OK(dpamp_run_release_loss(run, NULL, &loss));
    ASSERT_FAILS(dpamp_run_release_loss(run, NULL, &loss), order, "already been released");
    dpamp_run_free(run);
    dpamp_plan_free(plan);

    plan = built_plan(unit_builder("fixed", 1, 1, 1));
    run = started_run(plan, 2, 1, NULL);
    add_step(run, 0, LOSSES);
    ASSERT_FAILS(dpamp_run_release_loss(run, NULL, &loss), DPAMP_INVALID, "no loss_bound");
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* The second model's slice would have the noise of the first's loss. */
START_TEST(the_noise_of_the_loss_counts_as_a_use_of_the_key) {
    dpamp_plan *plan = built_plan(with_loss(1, 0));
    dpamp_key *key = NULL;
    dpamp_run_options *options = NULL;
    dpamp_run *runs[2] = {NULL, NULL};
    ASSERT_OK(dpamp_key_create(&key));
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_set_key(options, key));
    ASSERT_OK(dpamp_run_create(plan, 1, 1, options, &runs[0]));
    ASSERT_OK(dpamp_run_options_set_slice(options, 2, 1));
    ASSERT_FAILS(dpamp_run_create(plan, 1, 3, options, &runs[1]), DPAMP_OUT_OF_ORDER, "key");
    dpamp_noise *noise = NULL;
    ASSERT_FAILS(dpamp_noise_create(NULL, plan, key, 2, 1, 0, &noise), DPAMP_OUT_OF_ORDER, "key");
    dpamp_run_free(runs[0]);
    dpamp_run_options_free(options);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, losses_are_clamped_and_dummies_and_nan_add_nothing);
    tcase_add_test(tests, the_gradient_and_the_loss_share_one_clip_norm);
    tcase_add_test(tests, the_vote_and_the_loss_both_take_their_share);
    tcase_add_loop_test(tests,
                        a_loss_is_the_same_after_a_restart_and_after_steps_that_released_none, 0,
                        COUNT_OF(variants));
    tcase_add_loop_test(tests, ranks_release_the_loss_of_one_process, 0, COUNT_OF(variants));
    tcase_add_test(tests, each_slot_gives_one_loss_and_a_step_releases_one);
    tcase_add_test(tests, the_noise_of_the_loss_counts_as_a_use_of_the_key);
}
