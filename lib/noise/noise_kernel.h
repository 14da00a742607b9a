/* The inner loops of the noise. None fuses a multiplication with an addition, so all give the same
 * bits. */
#ifndef DPI_NOISE_NOISE_KERNEL_H
#define DPI_NOISE_NOISE_KERNEL_H

#include "base/cpu.h"
#include "noise/history.h"
#include "strategy/strategy.h"

/* values += weight * row */
DPI_DECLARE_KERNEL(void, dpi_add_multiple, double *values, double weight, const double *row,
                   size_t count);

/* Each turns one step's `normals` into its noise, in place, and moves the state on. */
DPI_DECLARE_KERNEL(void, dpi_solve_bands, const dpamp_strategy *bands, const dpi_ring *state,
                   double *normals, size_t count);
DPI_DECLARE_KERNEL(void, dpi_solve_buffers, const dpamp_strategy *buffers, const dpi_ring *state,
                   double *normals, double *spare, size_t count);

/* noise = (sums + deviation * noise) / divisor */
DPI_DECLARE_KERNEL(void, dpi_add_noise, const double *sums, double *noise, size_t count,
                   double deviation, double divisor);

/* Whole numbers below 2^51 in size, modulo 2^32. */
DPI_DECLARE_KERNEL(void, dpi_store_residues, const double *wholes, size_t count,
                   uint32_t *residues);

#endif
