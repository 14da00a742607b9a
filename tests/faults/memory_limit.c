/* A query that would like more memory than its context allows stays within it, and still bounds the
 * truth. FFTW's and NLopt's own tables are not counted. */
#include "faults/heap.h"
#include "support/sampled_plan.h"
#include "support/test.h"

static const uint64_t LIMIT = UINT64_C(1) << 20;
static const double DELTA = 1e-5;

static const sampled_settings PLANS[] = {
    {"poisson", 1000000, 1000, .sigma = 0.7},
    {"allocation", 1000, 3, .sigma = 1},
    {"cyclic-poisson", 100000, 100, .bands = 10, .sigma = 1},
    {"poisson", 1000, 10, .dummies = 1000, .dummy_shape = 3, .sigma = 1},
    {"allocation", 100, 1, .dummies = 100, .sigma = 1},
    {"poisson", 1000, 10, .records = 10000, .max_batch = 130, .sigma = 1},
    {"minsep-allocation", 256, 4, .bands = 16, .sigma = 2},
    {"minsep-poisson", 64, 2, .bands = 4, .dummies = 100, .sigma = 2},
};

static dpamp_accountant *accountant_with(uint64_t limit, double accuracy) {
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(dpamp_context_set_memory_limit(context, limit));
    ASSERT_OK(dpamp_accountant_create(context, &accountant));
    ASSERT_OK(dpamp_accountant_set_accuracy(accountant, accuracy));
    ASSERT_OK(dpamp_accountant_set_seed(accountant, 1));
    ASSERT_OK(dpamp_accountant_set_max_samples(accountant, 20000));
    dpamp_context_free(context);
    return accountant;
}

static uint64_t held_before;

static void start_watching(void) {
    heap_take_peak();
    held_before = heap_bytes();
}

static void expect_within(uint64_t limit) {
    ASSERT_BETWEEN((double)(heap_take_peak() - held_before), 1, (double)limit);
}

static dpamp_result *epsilon_within(const dpamp_plan *plan, uint64_t limit, double accuracy) {
    dpamp_accountant *accountant = accountant_with(limit, accuracy);
    dpamp_result *result = NULL;
    start_watching();
    ASSERT_OK(dpamp_epsilon(accountant, plan, DELTA, &result));
    expect_within(limit);
    dpamp_accountant_free(accountant);
    return result;
}

START_TEST(a_query_stays_within_the_limit) {
    dpamp_plan *plan = sampled_plan(PLANS[_i]);
    dpamp_result *roomy = epsilon_within(plan, 1024 * LIMIT, 0.01);
    for (uint64_t limit = LIMIT; limit <= 3 * LIMIT; limit += 2 * LIMIT) {
        dpamp_result *cramped = epsilon_within(plan, limit, 1e-6);
        if (dpamp_result_method(roomy) == DPAMP_METHOD_PLD) {
            ASSERT_BETWEEN(dpamp_result_epsilon(cramped), dpamp_result_epsilon(roomy) / 1.01, 1e3);
            ck_assert(dpamp_result_is_loose(cramped));
        }
        dpamp_result_free(cramped);
    }
    dpamp_result_free(roomy);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(so_do_calibration_curves_and_a_long_ledger) {
    dpamp_plan *plan = sampled_plan(PLANS[0]);
    dpamp_plan *calibrated = NULL;
    dpamp_accountant *accountant = accountant_with(LIMIT, 1e-6);
    double rates[2] = {1e-3, 0.1};
    double bounds[2];
    for (int entry = 0; entry < 20; entry++) {
        ASSERT_OK(dpamp_accountant_spend_laplace(accountant, 20 + entry, 3));
    }
    start_watching();
    ASSERT_OK(dpamp_calibrate(accountant, plan, 8, DELTA, &calibrated, NULL));
    ASSERT_OK(dpamp_delta_curve(accountant, plan, rates, 2, bounds));
    ASSERT_OK(dpamp_tradeoff_curve(accountant, plan, rates, 2, bounds));
    expect_within(LIMIT);
    dpamp_accountant_free(accountant);
    dpamp_plan_free(calibrated);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_query_stays_within_the_limit, 0, COUNT_OF(PLANS));
    tcase_add_test(tests, so_do_calibration_curves_and_a_long_ledger);
}
