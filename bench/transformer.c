/* A step of a model with distilgpt2's shapes: without privacy, by layers, and one record at a time.
 * The host is only its products in OpenBLAS and a plain update. A real one also has attention, a
 * softmax and an optimizer, which add the same time to every way.
 *
 * Usage: transformer layer|layers|copies|records TOKENS ROUNDS */
#include "measure.h"

#include <cblas.h>
#include <stdbool.h>

enum {
    WIDTH = 768,
    WORDS = 50257,
    POSITIONS = 1024,
    BLOCKS = 6,
    BATCH = 16,
    STEPS = 64, /* With one pass over the data, each step has exactly BATCH records. */
    MOST_TENSORS = 80
};

typedef enum kind {
    LINEAR,
    TIED, /* the embedding, and the last layer */
    PLACES,
    GAIN,
    BIAS
} kind;

typedef struct tensor {
    kind kind;
    int rows;
    int columns;
    float *weights;
    float *gradient;
    const float *inputs;
    const float *errors; /* the gradients at the outputs */
} tensor;

typedef struct model {
    int tokens;
    int count;
    uint64_t parameters;
    tensor tensors[MOST_TENSORS];
    int64_t *words;
    float *outputs;
    dpamp_run *run;
    dpamp_gradients *list;
} model;

static float *random_floats(size_t count) {
    static uint32_t state = 1;
    float *values = touched(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(int32_t)state * 0x1p-36F;
    }
    return values;
}

/* A bias shares the output gradients of the tensor before it. */
static void add_tensor(model *net, kind use, int rows, int columns) {
    const size_t tokens = (size_t)BATCH * net->tokens;
    const size_t size = (size_t)rows * columns;
    tensor *added = &net->tensors[net->count++];
    *added = (tensor){use,  rows, columns, random_floats(size), touched(size * sizeof(float)),
                      NULL, NULL};
    added->inputs = use != BIAS && use != PLACES ? random_floats(tokens * columns) : NULL;
    added->errors =
        use == BIAS ? added[-1].errors : random_floats(tokens * (use <= TIED ? rows : columns));
    net->parameters += size;
}

static void add_with_bias(model *net, kind use, int rows, int columns) {
    add_tensor(net, use, rows, columns);
    add_tensor(net, BIAS, 1, use == GAIN ? columns : rows);
}

static void add_all_tensors(model *net) {
    add_tensor(net, TIED, WORDS, WIDTH);
    add_tensor(net, PLACES, POSITIONS, WIDTH);
    for (int block = 0; block < BLOCKS; block++) {
        add_with_bias(net, GAIN, 1, WIDTH);
        add_with_bias(net, LINEAR, 3 * WIDTH, WIDTH);
        add_with_bias(net, LINEAR, WIDTH, WIDTH);
        add_with_bias(net, GAIN, 1, WIDTH);
        add_with_bias(net, LINEAR, 4 * WIDTH, WIDTH);
        add_with_bias(net, LINEAR, WIDTH, 4 * WIDTH);
    }
    add_with_bias(net, GAIN, 1, WIDTH);
    net->outputs = touched(sizeof(float) * BATCH * net->tokens * WORDS);
    net->words = touched(sizeof(int64_t) * BATCH * net->tokens);
    for (int i = 0; i < BATCH * net->tokens; i++) {
        net->words[i] = (int64_t)i * 7919 % WORDS;
    }
}

/* The forward product, and that for the gradients at the inputs. */
static void pass(const model *net, const tensor *layer, size_t first, int count) {
    if (layer->kind <= TIED) {
        const int rows = layer->rows;
        const int columns = layer->columns;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, rows, columns, 1,
                    layer->inputs + first * columns, columns, layer->weights, columns, 0,
                    net->outputs, rows);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, columns, rows, 1,
                    layer->errors + first * rows, rows, layer->weights, columns, 0, net->outputs,
                    columns);
    }
}

