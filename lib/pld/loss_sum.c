#include "pld/loss_sum.h"

#include "base/memory.h"
#include "pld/horner_kernel.h"

#include <math.h>

/* Smaller masses are dropped from a term's ends. The profile's floor covers them. */
#define LEAST_MASS 1e-250

#define FEW_TERMS 32

/* Terms are alike if their spreads lie in the same half of an octave. Those that are large, or in
 * too small a class, would raise the mean's cumulant far above their own, and so stand alone. */
#define CLASSES 128
#define LARGEST_MERGED_SPREAD 0x1p-6
#define LEAST_MERGED_REPEATS 16

static dpi_term make_term(const dpi_factor *factor, dpamp_direction direction, double *masses) {
    const dpi_law *law = &factor->law;
    dpi_term term = {masses, law->first, law->count, factor->repeats};
    dpi_law_measure(law, direction, masses);
    if (direction == DPAMP_DIRECTION_ADD) {
        for (int64_t low = 0, high = law->count - 1; low < high; low++, high--) {
            double swapped = masses[low];
            masses[low] = masses[high];
            masses[high] = swapped;
        }
        term.first = 1 - law->first - law->count;
    }
    while (term.count > 0 && term.masses[term.count - 1] < LEAST_MASS) {
        term.count--;
    }
    for (; term.count > 0 && term.masses[0] < LEAST_MASS; term.count--) {
        term.masses++;
        term.first++;
    }
    return term;
}

/* Class 0 is never merged. */
static int class_of(const dpi_factor *factor) {
    return (int)fmin(fmax(2 * log2(LARGEST_MERGED_SPREAD / factor->spread), 0), CLASSES - 1);
}

