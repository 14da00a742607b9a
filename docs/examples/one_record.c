/* The short way to make a trainer private: one record at a time. It fits the line y = 2 x + 1,
 * whose slope and offset are two tensors, and prints a private loss curve. */
#include <dpamp/dpamp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLOPE,
    OFFSET,
    TENSORS
};

enum {
    RECORDS = 10000,
    PARAMETERS = 2,
    STEPS = 200,
    REPORT_STEPS = 50
};

static const uint64_t sizes[TENSORS] = {1, 1};
static float weights[TENSORS][1];
static float gradients[TENSORS][1];

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

/* The trainer's own pass, on a batch of one. It adds to the gradients, and returns the loss. */
static double forward_and_backward(int64_t record) {
    float x = 2.0F * (float)record / RECORDS - 1;
    float error = *weights[SLOPE] * x + *weights[OFFSET] - (2 * x + 1);
    *gradients[SLOPE] += error * x;
    *gradients[OFFSET] += error;
    return error * error / 2;
}

static void optimizer_step(void) {
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        *weights[tensor] -= 0.1F * *gradients[tensor];
    }
}

static dpamp_plan *make_plan(void) {
    dpamp_builder *builder;
    dpamp_plan *draft, *plan;
    check(dpamp_builder_create("poisson", STEPS, &builder));
    check(dpamp_builder_set_rate(builder, 0.1));
    check(dpamp_builder_set_records(builder, RECORDS));
    check(dpamp_builder_set_loss_bound(builder, 4));
    check(dpamp_builder_build(builder, &draft));
    check(dpamp_calibrate(NULL, draft, 4, 1e-5, &plan, NULL));
    dpamp_plan_free(draft);
    dpamp_builder_free(builder);
    return plan;
}

static void report_loss(dpamp_run *run) {
    static double total;
    double loss;
    check(dpamp_run_release_loss(run, NULL, &loss));
    total += loss;
    if (dpamp_run_step(run) % REPORT_STEPS == 0) {
        printf("loss %.2f\n", total / REPORT_STEPS);
        total = 0;
    }
}

static dpamp_run *start(const dpamp_plan *plan) {
    dpamp_run_options *options;
    dpamp_run *run;
    check(dpamp_run_options_create(&options));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_options_add_tensor(options, sizes[tensor], 0));
    }
    check(dpamp_run_create(plan, RECORDS, PARAMETERS, options, &run));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_bind_gradient(run, tensor, DPAMP_FLOAT32, gradients[tensor]));
    }
    dpamp_run_options_free(options);
    return run;
}

static void step(dpamp_run *run) {
    const int64_t *slots;
    uint64_t count;
    check(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        double loss = forward_and_backward(slots[slot] == DPAMP_DUMMY ? 0 : slots[slot]);
        check(dpamp_run_accumulate_record(run, slot, loss));
    }
    check(dpamp_run_release_gradients(run));
    optimizer_step();
}

int main(void) {
    dpamp_plan *plan = make_plan();
    dpamp_run *run = start(plan);
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        step(run);
        report_loss(run);
    }
    printf("slope %.2f, offset %.2f\n", *weights[SLOPE], *weights[OFFSET]);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
