#include "support/guarantees.h"

#include "support/runs.h"

static double take(dpamp_result *result, double (*getter)(const dpamp_result *)) {
    ck_assert_msg(!dpamp_result_is_loose(result), "loose: %s", dpamp_result_note(result));
    double value = getter(result);
    dpamp_result_free(result);
    return value;
}

double epsilon_of(const dpamp_accountant *accountant, const dpamp_plan *plan, double delta) {
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(accountant, plan, delta, &result));
    return take(result, dpamp_result_epsilon);
}

double delta_of(const dpamp_accountant *accountant, const dpamp_plan *plan, double epsilon) {
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_delta(accountant, plan, epsilon, &result));
    return take(result, dpamp_result_delta);
}

dpamp_builder *rate_builder(const char *schedule, uint64_t steps, double rate, double sigma) {
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_builder_create(schedule, steps, &builder));
    ASSERT_OK(dpamp_builder_set_rate(builder, rate));
    if (sigma > 0) {
        ASSERT_OK(dpamp_builder_set_sigma(builder, sigma));
    }
    return builder;
}

dpamp_plan *rate_plan(const char *schedule, uint64_t steps, double rate, double sigma) {
    return built_plan(rate_builder(schedule, steps, rate, sigma));
}

dpamp_accountant *accountant_with(dpamp_method method, double accuracy) {
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &accountant));
    ASSERT_OK(dpamp_accountant_set_method(accountant, method));
    ASSERT_OK(dpamp_accountant_set_accuracy(accountant, accuracy));
    return accountant;
}

long double normal_tail(long double z) {
    return erfcl(z / sqrtl(2)) / 2;
}

double gaussian_delta(double shift, double epsilon) {
    long double middle = (long double)epsilon / shift;
    return (double)(normal_tail(middle - shift / 2.0L) -
                    expl(epsilon) * normal_tail(middle + shift / 2.0L));
}

double gaussian_epsilon(double shift, double delta) {
    double low = 0;
    double high = shift * (shift + 30);
    for (int i = 0; i < 100; i++) {
        double middle = (low + high) / 2;
        *(gaussian_delta(shift, middle) > delta ? &low : &high) = middle;
    }
    return low;
}

/* Steele, Lea and Flood's SplitMix64. */
double next_uniform(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

double next_log_uniform(uint64_t *state, double low, double high) {
    return low * pow(high / low, next_uniform(state));
}
