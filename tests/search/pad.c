#include "support/sampled_plan.h"
#include "support/test.h"

#include <math.h>

static sampled_settings settings_for(const char *schedule, uint64_t max_batch) {
    return (sampled_settings){.schedule = schedule,
                              .steps = 2000,
                              .participations = 1,
                              .records = 50000,
                              .dummies = 1,
                              .max_batch = max_batch};
}

static dpamp_status search(const dpamp_accountant *accountant, sampled_settings settings,
                           double epsilon, dpamp_padding **padding) {
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_status status = dpamp_pad(accountant, plan, epsilon, 1e-5, padding);
    dpamp_plan_free(plan);
    return status;
}

/* The plan meets its budget, and its real batches give the noise that was reported. */
static void expect_true_to_its_word(const dpamp_plan *plan, double noise_per_record,
                                    double dummy_share) {
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(NULL, plan, 1e-5, &result));
    ASSERT_BETWEEN(dpamp_result_epsilon(result), 4 * 0.99, 4 * 1.001);
    ASSERT_OK(dpamp_plan_guarantee(plan, NULL, NULL, NULL));
    dpamp_key *key = NULL;
    dpamp_sampler *sampler = NULL;
    dpamp_padder *padder = NULL;
    ASSERT_OK(dpamp_key_from_seed(1, &key));
    ASSERT_OK(dpamp_sampler_create(NULL, plan, key, dpamp_plan_records(plan), &sampler));
    ASSERT_OK(dpamp_padder_create(NULL, plan, key, &padder));
    double steps = (double)dpamp_plan_steps(plan);
    double records = 0;
    double slots = 0;
    for (uint64_t step = 0; step < dpamp_plan_steps(plan); step++) {
        slot_list batch = padded_batch(padder, step, sampled_batch(sampler, step));
        for (uint64_t i = 0; i < batch.count; i++) {
            records += batch.slots[i] != DPAMP_DUMMY;
        }
        slots += (double)batch.count;
    }
    ASSERT_BETWEEN(dpamp_plan_sigma(plan) * steps / records / noise_per_record, 0.988, 1.012);
    ASSERT_BETWEEN(1 - records / slots, 0.92 * dummy_share, 1.08 * dummy_share);
    dpamp_padder_free(padder);
    dpamp_sampler_free(sampler);
    dpamp_key_free(key);
    dpamp_result_free(result);
}

/* At 256, Poisson sampling with no dummies, no cut and hidden counts would still have 0.788 of
 * direct accounting's noise, by dp-accounting. */
static const struct {
    const char *schedule;
    uint64_t max_batch;
    double most_ratio;
    double most_direct; /* so that a poor baseline cannot flatter the ratio */
} targets[] = {{"poisson", 64, 0.66, 0.0133},
               {"poisson", 256, 0.835, 0.00327},
               {"poisson", 1024, 0.99, 0.001256},
               {"allocation", 1024, 0.97, 0.001256}};

START_TEST(dummies_beat_direct_accounting) {
    dpamp_padding *padding = NULL;
    ASSERT_OK(search(NULL, settings_for(targets[_i].schedule, targets[_i].max_batch), 4, &padding));
    double padded = dpamp_padding_noise_per_record(padding);
    double direct = dpamp_padding_direct_noise_per_record(padding);
    ASSERT_BETWEEN(padded / direct, 0, targets[_i].most_ratio);
    ASSERT_BETWEEN(direct, 0, targets[_i].most_direct);
    ck_assert_str_eq(dpamp_plan_schedule(dpamp_padding_plan(padding)), targets[_i].schedule);
    expect_true_to_its_word(dpamp_padding_plan(padding), padded,
                            dpamp_padding_dummy_share(padding));
    expect_true_to_its_word(dpamp_padding_direct_plan(padding), direct, 0);
    dpamp_padding_free(padding);
}
END_TEST

/* A full batch would take 2.56 participations, which neither schedule allows. */
START_TEST(the_rate_is_one_that_the_schedule_takes) {
    sampled_settings settings = settings_for(_i == 0 ? "fixed" : "cyclic-poisson", 64);
    settings.separation = _i == 0 ? 0 : 1000;
    dpamp_padding *padding = NULL;
    ASSERT_OK(search(NULL, settings, 4, &padding));
    ASSERT_BETWEEN(dpamp_plan_participations(dpamp_padding_plan(padding)), 1.5, 2);
    dpamp_padding_free(padding);
}
END_TEST

static int cancel(void *user, const char *stage, double fraction) {
    (void)user;
    (void)stage;
    return fraction > 0;
}

START_TEST(what_the_search_does_not_cover_is_refused) {
    dpamp_padding *padding = NULL;
    sampled_settings usual = settings_for("poisson", 64);
    ASSERT_FAILS(search(NULL, settings_for("poisson", 0), 4, &padding), DPAMP_INVALID, "max_batch");
    ASSERT_FAILS(search(NULL, usual, NAN, &padding), DPAMP_INVALID, "epsilon");
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(dpamp_context_set_progress(context, cancel, NULL));
    ASSERT_OK(dpamp_accountant_create(context, &accountant));
    ASSERT_FAILS(search(accountant, usual, 4, &padding), DPAMP_CANCELLED, "");
    ASSERT_OK(dpamp_accountant_spend_gaussian(accountant, 10, 1));
    ASSERT_FAILS(search(accountant, usual, 4, &padding), DPAMP_UNSUPPORTED, "empty ledger");
    ck_assert_ptr_null(padding);
    dpamp_accountant_free(accountant);
    dpamp_context_free(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, dummies_beat_direct_accounting, 0, COUNT_OF(targets));
    tcase_add_loop_test(tests, the_rate_is_one_that_the_schedule_takes, 0, 2);
    tcase_add_test(tests, what_the_search_does_not_cover_is_refused);
}
