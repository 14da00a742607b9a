#include "commands.h"
#include "fail.h"
#include "plan_flags.h"
#include "report_plan.h"

#include <dpamp/pad.h>

static void run_pad(const job *work) {
    named_settings settings = settings_from_flags(work->flags);
    double epsilon = number_of(work->flags, FLAG_EPSILON);
    double delta = number_of(work->flags, FLAG_DELTA);
    dpamp_padding *padding = NULL;
    require(dpamp_pad_from_settings(work->accountant, settings.names, settings.values,
                                    settings.count, epsilon, delta, &padding));

    report out = work->out;
    const dpamp_plan *padded = dpamp_padding_plan(padding);
    report_text(out, "schedule", dpamp_plan_schedule(padded));
    report_number(out, "rate", dpamp_plan_rate(padded));
    report_number(out, "participations", dpamp_plan_participations(padded));
    if (dpamp_strategy_bands(dpamp_plan_strategy(padded)) != 1) {
        report_strategy(out, padded);
    }
    report_size(out, work->flags, padded);
    report_dummies(out, padded);
    report_number(out, "dummy_share", dpamp_padding_dummy_share(padding));
    report_bound(out, "sigma", dpamp_plan_sigma(padded));
    report_number(out, "noise_per_record", dpamp_padding_noise_per_record(padding));
    report_learning_rates(out, work->context, padded);

    const dpamp_plan *direct = dpamp_padding_direct_plan(padding);
    report_number(out, "direct_rate", dpamp_plan_rate(direct));
    report_bound(out, "direct_sigma", dpamp_plan_sigma(direct));
    report_number(out, "direct_noise_per_record", dpamp_padding_direct_noise_per_record(padding));
    report_number(out, "ratio_to_direct",
                  dpamp_padding_noise_per_record(padding) /
                      dpamp_padding_direct_noise_per_record(padding));
    report_plan_conditions(out, NULL, padded, delta);
    save_plan(work->flags, work->out, padded);
    dpamp_padding_free(padding);
}

const command PAD_COMMAND = {
    .name = "pad",
    .summary = "Find the rate and dummies for a maximum batch size",
    .usage = "--records N --max-batch SIZE --steps T --epsilon EPSILON --delta DELTA "
             "[--output FILE]",
    .description = "Finds the rate, dummies and sigma with the least noise per kept record, for "
                   "any schedule and noise. The default schedule is poisson, or minsep-allocation "
                   "for correlated noise. Beside it is the best that DP-SGD can do without "
                   "dummies, by direct accounting. Here --batch-size is another name for "
                   "--max-batch. With --epochs in place of --steps, the steps are counted as if "
                   "every slot held a record.",
    .flags = WITH(SCHEDULE) | WITH_RANGE(STEPS, BATCH_SIZE) | WITH_RANGE(EPOCHS, COEFFICIENTS) |
             WITH_RANGE(HONEST_PARTIES, OBSERVABLE_COUNTS) | WITH_RANGE(RELEASE, DIVISOR) |
             WITH(EPSILON) | WITH(DELTA) | WITH(OUTPUT) | WORK_FLAGS,
    .run = run_pad,
};
