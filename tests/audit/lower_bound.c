#include "numeric/normal.h"
#include "random/stream.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

typedef struct bounds {
    double lower;
    double upper;
} bounds;

/* `members` is the rest of a plan's JSON. */
static dpamp_plan *plan_of(const char *schedule, const char *members) {
    char text[512];
    dpamp_plan *plan = NULL;
    (void)snprintf(text, sizeof text,
                   "{\"format\": \"dpamp-plan\", \"version\": 2, \"schedule\": \"%s\", %s}",
                   schedule, members);
    for (char *quote = NULL; (quote = strchr(text, '\'')) != NULL;) {
        *quote = '"';
    }
    ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plan));
    return plan;
}

/* Frees the plan. */
static bounds bounds_of(const dpamp_accountant *accountant, dpamp_plan *plan, double delta) {
    bounds found = {NAN, NAN};
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon_at_least(accountant, plan, delta, &found.lower));
    ASSERT_OK(dpamp_epsilon(accountant, plan, delta, &result));
    found.upper = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    return found;
}

static double between(dpi_stream *stream, double least, double most) {
    return least * pow(most / least, dpi_stream_uniform(stream));
}

START_TEST(the_closed_form_lies_between_the_bounds) {
    dpamp_key key;
    dpi_stream stream;
    ASSERT_OK(dpi_key_from_seed((uint64_t)_i, &key));
    dpi_stream_open(&stream, &key, 0, 0);
    const int steps = (int)between(&stream, 1, 200);
    const double mu = between(&stream, 0.02, 12);
    const double delta = between(&stream, 1e-40, 1e-3);
    char members[128];
    (void)snprintf(members, sizeof members, "'steps': %d, 'participations': %d, 'sigma': %.17g",
                   steps, steps, sqrt(steps) / mu);
    bounds found = bounds_of(NULL, plan_of(_i % 2 == 0 ? "poisson" : "fixed", members), delta);
    ASSERT_BETWEEN(delta, dpi_gaussian_delta(mu, found.upper), dpi_gaussian_delta(mu, found.lower));
    ASSERT_BETWEEN(found.lower, found.upper / 1.003, found.upper);
}
END_TEST

#define TAPS "'strategy': {'kind': 'taps', 'taps': [[1, 0.5]]}"
#define SIGNED "'strategy': {'kind': 'taps', 'taps': [[1, -0.5]]}"
#define BANDS "'strategy': {'kind': 'toeplitz', 'coefficients': [2, 1, 1]}"
#define POISSON "'steps': 100, 'rate': 0.05, 'sigma': 1.2"
#define TWICE "'steps': 24, 'participations': 2, 'sigma': 2"

/* The least share of the upper bound that the attack reaches. */
static const struct {
    const char *schedule;
    const char *members;
    double share;
} PLANS[] = {
    {"poisson", "'steps': 1000, 'rate': 0.01, 'sigma': 1", 0.997},
    {"poisson", "'steps': 100000, 'rate': 0.0001, 'sigma': 0.6", 0.997},
    {"poisson", "'steps': 3, 'rate': 0.5, 'sigma': 0.3", 0.997},
    {"poisson", POISSON ", 'group_size': 3", 0.997},
    {"poisson", POISSON ", 'neighbours': 'replace'", 0.997},
    {"poisson", POISSON ", 'submodels': 3, 'shared_fraction': 0.25", 0.995},
    {"poisson", "'steps': 8, 'rate': 0.1, 'sigma': 2, 'sigma_decay': 0.9", 0.997},
    {"allocation", "'steps': 100, 'participations': 1, 'epochs': 3, 'sigma': 1", 0.997},
    {"balls-in-bins", TWICE, 0.997},
    {"cyclic-poisson", TWICE ", " BANDS, 0.997},
    {"cyclic-allocation", "'steps': 24, 'participations': 1, 'sigma': 1, " BANDS, 0.997},
    {"fixed", TWICE ", " BANDS, 0.997},
    {"fixed", TWICE ", " TAPS, 0.997},
    {"fixed", TWICE ", 'group_size': 2, 'neighbours': 'replace'", 0.997},
    {"fixed", "'steps': 24, 'participations': 24, 'sigma': 4, " SIGNED, 0.2},
    {"allocation", TWICE, 0.7},
    {"allocation", "'steps': 24, 'participations': 0.5, 'sigma': 1", 0.1},
    {"cyclic-poisson", "'steps': 25, 'rate': 0.1, 'sigma': 1, " BANDS, 0.9},
    {"poisson", POISSON ", " TAPS, 0.05},
    {"poisson", POISSON ", 'records': 1000, 'max_batch': 55", 0.2},
    {"poisson", POISSON ", 'dummies': {'law': 'poisson', 'mean': 30}, 'max_batch': 25", 0.4},
    {"poisson", POISSON ", 'dropout': {'units': 9, 'keep_probability': 0.5}", 0.4},
    {"minsep-allocation", TWICE ", 'separation': 4, " TAPS, 0.6},
    {"minsep-poisson", TWICE ", 'separation': 4, " TAPS, 0.09},
};

START_TEST(an_attack_stays_under_the_bound_and_reaches_its_share) {
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &accountant));
    ASSERT_OK(dpamp_accountant_set_seed(accountant, 1));
    ASSERT_OK(dpamp_accountant_set_max_samples(accountant, 50000));
    bounds found = bounds_of(accountant, plan_of(PLANS[_i].schedule, PLANS[_i].members), 1e-5);
    ASSERT_BETWEEN(found.lower / found.upper, PLANS[_i].share, 1);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_ledger_is_attacked_in_every_entry_that_names_a_mechanism) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &ledger));
    ASSERT_OK(dpamp_accountant_spend_guarantee(ledger, 1e-4, 1e-10, 1));
    ck_assert(bounds_of(ledger, NULL, 1e-5).lower == 0);
    dpamp_plan *plan = plan_of("poisson", POISSON);
    ASSERT_OK(dpamp_accountant_spend_plan(ledger, plan, 40));
    ASSERT_OK(dpamp_accountant_spend_laplace(ledger, 3, 5));
    for (int i = 0; i < 9; i++) {
        ASSERT_OK(dpamp_accountant_spend_gaussian(ledger, 10 + i, 2));
    }
    bounds found = bounds_of(ledger, plan, 1e-5);
    ASSERT_BETWEEN(found.lower, found.upper / 1.003, found.upper);
    dpamp_accountant_free(ledger);
}
END_TEST

START_TEST(extreme_plans_keep_the_order_of_the_bounds) {
    static const char *const extremes[] = {
        "'steps': 0, 'rate': 0.5, 'sigma': 1",      "'steps': 9, 'rate': 0, 'sigma': 1",
        "'steps': 9, 'rate': 1, 'sigma': 0.001",    "'steps': 9, 'rate': 0.5, 'sigma': 1e9",
        "'steps': 9, 'rate': 1e-200, 'sigma': 0.1", "'steps': 1e9, 'rate': 1e-6, 'sigma': 2"};
    for (int i = 0; i < COUNT_OF(extremes); i++) {
        bounds found = bounds_of(NULL, plan_of("poisson", extremes[i]), 1e-12);
        ASSERT_BETWEEN(found.lower, 0, found.upper);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_closed_form_lies_between_the_bounds, 0, 24);
    tcase_add_loop_test(tests, an_attack_stays_under_the_bound_and_reaches_its_share, 0,
                        COUNT_OF(PLANS));
    tcase_add_test(tests, a_ledger_is_attacked_in_every_entry_that_names_a_mechanism);
    tcase_add_test(tests, extreme_plans_keep_the_order_of_the_bounds);
}
