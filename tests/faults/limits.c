/* Each limit of docs/reference/limits.md: what is at it passes, and what is past it is refused by
 * name within a second of processor time and 256 MB. The numbers are written out, to hold the code
 * to them. */
#include "faults/scene.h"
#include "faults/usage.h"
#include "support/runs.h"
#include "support/sampled_plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BILLION UINT64_C(1000000000)
#define TRILLION UINT64_C(1000000000000)

static const uint64_t MOST_JSON_BYTES = UINT64_C(8) << 20;
static const sampled_settings SMALL = {"poisson", 10, 1, .records = 100, .sigma = 1};

static scene s;
static usage before;

static void open_scene(void) {
    scene_open(&s);
    s.plan = sampled_plan(SMALL);
    ASSERT_OK(dpamp_key_from_seed(1, &s.key));
    ASSERT_OK(dpamp_context_create(&s.context));
    ASSERT_OK(dpamp_builder_create("allocation", 1000, &s.builder));
    ASSERT_OK(dpamp_accountant_create(NULL, &s.accountant));
}

static void close_scene(void) {
    scene_close(&s);
}

static void use_plan(sampled_settings settings) {
    dpamp_plan_free(s.plan);
    s.plan = sampled_plan(settings);
}

static void expect_cheap(void) {
    usage after = usage_now();
    ASSERT_BETWEEN(after.seconds - before.seconds, 0, 1);
    ASSERT_BETWEEN(after.peak_megabytes - before.peak_megabytes, 0, 256);
}

#define REFUSED_AS(status, call, words)                                                            \
    (before = usage_now(), ASSERT_FAILS(call, status, words), expect_cheap())
#define REFUSED(call, words) REFUSED_AS(DPAMP_OVER_LIMIT, call, words)

static const struct {
    dpamp_status (*set)(dpamp_builder *, uint64_t);
    uint64_t most;
    const char *name;
} COUNTS[] = {
    {dpamp_builder_set_epochs, BILLION, "epochs"},
    {dpamp_builder_set_records, TRILLION, "records"},
    {dpamp_builder_set_max_batch, TRILLION, "max_batch"},
    {dpamp_builder_set_honest_parties, BILLION, "honest_parties"},
    {dpamp_builder_set_submodels, 1000000, "submodels"},
};

START_TEST(counts_of_a_plan) {
    ASSERT_OK(COUNTS[_i].set(s.builder, COUNTS[_i].most));
    REFUSED(COUNTS[_i].set(s.builder, COUNTS[_i].most + 1), COUNTS[_i].name);
    REFUSED(COUNTS[_i].set(s.builder, UINT64_MAX), COUNTS[_i].name);
}
END_TEST

static dpamp_status set_sigma(double sigma) {
    return dpamp_builder_set_sigma(s.builder, sigma);
}

static dpamp_status set_clip_norm(double norm) {
    return dpamp_builder_set_clip_norm(s.builder, norm);
}

static dpamp_status set_divisor(double divisor) {
    return dpamp_builder_set_divisor(s.builder, DPAMP_DIVISOR_CONSTANT, divisor);
}

static dpamp_status set_dummy_mean(double mean) {
    return dpamp_builder_set_dummies(s.builder, DPAMP_DUMMIES_POISSON, mean, 0);
}

static dpamp_status set_dummy_shape(double shape) {
    return dpamp_builder_set_dummies(s.builder, DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 1, shape);
}

static dpamp_status set_keep_probability(double probability) {
    return dpamp_builder_set_dropout(s.builder, 2, probability);
}

static dpamp_status set_accuracy(double accuracy) {
    return dpamp_accountant_set_accuracy(s.accountant, accuracy);
}

static dpamp_status set_work(double work) {
    return dpamp_context_set_work(s.context, work);
}

static dpamp_status set_batch_size(double size) {
    return dpamp_builder_set_batch_size(s.builder, size);
}

static dpamp_status set_sigma_decay(double factor) {
    return dpamp_builder_set_sigma_decay(s.builder, factor);
}

static dpamp_status spend_laplace(double scale) {
    return dpamp_accountant_spend_laplace(s.accountant, scale, 1);
}

static dpamp_status make_decay(double decay) {
    DROP(strategy, s.strategy);
    return dpamp_strategy_from_decay(decay, 2, &s.strategy);
}

static dpamp_status ask_epsilon(double delta) {
    DROP(result, s.result);
    return dpamp_epsilon(NULL, s.plan, delta, &s.result);
}

