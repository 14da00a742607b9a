/* A record's gradient, formed one block at a time. The scratch is a dpi_block_scratch. */
#ifndef DPI_CLIP_LAYER_BLOCKS_H
#define DPI_CLIP_LAYER_BLOCKS_H

#include "clip/layer.h"
#include "clip/layer_kernel.h"

uint64_t dpi_layer_blocks(const dpi_layer *layer);

dpi_block dpi_form_block(const dpi_layer_record *record, uint64_t block);

/* The squared norm of the gradient as it is formed. */
double dpi_block_squares(const dpi_layer_record *record);

/* Adds one block of the whole numbers of the first `count` records to the tensor's sum. */
void dpi_add_block(dpi_layer_record record, uint64_t count, uint64_t block, const dpi_token *lone,
                   const float *factors, dpi_sum sum);

#endif
