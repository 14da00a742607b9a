#include "mlp.h"

#include "support.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void initialise_mlp(float *weights) {
    unsigned short public_seed[3] = {0};
    for (int j = 0; j < MLP_PARAMETERS; j++) {
        double inputs = j < LAST_WEIGHTS_AT ? PIXELS : UNITS;
        weights[j] = (float)((2 * erand48(public_seed) - 1) / sqrt(inputs));
    }
}

static void rectify(float *units) {
    for (int unit = 0; unit < UNITS; unit++) {
        units[unit] = units[unit] > 0 ? units[unit] : 0;
    }
}

static void zero_where_inactive(const float *restrict units, float *restrict errors) {
    for (int unit = 0; unit < UNITS; unit++) {
        float error = errors[unit];
        errors[unit] = units[unit] > 0 ? error : 0;
    }
}

static void forward(const float *weights, const float *features, int count, float *units,
                    float *scores) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, UNITS, FEATURES, 1, features,
                FEATURES, weights, FEATURES, 0, units, UNITS);
    for (size_t row = 0; row < (size_t)count; row++) {
        rectify(units + row * UNITS);
        memcpy(scores + row * CLASSES, weights + LAST_BIASES_AT, CLASSES * sizeof *scores);
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, CLASSES, UNITS, 1, units, UNITS,
                weights + LAST_WEIGHTS_AT, UNITS, 1, scores, CLASSES);
}

void score_mlp(const float *weights, const float *features, float *scores) {
    float units[UNITS];
    forward(weights, features, 1, units, scores);
}

void backpropagate(const float *weights, const pictures *data, const int64_t *slots, int count,
                   mlp_pass *pass) {
    int labels[MICRO_BATCH];
    for (int row = 0; row < count; row++) {
        labels[row] = read_slot(data, slots[row], pass->features[row]);
    }
    forward(weights, *pass->features, count, *pass->units, *pass->class_errors);
    for (int row = 0; row < count; row++) {
        scores_to_errors(labels[row], pass->class_errors[row]);
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, UNITS, CLASSES, 1,
                *pass->class_errors, CLASSES, weights + LAST_WEIGHTS_AT, UNITS, 0,
                *pass->unit_errors, UNITS);
    for (int row = 0; row < count; row++) {
        zero_where_inactive(pass->units[row], pass->unit_errors[row]);
    }
}

dpamp_run *start_mlp_run(const dpamp_plan *plan, const dpamp_key *key, uint64_t records) {
    dpamp_run_options *options = NULL;
    dpamp_run *run = NULL;
    check(dpamp_run_options_create(&options));
    check(dpamp_run_options_set_key(options, key));
    check(dpamp_run_options_add_matrix(options, UNITS, FEATURES, 0));
    check(dpamp_run_options_add_matrix(options, CLASSES, UNITS, 0));
    check(dpamp_run_options_add_tensor(options, CLASSES, 0));
    check(dpamp_run_create(plan, records, MLP_PARAMETERS, options, &run));
    dpamp_run_options_free(options);
    return run;
}

void accumulate_pass(dpamp_run *run, dpamp_gradients *gradients, uint64_t first, uint64_t count,
                     const mlp_pass *pass) {
    const uint64_t tokens = 1;
    check(dpamp_gradients_add_linear(gradients, FIRST_WEIGHTS, tokens, DPAMP_FLOAT32,
                                     pass->features, FEATURES, DPAMP_FLOAT32, pass->unit_errors,
                                     UNITS));
    check(dpamp_gradients_add_linear(gradients, LAST_WEIGHTS, tokens, DPAMP_FLOAT32, pass->units,
                                     UNITS, DPAMP_FLOAT32, pass->class_errors, CLASSES));
    check(dpamp_gradients_add_bias(gradients, LAST_BIASES, tokens, DPAMP_FLOAT32,
                                   pass->class_errors, CLASSES));
    check(dpamp_run_accumulate(run, first, count, gradients));
}
