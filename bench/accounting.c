/* Usage: accounting WORK SCALE. Times one query of bench/accounting.py, with its steps multiplied
 * by SCALE, in a process of its own so that the first call and the peak memory are that query's. */
#include "measure.h"

#include <math.h>
#include <string.h>

static dpamp_plan *make_plan(const char *schedule, uint64_t steps, double rate, double sigma) {
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    require(dpamp_builder_create(schedule, steps, &builder));
    require(dpamp_builder_set_rate(builder, rate));
    require(dpamp_builder_set_sigma(builder, sigma));
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return plan;
}

/* Takes over the plan. */
static double epsilon_of(const dpamp_accountant *accountant, dpamp_plan *plan, double delta) {
    dpamp_result *result = NULL;
    require(dpamp_epsilon(accountant, plan, delta, &result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    return epsilon;
}

static double poisson_epsilon(uint64_t scale) {
    return epsilon_of(NULL, make_plan("poisson", 14063 * scale, 256.0 / 60000, 1.1), 1e-5);
}

static double poisson_sigma(uint64_t scale) {
    dpamp_plan *draft = make_plan("poisson", 14063 * scale, 256.0 / 60000, 1);
    dpamp_plan *plan = NULL;
    require(dpamp_calibrate(NULL, draft, 2.3817, 1e-5, &plan, NULL));
    double sigma = dpamp_plan_sigma(plan);
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
    return sigma;
}

static double allocation_epsilon(uint64_t scale) {
    uint64_t steps = 1000 * scale;
    return epsilon_of(NULL, make_plan("allocation", steps, 1 / (double)steps, 1), 1e-6);
}

static void spend_step(dpamp_accountant *accountant, double sigma) {
    dpamp_plan *step = make_plan("poisson", 1, 0.01, sigma);
    require(dpamp_accountant_spend_plan(accountant, step, 1));
    dpamp_plan_free(step);
}

static double distinct_sigmas(uint64_t scale) {
    dpamp_accountant *accountant = NULL;
    require(dpamp_accountant_create(NULL, &accountant));
    for (uint64_t i = 0; i < 200 * scale; i++) {
        spend_step(accountant, 0.8 + 0.7 * (double)i / (double)(200 * scale));
    }
    double epsilon = epsilon_of(accountant, NULL, 1e-5);
    dpamp_accountant_free(accountant);
    return epsilon;
}

static double after_each_step(uint64_t scale) {
    dpamp_accountant *accountant = NULL;
    require(dpamp_accountant_create(NULL, &accountant));
    double epsilon = 0;
    for (uint64_t i = 0; i < 1000 * scale; i++) {
        spend_step(accountant, 1);
        epsilon = epsilon_of(accountant, NULL, 1e-5);
    }
    dpamp_accountant_free(accountant);
    return epsilon;
}

static double single_queries(uint64_t scale) {
    double epsilon = 0;
    for (uint64_t i = 0; i < 1000 * scale; i++) {
        epsilon = epsilon_of(NULL, make_plan("poisson", 1000 * scale, 0.01, 1), 1e-5);
    }
    return epsilon;
}

static double cut_epsilon(uint64_t scale) {
    dpamp_plan *plan = make_plan("poisson", 14063 * scale, 256.0 / 60000, 1.1);
    dpamp_builder *builder = NULL;
    require(dpamp_builder_from_plan(plan, &builder));
    dpamp_plan_free(plan);
    require(dpamp_builder_set_records(builder, 60000));
    require(dpamp_builder_set_max_batch(builder, 280));
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return epsilon_of(NULL, plan, 1e-5);
}

static double guarantees(uint64_t scale) {
    dpamp_accountant *accountant = NULL;
    require(dpamp_accountant_create(NULL, &accountant));
    require(dpamp_accountant_spend_guarantee(accountant, 0.0123, 1e-10, 10000 * scale));
    double epsilon = epsilon_of(accountant, NULL, 1e-5);
    dpamp_accountant_free(accountant);
    return epsilon;
}

/* Takes over the plan. */
static double delta_of(dpamp_plan *plan, double epsilon) {
    dpamp_result *result = NULL;
    require(dpamp_delta(NULL, plan, epsilon, &result));
    double delta = dpamp_result_delta(result);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    return delta;
}

static double poisson_delta(uint64_t scale) {
    return delta_of(make_plan("poisson", 14063 * scale, 256.0 / 60000, 1.1), 2);
}

static double allocation_delta(uint64_t scale) {
    return delta_of(make_plan("allocation", 1000 * scale, 1e-3 / (double)scale, 1), 0.17);
}

enum {
    POINTS = 101
};

/* Takes over the plan, and returns the curve's second point. */
static double curve_of(dpamp_plan *plan, double last, bool is_tradeoff) {
    double points[POINTS];
    double bounds[POINTS];
    for (int i = 0; i < POINTS; i++) {
        points[i] = last * i / (POINTS - 1);
    }
    require((is_tradeoff ? dpamp_tradeoff_curve : dpamp_delta_curve)(NULL, plan, points, POINTS,
                                                                     bounds));
    dpamp_plan_free(plan);
    return bounds[1];
}

/* Each ends where delta is about 1e-10. */
static double poisson_curve(uint64_t scale) {
    return curve_of(make_plan("poisson", 14063 * scale, 256.0 / 60000, 1.1), 3.8, false);
}

static double allocation_curve(uint64_t scale) {
    return curve_of(make_plan("allocation", 1000 * scale, 1e-3 / (double)scale, 1), 0.55, false);
}

static double poisson_tradeoff(uint64_t scale) {
    return curve_of(make_plan("poisson", 14063 * scale, 256.0 / 60000, 1.1), 1, true);
}

/* Takes over the builder. */
static double sigma_of(dpamp_builder *builder, double epsilon, double delta) {
    dpamp_plan *plans[2] = {NULL};
    require(dpamp_builder_build(builder, &plans[0]));
    require(dpamp_calibrate(NULL, plans[0], epsilon, delta, &plans[1], NULL));
    double sigma = dpamp_plan_sigma(plans[1]);
    dpamp_plan_free(plans[0]);
    dpamp_plan_free(plans[1]);
    dpamp_builder_free(builder);
    return sigma;
}

/* Sigma halves over the run. */
static double decaying_sigma(uint64_t scale) {
    uint64_t steps = 100000 * scale;
    dpamp_builder *builder = NULL;
    require(dpamp_builder_create("poisson", steps, &builder));
    require(dpamp_builder_set_rate(builder, 1e-3));
    require(dpamp_builder_set_sigma_decay(builder, pow(0.5, 1 / (double)steps)));
    return sigma_of(builder, 2, 1e-6);
}

static double replaced_cut_sigma(uint64_t scale, double decay) {
    dpamp_builder *builder = NULL;
    require(dpamp_builder_create("poisson", 1000 * scale, &builder));
    require(dpamp_builder_set_rate(builder, 0.01));
    require(decay < 1 ? dpamp_builder_set_sigma_decay(builder, pow(decay, 1 / (double)scale))
                      : DPAMP_OK);
    require(dpamp_builder_set_records(builder, 60000));
    require(dpamp_builder_set_max_batch(builder, 680));
    require(dpamp_builder_set_neighbours(builder, DPAMP_NEIGHBOURS_REPLACE));
    return sigma_of(builder, 4, 1e-5);
}

static double steady_cut_sigma(uint64_t scale) {
    return replaced_cut_sigma(scale, 1);
}

static double decaying_cut_sigma(uint64_t scale) {
    return replaced_cut_sigma(scale, 0.9995);
}

static const struct {
    const char *name;
    double (*run)(uint64_t scale);
} works[] = {
    {"poisson-epsilon", poisson_epsilon},
    {"poisson-sigma", poisson_sigma},
    {"allocation-epsilon", allocation_epsilon},
    {"distinct-sigmas", distinct_sigmas},
    {"after-each-step", after_each_step},
    {"single-queries", single_queries},
    {"cut-epsilon", cut_epsilon},
    {"guarantees", guarantees},
    {"poisson-delta", poisson_delta},
    {"allocation-delta", allocation_delta},
    {"poisson-curve", poisson_curve},
    {"allocation-curve", allocation_curve},
    {"poisson-tradeoff", poisson_tradeoff},
    {"decaying-sigma", decaying_sigma},
    {"steady-cut-sigma", steady_cut_sigma},
    {"decaying-cut-sigma", decaying_cut_sigma},
};

static void time_work(double (*run)(uint64_t), uint64_t scale) {
    double first = 0;
    double least = INFINITY;
    double value = 0;
    double total = 0;
    for (int call = 0; (call < 3 && total < 3) || total < 0.2; call++) {
        double start = cpu_seconds();
        value = run(scale);
        double seconds = cpu_seconds() - start;
        first = call == 0 ? seconds : first;
        least = fmin(least, seconds);
        total += seconds;
    }
    printf("{\"value\": %.9g, \"first_seconds\": %g, \"seconds\": %g, \"megabytes\": %g}\n", value,
           first, least, peak_megabytes());
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : works[0].name;
    uint64_t scale = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
        if (strcmp(name, works[i].name) == 0) {
            time_work(works[i].run, scale);
            return EXIT_SUCCESS;
        }
    }
    (void)fprintf(stderr, "no work is named %s\n", name);
    return EXIT_FAILURE;
}
