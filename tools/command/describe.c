#include "commands.h"
#include "plan_flags.h"
#include "report_plan.h"

#include <dpamp/noise.h>
#include <dpamp/settings.h>

/* These stand beside what follows from them. */
#define SHOWN_APART (WITH_RANGE(SCHEDULE, EPOCHS) | WITH_RANGE(SEPARATION, BANDS) | WITH(SIGMA))

static void report_settings(report out, const arguments *flags, const dpamp_plan *plan) {
    report_text(out, "schedule", dpamp_plan_schedule(plan));
    report_count(out, "steps", dpamp_plan_steps(plan));
    if (!is_sized_by_epochs(flags)) {
        report_count(out, "epochs", dpamp_plan_epochs(plan));
    }
    report_costs(out, flags, plan);
    report_number(out, "rate", dpamp_plan_rate(plan));
    report_number(out, "participations", dpamp_plan_participations(plan));
    report_strategy(out, plan);
    flag_set apart = SHOWN_APART;
    if (dpamp_plan_guarantee(plan, NULL, NULL, NULL) == DPAMP_OK) {
        apart |= WITH(GROUP_SIZE) | WITH(NEIGHBOURS); /* Its conditions state them. */
    }
    for (uint64_t i = 0; dpamp_setting_name(i) != NULL; i++) {
        if ((apart & flag_bit(flag_called(dpamp_setting_name(i)))) == 0) {
            report_setting(out, plan, dpamp_setting_name(i));
        }
    }
    if (dpamp_plan_grid(plan) > 0) {
        report_number(out, "grid", dpamp_plan_grid(plan));
    }
}

static void report_privacy(report out, const dpamp_plan *plan) {
    if (dpamp_plan_sigma(plan) > 0) {
        report_sigma(out, plan);
    }
    double epsilon = 0;
    double delta = 0;
    dpamp_method method = DPAMP_METHOD_AUTO;
    if (dpamp_plan_guarantee(plan, &epsilon, &delta, &method) == DPAMP_OK) {
        report_bound(out, "epsilon", epsilon);
        report_bound(out, "delta", delta);
        report_text(out, "method", dpamp_method_name(method));
        report_plan_conditions(out, NULL, plan, delta);
    }
}

static void run_describe(const job *work) {
    dpamp_plan *plan = plan_from_flags(work->flags, work->context);
    unit_errors errors = errors_from_flags(work->flags, plan);
    report_settings(work->out, work->flags, plan);
    report_privacy(work->out, plan);
    report_errors(work->out, plan, errors);
    report_learning_rates(work->out, work->context, plan);
    report_hash(work->out, plan);
    save_plan(work->flags, work->out, plan);
    dpamp_plan_free(plan);
}

const command DESCRIBE_COMMAND = {
    .name = "describe",
    .summary = "Check a plan, and show its settings, error and hash",
    .usage = "PLAN [--dimension SIZE] [--output FILE]",
    .description = "Checks a plan and shows its settings, any guarantee that it records, its "
                   "error and its hash. The state bytes and the draws of the noise are for each "
                   "parameter. With --dimension it adds the bytes that the noise will hold in all.",
    .flags = PLAN_FLAGS | WITH(SIGMA) | WITH(DIMENSION) | WITH(OUTPUT) | WORKLOAD_FLAGS,
    .run = run_describe,
};