static void add_gradient(const model *net, const tensor *layer, size_t first, int count) {
    const int rows = layer->rows;
    const int columns = layer->columns;
    if (layer->kind <= TIED) {
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, columns, count, 1,
                    layer->errors + first * rows, rows, layer->inputs + first * columns, columns, 1,
                    layer->gradient, columns);
    }
    const float *errors = layer->kind == TIED ? layer[1].errors : layer->errors;
    for (size_t i = first; layer->kind != LINEAR && i < first + count; i++) {
        size_t row = layer->kind == TIED     ? (size_t)net->words[i]
                     : layer->kind == PLACES ? i % net->tokens
                                             : 0;
        if (layer->kind == GAIN) {
            cblas_ssbmv(CblasRowMajor, CblasUpper, columns, 0, 1, layer->inputs + i * columns, 1,
                        errors + i * columns, 1, 1, layer->gradient, 1);
        } else {
            cblas_saxpy(columns, 1, errors + i * columns, 1, layer->gradient + row * columns, 1);
        }
    }
}

static dpamp_status list_layer(const model *net, int index) {
    const tensor *layer = &net->tensors[index];
    const dpamp_type type = DPAMP_FLOAT32;
    const uint64_t tokens = net->tokens;
    switch (layer->kind) {
    case PLACES:
        return dpamp_gradients_add_positions(net->list, index, tokens, type, layer->errors, WIDTH);
    case GAIN:
        return dpamp_gradients_add_gain(net->list, index, tokens, type, layer->inputs, type,
                                        layer->errors, WIDTH);
    case BIAS:
        return dpamp_gradients_add_bias(net->list, index, tokens, type, layer->errors,
                                        layer->columns);
    case TIED:
        require(dpamp_gradients_add_embedding(net->list, index, tokens, net->words, type,
                                              layer[1].errors, WIDTH));
        break;
    case LINEAR:
        break;
    }
    return dpamp_gradients_add_linear(net->list, index, tokens, type, layer->inputs, layer->columns,
                                      type, layer->errors, layer->rows);
}

static void start_run(model *net) {
    dpamp_builder *builder = NULL;
    dpamp_strategy *taps = NULL;
    dpamp_plan *plan = NULL;
    dpamp_run_options *options = NULL;
    uint64_t ids[BATCH * STEPS];
    require(
        dpamp_strategy_from_taps((uint64_t[]){1, 2, 3}, (double[]){0.57, 0.21, 0.09}, 3, &taps));
    require(dpamp_builder_create("fixed", STEPS, &builder));
    require(dpamp_builder_set_participations(builder, 1));
    require(dpamp_builder_set_separation(builder, STEPS));
    require(dpamp_builder_set_records(builder, (uint64_t)BATCH * STEPS));
    require(dpamp_builder_set_sigma(builder, 1));
    require(dpamp_builder_set_strategy(builder, taps));
    require(dpamp_builder_build(builder, &plan));
    require(dpamp_run_options_create(&options));
    for (int i = 0; i < BATCH * STEPS; i++) {
        ids[i] = i;
    }
    require(dpamp_run_options_set_record_ids(options, ids, (uint64_t)BATCH * STEPS));
    for (const tensor *each = net->tensors; each != net->tensors + net->count; each++) {
        require(dpamp_run_options_add_matrix(options, each->rows, each->columns, 0));
    }
    require(dpamp_run_create(plan, (uint64_t)BATCH * STEPS, net->parameters, options, &net->run));
    require(dpamp_gradients_create(net->run, &net->list));
    for (int i = 0; i < net->count; i++) {
        require(dpamp_run_bind_gradient(net->run, i, DPAMP_FLOAT32, net->tensors[i].gradient));
    }
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
    dpamp_builder_free(builder);
    dpamp_strategy_free(taps);
}

static void begin_step(const model *net) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    require(dpamp_run_next_batch(net->run, &slots, &count));
}

/* Steps of zeros, until every tap has a step to reach back to and all memory has been touched. */
static void warm_up(const model *net) {
    while (dpamp_run_step(net->run) < 3) {
        begin_step(net);
        for (int i = 0; i < net->count; i++) {
            require(dpamp_gradients_set_zero(net->list, i));
        }
        require(dpamp_run_accumulate(net->run, 0, BATCH, net->list));
        require(dpamp_run_release_gradients(net->run));
    }
}

