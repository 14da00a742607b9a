/* The mean of ratios at indices i >= j lies a distance below i that depends only on the gap i - j.
 * So all pairs with one gap round alike, and a run of gaps that share a cell is a short filter over
 * the smaller ratio's masses. */
#include "pld/operations.h"

#include "base/memory.h"
#include "pld/convolve_kernel.h"
#include "pld/elementary.h"

#include <math.h>

/* Gaps whose means fall in the cell that starts `drop` points below the larger ratio. */
typedef struct gap_run {
    int64_t first_gap;
    int64_t length;
    int64_t drop;
    double taps[2][2 * DPI_FILTER_TAPS]; /* by direction: the shares of the cell's two ends */
} gap_run;

typedef struct pairing {
    const dpi_law *larger;
    const dpi_law *smaller;
    double larger_weight;
    double smaller_weight;
    double counts[2]; /* how often a pair is counted: with no gap, and with one */
} pairing;

typedef struct workspace {
    dpi_meter *meter;
    double *smaller_masses; /* under Q, padded */

    /* By direction, then by end of the cell; indexed by the grid's own index. Where the larger
     * ratio is above 1 the sums are kept under P, so that they cannot underflow. */
    double *sums[2][2];
} workspace;

static int64_t larger_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t smaller_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void find_run(const pairing *pairs, int64_t first_gap, int64_t last_gap, gap_run *run) {
    double step = pairs->larger->step;
    double growth = dpi_expm1(step);
    run->first_gap = first_gap;
    run->length = 0;
    double to_remove[2] = {0};
    for (int64_t gap = first_gap; gap <= last_gap && run->length < DPI_FILTER_TAPS; gap++) {
        double below =
            -dpi_dilute(-(double)gap * step, pairs->smaller_weight, pairs->larger_weight);
        int64_t drop = (int64_t)(below / step) + 1;
        if (run->length == 0) {
            run->drop = drop;
            to_remove[0] = exp(-(double)drop * step);
            to_remove[1] = exp(-(double)(drop - 1) * step);
        } else if (drop != run->drop) {
            return;
        }
        double past = fabs((double)drop * step - below);
        double rise = dpi_expm1(past);
        double shares[2] = {(1 + rise) * dpi_expm1(fabs(step - past)) / growth, rise / growth};
        for (int end = 0; end < 2; end++) {
            double tap = pairs->counts[gap > 0] * shares[end];
            run->taps[DPAMP_DIRECTION_ADD][2 * run->length + end] = tap;
            run->taps[DPAMP_DIRECTION_REMOVE][2 * run->length + end] = tap * to_remove[end];
        }
        run->length++;
    }
}

static void apply_run(const pairing *pairs, const gap_run *run, dpamp_direction direction,
                      const workspace *work) {
    const dpi_law *larger = pairs->larger;
    int64_t aligned = pairs->smaller->first + run->first_gap;
    int64_t from = larger_of(direction == DPAMP_DIRECTION_REMOVE ? 1 : larger->first, aligned);
    int64_t to = smaller_of(direction == DPAMP_DIRECTION_REMOVE ? larger->first + larger->count : 1,
                            aligned + pairs->smaller->count + run->length - 1);
    if (from < to) {
        work->meter->work += 2 * DPI_JOIN_COST * (double)(run->length * (to - from));
        double *const sums[2] = {work->sums[direction][0] + from - run->drop,
                                 work->sums[direction][1] + from - run->drop + 1};
        DPI_DISPATCH(work->meter->context->isa, dpi_convolve_pair)
        (work->smaller_masses + from - aligned, run->taps[direction], run->length,
         larger->masses + from - larger->first, to - from, sums);
    }
}

static void add_pairs(const pairing *pairs, const workspace *work) {
    dpi_law_measure(pairs->smaller, DPAMP_DIRECTION_ADD, work->smaller_masses);
    for (int64_t i = 0; i < DPI_FILTER_TAPS; i++) {
        work->smaller_masses[pairs->smaller->count + i] = 0;
    }
    int64_t last_gap = pairs->larger->first + pairs->larger->count - 1 - pairs->smaller->first;
    gap_run run;
    for (int64_t gap = 0; gap <= last_gap; gap += run.length) {
        find_run(pairs, gap, last_gap, &run);
        if (dpi_meter_add(work->meter, DPI_ATOM_COST * (double)run.length) != DPAMP_OK) {
            return;
        }
        apply_run(pairs, &run, DPAMP_DIRECTION_REMOVE, work);
        apply_run(pairs, &run, DPAMP_DIRECTION_ADD, work);
    }
}

