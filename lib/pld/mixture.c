/* The ratio L rises with the output z. So the z axis is cut into panels, and each is spread onto
 * the ratios at its two ends, which keeps its masses under P and Q. What is too rare or too far out
 * to compute is taken to reveal which run it was. */
#include "pld/mixture.h"

#include "base/memory.h"
#include "numeric/directed.h"
#include "pld/expression.h"
#include "pld/panel.h"

#define LEAST_TAIL 1e-114
#define MOST_MEAN 100.0

typedef struct component {
    double log_weight;
    double mean;
    double growth; /* of its part of L, over half a panel */
} component;

typedef struct sweep {
    dpi_meter *meter;
    component *parts;
    int64_t count;
    double weight_roundings; /* the most in any of their weights */
    double revealed;         /* the weight of the components that were left out */
    double tail;             /* over twice what a normal tail holds beyond the reach */
    double reach;            /* a whole number */
    double radius;           /* of a panel: a power of two, so that centres are exact */
    double error;            /* relative, in a panel's masses and ratios */
} sweep;

/* A binomial coefficient takes two roundings for each of its factors. Each logarithm errs by under
 * 6 units of its size, with its product and the sums. */
static void choose_components(dpi_mixture mixture, sweep *work) {
    double trials = (double)mixture.trials;
    double choices = 1; /* times 2^doublings, since 1,030 trials would overflow */
    int doublings = 0;
    for (uint64_t j = 0; j <= mixture.trials; j++) {
        double drawn = (double)j;
        double log_chance = drawn * log(mixture.rate) + (trials - drawn) * log1p(-mixture.rate);
        double log_choices = log(choices) + doublings * M_LN2;
        double log_weight = log_choices + log_chance;
        double roundings = 2 * drawn + 6 * (log_choices - log_chance) + 8;
        double mean = drawn * mixture.shift;
        if (exp(log_weight) * trials >= work->tail && mean <= MOST_MEAN) {
            work->parts[work->count++] = (component){.log_weight = log_weight, .mean = mean};
            work->weight_roundings = fmax(work->weight_roundings, roundings);
        } else {
            work->revealed = dpi_sum_above(work->revealed, dpi_above(exp(log_weight), roundings));
        }
        int more = 0;
        choices = frexp(choices * (trials - drawn) / (drawn + 1), &more);
        doublings += more;
    }
}

static double log_ratio(const component *part, double z) {
    return part->log_weight + part->mean * (z - part->mean / 2);
}

/* L at a panel's ends, and its mean there under Q, each over exp(log_scale). */
typedef struct ratios {
    double log_scale;
    double low;
    double mean;
    double high;
} ratios;

static ratios ratios_at(const sweep *work, double centre) {
    ratios found = {.log_scale = -INFINITY};
    const component *end = work->parts + work->count;
    for (const component *part = work->parts; part < end; part++) {
        found.log_scale = fmax(found.log_scale, log_ratio(part, centre));
    }
    for (const component *part = work->parts; part < end; part++) {
        /* A part below exp(-40) of the largest is under one rounding of each sum. */
        double depth = log_ratio(part, centre) - found.log_scale;
        if (depth > -40) {
            double ratio = exp(depth);
            found.low += ratio / part->growth;
            found.mean += ratio * (1 + dpi_panel_excess(centre - part->mean, work->radius));
            found.high += ratio * part->growth;
        }
    }
    found.mean /= 1 + dpi_panel_excess(centre, work->radius);
    return found;
}

/* The ends are moved apart by more than their own error and the mean's. So if all three ratios are
 * scaled by the mean's error, the same shares are an exact spread of the true panel. */
static void spread_panel(const sweep *work, double centre, dpi_atom atoms[2]) {
    ratios panel = ratios_at(work, centre);
    const double ends[] = {panel.low / (1 + 4 * work->error), panel.high * (1 + 4 * work->error)};
    double breadth = work->radius * (M_2_SQRTPI * M_SQRT1_2) *
                     (1 + dpi_panel_excess(centre, work->radius)) / (ends[1] - ends[0]);
    for (int end = 0; end < 2; end++) {
        double loss = panel.log_scale + log(ends[end]);
        double density = exp(fmax(loss, 0) - centre * centre / 2);
        atoms[end] = (dpi_atom){loss, density * breadth * fabs(ends[!end] - panel.mean)};
    }
}

static dpamp_status make_atoms(dpi_mixture mixture, double tolerance, sweep *work,
                               dpamp_pld **pld) {
    choose_components(mixture, work);
    if (work->count == 0) {
        return dpi_pld_guarantee(0, 1, pld);
    }
    double top = work->parts[work->count - 1].mean + work->reach;
    double span = top + 1;
    /* A panel adds about 2 radius^2 / 3 of the loss's own variance. */
    double radius = fmin(sqrt(fmax(tolerance, 1e-6)) / 3.2, DPI_PANEL_SPAN / (span + 4));
    work->radius = ldexp(1, ilogb(radius));
    for (int64_t i = 0; i < work->count; i++) {
        work->parts[i].growth = exp(work->parts[i].mean * work->radius);
    }
    /* A ratio's exponent errs by its weight's and by 8 units of mean times span, a density's by
     * under span^2, and a sum by a few for each component. */
    double exponent = 2 * work->weight_roundings + span * (8 * (top - work->reach) + span);
    work->error = (exponent + 4 * (double)work->count + 32) * DPI_ROUND_OFF;
    int64_t panels = (int64_t)ceil((top + work->reach) / (2 * work->radius));
    dpamp_pld *made = NULL;
    DPI_TRY(dpi_pld_create(DPI_PLD_ATOMS, 2 * panels + 2, &made));
    for (int64_t i = 0; i < panels; i++) {
        if (dpi_meter_add(work->meter, 2 * DPI_ATOM_COST + 10 * (double)work->count) != DPAMP_OK) {
            dpamp_pld_free(made);
            return work->meter->status;
        }
        spread_panel(work, (double)(2 * i + 1) * work->radius - work->reach, made->atoms + 2 * i);
    }
    /* What these have to spare covers the masses that underflow. */
    made->atoms[2 * panels] = (dpi_atom){-INFINITY, 2 * work->tail};
    made->atoms[2 * panels + 1] = (dpi_atom){INFINITY, work->revealed + 2 * work->tail};
    made->atom_error = 4 * work->error;
    return dpi_pld_seal(made, pld);
}

dpamp_status dpi_pld_mixture(dpi_mixture mixture, double tolerance, double tail, dpi_meter *meter,
                             dpamp_pld **pld) {
    sweep work = {.meter = meter,
                  .parts = DPI_NEW(component, mixture.trials + 1),
                  .tail = fmax(tail, LEAST_TAIL)};
    work.reach = ceil(sqrt(-2 * log(work.tail)));
    if (work.parts == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = make_atoms(mixture, tolerance, &work, pld);
    dpi_free(work.parts);
    return status;
}
