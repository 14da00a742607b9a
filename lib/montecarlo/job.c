#include "montecarlo/job.h"

#include "montecarlo/confidence.h"

#include <math.h>

double dpi_direction_test_bound(const dpi_direction_test *part, const dpi_sums *sums,
                                double failure) {
    if (part->route == DPI_ROUTE_TAILS) {
        return sums->samples == part->samples ? dpi_tails_bound(&part->estimator, sums, failure)
                                              : 1;
    }
    return dpi_bets_bound(&part->estimator, sums, failure);
}

static bool looks_hopeless(const dpi_direction_test *part, const dpi_sums *sums, double delta) {
    return part->route == DPI_ROUTE_BETS && sums->samples > 1 &&
           dpi_sums_mean(sums) - 3 * dpi_sums_standard_error(sums) > delta;
}

dpamp_status dpi_job_test(dpi_engine *engine, const dpi_job *job, dpamp_direction direction,
                          uint64_t use, uint64_t most, double *bound) {
    const dpi_direction_test *part = &job->parts[direction];
    uint64_t stride = part->route == DPI_ROUTE_BETS ? (part->samples / 64 / 256 + 1) * 256 : most;
    uint64_t end = part->route == DPI_ROUTE_BETS || most < part->samples ? most : part->samples;
    dpi_sums sums = {0};
    *bound = dpi_direction_test_bound(part, &sums, job->failure);
    while (*bound > job->query.delta && sums.samples < end && !engine->is_stopped &&
           !looks_hopeless(part, &sums, job->query.delta)) {
        uint64_t count = end - sums.samples < stride ? end - sums.samples : stride;
        DPI_TRY(dpi_engine_draw(engine, &part->estimator, use, sums.samples, count, &sums));
        *bound = fmin(*bound, dpi_direction_test_bound(part, &sums, job->failure));
    }
    return DPAMP_OK;
}

dpamp_result dpi_job_result(const dpi_job *job, const double *bounds, double delta,
                            double failure) {
    bool is_sampled =
        job->parts[0].route != DPI_ROUTE_RANGE || job->parts[1].route != DPI_ROUTE_RANGE;
    dpamp_result result = {
        .epsilon = job->query.epsilon,
        .delta = delta,
        .sigma = job->query.sigma,
        .method = DPAMP_METHOD_MONTE_CARLO,
        .kind = is_sampled ? DPAMP_KIND_CERTIFICATE : DPAMP_KIND_BOUND,
        .failure_probability = is_sampled ? failure : 0,
    };
    for (int direction = 0; direction < 2; direction++) {
        result.directions[direction] = job->query.unknown == DPI_FIND_EPSILON
                                           ? job->query.epsilon
                                           : fmin(bounds[direction] + failure, delta);
    }
    return result;
}
