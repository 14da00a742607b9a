/* How often a record takes part: from a rate, participations or a batch size to a plan's shape. */
#include "base/limits.h"
#include "plan/draft.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LEAST_PARTICIPATIONS 1e-9

/* For messages: the argument to blame, and what gave the participations. */
typedef struct setting_names {
    const char *argument;
    const char *participations;
} setting_names;

static const setting_names NAMES[] = {
    [DPI_FREQUENCY_RATE] = {"rate", "rate times steps"},
    [DPI_FREQUENCY_PARTICIPATIONS] = {"participations", "participations"},
    [DPI_FREQUENCY_BATCH_SIZE] = {"batch_size", "the mean number of participations"},
    [DPI_FREQUENCY_EPOCHS] = {"epochs", "epochs"},
};

static dpamp_status check_batch_size(double batch_size, uint64_t records) {
    if (records == 0) {
        return DPI_FAIL(DPAMP_INVALID, "batch_size", "batch_size needs the number of records");
    }
    if (!(batch_size >= 1 && batch_size <= (double)records)) {
        return DPI_FAIL(DPAMP_INVALID, "batch_size",
                        "batch_size is %.15g, but must be from 1 to the %" PRIu64 " records",
                        batch_size, records);
    }
    return DPAMP_OK;
}

dpamp_status dpi_count_steps(uint64_t records, double batch_size, double epochs, uint64_t *steps) {
    DPI_TRY(dpi_check_count("records", records, 1, DPI_MAX_RECORDS));
    DPI_TRY(check_batch_size(batch_size, records));
    if (!(epochs > 0 && epochs < INFINITY)) {
        return DPI_FAIL(DPAMP_INVALID, "epochs", "epochs is %g, but must be a number above 0",
                        epochs);
    }
    /* As doubles, 1.1 times 100 is above 110, which must not begin another step. */
    double begun = ceil(epochs * (double)records / batch_size * (1 - 4 * DBL_EPSILON));
    if (begun > (double)DPI_MAX_STEPS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "epochs",
                        "epochs is %.15g, which takes %.15g steps, but the limit is %" PRIu64,
                        epochs, begun, DPI_MAX_STEPS);
    }
    *steps = (uint64_t)begun;
    return DPAMP_OK;
}

/* The run with whole participations that is nearest in their number, and then in its rate. A
 * schedule may need its steps to be a multiple of the participations or of the separation. Returns
 * false if the schedule refuses these too. */
static bool find_nearest_run(const dpi_schedule *schedule, double participations, dpi_shape *run) {
    double whole = fmax(round(participations), 1);
    double steps = whole / participations * (double)run->steps;
    const double units[] = {1, whole, (double)run->separation};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double multiple = fmax(round(steps / units[i]), 1) * units[i];
        if (multiple <= (double)DPI_MAX_STEPS) {
            run->steps = (uint64_t)multiple;
            run->participations = (uint64_t)whole;
            run->rate = whole / multiple;
            if (schedule->check(run) == DPAMP_OK) {
                return true;
            }
        }
    }
    return false;
}

static dpamp_status refuse_fraction(const dpamp_builder *builder, dpi_shape shape,
                                    double participations) {
    const setting_names names = NAMES[builder->frequency_kind];
    const dpamp_plan *draft = builder->draft;
    if (builder->frequency_kind == DPI_FREQUENCY_EPOCHS) {
        return DPI_FAIL(DPAMP_INVALID, "epochs",
                        "epochs is %.15g, but %s needs a whole number, such as %.0f; allocation "
                        "takes a fraction",
                        participations, draft->schedule->name, fmax(round(participations), 1));
    }
    char advice[200] = "";
    if (participations > 0 && find_nearest_run(draft->schedule, participations, &shape)) {
        int length = snprintf(advice, sizeof advice,
                              "; the nearest run that works has steps %" PRIu64
                              " and participations %" PRIu64,
                              shape.steps, shape.participations);
        if (draft->records > 0) {
            (void)snprintf(advice + length, sizeof advice - (size_t)length,
                           ", which makes batches of %.6g", shape.rate * (double)draft->records);
        }
    }
    return DPI_FAIL(DPAMP_INVALID, names.argument,
                    "%s is %.15g, but %s needs a whole number of participations, at least 1%s%s",
                    names.participations, participations, draft->schedule->name,
                    draft->schedule->period != NULL ? ", that divides the steps" : "", advice);
}

/* The caller gave no steps, so where the schedule needs a multiple of the participations or of the
 * separation, they are rounded up to one. Other faults are left for later. */
static void round_counted_steps(const dpi_schedule *schedule, dpi_shape *shape) {
    const uint64_t units[] = {1, shape->participations, shape->separation};
    for (size_t i = 0; i < sizeof units / sizeof *units && units[i] > 0; i++) {
        dpi_shape rounded = *shape;
        rounded.steps = (shape->steps + units[i] - 1) / units[i] * units[i];
        rounded.rate =
            ((double)shape->participations + shape->extra_chance) / (double)rounded.steps;
        if (schedule->check(&rounded) == DPAMP_OK || strcmp(dpamp_error_argument(), "steps") != 0) {
            *shape = rounded;
            return;
        }
    }
}

static dpamp_status set_exact_participations(const dpamp_builder *builder, double participations,
                                             dpi_shape *shape) {
    DPI_TRY(dpi_check_count("steps", shape->steps, 1, DPI_MAX_STEPS));
    double whole = round(participations);
    if (whole >= 1 && fabs(participations - whole) <= 1e-12 * whole) {
        participations = whole;
    } else if (!builder->draft->schedule->takes_fractions) {
        return refuse_fraction(builder, *shape, participations);
    } else if (participations < LEAST_PARTICIPATIONS) {
        const setting_names names = NAMES[builder->frequency_kind];
        return DPI_FAIL(DPAMP_INVALID, names.argument,
                        "%s is %.15g, but %s needs at least %g participations",
                        names.participations, participations, builder->draft->schedule->name,
                        LEAST_PARTICIPATIONS);
    }
    shape->participations = (uint64_t)participations;
    shape->extra_chance = participations - floor(participations);
    shape->rate = participations / (double)shape->steps;
    if (builder->frequency_kind == DPI_FREQUENCY_EPOCHS) {
        round_counted_steps(builder->draft->schedule, shape);
    }
    return DPAMP_OK;
}

dpamp_status dpi_resolve_frequency(const dpamp_builder *builder, dpi_shape *shape) {
    shape->participations = 0;
    shape->extra_chance = 0;
    double steps = (double)shape->steps;
    double rate = builder->frequency;
    double participations = rate * steps;
    switch (builder->frequency_kind) {
    case DPI_FREQUENCY_UNSET:
        return DPI_FAIL(DPAMP_INVALID, "rate", "rate, participations or batch_size must be set");
    case DPI_FREQUENCY_RATE:
        break;
    case DPI_FREQUENCY_PARTICIPATIONS:
    case DPI_FREQUENCY_EPOCHS:
        participations = builder->frequency;
        rate = steps > 0 ? participations / steps : 0;
        break;
    case DPI_FREQUENCY_BATCH_SIZE:
        DPI_TRY(check_batch_size(builder->frequency, builder->draft->records));
        rate = builder->frequency / (double)builder->draft->records;
        participations = rate * steps;
        break;
    }
    if (builder->draft->schedule->has_exact_participations) {
        return set_exact_participations(builder, participations, shape);
    }
    shape->rate = rate;
    return DPAMP_OK;
}