/* The pairs in which the other ratio is 0: the mean is then `weight` times this one. */
static void add_zero_pairs(const dpi_law *source, double weight, double zero_mass, dpi_law *law) {
    double log_weight = log(weight);
    for (int64_t i = 0; zero_mass > 0 && i < source->count; i++) {
        double loss = dpi_law_loss(source, i);
        /* The mass under Q is the stored one over max(1, L), and is stored times max(1, L weight).
         */
        double rescale = loss <= 0 ? 1 : loss < -log_weight ? exp(-loss) : weight;
        dpi_law_deposit(law, loss + log_weight, zero_mass * source->masses[i] * rescale);
    }
}

static void gather(const workspace *work, int64_t first, int64_t last, dpi_law *law) {
    for (int64_t index = first; index <= last; index++) {
        double loss = (double)index * law->step;
        double *const *under_p = work->sums[DPAMP_DIRECTION_REMOVE];
        double *const *under_q = work->sums[DPAMP_DIRECTION_ADD];
        double mass = under_p[0][index] + under_p[1][index];
        if (mass > 0 && index < 0) {
            mass *= exp(-loss);
        }
        mass += under_q[0][index] + under_q[1][index];
        if (index >= law->first && index < law->first + law->count) {
            law->masses[index - law->first] += mass;
        } else {
            dpi_law_deposit(law, loss, mass);
        }
    }
}

static dpamp_status add_finite_pairs(const dpi_law *left, const dpi_law *right,
                                     const double weights[2], dpi_meter *meter, dpi_law *law) {
    /* A mean is no less than the smaller ratio, but the padded taps write zeros a little lower. */
    int64_t first = smaller_of(left->first, right->first) - DPI_FILTER_TAPS - 2;
    int64_t last = larger_of(left->first + left->count, right->first + right->count) - 1;
    int64_t span = last - first + 1;
    double *memory = DPI_NEW(double, 5 * span + 2 * DPI_FILTER_TAPS);
    if (memory == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    double *origin = memory - first;
    workspace work = {meter,
                      memory + 4 * span + DPI_FILTER_TAPS,
                      {{origin, origin + span}, {origin + 2 * span, origin + 3 * span}}};
    if (left == right && weights[0] == weights[1]) {
        add_pairs(&(pairing){left, left, 0.5, 0.5, {1, 2}}, &work);
    } else {
        add_pairs(&(pairing){left, right, weights[0], weights[1], {1, 1}}, &work);
        add_pairs(&(pairing){right, left, weights[1], weights[0], {0, 1}}, &work);
    }
    gather(&work, first, last, law);
    dpi_free(memory);
    return meter->status;
}

/* A mass at 0 that is only trimmed tails is not worth a longer grid. */
static double lowest_mean(const dpi_law *source, double weight, const dpi_law *other, double tail) {
    return dpi_law_loss(source, 0) + (other->zero_mass > 64 * tail ? log(weight) : 0);
}

dpamp_status dpi_law_average(const dpi_law *left, uint64_t left_size, const dpi_law *right,
                             uint64_t right_size, const dpi_grid *grid, dpi_law *law) {
    double size = (double)(left_size + right_size);
    double weights[2] = {(double)left_size / size, (double)right_size / size};
    double lowest = fmin(lowest_mean(left, weights[0], right, grid->tail),
                         lowest_mean(right, weights[1], left, grid->tail));
    double highest = fmax(dpi_law_highest(left), dpi_law_highest(right));
    dpi_grid same_step = *grid;
    same_step.step = left->step;
    same_step.max_points = INT64_MAX;
    same_step.lowest = fmax(grid->lowest, highest - 4 * (double)grid->max_points * left->step);
    DPI_TRY(dpi_law_create(&same_step, lowest, highest, law));
    DPI_TRY(add_finite_pairs(left, right, weights, grid->meter, law));
    add_zero_pairs(left, weights[0], right->zero_mass, law);
    add_zero_pairs(right, weights[1], left->zero_mass, law);
    law->zero_mass += left->zero_mass * right->zero_mass;
    law->infinite_mass += weights[0] * left->infinite_mass + weights[1] * right->infinite_mass;
    law->error = (dpi_law_error){
        left->error.mass + right->error.mass,
        fmax(left->error.loss, right->error.loss),
        weights[0] * weights[0] * left->error.variance +
            weights[1] * weights[1] * right->error.variance,
        weights[0] * left->error.jump_variance + weights[1] * right->error.jump_variance,
    };
    dpi_law_charge_rounding(law, 2 * (double)(left->count + right->count));
    return DPAMP_OK;
}
