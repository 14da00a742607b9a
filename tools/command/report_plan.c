#include "report_plan.h"

#include "fail.h"
#include "numbers.h"
#include "plan_flags.h"

#include <dpamp/optimize.h>
#include <dpamp/settings.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHANCE_OF_A_LARGER_BATCH 1e-3

void report_setting(report out, const dpamp_plan *plan, const char *name) {
    char *text = NULL;
    require(dpamp_plan_setting(plan, name, &text));
    if (*text != '\0') {
        report_typed(out, name, dpamp_setting_type(name), text);
    }
    dpamp_buffer_free(text);
}

void report_strategy(report out, const dpamp_plan *plan) {
    const dpamp_strategy *strategy = dpamp_plan_strategy(plan);
    report_text(out, "family", dpamp_strategy_family(strategy));
    if (dpamp_strategy_bands(strategy) > 0) {
        report_count(out, "bands", dpamp_strategy_bands(strategy));
    } else {
        report_detail_count(out, "bands", 0); /* Programs may read it for any plan. */
        report_setting(out, plan, dpamp_strategy_family(strategy));
    }
    report_count(out, "separation", dpamp_plan_separation(plan));
    report_state_bytes(out, plan);
    report_count(out, "draws", dpamp_strategy_draws(strategy));
}

void report_sigma(report out, const dpamp_plan *plan) {
    report_bound(out, "sigma", dpamp_plan_sigma(plan));
    if (dpamp_plan_sigma_changes(plan) && dpamp_plan_steps(plan) > 0) {
        double last = 0;
        require(dpamp_plan_step_sigma(plan, dpamp_plan_steps(plan) - 1, &last));
        report_bound(out, "last_sigma", last);
    }
}

void check_dimension(const arguments *flags) {
    if (has(flags, FLAG_DIMENSION)) {
        dpamp_strategy *any = NULL;
        uint64_t bytes = 0;
        require(dpamp_strategy_from_decay(0, 1, &any));
        require_of(FLAG_DIMENSION,
                   dpamp_strategy_noise_bytes(any, count_of(flags, FLAG_DIMENSION), &bytes));
        dpamp_strategy_free(any);
    }
}

static void report_batches(report out, const arguments *flags, const dpamp_plan *plan) {
    double passes = dpamp_plan_participations(plan) * (double)dpamp_plan_epochs(plan);
    if (is_sized_by_epochs(flags)) {
        report_number(out, "epochs", passes);
        report_detail(out, "passes", passes);
    } else {
        report_number(out, "passes", passes);
    }
    report_number(out, "expected_batch", dpamp_plan_batch_size(plan));
    uint64_t largest = 0;
    /* A plan too long for this figure still has the others. */
    if (dpamp_plan_largest_batch(plan, CHANCE_OF_A_LARGER_BATCH, &largest) == DPAMP_OK) {
        report_count(out, "largest_batch", largest);
    }
}

void report_costs(report out, const arguments *flags, const dpamp_plan *plan) {
    if (dpamp_plan_records(plan) > 0) {
        report_batches(out, flags, plan);
    }
    if (has(flags, FLAG_DIMENSION)) {
        uint64_t bytes = 0;
        require_of(FLAG_DIMENSION,
                   dpamp_strategy_noise_bytes(dpamp_plan_strategy(plan),
                                              count_of(flags, FLAG_DIMENSION), &bytes));
        report_bytes(out, "noise_bytes", bytes);
    }
}

void report_size(report out, const arguments *flags, const dpamp_plan *plan) {
    if (dpamp_plan_records(plan) > 0) {
        report_count(out, "steps", dpamp_plan_steps(plan));
    }
    report_costs(out, flags, plan);
}

void report_state_bytes(report out, const dpamp_plan *plan) {
    uint64_t bytes = 0;
    require(dpamp_strategy_noise_bytes(dpamp_plan_strategy(plan), 1, &bytes));
    report_count(out, "state_bytes", bytes);
}

void report_errors(report out, const dpamp_plan *plan, unit_errors errors) {
    if (dpamp_plan_sigma_changes(plan)) {
        return;
    }
    double sigma = dpamp_plan_sigma(plan);
    if (sigma > 0) {
        report_number(out, "rmse", sigma * errors.rmse);
        report_number(out, "max_error", sigma * errors.max_error);
    } else {
        report_number(out, "rmse_per_sigma", errors.rmse);
        report_number(out, "max_error_per_sigma", errors.max_error);
    }
}

void report_learning_rates(report out, const dpamp_context *context, const dpamp_plan *plan) {
    double sgd = 0;
    double adam = 0;
    dpamp_status status = dpamp_plan_learning_rate_factors(context, plan, &sgd, &adam);
    require(status == DPAMP_OUT_OF_MEMORY ? status : DPAMP_OK);
    if (status == DPAMP_OK) {
        report_number(out, "learning_rate_factor_sgd", sgd);
        report_number(out, "learning_rate_factor_adam", adam);
    }
}

void report_hash(report out, const dpamp_plan *plan) {
    uint8_t hash[DPAMP_PLAN_HASH_BYTES];
    require(dpamp_plan_hash(plan, hash, sizeof hash));
    char digits[2 * sizeof hash + 1];
    for (size_t i = 0; i < sizeof hash; i++) {
        (void)snprintf(digits + 2 * i, 3, "%02x", hash[i]);
    }
    report_text(out, "hash", digits);
}

void report_dummies(report out, const dpamp_plan *plan) {
    if (dpamp_plan_dummy_law(plan) != DPAMP_DUMMIES_NONE) {
        report_number(out, "dummies", dpamp_plan_dummy_mean(plan));
        report_setting(out, plan, "dummy_law");
        report_setting(out, plan, "dummy_shape");
    }
}

/* The conditions are those of the whole plan however few steps are counted, and none cost no work.
 */
void report_plan_conditions(report out, const dpamp_accountant *accountant, const dpamp_plan *plan,
                            double delta) {
    dpamp_result *result = NULL;
    require(dpamp_epsilon_so_far(accountant, plan, 0, delta, &result));
    report_conditions(out, result);
    dpamp_result_free(result);
}
