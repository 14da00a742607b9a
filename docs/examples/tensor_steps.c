/* Micro-batches, by layer calls and from norms as on a device. It fits the line y = 2 x + 1, whose
 * slope and offset are two tensors, under a clip norm that adapts. */
#include <dpamp/dpamp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLOPE,
    OFFSET,
    TENSORS
};

enum {
    RECORDS = 10000,
    STEPS = 200,
    MICRO_BATCH = 32
};

static float weights[TENSORS];
static float inputs[MICRO_BATCH];
static float errors[MICRO_BATCH]; /* the gradient of each record's own loss at the output */
static float own[TENSORS];

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

static void backpropagate(const int64_t *slots, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        inputs[i] = 2.0F * (float)slots[i] / RECORDS - 1;
        float y = 2 * inputs[i] + 1 + 0.5F * (float)(slots[i] % 3 - 1);
        errors[i] = weights[SLOPE] * inputs[i] + weights[OFFSET] - y;
    }
}

static void form_gradient(int64_t record, float *gradient) {
    backpropagate(&record, 1);
    gradient[SLOPE] = errors[0] * inputs[0];
    gradient[OFFSET] = errors[0];
}

static dpamp_plan *make_plan(void) {
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    check(dpamp_builder_create("poisson", STEPS, &builder));
    check(dpamp_builder_set_rate(builder, 0.1));
    check(dpamp_builder_set_records(builder, RECORDS));
    check(dpamp_builder_set_sigma(builder, 2));
    check(dpamp_builder_set_adaptive_clipping(builder, 0.9, 0.2, 0.01));
    check(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return plan;
}

static dpamp_run *start(const dpamp_plan *plan) {
    dpamp_run_options *options = NULL;
    dpamp_run *run = NULL;
    check(dpamp_run_options_create(&options));
    check(dpamp_run_options_add_matrix(options, 1, 1, 0));
    check(dpamp_run_options_add_tensor(options, 1, 0));
    check(dpamp_run_create(plan, RECORDS, TENSORS, options, &run));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_bind_gradient(run, tensor, DPAMP_FLOAT32, &own[tensor]));
    }
    dpamp_run_options_free(options);
    return run;
}

static void add_layers(dpamp_gradients *gradients, uint64_t count) {
    const dpamp_type type = DPAMP_FLOAT32;
    const uint64_t tokens = 1;
    const uint64_t width = 1;
    check(dpamp_gradients_copy_slots(gradients, count));
    check(dpamp_gradients_add_linear(gradients, SLOPE, tokens, type, inputs, width, type, errors,
                                     width));
    check(dpamp_gradients_add_bias(gradients, OFFSET, tokens, type, errors, width));
}

static void check_on_public_records(dpamp_run *run, dpamp_gradients *gradients) {
    const int64_t made_up[] = {RECORDS + 1, RECORDS + 2};
    backpropagate(made_up, 2);
    add_layers(gradients, 2);
    form_gradient(made_up[1], own);
    check(dpamp_run_check_layers(run, gradients, 2, 1));
}

static void step_by_layers(dpamp_run *run, dpamp_gradients *gradients) {
    const int64_t *slots = NULL;
    uint64_t total = 0;
    check(dpamp_run_next_batch(run, &slots, &total));
    for (uint64_t first = 0; first < total; first += MICRO_BATCH) {
        uint64_t count = total - first < MICRO_BATCH ? total - first : MICRO_BATCH;
        backpropagate(slots + first, count);
        add_layers(gradients, count);
        check(dpamp_run_accumulate(run, first, count, gradients));
    }
    check(dpamp_run_release_gradients(run));
}

/* This run's dpamp_run_sum_type() is DPAMP_INT32. The release would refuse the other. */
static void step_from_norms(dpamp_run *run) {
    const int64_t *slots = NULL;
    uint64_t total = 0;
    int32_t sums[TENSORS] = {0};
    check(dpamp_run_next_batch(run, &slots, &total));
    for (uint64_t slot = 0; slot < total; slot++) {
        float gradient[TENSORS];
        form_gradient(slots[slot], gradient);
        const double norms[TENSORS] = {fabsf(gradient[SLOPE]), fabsf(gradient[OFFSET])};
        float factors[TENSORS];
        check(dpamp_run_whole_factors(run, slot, 1, norms, factors));
        for (int tensor = 0; tensor < TENSORS; tensor++) {
            sums[tensor] += factors[tensor] > 0 ? (int32_t)(factors[tensor] * gradient[tensor]) : 0;
        }
    }
    check(dpamp_run_release(run, 0, TENSORS, DPAMP_INT32, sums, DPAMP_FLOAT32, own));
}

int main(void) {
    dpamp_plan *plan = make_plan();
    dpamp_run *run = start(plan);
    dpamp_gradients *gradients = NULL;
    check(dpamp_gradients_create(run, &gradients));
    check_on_public_records(run, gradients);
    for (int step = 0; step < STEPS; step++) {
        if (step % 2 == 0) {
            step_by_layers(run, gradients);
        } else {
            step_from_norms(run);
        }
        for (int tensor = 0; tensor < TENSORS; tensor++) {
            weights[tensor] -= 0.2F * own[tensor];
        }
    }
    printf("slope %.2f, offset %.2f, clip norm %.2f\n", weights[SLOPE], weights[OFFSET],
           dpamp_run_clip_norm(run));
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
