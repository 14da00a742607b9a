#ifndef DPI_SCHEDULE_SUBSET_H
#define DPI_SCHEDULE_SUBSET_H

#include "random/stream.h"

/* Writes an exactly uniform choice of k of the numbers 0 to n - 1, in increasing order. It needs
 * k <= n, takes O(k log k) time and allocates nothing. */
void dpi_draw_subset(dpi_stream *stream, uint32_t n, uint32_t k, uint32_t *sorted);

#endif
