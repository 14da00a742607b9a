/* The layer calls for this model, which need no gradient of a weight. The trainer only checks them.
 */
#ifndef EXAMPLES_GGML_LAYERS_H
#define EXAMPLES_GGML_LAYERS_H

#include "transformer.h"

#include <dpamp/dpamp.h>

/* Compares them with ggml's own gradient of a public document. The run has the model's gradients
 * bound, and they are zeros. */
void check_layer_calls(dpamp_run *run, transformer *model, document public_text);

#endif
