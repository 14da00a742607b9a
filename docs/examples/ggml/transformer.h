/* A small transformer in ggml, shaped like Llama, with a tied head. It knows nothing of privacy. */
#ifndef EXAMPLES_GGML_TRANSFORMER_H
#define EXAMPLES_GGML_TRANSFORMER_H

#include "glosses.h"

#include <ggml-alloc.h>
#include <ggml-backend.h>

enum {
    WIDTH = 48,
    HEADS = 2,
    BLOCKS = 2,
    TENSORS = 2 + 8 * BLOCKS,
    USES = TENSORS + 1 /* the embedding is also the head */
};

typedef struct ggml_tensor tensor;

/* One use of a weight in the last pass. */
typedef struct {
    enum {
        EMBEDDING,
        GAIN,
        LINEAR
    } kind;
    int weight;
    tensor *input;
    tensor *output;
    tensor *output_gradient;
} use;

typedef struct {
    tensor *weights[TENSORS];
    tensor *gradients[TENSORS];
    use uses[USES];
    int use_count;

    ggml_backend_t backend;
    struct ggml_context *lasting;
    ggml_backend_buffer_t buffer;
    struct ggml_context *pass;
    ggml_gallocr_t allocator;
} transformer;

typedef enum {
    LOSS_ONLY,
    ADD_GRADIENTS, /* adds the loss's gradient to `gradients` */
    KEEP_USES      /* does so too, and keeps the arrays of `uses` until the next pass */
} pass_kind;

void start_transformer(transformer *model);
void free_transformer(transformer *model);

/* Returns the document's mean loss for a token, in nats. */
double run_pass(transformer *model, document text, pass_kind kind);

#endif
