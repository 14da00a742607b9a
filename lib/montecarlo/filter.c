#include "montecarlo/filter.h"

#include "base/memory.h"
#include "numeric/arithmetic.h"

#include <math.h>

enum {
    LEAST_LENGTH = 32
};

static uint64_t length_for(uint64_t values) {
    uint64_t length = LEAST_LENGTH;
    while (length < values) {
        length *= 2;
    }
    return length;
}

/* A block's last b - 1 outputs wrap around, and are of no use. */
static uint64_t whole_blocks(uint64_t steps, uint64_t bands, uint64_t length) {
    return (steps - 1) / (length - bands + 1);
}

static uint64_t last_length(uint64_t steps, uint64_t bands, uint64_t length) {
    uint64_t left = steps - whole_blocks(steps, bands, length) * (length - bands + 1);
    return length_for(left + bands - 1);
}

static double block_work(uint64_t length) {
    return (double)length * (log2((double)length) + 2);
}

uint64_t dpi_filter_length(uint64_t steps, uint64_t bands) {
    uint64_t best = 0;
    double least_work = INFINITY;
    for (uint64_t length = length_for(bands); length <= length_for(8 * bands); length *= 2) {
        double work = (double)whole_blocks(steps, bands, length) * block_work(length) +
                      block_work(last_length(steps, bands, length));
        best = work < least_work ? length : best;
        least_work = fmin(least_work, work);
    }
    return best;
}

uint64_t dpi_filter_reach(uint64_t steps, uint64_t bands) {
    uint64_t length = dpi_filter_length(steps, bands);
    return whole_blocks(steps, bands, length) * (length - bands + 1) +
           last_length(steps, bands, length);
}

/* The angle of a node's w, as an exact share of a turn. */
static double turn_of(uint64_t node) {
    return node == 0 ? 1.0 / 16 : (turn_of((node - 1) / 4) + (double)((node - 1) % 4) / 4) / 4;
}

static void fill_roots(double *table, uint64_t nodes) {
    for (uint64_t i = 0; i < 3 * nodes; i++) {
        double angle = 2 * M_PI * ((double)(i % 3 + 1) * turn_of(i / 3));
        table[2 * i] = cos(angle);
        table[2 * i + 1] = sin(angle);
    }
}

dpamp_status dpi_filter_prepare(dpi_filter *filter, const double *coefficients, uint64_t bands,
                                uint64_t steps) {
    const uint64_t length = dpi_filter_length(steps, bands);
    const uint64_t nodes = length / 3; /* 1 + 4 + 16 + ..., up to one for each pair of points */
    const uint64_t values = 6 * nodes + 2 * length;
    *filter = (dpi_filter){.steps = steps,
                           .bands = bands,
                           .reach = dpi_filter_reach(steps, bands),
                           .whole = {length, 6 * nodes},
                           .last = {last_length(steps, bands, length), 6 * nodes + length},
                           .table = DPI_NEW(double, values),
                           .single_table = DPI_NEW(float, values)};
    dpi_lanes *work = DPI_NEW(dpi_lanes, length / DPI_PARTS);
    if (filter->table == NULL || filter->single_table == NULL || work == NULL) {
        dpi_free(work);
        return DPAMP_OUT_OF_MEMORY;
    }
    fill_roots(filter->table, nodes);
    dpi_filter_transform_baseline(filter, filter->whole, coefficients, work);
    dpi_filter_transform_baseline(filter, filter->last, coefficients, work);
    for (uint64_t i = 0; i < values; i++) {
        filter->single_table[i] = (float)filter->table[i];
    }
    dpi_free(work);
    return DPAMP_OK;
}

void dpi_filter_release(dpi_filter *filter) {
    dpi_free(filter->table);
    dpi_free(filter->single_table);
}

/* A complex sum errs by u of its size, a rounded root by u, and a product by sqrt(5) u (Brent,
 * Percival and Zimmermann). So a split or a join in four errs by 5.24 u, one in two by 4.24 u, and
 * the product with the spectrum by 3.24 u. Splits are multiples of unitary maps, so their errors
 * add in the 2-norm of Y. Joins take each Y_k H_k to an output by one path, so theirs add in the
 * mean of |Y_k H_k|. By Cauchy-Schwarz either is a share of |y| |c|.
 *
 * The second term is for the table before it is rounded: 9 times 2^-53 in each root, and a
 * transform of the coefficients. */
double dpi_filter_error(uint64_t length, double round_off) {
    double halvings = log2((double)length);
    return (5.3 * halvings + 2) * round_off + 16 * halvings * DPI_ROUND_OFF;
}
