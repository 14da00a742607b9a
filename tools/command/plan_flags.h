/* From flags to plans, and from plans to files. */
#ifndef TOOLS_PLAN_FLAGS_H
#define TOOLS_PLAN_FLAGS_H

#include "flags.h"
#include "report.h"

#include <dpamp/accountant.h>
#include <dpamp/builder.h>

/* Whether --epochs counts passes over the data, and so decides the steps. */
static inline bool is_sized_by_epochs(const arguments *flags) {
    return has(flags, FLAG_EPOCHS) && !has(flags, FLAG_STEPS);
}

typedef struct named_settings {
    const char *names[FLAG_END];
    const char *values[FLAG_END];
    uint64_t count;
} named_settings;

/* The flags that are settings of a plan, as the library takes them. */
named_settings settings_from_flags(const arguments *flags);

/* Applies every plan flag that was given, but for the schedule and the strategy. */
dpamp_builder *builder_from_flags(const arguments *flags, const char *schedule);

/* Frees the builder. */
dpamp_plan *finish_builder(dpamp_builder *builder);

/* From --plan or from the other plan flags, and with --sigma if it was given. */
dpamp_plan *plan_from_flags(const arguments *flags, const dpamp_context *context);

/* The same, but it must have a sigma. NULL if there is a ledger and no flag of a plan. */
dpamp_plan *plan_to_account(const arguments *flags, const dpamp_context *context);

/* The same, with its curve if that needs Monte Carlo accounting. */
dpamp_plan *plan_with_curve(const arguments *flags, const dpamp_context *context,
                            const dpamp_accountant *accountant);

/* --steps-done, or else all the steps. */
uint64_t steps_done(const arguments *flags, const dpamp_plan *plan);

/* Does nothing without --output. It warns of a plan that cannot be run. The answer is printed
 * first, so a failure here cannot lose it. */
void save_plan(const arguments *flags, report out, const dpamp_plan *plan);

#endif
