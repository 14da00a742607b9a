#ifndef DPI_SEARCH_OPTIMIZE_H
#define DPI_SEARCH_OPTIMIZE_H

#include "base/limits.h"
#include "ledger/query.h"
#include "plan/plan.h"
#include "search/fit.h"

#include <dpamp/optimize.h>

/* Stands for a strategy that was optimised or fitted. */
#define DPI_NO_DECAY (-1.0)

enum {
    DPI_MAX_CANDIDATES = 512
};

struct dpamp_search {
    dpamp_plan *base;
    const dpi_schedule *schedule; /* NULL for all */
    uint64_t least_bands;
    uint64_t most_bands;
    uint64_t separation;   /* 0 to search it */
    bool has_noise_limits; /* without which the search keeps to bands */
    uint64_t state_bytes;
    uint64_t most_draws;
    bool is_flat;
    dpi_workload workload;
};

/* All that tells one candidate from another. */
typedef struct dpi_design {
    const dpi_schedule *schedule;
    dpi_style style;
    uint64_t separation; /* 0 for the plan's default */
    double decay;        /* of bands */
    double stretch;      /* of fitted taps or buffers */
} dpi_design;

typedef struct dpi_candidate {
    dpi_design design;
    dpamp_plan *plan;
    dpamp_result result;
    double unit_rmse; /* at sigma 1 */
    double unevenness;
    bool was_cut_short; /* its climb ran out of work */
    double proxy_sigma; /* of fitted taps or buffers */
} dpi_candidate;

struct dpamp_ranking {
    uint64_t count;
    dpi_candidate candidates[DPI_MAX_CANDIDATES];
    dpamp_ranking *trade_offs; /* NULL in the trade-offs themselves */
};

static inline double dpi_candidate_rmse(const dpi_candidate *candidate) {
    return candidate->result.sigma * candidate->unit_rmse;
}

/* One search under way. Work is counted in operations. */
typedef struct dpi_survey {
    const dpamp_search *search;
    dpi_settings settings; /* the caller's, which every proof keeps */
    uint64_t pilot_seed;   /* so that all pilots share their random numbers */
    double epsilon;
    double delta;
    dpamp_ranking *ranking;
    uint64_t samples;
    double budget;
    double spent;
    double fit_allowance; /* for one fit, or one optimisation of bands */
    dpi_fit fit;          /* the last */
    bool was_stopped;
    dpamp_status refusal; /* of the last candidate that was passed over, and why */
    dpi_error reason;
} dpi_survey;

/* For all but samples. It runs on one thread, and the budget stands for a time on two. */
static inline void dpi_survey_charge(dpi_survey *survey, double operations) {
    survey->spent += 2 * operations;
}

static inline bool dpi_survey_must_end(const dpi_survey *survey, double allowance) {
    return survey->spent >= allowance || dpi_wants_stop(&survey->settings.context);
}

/* Whether taps and buffers come into it at all. */
static inline bool dpi_survey_may_fit(const dpi_survey *survey) {
    return survey->search->has_noise_limits &&
           survey->search->base->shape.steps <= DPI_MAX_UNBANDED_STEPS;
}

/* Refuses limits that contradict each other. */
dpamp_status dpi_search_check(const dpamp_search *search);

/* optimize_design.c: from designs to plans. */

/* Keeps a failure that rules out only one candidate, and returns any other. */
dpamp_status dpi_survey_pass_over(dpi_survey *survey, dpamp_status status);

/* The shape that the design's plan would have, without the work of finding its strategy. */
dpamp_status dpi_design_shape(const dpi_survey *survey, dpi_design design, dpi_shape *shape);

/* Whether only Monte Carlo accounting is tight. */
static inline bool dpi_is_sampled(const dpi_schedule *schedule, const dpi_shape *shape) {
    return schedule->recipe(shape, shape->steps).is_fallback;
}

/* What dpamp_strategy_optimize() takes. */
double dpi_survey_optimizing_work(const dpi_survey *survey, uint64_t bands);

/* Fits a style for a schedule of this shape, and leaves the outcome in the survey. */
dpamp_status dpi_survey_fit(dpi_survey *survey, dpi_style style, const dpi_proxy *proxy);

/* Fills in all of a candidate but its result, from its design. Free its plan even if this fails. */
dpamp_status dpi_candidate_build(dpi_survey *survey, dpi_candidate *candidate);

/* optimize_rate.c: from plans to sigmas. */

/* How one climb rates its candidates that need sampling. They are comparable only if rated alike.
 */
typedef struct dpi_rating {
    double allowance; /* the work spent at which the climb ends */
    double looseness; /* about how many times delta the schedule's range is, at the true sigma */
    bool may_give_up; /* if its first forecast is far behind */
    enum {
        DPI_RATING_OPEN,
        DPI_RATING_BY_PILOT,
        DPI_RATING_BY_RANGE
    } way;
} dpi_rating;

dpamp_status dpi_survey_bound(dpi_survey *survey, const dpamp_plan *plan, double delta,
                              dpamp_result *result);

/* Spends no further than `allowance`, but for what a proof without samples takes. */
dpamp_status dpi_survey_certify(dpi_survey *survey, const dpamp_plan *plan, double delta,
                                double allowance, dpamp_result *result);

/* A sigma that was not proven. */
dpamp_result dpi_survey_estimate(const dpi_survey *survey, double sigma, dpamp_method method);

/* Adds a candidate to the ranking, unless it is there already. `tried` is NULL if it is refused. */
dpamp_status dpi_survey_try(dpi_survey *survey, dpi_design design, dpi_rating *rating,
                            const dpi_candidate **tried);

/* optimize_climb.c */

/* Tries the designs that lead to the best of one schedule and style. The number of bands is found.
 * It tries the first even if the rating's allowance is spent. */
dpamp_status dpi_survey_climb(dpi_survey *survey, const dpi_schedule *schedule, dpi_style style,
                              dpi_rating rating);

/* optimize_contest.c */

/* Proves the best candidate, and puts it first and the others in order. */
dpamp_status dpi_survey_crown(dpi_survey *survey, double allowance);

void dpi_ranking_sort(dpamp_ranking *ranking, uint64_t first);

/* optimize_styles.c */

/* The taps or buffers that do best within the search's limits. Its tuning is NULL if none fit. */
dpamp_status dpi_survey_choose_style(dpi_survey *survey, dpi_style *chosen);

/* Gives the ranking its trade-offs: the design of `anchor`, which is fitted, with other styles. */
dpamp_status dpi_survey_trade_off(dpi_survey *survey, const dpi_candidate *anchor,
                                  double allowance);

#endif
