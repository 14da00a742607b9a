/* Audits the quickstart's DP-SGD from one run, and then a copy with a planted fault. Made-up
 * records, the canaries, each join the data by a fair coin. An attacker who sees only the released
 * updates guesses the coins, and too many right guesses refute the claimed epsilon. */
#include "common/mlp.h"
#include "common/planning.h"
#include "common/support.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The number of guesses is fixed here, before any coin is tossed. */
enum {
    CANARIES = 4096,
    GUESSES = 1500,
    PARTICIPATIONS = 4
};

static const double CONFIDENCE = 0.95;

typedef struct {
    uint8_t coins[CANARIES];
    int joined[CANARIES]; /* these follow the pictures, as further records */
    uint64_t joined_count;
    double scores[CANARIES];
} canaries;

static void toss_coins(const dpamp_key *key, canaries *flock) {
    check(dpamp_audit_draw_coins(key, CANARIES, flock->coins));
    flock->joined_count = 0;
    for (int canary = 0; canary < CANARIES; canary++) {
        flock->scores[canary] = -INFINITY;
        if (flock->coins[canary]) {
            flock->joined[flock->joined_count++] = canary;
        }
    }
}

/* A canary's gradient is huge, and lies in one weight of the first layer that is its own. */
static void plant_gradient(int canary, int row, mlp_pass *pass) {
    memset(pass->features[row], 0, sizeof *pass->features);
    memset(pass->unit_errors[row], 0, sizeof *pass->unit_errors);
    memset(pass->class_errors[row], 0, sizeof *pass->class_errors);
    pass->features[row][canary / UNITS] = 1;
    pass->unit_errors[row][canary % UNITS] = 1000;
}

/* The attacker scores a canary by the largest step that its weight ever takes. */
static void observe(const float *update, double *scores) {
    for (int canary = 0; canary < CANARIES; canary++) {
        scores[canary] = fmax(scores[canary], update[canary % UNITS * FEATURES + canary / UNITS]);
    }
}

static void pass_with_canaries(const float *weights, const pictures *data, const canaries *flock,
                               const int64_t *slots, int count, mlp_pass *pass) {
    int64_t shown[MICRO_BATCH] = {0};
    for (int row = 0; row < count; row++) {
        shown[row] = slots[row] < (int64_t)data->count ? slots[row] : DPAMP_DUMMY;
    }
    backpropagate(weights, data, shown, count, pass);
    for (int row = 0; row < count; row++) {
        if (shown[row] != slots[row]) {
            plant_gradient(flock->joined[slots[row] - (int64_t)data->count], row, pass);
        }
    }
}

static void train(dpamp_run *run, const settings *flags, const pictures *data, canaries *flock) {
    static float weights[MLP_PARAMETERS];
    static float update[MLP_PARAMETERS];
    static mlp_pass pass;
    initialise_mlp(weights);
    dpamp_gradients *gradients = NULL;
    check(dpamp_gradients_create(run, &gradients));
    for (uint64_t step = 0; step < flags->steps; step++) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        check(dpamp_run_next_batch(run, &slots, &count));
        for (uint64_t done = 0; done < count; done += MICRO_BATCH) {
            int rows = (int)fmin((double)(count - done), MICRO_BATCH);
            pass_with_canaries(weights, data, flock, slots + done, rows, &pass);
            accumulate_pass(run, gradients, done, rows, &pass);
        }
        check(dpamp_run_release_float(run, 0, MLP_PARAMETERS, NULL, update));
        double rate = flags->learning_rate * (1 - (double)step / (double)flags->steps);
        cblas_saxpy(MLP_PARAMETERS, (float)-rate, update, 1, weights, 1);
        observe(update, flock->scores);
    }
    dpamp_gradients_free(gradients);
}

/* Trains by `plan`, and tests the guarantee that `claimed` records. */
static void audit(const dpamp_plan *plan, const dpamp_plan *claimed, const settings *flags,
                  const pictures *data) {
    static canaries flock;
    dpamp_key *key = make_key(flags, 0);
    toss_coins(key, &flock);
    dpamp_run *run = start_mlp_run(plan, key, data->count + flock.joined_count);
    train(run, flags, data, &flock);
    dpamp_run_free(run);
    dpamp_key_free(key);

    double epsilon = 0;
    double delta = 0;
    double at_least = 0;
    uint64_t correct = 0;
    check(dpamp_plan_guarantee(claimed, &epsilon, &delta, NULL));
    check(dpamp_audit_count_correct(flock.scores, flock.coins, CANARIES, GUESSES, 0, &correct));
    check(dpamp_audit_epsilon(CANARIES, GUESSES, correct, delta, CONFIDENCE, &at_least));
    printf("%" PRIu64 " of %d guesses are right, so epsilon is at least %.2f\n", correct, GUESSES,
           floor(100 * at_least) / 100);
    printf("the claim of epsilon %g %s\n", epsilon, at_least > epsilon ? "is REFUTED" : "stands");
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    settings defaults = default_settings();
    defaults.epsilon = 4;
    defaults.learning_rate = 5.66;
    settings flags = read_flags(argc, argv, "", defaults);
    pictures data = load_pictures(flags.data, "train");
    dpamp_builder *builder = start_poisson_plan(&flags);
    check(dpamp_builder_set_participations(builder, fmin(PARTICIPATIONS, (double)flags.steps)));
    dpamp_plan *honest = calibrate(builder, &flags);
    printf("The quickstart's DP-SGD:\n");
    audit(honest, honest, &flags, &data);

    /* The fault: a host that thinks of the batch's mean scales the noise down, though the run
     * already divides. Its model only gets better, so nothing else would show it. */
    dpamp_plan *faulty = NULL;
    double sigma = dpamp_plan_sigma(honest) / dpamp_plan_batch_size(honest);
    check(dpamp_builder_set_sigma(builder, fmax(sigma, 1e-3)));
    check(dpamp_builder_build(builder, &faulty));
    printf("\nA copy that divides its noise by the batch size twice:\n");
    audit(faulty, honest, &flags, &data);

    dpamp_plan_free(faulty);
    dpamp_plan_free(honest);
    dpamp_builder_free(builder);
    free_pictures(&data);
}
