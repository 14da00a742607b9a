#ifndef DPI_RANDOM_GAUSSIAN_KERNEL_H
#define DPI_RANDOM_GAUSSIAN_KERNEL_H

#include "random/gaussian.h"

DPI_DECLARE_KERNEL(void, dpi_gaussian_groups, const dpamp_key *key, uint64_t nonce,
                   uint64_t first_group, size_t groups, double *normals);

#endif
