/* A schedule is the law of the set of steps in which one record takes part. Each kind is one file
 * and one line in table.c; nothing else in the library asks which kind it has. */
#ifndef DPI_SCHEDULE_SCHEDULE_H
#define DPI_SCHEDULE_SCHEDULE_H

#include "random/stream.h"

typedef struct dpi_shape {
    uint64_t steps;          /* T, in one epoch */
    uint64_t epochs;         /* above 1 only where the schedule has_epochs */
    double rate;             /* K / T */
    uint64_t participations; /* K in one epoch, rounded down, where it is exact; else 0 */
    uint64_t separation;     /* b */
    bool is_correlated;      /* C is not the identity */
    double extra_chance;     /* of one more participation: the fraction in K, below 1 */
} dpi_shape;

/* With w the law of one participation: compose w `joined` times, subsample that at `rate`, allocate
 * it to 1 of `choices`, subsample that at `outer_rate`, and compose the result `repeats` times. A 1
 * leaves an operation out, and so does an outer rate of 0. */
typedef struct dpi_recipe_term {
    uint64_t joined;
    double rate;
    uint64_t choices;
    uint64_t repeats;
    double outer_rate;
} dpi_recipe_term;

/* In each of `epochs`, a uniform `participations` of `steps`. */
typedef struct dpi_uniform_draw {
    uint64_t steps;
    uint64_t participations;
    uint64_t epochs;
} dpi_uniform_draw;

/* The composition of the terms dominates the run, once the squared sensitivity of w is raised by
 * the plan's overlap. A term with no repeats is absent. */
typedef struct dpi_recipe {
    dpi_recipe_term terms[2];
    bool is_fallback; /* it claims no amplification: Monte Carlo accounting is tighter */
    dpi_uniform_draw
        draw; /* what the terms cut into blocks; all 0 unless that is the whole recipe */
    bool covers_later_steps; /* it is no smaller than for the whole run, or the whole epoch */
} dpi_recipe;

/* What Monte Carlo accounting needs: score, tilted draw and range bound. See scoring.h. */
typedef struct dpi_scoring dpi_scoring;

typedef struct dpi_schedule {
    const char *name;
    bool has_exact_participations;
    bool takes_fractions; /* an extra chance above 0 */
    bool has_epochs;
    bool allows_split; /* of the model, if C is the identity */

    /* Refuses a shape that the mathematics does not cover, blaming a setting by name. The rate is
     * already known to lie from 0 to 1, and the steps and separation to be within their limits. */
    dpamp_status (*check)(const dpi_shape *shape);

    /* In one epoch. */
    uint64_t (*most_participations)(const dpi_shape *shape);

    /* Writes, for each step of an epoch, the probability that a record takes part, averaged over
     * any public classes. */
    dpamp_status (*marginals)(const dpi_shape *shape, double *probabilities);

    /* For the run's first `steps` steps, counted over all epochs: at least 1. */
    dpi_recipe (*recipe)(const dpi_shape *shape, uint64_t steps);

    /* The number of public classes, or NULL for none. A record's class is its id modulo that
     * number, and step t draws only on class t modulo that number. */
    uint64_t (*public_classes)(const dpi_shape *shape);

    /* A schedule is drawn in one of two ways, and the other is NULL. By step: each record of the
     * step's class takes part independently with this probability. Direct accounting for
     * truncation covers exactly these. */
    double (*step_probability)(const dpi_shape *shape);

    /* By record: writes its steps in one period, in increasing order, and returns their number, at
     * most most_participations. */
    size_t (*draw)(const dpi_shape *shape, uint64_t public_class, dpi_stream *stream,
                   uint32_t *steps);

    /* The steps after which the batches repeat, a divisor of the epoch; NULL for the epoch. */
    uint64_t (*period)(const dpi_shape *shape);

    const dpi_scoring *scoring; /* NULL where the recipe is never a fallback */
} dpi_schedule;

/* NULL past the last. */
const dpi_schedule *dpi_schedule_at(uint64_t index);

/* The error lists the known names. */
dpamp_status dpi_schedule_find(const char *name, const dpi_schedule **schedule);

#endif
