/* Flat rows of gradients in micro-batches, and a restart, on a model that learns two means.
 * Usage: integrate_steps PLAN CHECKPOINT */
#include <dpamp/dpamp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RECORDS = 10000,
    PARAMETERS = 2,
    MICRO_BATCH = 16
};

static float weights[PARAMETERS];

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

static void compute_gradient(int64_t record, float *gradient) {
    gradient[0] = weights[0] - (float)(record % 2);
    gradient[1] = weights[1] - (float)(record % 4 == 0);
}

static void step_in_micro_batches(dpamp_run *run, float *update) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    check(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t first = 0; first < count; first += MICRO_BATCH) {
        uint64_t rows = count - first < MICRO_BATCH ? count - first : MICRO_BATCH;
        float gradients[MICRO_BATCH][PARAMETERS];
        for (uint64_t row = 0; row < rows; row++) {
            int64_t slot = slots[first + row];
            compute_gradient(slot == DPAMP_DUMMY ? 0 : slot, gradients[row]);
        }
        check(dpamp_run_accumulate_float(run, first, rows, gradients[0], PARAMETERS));
    }
    check(dpamp_run_release_float(run, 0, PARAMETERS, NULL, update));
}

static dpamp_run *resume(const char *path, const dpamp_plan *plan,
                         const dpamp_run_options *options) {
    dpamp_checkpoint *checkpoint = NULL;
    dpamp_run *run = NULL;
    check(dpamp_checkpoint_load(NULL, path, &checkpoint));
    check(dpamp_checkpoint_continue(checkpoint, NULL, plan, RECORDS, PARAMETERS, options, &run));
    dpamp_checkpoint_free(checkpoint);
    return run;
}

static void train(dpamp_run *run, uint64_t end) {
    while (dpamp_run_step(run) < end) {
        float update[PARAMETERS];
        step_in_micro_batches(run, update);
        for (int j = 0; j < PARAMETERS; j++) {
            weights[j] -= 0.05F * update[j];
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fprintf(stderr, "usage: integrate_steps PLAN CHECKPOINT\n");
        return EXIT_FAILURE;
    }
    dpamp_plan *plan = NULL;
    dpamp_run *run = NULL;
    check(dpamp_plan_load(argv[1], &plan));
    dpamp_run_options *options = NULL;
    check(dpamp_run_options_create(&options));
    check(dpamp_run_options_set_data_fingerprint(options, "two means", 9));
    check(dpamp_run_create(plan, RECORDS, PARAMETERS, options, &run));
    train(run, dpamp_plan_steps(plan) / 2);
    check(dpamp_run_save(run, argv[2]));
    dpamp_run_free(run);

    run = resume(argv[2], plan, options);
    dpamp_run_options_free(options);
    train(run, dpamp_plan_steps(plan));
    printf("means %.2f and %.2f, of 0.50 and 0.25\n", weights[0], weights[1]);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
