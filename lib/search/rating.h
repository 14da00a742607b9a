/* Finds a plan's sigma: by the PLD where that is tight, and otherwise as a forecast of what a
 * certificate will reach. Forecasts only choose what is proven later. */
#ifndef DPI_SEARCH_RATING_H
#define DPI_SEARCH_RATING_H

#include "plan/plan.h"
#include "search/state.h"

/* How plans that need sampling are rated. They are comparable only if rated alike. */
typedef struct dpi_rating {
    double allowance; /* the work spent at which the ratings end */
    bool is_rough;    /* good to about 1%, to see whether a plan is worth more work */
    enum {
        DPI_RATING_OPEN,
        DPI_RATING_BY_PILOT,
        DPI_RATING_BY_RANGE,
        DPI_RATING_BY_PROVEN_RANGE
    } way;
} dpi_rating;

/* Whether only Monte Carlo accounting is tight. */
static inline bool dpi_is_sampled(const dpi_schedule *schedule, const dpi_shape *shape) {
    return schedule->recipe(shape, shape->steps).is_fallback;
}

/* The sampled schedules that usually do best, from 0 on. All others have the last place. */
enum {
    DPI_LAST_PLACE = 3
};
size_t dpi_place_among_sampled(const dpi_schedule *schedule);

/* The budget that samples must meet: for a group or a replacement, one record's share. */
dpi_query dpi_sampled_target(const dpi_search_state *state, const dpamp_plan *plan);

/* `guess` is a sigma within a few percent, or 0. */
dpamp_status dpi_search_rate(dpi_search_state *state, dpi_rating *rating, const dpamp_plan *plan,
                             double guess, dpamp_result *result);

dpamp_status dpi_search_bound(dpi_search_state *state, const dpamp_plan *plan, double delta,
                              dpamp_result *result);

/* Spends no further than `allowance`, but for what a proof without samples takes. */
dpamp_status dpi_search_certify(dpi_search_state *state, const dpamp_plan *plan, double delta,
                                double allowance, dpamp_result *result);

/* A sigma that was not proven. */
dpamp_result dpi_search_estimate(const dpi_search_state *state, double sigma, dpamp_method method);

#endif
