#include "plan_flags.h"

#include "column_file.h"
#include "event_flags.h"
#include "fail.h"
#include "people_flags.h"
#include "terminal.h"

#include <dpamp/settings.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

named_settings settings_from_flags(const arguments *flags) {
    named_settings given = {0};
    for (flag which = 0; which < FLAG_END; which++) {
        if (has(flags, which) && SETTING_OF[which] != NULL) {
            given.names[given.count] = SETTING_OF[which];
            given.values[given.count++] =
                FLAGS[which].value != NULL ? flags->values[which] : "true";
        }
    }
    return given;
}

static dpamp_builder *start_builder(const arguments *flags, const dpamp_context *context) {
    named_settings given = settings_from_flags(flags);
    char *sigmas = NULL;
    if (has(flags, FLAG_SIGMAS_FILE)) {
        refuse_with(flags, FLAG_SIGMAS_FILE, WITH(SIGMAS) | WITH(SIGMA_DECAY));
        given.names[given.count] = SETTING_OF[FLAG_SIGMAS];
        given.values[given.count++] = sigmas = read_column(flags, FLAG_SIGMAS_FILE);
    }
    dpamp_builder *builder = NULL;
    dpamp_status status =
        dpamp_builder_from_settings(context, given.names, given.values, given.count, &builder);
    if (sigmas != NULL && status != DPAMP_OK &&
        flag_called(dpamp_error_argument()) == FLAG_SIGMAS) {
        require_of(FLAG_SIGMAS_FILE, status);
    }
    require(status);
    free(sigmas);
    return builder;
}

dpamp_builder *builder_from_flags(const arguments *flags, const char *schedule) {
    arguments chosen = *flags;
    chosen.given = (chosen.given | WITH(SCHEDULE)) & ~WITH_RANGE(TAPS, COEFFICIENTS);
    chosen.values[FLAG_SCHEDULE] = schedule;
    return start_builder(&chosen, NULL);
}

dpamp_plan *finish_builder(dpamp_builder *builder) {
    dpamp_plan *plan = NULL;
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return plan;
}

static dpamp_plan *load_plan(const arguments *flags) {
    refuse_with(flags, FLAG_PLAN, PLAN_FLAGS);
    dpamp_plan *plan = NULL;
    require_of(FLAG_PLAN, dpamp_plan_load(text_of(flags, FLAG_PLAN), &plan));
    if (!has(flags, FLAG_SIGMA)) {
        return plan;
    }
    dpamp_builder *builder = NULL;
    require(dpamp_builder_from_plan(plan, &builder));
    dpamp_plan_free(plan);
    require(dpamp_builder_set_sigma(builder, number_of(flags, FLAG_SIGMA)));
    return finish_builder(builder);
}

dpamp_plan *plan_from_flags(const arguments *flags, const dpamp_context *context) {
    if (has(flags, FLAG_PLAN)) {
        return load_plan(flags);
    }
    if (!has(flags, FLAG_SCHEDULE)) {
        refuse("--schedule is needed, such as --schedule poisson, or else --plan");
    }
    dpamp_plan *plan = finish_builder(start_builder(flags, context));
    bool is_fitted = has(flags, FLAG_PRESET) || (has(flags, FLAG_BANDS) && !has(flags, FLAG_DECAY));
    if (is_fitted && has(flags, FLAG_TIME_LIMIT) && !has(flags, FLAG_OUTPUT) && is_time_up(NULL)) {
        clear_progress();
        (void)fputs(
            "dpamp: the time ran out while the noise was being fitted. The answer is for that "
            "noise, which the same flags will not give again: keep it with calibrate "
            "--output.\n",
            stderr);
    }
    return plan;
}

dpamp_plan *plan_to_account(const arguments *flags, const dpamp_context *context) {
    flag_set of_a_plan = (PLAN_FLAGS & ~RELATION_FLAGS) | WITH(SIGMA) | WITH(STEPS_DONE);
    if ((flags->given & (WITH(LEDGER) | EVENT_KIND_FLAGS)) != 0 &&
        (flags->given & of_a_plan) == 0) {
        refuse_without(flags, FLAG_DIMENSION, FLAG_PLAN);
        return NULL;
    }
    dpamp_plan *plan = plan_from_flags(flags, context);
    if (dpamp_plan_sigma(plan) == 0) {
        refuse("--sigma is needed; dpamp calibrate finds one for a budget");
    }
    return plan;
}

dpamp_plan *plan_with_curve(const arguments *flags, const dpamp_context *context,
                            const dpamp_accountant *accountant) {
    dpamp_plan *plan = plan_to_account(flags, context);
    dpamp_plan *certified = NULL;
    if (plan != NULL) {
        require(dpamp_certify_curve(accountant, plan, 0, &certified));
    }
    dpamp_plan_free(plan);
    return certified;
}

uint64_t steps_done(const arguments *flags, const dpamp_plan *plan) {
    uint64_t all = dpamp_plan_steps(plan);
    uint64_t done = has(flags, FLAG_STEPS_DONE) ? count_of(flags, FLAG_STEPS_DONE) : all;
    if (done > all) {
        refuse("--steps-done is %" PRIu64 ", but the plan has %" PRIu64 " steps", done, all);
    }
    return done;
}

void save_plan(const arguments *flags, report out, const dpamp_plan *plan) {
    if (has(flags, FLAG_OUTPUT)) {
        if (dpamp_plan_check_runnable(plan) != DPAMP_OK) {
            report_text(out, "warning", dpamp_error_message());
        }
        flush_report(out);
        hold_interrupt();
        require_of(FLAG_OUTPUT, dpamp_plan_save(plan, text_of(flags, FLAG_OUTPUT)));
        remember_saved("; but the plan is saved");
        release_interrupt();
    }
}
