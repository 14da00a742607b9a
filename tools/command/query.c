/* The commands that put one question to the accountant. */
#include "commands.h"
#include "event_flags.h"
#include "fail.h"
#include "plan_flags.h"
#include "report_plan.h"

#include <dpamp/tally.h>
#include <string.h>

#define QUERY_FLAGS                                                                                \
    (PLAN_FLAGS | WITH(LEDGER) | WORK_FLAGS | WITH(DIMENSION) | EVENT_FLAGS_BESIDE_A_PLAN)

static void report_directions(report out, const dpamp_result *result,
                              double (*value)(const dpamp_result *, dpamp_direction),
                              const char *remove, const char *add) {
    report_detail(out, remove, value(result, DPAMP_DIRECTION_REMOVE));
    report_detail(out, add, value(result, DPAMP_DIRECTION_ADD));
}

static void report_loose_directions(report out, const dpamp_result *result) {
    report_detail_truth(out, "loose_remove",
                        dpamp_result_direction_is_loose(result, DPAMP_DIRECTION_REMOVE));
    report_detail_truth(out, "loose_add",
                        dpamp_result_direction_is_loose(result, DPAMP_DIRECTION_ADD));
}

static void report_run(const job *work, const dpamp_plan *plan) {
    report_size(work->out, work->flags, plan);
    if (dpamp_plan_records(plan) > 0) {
        report_state_bytes(work->out, plan);
    }
}

/* Frees the result and the plan. */
static void finish_query(const job *work, dpamp_result *result, dpamp_plan *plan) {
    if (plan != NULL) {
        report_sigma(work->out, plan);
        report_run(work, plan);
    }
    report_provenance(work->out, result);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
}

static void run_epsilon(const job *work) {
    const arguments *flags = work->flags;
    dpamp_plan *plan = plan_to_account(flags, work->context);
    double delta = number_of(flags, FLAG_DELTA);
    dpamp_result *result = NULL;
    if (has(flags, FLAG_STEPS_DONE)) {
        require(
            dpamp_epsilon_so_far(work->accountant, plan, steps_done(flags, plan), delta, &result));
    } else {
        require(dpamp_epsilon(work->accountant, plan, delta, &result));
    }
    report_bound(work->out, "epsilon", dpamp_result_epsilon(result));
    report_bound(work->out, "delta", dpamp_result_delta(result));
    report_directions(work->out, result, dpamp_result_direction_epsilon, "epsilon_remove",
                      "epsilon_add");
    report_loose_directions(work->out, result);
    finish_query(work, result, plan);
}

const command EPSILON_COMMAND = {
    .name = "epsilon",
    .summary = "Bound epsilon at a delta",
    .usage = "PLAN --sigma SIGMA --delta DELTA",
    .description = "Bounds epsilon for the neighbours that it names: as a rule, adding or removing "
                   "one record. With a ledger or an event it answers for "
                   "what is spent and then the plan, or for the ledger alone if no plan is given.",
    .flags = QUERY_FLAGS | EVENT_FLAGS | WITH(SIGMA) | WITH(DELTA) | WITH(STEPS_DONE),
    .run = run_epsilon,
};

static void run_delta(const job *work) {
    const arguments *flags = work->flags;
    refuse_with(flags, FLAG_SAMPLES, WITH(LEDGER) | EVENT_KIND_FLAGS | WORK_FLAGS);
    dpamp_plan *plan = plan_to_account(flags, work->context);
    double epsilon = number_of(flags, FLAG_EPSILON);
    dpamp_result *result = NULL;
    if (has(flags, FLAG_SAMPLES)) {
        const char *method = has(flags, FLAG_METHOD) ? text_of(flags, FLAG_METHOD) : "auto";
        if (strcmp(method, "auto") != 0 && strstr(method, "monte-carlo") == NULL) {
            refuse("--samples cannot be combined with --method %s", method);
        }
        uint64_t samples = count_of(flags, FLAG_SAMPLES);
        require(dpamp_estimate_delta(work->accountant, plan, epsilon, samples, &result));
        report_number(work->out, "estimate", dpamp_result_delta(result));
        report_number(work->out, "standard_error", dpamp_result_standard_error(result));
        report_directions(work->out, result, dpamp_result_direction_delta, "estimate_remove",
                          "estimate_add");
    } else {
        require(dpamp_delta(work->accountant, plan, epsilon, &result));
        report_bound(work->out, "delta", dpamp_result_delta(result));
        report_directions(work->out, result, dpamp_result_direction_delta, "delta_remove",
                          "delta_add");
        report_loose_directions(work->out, result);
    }
    report_bound(work->out, "epsilon", epsilon);
    finish_query(work, result, plan);
}

