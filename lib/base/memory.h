/* Every allocation of the library's own goes through here. */
#ifndef DPI_BASE_MEMORY_H
#define DPI_BASE_MEMORY_H

#include "base/status.h"

/* Zeroed and aligned to 64 bytes; a count of 0 is allowed. On failure returns NULL and sets the
 * message, so the caller only returns DPAMP_OUT_OF_MEMORY. */
void *dpi_allocate(uint64_t count, size_t size);

#define DPI_NEW(type, count) ((type *)dpi_allocate(count, sizeof(type)))

void dpi_free(void *memory);

/* For keys, noise, batches and sums. */
void dpi_free_secret(void *memory, size_t bytes);

#endif
