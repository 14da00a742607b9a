#include "logistic.h"

#include "support.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

static void score(const float *weights, const float *features, float *scores) {
    memset(scores, 0, CLASSES * sizeof *scores);
    cblas_sgemv(CblasRowMajor, CblasNoTrans, CLASSES, FEATURES, 1, weights, FEATURES, features, 1,
                1, scores, 1);
}

void logistic_gradient(const float *weights, const pictures *data, int64_t slot, float *gradient) {
    float features[FEATURES];
    float errors[CLASSES];
    int label = read_slot(data, slot, features);
    score(weights, features, errors);
    scores_to_errors(label, errors);
    memset(gradient, 0, PARAMETERS * sizeof *gradient);
    cblas_sger(CblasRowMajor, CLASSES, FEATURES, 1, errors, 1, features, 1, gradient, FEATURES);
}

void accumulate_next_batch(dpamp_run *run, const float *weights, const pictures *data) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    check(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t i = 0; i < count; i++) {
        float gradient[PARAMETERS];
        logistic_gradient(weights, data, slots[i], gradient);
        check(dpamp_run_accumulate_float(run, i, 1, gradient, PARAMETERS));
    }
}

void descend(float *weights, double learning_rate, const float *update) {
    cblas_saxpy(PARAMETERS, (float)-learning_rate, update, 1, weights, 1);
}

void print_test_accuracy(const char *folder, const float *weights) {
    pictures test = load_pictures(folder, "t10k");
    printf("test accuracy %.2f%%\n", accuracy(&test, score, weights));
    free_pictures(&test);
}
