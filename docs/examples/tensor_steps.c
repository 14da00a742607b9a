/* The code of docs/guide/training-in-c.md: it fits the line y = 2 x + 1, whose slope and offset are
 * two tensors, under a clip norm that adapts. */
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
static float rows[TENSORS][MICRO_BATCH];

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

static void compute_rows(const int64_t *slots, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        float x = 2.0F * (float)slots[i] / RECORDS - 1;
        float y = 2 * x + 1 + 0.5F * (float)(slots[i] % 3 - 1);
        rows[OFFSET][i] = weights[SLOPE] * x + weights[OFFSET] - y;
        rows[SLOPE][i] = rows[OFFSET][i] * x;
    }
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
    const uint64_t sizes[TENSORS] = {1, 1};
    uint64_t parameters = 0;
    dpamp_run_options *options = NULL;
    dpamp_run *run = NULL;
    check(dpamp_run_options_create(&options));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_options_add_tensor(options, sizes[tensor], 0));
        parameters += sizes[tensor];
    }
    check(dpamp_run_create(plan, RECORDS, parameters, options, &run));
    dpamp_run_options_free(options);
    return run;
}

static void step_from_rows(dpamp_run *run, dpamp_gradients *gradients, float *update) {
    const int64_t *slots = NULL;
    uint64_t total = 0;
    check(dpamp_run_next_batch(run, &slots, &total));
    for (uint64_t first = 0; first < total; first += MICRO_BATCH) {
        uint64_t count = total - first < MICRO_BATCH ? total - first : MICRO_BATCH;
        compute_rows(slots + first, count);
        for (int tensor = 0; tensor < TENSORS; tensor++) {
            check(dpamp_gradients_set_rows(gradients, tensor, DPAMP_FLOAT32, rows[tensor], 1));
        }
        check(dpamp_run_accumulate(run, first, count, gradients));
    }
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_release_tensor(run, tensor, DPAMP_FLOAT64, NULL, DPAMP_FLOAT32,
                                       &update[tensor]));
    }
}

static void step_from_norms(dpamp_run *run, float *update) {
    const int64_t *slots = NULL;
    uint64_t total = 0;
    double sums[TENSORS] = {0};
    check(dpamp_run_next_batch(run, &slots, &total));
    for (uint64_t first = 0; first < total; first += MICRO_BATCH) {
        uint64_t count = total - first < MICRO_BATCH ? total - first : MICRO_BATCH;
        double norms[TENSORS * MICRO_BATCH];
        float factors[TENSORS * MICRO_BATCH];
        compute_rows(slots + first, count);
        for (uint64_t k = 0; k < TENSORS * count; k++) {
            norms[k] = fabsf(rows[k / count][k % count]);
        }
        check(dpamp_run_tensor_factors(run, first, count, norms, DPAMP_FLOAT32, factors));
        for (uint64_t k = 0; k < TENSORS * count; k++) {
            sums[k / count] += factors[k] > 0 ? factors[k] * rows[k / count][k % count] : 0;
        }
    }
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        check(dpamp_run_release_tensor(run, tensor, DPAMP_FLOAT64, &sums[tensor], DPAMP_FLOAT32,
                                       &update[tensor]));
    }
}

int main(void) {
    dpamp_plan *plan = make_plan();
    dpamp_run *run = start(plan);
    dpamp_gradients *gradients = NULL;
    check(dpamp_gradients_create(run, &gradients));
    for (int step = 0; step < STEPS; step++) {
        float update[TENSORS];
        if (step % 2 == 0) {
            step_from_rows(run, gradients, update);
        } else {
            step_from_norms(run, update);
        }
        for (int tensor = 0; tensor < TENSORS; tensor++) {
            weights[tensor] -= 0.2F * update[tensor];
        }
    }
    printf("slope %.2f, offset %.2f, clip norm %.2f\n", weights[SLOPE], weights[OFFSET],
           dpamp_run_clip_norm(run));
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
