#include "commands.h"
#include "fail.h"
#include "ledger_file.h"
#include "plan_flags.h"

#include <string.h>

#define RUN_FLAGS (PLAN_FLAGS | WITH(SIGMA) | WITH(STEPS_DONE))
#define EVENT_FLAGS (WITH(GAUSSIAN) | WITH(LAPLACE) | WITH(EPSILON) | WITH(DELTA))

static void spend_event(const arguments *flags, dpamp_accountant *accountant) {
    refuse_with(flags, FLAG_GAUSSIAN, EVENT_FLAGS);
    refuse_with(flags, FLAG_LAPLACE, EVENT_FLAGS);
    refuse_with(flags, first_flag(flags->given & EVENT_FLAGS), RUN_FLAGS);
    uint64_t count = has(flags, FLAG_COUNT) ? count_of(flags, FLAG_COUNT) : 1;
    dpamp_status status = DPAMP_OK;
    flag blamed = FLAG_END;
    if (has(flags, FLAG_GAUSSIAN)) {
        blamed = FLAG_GAUSSIAN;
        status = dpamp_accountant_spend_gaussian(accountant, number_of(flags, blamed), count);
    } else if (has(flags, FLAG_LAPLACE)) {
        blamed = FLAG_LAPLACE;
        status = dpamp_accountant_spend_laplace(accountant, number_of(flags, blamed), count);
    } else {
        double epsilon = number_of(flags, FLAG_EPSILON);
        double delta = number_of(flags, FLAG_DELTA);
        status = dpamp_accountant_spend_guarantee(accountant, epsilon, delta, count);
    }
    if (blamed != FLAG_END && strcmp(dpamp_error_argument(), "count") != 0) {
        require_of(blamed, status);
    }
    require(status);
}

static void run_spend(const job *work) {
    const arguments *flags = work->flags;
    if (flags->given & EVENT_FLAGS) {
        spend_event(flags, work->accountant);
    } else if (has(flags, FLAG_COUNT)) {
        refuse("--count needs --gaussian, --laplace or --epsilon");
    } else if (flags->given & RUN_FLAGS) {
        dpamp_plan *plan = plan_to_account(flags, work->context);
        require(dpamp_accountant_spend_plan(work->accountant, plan, steps_done(flags, plan)));
        dpamp_plan_free(plan);
    } else if (!has(flags, FLAG_CREATE)) {
        refuse("nothing to spend: give a plan, --gaussian, --laplace, or --epsilon and --delta");
    }
    save_ledger(flags, work->accountant);
    report_count(work->out, "entries", dpamp_accountant_entries(work->accountant));
}

const command SPEND_COMMAND = {
    .name = "spend",
    .summary = "Record a run or an event in a ledger",
    .usage = "--ledger FILE [--create] (PLAN | --gaussian SIGMA | --laplace SCALE | "
             "--epsilon EPSILON --delta DELTA)",
    .description = "Adds one run of a plan, or an event, to a ledger. Other commands count what "
                   "is spent when they are given --ledger. The bounds assume that every "
                   "mechanism's parameters were fixed in advance.",
    .flags = RUN_FLAGS | EVENT_FLAGS | WITH(LEDGER) | WITH(CREATE) | WITH(COUNT),
    .run = run_spend,
};
