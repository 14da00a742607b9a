#include "transformer.h"

#include "../common/support.h"

#include <ggml-cpu.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEAD_WIDTH = WIDTH / HEADS,
    HIDDEN = 2 * WIDTH,
    MOST_NODES = 512
};

/* The embedding comes first, then these for each block, and last a gain. A gain has one row. */
static const struct {
    const char *name;
    int columns;
    int rows;
} block_weights[] = {
    {"attention gain", WIDTH, 1}, {"query", WIDTH, WIDTH}, {"key", WIDTH, WIDTH},
    {"value", WIDTH, WIDTH},      {"mix", WIDTH, WIDTH},   {"feed-forward gain", WIDTH, 1},
    {"up", WIDTH, HIDDEN},        {"down", HIDDEN, WIDTH},
};

static struct ggml_context *new_context(void) {
    size_t bytes = ggml_tensor_overhead() * 2 * MOST_NODES;
    bytes += ggml_graph_overhead_custom(MOST_NODES, true);
    return ggml_init((struct ggml_init_params){.mem_size = bytes, .no_alloc = true});
}

static void add_weight(transformer *model, int index, const char *name, int columns, int rows) {
    model->weights[index] = ggml_new_tensor_2d(model->lasting, GGML_TYPE_F32, columns, rows);
    model->gradients[index] = ggml_dup_tensor(model->lasting, model->weights[index]);
    ggml_set_param(ggml_set_name(model->weights[index], name));
}

void start_transformer(transformer *model) {
    *model = (transformer){.backend = ggml_backend_cpu_init(),
                           .lasting = new_context(),
                           .pass = new_context(),
                           .allocator = ggml_gallocr_new(ggml_backend_cpu_buffer_type())};
    ggml_backend_cpu_set_n_threads(model->backend, 1);
    int count = 0;
    add_weight(model, count++, "embedding", WIDTH, VOCABULARY);
    for (int block = 0; block < BLOCKS; block++) {
        for (size_t i = 0; i < sizeof block_weights / sizeof *block_weights; i++) {
            add_weight(model, count++, block_weights[i].name, block_weights[i].columns,
                       block_weights[i].rows);
        }
    }
    add_weight(model, count, "last gain", WIDTH, 1);
    model->buffer = ggml_backend_alloc_ctx_tensors(model->lasting, model->backend);
    ggml_backend_buffer_clear(model->buffer, 0);

    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < TENSORS; i++) {
        const tensor *weight = model->weights[i];
        float *values = weight->data;
        for (int64_t j = 0; j < ggml_nelements(weight); j++) {
            double drawn = (2 * erand48(seed) - 1) / sqrt((double)weight->ne[0]);
            values[j] = weight->ne[1] == 1 ? 1 : (float)drawn;
        }
    }
}

void free_transformer(transformer *model) {
    ggml_gallocr_free(model->allocator);
    ggml_free(model->pass);
    ggml_backend_buffer_free(model->buffer);
    ggml_free(model->lasting);
    ggml_backend_free(model->backend);
}

/* Applies the next weight, in the order of their list. After the last comes the first again. */
static tensor *apply(transformer *model, int kind, tensor *input) {
    int index = model->use_count % TENSORS;
    tensor *weight = model->weights[index];
    tensor *output = kind == EMBEDDING ? ggml_get_rows(model->pass, weight, input)
                     : kind == GAIN    ? ggml_mul(model->pass, input, weight)
                                       : ggml_mul_mat(model->pass, weight, input);
    model->uses[model->use_count++] = (use){kind, index, input, output, NULL};
    return output;
}

static tensor *normalize(transformer *model, tensor *state) {
    return apply(model, GAIN, ggml_rms_norm(model->pass, state, 1e-5F));
}

static tensor *into_heads(transformer *model, tensor *state) {
    return ggml_reshape_3d(model->pass, apply(model, LINEAR, state), HEAD_WIDTH, HEADS,
                           state->ne[1]);
}

static tensor *by_head(struct ggml_context *pass, tensor *heads, tensor *positions) {
    return ggml_cont(
        pass, ggml_permute(pass, ggml_rope(pass, heads, positions, HEAD_WIDTH, 0), 0, 2, 1, 3));
}

