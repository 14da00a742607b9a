/* The layer calls: each adds one use to a tensor. */
#include "run/gradients.h"

#include <dpamp/layers.h>
#include <inttypes.h>

/* `blamed` names the width in an error. A use with one row fits any shape of its size. */
static dpamp_status check_shape(const dpi_listed_tensor *listed, uint64_t tensor,
                                const dpi_use *use, uint64_t rows, const char *blamed) {
    const dpi_layer *layer = &listed->layer;
    const uint64_t columns = use->right.width;
    if (rows * columns != listed->size) {
        return DPI_FAIL(DPAMP_INVALID, blamed,
                        "tensor %" PRIu64 " has %" PRIu64 " parameters, which is not %" PRIu64
                        " times %" PRIu64,
                        tensor, listed->size, rows, columns);
    }
    bool has_shape = layer->tokens[DPI_USE_LINEAR] + layer->tokens[DPI_USE_LOOKUP] > 0;
    uint64_t known = has_shape ? layer->columns : listed->columns;
    if (use->kind == DPI_USE_ELEMENTWISE || known == 0 || known == columns) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, blamed,
                    "tensor %" PRIu64 " has %" PRIu64 " rows of %" PRIu64 " numbers%s, but this "
                    "use has %" PRIu64 " of %" PRIu64 ": are its two arrays exchanged?",
                    tensor, listed->size / known, known, has_shape ? " in another use" : "", rows,
                    columns);
}

static dpamp_status make_room_for(dpi_listed_tensor *listed, const dpi_use *use) {
    dpi_layer *layer = &listed->layer;
    DPI_TRY(dpi_check_count("uses", layer->use_count + 1, 1, DPI_MAX_LAYER_USES));
    DPI_TRY(dpi_check_count("tokens", use->tokens, 1, DPI_MAX_LAYER_TOKENS));
    DPI_TRY(
        dpi_check_count("tokens", dpi_layer_tokens(layer) + use->tokens, 1, DPI_MAX_LAYER_TOKENS));
    if (layer->use_count < listed->use_capacity) {
        return DPAMP_OK;
    }
    size_t capacity = 2 * listed->use_capacity + 1;
    dpi_use *uses = DPI_NEW(dpi_use, capacity);
    if (uses == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < layer->use_count; i++) {
        uses[i] = layer->uses[i];
    }
    dpi_free_secret(layer->uses, listed->use_capacity * sizeof *uses);
    layer->uses = uses;
    listed->use_capacity = capacity;
    return DPAMP_OK;
}

/* Unless the host has said how many slots the array holds, only the first is sure to exist, and
 * only while the batch has a slot left. */
static dpamp_status secure(dpamp_gradients *gradients, uint64_t tokens, dpi_vectors *vectors) {
    if (vectors->values == NULL || (gradients->is_copying && gradients->copied_slots == 0)) {
        return DPAMP_OK;
    }
    if (gradients->is_copying) {
        return dpi_copy_vectors(&gradients->context, &gradients->copies, gradients->copied_slots,
                                tokens, vectors);
    }
    vectors->checksum =
        gradients->slots_flag->is_raised ? dpi_vectors_checksum(vectors, tokens) : 0;
    return DPAMP_OK;
}

static dpamp_status secure_both(dpamp_gradients *gradients, dpi_use *use) {
    const size_t used = gradients->copies.used;
    DPI_TRY(secure(gradients, use->tokens, &use->left));
    dpamp_status status = secure(gradients, use->tokens, &use->right);
    if (status != DPAMP_OK) {
        gradients->copies.used = used;
    }
    return status;
}

static dpamp_status add_use(dpamp_gradients *gradients, uint64_t tensor, dpi_use use,
                            const char *blamed) {
    uint64_t size = 0;
    DPI_TRY(dpi_gradients_tensor_size(gradients, tensor, &size));
    dpi_listed_tensor *listed = &gradients->tensors[tensor];
    dpi_layer *layer = &listed->layer;
    uint64_t rows = use.kind == DPI_USE_LINEAR   ? use.left.width
                    : use.kind == DPI_USE_LOOKUP ? size / use.right.width
                                                 : 1;
    DPI_TRY(check_shape(listed, tensor, &use, rows, blamed));
    if (use.kind == DPI_USE_LOOKUP && use.left.values == NULL && use.tokens > rows) {
        return DPI_FAIL(DPAMP_INVALID, "tokens",
                        "tokens is %" PRIu64 ", but tensor %" PRIu64 " has %" PRIu64 " positions",
                        use.tokens, tensor, rows);
    }
    DPI_TRY(dpi_check_count("rows", rows, 1, DPI_MAX_LAYER_ROWS));
    if (layer->use_count == 0) {
        DPI_TRY(dpi_gradients_check_unset(gradients, tensor));
    }
    DPI_TRY(make_room_for(listed, &use));
    DPI_TRY(secure_both(gradients, &use));
    if (layer->use_count == 0 || use.kind != DPI_USE_ELEMENTWISE) {
        layer->rows = rows;
        layer->columns = use.right.width;
    }
    layer->uses[layer->use_count++] = use;
    layer->tokens[use.kind] += use.tokens;
    listed->is_given = true;
    return DPAMP_OK;
}