static dpamp_status ask_delta(double epsilon) {
    DROP(result, s.result);
    return dpamp_delta(NULL, s.plan, epsilon, &s.result);
}

static dpamp_status ask_sigma(double epsilon) {
    DROP(plan, s.new_plan);
    return dpamp_calibrate(NULL, s.plan, epsilon, 1e-5, &s.new_plan, NULL);
}

static const struct {
    dpamp_status (*call)(double);
    double least;
    double most;
    const char *name;
} RANGES[] = {
    {set_sigma, 1e-3, 1e9, "sigma"},
    {set_clip_norm, 1e-30, 1e30, "clip_norm"},
    {set_divisor, 1e-30, 1e30, "divisor"},
    {set_dummy_mean, 1e-6, 1e9, "dummies"},
    {set_dummy_shape, 1e-3, 1e9, "dummy_shape"},
    {set_keep_probability, 1e-6, 1, "keep_probability"},
    {set_work, 1e-6, 1e6, "work"},
    {set_batch_size, 1, 1e12, "batch_size"},
    {set_sigma_decay, 1e-6, 1e6, "sigma_decay"},
    {set_accuracy, 1e-6, 0.5, "accuracy"},
    {spend_laplace, 1e-3, 1e9, "scale"},
    {make_decay, 0, 1e9, "decay"},
    {ask_epsilon, 1e-100, 1 - 0x1p-53, "delta"},
    {ask_delta, 0, 1e6, "epsilon"},
    {ask_sigma, 1e-6, 1e6, "epsilon"},
};

START_TEST(ranges_of_numbers) {
    const double outside[] = {nextafter(RANGES[_i].least, -1), nextafter(RANGES[_i].most, INFINITY),
                              INFINITY, NAN};
    ASSERT_OK(RANGES[_i].call(RANGES[_i].least));
    ASSERT_OK(RANGES[_i].call(RANGES[_i].most));
    for (int i = 0; i < COUNT_OF(outside); i++) {
        REFUSED_AS(DPAMP_INVALID, RANGES[_i].call(outside[i]), RANGES[_i].name);
    }
}
END_TEST

START_TEST(steps_bands_and_threads) {
    ASSERT_OK(dpamp_builder_set_participations(s.builder, 1));
    ASSERT_OK(dpamp_builder_set_epochs(s.builder, BILLION / 1000 + 1));
    REFUSED(dpamp_builder_build(s.builder, &s.new_plan), "epochs times steps");
    REFUSED(dpamp_builder_create("poisson", BILLION + 1, &s.builder), "steps");
    use_plan((sampled_settings){"cyclic-poisson", BILLION, 1, .bands = 16384});
    REFUSED(dpamp_strategy_from_decay(0, 16385, &s.strategy), "bands");
    REFUSED(dpamp_strategy_from_coefficients(s.out.numbers, UINT64_MAX, &s.strategy), "bands");
    REFUSED(dpamp_strategy_optimize(NULL, BILLION, 16385, &s.strategy), "bands");
    REFUSED(dpamp_strategy_optimize(NULL, BILLION + 1, 2, &s.strategy), "steps");
    ASSERT_OK(dpamp_context_set_threads(s.context, 256));
    REFUSED(dpamp_context_set_threads(s.context, 257), "threads");
    REFUSED_AS(DPAMP_INVALID, dpamp_context_set_memory_limit(s.context, (1 << 20) - 1), "memory");
}
END_TEST

START_TEST(partitions) {
    REFUSED(dpamp_builder_set_dropout(s.builder, 1000001, 0.5), "units");
    REFUSED(dpamp_builder_append_part(s.builder, 10 * TRILLION + 1, 0), "parameters");
    dpamp_status status = DPAMP_OK;
    for (int i = 0; i < 100000 && status == DPAMP_OK; i++) {
        status = dpamp_builder_append_part(s.builder, 1, i % 2);
    }
    ASSERT_OK(status);
    REFUSED(dpamp_builder_append_part(s.builder, 1, 0), "partition");
}
END_TEST

START_TEST(sizes_of_a_run) {
    REFUSED(dpamp_sampler_create(NULL, s.plan, s.key, TRILLION + 1, &s.sampler), "records");
    REFUSED(dpamp_run_create(s.plan, TRILLION + 1, 1, NULL, &s.run), "records");
    REFUSED(dpamp_run_create(s.plan, 1, 10 * TRILLION + 1, NULL, &s.run), "parameters");
    REFUSED(dpamp_noise_create(NULL, s.plan, s.key, 1, 10 * TRILLION, 0, &s.noise), "count");
    use_plan((sampled_settings){"poisson", 10, 1, .records = TRILLION, .sigma = 1});
    ASSERT_OK(dpamp_run_create(s.plan, TRILLION, 10 * TRILLION, NULL, &s.run));
    ASSERT_OK(dpamp_padder_create(NULL, s.plan, s.key, &s.padder));
    ASSERT_OK(dpamp_padder_set_physical_size(s.padder, BILLION));
    REFUSED(dpamp_padder_set_physical_size(s.padder, BILLION + 1), "size");
}
END_TEST

