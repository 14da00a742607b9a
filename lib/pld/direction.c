#include "pld/direction.h"

#include "base/limits.h"
#include "base/memory.h"
#include "pld/transform.h"

#include <math.h>
#include <string.h>

/* A point near the answer, with the best Chernoff bound there. */
typedef struct target {
    double epsilon;
    double delta; /* from finite losses */
    dpi_tilt chernoff;
} target;

static target target_at(const dpi_loss_sum *sum, double epsilon, double most_delta) {
    dpi_tilt chernoff = dpi_chernoff_log_delta(sum, epsilon);
    return (target){epsilon, fmax(fmin(most_delta, exp(chernoff.value)), DPI_MIN_DELTA / 10),
                    chernoff};
}

/* At a test's tangent, delta is seldom far below its false positive rate. */
static target find_target(const dpi_loss_sum *sum, const dpi_aim *aim) {
    dpi_question question = aim->question;
    if (question.asked != DPI_ASK_EPSILON && question.asked != DPI_ASK_POWER) {
        return target_at(sum, aim->epsilon, aim->bound);
    }
    bool finds_epsilon = question.asked == DPI_ASK_EPSILON;
    double delta = finds_epsilon ? question.given - sum->infinite_mass
                                 : fmax(question.given, DPI_MIN_DELTA / 1000) / 100;
    double epsilon = fmax(0, fmin(aim->epsilon, dpi_chernoff_epsilon(sum, log(delta)).value));
    target near = target_at(sum, epsilon, aim->bound);
    near.delta = finds_epsilon ? delta : near.delta;
    return near;
}

/* The mean of (1 - exp(-|loss|))^2 under the tilt: the squared share of L in one large term. */
static double jump_share(const dpi_loss_sum *sum, const dpi_term *term, double tilt) {
    double cumulant = dpi_term_cumulant(sum, term, tilt);
    double share = 0;
    sum->meter->work += 8 * (double)term->count;
    for (int64_t i = 0; i < term->count; i++) {
        double loss = (double)(term->first + i) * sum->step;
        double part = fabs(loss) < 1 ? fabs(loss) / (1 + fabs(loss) / 2) : 1;
        share += term->masses[i] * exp(fmin(tilt * loss - cumulant, 700)) * part * part;
    }
    return fmin(share, 1);
}

/* Leaves out as much of the lower tail as keeps E exp(-loss) there below `weight`. */
static dpi_term without_lower_tail(dpi_term term, double step, double weight) {
    for (; term.count > 1; term.count--, term.first++, term.masses++) {
        weight -= term.masses[0] > 0 ? term.masses[0] * exp(-(double)term.first * step) : 0;
        if (weight < 0) {
            break;
        }
    }
    return term;
}

/* Sending a loss above epsilon + m to infinity errs by its mass times E (exp(-m - S) - 1)+, where S
 * is the other factors' loss. That is at most exp(-m), and at most exp(K(-t) - t m) for t >= 1. A
 * faint but long lower tail would spoil the second bound, so it is counted apart. */
