#include "commands.h"
#include "fail.h"
#include "optimize_report.h"
#include "plan_flags.h"
#include "workload_flags.h"

#include <stddef.h>

static dpamp_search *start_search(const arguments *flags) {
    /* The base is a poisson plan, which takes no separation. */
    arguments of_base = *flags;
    of_base.given &= ~WITH(SEPARATION);
    dpamp_builder *builder = builder_from_flags(&of_base, "poisson");
    if (is_sized_by_epochs(flags)) {
        /* Rounding the steps up must not rule out the schedules that need whole participations. */
        require(dpamp_builder_set_participations(builder, amount_of(flags, FLAG_EPOCHS)));
    }
    dpamp_plan *base = finish_builder(builder);
    if (has(flags, FLAG_DIMENSION)) {
        /* A size that will be refused is refused before the long work. */
        uint64_t unused = 0;
        require_of(FLAG_DIMENSION,
                   dpamp_strategy_noise_bytes(dpamp_plan_strategy(base),
                                              count_of(flags, FLAG_DIMENSION), &unused));
    }
    dpamp_search *search = NULL;
    require(dpamp_search_create(base, &search));
    dpamp_plan_free(base);
    return search;
}

static void limit_noise(const arguments *flags, dpamp_search *search) {
    refuse_with(flags, FLAG_BANDS, WITH(MAX_BANDS) | WITH(STATE_BYTES) | WITH(MAX_DRAWS));
    refuse_with(flags, FLAG_MAX_BANDS, WITH(STATE_BYTES) | WITH(MAX_DRAWS));
    if (has(flags, FLAG_BANDS)) {
        uint64_t bands = count_of(flags, FLAG_BANDS);
        require_of(FLAG_BANDS, dpamp_search_set_bands(search, bands, bands));
    }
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
}

static dpamp_search *search_from_flags(const arguments *flags) {
    dpamp_search *search = start_search(flags);
    if (has(flags, FLAG_SCHEDULE)) {
        require(dpamp_search_set_schedule(search, text_of(flags, FLAG_SCHEDULE)));
    }
    if (has(flags, FLAG_SEPARATION)) {
        uint64_t separation = count_of(flags, FLAG_SEPARATION);
        if (separation == 0) {
            refuse("--separation is 0, but must be at least 1");
        }
        require(dpamp_search_set_separation(search, separation));
    }
    require(dpamp_search_set_flat(search, has(flags, FLAG_FLAT)));
    workload given = workload_from_flags(flags);
    require(dpamp_search_set_workload(search, given.momentum, given.learning_rates));
    limit_noise(flags, search);
    return search;
}

static void run_optimize(const job *work) {
    const arguments *flags = work->flags;
    dpamp_search *search = search_from_flags(flags);
    double epsilon = number_of(flags, FLAG_EPSILON);
    double delta = number_of(flags, FLAG_DELTA);
    dpamp_ranking *ranking = NULL;
    require(dpamp_optimize(work->accountant, search, epsilon, delta, &ranking));
    report_ranking(work->out, flags, ranking);
    save_plan(flags, work->out, dpamp_ranking_plan(ranking, 0));
    dpamp_ranking_free(ranking);
    dpamp_search_free(search);
}

const command OPTIMIZE_COMMAND = {
    .name = "optimize",
    .summary = "Find the schedule and noise with the least error",
    .usage = "--steps T --participations K --epsilon EPSILON --delta DELTA [--state-bytes BYTES] "
             "[--max-draws DRAWS] [--output FILE]",
    .description = "Searches schedules, separations and noise for the least error, calibrates the "
                   "winner and ranks the others. With --state-bytes or --max-draws it searches "
                   "taps, buffers and bands, and shows what more memory or draws would gain. "
                   "Without them it keeps to bands. With --schedule, --separation or --bands it "
                   "keeps to that one. Unevenness is the largest expected batch over the mean.",
    .flags = WITH(SCHEDULE) | RUN_SIZE_FLAGS | WITH(SEPARATION) | WITH(DIMENSION) | WITH(BANDS) |
             WITH_RANGE(MAX_BANDS, FLAT) | WORKLOAD_FLAGS | WITH_RANGE(DUMMIES, OBSERVABLE_COUNTS) |
             WITH_RANGE(RELEASE, DIVISOR) | WITH(EPSILON) | WITH(DELTA) | WITH(OUTPUT) | WORK_FLAGS,
    .run = run_optimize,
};
