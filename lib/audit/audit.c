/* The two tests of an audit. Each finds the strongest claim that the guesses refute. */
#include "audit/canaries.h"
#include "base/limits.h"
#include "numeric/normal.h"
#include "padding/saddle_point.h"

#include <dpamp/audit.h>
#include <inttypes.h>

/* Far more than the relative rounding in a p-value. */
static const double MARGIN = 1e-9;

/* By Bernstein, a binomial passes its mean by reach_of with a chance below this. */
static const double BEYOND_REACH = 1e-26;

/* No number of canaries within the limit refutes these. */
static const double MOST_EPSILON = 32;
static const double MOST_MU = 24;

typedef struct audit {
    double canaries;
    double guesses;
    double correct;
    double delta;
    double significance;
} audit;

static dpamp_status check_audit(uint64_t canaries, uint64_t guesses, uint64_t correct, double delta,
                                double confidence, audit *checked) {
    DPI_TRY(dpi_check_count("canaries", canaries, 1, DPI_MAX_CANARIES));
    if (guesses > canaries) {
        return DPI_FAIL(DPAMP_INVALID, "guesses",
                        "guesses is %" PRIu64 ", but there are only %" PRIu64 " canaries", guesses,
                        canaries);
    }
    if (correct > guesses) {
        return DPI_FAIL(DPAMP_INVALID, "correct",
                        "correct is %" PRIu64 ", but there were only %" PRIu64 " guesses", correct,
                        guesses);
    }
    if (delta != 0 && !(delta >= DPI_MIN_DELTA && delta < 1)) {
        return DPI_FAIL(DPAMP_INVALID, "delta",
                        "delta is %.15g, but must be 0, or at least %g and below 1", delta,
                        DPI_MIN_DELTA);
    }
    DPI_TRY(dpi_check_range("confidence", confidence, 0.5, 1 - 1e-12));
    *checked = (audit){(double)canaries, (double)guesses, (double)correct, delta, 1 - confidence};
    return DPAMP_OK;
}

/* The largest value below `most` at which the test holds, rounded down, or 0. */
static double last_that_holds(bool (*holds)(const audit *, double), const audit *facts,
                              double most) {
    double low = 0;
    while (most - low > 1e-10) {
        double middle = (low + most) / 2;
        *(holds(facts, middle) ? &low : &most) = middle;
    }
    return low;
}

/* Pr[W = right], where W counts the successes among the guesses at these odds. */
static double chance_of(const audit *facts, double odds, double right) {
    double wrong = facts->guesses - right;
    if (right == 0 || wrong == 0) {
        return exp(-facts->guesses * log1p(right == 0 ? odds : 1 / odds));
    }
    return exp(dpi_binomial_log_mass(right, wrong, odds, 1, facts->guesses / (1 + odds) - wrong));
}

static double reach_of(double variance) {
    return 11 * sqrt(variance) + 40;
}

/* With v right guesses of m canaries, the p-value is
 *     Pr[W >= v] + 2 m delta max_i Pr[v - i <= W < v] / i.
 * The masses rise to the mode and then fall, so the maximum ends where one is below their mean. */
static bool refutes_epsilon(const audit *facts, double epsilon) {
    const double odds = exp(epsilon);
    const double mean = facts->guesses * odds / (1 + odds);
    if (mean >= facts->correct) {
        return false; /* the median is then at least v */
    }
    const int64_t correct = (int64_t)facts->correct;
    const int64_t last = (int64_t)fmin(facts->guesses, mean + reach_of(mean / (1 + odds)));
    double tail = BEYOND_REACH;
    for (int64_t right = last; right >= correct; right--) {
        tail += chance_of(facts, odds, (double)right);
    }
    double below = BEYOND_REACH;
    double densest = BEYOND_REACH;
    for (int64_t right = last < correct ? last : correct - 1; right >= 0; right--) {
        double chance = chance_of(facts, odds, (double)right);
        if ((double)right < mean && chance < densest) {
            break;
        }
        below += chance;
        densest = fmax(densest, below / (double)(correct - right));
    }
    double p_value = tail + 2 * facts->canaries * facts->delta * densest;
    return p_value * (1 + MARGIN) <= facts->significance;
}

/* Suppose that v or more guesses were right with a chance above the significance. For each i below
 * v, `right` and `wrong` then bound from below the chance that a random canary is guessed rightly,
 * or wrongly, in a run with at least i right. The trade-off curve ties the second to the first. The
 * two cannot add up to more than the share of canaries that are guessed at all. */
static bool refutes_mu(const audit *facts, double mu) {
    const double guessed = facts->guesses / facts->canaries * (1 + MARGIN);
    double right = facts->significance * facts->correct / facts->canaries;
    double wrong = facts->significance * (facts->guesses - facts->correct) / facts->canaries;
    for (int64_t i = (int64_t)facts->correct - 1; i >= 0 && right + wrong <= guessed; i--) {
        double implied = dpi_normal_below(dpi_probit(fmin(right, 1 - MARGIN)) - mu) * (1 - MARGIN);
        if (implied <= wrong) {
            break;
        }
        right += (double)i / (facts->guesses - (double)i) * (implied - wrong);
        wrong = implied;
    }
    return right + wrong > guessed;
}

/* The epsilon at which the Gaussian's delta falls to this one, rounded down. */
static double epsilon_of_gaussian(double mu, double delta) {
    if (mu == 0 || delta == 0) {
        return mu == 0 ? 0 : INFINITY;
    }
    double low = 0;
    double high = mu * (mu / 2 + sqrt(-2 * log(delta)));
    while (high - low > 1e-10) {
        double middle = (low + high) / 2;
        *(dpi_gaussian_delta(mu, middle) > delta ? &low : &high) = middle;
    }
    return low;
}

dpamp_status dpamp_audit_epsilon(uint64_t canaries, uint64_t guesses, uint64_t correct,
                                 double delta, double confidence, double *epsilon_at_least) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(epsilon_at_least);
    audit facts;
    DPI_TRY(check_audit(canaries, guesses, correct, delta, confidence, &facts));
    *epsilon_at_least =
        refutes_epsilon(&facts, 0) ? last_that_holds(refutes_epsilon, &facts, MOST_EPSILON) : 0;
    return DPAMP_OK;
}

dpamp_status dpamp_audit_mu(uint64_t canaries, uint64_t guesses, uint64_t correct, double delta,
                            double confidence, double *mu_at_least, double *gaussian_epsilon) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(mu_at_least);
    audit facts;
    DPI_TRY(check_audit(canaries, guesses, correct, delta, confidence, &facts));
    *mu_at_least = last_that_holds(refutes_mu, &facts, MOST_MU);
    if (gaussian_epsilon != NULL) {
        *gaussian_epsilon = epsilon_of_gaussian(*mu_at_least, delta);
    }
    return DPAMP_OK;
}
