/* The normals that stand for the counts of dummies, against enumeration and the exact PLD. */
#include "montecarlo/curve.h"
#include "montecarlo/procedure.h"
#include "montecarlo/tally.h"
#include "numeric/normal.h"
#include "support/certificates.h"
#include "support/test.h"

#include <string.h>

enum {
    COUNTS = 90
};

static const dpi_count_law LAWS[] = {
    {DPAMP_DUMMIES_POISSON, 4, 0},
    {DPAMP_DUMMIES_POISSON, 12, 0},
    {DPAMP_DUMMIES_POISSON, 30, 0},
    {DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 8, 6},
    {DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 20, 40},
    /* These have too many counts to enumerate for several steps. */
    {DPAMP_DUMMIES_POISSON, 1000, 0},
    {DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 50, 1},
    {DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 300, 3},
};

static double mass(const dpi_count_law *law, int count) {
    return count < 0 ? 0 : exp(dpi_count_law_log_mass(law, (uint64_t)count));
}

/* The largest share that one count's delta is of its bound, at the corners of the count's curve. */
static double worst_share(const dpi_count_law *law, dpi_dummy_normal normal) {
    double worst = 0;
    double below = 0;
    for (int corner = 1; corner < 3 * law->mean; corner++) {
        const double ratio = mass(law, corner - 1) / mass(law, corner);
        const double before = below;
        below += mass(law, corner - 1);
        if (below > 1e-250) {
            double bound = normal.floor + dpi_gaussian_delta(normal.shift, -log(ratio));
            worst = fmax(worst, (below - before / ratio) / bound);
        }
    }
    return worst;
}

START_TEST(one_count_reveals_less_than_its_normal) {
    static const double deltas[] = {1e-2, 1e-8, 1e-40};
    const dpi_count_law *law = &LAWS[_i];
    for (int i = 0; i < COUNT_OF(deltas); i++) {
        dpi_dummy_normal normal = dpi_dummy_normal_of(law, 1, deltas[i]);
        ASSERT_BETWEEN(normal.floor, mass(law, 0), fmax(deltas[i] / 1000, 1.001 * mass(law, 0)));
        ASSERT_BETWEEN(worst_share(law, normal), 0.3, 1 + 1e-9);
        normal.shift /= 2;
        ck_assert(law->shape == 1 || worst_share(law, normal) > 1.01);
    }
}
END_TEST

/* L is `rest` plus `slope` times the third step's ratio, for one or two of three steps. The weights
 * stand for one value of the noise. */
typedef struct affine {
    double rest;
    double slope;
} affine;

static affine ratio_of(int participations, double first, double second) {
    first *= 1.7;
    second *= 0.4;
    return participations == 1 ? (affine){(first + second) / 3, 0.3}
                               : (affine){first * second / 3, 0.3 * (first + second)};
}

static double delta_of_counts(const dpi_count_law *law, int participations, double epsilon) {
    double masses[COUNTS];
    double ratios[COUNTS];
    for (int j = 0; j < COUNTS; j++) {
        masses[j] = mass(law, j);
        ratios[j] = mass(law, j - 1) / masses[j];
    }
    const double factor = exp(epsilon);
    double delta = 0;
    for (int pair = 0; pair < COUNTS * COUNTS; pair++) {
        affine ratio = ratio_of(participations, ratios[pair / COUNTS], ratios[pair % COUNTS]);
        for (int j = 0; j < COUNTS && factor * (ratio.rest + ratio.slope * ratios[j]) < 1; j++) {
            delta += masses[pair / COUNTS] * masses[pair % COUNTS] * masses[j] *
                     (1 - factor * (ratio.rest + ratio.slope * ratios[j]));
        }
    }
    return delta;
}

/* Two normals by the trapezoid rule, and the third in closed form. */
static double delta_of_normals(double shift, int participations, double epsilon) {
    const double spacing = 0.125;
    double delta = 0;
    for (int i = -80; i <= 80; i++) {
        for (int j = -80; j <= 80; j++) {
            affine ratio = ratio_of(participations, exp(shift * (i * spacing - shift / 2)),
                                    exp(shift * (j * spacing - shift / 2)));
            const double left = 1 - exp(epsilon) * ratio.rest;
            if (left > 0) {
                delta += exp(-(i * i + j * j) * spacing * spacing / 2) * left *
                         dpi_gaussian_delta(shift, epsilon + log(ratio.slope / left));
            }
        }
    }
    return delta * spacing * spacing / (2 * M_PI);
}

