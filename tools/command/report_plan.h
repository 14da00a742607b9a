/* The parts of a plan that several commands show. */
#ifndef TOOLS_REPORT_PLAN_H
#define TOOLS_REPORT_PLAN_H

#include "report.h"
#include "workload_flags.h"

#include <dpamp/accountant.h>

/* Nothing if the plan does not have it. */
void report_setting(report out, const dpamp_plan *plan, const char *name);

/* The family and its terms, the separation, and what the noise costs for each parameter. */
void report_strategy(report out, const dpamp_plan *plan);

/* The memory that the noise holds for each parameter. report_strategy includes it. */
void report_state_bytes(report out, const dpamp_plan *plan);

/* The plan must have one. If it changes by step, this adds the last step's. */
void report_sigma(report out, const dpamp_plan *plan);

/* The passes and the batches, if the plan has its records; the noise's memory, with --dimension. */
void report_costs(report out, const arguments *flags, const dpamp_plan *plan);

/* The same, after the steps. */
void report_size(report out, const arguments *flags, const dpamp_plan *plan);

/* Refuses a bad --dimension before the work. */
void check_dimension(const arguments *flags);

/* The root mean square and the largest error of the noise's prefix sums, in clip norms; at sigma 1
 * if the plan has none. Nothing if its sigma changes by step. */
void report_errors(report out, const dpamp_plan *plan, unit_errors errors);

/* Nothing if the plan records no guarantee, or DP-SGD cannot meet it. */
void report_learning_rates(report out, const dpamp_context *context, const dpamp_plan *plan);

void report_hash(report out, const dpamp_plan *plan);
void report_dummies(report out, const dpamp_plan *plan);

/* As report_conditions, for a guarantee at `delta` that came without a result. */
void report_plan_conditions(report out, const dpamp_accountant *accountant, const dpamp_plan *plan,
                            double delta);

#endif
