/* A curve is bounded at a ladder of deltas. The roots of their logs are evenly spaced, and so, for
 * a Gaussian, are the epsilons. */
#include "account/curve_pld.h"

#include "account/implied.h"
#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>

/* Chords between these rungs raise epsilon by about 0.05%, and that goes with their square. */
#define RUNG 0.04
#define RUNG_ACCURACY 1e-3
#define WIDEST_RUNG 0.3
#define MOST_RUNGS 400 /* the last is below DPI_MIN_DELTA */
#define LEAST_POINT_DELTA 1e-120

/* Delta is held constant past the curve's end, which should be this far below what is asked. */
#define FLOOR_SHARE 1e-4
#define UNKNOWN_DELTA 1e-24

typedef struct ladder {
    dpi_question questions[MOST_RUNGS];
    dpi_pld_bound bounds[MOST_RUNGS];
    dpi_point points[MOST_RUNGS];
    dpi_point implied[MOST_RUNGS];
    int64_t count;  /* of the implied points */
    bool has_ended; /* more rungs would add no point */
} ladder;

static double rung_delta(double spacing, int64_t rung) {
    return exp(-spacing * spacing * (double)(rung * rung));
}

static int by_epsilon(const void *left, const void *right) {
    const dpi_point *a = left;
    const dpi_point *b = right;
    return a->epsilon != b->epsilon ? (a->epsilon > b->epsilon) - (a->epsilon < b->epsilon)
                                    : (a->delta > b->delta) - (a->delta < b->delta);
}

/* Weakens each point until it is within the limits, and returns the size of their hull. */
static int64_t take_hull(dpi_point *points, int64_t count) {
    for (dpi_point *point = points; point < points + count; point++) {
        bool is_usable = point->epsilon <= DPI_MAX_CHORD_EPSILON && point->delta < 1;
        *point = is_usable
                     ? (dpi_point){fmax(point->epsilon, 0), fmax(point->delta, LEAST_POINT_DELTA)}
                     : (dpi_point){0, 1};
    }
    qsort(points, (size_t)count, sizeof *points, by_epsilon);
    return dpi_chords_hull(points, count);
}

/* Bounds the rungs from just above `top` to `depth`. Rung 0 is the delta at epsilon 0.
 * Where they start low they are few, and may as well be close. */
static dpamp_status climb(const dpamp_pld *mechanism, const dpi_pld_options *options, double top,
                          double depth, ladder *work, int64_t *count) {
    double spacing = fmin(RUNG * sqrt(fmax(options->query->accuracy / RUNG_ACCURACY, 1)),
                          top < 1 ? 2 * RUNG : WIDEST_RUNG);
    int64_t end = (int64_t)fmin(sqrt(-log(depth)) / spacing + 2, MOST_RUNGS);
    int64_t rungs = 0;
    for (int64_t rung = (int64_t)fmax(sqrt(-log(top)) / spacing - 1, 0); rung < end; rung++) {
        double delta = fmax(rung_delta(spacing, rung), DPI_MIN_DELTA);
        work->questions[rungs++] = rung == 0 ? (dpi_question){DPI_ASK_CURVE_DELTA, 0}
                                             : (dpi_question){DPI_ASK_EPSILON, delta};
    }
    dpi_pld_query query = {
        .accuracy = options->query->accuracy, .questions = work->questions, .count = rungs};
    DPI_TRY(dpi_pld_solve(mechanism, &query, work->bounds, options->meter));
    for (int64_t i = 0; i < rungs; i++) {
        double found = fmax(work->bounds[i].directions[0], work->bounds[i].directions[1]);
        work->points[i] = work->questions[i].asked == DPI_ASK_CURVE_DELTA
                              ? (dpi_point){0, found}
                              : (dpi_point){found, work->questions[i].given};
    }
    work->has_ended =
        depth <= DPI_MIN_DELTA || work->points[rungs - 1].epsilon > DPI_MAX_CHORD_EPSILON;
    *count = take_hull(work->points, rungs);
    return DPAMP_OK;
}

double dpi_harmless_floor(const dpi_pld_options *options, double unknown_delta) {
    double least = 1;
    for (int64_t i = 0; i < options->query->count; i++) {
        dpi_question question = options->query->questions[i];
        least = fmin(least, question.asked == DPI_ASK_EPSILON ? question.given : unknown_delta);
    }
    return FLOOR_SHARE * least / fmax(options->repeats, 1);
}

static dpamp_status imply(const dpamp_pld *mechanism, dpi_implication implication,
                          const dpi_pld_options *options, ladder *work, dpamp_pld **pld) {
    double floor = dpi_harmless_floor(options, UNKNOWN_DELTA);
    double top = 1;
    double depth = 1e-4 * floor;
    dpi_question question = options->query->questions[0];
    if (options->is_alone && options->query->count == 1 && question.asked == DPI_ASK_EPSILON &&
        implication.links > 0) {
        /* Only the chord across this delta is read, and no link's delta is above its chain's. */
        top = floor = question.given;
        depth = floor * exp(-2.5 * fmin((double)implication.links, 4));
    }
    do {
        int64_t count = 0;
        DPI_TRY(climb(mechanism, options, top, fmax(depth, DPI_MIN_DELTA), work, &count));
        DPI_TRY(options->meter->status);
        if (implication.links > 0) {
            dpi_imply_chain(work->points, count, implication.links, work->implied);
        } else {
            dpi_imply_best_of(work->points, count, implication.mean_runs, implication.shape,
                              work->implied);
        }
        work->has_ended |= work->implied[count - 1].epsilon > DPI_MAX_CHORD_EPSILON;
        work->count = take_hull(work->implied, count);
        depth *= depth;
    } while (!work->has_ended && work->implied[work->count - 1].delta > floor);
    return dpi_pld_of_chords(work->implied, work->count, pld);
}

dpamp_status dpi_consume_implied(dpamp_status status, dpamp_pld *mechanism,
                                 dpi_implication implication, const dpi_pld_options *options,
                                 dpamp_pld **pld) {
    if (status == DPAMP_OK) {
        ladder *work = DPI_NEW(ladder, 1);
        status =
            work != NULL ? imply(mechanism, implication, options, work, pld) : DPAMP_OUT_OF_MEMORY;
        dpi_free(work);
    }
    dpamp_pld_free(mechanism);
    return status;
}

dpamp_status dpi_zcdp_pld(double rho, dpamp_pld **pld) {
    if (rho == 0) {
        return dpi_pld_product(NULL, 0, pld);
    }
    dpi_point points[MOST_RUNGS];
    for (int64_t i = 0; i < MOST_RUNGS; i++) {
        points[i].delta = rung_delta(RUNG, i + 1);
        points[i].epsilon = dpi_zcdp_epsilon(rho, points[i].delta);
    }
    return dpi_pld_of_chords(points, take_hull(points, MOST_RUNGS), pld);
}
