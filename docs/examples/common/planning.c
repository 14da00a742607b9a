#include "planning.h"

#include "fashion.h"
#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double DELTA = 1e-5;

dpamp_builder *start_poisson_plan(const settings *flags) {
    dpamp_builder *builder = NULL;
    check(dpamp_builder_create("poisson", flags->steps, &builder));
    check(dpamp_builder_set_rate(builder, 1.0 / 128));
    /* A plan is public, so this is a published figure, and not a count of the data. */
    check(dpamp_builder_set_records(builder, PUBLISHED_RECORDS));
    return builder;
}

dpamp_plan *calibrate(const dpamp_builder *builder, const settings *flags) {
    dpamp_plan *draft = NULL;
    dpamp_plan *plan = NULL;
    check(dpamp_builder_build(builder, &draft));
    check(dpamp_calibrate(NULL, draft, flags->epsilon, DELTA, &plan, NULL));
    dpamp_plan_free(draft);
    return plan;
}

static dpamp_plan *search_padding(dpamp_builder *builder, const settings *flags) {
    dpamp_plan *draft = NULL;
    dpamp_padding *padding = NULL;
    check(dpamp_builder_set_max_batch(builder, flags->max_batch));
    check(dpamp_builder_build(builder, &draft));
    check(dpamp_pad(NULL, draft, flags->epsilon, DELTA, &padding));
    dpamp_plan *plan = NULL;
    check(dpamp_plan_copy(dpamp_padding_plan(padding), &plan));
    dpamp_padding_free(padding);
    dpamp_plan_free(draft);
    return plan;
}

dpamp_plan *choose_plan(const settings *flags) {
    dpamp_plan *plan = NULL;
    if (flags->plan != NULL) {
        check(dpamp_plan_load(flags->plan, &plan));
        return plan;
    }
    dpamp_builder *builder = start_poisson_plan(flags);
    plan = flags->max_batch > 0 ? search_padding(builder, flags) : calibrate(builder, flags);
    dpamp_builder_free(builder);
    return plan;
}

void print_plan(const dpamp_plan *plan, const settings *flags) {
    double epsilon = 0;
    double delta = DELTA;
    /* A plan whose sigma was set by hand records no guarantee. */
    if (dpamp_plan_guarantee(plan, &epsilon, &delta, NULL) != DPAMP_OK) {
        dpamp_result *result = NULL;
        check(dpamp_epsilon(NULL, plan, delta, &result));
        epsilon = dpamp_result_epsilon(result);
        dpamp_result_free(result);
    }
    printf("schedule %s, %" PRIu64 " steps, rate %.4g, sigma %.4g\n", dpamp_plan_schedule(plan),
           dpamp_plan_steps(plan), dpamp_plan_rate(plan), dpamp_plan_sigma(plan));
    if (dpamp_plan_max_batch(plan) > 0) {
        printf("maximum batch %" PRIu64 ", %.3g dummies on average\n", dpamp_plan_max_batch(plan),
               dpamp_plan_dummy_mean(plan));
    }
    printf("epsilon %.3f at delta %.15g%s\n", ceil(epsilon * 1000) / 1000, delta,
           flags->seeded ? ", but for whoever guesses the seed" : "");
    (void)fflush(stdout);
}

dpamp_key *make_key(const settings *flags, uint32_t party) {
    dpamp_key *key = NULL;
    check(flags->seeded ? dpamp_key_from_seed(flags->seed << 32 | party, &key)
                        : dpamp_key_create(&key));
    return key;
}

dpamp_run_options *options_for(const pictures *data) {
    dpamp_run_options *options = NULL;
    check(dpamp_run_options_create(&options));
    check(dpamp_run_options_set_data_fingerprint(options, data->pixels, data->count * PIXELS));
    return options;
}

dpamp_run *start_run(const settings *flags, const dpamp_plan *plan, const pictures *data,
                     uint64_t parameters) {
    dpamp_key *key = make_key(flags, 0);
    dpamp_run_options *options = options_for(data);
    dpamp_run *run = NULL;
    check(dpamp_run_options_set_key(options, key));
    check(dpamp_run_create(plan, data->count, parameters, options, &run));
    dpamp_run_options_free(options);
    dpamp_key_free(key);
    return run;
}
