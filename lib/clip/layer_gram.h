/* The norm of a record's gradient from two Gram matrices of its tokens: ghost clipping. */
#ifndef DPI_CLIP_LAYER_GRAM_H
#define DPI_CLIP_LAYER_GRAM_H

#include "clip/layer.h"

static inline bool dpi_gram_applies(const dpi_layer *layer) {
    return layer->tokens[DPI_USE_LINEAR] > 0 && layer->tokens[DPI_USE_ELEMENTWISE] == 0;
}

uint64_t dpi_gram_scratch_bytes(const dpi_layer *layer);

/* Writes a bound on the norm of the gradient as it will be formed, and any lone token. Returns
 * false if forming it is the cheaper way to its norm, or if it may not be finite. */
bool dpi_gram_norm(const dpi_layer_record *record, double *norm, dpi_token *lone);

#endif
