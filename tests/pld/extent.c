/* Questions at the very epsilon or delta that was spent. */
#include "pld/extent.h"
#include "support/guarantees.h"

#include <mpfr.h>

static dpamp_accountant *two_events(double first_delta, double second_delta) {
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 1, first_delta, 1));
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 2, second_delta, 1));
    return accountant;
}

START_TEST(deltas_compose_to_less_than_their_sum) {
    dpamp_accountant *accountant = two_events(0.1, 0.2);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 0.28), 3);
    ck_assert_double_eq(delta_of(accountant, NULL, 3), 0.28);
    ck_assert_double_infinite(epsilon_of(accountant, NULL, 0.2799999));
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(pure_events_have_no_delta_at_their_sum) {
    dpamp_accountant *accountant = two_events(0, 0);
    ck_assert_double_eq(delta_of(accountant, NULL, 3), 0);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 0), 3);
    double top = 1 / ((1 + exp(-1)) * (1 + exp(-2)));
    for (int digits = 1; digits <= 4; digits++) {
        double gap = pow(10, -digits);
        ASSERT_BOUNDS(delta_of(accountant, NULL, 3 - gap), -top * expm1(-gap));
    }
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_delta(accountant, NULL, nextafter(3, 0), &result));
    ASSERT_BETWEEN(dpamp_result_delta(result), top * (3 - nextafter(3, 0)), 1e-15);
    ck_assert(dpamp_result_is_loose(result));
    dpamp_result_free(result);
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(laplace_noise_is_pure) {
    double scale = (double[]){2, 10, 3, 0.7}[_i];
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    ASSERT_OK(dpamp_accountant_spend_laplace(accountant, scale, 1));
    double epsilon = epsilon_of(accountant, NULL, 0);
    ASSERT_BETWEEN(fma(epsilon, scale, -1), 0, 3e-16);
    ck_assert_double_eq(delta_of(accountant, NULL, epsilon), 0);
    ASSERT_OK(dpamp_accountant_spend_laplace(accountant, scale, 1));
    ck_assert_double_eq(epsilon_of(accountant, NULL, 0), 2 * epsilon);
    ck_assert_double_eq(epsilon_of(accountant, NULL, 1e-100), 2 * epsilon);
    ASSERT_OK(dpamp_accountant_spend_gaussian(accountant, 100, 1));
    dpamp_result *result = NULL;
    ASSERT_FAILS(dpamp_epsilon(accountant, NULL, 0, &result), DPAMP_INVALID, "delta is 0");
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(a_subsampled_or_allocated_pure_event_is_pure) {
    dpamp_pld *event = NULL;
    dpamp_pld *pld = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_pld_guarantee(2, 0, &event));
    ASSERT_OK(_i ? dpamp_pld_subsample(event, 0.1, &pld) : dpamp_pld_allocate(event, 5, &pld));
    ASSERT_OK(dpamp_pld_epsilon(NULL, pld, 0, &result));
    ASSERT_BOUNDS(dpamp_result_epsilon(result), _i ? log1p(0.1 * expm1(2)) : 2);
    ASSERT_BOUNDS(dpamp_result_direction_epsilon(result, DPAMP_DIRECTION_ADD),
                  _i ? -log1p(0.1 * expm1(-2)) : 2);
    dpamp_result_free(result);
    dpamp_pld_free(pld);
    dpamp_pld_free(event);
}
END_TEST

START_TEST(the_tradeoff_of_one_event_is_its_two_lines) {
    double delta = _i ? 1e-8 : 0;
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, 1, delta, 1));
    const double rates[] = {0, 1e-300, 1e-6, 0.1, 0.268, 0.27, 0.5, 0.999, 1};
    double bounds[COUNT_OF(rates)];
    ASSERT_OK(dpamp_tradeoff_curve(accountant, NULL, rates, COUNT_OF(rates), bounds));
    for (int i = 0; i < COUNT_OF(rates); i++) {
        double power = fmin(M_E * rates[i] + delta, 1 - fmax(1 - delta - rates[i], 0) / M_E);
        ASSERT_BOUNDS(bounds[i], power);
    }
    dpamp_accountant_free(accountant);
}
END_TEST

START_TEST(the_infinite_mass_is_above_the_truth_by_far_less_than_a_last_place) {
    uint64_t seed = (uint64_t)_i;
    dpi_extent total = {0};
    MPFR_DECL_INIT(finite, 1024);
    MPFR_DECL_INIT(each, 1024);
    MPFR_DECL_INIT(excess, 1024);
    mpfr_set_ui(finite, 1, MPFR_RNDN);
    for (int event = 0; event < 50; event++) {
        double repeats = floor(next_log_uniform(&seed, 1, 1e9));
        double delta = next_log_uniform(&seed, 1e-3, 1) * pow(1e-3, _i) / (repeats + 10);
        dpi_extent_compose(&total, &(dpi_extent){.infinite_mass = delta}, repeats);
        mpfr_set_d(each, -delta, MPFR_RNDN);
        mpfr_add_ui(each, each, 1, MPFR_RNDN);
        mpfr_pow_ui(each, each, (unsigned long)repeats, MPFR_RNDN);
        mpfr_mul(finite, finite, each, MPFR_RNDN);
        mpfr_ui_sub(each, 1, finite, MPFR_RNDN);
        mpfr_d_sub(excess, total.infinite_mass, each, MPFR_RNDN);
        mpfr_sub_d(excess, excess, total.spare_mass, MPFR_RNDN);
        ASSERT_BETWEEN(mpfr_get_d(excess, MPFR_RNDN) / total.infinite_mass, 0, 0x1p-85);
        ASSERT_BETWEEN(total.spare_mass / total.infinite_mass, 0, DBL_EPSILON);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_infinite_mass_is_above_the_truth_by_far_less_than_a_last_place,
                        0, 20);
    tcase_add_test(tests, deltas_compose_to_less_than_their_sum);
    tcase_add_test(tests, pure_events_have_no_delta_at_their_sum);
    tcase_add_loop_test(tests, laplace_noise_is_pure, 0, 4);
    tcase_add_loop_test(tests, a_subsampled_or_allocated_pure_event_is_pure, 0, 2);
    tcase_add_loop_test(tests, the_tradeoff_of_one_event_is_its_two_lines, 0, 2);
}
