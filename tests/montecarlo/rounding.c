/* What an estimator charges for rounding, against losses worked out densely in doubles. */
#include "montecarlo/engine.h"
#include "montecarlo/normals_kernel.h"
#include "support/certificates.h"
#include "support/test.h"

#include <math.h>

enum {
    STEPS = 1024,
    PARTICIPATIONS = 4,
    BANDS = 128,
    CLASSES = STEPS / PARTICIPATIONS
};

/* Bands, the recurrence, and a signed tap, which needs the transform. */
static const sampled_settings strategies[] = {
    {"balls-in-bins", STEPS, PARTICIPATIONS, BANDS, .sigma = 0.8},
    {"balls-in-bins", STEPS, PARTICIPATIONS, .taps = "1:0.99", .sigma = 0.8},
    {"balls-in-bins", STEPS, PARTICIPATIONS, .taps = "1:-0.99", .sigma = 0.8},
};

/* |C| 1_S for class 0. That of class r comes r steps later. */
static void fill_shifts(const dpamp_plan *plan, bool is_banded, double *shifts) {
    const double norm = sqrt((1 - pow(0.99, 2 * STEPS)) / (1 - pow(0.99, 2)));
    for (int t = 0; t < STEPS; t++) {
        shifts[t] = !is_banded ? pow(0.99, t) / norm : t < BANDS ? plan->strategy->values[t] : 0;
        shifts[t] += t >= CLASSES ? shifts[t - CLASSES] : 0;
    }
}

/* log L for balls-in-bins, whose schedules can be listed. */
static double exact_log_ratio(const double *shifts, double sigma, const double *y) {
    double ratio = 0;
    for (int first = 0; first < CLASSES; first++) {
        double exponent = 0;
        for (int t = first; t < STEPS; t++) {
            exponent += shifts[t - first] * (y[t] - shifts[t - first] / 2);
        }
        ratio += exp(exponent / sigma / sigma) / CLASSES;
    }
    return log(ratio);
}

/* The plain remove direction adds the drawn schedule, and the add direction takes off 3 means. */
START_TEST(a_loss_in_single_precision_is_never_too_low) {
    static dpi_single_lanes normals[STEPS];
    static double shifts[STEPS];
    const bool removes = _i % 2;
    const sampled_settings settings = strategies[_i / 2 % COUNT_OF(strategies)];
    dpamp_plan *plan = sampled_plan(settings);
    fill_shifts(plan, settings.taps == NULL, shifts);
    dpi_engine engine = seeded_engine(plan, (dpi_isa)(_i / 2 / COUNT_OF(strategies)));
    dpi_sample_source *source = &engine.source;
    dpi_estimator estimator = dpi_estimator_of_order(
        &source->model, removes ? DPAMP_DIRECTION_REMOVE : DPAMP_DIRECTION_ADD, plan->sigma, 4,
        removes ? 0 : 3);
    ck_assert(estimator.is_single);
    dpi_sample_source_aim(source, &estimator);
    dpi_sample_batch batch = dpi_sample_batch_draw(source, engine.workspaces, 5, 0);
    DPI_DISPATCH(source->isa, dpi_sample_normals)
    (&source->normals_key, 5, 0, STEPS / DPI_NORMALS_GROUP, normals);
    for (int lane = 0; lane < DPI_LANES; lane++) {
        const uint32_t first = removes ? engine.workspaces->drawn->steps[lane][0] : STEPS;
        double y[STEPS];
        for (uint32_t step = 0; step < STEPS; step++) {
            y[step] = plan->sigma * normals[step].at[lane] -
                      estimator.order * source->model.mean[step] +
                      (step >= first ? shifts[step - first] : 0);
        }
        double exact = (removes ? 1 : -1) * exact_log_ratio(shifts, plan->sigma, y);
        ASSERT_BETWEEN((batch.losses[lane] - exact) / estimator.loss_error, 0.9, 1.1);
    }
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

/* Ranges of one job may be drawn on different machines. */
START_TEST(every_instruction_set_draws_the_same_samples_but_for_rounding) {
    dpamp_plan *plan = sampled_plan(
        (sampled_settings){"minsep-allocation", STEPS, PARTICIPATIONS, BANDS, .sigma = 0.8});
    dpi_sample_batch batches[DPI_ISA_AVX512 + 1];
    for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
        dpi_engine engine = seeded_engine(plan, (dpi_isa)isa);
        dpi_estimator estimator =
            dpi_estimator_of_order(&engine.source.model, (dpamp_direction)_i, plan->sigma, 4, 2);
        dpi_sample_source_aim(&engine.source, &estimator);
        batches[isa] = dpi_sample_batch_draw(&engine.source, engine.workspaces, 5, 0);
        for (int lane = 0; lane < DPI_LANES; lane++) {
            ASSERT_BETWEEN(batches[isa].losses[lane] - batches[0].losses[lane], -1e-5, 1e-5);
            ASSERT_BETWEEN(batches[isa].log_weights[lane] - batches[0].log_weights[lane], -1e-4,
                           1e-4);
        }
        dpi_engine_release(&engine);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* A plan of 10,000 steps has up to 5,000 participations, each of which would be charged. */
static const struct {
    double sigma;
    int steps;
    bool is_single;
} precisions[] = {{1, 40, true}, {1, 10000, false}, {1e-3, 40, false}, {1e6, 40, false}};

START_TEST(single_precision_is_used_only_where_its_charge_is_small) {
    dpamp_plan *plan = sampled_plan((sampled_settings){.schedule = "minsep-poisson",
                                                       .steps = precisions[_i].steps,
                                                       .participations = 4,
                                                       .bands = 2});
    dpi_engine engine = seeded_engine(plan, dpi_best_isa());
    const double sigma = precisions[_i].sigma;
    dpi_estimator estimator =
        dpi_estimator_of_order(&engine.source.model, DPAMP_DIRECTION_ADD, sigma, 1, 0);
    ck_assert(estimator.is_single == precisions[_i].is_single);
    ASSERT_BETWEEN(estimator.loss_error, 0, 1e-2);
    dpi_engine_release(&engine);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_loss_in_single_precision_is_never_too_low, 0,
                        2 * COUNT_OF(strategies) * ((int)dpi_best_isa() + 1));
    tcase_add_loop_test(tests, every_instruction_set_draws_the_same_samples_but_for_rounding, 0, 2);
    tcase_add_loop_test(tests, single_precision_is_used_only_where_its_charge_is_small, 0,
                        COUNT_OF(precisions));
}
