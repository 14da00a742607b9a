/* What an attacker sees who sorts each observation into one of a few bins: the chance of each bin
 * with the record and without it. Forgetting can only lower a delta, so however the bins are chosen
 * the pair gives lower bounds. Every operation adds and multiplies positive numbers, so rounding is
 * a small relative error in each chance. */
#ifndef DPI_AUDIT_BINNED_H
#define DPI_AUDIT_BINNED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    DPI_MOST_BINS = 1024,
    DPI_MOST_BINNED_GROUP = 64
};

/* Covers every chance that underflowed, however often it was composed. */
#define DPI_BINNED_FLOOR 1e-260

typedef struct dpi_bin {
    double with;
    double without;
} dpi_bin;

/* The bins are in increasing order of their ratio, on which only tightness depends. */
typedef struct dpi_binned {
    int count;
    double error; /* in the logarithm of any chance */
    dpi_bin bins[DPI_MOST_BINS];
} dpi_binned;

typedef struct dpi_binning {
    int bins;    /* even, and at least 4 */
    double tail; /* the chance at either end that may share one bin */
} dpi_binning;

/* Nothing is seen. */
void dpi_binned_blank(dpi_binned *pair);

/* Unit normal noise, shifted by `shift` for each of `group` records that takes part, each at this
 * rate. Without them the shift is 0, or the mirror image if is_opposed. */
typedef struct dpi_shifts {
    double shift;
    double rate;
    int group;
    bool is_opposed;
} dpi_shifts;

void dpi_binned_gaussian(dpi_binning binning, dpi_shifts law, dpi_binned *pair);

/* `shift` is the sensitivity over the scale. */
void dpi_binned_laplace(dpi_binning binning, double shift, dpi_binned *pair);

/* Each of these is the operation of the same name in dpamp/pld.h, in place. */
void dpi_binned_subsample(dpi_binned *pair, double rate);
void dpi_binned_compose(dpi_binning binning, dpi_binned *pair, const dpi_binned *other);
void dpi_binned_repeat(dpi_binning binning, dpi_binned *pair, uint64_t count);
void dpi_binned_allocate(dpi_binning binning, dpi_binned *pair, uint64_t choices);

/* The largest epsilon that a set of bins refutes at this delta, in either direction, or 0. */
double dpi_binned_epsilon(const dpi_binned *pair, double delta);

#endif
