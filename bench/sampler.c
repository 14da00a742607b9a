/* Usage: sampler SCHEDULE RECORDS STEPS PARTICIPATIONS BANDS
 * Times a new sampler over every batch of a run. */
#include "measure.h"

#include <inttypes.h>

static dpamp_plan *make_plan(const char *schedule, uint64_t steps, double participations,
                             uint64_t bands) {
    dpamp_strategy *strategy = NULL;
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    require(dpamp_strategy_from_decay(0, bands, &strategy));
    require(dpamp_builder_create(schedule, steps, &builder));
    require(dpamp_builder_set_participations(builder, participations));
    require(dpamp_builder_set_strategy(builder, strategy));
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    dpamp_strategy_free(strategy);
    return plan;
}

static uint64_t draw_run(const dpamp_plan *plan, const dpamp_key *key, uint64_t records) {
    dpamp_sampler *sampler = NULL;
    require(dpamp_sampler_create(NULL, plan, key, records, &sampler));
    uint64_t drawn = 0;
    for (uint64_t step = 0; step < dpamp_plan_steps(plan); step++) {
        const int64_t *batch = NULL;
        uint64_t count = 0;
        require(dpamp_sampler_batch(sampler, step, &batch, &count));
        drawn += count;
    }
    dpamp_sampler_free(sampler);
    return drawn;
}

int main(int argc, char **argv) {
    const char *const usual[] = {argv[0], "poisson", "1e7", "1000", "1", "1"};
    const char *const *words = argc == 6 ? (const char *const *)argv : usual;
    dpamp_plan *plan = make_plan(words[1], (uint64_t)strtod(words[3], NULL), strtod(words[4], NULL),
                                 (uint64_t)strtod(words[5], NULL));
    dpamp_key *key = NULL;
    require(dpamp_key_create(&key));
    double megabytes_before = peak_megabytes();
    double start = cpu_seconds();
    uint64_t drawn = draw_run(plan, key, (uint64_t)strtod(words[2], NULL));
    double seconds = cpu_seconds() - start;
    printf("{\"seconds\": %g, \"participations\": %" PRIu64 ", \"bytes\": %g}\n", seconds, drawn,
           1e6 * (peak_megabytes() - megabytes_before));
    dpamp_key_free(key);
    dpamp_plan_free(plan);
    return EXIT_SUCCESS;
}
