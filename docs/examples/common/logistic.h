/* Logistic regression: one row of weights for each class. */
#ifndef EXAMPLES_LOGISTIC_H
#define EXAMPLES_LOGISTIC_H

#include "fashion.h"

#include <dpamp/dpamp.h>

enum {
    PARAMETERS = CLASSES * FEATURES
};

void logistic_gradient(const float *weights, const pictures *data, int64_t slot, float *gradient);

/* Begins the run's next step, and gives it the gradient of each slot. */
void accumulate_next_batch(dpamp_run *run, const float *weights, const pictures *data);

void descend(float *weights, double learning_rate, const float *update);

void print_test_accuracy(const char *folder, const float *weights);

#endif
