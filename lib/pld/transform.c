#include "pld/transform.h"

#include "base/memory.h"
#include "numeric/directed.h"

#include <math.h>
#include <string.h>

/* A frequency whose size falls below this, out of 1, is counted as error and computed no further.
 */
#define NEGLIGIBLE 1e-20

double dpi_ease_tilt(const dpi_loss_sum *sum, double epsilon, double enough, dpi_tilt best) {
    enough = fmax(best.value + 1.5, enough);
    double low = best.tilt / 4096;
    double high = best.tilt;
    while (high > 1.05 * low && sum->meter->status == DPAMP_OK) {
        double tilt = sqrt(low * high);
        double bound = dpi_summary_cumulant(sum, tilt) + dpi_log_peak(tilt) - tilt * epsilon;
        *(bound > enough ? &low : &high) = tilt;
    }
    return high;
}

/* A loss S that wraps around by W or more is untilted wrongly, and adds at most
 * exp(t (S - epsilon) - |t - tilt| W) to delta, for any t >= 0 on its side of the tilt. */
dpi_window dpi_window_place(const dpi_loss_sum *sum, double tilt, double epsilon, double delta,
                            double tolerance) {
    double log_mass = log(delta) + log(tolerance);
    dpi_tilt below = dpi_chernoff_distance(sum, epsilon, tilt, 0, log_mass);
    dpi_tilt above = dpi_chernoff_distance(sum, epsilon, tilt, INFINITY, log_mass);
    double period = fmax(fmin(above.value, sum->highest - epsilon), 8 * sum->step);
    /* What lies above the window is charged in full, and is damped by the whole of its tilt. */
    double up = fmax(fmin(above.value * (1 - tilt / above.tilt), period), 8 * sum->step);
    /* An epsilon that is still to be found lies a little below the one given. */
    double down = fmin(fmax(period, below.value) / 4, epsilon);
    if (below.value > fmax(period, up + down)) {
        /* A weak tilt hardly damps what wraps from below: covering the lower tail may be shorter.
         */
        dpi_tilt lower_tail = dpi_chernoff_distance(sum, epsilon, 0, -INFINITY, log_mass);
        double whole = fmax(fmin(lower_tail.value, epsilon - sum->lowest), 0);
        if (whole + up < below.value) {
            below = lower_tail;
            down = whole;
        } else {
            period = below.value;
        }
    }
    up = above.value > period ? period : fmax(up, period - down);
    double lowest = epsilon - down - sum->loss_error - 2 * sum->step;
    return (dpi_window){tilt, lowest, epsilon + up + sum->step - lowest, below.tilt, above.tilt};
}

static int64_t wrap(int64_t index, int64_t size) {
    return (index % size + size) % size;
}

static double squared_size(dpi_complex a) {
    return a.re * a.re + a.im * a.im;
}

static dpi_complex power(dpi_complex base, uint64_t exponent) {
    dpi_complex result = {1, 0};
    for (; exponent > 1; exponent /= 2) {
        result = exponent % 2 == 1 ? dpi_complex_product(result, base) : result;
        base = dpi_complex_product(base, base);
    }
    return dpi_complex_product(result, base);
}

/* The product of the terms' spectra so far, with a bound on each frequency's error. */
typedef struct product {
    int64_t count; /* of the frequencies that are kept; those above are negligible */
    dpi_complex *values;
    double *errors;
    double log_scale; /* of the tilted masses, which are kept summing to 1 */
    double mass_error;
} product;

static void load_tilted(const dpi_loss_sum *sum, const dpi_term *term, double tilt, dpi_fft *fft,
                        product *spectrum) {
    double step = sum->step;
    double cumulant = dpi_term_cumulant(sum, term, tilt);
    memset(fft->signal, 0, (size_t)fft->size * sizeof *fft->signal);
    int64_t position = wrap(term->first, fft->size);
    for (int64_t i = 0; i < term->count; i++) {
        double exponent = tilt * ((double)(term->first + i) * step) - cumulant;
        /* No mass is above 1 after tilting, so only one that underflowed meets the cap. */
        if (term->masses[i] > 0) {
            fft->signal[position] += term->masses[i] * exp(exponent < 700 ? exponent : 700);
        }
        position = position + 1 < fft->size ? position + 1 : 0;
    }
    double largest_exponent = tilt * step * (fabs((double)term->first) + (double)term->count);
    double folds = (double)term->count / (double)fft->size;
    spectrum->log_scale += term->repeats * cumulant;
    spectrum->mass_error += (term->repeats * (8 * (largest_exponent + fabs(cumulant) + 1) + folds) +
                             4 * fabs(spectrum->log_scale)) *
                            DPI_ROUND_OFF;
}

