/* Standard normals in double precision, addressed by key, nonce and index.
 *
 * Checkpoints depend on their bits, so the construction in gaussian_kernel.c never changes. */
#ifndef DPI_RANDOM_GAUSSIAN_H
#define DPI_RANDOM_GAUSSIAN_H

#include "base/cpu.h"
#include "random/key.h"

/* Normals are made in aligned groups of this many, and part of a group costs as much as all. */
enum {
    DPI_GAUSSIAN_GROUP = 128
};

/* Writes the normals at indices `first` to `first + count - 1`. Their bits do not depend on the
 * instruction set or on how a range is cut into calls. */
void dpi_gaussian_fill(dpi_isa isa, const dpamp_key *key, uint64_t nonce, uint64_t first,
                       size_t count, double *normals);

#endif