static dpamp_status read_vectors(const char *type_name, dpamp_type type, const void *values,
                                 const char *width_name, uint64_t width, dpi_vectors *vectors) {
    *vectors = (dpi_vectors){.values = values, .width = width};
    DPI_TRY(dpi_read_type(type_name, type, &vectors->type));
    return dpi_check_count(width_name, width, 1, DPI_MAX_LAYER_WIDTH);
}

dpamp_status dpamp_gradients_add_linear(dpamp_gradients *gradients, uint64_t tensor,
                                        uint64_t tokens, dpamp_type input_type, const void *inputs,
                                        uint64_t input_width, dpamp_type output_type,
                                        const void *output_gradients, uint64_t output_width) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(inputs);
    DPI_REQUIRE(output_gradients);
    dpi_use use = {.kind = DPI_USE_LINEAR, .tokens = tokens};
    DPI_TRY(read_vectors("input_type", input_type, inputs, "input_width", input_width, &use.right));
    DPI_TRY(read_vectors("output_type", output_type, output_gradients, "output_width", output_width,
                         &use.left));
    return add_use(gradients, tensor, use, "input_width");
}

dpamp_status dpamp_gradients_add_gain(dpamp_gradients *gradients, uint64_t tensor, uint64_t tokens,
                                      dpamp_type input_type, const void *normalized,
                                      dpamp_type output_type, const void *output_gradients,
                                      uint64_t width) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(normalized);
    DPI_REQUIRE(output_gradients);
    dpi_use use = {.kind = DPI_USE_ELEMENTWISE, .tokens = tokens};
    DPI_TRY(read_vectors("input_type", input_type, normalized, "width", width, &use.left));
    DPI_TRY(read_vectors("output_type", output_type, output_gradients, "width", width, &use.right));
    return add_use(gradients, tensor, use, "width");
}

/* For a use whose only floating array is the output gradients. */
static dpamp_status add_outputs(dpamp_gradients *gradients, uint64_t tensor, dpi_use use,
                                dpamp_type type, const void *output_gradients, uint64_t width) {
    DPI_REQUIRE(output_gradients);
    DPI_TRY(read_vectors("type", type, output_gradients, "width", width, &use.right));
    return add_use(gradients, tensor, use, "width");
}

dpamp_status dpamp_gradients_add_bias(dpamp_gradients *gradients, uint64_t tensor, uint64_t tokens,
                                      dpamp_type type, const void *output_gradients,
                                      uint64_t width) {
    DPI_STANDARD_ARITHMETIC;
    const dpi_use use = {.kind = DPI_USE_ELEMENTWISE, .tokens = tokens};
    return add_outputs(gradients, tensor, use, type, output_gradients, width);
}

static dpi_use lookup(uint64_t tokens, dpi_number_type type, const void *indices) {
    return (dpi_use){.kind = DPI_USE_LOOKUP,
                     .tokens = tokens,
                     .left = {.type = type, .values = indices, .width = 1}};
}

dpamp_status dpamp_gradients_add_embedding(dpamp_gradients *gradients, uint64_t tensor,
                                           uint64_t tokens, const int64_t *indices, dpamp_type type,
                                           const void *output_gradients, uint64_t width) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(indices);
    return add_outputs(gradients, tensor, lookup(tokens, DPI_INT64, indices), type,
                       output_gradients, width);
}

dpamp_status dpamp_gradients_add_embedding32(dpamp_gradients *gradients, uint64_t tensor,
                                             uint64_t tokens, const int32_t *indices,
                                             dpamp_type type, const void *output_gradients,
                                             uint64_t width) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(indices);
    return add_outputs(gradients, tensor, lookup(tokens, DPI_INT32, indices), type,
                       output_gradients, width);
}

dpamp_status dpamp_gradients_add_positions(dpamp_gradients *gradients, uint64_t tensor,
                                           uint64_t tokens, dpamp_type type,
                                           const void *output_gradients, uint64_t width) {
    DPI_STANDARD_ARITHMETIC;
    return add_outputs(gradients, tensor, lookup(tokens, DPI_INT64, NULL), type, output_gradients,
                       width);
}