static double frequency_error(const dpi_fft *fft) {
    return 1.01 * dpi_fft_error(fft->size) + 8 * DPI_ROUND_OFF;
}

/* Below this squared size, a frequency's power is negligible. */
static double least_square(const dpi_fft *fft, double repeats) {
    double size = fmax(dpi_below(pow(NEGLIGIBLE, 1 / repeats), 13) - frequency_error(fft), 0);
    return size * size;
}

/* Starts a product of 1, at the frequencies that its first term will leave. */
static dpamp_status start_product(const dpi_fft *fft, double repeats, product *spectrum) {
    double least = least_square(fft, repeats);
    int64_t count = fft->size / 2 + 1;
    while (count > 1 && squared_size(fft->spectrum[count - 1]) < least) {
        count--;
    }
    spectrum->values = dpi_allocate(count, sizeof(dpi_complex) + sizeof(double));
    if (spectrum->values == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    spectrum->count = count;
    spectrum->errors = (double *)(spectrum->values + count);
    for (int64_t k = 0; k < count; k++) {
        spectrum->values[k].re = 1;
    }
    return DPAMP_OK;
}

/* If x is off by e, then x^n is off by at most n e (|x| + e)^(n - 1). The multiplications' own
 * round-off is 3 units for each factor of x, which e includes. */
static void multiply_in(const dpi_fft *fft, double repeats, product *spectrum) {
    double error = frequency_error(fft);
    double least = least_square(fft, repeats);
    for (int64_t k = 0; k < spectrum->count; k++) {
        dpi_complex *value = &spectrum->values[k];
        double squared = squared_size(fft->spectrum[k]);
        if (squared < least ||
            fabs(value->re) + fabs(value->im) + spectrum->errors[k] <= 2 * NEGLIGIBLE) {
            *value = (dpi_complex){0, 0};
            spectrum->errors[k] = 2 * NEGLIGIBLE;
            continue;
        }
        double size = sqrt(squared) + error;
        double before = sqrt(squared_size(*value));
        double others = repeats > 1 ? pow(size, repeats - 1) : 1;
        spectrum->errors[k] = others * (spectrum->errors[k] * size + before * repeats * error);
        *value = dpi_complex_product(*value, power(fft->spectrum[k], (uint64_t)repeats));
    }
}

/* Bounds the 2-norm of the tilted masses' error, by Parseval's identity. */
static double error_norm(const product *spectrum, int64_t size) {
    int64_t dropped = size / 2 + 1 - spectrum->count;
    double errors = (double)dropped * (2 * NEGLIGIBLE) * (2 * NEGLIGIBLE);
    double values = 0;
    for (int64_t k = 0; k < spectrum->count; k++) {
        errors += spectrum->errors[k] * spectrum->errors[k];
        values += squared_size(spectrum->values[k]);
    }
    return 1.01 * (sqrt(errors) + 2 * dpi_fft_error(size) * sqrt(values)) * sqrt(2 / (double)size);
}

/* Delta weighs the tilted masses by g(x) = (1 - exp(-x)) exp(-tilt x), x the loss above epsilon. So
 * it errs by at most their error's 2-norm times g's (Cauchy-Schwarz). As g has one peak, its sum is
 * at most that peak plus its integral over the step. */
static double weight_norm(double tilt, double step, int64_t size) {
    double peak = exp(dpi_log_peak(tilt));
    return sqrt(peak * fmin(peak * (double)size, peak + 1 / (step * tilt * (tilt + 1))));
}

/* Within a block, the factors are its first one times a table. That errs by a few more units, which
 * the profile's own allowance covers. The size is a multiple of the block. */
static void untilt(const dpi_fft *fft, double tilt, double log_scale, dpi_profile *profile) {
    enum {
        BLOCK = 16
    };
    double table[BLOCK];
    for (int k = 0; k < BLOCK; k++) {
        table[k] = exp(-tilt * profile->step * k);
    }
    int64_t position = wrap(profile->first, fft->size);
    for (int64_t start = 0; start < profile->count; start += BLOCK) {
        double exponent = log_scale - tilt * ((double)(profile->first + start) * profile->step);
        /* A step of the tilt is at most 16, so past this cap the whole block is above exp(300).
         * There, the charge for round-off alone exceeds 1. */
        double factor = exp(fmin(exponent, 300 + 16 * BLOCK));
        for (int k = 0; k < BLOCK; k++) {
            /* No true mass is negative. */
            double mass = fft->signal[position];
            profile->slopes[start + k] = mass > 0 ? mass * (factor * table[k]) : 0;
            position = position + 1 < fft->size ? position + 1 : 0;
        }
    }
}

/* What wraps into the window can only add to delta. What lies above it is charged in full. */
static void charge_window(const dpi_loss_sum *sum, const dpi_window *window, dpi_profile *profile) {
    double width = (double)profile->count * sum->step;
    double bottom = (double)profile->first * sum->step;
    profile->valid_from = bottom + sum->loss_error + sum->step / 2;
    if (sum->highest > bottom + width - 1.5 * sum->step) {
        double tilt = window->upper_tilt;
        double cumulant = dpi_cumulant(sum, tilt);
        profile->lost_mass += 1.01 * exp(cumulant - tilt * (bottom + width - sum->step));
        profile->aliases[1] = (dpi_decay){cumulant - (tilt - window->tilt) * width, tilt};
    }
    if (sum->lowest < bottom) {
        double tilt = window->lower_tilt;
        double damped = dpi_cumulant(sum, tilt) - window->tilt * width;
        profile->aliases[0] = tilt >= 0 ? (dpi_decay){damped + tilt * width, tilt}
                                        : (dpi_decay){damped - tilt * bottom, 0};
    }
}

static dpamp_status compose(const dpi_loss_sum *sum, double tilt, dpi_fft *fft, product *spectrum) {
    for (int64_t i = 0; i < sum->count; i++) {
        DPI_TRY(dpi_meter_report(sum->meter, "composition", (double)i / (double)sum->count));
        load_tilted(sum, &sum->terms[i], tilt, fft, spectrum);
        dpi_fft_forward(fft);
        DPI_TRY(i == 0 ? start_product(fft, sum->terms[i].repeats, spectrum) : DPAMP_OK);
        multiply_in(fft, sum->terms[i].repeats, spectrum);
        sum->meter->work += DPI_TERM_COST * (double)fft->size;
    }
    DPI_TRY(dpi_meter_add(sum->meter, 0));
    sum->meter->work += dpi_transform_cost(0) * (double)fft->size;
    dpi_fft_inverse_band(fft, spectrum->values, spectrum->count);
    return DPAMP_OK;
}

dpamp_status dpi_transform(const dpi_loss_sum *sum, const dpi_window *window, dpi_fft *fft,
                           dpi_profile *profile) {
    int64_t size = dpi_fft_size((int64_t)(window->width / sum->step) + 2);
    /* A plan costs more than a transform that is a little too long. */
    size = fft->size > size && fft->size < 2 * size && size < 100000 ? fft->size : size;
    DPI_TRY(dpi_fft_prepare(fft, size));
    /* The masses are untilted from the signal into the spectrum's room, which frees the signal's.
     */
    *profile = dpi_profile_over(sum, (int64_t)floor(window->lowest / sum->step), size, fft->signal,
                                (double *)fft->spectrum);
    product spectrum = {0};
    dpamp_status status = compose(sum, window->tilt, fft, &spectrum);
    if (status == DPAMP_OK) {
        untilt(fft, window->tilt, spectrum.log_scale, profile);
        dpi_profile_integrate(profile);
        double round_off = error_norm(&spectrum, size) * weight_norm(window->tilt, sum->step, size);
        profile->round_off = (dpi_decay){spectrum.log_scale + log(round_off), window->tilt};
        profile->mass_error +=
            spectrum.mass_error +
            4 * DPI_ROUND_OFF * window->tilt * (fabs(window->lowest) + (double)size * sum->step);
        charge_window(sum, window, profile);
    }
    dpi_free(spectrum.values);
    return status;
}
