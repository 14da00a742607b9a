/* The norm of a record's gradient from two Gram matrices of its tokens: ghost clipping. */
#ifndef DPI_CLIP_LAYER_GRAM_H
#define DPI_CLIP_LAYER_GRAM_H

#include "clip/layer.h"

uint64_t dpi_gram_scratch_bytes(const dpi_layer *layer);

/* Writes a bound on the norm of the gradient as it will be formed, and any lone token. Returns
 * false if forming it is the cheaper way to its norm, or if it may not be finite. The layer needs a
 * linear use, and the record must be zero in any elementwise ones. */
bool dpi_gram_norm(const dpi_layer_record *record, double *norm, dpi_token *lone);

#endif
