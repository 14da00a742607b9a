#include "pld/direction.h"

#include "base/limits.h"
#include "pld/transform.h"

#include <math.h>
#include <string.h>

/* A point near the answer, with the best Chernoff bound there. */
typedef struct target {
    double epsilon;
    double delta; /* from finite losses */
    dpi_tilt chernoff;
} target;

static target find_target(const dpi_loss_sum *sum, const dpi_pld_query *query, double known) {
    target near = {.epsilon = query->given, .delta = query->given - sum->infinite_mass};
    if (query->finds_epsilon) {
        near.epsilon = fmax(0, fmin(known, dpi_chernoff_epsilon(sum, log(near.delta)).value));
    }
    near.chernoff = dpi_chernoff_log_delta(sum, near.epsilon);
    if (!query->finds_epsilon) {
        near.delta = fmax(fmin(known, exp(near.chernoff.value)), DPI_MIN_DELTA / 10);
    }
    return near;
}

/* The mean of (1 - exp(-|loss|))^2 under the tilt: the squared share of L in one large term. */
static double jump_share(const dpi_term *term, double step, double tilt) {
    double cumulant = dpi_term_cumulant(term, step, tilt);
    double share = 0;
    for (int64_t i = 0; i < term->count; i++) {
        double loss = (double)(term->first + i) * step;
        double part = fabs(loss) < 1 ? fabs(loss) / (1 + fabs(loss) / 2) : 1;
        share += term->masses[i] * exp(fmin(tilt * loss - cumulant, 700)) * part * part;
    }
    return fmin(share, 1);
}

/* Sending a loss above epsilon + m to infinity errs by its mass times E (exp(-m - S) - 1)+, where S
 * is the other factors' loss. That is at most exp(-m), and at most exp(K(-t) - t m) for t >= 1. */
static double find_margin(const dpi_loss_sum *sum, double log_tolerance) {
    for (int64_t i = 0; i < sum->count; i++) {
        if ((double)sum->terms[i].first * sum->step < -100) {
            return -log_tolerance;
        }
    }
    dpi_tilt best = dpi_chernoff_distance(sum, 0, 0, -INFINITY, log_tolerance);
    return best.tilt > -1 ? -log_tolerance : fmax(0, fmin(best.value, -log_tolerance));
}

static dpamp_status single_profile(const dpi_loss_sum *sum, dpi_profile *profile) {
    const dpi_term *term = sum->terms;
    DPI_TRY(dpi_profile_create(sum, term->first, term->count, profile));
    memcpy(profile->slopes, term->masses, (size_t)term->count * sizeof *term->masses);
    dpi_profile_integrate(profile);
    return DPAMP_OK;
}

static dpamp_status composed_profile(const dpi_loss_sum *sum, const dpi_pld_query *query,
                                     const target *near, int64_t max_points, dpi_fft *fft,
                                     dpi_profile *profile, dpi_direction_bound *bound) {
    dpi_window window =
        dpi_window_place(sum, near->epsilon, near->delta, near->chernoff, query->accuracy / 200);
    double points = window.width / sum->step + 2;
    if (points <= (double)max_points && window.lowest / sum->step < 0x1p48) {
        return dpi_transform(sum, &window, query->context, fft, profile);
    }
    bound->coarsening = fmax(points / (double)max_points, 2);
    bound->is_resolved = false;
    DPI_TRY(dpi_profile_create(sum, 0, 0, profile));
    double tilt = near->chernoff.tilt;
    profile->round_off = (dpi_decay){dpi_cumulant(sum, tilt) + dpi_log_peak(tilt), tilt};
    profile->mass_error += 8 * DPI_ROUND_OFF * (fabs(profile->round_off.log_scale) + 1000);
    return DPAMP_OK;
}

static dpamp_status make_profile(const dpi_loss_sum *sum, const dpi_pld_query *query,
                                 dpi_factor *factors, dpamp_direction direction, double known,
                                 int64_t max_points, dpi_fft *fft, dpi_profile *profile,
                                 dpi_direction_bound *bound) {
    if (sum->lowest > sum->highest ||
        (query->finds_epsilon && sum->infinite_mass >= query->given)) {
        return dpi_profile_create(sum, 0, 0, profile);
    }
    if (sum->count == 1 && sum->terms->repeats == 1) {
        bound->margin = 0;
        factors->jump_shares[direction] = 1;
        return single_profile(sum, profile);
    }
    target near = find_target(sum, query, known);
    bound->margin = find_margin(sum, log(query->accuracy / 100 / (1 + near.chernoff.tilt)));
    for (int64_t i = 0; i < sum->count; i++) {
        const dpi_law_error *error = &factors[i].law.error;
        if (error->jump_variance > error->variance) {
            factors[i].jump_shares[direction] =
                jump_share(&sum->terms[i], sum->step, near.chernoff.tilt);
        }
    }
    return composed_profile(sum, query, &near, max_points, fft, profile, bound);
}

/* A tilt overrates the far end of a range that is not yet cut to size, so the jump shares are
 * capped first: beyond the usual spread, jumps add up to about epsilon at most. */
static double added_variance(dpi_factor *factors, int64_t count, dpamp_direction direction,
                             double epsilon) {
    double variance = 0;
    for (int64_t i = 0; i < count; i++) {
        dpi_factor *factor = &factors[i];
        const dpi_law_error *error = &factor->law.error;
        double *share = &factor->jump_shares[direction];
        *share = fmin(*share, factor->spread + epsilon * fmin(epsilon, 1) / factor->repeats);
        variance +=
            factor->repeats * (error->variance + *share * (error->jump_variance - error->variance));
    }
    return variance;
}

dpamp_status dpi_bound_direction(const dpi_pld_query *query, dpi_factor *factors, int64_t count,
                                 dpamp_direction direction, double known, int64_t max_points,
                                 dpi_fft *fft, dpi_direction_bound *bound) {
    dpi_loss_sum sum;
    DPI_TRY(dpi_loss_sum_create(factors, count, direction, &sum));
    *bound = (dpi_direction_bound){
        .infinite_mass = sum.infinite_mass, .margin = INFINITY, .is_resolved = true};
    dpi_profile profile = {0};
    dpamp_status status =
        make_profile(&sum, query, factors, direction, known, max_points, fft, &profile, bound);
    if (status == DPAMP_OK) {
        double epsilon =
            query->finds_epsilon ? dpi_profile_epsilon(&profile, query->given) : query->given;
        bound->variance = added_variance(factors, count, direction, epsilon);
        bound->reading = isinf(epsilon) ? (dpi_reading){.epsilon = epsilon, .delta = query->given}
                                        : dpi_profile_at(&profile, epsilon, bound->variance);
        bound->is_resolved &= epsilon > profile.valid_from;
    }
    dpi_profile_release(&profile);
    dpi_loss_sum_release(&sum);
    return status;
}
