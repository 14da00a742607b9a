/* Trains a transformer on WordNet's definitions with ggml, one record at a time. A record is a
 * whole definition. The text is public, and stands in for private documents. */
#include "../common/planning.h"
#include "../common/support.h"
#include "layers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PUBLISHED_DOCUMENTS = 82000, /* a plan is public, so this is not a count of the data */
    BATCH = 64,
    HELD_OUT_PERIOD = 400,
    REPORT_PERIOD = 10
};

static dpamp_plan *make_plan(const settings *flags) {
    dpamp_builder *builder = NULL;
    check(dpamp_builder_create("poisson", flags->steps, &builder));
    check(dpamp_builder_set_records(builder, PUBLISHED_DOCUMENTS));
    check(dpamp_builder_set_rate(builder, (double)BATCH / PUBLISHED_DOCUMENTS));
    check(dpamp_builder_set_loss_bound(builder, 5)); /* a blind guess loses 4.6 */
    dpamp_plan *plan = calibrate(builder, flags);
    dpamp_builder_free(builder);
    return plan;
}

static dpamp_run *start_run_for(const transformer *model, const dpamp_plan *plan, uint64_t records,
                                const settings *flags) {
    dpamp_run_options *options = NULL;
    dpamp_run *run = NULL;
    dpamp_key *key = make_key(flags, 0);
    check(dpamp_run_options_create(&options));
    check(dpamp_run_options_set_key(options, key));
    uint64_t parameters = 0;
    for (int i = 0; i < TENSORS; i++) {
        const tensor *weight = model->weights[i];
        check(dpamp_run_options_add_matrix(options, weight->ne[1], weight->ne[0], 0));
        parameters += ggml_nelements(weight);
    }
    check(dpamp_run_create(plan, records, parameters, options, &run));
    for (int i = 0; i < TENSORS; i++) {
        check(dpamp_run_bind_gradient(run, i, DPAMP_FLOAT32, model->gradients[i]->data));
    }
    dpamp_run_options_free(options);
    dpamp_key_free(key);
    return run;
}

/* Leaves the update in the model's gradients, and returns the mean loss. Both have their noise. */
static double private_step(dpamp_run *run, transformer *model, const corpus *text) {
    const int64_t *records = NULL;
    uint64_t count = 0;
    check(dpamp_run_next_batch(run, &records, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        /* Any document can stand in for a dummy, whose gradient is left out. */
        document record = text->documents[records[slot] == DPAMP_DUMMY ? 0 : records[slot]];
        check(dpamp_run_accumulate_record(run, slot, run_pass(model, record, ADD_GRADIENTS)));
    }
    double loss = 0;
    check(dpamp_run_release_gradients(run));
    check(dpamp_run_release_loss(run, NULL, &loss));
    return loss;
}

typedef struct {
    double mean;
    double square;
} moments;

/* Adam, whose first step is step 1. */
static void move_weights(transformer *model, moments *state, double step, double rate) {
    const double decay = 0.9;
    const double square_decay = 0.99;
    rate *= sqrt(1 - pow(square_decay, step)) / (1 - pow(decay, step));
    for (int i = 0; i < TENSORS; i++) {
        float *weights = model->weights[i]->data;
        const float *update = model->gradients[i]->data;
        for (int64_t j = 0; j < ggml_nelements(model->weights[i]); j++, state++) {
            state->mean += (1 - decay) * (update[j] - state->mean);
            state->square += (1 - square_decay) * (update[j] * update[j] - state->square);
            weights[j] -= (float)(rate * state->mean / (sqrt(state->square) + 1e-12));
        }
    }
}

static void train(dpamp_run *run, transformer *model, const corpus *text, const settings *flags) {
    size_t parameters = 0;
    for (int i = 0; i < TENSORS; i++) {
        parameters += ggml_nelements(model->weights[i]);
    }
    moments *state = allocate(parameters, sizeof *state);
    double losses = 0;
    for (uint64_t step = 1; step <= flags->steps; step++) {
        losses += private_step(run, model, text);
        double left = 1 - (double)(step - 1) / (double)flags->steps;
        move_weights(model, state, (double)step, left * flags->learning_rate);
        if (step % REPORT_PERIOD == 0) {
            printf("step %" PRIu64 ", private loss %.2f\n", step, losses / REPORT_PERIOD);
            (void)fflush(stdout);
            losses = 0;
        }
    }
    free(state);
}

/* This has no noise, so the documents must be public. */
static void print_held_out_loss(transformer *model, const corpus *text) {
    double total = 0;
    for (size_t i = 0; i < text->count; i++) {
        total += run_pass(model, text->documents[i], LOSS_ONLY);
    }
    printf("held-out loss %.3f\n", total / (double)text->count);
}

int main(int argc, char **argv) {
    settings defaults = {
        .data = "/usr/share/wordnet", .epsilon = 4, .learning_rate = 0.01, .steps = 200};
    settings flags = read_flags(argc, argv, "", defaults);
    char path[PATH_MAX];
    corpus training;
    corpus held_out;
    join_path(flags.data, "data.noun", path);
    read_glosses(path, HELD_OUT_PERIOD, &training, &held_out);

    transformer model;
    start_transformer(&model);
    dpamp_plan *plan = make_plan(&flags);
    dpamp_run *run = start_run_for(&model, plan, training.count, &flags);
    check_layer_calls(run, &model, held_out.documents[0]);
    print_plan(plan, &flags);
    print_held_out_loss(&model, &held_out);
    train(run, &model, &training, &flags);
    print_held_out_loss(&model, &held_out);

    dpamp_run_free(run);
    dpamp_plan_free(plan);
    free_transformer(&model);
    free_corpus(&training);
    free_corpus(&held_out);
}
