/* The accountant's lifetime and settings. */
#include "ledger/accountant.h"

#include "base/memory.h"

dpi_settings dpi_accountant_settings(const dpamp_accountant *accountant) {
    if (accountant != NULL) {
        return accountant->settings;
    }
    return (dpi_settings){.context = dpi_context_or_default(NULL), .accuracy = 1e-3};
}

dpamp_status dpamp_accountant_create(const dpamp_context *context, dpamp_accountant **accountant) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    dpamp_accountant *created = DPI_NEW(dpamp_accountant, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->settings = dpi_accountant_settings(NULL);
    created->settings.context = dpi_context_or_default(context);
    *accountant = created;
    return DPAMP_OK;
}

void dpamp_accountant_free(dpamp_accountant *accountant) {
    if (accountant == NULL) {
        return;
    }
    for (uint64_t i = 0; i < accountant->entry_count; i++) {
        dpamp_plan_free(accountant->entries[i].plan);
    }
    for (uint64_t i = 0; i < accountant->receipt_count; i++) {
        if (accountant->receipts[i].spender.is_run) {
            dpamp_plan_free(accountant->receipts[i].plan);
        }
    }
    dpi_free(accountant->entries);
    dpi_free(accountant);
}

dpamp_status dpamp_accountant_set_method(dpamp_accountant *accountant, dpamp_method method) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    if (dpamp_method_name(method) == NULL) {
        return DPI_FAIL(DPAMP_INVALID, "method", "method is %d, which names no method",
                        (int)method);
    }
    accountant->settings.method = method;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_set_accuracy(dpamp_accountant *accountant, double accuracy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    DPI_TRY(dpi_check_range("accuracy", accuracy, 1e-6, 0.5));
    accountant->settings.accuracy = accuracy;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_set_seed(dpamp_accountant *accountant, uint64_t seed) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    accountant->settings.has_seed = true;
    accountant->settings.seed = seed;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_set_max_samples(dpamp_accountant *accountant, uint64_t samples) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    accountant->settings.max_samples = samples;
    return DPAMP_OK;
}