/* Each needs more than the default 8 GiB. */
static const struct {
    sampled_settings plan;
    uint64_t records;
    uint64_t parameters;
} TOO_LARGE[] = {
    {{"poisson", 10, 1, .records = 1, .sigma = 1}, TRILLION, 1},
    {{"poisson", 10, 1, .records = 1, .sigma = 1}, 11 * BILLION, 1},
    {{"cyclic-poisson", 10, 1, .bands = 2, .records = 1, .sigma = 1}, 11 * BILLION, 1},
    {{"allocation", 1000, 3, .records = 1, .sigma = 1}, BILLION, 1},
    {{"minsep-poisson", 1000, 3, .bands = 2, .records = 1, .sigma = 1}, BILLION, 1},
    {{"balls-in-bins", 1000, 10, .records = 1, .sigma = 1}, 3 * BILLION, 1},
    {{"poisson", 10, 1, .records = 1, .dummies = 1e9, .sigma = 1}, 1, 1},
    {{"fixed", 1000, 10, .bands = 100, .records = 1, .sigma = 1}, 1, BILLION / 50},
    {{"poisson", 10, 1, .records = 1, .sigma = 1}, 0, 2 * BILLION},
};

static dpamp_status take_a_step(uint64_t records, uint64_t parameters) {
    dpamp_status status = dpamp_run_create(s.plan, records, parameters, NULL, &s.run);
    if (status == DPAMP_OK) {
        status = dpamp_run_next_batch(s.run, &s.slots, &s.out.slot_count);
    }
    return status == DPAMP_OK ? dpamp_run_clipped_sum(s.run, &s.sum) : status;
}

START_TEST(memory_of_a_run) {
    sampled_settings settings = TOO_LARGE[_i].plan;
    settings.records += TOO_LARGE[_i].records / 2;
    use_plan(settings);
    REFUSED(take_a_step(TOO_LARGE[_i].records, TOO_LARGE[_i].parameters), "memory limit");
}
END_TEST

START_TEST(sizes_of_files) {
    ASSERT_OK(dpamp_plan_save(s.plan, s.path));
    ck_assert_int_eq(truncate(s.path, (off_t)4 << 30), 0);
    REFUSED(dpamp_plan_load(s.path, &s.new_plan), "8388608 bytes");
    REFUSED(dpamp_accountant_load(NULL, s.path, &s.new_accountant), "134217728 bytes");
    REFUSED(dpamp_tally_load(s.path, &s.tally), "8388608 bytes");
    REFUSED_AS(DPAMP_INVALID, dpamp_checkpoint_load(NULL, s.path, &s.checkpoint), "not a check");
}
END_TEST

static char *repeated(const char *piece, uint64_t size) {
    char *text = malloc(size);
    size_t length = strlen(piece);
    for (uint64_t i = 0; i < size; i++) {
        text[i] = piece[i % length];
    }
    return text;
}

START_TEST(sizes_of_json) {
    char *text = repeated(" ", MOST_JSON_BYTES + 1);
    ASSERT_OK(dpamp_plan_to_json(s.plan, &s.text));
    memcpy(text, s.text, (size_t)(strrchr(s.text, '\n') - s.text));
    ASSERT_OK(dpamp_plan_from_json(text, MOST_JSON_BYTES, &s.new_plan));
    REFUSED(dpamp_plan_from_json(text, MOST_JSON_BYTES + 1, &s.new_plan), "8388608");
    free(text);
    text = repeated("{},", MOST_JSON_BYTES);
    REFUSED(dpamp_plan_from_json(text, MOST_JSON_BYTES, &s.new_plan), "1000000 values");
    free(text);
    text = repeated("[", 100000);
    REFUSED_AS(DPAMP_INVALID, dpamp_plan_from_json(text, 100000, &s.new_plan), "depth");
    free(text);
}
END_TEST