static void descend(const model *net) {
    for (const tensor *each = net->tensors; each != net->tensors + net->count; each++) {
        cblas_saxpy(each->rows * each->columns, -1e-4F, each->gradient, 1, each->weights, 1);
    }
}

static void backpropagate(const model *net, size_t first, int count) {
    for (const tensor *each = net->tensors; each != net->tensors + net->count; each++) {
        pass(net, each, first, count);
        add_gradient(net, each, first, count);
    }
}

static void step_plainly(const model *net) {
    for (const tensor *each = net->tensors; each != net->tensors + net->count; each++) {
        memset(each->gradient, 0, sizeof(float) * each->rows * each->columns);
    }
    backpropagate(net, 0, BATCH * net->tokens);
    descend(net);
}

static void step_privately(const model *net, const char *way) {
    const bool by_records = strcmp(way, "records") == 0;
    begin_step(net);
    for (size_t slot = 0; by_records && slot < BATCH; slot++) {
        backpropagate(net, slot * net->tokens, net->tokens);
        require(dpamp_run_accumulate_record(net->run, slot, 0));
    }
    if (strcmp(way, "copies") == 0) {
        require(dpamp_gradients_copy_slots(net->list, BATCH));
    }
    for (int i = 0; !by_records && i < net->count; i++) {
        pass(net, &net->tensors[i], 0, BATCH * net->tokens);
        require(list_layer(net, i));
    }
    if (!by_records) {
        require(dpamp_run_accumulate(net->run, 0, BATCH, net->list));
    }
    require(dpamp_run_release_gradients(net->run));
    descend(net);
}

/* Keeps the least time of the plain way, and of the private one. */
static void time_steps(const model *net, const char *way, double *seconds) {
    double start = cpu_seconds();
    step_plainly(net);
    seconds[0] = fmin(seconds[0], cpu_seconds() - start);
    start = cpu_seconds();
    step_privately(net, way);
    seconds[1] = fmin(seconds[1], cpu_seconds() - start);
}

/* The norms and the sum of one layer, beside its plain product. */
static void time_layer(const model *net, double *seconds) {
    begin_step(net);
    double start = cpu_seconds();
    add_gradient(net, net->tensors, 0, BATCH * net->tokens);
    seconds[0] = fmin(seconds[0], cpu_seconds() - start);
    start = cpu_seconds();
    require(list_layer(net, 0));
    require(dpamp_run_accumulate(net->run, 0, BATCH, net->list));
    seconds[1] = fmin(seconds[1], cpu_seconds() - start);
    require(dpamp_run_release_gradients(net->run));
}

int main(int argc, char **argv) {
    static model net;
    const char *way = argc == 4 ? argv[1] : "layer";
    const long rounds = argc == 4 ? strtol(argv[3], NULL, 10) : 9;
    const bool is_one_layer = strcmp(way, "layer") == 0;
    net.tokens = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 64;
    if (is_one_layer) {
        add_tensor(&net, LINEAR, 4 * WIDTH, WIDTH);
    } else {
        add_all_tensors(&net);
    }
    /* So that OpenBLAS has all its memory. */
    for (const tensor *each = net.tensors; !is_one_layer && each != net.tensors + 12; each++) {
        pass(&net, each, 0, BATCH * net.tokens);
    }
    add_gradient(&net, net.tensors, 0, BATCH * net.tokens);
    const double host_megabytes = peak_megabytes();
    start_run(&net);
    warm_up(&net);
    double seconds[2] = {INFINITY, INFINITY};
    for (long round = 0; round < rounds; round++) {
        if (is_one_layer) {
            time_layer(&net, seconds);
        } else {
            time_steps(&net, way, seconds);
        }
    }
    printf("{\"plain\": %g, \"private\": %g, \"parameters\": %g, \"megabytes\": %g}\n", seconds[0],
           seconds[1], (double)net.parameters, peak_megabytes() - host_megabytes);
    dpamp_gradients_free(net.list);
    dpamp_run_free(net.run);
}