dpamp_status dpi_find_margin(const dpi_loss_sum *sum, const dpi_aimed_profile *made,
                             double accuracy, double *margin) {
    double tolerance = accuracy / 100 / (1 + made->tilt);
    *margin = made->is_single ? 0 : made->tilt == 0 ? INFINITY : -log(tolerance);
    for (int64_t i = 0; i < sum->count; i++) {
        if (made->tilt == 0 || (double)sum->terms[i].first * sum->step < -100) {
            return DPAMP_OK;
        }
    }
    dpi_loss_sum bulk = *sum;
    bulk.summary = DPI_NEW(dpi_term, sum->summary_count);
    if (bulk.summary == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (int64_t i = 0; i < sum->summary_count; i++) {
        double weight = tolerance / (double)sum->summary_count / sum->summary[i].repeats;
        bulk.summary[i] = without_lower_tail(sum->summary[i], sum->step, weight);
    }
    dpi_tilt best = dpi_chernoff_distance(&bulk, 0, 0, -INFINITY, log(tolerance));
    *margin = best.tilt > -1 ? *margin : fmax(0, fmin(best.value, *margin));
    dpi_free(bulk.summary);
    return DPAMP_OK;
}

static dpamp_status single_profile(const dpi_loss_sum *sum, dpi_profile *profile) {
    const dpi_term *term = sum->terms;
    DPI_TRY(dpi_profile_create(sum, term->first, term->count, profile));
    memcpy(profile->slopes, term->masses, (size_t)term->count * sizeof *term->masses);
    dpi_profile_integrate(profile);
    return DPAMP_OK;
}

/* How far the log of the Chernoff bound may lie above delta's before round-off counts. */
static double round_off_room(const dpi_factors *factors, double accuracy) {
    return fmax(3, log(accuracy * 1e12 / factors->repeats) - 3);
}

static dpi_window place_window(const dpi_factors *factors, const dpi_loss_sum *sum,
                               const dpi_aim *aim, const target *near) {
    double steepness =
        aim->question.asked == DPI_ASK_EPSILON ? near->epsilon * near->chernoff.tilt : 0;
    double tolerance = aim->accuracy / 200 * fmin(fmax(steepness / 4, 1), 10);
    bool is_wide = aim->lowest < aim->epsilon;
    double room = is_wide ? round_off_room(factors, aim->accuracy) : 3;
    double tilt = dpi_ease_tilt(sum, near->epsilon, log(near->delta) + room, near->chernoff);
    dpi_window window = dpi_window_place(sum, tilt, near->epsilon, near->delta, tolerance);
    if (!is_wide) {
        /* Unless the tail is heavy, a stronger tilt needs a shorter window. */
        dpi_window stronger = dpi_window_place(sum, 0.2 * tilt + 0.8 * near->chernoff.tilt,
                                               near->epsilon, near->delta, tolerance);
        return stronger.width < window.width ? stronger : window;
    }
    double cumulant = dpi_summary_cumulant(sum, tilt) + dpi_log_peak(tilt);
    double lowest = fmin(fmax(aim->lowest, (cumulant - room) / tilt), near->epsilon);
    double delta = fmax(target_at(sum, lowest, 1).delta / 10, exp(cumulant - tilt * lowest - room));
    dpi_window wide = dpi_window_place(sum, tilt, lowest, delta, tolerance);
    wide.width = fmax(wide.lowest + wide.width, window.lowest + window.width);
    wide.lowest = fmin(wide.lowest, window.lowest);
    wide.width -= wide.lowest;
    return wide.width < fmin(8 * window.width, sum->step * (double)aim->max_points) ? wide : window;
}

static dpamp_status composed_profile(const dpi_factors *factors, const dpi_loss_sum *sum,
                                     const dpi_aim *aim, dpi_fft *fft, dpi_aimed_profile *made) {
    target near = find_target(sum, aim);
    made->tilt = near.chernoff.tilt;
    dpi_window window = place_window(factors, sum, aim, &near);
    DPI_TRY(sum->meter->status);
    double points = window.width / sum->step + 2;
    dpi_profile *profile = &made->profile;
    if (points <= (double)aim->max_points && window.lowest / sum->step < 0x1p48) {
        return dpi_transform(sum, &window, fft, profile);
    }
    made->coarsening = fmax(points / (double)aim->max_points, 2);
    DPI_TRY(dpi_profile_create(sum, 0, 0, profile));
    profile->round_off =
        (dpi_decay){dpi_cumulant(sum, made->tilt) + dpi_log_peak(made->tilt), made->tilt};
    profile->mass_error += 8 * DPI_ROUND_OFF * (fabs(profile->round_off.log_scale) + 1000);
    return DPAMP_OK;
}

dpamp_status dpi_aim_profile(const dpi_factors *factors, const dpi_loss_sum *sum,
                             const dpi_aim *aim, dpi_fft *fft, dpi_aimed_profile *made) {
    *made = (dpi_aimed_profile){0};
    made->is_hopeless =
        aim->question.asked == DPI_ASK_EPSILON && sum->infinite_mass >= aim->question.given;
    if (made->is_hopeless || sum->lowest > sum->highest) {
        return dpi_profile_create(sum, 0, 0, &made->profile);
    }
    made->is_single = factors->repeats == 1;
    return made->is_single ? single_profile(sum, &made->profile)
                           : composed_profile(factors, sum, aim, fft, made);
}

/* A tilt overrates the far end of a range that is not yet cut to size, so the shares are capped. */
double dpi_added_variance(dpi_factors *factors, const dpi_loss_sum *sum, dpamp_direction direction,
                          const dpi_aimed_profile *made, double epsilon) {
    double variance = 0;
    for (int64_t i = 0; i < factors->count; i++) {
        dpi_factor *factor = &factors->each[i];
        const dpi_law_error *error = &factor->law.error;
        double *share = &factor->jump_shares[direction];
        if (made->is_single) {
            *share = 1;
        } else if (made->tilt > 0 && error->jump_variance > error->variance) {
            *share = jump_share(sum, &sum->terms[i], made->tilt);
        }
        *share = fmin(*share, factor->spread + dpi_jumps_within(epsilon) / factor->repeats);
        if (direction == DPAMP_DIRECTION_ADD) {
            /* Here L is small, which no one term can bring about. The terms vary as they usually do
             * at most, beside a mean of exp(-epsilon). */
            *share = fmin(*share, factor->spread * exp(2 * epsilon));
        }
        variance +=
            factor->repeats * (error->variance + *share * (error->jump_variance - error->variance));
    }
    return variance;
}
