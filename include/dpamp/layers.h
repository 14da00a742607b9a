/** @file
 * Clipping for linear layers, biases, gains and embeddings, without a row for each record.
 *
 * Each call adds one use of a tensor to a ::dpamp_gradients, and dpamp_run_accumulate() then clips
 * these tensors together with those given as rows. Add every use of a tied weight to the same
 * tensor: its gradient is their sum, and the norm includes the cross terms.
 *
 * An array holds `tokens` vectors for each slot that will be accumulated, with no gaps: its shape
 * is [slots, tokens, width]. `tokens` is 1 for a layer with no token axis. Tokens whose output
 * gradients are zero change none of a record's bits, so records may be padded to any length.
 *
 * After dpamp_gradients_copy_slots(), each call copies its arrays. Otherwise they must stay as they
 * are until the accumulation, which refuses if their first slot has changed.
 *
 * Output gradients are those of each record's own loss, so sum the losses and do not average them.
 * Gradients are formed in single precision. A record whose gradient is not finite there contributes
 * zero. A plan with a model split is refused.
 */
#ifndef DPAMP_LAYERS_H
#define DPAMP_LAYERS_H

#include <dpamp/tensors.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Makes the layer calls and dpamp_gradients_set_rows() copy their arrays, which hold `count`
 * slots, until the list is next accumulated or cleared. The host may then reuse an array as soon as
 * its call returns. */
DPAMP_API dpamp_status dpamp_gradients_copy_slots(dpamp_gradients *gradients, uint64_t count);

/** Adds a use of `tensor` as the weight of a linear layer, stored as `output_width` rows of
 * `input_width` numbers. A record's gradient is the sum over its tokens of the output gradient
 * times the transposed input. For a weight stored as one row for each input, exchange the three
 * arguments of the inputs with the three of the output gradients. */
DPAMP_API dpamp_status dpamp_gradients_add_linear(dpamp_gradients *gradients, uint64_t tensor,
                                                  uint64_t tokens, dpamp_type input_type,
                                                  const void *inputs, uint64_t input_width,
                                                  dpamp_type output_type,
                                                  const void *output_gradients,
                                                  uint64_t output_width);

/** Adds a use of `tensor` as a bias of `width` numbers. A record's gradient is the sum of its
 * tokens' output gradients. With one token, this adds any gradient to a tensor's other uses. */
DPAMP_API dpamp_status dpamp_gradients_add_bias(dpamp_gradients *gradients, uint64_t tensor,
                                                uint64_t tokens, dpamp_type type,
                                                const void *output_gradients, uint64_t width);

/** Adds a use of `tensor` as the gain of a LayerNorm or an RMSNorm, of `width` numbers.
 * `normalized` holds what the gain multiplies. A record's gradient is the sum over its tokens of
 * that times the output gradient, number by number. */
DPAMP_API dpamp_status dpamp_gradients_add_gain(dpamp_gradients *gradients, uint64_t tensor,
                                                uint64_t tokens, dpamp_type input_type,
                                                const void *normalized, dpamp_type output_type,
                                                const void *output_gradients, uint64_t width);

/** Adds a use of `tensor` as an embedding, stored as rows of `width` numbers. `indices` has the
 * shape [slots, tokens], and gives the row to which each token's output gradient is added. A token
 * with a negative index is skipped. A record with an index past the last row counts as not finite.
 */
DPAMP_API dpamp_status dpamp_gradients_add_embedding(dpamp_gradients *gradients, uint64_t tensor,
                                                     uint64_t tokens, const int64_t *indices,
                                                     dpamp_type type, const void *output_gradients,
                                                     uint64_t width);

/** The same as dpamp_gradients_add_embedding(), for indices of 32 bits. */
DPAMP_API dpamp_status dpamp_gradients_add_embedding32(dpamp_gradients *gradients, uint64_t tensor,
                                                       uint64_t tokens, const int32_t *indices,
                                                       dpamp_type type,
                                                       const void *output_gradients,
                                                       uint64_t width);

/** Adds a use of `tensor` as an embedding of positions: token i of each record is added to row i.
 */
DPAMP_API dpamp_status dpamp_gradients_add_positions(dpamp_gradients *gradients, uint64_t tensor,
                                                     uint64_t tokens, dpamp_type type,
                                                     const void *output_gradients, uint64_t width);

/** Checks a host's layer calls. `gradients` lists `count` records, and the arrays of
 * dpamp_run_bind_gradient() hold the gradient of record `index` from a backward pass on it alone. A
 * tensor that differs by over 1%, or 8% in 16 bits, is refused by its number. Otherwise the list is
 * cleared and the arrays are zeroed. It needs no step, and spends nothing: use public records. */
DPAMP_API dpamp_status dpamp_run_check_layers(dpamp_run *run, dpamp_gradients *gradients,
                                              uint64_t count, uint64_t index);

#ifdef __cplusplus
}
#endif

#endif
