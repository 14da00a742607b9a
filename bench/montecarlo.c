/* Plain samples a second at 1,024 steps, 4 participations and 128 bands, half in each direction.
 * Usage: montecarlo [SCHEDULE [THREADS [DUMMIES]]] */
#include "measure.h"

#include <math.h>

enum {
    REPEATS = 15
};

static dpamp_plan *make_plan(const char *schedule, double dummies) {
    dpamp_builder *builder = NULL;
    dpamp_strategy *strategy = NULL;
    dpamp_plan *plan = NULL;
    require(dpamp_strategy_from_decay(0.02, 128, &strategy));
    require(dpamp_builder_create(schedule, 1024, &builder));
    require(dpamp_builder_set_participations(builder, 4));
    require(dpamp_builder_set_strategy(builder, strategy));
    require(dpamp_builder_set_sigma(builder, 0.8));
    if (dummies > 0) {
        require(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_NEGATIVE_BINOMIAL, dummies, 3));
    }
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    dpamp_strategy_free(strategy);
    return plan;
}

int main(int argc, char **argv) {
    dpamp_plan *plan =
        make_plan(argc > 1 ? argv[1] : "minsep-poisson", argc > 3 ? strtod(argv[3], NULL) : 0);
    uint64_t threads = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    require(dpamp_context_create(&context));
    require(dpamp_context_set_threads(context, threads));
    require(dpamp_accountant_create(context, &accountant));
    require(dpamp_accountant_set_method(accountant, DPAMP_METHOD_MONTE_CARLO_CLASSIC));

    double by_cpu = 0;
    double by_wall = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        dpamp_result *result = NULL;
        double cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        double wall_start = wall_seconds();
        require(dpamp_estimate_delta(accountant, plan, 4, 12288 * threads, &result));
        double samples = (double)dpamp_result_samples(result);
        by_cpu = fmax(by_cpu, samples / (read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_start));
        by_wall = fmax(by_wall, samples / (wall_seconds() - wall_start));
        dpamp_result_free(result);
    }
    printf("{\"per_cpu_second\": %.0f, \"per_second\": %.0f, \"megabytes\": %.1f}\n", by_cpu,
           by_wall, peak_megabytes());
    dpamp_accountant_free(accountant);
    dpamp_context_free(context);
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
