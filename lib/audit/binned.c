#include "audit/binned.h"

#include "numeric/arithmetic.h"

/* Losses past this share the outermost bins, so that a product of two ratios is finite. */
static const double MOST_LOSS = 300;

void dpi_binned_blank(dpi_binned *pair) {
    pair->count = 1;
    pair->error = 0;
    pair->bins[0] = (dpi_bin){1, 1};
}

void dpi_binned_subsample(dpi_binned *pair, double rate) {
    for (dpi_bin *bin = pair->bins; bin < pair->bins + pair->count; bin++) {
        bin->with = rate * bin->with + (1 - rate) * bin->without;
    }
    pair->error += 4 * DPI_ROUND_OFF;
}

/* Where a pair's losses lie, which only steers the choice of bins. */
typedef struct outline {
    double ratios[DPI_MOST_BINS];
    double lowest; /* ratio, outside the tail */
    double highest;
    double mean; /* of the loss, with the record */
    double mean_square;
} outline;

static void draw_outline(const dpi_binned *pair, double tail, outline *shape) {
    shape->lowest = shape->highest = 1;
    shape->mean = shape->mean_square = 0;
    for (int i = 0; i < pair->count; i++) {
        const dpi_bin bin = pair->bins[i];
        double loss = log(fmax(bin.with, DBL_MIN)) - log(fmax(bin.without, DBL_MIN));
        loss = fmax(fmin(loss, MOST_LOSS), -MOST_LOSS);
        shape->ratios[i] = exp(loss);
        shape->mean += bin.with * loss;
        shape->mean_square += bin.with * loss * loss;
        if (fmax(bin.with, bin.without) > tail / DPI_MOST_BINS) {
            shape->lowest = fmin(shape->lowest, shape->ratios[i]);
            shape->highest = fmax(shape->highest, shape->ratios[i]);
        }
    }
}

/* The bins' upper edges, as ratios. They are even within `scale` of a loss of 0, and then widen. */
static void place_edges(int bins, double lowest, double highest, double scale, double *edges) {
    scale = fmax(scale, 1e-12);
    const double first = asinh(log(lowest) / scale);
    const double last = asinh(log(highest) / scale);
    for (int i = 0; i < bins - 1; i++) {
        edges[i] = exp(scale * sinh(first + (last - first) * (i + 1) / bins));
    }
    edges[bins - 1] = INFINITY;
}

/* One bin of the first pair, joined to each of the second's. The joint ratio is offset + scale
 * times the second's ratio. */
typedef struct row {
    double offset;
    double scale;
    double with_for_with; /* the chance with the record, for each of the second's two chances */
    double with_for_without;
    double without;
} row;

static void add_row(row terms, const dpi_binned *second, const double *ratios, const double *edges,
                    dpi_bin *bins) {
    for (int next = 0; next < second->count; bins++, edges++) {
        const double limit = (*edges - terms.offset) / terms.scale;
        dpi_bin run = {0, 0};
        for (; next < second->count && ratios[next] <= limit; next++) {
            run.with += second->bins[next].with;
            run.without += second->bins[next].without;
        }
        bins->with += terms.with_for_with * run.with + terms.with_for_without * run.without;
        bins->without += terms.without * run.without;
    }
}

/* With no `odds` the record is in both. Otherwise it is in one, in the first at those odds. `other`
 * may be the pair itself. */
static void join(dpi_binning binning, dpi_binned *pair, const dpi_binned *other, double odds) {
    outline first;
    outline second;
    draw_outline(pair, binning.tail, &first);
    draw_outline(other, binning.tail, &second);
    const double share = odds / (odds + 1);
    const double rest = 1 / (odds + 1);
    double edges[DPI_MOST_BINS];
    if (odds == 0) {
        place_edges(
            binning.bins, first.lowest * second.lowest, first.highest * second.highest,
            sqrt(first.mean_square + second.mean_square + 2 * fabs(first.mean * second.mean)),
            edges);
    } else {
        place_edges(binning.bins, share * first.lowest + rest * second.lowest,
                    share * first.highest + rest * second.highest,
                    hypot(share * sqrt(first.mean_square), rest * sqrt(second.mean_square)), edges);
    }
    dpi_bin bins[DPI_MOST_BINS] = {{0}};
    for (int i = 0; i < pair->count; i++) {
        const dpi_bin bin = pair->bins[i];
        row terms = odds == 0 ? (row){0, first.ratios[i], bin.with, 0, bin.without}
                              : (row){share * first.ratios[i], rest, rest * bin.without,
                                      share * bin.with, bin.without};
        add_row(terms, other, second.ratios, edges, bins);
    }
    pair->error += other->error + (pair->count + other->count + 8) * DPI_ROUND_OFF;
    pair->count = 0;
    for (int i = 0; i < binning.bins; i++) {
        if (bins[i].with > 0 || bins[i].without > 0) {
            pair->bins[pair->count++] = bins[i];
        }
    }
}

void dpi_binned_compose(dpi_binning binning, dpi_binned *pair, const dpi_binned *other) {
    if (pair->count == 1) {
        *pair = *other;
    } else if (other->count > 1) {
        join(binning, pair, other, 0);
    }
}

/* By doubling, from the count's highest bit down. */
static void join_copies(dpi_binning binning, dpi_binned *pair, uint64_t count, bool is_in_one) {
    if (count == 0 || pair->count == 1) {
        dpi_binned_blank(pair);
        return;
    }
    const dpi_binned single = *pair;
    for (int bit = 62 - __builtin_clzll(count); bit >= 0; bit--) {
        const uint64_t copies = count >> bit;
        join(binning, pair, pair, is_in_one ? 1 : 0);
        if (copies % 2 == 1) {
            join(binning, pair, &single, is_in_one ? (double)(copies - 1) : 0);
        }
    }
}

void dpi_binned_repeat(dpi_binning binning, dpi_binned *pair, uint64_t count) {
    join_copies(binning, pair, count, false);
}

void dpi_binned_allocate(dpi_binning binning, dpi_binned *pair, uint64_t choices) {
    join_copies(binning, pair, choices, true);
}

/* A guarantee says that likely <= exp(epsilon) unlikely + delta, for any set of bins. */
static double refuted_by(double likely, double unlikely, double error, double delta) {
    double excess = likely * exp(-error) - delta - DPI_BINNED_FLOOR;
    return excess > 0 ? log(excess / (unlikely * exp(error) + DPI_BINNED_FLOOR)) : 0;
}

double dpi_binned_epsilon(const dpi_binned *pair, double delta) {
    const double error = pair->error + (pair->count + 16) * DPI_ROUND_OFF;
    dpi_bin above = {0, 0};
    dpi_bin below = {0, 0};
    double most = 0;
    for (int i = 0; i < pair->count; i++) {
        const dpi_bin high = pair->bins[pair->count - 1 - i];
        above = (dpi_bin){above.with + high.with, above.without + high.without};
        below = (dpi_bin){below.with + pair->bins[i].with, below.without + pair->bins[i].without};
        most = fmax(most, fmax(refuted_by(above.with, above.without, error, delta),
                               refuted_by(below.without, below.with, error, delta)));
    }
    return most * (1 - 8 * DPI_ROUND_OFF);
}
