/* Columns that overlap, and fractional participations, against a likelihood ratio that is summed
 * over every schedule. The engine checks each sample against its range. */
#include "montecarlo/engine.h"
#include "random/gaussian.h"
#include "support/certificates.h"
#include "support/schedule_law.h"
#include "support/test.h"

#include <math.h>

enum {
    STEPS = LAW_STEPS,
    MOST_SCHEDULES = 400,
    SAMPLES = 20000
};

static const double SIGMA = 1.5;
static const double EPSILON = 0.5;

/* Signed weights, bumps in the autocorrelation, and cross terms as large as they come. */
static const sampled_settings plans[] = {
    {"minsep-allocation", STEPS, 2, .taps = "1:0.8", .separation = 1},
    {"minsep-allocation", STEPS, 2, .taps = "1:-0.8", .separation = 2},
    {"minsep-allocation", STEPS, 3, .taps = "1:0.2,4:0.7", .separation = 2},
    {"minsep-allocation", STEPS, 1.5, .taps = "1:0.5,3:-0.4", .separation = 2},
    {"minsep-allocation", STEPS, 0.75, .buffers = "0.9:0.5"},
    {"minsep-allocation", STEPS, 2, 6, .separation = 2},
    {"minsep-allocation-wrap", STEPS, 2, .buffers = "0.9:0.4,0.3:-0.6", .separation = 2},
    {"nested-allocation", STEPS, 2, .taps = "2:0.7", .separation = 2},
    {"balls-in-bins", STEPS, 3, .taps = "1:0.3,4:0.6"},
    {"minsep-poisson", STEPS, 2, .taps = "3:0.7", .separation = 2},
};

typedef struct dense_pair {
    int count;
    double chances[MOST_SCHEDULES];
    double shifts[MOST_SCHEDULES][STEPS]; /* |C| 1_S / sigma */
} dense_pair;

static void dense_column(sampled_settings settings, double *column) {
    dpamp_strategy *strategy = sampled_strategy(settings);
    const double *pairs = strategy->values;
    double squares = 0;
    for (int t = 0; t < STEPS; t++) {
        column[t] = settings.bands == 0 ? t == 0 : t < (int)settings.bands ? pairs[t] : 0;
        for (uint64_t i = 0; settings.bands == 0 && t > 0 && i < strategy->terms; i++) {
            const double *pair = pairs + 2 * i;
            column[t] += settings.buffers != NULL ? pair[1] * pow(pair[0], t - 1)
                         : pair[0] <= t           ? pair[1] * column[t - (int)pair[0]]
                                                  : 0;
        }
        squares += column[t] * column[t];
    }
    for (int t = 0; t < STEPS; t++) {
        column[t] = fabs(column[t]) / sqrt(squares) / SIGMA;
    }
    dpamp_strategy_free(strategy);
}

static void fill_pair(sampled_settings settings, dense_pair *pair) {
    static double law[LAW_SETS];
    double column[STEPS];
    enumerate_law(settings.schedule, settings.participations,
                  settings.separation > 0 ? (int)settings.separation : 1, law);
    dense_column(settings, column);
    *pair = (dense_pair){0};
    for (unsigned set = 0; set < LAW_SETS; set++) {
        if (law[set] == 0) {
            continue;
        }
        ck_assert_int_lt(pair->count, MOST_SCHEDULES);
        for (int t = 0; t < STEPS; t++) {
            for (int step = 0; step <= t; step++) {
                pair->shifts[pair->count][t] += (set >> step & 1) * column[t - step];
            }
        }
        pair->chances[pair->count++] = law[set];
    }
}

static double dense_ratio(const dense_pair *pair, const double *y) {
    double ratio = 0;
    for (int i = 0; i < pair->count; i++) {
        double exponent = 0;
        for (int t = 0; t < STEPS; t++) {
            exponent += pair->shifts[i][t] * (y[t] - pair->shifts[i][t] / 2);
        }
        ratio += pair->chances[i] * exp(exponent);
    }
    return ratio;
}