START_TEST(ledgers) {
    ASSERT_OK(dpamp_accountant_spend_gaussian(s.accountant, 1, BILLION));
    REFUSED(dpamp_accountant_spend_gaussian(s.accountant, 1, 1), "count");
    for (int entry = 2; entry <= 250000; entry++) {
        ASSERT_OK(dpamp_accountant_spend_gaussian(s.accountant, entry, 1));
    }
    REFUSED(dpamp_accountant_spend_laplace(s.accountant, 1, 1), "entries");
    dpamp_run_options *options = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_FAILS(dpamp_run_options_set_spent(options, s.accountant), DPAMP_OVER_LIMIT, "8 MiB");
    dpamp_run_options_free(options);
}
END_TEST

START_TEST(queries) {
    double *out = s.out.numbers;
    REFUSED(dpamp_delta_curve(NULL, s.plan, out, 100001, out), "count");
    REFUSED(dpamp_tradeoff_curve(NULL, s.plan, out, 100001, out), "count");
    REFUSED(dpamp_check_divisor(DPAMP_DIVISOR_RULE_FLOOR, 10, 0.5, TRILLION, 1001, 1e-5, out),
            "dimension times steps");
    ASSERT_OK(dpamp_strategy_from_coefficients((const double[]){1, 1}, 2, &s.strategy));
    REFUSED(dpamp_strategy_error(s.strategy, BILLION, out, NULL), "8388608 steps");
    use_plan((sampled_settings){"allocation", BILLION, 1000001, .sigma = 1});
    ASSERT_OK(dpamp_accountant_set_method(s.accountant, DPAMP_METHOD_RDP));
    REFUSED_AS(DPAMP_UNSUPPORTED, dpamp_epsilon(s.accountant, s.plan, 1e-5, &s.result),
               "1e6 participations");
}
END_TEST

START_TEST(monte_carlo) {
    ASSERT_OK(dpamp_accountant_set_method(s.accountant, DPAMP_METHOD_MONTE_CARLO));
    use_plan((sampled_settings){"minsep-poisson", 1000001, 2, .bands = 2, .sigma = 1});
    REFUSED(dpamp_epsilon(s.accountant, s.plan, 1e-5, &s.result), "at most 1000000");
    use_plan((sampled_settings){"minsep-poisson", 10, 2, .bands = 2, .dummies = 1e9,
                                .dummy_shape = 3, .sigma = 1});
    REFUSED(dpamp_epsilon(s.accountant, s.plan, 1e-5, &s.result), "1048576 counts");
    use_plan((sampled_settings){"minsep-poisson", 10, 2, .bands = 2, .sigma = 1});
    REFUSED(dpamp_estimate_delta(NULL, s.plan, 1, TRILLION + 1, &s.result), "samples");
    ASSERT_OK(dpamp_accountant_set_method(s.accountant, DPAMP_METHOD_MONTE_CARLO_CLASSIC));
    REFUSED(dpamp_calibrate(s.accountant, s.plan, 1, 1e-14, &s.new_plan, NULL), "samples a test");
}
END_TEST

START_TEST(expressions) {
    dpamp_pld **plds = s.plds;
    ASSERT_OK(dpamp_pld_laplace(1, &plds[0]));
    ASSERT_OK(dpamp_pld_repeat(plds[0], TRILLION, &plds[1]));
    REFUSED(dpamp_pld_repeat(plds[0], TRILLION + 1, &plds[2]), "composed");
    REFUSED(dpamp_pld_allocate(plds[0], BILLION + 1, &plds[2]), "choices");
    for (int depth = 0; depth < 32; depth++) {
        ASSERT_OK(dpamp_pld_subsample(plds[0], 0.5, &plds[2]));
        dpamp_pld_free(plds[0]);
        plds[0] = plds[2];
        plds[2] = NULL;
    }
    REFUSED(dpamp_pld_subsample(plds[0], 0.5, &plds[2]), "32 operations deep");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, open_scene, close_scene);
    tcase_add_loop_test(tests, counts_of_a_plan, 0, COUNT_OF(COUNTS));
    tcase_add_loop_test(tests, ranges_of_numbers, 0, COUNT_OF(RANGES));
    tcase_add_test(tests, steps_bands_and_threads);
    tcase_add_test(tests, partitions);
    tcase_add_test(tests, sizes_of_a_run);
    tcase_add_loop_test(tests, memory_of_a_run, 0, COUNT_OF(TOO_LARGE));
    tcase_add_test(tests, sizes_of_files);
    tcase_add_test(tests, sizes_of_json);
    tcase_add_test(tests, ledgers);
    tcase_add_test(tests, queries);
    tcase_add_test(tests, monte_carlo);
    tcase_add_test(tests, expressions);
}
