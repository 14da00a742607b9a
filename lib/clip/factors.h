/* The bound of each cell, and the factors that keep a record's gradient within it. */
#ifndef DPI_CLIP_FACTORS_H
#define DPI_CLIP_FACTORS_H

#include "clip/layout.h"
#include "clip/sum_format.h"

typedef struct dpi_cell {
    uint64_t size;
    double bound;

    /* Of the record last measured. */
    double scale;  /* a power of two that keeps the squares finite */
    double norm;   /* at least that of the gradient times the scale */
    double factor; /* from that to units; it has a float's 24 bits, and is 0 for a dummy */
} dpi_cell;

/* The bounds never change: a step with a smaller clip norm has a larger gain, by which its release
 * is divided. So the guarantee does not rest on ranks agreeing about an adaptive clip norm. */
typedef struct dpi_clipper {
    dpi_isa isa;
    dpi_layout layout;
    size_t cell_count;
    dpi_cell *cells;
    double stability;
    dpi_sum_format format;
    double gain; /* the factor of a gradient that is not clipped */
    uint64_t threads;
    double *chunk_squares; /* room for each chunk's, if several threads measure; or NULL */
} dpi_clipper;

/* What is left of a bound after the margin for a sum in floating point, which each record rounds.
 * It covers doubles, and one rounding to float if a batch has at most DPI_FLOAT_SUM_RECORDS. */
double dpi_less_margin(const dpi_clipper *clipper, double bound);
#define DPI_FLOAT_SUM_RECORDS 4096

/* The share of the squared clip norm that the vote and the loss take from the gradient. */
double dpi_statistics_share(const dpamp_plan *plan);

/* For a clipper that has its layout, and its cells as zeros. */
void dpi_clipper_start(dpi_clipper *clipper, const dpamp_plan *plan, dpi_isa isa);

/* Each of these is for the record last measured, if it was finite. */

/* Gives each cell its factor, or 0 if the record does not count, as one that is not finite. */
void dpi_set_factors(dpi_clipper *clipper, bool counts);

/* That factor for the gradient itself, rounded down to a float. */
float dpi_whole_factor(const dpi_clipper *clipper, size_t cell);

/* A number of this type, for a host that rounds each product to it and adds in floating point. */
double dpi_host_factor(const dpi_clipper *clipper, size_t cell, dpi_number_type type);

/* The factor of dpamp_clip_factors. */
double dpi_float_factor(const dpi_clipper *clipper, size_t cell);

/* The norm over all cells, which may overflow. */
double dpi_whole_norm(const dpi_clipper *clipper);

#endif
