#include "ledger/accountant.h"

#include <dpamp/events.h>

dpamp_status dpamp_accountant_spend_zcdp(dpamp_accountant *accountant, double rho, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_ZCDP, .count = count, .rho = rho};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_discrete_gaussian(dpamp_accountant *accountant, double sigma,
                                                      uint64_t sensitivity, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_DISCRETE_GAUSSIAN,
                       .count = count,
                       .scale = sigma,
                       .sensitivity = (double)sensitivity};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_sampled_laplace(dpamp_accountant *accountant, double scale,
                                                    double rate, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {
        .kind = DPI_ENTRY_SAMPLED_LAPLACE, .count = count, .scale = scale, .rate = rate};
    return dpi_accountant_record(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_best_of(dpamp_accountant *accountant, const dpamp_plan *plan,
                                            double mean, double shape, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_entry entry = {.kind = DPI_ENTRY_BEST_OF,
                       .count = count,
                       .plan = (dpamp_plan *)plan,
                       .steps = dpamp_plan_steps(plan),
                       .mean_runs = mean,
                       .shape = shape};
    return dpi_accountant_record(accountant, &entry);
}
