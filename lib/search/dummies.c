/* A count tells of a record about as much as a normal shifted by sqrt(v) does, where v is the
 * variance of D(j - 1) / D(j). So 1 / sigma^2 must fall by v, which raises sigma by about
 * v sigma^2 / 2. A cut keeps fewer records the more dummies there are. */
#include "search/dummies.h"

#include "account/dummy_floor.h"
#include "base/limits.h"
#include "montecarlo/dummy_normal.h"
#include "search/rating.h"
#include "search/tuning.h"

#include <math.h>

static const double SHAPES[] = {DPI_POISSON_SHAPE, 30, 12, 6, 3};
static const double MEAN_GROWTH = 1.2;
static const double ADD_SLACK = 0.5;
static const double SLOT_PRICE = 0.1;
static const double USUAL_BATCH = 256; /* for a plan with no number of records */

/* Of delta, what batches with no dummy may take. */
static const double FLOOR_SHARE = 0.03;

dpi_count_law dpi_typed_law(double mean, double shape) {
    mean = dpi_to_digits(mean, 3);
    shape = dpi_to_digits(shape, 3);
    return shape < DPI_POISSON_SHAPE ? (dpi_count_law){DPAMP_DUMMIES_NEGATIVE_BINOMIAL, mean, shape}
                                     : (dpi_count_law){DPAMP_DUMMIES_POISSON, mean, 0};
}

double dpi_price_of_dummies(const dpamp_plan *plan, const dpi_count_law *law) {
    double batch = plan->records > 0 ? dpamp_plan_batch_size(plan) : USUAL_BATCH;
    return 1 + SLOT_PRICE * log1p(dpi_plan_pools(plan) * law->mean / batch);
}

typedef struct costs {
    const dpamp_plan *plan;
    dpi_step_rates rates;
    bool is_sampled;
    double delta;
    double square_sigma;   /* with no dummies, on the scale of the diagonal */
    double most_log_empty; /* of D(0) */
} costs;

/* Between the Poisson law's 1 / m and the gamma law's s^2 / ((s - 2) m^2). */
static double ratio_variance(const dpi_count_law *law) {
    double spread = law->shape > 0 ? (law->shape - 2) / (law->shape * law->shape) : 0;
    return 1 / (law->mean + spread * law->mean * law->mean);
}

/* Samples of the add direction take a normal that tells more than the count does. That direction
 * has room to spare where sigma is small. */
static double rise_of_sigma(const costs *model, const dpi_count_law *law) {
    double taken = model->square_sigma * ratio_variance(law);
    if (model->is_sampled) {
        double shift = dpi_dummy_normal_of(law, model->plan->shape.steps, model->delta).shift;
        taken = fmax(taken, model->square_sigma * shift * shift - ADD_SLACK / model->square_sigma);
    }
    return taken < 1 ? 1 / sqrt(1 - taken) : INFINITY;
}

/* Raises the mean until the slots alone cost more than the best law does in all. */
static void try_means(const costs *model, double shape, double *least, dpi_count_law *best) {
    for (int power = 0; pow(MEAN_GROWTH, power) < DPI_MAX_DUMMY_MEAN / 2; power++) {
        dpi_count_law law = dpi_typed_law(pow(MEAN_GROWTH, power), shape);
        if (dpi_count_law_log_mass(&law, 0) > model->most_log_empty) {
            continue;
        }
        double cost = dpi_price_of_dummies(model->plan, &law) /
                      dpi_slot_use_of(model->plan, &model->rates, &law).kept_share;
        if (cost >= *least) {
            return;
        }
        cost *= rise_of_sigma(model, &law);
        *best = cost < *least ? law : *best;
        *least = fmin(*least, cost);
    }
}

/* Public classes make a record's steps fewer and likelier, and sigma grows with the root of their
 * number. Samples need a dummy in every step. */
static void describe_costs(const dpi_search_state *state, double plain_sigma, costs *model) {
    const dpamp_plan *plan = model->plan;
    model->is_sampled = dpi_plan_needs_sampling(plan) && state->settings.method != DPAMP_METHOD_PLD;
    model->delta = fmax(dpi_sampled_target(state, plan).delta, DPI_MIN_DELTA);
    double classes = (double)dpi_plan_classes(plan);
    model->square_sigma = plain_sigma * plain_sigma * classes;
    dpi_recipe recipe = dpi_plan_recipe(plan, dpamp_plan_steps(plan));
    double floor = FLOOR_SHARE * model->delta;
    model->most_log_empty = model->is_sampled ? log(floor / (double)plan->shape.steps)
                                              : dpi_log_empty_for(&recipe, floor);
}

dpamp_status dpi_guess_dummies(const dpi_search_state *state, const dpamp_plan *plan,
                               double plain_sigma, dpi_count_law *law) {
    costs model = {.plan = plan};
    DPI_TRY(
        dpi_step_rates_find(&state->settings.context, plan->schedule, &plan->shape, &model.rates));
    describe_costs(state, plain_sigma, &model);
    double least = INFINITY;
    *law = dpi_typed_law(DPI_MAX_DUMMY_MEAN / 2, DPI_POISSON_SHAPE);
    for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++) {
        try_means(&model, SHAPES[i], &least, law);
    }
    return DPAMP_OK;
}