const command DELTA_COMMAND = {
    .name = "delta",
    .summary = "Bound or estimate delta at an epsilon",
    .usage = "PLAN --sigma SIGMA --epsilon EPSILON",
    .description =
        "Bounds delta, or with --samples estimates it. With a ledger or an event it answers for "
        "what is spent and then the plan, or for the ledger alone if no plan is given.",
    .flags = QUERY_FLAGS | EVENT_FLAGS | WITH(SIGMA) | WITH(EPSILON) | WITH(SAMPLES),
    .run = run_delta,
};

static void run_calibrate(const job *work) {
    const arguments *flags = work->flags;
    dpamp_plan *plan = plan_from_flags(flags, work->context);
    double epsilon = number_of(flags, FLAG_EPSILON);
    double delta = number_of(flags, FLAG_DELTA);
    unit_errors errors = errors_from_flags(flags, plan);
    dpamp_plan *calibrated = NULL;
    dpamp_result *result = NULL;
    require(dpamp_calibrate(work->accountant, plan, epsilon, delta, &calibrated, &result));
    report_sigma(work->out, calibrated);
    report_bound(work->out, "epsilon", epsilon);
    report_bound(work->out, "delta", delta);
    report_errors(work->out, calibrated, errors);
    report_learning_rates(work->out, work->context, calibrated);
    report_run(work, calibrated);
    report_provenance(work->out, result);
    save_plan(flags, work->out, calibrated);
    dpamp_result_free(result);
    dpamp_plan_free(calibrated);
    dpamp_plan_free(plan);
}

const command CALIBRATE_COMMAND = {
    .name = "calibrate",
    .summary = "Find the least sigma that meets a budget",
    .usage = "PLAN --epsilon EPSILON --delta DELTA [--output FILE]",
    .description = "Finds the least sigma, rounded up, that meets the budget, on top of the ledger "
                   "if one is given. The saved plan records sigma and its guarantee. To run that "
                   "plan it needs --records or --divisor.",
    .flags = QUERY_FLAGS | WITH(EPSILON) | WITH(DELTA) | WITH(OUTPUT) | WORKLOAD_FLAGS,
    .run = run_calibrate,
};

static void run_steps(const job *work) {
    const arguments *flags = work->flags;
    dpamp_plan *plan = plan_to_account(flags, work->context);
    if (plan == NULL) {
        refuse("--plan is needed, or the flags of a plan");
    }
    double epsilon = number_of(flags, FLAG_EPSILON);
    double delta = number_of(flags, FLAG_DELTA);
    uint64_t steps = 0;
    require(dpamp_most_steps(work->accountant, plan, epsilon, delta, &steps));
    report_count(work->out, "steps", steps);
    report_count(work->out, "plan_steps", dpamp_plan_steps(plan));
    report_costs(work->out, flags, plan);
    report_plan_conditions(work->out, work->accountant, plan, delta);
    dpamp_plan_free(plan);
}

const command STEPS_COMMAND = {
    .name = "steps",
    .summary = "Find how many of a plan's steps a budget allows",
    .usage = "PLAN --sigma SIGMA --epsilon EPSILON --delta DELTA",
    .description = "Finds how many of the plan's steps the budget allows, on top of the ledger if "
                   "one is given. Part of a run costs less than the whole only for poisson, "
                   "cyclic-poisson, fixed, and allocation: its epochs that have not begun, and its "
                   "steps if it has one participation or a fractional number.",
    .flags = QUERY_FLAGS | WITH(SIGMA) | WITH(EPSILON) | WITH(DELTA),
    .run = run_steps,
};
