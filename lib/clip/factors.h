/* The bound of each cell, and the factors that keep a record's gradient within it. */
#ifndef DPI_CLIP_FACTORS_H
#define DPI_CLIP_FACTORS_H

#include "clip/layout.h"
#include "numeric/numbers.h"

/* What a slot adds to the run's sum may differ from its factor times its gradient by this share of
 * its bound, in norm, besides the rounding of one addition to each coordinate. */
#define DPI_SLOT_ERROR 0x1p-32

typedef struct dpi_cell {
    uint64_t size;
    double bound;

    /* Of the record last measured. */
    double scale; /* a power of two that keeps the squares finite */
    double norm;  /* at least that of the gradient times the scale */
} dpi_cell;

/* The bounds never change: a step with a smaller clip norm has a larger gain, by which its release
 * is divided. So the guarantee does not rest on ranks agreeing about an adaptive clip norm. */
typedef struct dpi_clipper {
    dpi_isa isa;
    dpi_layout layout;
    size_t cell_count;
    dpi_cell *cells;
    double stability;
    double gain;     /* the factor of a gradient that is not clipped */
    double *scratch; /* of dpi_scratch_doubles, as zeros at first; its owner wipes it */
} dpi_clipper;

/* The most records in a batch for which the margin is proven. */
double dpi_summed_slots(const dpamp_plan *plan);

/* The plan's clip norm, less the margin for the rounding of sums. */
double dpi_usable_clip_norm(const dpamp_plan *plan);

/* For a clipper that has its layout, and its cells as zeros. */
void dpi_clipper_start(dpi_clipper *clipper, const dpamp_plan *plan, dpi_isa isa);

/* Each of these is for the record last measured, if it was finite. */

/* For the gradient times the cell's scale, with products in double precision. */
double dpi_scaled_factor(const dpi_clipper *clipper, size_t cell);

/* For the gradient itself, with products in double precision. */
double dpi_double_factor(const dpi_clipper *clipper, size_t cell);

/* A number of this type, for a host that rounds each product to it. */
double dpi_host_factor(const dpi_clipper *clipper, size_t cell, dpi_number_type type);

/* The factor of dpamp_clip_factors. */
double dpi_float_factor(const dpi_clipper *clipper, size_t cell);

/* The norm over all cells, which may overflow. */
double dpi_whole_norm(const dpi_clipper *clipper);

#endif
