#include "commands.h"
#include "fail.h"
#include "plan_flags.h"

#include <dpamp/divisor.h>

static void run_check_divisor(const job *work) {
    const arguments *flags = work->flags;
    dpamp_divisor_rule rule = choice_of(flags, FLAG_RULE, "floor", "expected")
                                  ? DPAMP_DIVISOR_RULE_EXPECTED
                                  : DPAMP_DIVISOR_RULE_FLOOR;
    uint64_t records = count_of(flags, FLAG_RECORDS);
    dpamp_plan *run = finish_builder(builder_from_flags(flags, "poisson"));
    double rate = dpamp_plan_rate(run);
    uint64_t steps = dpamp_plan_steps(run);
    dpamp_plan_free(run);
    uint64_t dimension = count_of(flags, FLAG_DIMENSION);
    double delta = number_of(flags, FLAG_DELTA);
    double epsilon = 0;
    require(dpamp_check_divisor(rule, records, rate, dimension, steps, delta, &epsilon));
    report_lower_bound(work->out, "epsilon_at_least", epsilon);
    report_bound(work->out, "delta", delta);
    report_text(work->out, "neighbours", dpamp_neighbours_name(DPAMP_NEIGHBOURS_ADD_OR_REMOVE));
    report_text(work->out, "note",
                epsilon > 0 ? "no sigma removes this leak: divide by a public constant"
                            : "no leak shows at this number of records, but it may at others");
}

const command CHECK_DIVISOR_COMMAND = {
    .name = "check-divisor",
    .summary = "Measure what another trainer's divisor leaks",
    .usage = "--rule RULE --records N --rate Q --dimension SIZE --steps T --delta DELTA",
    .description = "Gives a lower bound on the epsilon of a trainer whose divisor follows the "
                   "private number of records N, whatever its sigma: the worse of N against one "
                   "record fewer and against one more.",
    .flags = WITH(RULE) | RUN_SIZE_FLAGS | WITH(DIMENSION) | WITH(DELTA),
    .run = run_check_divisor,
};
