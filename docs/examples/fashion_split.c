/* A two-layer network on Fashion-MNIST, split by hidden units. Each time that a record is sampled
 * it trains one submodel, drawn in secret, and that secret buys less noise for the same budget.
 * The network is trained with that smaller sigma, and again with the sigma of an unsplit plan. */
#include "common/fashion.h"
#include "common/planning.h"
#include "common/support.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A submodel is a row of weights into each of its hidden units, then a row out of each. The
 * output biases come last: all submodels share them. */
enum {
    SUBMODELS = 4,
    UNITS = 16,
    INCOMING = UNITS * FEATURES,
    SUBMODEL = INCOMING + UNITS * CLASSES,
    BIASES = SUBMODELS * SUBMODEL,
    PARAMETERS = BIASES + CLASSES
};

/* Adds `scale` times a submodel's scores, and leaves its units' outputs in `hidden`. */
static void add_scores(const float *submodel, const float *features, float scale, float *hidden,
                       float *scores) {
    for (size_t unit = 0; unit < UNITS; unit++) {
        hidden[unit] = tanhf(cblas_sdot(FEATURES, submodel + unit * FEATURES, 1, features, 1));
        cblas_saxpy(CLASSES, scale * hidden[unit], submodel + INCOMING + unit * CLASSES, 1, scores,
                    1);
    }
}

/* The whole network is the mean of its submodels. */
static void score(const float *weights, const float *features, float *scores) {
    memcpy(scores, weights + BIASES, CLASSES * sizeof *scores);
    for (size_t part = 0; part < SUBMODELS; part++) {
        float hidden[UNITS];
        add_scores(weights + part * SUBMODEL, features, 1.0F / SUBMODELS, hidden, scores);
    }
}

/* Writes only one submodel's gradient and the biases'. The run takes the rest as zero. */
static void write_gradient(const float *weights, uint64_t part, const float *features, int label,
                           float *gradient) {
    const float *submodel = weights + part * SUBMODEL;
    float *own = gradient + part * SUBMODEL;
    float *errors = gradient + BIASES;
    float hidden[UNITS];
    memcpy(errors, weights + BIASES, CLASSES * sizeof *errors);
    add_scores(submodel, features, 1, hidden, errors);
    scores_to_errors(label, errors);
    memset(own, 0, SUBMODEL * sizeof *own);
    for (size_t unit = 0; unit < UNITS; unit++) {
        size_t outgoing = INCOMING + unit * CLASSES;
        float slope = 1 - hidden[unit] * hidden[unit];
        float error = slope * cblas_sdot(CLASSES, submodel + outgoing, 1, errors, 1);
        cblas_saxpy(FEATURES, error, features, 1, own + unit * FEATURES, 1);
        cblas_saxpy(CLASSES, hidden[unit], errors, 1, own + outgoing, 1);
    }
}

static void take_step(dpamp_run *run, const pictures *data, double learning_rate, float *weights) {
    static float gradient[PARAMETERS];
    static float update[PARAMETERS];
    const int64_t *slots = NULL;
    uint64_t count = 0;
    check(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t part = 0;
        check(dpamp_run_submodel(run, i, &part));
        float features[FEATURES];
        int label = read_slot(data, slots[i], features);
        write_gradient(weights, part, features, label, gradient);
        check(dpamp_run_accumulate_float(run, i, 1, gradient, PARAMETERS));
    }
    check(dpamp_run_release_float(run, 0, PARAMETERS, NULL, update));
    cblas_saxpy(PARAMETERS, (float)-learning_rate, update, 1, weights, 1);
}

static void train(const char *title, const dpamp_plan *plan, const settings *flags,
                  const pictures *data, const pictures *test) {
    static float weights[PARAMETERS];
    unsigned short public_seed[3] = {0};
    for (int j = 0; j < PARAMETERS; j++) {
        float width = j % SUBMODEL < INCOMING ? 0.07F : 1;
        weights[j] = width * (float)(erand48(public_seed) - 0.5);
    }
    dpamp_run *run = start_run(flags, plan, data, PARAMETERS);
    printf("%s\n", title);
    print_plan(plan, flags);
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        take_step(run, data, flags->learning_rate, weights);
    }
    printf("test accuracy %.2f%%\n\n", accuracy(test, score, weights));
    dpamp_run_free(run);
}

static void split(dpamp_builder *builder) {
    check(dpamp_builder_set_submodels(builder, SUBMODELS));
    for (int part = 0; part < SUBMODELS; part++) {
        check(dpamp_builder_append_part(builder, SUBMODEL, part));
    }
    check(dpamp_builder_append_part(builder, CLASSES, DPAMP_SHARED_PART));
    check(dpamp_builder_set_shared_fraction(builder, 0.01));
}

int main(int argc, char **argv) {
    settings flags = read_flags(argc, argv, "", default_settings());
    dpamp_builder *builder = start_poisson_plan(&flags);
    dpamp_plan *unsplit = calibrate(builder, &flags);
    split(builder);
    dpamp_plan *amplified = calibrate(builder, &flags);
    dpamp_plan *unamplified = NULL;
    check(dpamp_builder_set_sigma(builder, dpamp_plan_sigma(unsplit)));
    check(dpamp_builder_build(builder, &unamplified));

    pictures data = load_pictures(flags.data, "train");
    pictures test = load_pictures(flags.data, "t10k");
    train("With the split's amplification:", amplified, &flags, &data, &test);
    train("Without it, which leaves some of the budget unspent:", unamplified, &flags, &data,
          &test);

    free_pictures(&test);
    free_pictures(&data);
    dpamp_plan_free(unamplified);
    dpamp_plan_free(amplified);
    dpamp_plan_free(unsplit);
    dpamp_builder_free(builder);
}