/* Plain samples, under P for the remove direction and under Q for the other. */
static dpi_sums dense_sums(const dense_pair *pair, bool removes) {
    static double normals[SAMPLES][STEPS];
    dpamp_key key;
    dpi_stream stream;
    ASSERT_OK(dpi_key_from_seed(11, &key));
    dpi_stream_open(&stream, &key, 1, 0);
    dpi_gaussian_fill(dpi_best_isa(), &key, 0, 0, (size_t)SAMPLES * STEPS, normals[0]);
    dpi_sums sums = {.samples = SAMPLES};
    for (int sample = 0; sample < SAMPLES; sample++) {
        int drawn = 0;
        double left = dpi_stream_uniform(&stream) - pair->chances[0];
        while (left > 0 && drawn + 1 < pair->count) {
            left -= pair->chances[++drawn];
        }
        for (int t = 0; removes && t < STEPS; t++) {
            normals[sample][t] += pair->shifts[drawn][t];
        }
        double ratio = dense_ratio(pair, normals[sample]);
        double value = fmax(1 - exp(EPSILON) * (removes ? 1 / ratio : ratio), 0);
        sums.values += value;
        sums.squares += value * value;
    }
    return sums;
}

static dpi_sums drawn_sums(dpi_engine *engine, dpi_estimator estimator) {
    dpi_sums sums = {0};
    ASSERT_OK(dpi_engine_draw(engine, &estimator, (uint64_t)estimator.order, 0, SAMPLES, &sums));
    return sums;
}

static double deviations_above(dpi_sums found, dpi_sums truth) {
    return (dpi_sums_mean(&found) - dpi_sums_mean(&truth)) /
           hypot(dpi_sums_standard_error(&found), dpi_sums_standard_error(&truth));
}

START_TEST(every_estimator_and_range_bounds_the_true_delta) {
    static dense_pair pair;
    const dpamp_direction direction = (dpamp_direction)(_i % 2);
    fill_pair(plans[_i / 2], &pair);
    const dpi_sums truth = dense_sums(&pair, direction == DPAMP_DIRECTION_REMOVE);
    dpamp_plan *plan = sampled_plan(plans[_i / 2]);
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    const dpi_model *model = &engine.source.model;
    for (int order = 0; order <= 2; order++) {
        dpi_sums sums =
            drawn_sums(&engine, dpi_estimator_of_order(model, direction, SIGMA, EPSILON, order));
        ASSERT_BETWEEN(deviations_above(sums, truth), -4, INFINITY);
        ASSERT_BETWEEN(dpi_sums_mean(&sums), 0,
                       1.4 * dpi_sums_mean(&truth) + 4 * dpi_sums_standard_error(&sums));
    }
    if (direction == DPAMP_DIRECTION_ADD) {
        dpi_sums tails = drawn_sums(&engine, dpi_estimator_of_tails(model, SIGMA, EPSILON));
        ASSERT_BETWEEN(deviations_above(tails, truth), -4, INFINITY);
    }
    ASSERT_BETWEEN(dpi_least_range(model, direction, SIGMA, EPSILON), dpi_sums_mean(&truth), 1);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

/* With epsilon far below 0 a sample is its weight, whose mean is E L1 = 1. */
static double deviations_from_one(dpi_engine *engine, dpi_estimator estimator) {
    dpi_sums sums = drawn_sums(engine, estimator);
    ASSERT_BETWEEN(dpi_sums_standard_error(&sums), 0, 0.02);
    return (dpi_sums_mean(&sums) - 1) / dpi_sums_standard_error(&sums);
}

START_TEST(each_tilt_is_unbiased) {
    sampled_settings settings = plans[_i / 2];
    settings.dummies = _i % 2 * 20;
    dpamp_plan *plan = sampled_plan(settings);
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    const dpi_model *model = &engine.source.model;
    for (int order = 1; order <= 2; order++) {
        dpi_estimator star = dpi_estimator_of_order(model, DPAMP_DIRECTION_REMOVE, 3.5, -20, order);
        ASSERT_BETWEEN(deviations_from_one(&engine, star), -4, 4);
    }
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(leaving_the_cross_terms_out_is_noticed) {
    dpamp_plan *plan = sampled_plan(plans[0]);
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    dpi_model *model = &engine.source.model;
    model->most_cross = 0;
    dpi_estimator estimator = dpi_estimator_of_order(model, DPAMP_DIRECTION_ADD, SIGMA, EPSILON, 0);
    static dense_pair pair;
    fill_pair(plans[0], &pair);
    ASSERT_BETWEEN(deviations_above(drawn_sums(&engine, estimator), dense_sums(&pair, false)),
                   -INFINITY, -4);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_estimator_and_range_bounds_the_true_delta, 0,
                        2 * COUNT_OF(plans));
    tcase_add_loop_test(tests, each_tilt_is_unbiased, 0, 2 * COUNT_OF(plans));
    tcase_add_test(tests, leaving_the_cross_terms_out_is_noticed);
}