static tensor *attend(transformer *model, tensor *state, tensor *positions) {
    struct ggml_context *pass = model->pass;
    tensor *queries = by_head(pass, into_heads(model, state), positions);
    tensor *keys = by_head(pass, into_heads(model, state), positions);
    tensor *values = ggml_cont(pass, ggml_permute(pass, into_heads(model, state), 1, 2, 0, 3));
    tensor *scores = ggml_diag_mask_inf(pass, ggml_mul_mat(pass, keys, queries), 0);
    tensor *shares = ggml_soft_max_ext(pass, scores, NULL, 1 / sqrtf(HEAD_WIDTH), 0);
    tensor *mixed = ggml_permute(pass, ggml_mul_mat(pass, values, shares), 0, 2, 1, 3);
    return apply(model, LINEAR, ggml_reshape_2d(pass, ggml_cont(pass, mixed), WIDTH, state->ne[1]));
}

static tensor *predict(transformer *model, tensor *tokens, tensor *positions) {
    model->use_count = 0;
    tensor *state = apply(model, EMBEDDING, tokens);
    for (int block = 0; block < BLOCKS; block++) {
        state = ggml_add(model->pass, state, attend(model, normalize(model, state), positions));
        tensor *hidden = ggml_silu(model->pass, apply(model, LINEAR, normalize(model, state)));
        state = ggml_add(model->pass, state, apply(model, LINEAR, hidden));
    }
    return apply(model, LINEAR, normalize(model, state));
}

/* `one` starts the backward pass, as the gradient of the loss. */
static void add_backward_pass(transformer *model, struct ggml_cgraph *graph, tensor *one) {
    tensor *sums[MOST_NODES] = {0};
    int count = ggml_graph_n_nodes(graph);
    for (int node = 0; node < count; node++) {
        for (int i = 0; i < TENSORS; i++) {
            if (ggml_graph_node(graph, node) == model->weights[i]) {
                sums[node] = model->gradients[i];
            }
        }
    }
    sums[count - 1] = one;
    ggml_build_backward_expand(model->pass, graph, sums);

    /* This operation is wrong if the allocator lets it overwrite its first argument. */
    for (int node = count; node < ggml_graph_n_nodes(graph); node++) {
        if (ggml_graph_node(graph, node)->op == GGML_OP_RMS_NORM_BACK) {
            ggml_set_output(ggml_graph_node(graph, node)->src[0]);
        }
    }
}

/* The allocator gives a tensor's memory to a later one of the same pass, unless it is an output.
 * Marking a view as one does not keep the memory behind it, so this makes a copy. */
static tensor *kept_copy(transformer *model, struct ggml_cgraph *graph, tensor *original) {
    tensor *copy = ggml_cont(model->pass, original);
    ggml_set_output(copy);
    ggml_build_forward_expand(graph, copy);
    return copy;
}

static void keep_uses(transformer *model, struct ggml_cgraph *graph) {
    for (use *kept = model->uses; kept < model->uses + USES; kept++) {
        kept->input = kept_copy(model, graph, kept->input);
        kept->output_gradient = kept_copy(model, graph, ggml_graph_get_grad(graph, kept->output));
    }
}

static tensor *new_input(transformer *model, enum ggml_type type, int64_t columns, int64_t rows) {
    tensor *input = ggml_new_tensor_2d(model->pass, type, columns, rows);
    ggml_set_input(input);
    return input;
}

double run_pass(transformer *model, document text, pass_kind kind) {
    ggml_reset(model->pass);
    tensor *tokens = new_input(model, GGML_TYPE_I32, text.length, 1);
    tensor *positions = new_input(model, GGML_TYPE_I32, text.length, 1);
    tensor *labels = new_input(model, GGML_TYPE_F32, VOCABULARY, text.length);
    tensor *one = new_input(model, GGML_TYPE_F32, 1, 1);
    tensor *loss = ggml_cross_entropy_loss(model->pass, predict(model, tokens, positions), labels);
    ggml_set_output(loss);
    ggml_set_loss(loss);
    struct ggml_cgraph *graph = ggml_new_graph_custom(model->pass, MOST_NODES, true);
    ggml_build_forward_expand(graph, loss);
    ggml_build_forward_expand(graph, one);
    if (kind != LOSS_ONLY) {
        add_backward_pass(model, graph, one);
    }
    if (kind == KEEP_USES) {
        keep_uses(model, graph);
    }
    if (!ggml_gallocr_alloc_graph(model->allocator, graph)) {
        fail("ggml could not allocate a pass");
    }

    memset(labels->data, 0, ggml_nbytes(labels));
    for (int32_t i = 0; i < text.length; i++) {
        ((int32_t *)tokens->data)[i] = text.tokens[i];
        ((int32_t *)positions->data)[i] = i;
        ((float *)labels->data)[i * VOCABULARY + text.tokens[i + 1]] = 1;
    }
    *(float *)one->data = 1;
    if (ggml_backend_graph_compute(model->backend, graph) != GGML_STATUS_SUCCESS) {
        fail("ggml could not run a pass");
    }
    return *(float *)loss->data;
}
