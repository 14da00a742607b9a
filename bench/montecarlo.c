/* Plain samples a second at 1,024 steps, 4 participations and 128 bands, half in each direction.
 * Usage: montecarlo [SCHEDULE [DUMMIES]] */
#include "measure.h"

#include <math.h>

enum {
    REPEATS = 8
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

typedef struct timing {
    double per_cpu_second;
    double per_second;
} timing;

static timing time_samples(const dpamp_plan *plan, uint64_t threads) {
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    dpamp_result *result = NULL;
    require(dpamp_context_create(&context));
    require(dpamp_context_set_threads(context, threads));
    require(dpamp_accountant_create(context, &accountant));
    require(dpamp_accountant_set_method(accountant, DPAMP_METHOD_MONTE_CARLO_CLASSIC));
    double cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    double wall_start = wall_seconds();
    require(dpamp_estimate_delta(accountant, plan, 4, 32768 * threads, &result));
    double samples = (double)dpamp_result_samples(result);
    timing taken = {samples / (read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_start),
                    samples / (wall_seconds() - wall_start)};
    dpamp_result_free(result);
    dpamp_accountant_free(accountant);
    dpamp_context_free(context);
    return taken;
}

/* One thread and two take turns, so that both meet the same load on the machine. */
int main(int argc, char **argv) {
    dpamp_plan *plan =
        make_plan(argc > 1 ? argv[1] : "minsep-poisson", argc > 2 ? strtod(argv[2], NULL) : 0);
    double fastest = 0;
    double seconds_on_one = 0;
    double seconds_on_two = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        timing one = time_samples(plan, 1);
        fastest = fmax(fastest, one.per_cpu_second);
        seconds_on_one += 1 / one.per_second;
        seconds_on_two += 1 / time_samples(plan, 2).per_second;
    }
    printf("{\"per_cpu_second\": %.0f, \"gain\": %.3f, \"megabytes\": %.1f}\n", fastest,
           seconds_on_one / seconds_on_two, peak_megabytes());
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
