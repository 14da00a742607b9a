/* A network on Fashion-MNIST, trained twice at one budget: by DP-SGD, and with noise correlated by
 * three taps, which need no memory. Only the plan differs. No record's gradient is ever formed. */
#include "common/mlp.h"
#include "common/planning.h"
#include "common/support.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>

enum {
    PARTICIPATIONS = 4
};

static dpamp_builder *start_plan(const char *schedule, const settings *flags) {
    dpamp_builder *builder = NULL;
    check(dpamp_builder_create(schedule, flags->steps, &builder));
    check(dpamp_builder_set_participations(builder, fmin(PARTICIPATIONS, (double)flags->steps)));
    check(dpamp_builder_set_records(builder, PUBLISHED_RECORDS));
    return builder;
}

static dpamp_plan *plan_dp_sgd(const settings *flags) {
    dpamp_builder *builder = start_plan("poisson", flags);
    dpamp_plan *plan = calibrate(builder, flags);
    dpamp_builder_free(builder);
    return plan;
}

/* These taps suit about 1,000 steps, and a shorter run drops those that reach too far back.
 * `dpamp optimize` finds the best for any run. */
static dpamp_plan *plan_taps(const settings *flags) {
    const uint64_t lags[] = {1, 6, 30};
    const double weights[] = {0.57, 0.21, 0.09};
    uint64_t separation = flags->steps / 2 / PARTICIPATIONS;
    uint64_t count = 3;
    while (count > 1 && 4 * lags[count - 1] > separation) {
        count--;
    }
    dpamp_strategy *taps = NULL;
    check(dpamp_strategy_from_taps(lags, weights, count, &taps));
    dpamp_builder *builder = start_plan("minsep-allocation", flags);
    check(dpamp_builder_set_strategy(builder, taps));
    check(dpamp_builder_set_separation(builder, separation));
    dpamp_plan *plan = calibrate(builder, flags);
    dpamp_builder_free(builder);
    dpamp_strategy_free(taps);
    return plan;
}

static void take_step(dpamp_run *run, dpamp_gradients *gradients, const pictures *data,
                      double learning_rate, float *weights) {
    static mlp_pass pass;
    static float update[MLP_PARAMETERS];
    const int64_t *slots = NULL;
    uint64_t count = 0;
    check(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t first = 0; first < count; first += MICRO_BATCH) {
        int some = count - first < MICRO_BATCH ? (int)(count - first) : MICRO_BATCH;
        backpropagate(weights, data, slots + first, some, &pass);
        accumulate_pass(run, gradients, first, some, &pass);
    }
    check(dpamp_run_release_float(run, 0, MLP_PARAMETERS, NULL, update));
    cblas_saxpy(MLP_PARAMETERS, (float)-learning_rate, update, 1, weights, 1);
}

/* The learning rate falls linearly to zero. Frees the plan. */
static void train(dpamp_plan *plan, double learning_rate, const settings *flags,
                  const pictures *data, const pictures *test) {
    static float weights[MLP_PARAMETERS];
    initialise_mlp(weights);
    dpamp_key *key = make_key(flags, 0);
    dpamp_run *run = start_mlp_run(plan, key, data->count);
    dpamp_gradients *gradients = NULL;
    check(dpamp_gradients_create(run, &gradients));
    print_plan(plan, flags);
    double steps = (double)dpamp_plan_steps(plan);
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        double share_left = 1 - (double)dpamp_run_step(run) / steps;
        take_step(run, gradients, data, learning_rate * share_left, weights);
    }
    printf("test accuracy %.2f%%\n", accuracy(test, score_mlp, weights));
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}

int main(int argc, char **argv) {
    settings defaults = default_settings();
    defaults.epsilon = 4;
    defaults.learning_rate = 5.66;
    settings flags = read_flags(argc, argv, "[--plan FILE]", defaults);
    pictures data = load_pictures(flags.data, "train");
    pictures test = load_pictures(flags.data, "t10k");
    if (flags.plan != NULL) {
        train(choose_plan(&flags), flags.learning_rate, &flags, &data, &test);
    } else {
        printf("DP-SGD:\n");
        train(plan_dp_sgd(&flags), flags.learning_rate, &flags, &data, &test);
        dpamp_plan *taps = plan_taps(&flags);
        double factor = 1;
        check(dpamp_plan_learning_rate_factors(NULL, taps, &factor, NULL));
        factor /= 2; /* Tuning starts at the plan's factor, and for this network ends at half. */
        printf("\nTaps, whose noise cancels, at %g times the learning rate:\n", factor);
        train(taps, factor * flags.learning_rate, &flags, &data, &test);
    }
    free_pictures(&test);
    free_pictures(&data);
}
