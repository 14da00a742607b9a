#include "support/certificates.h"

#include "support/test.h"

#include <math.h>

dpamp_accountant *seeded_accountant(const dpamp_context *context, uint64_t seed,
                                    dpamp_method method) {
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_accountant_create(context, &accountant));
    ASSERT_OK(dpamp_accountant_set_seed(accountant, seed));
    ASSERT_OK(dpamp_accountant_set_method(accountant, method));
    return accountant;
}

dpamp_plan *forced_plan(double sigma) {
    return sampled_plan((sampled_settings){"minsep-allocation", 7, 3, 3, .sigma = sigma});
}

/* The coefficients are in proportion to 1, 1/2 and 1/3. */
static double forced_sensitivity(void) {
    return sqrt(2 + 1 / (1 + 1.0 / 4 + 1.0 / 9));
}

dpamp_plan *one_step_plan(double sigma) {
    return sampled_plan(
        (sampled_settings){"minsep-allocation", 1, 1, .sigma = sigma / forced_sensitivity()});
}

double forced_delta(double sigma, double epsilon) {
    double shift = forced_sensitivity() / sigma;
    return (erfc((epsilon / shift - shift / 2) / M_SQRT2) -
            exp(epsilon) * erfc((epsilon / shift + shift / 2) / M_SQRT2)) /
           2;
}

double forced_sigma(double epsilon, double delta) {
    double low = 0.1;
    double high = 100;
    while (high - low > 1e-10) {
        double middle = (low + high) / 2;
        *(forced_delta(middle, epsilon) > delta ? &low : &high) = middle;
    }
    return high;
}

dpi_engine seeded_engine(const dpamp_plan *plan, dpi_isa isa) {
    dpi_settings settings = {.context = dpi_context_or_default(NULL), .has_seed = true, .seed = 7};
    settings.context.isa = isa;
    dpi_engine engine;
    ASSERT_OK(dpi_engine_prepare(&engine, &settings, plan));
    return engine;
}
