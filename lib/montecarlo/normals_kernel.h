/* Standard normals for accounting, which need not be secret and whose error can be charged. They
 * are made in single precision from ChaCha8, several times as fast as a run's noise. */
#ifndef DPI_MONTECARLO_NORMALS_KERNEL_H
#define DPI_MONTECARLO_NORMALS_KERNEL_H

#include "random/key.h"
#include "schedule/scoring/lanes.h"

/* The steps that are filled at a time. */
#define DPI_NORMALS_GROUP UINT64_C(32)

/* Each lies within this of an exact normal, unless the uniform behind its pair is below 2^-50. */
#define DPI_SINGLE_NORMAL_ERROR 0x1p-17

/* Saved tallies depend on which normals a key, a nonce and a group give. A group is below 2^58. */
DPI_DECLARE_KERNEL(void, dpi_sample_normals, const dpamp_key *key, uint64_t nonce,
                   uint64_t first_group, uint64_t groups, dpi_single_lanes *normals);

#endif
