#include "commands.h"
#include "fail.h"
#include "plan_flags.h"
#include "terminal.h"

#include <dpamp/padder.h>
#include <dpamp/sampler.h>
#include <inttypes.h>
#include <stdio.h>

/* Batches are printed as they are drawn, since all of them together may not fit in memory. */
typedef struct notation {
    const char *start;
    const char *between_steps;
    const char *open;
    const char *between_slots;
    const char *dummy;
    const char *close;
    const char *end;
} notation;

static const notation LINES = {"", "", "", " ", "-", "\n", ""};
static const notation JSON = {"{\"batches\": [", ",\n", "[", ", ", "null", "]", "]}\n"};

static void print_batch(const notation *style, const int64_t *slots, uint64_t count) {
    clear_progress();
    printf("%s", style->open);
    for (uint64_t i = 0; i < count; i++) {
        const char *before = i > 0 ? style->between_slots : "";
        if (slots[i] == DPAMP_DUMMY) {
            printf("%s%s", before, style->dummy);
        } else {
            printf("%s%" PRId64, before, slots[i]);
        }
    }
    printf("%s", style->close);
}

static void print_batches(const notation *style, uint64_t steps, dpamp_sampler *sampler,
                          dpamp_padder *padder) {
    printf("%s", style->start);
    for (uint64_t step = 0; step < steps && !ferror(stdout); step++) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        require(dpamp_sampler_batch(sampler, step, &slots, &count));
        require(dpamp_padder_pad(padder, step, slots, count, &slots, &count));
        printf("%s", step > 0 ? style->between_steps : "");
        print_batch(style, slots, count);
    }
    printf("%s", style->end);
}

/* Beside a saved plan, --records is the size of the data set, not a setting of the plan. */
static dpamp_plan *plan_to_sample(const job *work) {
    arguments flags = *work->flags;
    if (has(&flags, FLAG_PLAN)) {
        flags.given &= ~WITH(RECORDS);
    }
    return plan_from_flags(&flags, work->context);
}

static void run_sample(const job *work) {
    const arguments *flags = work->flags;
    dpamp_plan *plan = plan_to_sample(work);
    if (dpamp_plan_honest_parties(plan) > 0) {
        refuse("the plan has honest parties, who each draw a share of the dummies: sample draws "
               "the batches of one machine");
    }
    uint64_t records = dpamp_plan_records(plan);
    if (records == 0 || has(flags, FLAG_RECORDS)) {
        records = count_of(flags, FLAG_RECORDS);
    }
    dpamp_key *key = NULL;
    require(has(flags, FLAG_SEED) ? dpamp_key_from_seed(count_of(flags, FLAG_SEED), &key)
                                  : dpamp_key_create(&key));
    dpamp_sampler *sampler = NULL;
    dpamp_padder *padder = NULL;
    require(dpamp_sampler_create(work->context, plan, key, records, &sampler));
    require(dpamp_padder_create(work->context, plan, key, &padder));
    print_batches(has(flags, FLAG_JSON) ? &JSON : &LINES, dpamp_plan_steps(plan), sampler, padder);
    dpamp_padder_free(padder);
    dpamp_sampler_free(sampler);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}

const command SAMPLE_COMMAND = {
    .name = "sample",
    .summary = "Draw a plan's batches",
    .usage = "PLAN --records N",
    .description = "Prints one line for each step: the kept slots, as record indices from 0, with "
                   "- for a dummy. The guarantee assumes that these stay secret. Beside --plan, "
                   "--records is the true size of the data set.",
    .flags = PLAN_FLAGS | WITH(SIGMA),
    .run = run_sample,
};