static dpamp_status summarise(const dpi_factor *factors, dpi_loss_sum *sum) {
    dpi_term means[CLASSES] = {0};
    for (int64_t i = 0; i < sum->count; i++) {
        const dpi_term *term = &sum->terms[i];
        dpi_term *mean = &means[class_of(&factors[i])];
        bool is_first = mean->repeats == 0;
        int64_t end = term->first + term->count;
        end = is_first || end > mean->first + mean->count ? end : mean->first + mean->count;
        mean->first = is_first || term->first < mean->first ? term->first : mean->first;
        mean->count = end - mean->first;
        mean->repeats += term->repeats;
    }
    int64_t offsets[CLASSES];
    int64_t points = 0;
    for (int k = 0; k < CLASSES; k++) {
        bool is_merged = k > 0 && means[k].repeats >= LEAST_MERGED_REPEATS;
        offsets[k] = is_merged ? points : -1;
        points += is_merged ? means[k].count : 0;
    }
    dpi_term *summary =
        dpi_allocate(1, (size_t)sum->count * sizeof *summary + (size_t)points * sizeof(double));
    if (summary == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    sum->summary = summary;
    double *masses = (double *)(summary + sum->count);
    for (int64_t i = 0; i < sum->count; i++) {
        const dpi_term *term = &sum->terms[i];
        int k = class_of(&factors[i]);
        if (offsets[k] < 0) {
            *summary++ = *term;
            continue;
        }
        double share = term->repeats / means[k].repeats;
        double *merged = masses + offsets[k] + (term->first - means[k].first);
        for (int64_t j = 0; j < term->count; j++) {
            merged[j] += share * term->masses[j];
        }
    }
    for (int k = 0; k < CLASSES; k++) {
        if (offsets[k] >= 0) {
            means[k].masses = masses + offsets[k];
            *summary++ = means[k];
        }
    }
    sum->summary_count = summary - sum->summary;
    return DPAMP_OK;
}

dpamp_status dpi_loss_sum_create(const dpi_factor *factors, int64_t count,
                                 dpamp_direction direction, dpi_meter *meter, dpi_loss_sum *sum) {
    int64_t points = 0;
    for (int64_t i = 0; i < count; i++) {
        points += factors[i].law.count;
    }
    *sum = (dpi_loss_sum){.meter = meter, .step = factors[0].law.step, .count = count};
    sum->terms =
        dpi_allocate(1, (size_t)count * sizeof(dpi_term) + (size_t)points * sizeof(double));
    if (sum->terms == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    double *masses = (double *)(sum->terms + count);
    double log_finite = 0;
    for (int64_t i = 0; i < count; i++) {
        const dpi_law *law = &factors[i].law;
        DPI_TRY(dpi_meter_add(meter, 4 * (double)law->count));
        dpi_term term = make_term(&factors[i], direction, masses);
        sum->terms[i] = term;
        masses += law->count;
        double scale = term.repeats * sum->step;
        sum->lowest += term.count > 0 ? scale * (double)term.first : INFINITY;
        sum->highest += scale * (double)(term.first + term.count - 1);
        double infinite = direction == DPAMP_DIRECTION_REMOVE ? law->infinite_mass : law->zero_mass;
        log_finite += term.repeats * log1p(-fmin(infinite, 1));
        sum->mass_error += term.repeats * (law->error.mass + 8 * DPI_ROUND_OFF);
        sum->loss_error += term.repeats * law->error.loss;
    }
    sum->infinite_mass = -expm1(log_finite);
    sum->mass_error += (double)count * DPI_ROUND_OFF;
    sum->summary = sum->terms;
    sum->summary_count = count;
    return count > FEW_TERMS && sum->lowest <= sum->highest ? summarise(factors, sum) : DPAMP_OK;
}

void dpi_loss_sum_release(dpi_loss_sum *sum) {
    dpi_free(sum->summary != sum->terms ? sum->summary : NULL);
    dpi_free(sum->terms);
    *sum = (dpi_loss_sum){0};
}

/* Horner's rule towards the end that the tilt favours, so nothing overflows: first over whole
 * blocks, each lane apart, then over the lanes, and then over the masses that are left. */
double dpi_term_cumulant(const dpi_loss_sum *sum, const dpi_term *term, double tilt) {
    (void)dpi_meter_add(sum->meter, 100 + 0.2 * (double)term->count);
    int64_t stride = tilt >= 0 ? 1 : -1;
    const double *start = term->masses + (tilt >= 0 ? 0 : term->count - 1);
    double decay = -fabs(tilt) * sum->step;
    double ratio = exp(decay);
    int64_t blocks = term->count / DPI_HORNER_LANES;
    double total = 0;
    if (blocks > 0) {
        double lanes[DPI_HORNER_LANES];
        DPI_DISPATCH(sum->meter->context->isa, dpi_horner)
        (tilt >= 0 ? start : start + 1 - DPI_HORNER_LANES, stride * DPI_HORNER_LANES, blocks,
         exp(decay * DPI_HORNER_LANES), lanes);
        for (int64_t k = 0; k < DPI_HORNER_LANES; k++) {
            total = total * ratio + lanes[tilt >= 0 ? k : DPI_HORNER_LANES - 1 - k];
        }
    }
    for (int64_t i = blocks * DPI_HORNER_LANES; i < term->count; i++) {
        total = total * ratio + start[stride * i];
    }
    int64_t favoured = term->first + (tilt >= 0 ? term->count - 1 : 0);
    return log(total) + tilt * sum->step * (double)favoured;
}

static double cumulant_of(const dpi_loss_sum *sum, const dpi_term *terms, int64_t count,
                          double tilt) {
    double cumulant = 0;
    for (const dpi_term *term = terms; term < terms + count; term++) {
        double farthest = fabs((double)term->first) + (double)term->count;
        double error = (double)term->count + 2048 + 8 * fabs(tilt) * sum->step * farthest;
        double once = dpi_term_cumulant(sum, term, tilt);
        cumulant +=
            term->repeats * (once + (error + fabs(once) * (double)sum->count) * DPI_ROUND_OFF);
    }
    return cumulant;
}

double dpi_cumulant(const dpi_loss_sum *sum, double tilt) {
    return cumulant_of(sum, sum->terms, sum->count, tilt);
}

double dpi_summary_cumulant(const dpi_loss_sum *sum, double tilt) {
    return cumulant_of(sum, sum->summary, sum->summary_count, tilt);
}

typedef struct search {
    const dpi_loss_sum *sum;
    double (*objective)(const struct search *goal, double offset);
    double epsilon;
    double log_mass;
    double tilt;
    double limit;
} search;

/* Golden-section search in the log of the offset. Any offset gives a true bound, so it is rough. */
static dpi_tilt minimise(const search *goal) {
    const double golden = 0.3819660112501051;
    double high = log(fmin(16 / goal->sum->step, fabs(goal->limit - goal->tilt)));
    double low =
        fmin(high - 4, -log(100 * (goal->sum->highest - goal->sum->lowest + goal->sum->step)));
    double best = low + golden * (high - low);
    double least = goal->objective(goal, exp(best));
    while (high - low > 0.1 && goal->sum->meter->status == DPAMP_OK) {
        bool upwards = high - best > best - low;
        double trial = upwards ? best + golden * (high - best) : best - golden * (best - low);
        double value = goal->objective(goal, exp(trial));
        /* Where the two agree to rounding, the tilt is still too small to matter. */
        if (value < least + (upwards ? 1e-12 : -1e-12) * fabs(least)) {
            *(upwards ? &low : &high) = best;
            best = trial;
            least = value;
        } else {
            *(upwards ? &high : &low) = trial;
        }
    }
    return (dpi_tilt){goal->tilt + copysign(exp(best), goal->limit - goal->tilt), least};
}

static double epsilon_at(const search *goal, double tilt) {
    return (dpi_summary_cumulant(goal->sum, tilt) + dpi_log_peak(tilt) - goal->log_mass) / tilt;
}

static double log_delta_at(const search *goal, double tilt) {
    return dpi_summary_cumulant(goal->sum, tilt) + dpi_log_peak(tilt) - tilt * goal->epsilon;
}

static double distance_at(const search *goal, double offset) {
    double tilt = goal->tilt + copysign(offset, goal->limit - goal->tilt);
    return (dpi_summary_cumulant(goal->sum, tilt) - tilt * goal->epsilon - goal->log_mass) / offset;
}

dpi_tilt dpi_chernoff_epsilon(const dpi_loss_sum *sum, double log_delta) {
    return minimise(&(search){sum, epsilon_at, 0, log_delta, 0, INFINITY});
}

dpi_tilt dpi_chernoff_log_delta(const dpi_loss_sum *sum, double epsilon) {
    return minimise(&(search){sum, log_delta_at, epsilon, 0, 0, INFINITY});
}

dpi_tilt dpi_chernoff_distance(const dpi_loss_sum *sum, double epsilon, double tilt, double limit,
                               double log_mass) {
    return minimise(&(search){sum, distance_at, epsilon, log_mass, tilt, limit});
}