START_TEST(three_counts_reveal_less_than_their_normals) {
    const dpi_count_law *law = &LAWS[_i / 2];
    const int participations = 1 + _i % 2;
    const dpi_dummy_normal normal = dpi_dummy_normal_of(law, 3, 1e-6);
    bool needs_the_shift = false;
    for (int quarters = -1; quarters <= 12; quarters++) {
        const double epsilon = quarters / 4.0;
        const double exact = delta_of_counts(law, participations, epsilon);
        ASSERT_BETWEEN(exact, 0,
                       normal.floor + delta_of_normals(normal.shift, participations, epsilon));
        needs_the_shift |= exact > normal.floor + delta_of_normals(0.05, participations, epsilon);
    }
    ck_assert(needs_the_shift);
}
END_TEST

static dpi_sums drawn(dpi_engine *engine, dpi_estimator estimator) {
    dpi_sums sums = {0};
    ASSERT_OK(dpi_engine_draw(engine, &estimator, (uint64_t)estimator.order, 0, 40000, &sums));
    return sums;
}

/* A step that is always taken is then one Gaussian. At the large sigma the samples are doubles. */
START_TEST(the_estimator_meets_the_closed_form) {
    const double sigma = _i == 0 ? 2 : 1e5;
    dpamp_plan *plan =
        sampled_plan((sampled_settings){"minsep-allocation", 1, 1, .dummies = 30, .sigma = sigma});
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    dpi_model *model = &engine.source.model;
    dpi_model_aim_at(model, 1e-9);
    const dpi_estimator estimator = dpi_estimator_narrowest(model, DPAMP_DIRECTION_ADD, sigma, 3);
    ck_assert(estimator.is_single == (_i == 0));
    const dpi_sums sums = drawn(&engine, estimator);
    const double exact = dpi_gaussian_delta(hypot(1 / sigma, model->normal.shift), 3);
    ASSERT_BETWEEN(dpi_sums_mean(&sums) / exact, 0.97, 1.03);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_tilt_of_the_normals_is_unbiased_and_above_the_counts) {
    static const char *const schedules[] = {"balls-in-bins", "nested-allocation",
                                            "minsep-allocation", "minsep-allocation-wrap",
                                            "minsep-poisson"};
    dpamp_plan *plan =
        sampled_plan((sampled_settings){schedules[_i], 12, 2, .taps = "1:0.5",
                                        .separation = _i > 0 ? 3 : 0, .dummies = 14, .sigma = 3});
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    dpi_model *model = &engine.source.model;
    dpi_model_aim_at(model, 1e-3);
    dpi_sums sums[3];
    for (int i = 0; i < 3; i++) {
        double order = (double[]){0, 1e-9, 2}[i];
        sums[i] = drawn(&engine, dpi_estimator_of_order(model, DPAMP_DIRECTION_ADD, 3, 0.3, order));
    }
    const double error =
        4 * hypot(dpi_sums_standard_error(&sums[1]), dpi_sums_standard_error(&sums[2]));
    ASSERT_BETWEEN(dpi_sums_mean(&sums[2]) - dpi_sums_mean(&sums[1]), -error, error);
    ASSERT_BETWEEN(dpi_sums_mean(&sums[0]), 0, dpi_sums_mean(&sums[2]) - error);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

/* The PLD is exact for each of these. In the last the counts reveal more than the noise does. */
static const struct {
    sampled_settings settings;
    double epsilon;
    double delta;
} KNOWN[] = {
    {{"minsep-allocation", 64, 1, .dummies = 40}, 2, 1e-10},
    {{"minsep-allocation", 64, 1, .dummies = 100, .dummy_shape = 30}, 2, 1e-10},
    {{"balls-in-bins", 48, 3, .dummies = 100}, 3, 1e-9},
    {{"balls-in-bins", 8, 2, .dummies = 12}, 0.8, 1e-3},
};

static dpamp_plan *calibrated_exactly(int index) {
    dpamp_plan *plan = sampled_plan(KNOWN[index].settings);
    dpamp_plan *calibrated = NULL;
    ASSERT_OK(
        dpamp_calibrate(NULL, plan, KNOWN[index].epsilon, KNOWN[index].delta, &calibrated, NULL));
    dpamp_plan_free(plan);
    return calibrated;
}

START_TEST(a_certificate_is_just_above_the_truth) {
    dpamp_plan *plan = sampled_plan(KNOWN[_i].settings);
    dpamp_plan *exact = calibrated_exactly(_i);
    dpi_settings settings = dpi_accountant_settings(NULL);
    settings.has_seed = true;
    settings.max_samples = KNOWN[_i].delta < 1e-3 ? 400000 : 0;
    dpi_engine engine;
    dpamp_result result;
    ASSERT_OK(dpi_engine_prepare(&engine, &settings, plan));
    ASSERT_OK(dpi_certify(&engine, &settings,
                          (dpi_query){DPI_FIND_SIGMA, KNOWN[_i].epsilon, KNOWN[_i].delta, 0},
                          &result));
    ck_assert_int_eq(result.kind, DPAMP_KIND_CERTIFICATE);
    ASSERT_BETWEEN(result.sigma / exact->sigma, 0.999, 1.05);
    ck_assert((engine.source.model.normal.shift > 0) == (_i < COUNT_OF(KNOWN) - 1));
    dpi_engine_release(&engine);
    dpamp_plan_free(exact);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_curve_reaches_far_below_one_over_its_samples) {
    dpamp_plan *plan = calibrated_exactly(0);
    dpi_settings settings = dpi_accountant_settings(NULL);
    settings.has_seed = true;
    settings.max_samples = 200000;
    dpi_curve curve;
    double estimate = 0;
    ASSERT_OK(
        dpi_montecarlo_curve(&settings, plan, (dpi_curve_aim){.delta = 1e-9}, &curve, &estimate));
    for (const dpi_point *point = curve.points; point < curve.points + curve.count; point += 6) {
        dpamp_result *truth = NULL;
        ASSERT_OK(dpamp_delta(NULL, plan, point->epsilon, &truth));
        ASSERT_BETWEEN(point->delta, truth->delta / 1.002,
                       point->epsilon > 1.15 * KNOWN[0].epsilon ? 1e-10 : 1);
        dpamp_result_free(truth);
    }
    ASSERT_BETWEEN(curve.points[curve.count - 1].delta, 1e-12, 1e-11);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_tally_counts_the_tails_of_the_normals) {
    sampled_settings settings = {"nested-allocation", 256, 4, 2, .dummies = 40, .sigma = 1.25};
    dpamp_accountant *accountant = seeded_accountant(NULL, 1, DPAMP_METHOD_AUTO);
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_tally *job = NULL;
    dpamp_tally *tally = NULL;
    dpamp_plan *certified = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_tally_create(accountant, plan, 2, 1e-7, &job));
    ck_assert_int_eq(job->parts[DPAMP_DIRECTION_ADD].route, DPI_ROUTE_TAILS);
    ASSERT_OK(dpamp_tally_to_json(job, &text));
    ASSERT_OK(dpamp_tally_from_json(text, strlen(text), &tally));
    ASSERT_OK(dpamp_tally_draw(tally, NULL, 0, dpamp_tally_job_samples(tally)));
    ASSERT_OK(dpamp_tally_certify(tally, &certified, NULL));
    tally->plan->dummies.mean = 10;
    tally->parts[DPAMP_DIRECTION_REMOVE] = (dpi_tally_part){DPI_ROUTE_RANGE, 0, 1, 0};
    tally->count = dpamp_tally_job_samples(tally);
    ASSERT_FAILS(dpamp_tally_draw(tally, NULL, 0, 0), DPAMP_INVALID, "too few dummies");
    dpamp_buffer_free(text);
    dpamp_plan_free(certified);
    dpamp_tally_free(tally);
    dpamp_tally_free(job);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_count_reveals_less_than_its_normal, 0, COUNT_OF(LAWS));
    tcase_add_loop_test(tests, three_counts_reveal_less_than_their_normals, 0, 10);
    tcase_add_loop_test(tests, the_estimator_meets_the_closed_form, 0, 2);
    tcase_add_loop_test(tests, a_tilt_of_the_normals_is_unbiased_and_above_the_counts, 0, 5);
    tcase_add_loop_test(tests, a_certificate_is_just_above_the_truth, 0, COUNT_OF(KNOWN));
    tcase_add_test(tests, a_curve_reaches_far_below_one_over_its_samples);
    tcase_add_test(tests, a_tally_counts_the_tails_of_the_normals);
}
