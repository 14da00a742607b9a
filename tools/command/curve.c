#include "commands.h"
#include "event_flags.h"
#include "fail.h"
#include "numbers.h"
#include "plan_flags.h"
#include "terminal.h"

#include <dpamp/people.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_POINTS = 101,
    MOST_POINTS = 100000
};

#define MOST_EPSILON 1e6
#define LAST_DELTA 1e-10
#define LEAST_FALSE_POSITIVE_RATE 1e-6

typedef struct curve {
    const char *names[2];
    double *columns[2];
    uint64_t points;
    dpamp_result *result;
} curve;

/* So that each bound holds for its argument as printed. */
static double printable(double value) {
    return strtod(rounded(value).text, NULL);
}

/* Standard output holds nothing but the CSV. */
static void print_conditions(const dpamp_result *result) {
    clear_progress();
    (void)fprintf(stderr, "dpamp: neighbours: %s\n",
                  dpamp_neighbours_name(dpamp_result_neighbours(result)));
    if (dpamp_result_unit(result) == DPAMP_UNIT_PERSON) {
        (void)fprintf(stderr, "dpamp: unit: person\n");
    }
    if (dpamp_result_kind(result) == DPAMP_KIND_CERTIFICATE) {
        (void)fprintf(stderr, "dpamp: kind: certificate, with failure probability %s\n",
                      rounded_up(dpamp_result_failure_probability(result)).text);
    }
    if (*dpamp_result_note(result) != '\0') {
        (void)fprintf(stderr, "dpamp: note: %s\n", dpamp_result_note(result));
    }
}

static double natural_last_epsilon(const job *work, const dpamp_plan *plan) {
    dpamp_result *result = NULL;
    require(dpamp_epsilon(work->accountant, plan, LAST_DELTA, &result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    if (epsilon == 0 || epsilon > MOST_EPSILON) {
        return 10;
    }
    double unit = pow(10, floor(log10(epsilon)) - 1);
    return ceil(epsilon / unit) * unit;
}

static void fill_deltas(const job *work, const dpamp_plan *plan, curve *table) {
    double last = has(work->flags, FLAG_MAX_EPSILON) ? number_of(work->flags, FLAG_MAX_EPSILON)
                                                     : natural_last_epsilon(work, plan);
    for (uint64_t i = 0; i < table->points; i++) {
        table->columns[0][i] = printable(last * (double)i / (double)(table->points - 1));
    }
    table->names[0] = "epsilon";
    table->names[1] = "delta";
    require(dpamp_delta_curve_result(work->accountant, plan, table->columns[0], table->points,
                                     table->columns[1], &table->result));
}

/* Spaced by ratio, because the attacks that matter have few false positives. */
static void fill_trade_off(const job *work, const dpamp_plan *plan, curve *table) {
    for (uint64_t i = 0; i < table->points; i++) {
        double share = (double)i / (double)(table->points - 1);
        table->columns[0][i] = printable(pow(LEAST_FALSE_POSITIVE_RATE, 1 - share));
    }
    table->names[0] = "false_positive_rate";
    table->names[1] = "true_positive_rate";
    require(dpamp_tradeoff_curve_result(work->accountant, plan, table->columns[0], table->points,
                                        table->columns[1], &table->result));
}

static void report_columns(report out, const curve *table) {
    for (int column = 0; column < 2; column++) {
        report_detail_list(out, table->names[column], table->columns[column], table->points);
    }
}

static void print_csv(const curve *table) {
    clear_progress();
    printf("%s,%s\n", table->names[0], table->names[1]);
    for (uint64_t i = 0; i < table->points; i++) {
        printf("%s,%s\n", rounded(table->columns[0][i]).text,
               rounded_up(table->columns[1][i]).text);
    }
}

static void check_flags(const arguments *flags) {
    refuse_with(flags, FLAG_TRADE_OFF, WITH(MAX_EPSILON));
    if (has(flags, FLAG_METHOD) && strcmp(text_of(flags, FLAG_METHOD), "monte-carlo") != 0) {
        choice_of(flags, FLAG_METHOD, "auto", "pld");
    }
    double last = has(flags, FLAG_MAX_EPSILON) ? number_of(flags, FLAG_MAX_EPSILON) : 1;
    if (last <= 0 || last > MOST_EPSILON) {
        refuse("--max-epsilon is %g, but must be above 0 and at most %g", last, MOST_EPSILON);
    }
}

static void run_curve(const job *work) {
    const arguments *flags = work->flags;
    check_flags(flags);
    curve table = {.points =
                       has(flags, FLAG_POINTS) ? count_of(flags, FLAG_POINTS) : DEFAULT_POINTS};
    if (table.points < 2 || table.points > MOST_POINTS) {
        refuse("--points is %" PRIu64 ", but must be from 2 to %d", table.points, MOST_POINTS);
    }
    table.columns[0] = allocated(calloc(2 * table.points, sizeof(double)));
    table.columns[1] = table.columns[0] + table.points;
    dpamp_plan *plan = plan_with_curve(flags, work->context, work->accountant);
    require(dpamp_accountant_set_method(work->accountant, DPAMP_METHOD_PLD));
    if (has(flags, FLAG_TRADE_OFF)) {
        fill_trade_off(work, plan, &table);
    } else {
        fill_deltas(work, plan, &table);
    }
    if (has(flags, FLAG_JSON)) {
        report_columns(work->out, &table);
        report_provenance(work->out, table.result);
    } else {
        print_conditions(table.result);
        print_csv(&table);
    }
    dpamp_result_free(table.result);
    free(table.columns[0]);
    dpamp_plan_free(plan);
}

const command CURVE_COMMAND = {
    .name = "curve",
    .summary = "Print the (epsilon, delta) or trade-off curve as CSV",
    .usage = "PLAN --sigma SIGMA [--trade-off]",
    .description = "Prints bounds as CSV: delta against epsilon, or the most true "
                   "positives that any test for a record can reach against its false positives. "
                   "With a ledger or an event the plan may be left out. A plan that needs Monte "
                   "Carlo accounting is sampled, unless it records its curve or the method is pld.",
    .flags = PLAN_FLAGS | WITH(SIGMA) | WITH(LEDGER) | EVENT_FLAGS | WORK_FLAGS |
             WITH_RANGE(TRADE_OFF, MAX_EPSILON),
    .run = run_curve,
};
