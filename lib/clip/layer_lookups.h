/* A tensor whose uses are all lookups: only the rows that a record names are formed. */
#ifndef DPI_CLIP_LAYER_LOOKUPS_H
#define DPI_CLIP_LAYER_LOOKUPS_H

#include "clip/layer.h"

static inline bool dpi_has_only_lookups(const dpi_layer *layer) {
    return layer->tokens[DPI_USE_LOOKUP] == dpi_layer_tokens(layer);
}

uint64_t dpi_lookup_scratch_bytes(const dpi_layer *layer);

/* The squared norm of the gradient as it is formed, if the record is zero in all other uses. */
double dpi_lookup_squares(const dpi_layer_record *record);

void dpi_add_lookups(const dpi_layer_record *record, float factor, dpi_sum sum);

#endif
