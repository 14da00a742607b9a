#include "layers.h"

#include "../common/support.h"

#include <stdio.h>

static dpamp_status add_use(dpamp_gradients *gradients, const use *used) {
    const dpamp_type type = DPAMP_FLOAT32;
    const tensor *input = used->input;
    const tensor *output = used->output_gradient;
    uint64_t tokens = output->ne[1];
    if (used->kind == EMBEDDING) {
        return dpamp_gradients_add_embedding32(gradients, used->weight, tokens, input->data, type,
                                               output->data, output->ne[0]);
    }
    if (used->kind == GAIN) {
        return dpamp_gradients_add_gain(gradients, used->weight, tokens, type, input->data, type,
                                        output->data, output->ne[0]);
    }
    return dpamp_gradients_add_linear(gradients, used->weight, tokens, type, input->data,
                                      input->ne[0], type, output->data, output->ne[0]);
}

/* The check names the tensor if the tied head is forgotten, or if ggml has reused an array. */
void check_layer_calls(dpamp_run *run, transformer *model, document public_text) {
    dpamp_gradients *gradients = NULL;
    check(dpamp_gradients_create(run, &gradients));
    run_pass(model, public_text, KEEP_USES);
    for (int i = 0; i < USES; i++) {
        check(add_use(gradients, &model->uses[i]));
    }
    check(dpamp_run_check_layers(run, gradients, 1, 0));
    puts("the layer calls agree with ggml's gradient");
    dpamp_gradients_free(gradients);
}
