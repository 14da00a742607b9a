#include "commands.h"
#include "fail.h"
#include "optimize_report.h"
#include "plan_flags.h"
#include "report_plan.h"
#include "workload_flags.h"

#include <stddef.h>

static dpamp_search *search_from_flags(const arguments *flags) {
    refuse_with(flags, FLAG_BANDS, WITH(MAX_BANDS));
    check_dimension(flags);
    named_settings settings = settings_from_flags(flags);
    dpamp_search *search = NULL;
    require(dpamp_search_from_settings(settings.names, settings.values, settings.count, &search));
    require(dpamp_search_set_flat(search, has(flags, FLAG_FLAT)));
    workload given = workload_from_flags(flags);
    require(dpamp_search_set_workload(search, given.momentum, given.learning_rates));
    if (has(flags, FLAG_MAX_BANDS)) {
        uint64_t most = count_of(flags, FLAG_MAX_BANDS);
        require_of(FLAG_MAX_BANDS, dpamp_search_set_bands(search, 1, most));
    }
    if (has(flags, FLAG_STATE_BYTES)) {
        require(dpamp_search_set_state_bytes(search, bytes_of(flags, FLAG_STATE_BYTES)));
    }
    if (has(flags, FLAG_MAX_DRAWS)) {
        require(dpamp_search_set_max_draws(search, count_of(flags, FLAG_MAX_DRAWS)));
    }
    return search;
}

static void run_optimize(const job *work) {
    const arguments *flags = work->flags;
    dpamp_search *search = search_from_flags(flags);
    double epsilon = number_of(flags, FLAG_EPSILON);
    double delta = number_of(flags, FLAG_DELTA);
    dpamp_ranking *ranking = NULL;
    require(dpamp_optimize(work->accountant, search, epsilon, delta, &ranking));
    report_ranking(work, ranking);
    save_plan(flags, work->out, dpamp_ranking_plan(ranking, 0));
    dpamp_ranking_free(ranking);
    dpamp_search_free(search);
}

const command OPTIMIZE_COMMAND = {
    .name = "optimize",
    .summary = "Find the schedule and noise with the least error",
    .usage = "--records N --batch-size SIZE --epochs E --epsilon EPSILON --delta DELTA "
             "[--output FILE]",
    .description = "Searches schedules, separations and noise for the least error, calibrates the "
                   "winner and ranks the others. It shows how far to raise the learning rate, and "
                   "what more memory or draws would gain. It keeps to any --schedule, --separation "
                   "or --bands. Given --observable-counts or --max-batch and no --dummies, it "
                   "chooses the dummies, and the error is for each record that is kept. "
                   "Unevenness is the largest expected batch over the mean.",
    .flags = WITH(SCHEDULE) | RUN_SIZE_FLAGS | WITH(SEPARATION) | WITH(DIMENSION) | WITH(BANDS) |
             WITH_RANGE(MAX_BANDS, FLAT) | WORKLOAD_FLAGS | WITH_RANGE(DUMMIES, OBSERVABLE_COUNTS) |
             WITH_RANGE(RELEASE, DIVISOR) | WITH(EPSILON) | WITH(DELTA) | WITH(OUTPUT) | WORK_FLAGS,
    .run = run_optimize,
};
