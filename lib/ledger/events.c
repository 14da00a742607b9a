/* The calls that spend. */
#include "ledger/accountant.h"
#include "random/key.h"

#include <dpamp/events.h>
#include <string.h>
#include <unistd.h>

/* A forked child spends apart from its parent, so it must not share the parent's id. */
static dpamp_status spend(dpamp_accountant *accountant, dpi_entry *entry) {
    DPI_REQUIRE(accountant);
    const pid_t process = getpid();
    entry->spender = accountant->self;
    if (accountant->process != process) {
        dpamp_key fresh;
        DPI_TRY(dpi_key_from_system(&fresh));
        memcpy(entry->spender.id, fresh.bytes, sizeof entry->spender.id);
    }
    DPI_TRY(dpi_ledger_record(accountant, entry));
    accountant->self = entry->spender;
    accountant->process = process;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_spend_plan(dpamp_accountant *accountant, const dpamp_plan *plan,
                                         uint64_t steps) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_entry entry = {
        .kind = DPI_ENTRY_PLAN, .count = 1, .plan = (dpamp_plan *)plan, .steps = steps};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_gaussian(dpamp_accountant *accountant, double sigma,
                                             uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_GAUSSIAN, .count = count, .scale = sigma};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_laplace(dpamp_accountant *accountant, double scale,
                                            uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_LAPLACE, .count = count, .scale = scale};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_guarantee(dpamp_accountant *accountant, double epsilon,
                                              double delta, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {
        .kind = DPI_ENTRY_GUARANTEE, .count = count, .epsilon = epsilon, .delta = delta};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_zcdp(dpamp_accountant *accountant, double rho, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_ZCDP, .count = count, .rho = rho};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_discrete_gaussian(dpamp_accountant *accountant, double sigma,
                                                      uint64_t sensitivity, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {.kind = DPI_ENTRY_DISCRETE_GAUSSIAN,
                       .count = count,
                       .scale = sigma,
                       .sensitivity = (double)sensitivity};
    return spend(accountant, &entry);
}

dpamp_status dpamp_accountant_spend_sampled_laplace(dpamp_accountant *accountant, double scale,
                                                    double rate, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    dpi_entry entry = {
        .kind = DPI_ENTRY_SAMPLED_LAPLACE, .count = count, .scale = scale, .rate = rate};
    return spend(accountant, &entry);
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
    return spend(accountant, &entry);
}
