#include "search/occupancy.h"

#include "base/memory.h"
#include "padding/saddle_point.h"
#include "schedule/shape.h"

#include <math.h>

enum {
    MOST_POINTS = 512
};

/* Masses in proportion to a law's at the counts first, first + stride, and so on. */
typedef struct thinned_law {
    double first;
    double stride;
    int points;
    double masses[MOST_POINTS];
} thinned_law;

/* A negative binomial's upper tail is exponential, with the scale variance / mean. */
static thinned_law cover(double mean, double variance, double most) {
    double reach = 8 * sqrt(variance) + (mean > 0 ? 12 * variance / mean : 0);
    double first = fmax(0, floor(mean - reach));
    double width = fmin(most, ceil(mean + reach)) - first + 1;
    double stride = ceil(width / MOST_POINTS);
    return (thinned_law){.first = first + floor((stride - 1) / 2),
                         .stride = stride,
                         .points = (int)(width / stride)};
}

static double binomial_log_mass(double count, double trials, double rate) {
    if (count == 0) {
        return trials * log1p(-rate);
    }
    if (count == trials) {
        return trials * log(rate);
    }
    return dpi_binomial_log_mass(count, trials - count, rate, 1 - rate, count - trials * rate);
}

static thinned_law thin_records(double records, double rate) {
    thinned_law law = cover(records * rate, records * rate * (1 - rate), records);
    for (int i = 0; i < law.points; i++) {
        law.masses[i] = exp(binomial_log_mass(law.first + i * law.stride, records, rate));
    }
    return law;
}

static thinned_law thin_dummies(const dpi_count_law *dummies) {
    double excess = dummies->shape > 0 ? dummies->mean / dummies->shape : 0;
    thinned_law law = cover(dummies->mean, dummies->mean * (1 + excess), INFINITY);
    for (int i = 0; i < law.points; i++) {
        uint64_t count = (uint64_t)(law.first + i * law.stride);
        law.masses[i] = exp(dpi_count_law_log_mass(dummies, count));
    }
    return law;
}

dpi_occupancy dpi_expected_occupancy(uint64_t records, double rate, const dpi_count_law *dummies,
                                     uint64_t max_batch) {
    thinned_law real = thin_records((double)records, rate);
    thinned_law padding = thin_dummies(dummies);
    double most = (double)max_batch;
    dpi_occupancy sum = {0};
    double total = 0;
    for (int i = 0; i < real.points; i++) {
        double count = real.first + i * real.stride;
        for (int j = 0; j < padding.points; j++) {
            double pool = count + padding.first + j * padding.stride;
            double mass = real.masses[i] * padding.masses[j];
            double kept = pool > most ? mass * most / pool : mass;
            sum.records += kept * count;
            sum.slots += kept * pool;
            total += mass;
        }
    }
    return (dpi_occupancy){sum.records / total, sum.slots / total};
}

static void gather_levels(const double *marginals, const dpi_shape *shape, dpi_step_rates *rates) {
    double largest = 0;
    for (uint64_t step = 0; step < shape->steps; step++) {
        largest = fmax(largest, marginals[step]);
    }
    *rates = (dpi_step_rates){.unevenness =
                                  largest > shape->rate * (1 + 1e-9) ? largest / shape->rate : 1};
    for (uint64_t step = 0; step < shape->steps; step++) {
        int level = (int)(marginals[step] / largest * (DPI_RATE_LEVELS - 0.5));
        rates->rates[level] += marginals[step];
        rates->shares[level] += 1;
    }
    for (int level = 0; level < DPI_RATE_LEVELS; level++) {
        rates->rates[level] = fmin(rates->rates[level] / fmax(rates->shares[level], 1), 1);
        rates->shares[level] /= (double)shape->steps;
    }
}

dpamp_status dpi_step_rates_find(const dpamp_context *context, const dpi_schedule *schedule,
                                 const dpi_shape *shape, dpi_step_rates *rates) {
    if (schedule->marginals == dpi_shape_flat_marginals) {
        *rates = (dpi_step_rates){.rates = {shape->rate}, .shares = {1}, .unevenness = 1};
        return DPAMP_OK;
    }
    DPI_TRY(dpi_check_memory(context, "the expected batch sizes",
                             (double)shape->steps * sizeof(double)));
    double *marginals = DPI_NEW(double, shape->steps);
    if (marginals == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = schedule->marginals(shape, marginals);
    if (status == DPAMP_OK) {
        gather_levels(marginals, shape, rates);
    }
    dpi_free(marginals);
    return status;
}

dpi_slot_use dpi_slot_use_of(const dpamp_plan *plan, const dpi_step_rates *rates,
                             const dpi_count_law *dummies) {
    /* Parties are taken to be of one size. */
    const double records = ceil((double)plan->records / dpi_plan_pools(plan));
    double drawn = records * plan->shape.rate;
    if (drawn == 0 || plan->max_batch == 0) {
        return (dpi_slot_use){1, drawn > 0 ? dummies->mean / (drawn + dummies->mean) : 0};
    }
    dpi_occupancy mean = {0};
    for (int level = 0; level < DPI_RATE_LEVELS; level++) {
        dpi_occupancy step = {0, fmin(dummies->mean, (double)plan->max_batch)};
        if (rates->rates[level] > 0) {
            step = dpi_expected_occupancy((uint64_t)records, rates->rates[level], dummies,
                                          plan->max_batch);
        }
        mean.records += rates->shares[level] * step.records;
        mean.slots += rates->shares[level] * step.slots;
    }
    return (dpi_slot_use){fmin(mean.records / drawn, 1), 1 - mean.records / mean.slots};
}
