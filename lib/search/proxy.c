/* Where the PLD accounts for a schedule, sigma^2 is in proportion to a row sum of G.
 *
 * Otherwise the proven range of a Monte Carlo estimator of order m is about
 * exp(sum_(i <= m) log A(i / sigma^2) - m epsilon), where A(x) = E exp(x 1_S' G 1_R) for a worst
 * schedule R. With the sum as an integral and the best m, its logarithm is -sigma^2 times the area
 * between epsilon and log A, up to where they meet. So the sigma at which the range is any fixed
 * multiple of delta is in proportion to 1 over the root of that area. */
#include "search/proxy.h"

#include "numeric/arithmetic.h"

enum {
    LAGS_PER_BIN_STEP = 12, /* bins widen by one lag after this many */
    MOST_BINS = 256,
    HALVINGS = 24,
    PANELS = 16
};

/* Beyond these the best strategy hardly moves, and the exponentials would overflow. */
static const double LEAST_EPSILON = 0.01;
static const double MOST_EPSILON = 64;

/* The range charges the cross terms of the closest schedule, but few schedules are so close. */
static const double CROSS_SHARE = 0.25;

/* log A(x) is x cross + copies log(1 + sum over the bins of chance (exp(x overlap) - 1)). */
typedef struct moments {
    double cross;
    double copies;
    int bins;
    double chances[MOST_BINS];
    double overlaps[MOST_BINS];
} moments;

double dpi_proxy_span(const dpi_proxy *proxy) {
    bool returns = proxy->participations > 1 || !proxy->is_sampled;
    return fmax(returns ? (double)proxy->separation : (double)proxy->steps / 2, 4);
}

/* The overlap of one step with a class of steps that starts `lag` after it, averaged over the run.
 */
static double class_overlap(const dpi_proxy *proxy, const double *rho, uint64_t lag) {
    double total = 0;
    double share = (double)proxy->separation / (double)proxy->steps;
    for (uint64_t j = 0; lag + j * proxy->separation < proxy->steps; j++) {
        total += (1 - (double)j * share) * rho[lag + j * proxy->separation];
    }
    return total;
}

static double overlap_at(const dpi_proxy *proxy, const double *rho, uint64_t lag) {
    if (!proxy->is_periodic) {
        return rho[lag];
    }
    uint64_t back = proxy->separation - lag;
    return proxy->participations *
           (class_overlap(proxy, rho, lag) +
            (1 - 1 / proxy->participations) * class_overlap(proxy, rho, back));
}

/* Each lag but 0 counts on both sides. */
static void fill_bins(const dpi_proxy *proxy, const double *rho, uint64_t lags, double chance,
                      moments *found) {
    for (uint64_t first = 0; first < lags && found->bins < MOST_BINS; found->bins++) {
        uint64_t end = dpi_smaller(first + 1 + first / LAGS_PER_BIN_STEP, lags);
        double total = 0;
        for (uint64_t lag = first; lag < end; lag++) {
            total += overlap_at(proxy, rho, lag);
        }
        found->overlaps[found->bins] = total / (double)(end - first);
        found->chances[found->bins] = chance * (first == 0 ? 1 : 2 * (double)(end - first));
        first = end;
    }
}

/* A periodic schedule is one draw. Any other is taken as one for each participation. */
static void find_moments(const dpi_proxy *proxy, const double *rho, moments *found) {
    double separation = (double)proxy->separation;
    if (proxy->is_periodic) {
        found->copies = 1;
        fill_bins(proxy, rho, (proxy->separation + 1) / 2, 1 / separation, found);
        return;
    }
    found->copies = fmax(proxy->participations, 1);
    double gaps = found->copies - 1;
    double slots = fmax((double)proxy->steps - gaps * (separation - 1), found->copies);
    found->cross = 2 * CROSS_SHARE * gaps * (class_overlap(proxy, rho, 0) - 1);
    fill_bins(proxy, rho,
              (uint64_t)fmin((double)proxy->steps / found->copies + 1, (double)proxy->steps),
              proxy->participations / slots, found);
}

static double log_normaliser(const moments *found, double x) {
    double excess = 0;
    for (int bin = 0; bin < found->bins; bin++) {
        excess += found->chances[bin] * expm1(x * found->overlaps[bin]);
    }
    return x * found->cross + found->copies * log1p(excess);
}

/* The first bin alone reaches epsilon by the upper end. The integrand vanishes at the meeting, so
 * an error in that hardly counts. */
static double area_under(const moments *found, double epsilon) {
    double low = 0;
    double high = log1p(expm1(epsilon / found->copies) / found->chances[0]) / found->overlaps[0];
    for (int halving = 0; halving < HALVINGS; halving++) {
        double middle = (low + high) / 2;
        *(log_normaliser(found, middle) < epsilon ? &low : &high) = middle;
    }
    double total = 0;
    for (int panel = 0; panel < PANELS; panel++) {
        total += epsilon - log_normaliser(found, (panel + 0.5) / PANELS * low);
    }
    return total * low / PANELS;
}

double dpi_proxy_sigma(const dpi_proxy *proxy, const double *rho) {
    if (!proxy->is_sampled) {
        return sqrt(2 * class_overlap(proxy, rho, 0) - 1);
    }
    moments found = {0};
    find_moments(proxy, rho, &found);
    return 1 / sqrt(area_under(&found, fmin(fmax(proxy->epsilon, LEAST_EPSILON), MOST_EPSILON)));
}
