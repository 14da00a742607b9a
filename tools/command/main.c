#include "commands.h"
#include "completion.h"
#include "event_flags.h"
#include "fail.h"
#include "help.h"
#include "ledger_file.h"
#include "people_flags.h"
#include "report_plan.h"
#include "terminal.h"

#include <dpamp/file.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256
};

const command *const COMMANDS[] = {
    &EPSILON_COMMAND,  &DELTA_COMMAND,    &CALIBRATE_COMMAND,
    &STEPS_COMMAND,    &OPTIMIZE_COMMAND, &PAD_COMMAND,
    &PEOPLE_COMMAND,   &CURVE_COMMAND,    &REPORT_COMMAND,
    &AUDIT_COMMAND,    &SAMPLE_COMMAND,   &CHECK_DIVISOR_COMMAND,
    &DESCRIBE_COMMAND, &SPEND_COMMAND,    NULL,
};

static const command *find_command(const char *name) {
    for (const command *const *at = COMMANDS; *at != NULL; at++) {
        if (strcmp((*at)->name, name) == 0) {
            return *at;
        }
    }
    refuse("\"%s\" is not a command; see dpamp --help", name);
}

static uint64_t available_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
#else
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return count < MOST_THREADS ? (uint64_t)count : MOST_THREADS;
}

static dpamp_context *context_from_flags(const arguments *flags) {
    dpamp_context *context = NULL;
    require(dpamp_context_create(&context));
    require(dpamp_context_set_threads(
        context, has(flags, FLAG_THREADS) ? count_of(flags, FLAG_THREADS) : available_cores()));
    if (has(flags, FLAG_MEMORY_LIMIT)) {
        require(dpamp_context_set_memory_limit(context, bytes_of(flags, FLAG_MEMORY_LIMIT)));
    }
    if (has(flags, FLAG_WORK)) {
        require_of(FLAG_WORK, dpamp_context_set_work(context, number_of(flags, FLAG_WORK)));
    }
    if (has(flags, FLAG_TIME_LIMIT)) {
        start_time_limit(seconds_of(flags, FLAG_TIME_LIMIT));
        require(dpamp_context_set_stop(context, is_time_up, NULL));
    }
    require(dpamp_context_set_progress(context, show_progress, NULL));
    return context;
}

static void configure(const arguments *flags, dpamp_accountant *accountant) {
    if (has(flags, FLAG_METHOD)) {
        dpamp_method method = DPAMP_METHOD_AUTO;
        require_of(FLAG_METHOD, dpamp_method_from_name(text_of(flags, FLAG_METHOD), &method));
        require(dpamp_accountant_set_method(accountant, method));
    }
    if (has(flags, FLAG_ACCURACY)) {
        require(dpamp_accountant_set_accuracy(accountant, number_of(flags, FLAG_ACCURACY)));
    }
    if (has(flags, FLAG_SEED)) {
        require(dpamp_accountant_set_seed(accountant, count_of(flags, FLAG_SEED)));
    }
    if (has(flags, FLAG_MAX_SAMPLES)) {
        uint64_t samples = count_of(flags, FLAG_MAX_SAMPLES);
        if (samples == 0) {
            refuse("--max-samples is 0, but must be at least 1; --method pld draws none");
        }
        require(dpamp_accountant_set_max_samples(accountant, samples));
    }
}

static void run_command(const command *chosen, char *const *words) {
    arguments flags = parse_arguments(chosen->name, chosen->flags | COMMON_FLAGS, words);
    if (has(&flags, FLAG_HELP)) {
        print_command_help(chosen);
        return;
    }
    bool will_spend = chosen == &SPEND_COMMAND;
    if (will_spend || has(&flags, FLAG_OUTPUT)) {
        /* A reader that has left must not end the program before it saves, and says so. */
        (void)signal(SIGPIPE, SIG_IGN);
    }
    if (has(&flags, FLAG_OUTPUT)) {
        require_of(FLAG_OUTPUT,
                   dpamp_check_save_path(text_of(&flags, FLAG_OUTPUT), DPAMP_FILE_PLAN));
    }
    check_dimension(&flags);
    dpamp_context *context = context_from_flags(&flags);
    job work = {.flags = &flags,
                .context = context,
                .accountant = open_ledger(&flags, context, will_spend),
                .out = start_report(has(&flags, FLAG_JSON))};
    configure(&flags, work.accountant);
    set_relation(&flags, work.accountant);
    if (!will_spend) {
        spend_event(&flags, context, work.accountant);
    }
    chosen->run(&work);
    flush_report(work.out);
    free_report(work.out);
    dpamp_accountant_free(work.accountant);
    dpamp_context_free(context);
}

int main(int argc, char **argv) {
    watch_for_interrupt();
    load_setting_flags();
    (void)signal(SIGXFSZ, SIG_IGN); /* An answer past the limit on size gets a message instead. */
    if (argc < 2) {
        refuse("a command is needed; see dpamp --help");
    }
    const char *first = argv[1];
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        argc > 2 ? print_command_help(find_command(argv[2])) : print_overview();
    } else if (strcmp(first, "--version") == 0) {
        printf("dpamp %s\n", dpamp_version());
    } else if (strcmp(first, "--manual") == 0) {
        argc > 2 && strcmp(argv[2], "markdown") == 0 ? print_markdown() : print_manual();
    } else if (strcmp(first, "--complete") == 0) {
        print_completions(argv + 2);
    } else {
        run_command(find_command(first), argv + 2);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        give_up("could not write the answer");
    }
    return EXIT_SUCCESS;
}
