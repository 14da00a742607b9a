#include "optimize_report.h"

#include "fail.h"
#include "numbers.h"
#include "report_plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Less than this prints as 1.00. */
static const double VISIBLE_UNEVENNESS = 1.005;

static void report_candidate(report out, const dpamp_ranking *ranking, uint64_t rank) {
    const dpamp_plan *plan = dpamp_ranking_plan(ranking, rank);
    report_text(out, "schedule", dpamp_plan_schedule(plan));
    report_strategy(out, plan);
    if (dpamp_ranking_decay(ranking, rank) >= 0) {
        report_number(out, "decay", dpamp_ranking_decay(ranking, rank));
    }
    report_dummies(out, plan);
    if (dpamp_ranking_dummy_share(ranking, rank) > 0) {
        report_number(out, "dummy_share", dpamp_ranking_dummy_share(ranking, rank));
    }
    if (dpamp_plan_max_batch(plan) > 0 && dpamp_plan_records(plan) > 0) {
        report_number(out, "kept_share", dpamp_ranking_kept_share(ranking, rank));
    }
    report_bound(out, "sigma", dpamp_result_sigma(dpamp_ranking_result(ranking, rank)));
    report_number(out, "rmse", dpamp_ranking_rmse(ranking, rank));
    report_number(out, "unevenness", dpamp_ranking_unevenness(ranking, rank));
    report_provenance(out, dpamp_ranking_result(ranking, rank));
}

static const dpamp_strategy *strategy_at(const dpamp_ranking *ranking, uint64_t rank) {
    return dpamp_plan_strategy(dpamp_ranking_plan(ranking, rank));
}

/* For the whole model if --dimension gives its size, and otherwise for each parameter. */
static uint64_t noise_bytes(const arguments *flags, const dpamp_strategy *strategy) {
    uint64_t parameters = has(flags, FLAG_DIMENSION) ? count_of(flags, FLAG_DIMENSION) : 1;
    uint64_t bytes = 0;
    require_of(FLAG_DIMENSION, dpamp_strategy_noise_bytes(strategy, parameters, &bytes));
    return bytes;
}

static json_object *candidate_to_json(const arguments *flags, const dpamp_ranking *ranking,
                                      uint64_t rank) {
    report candidate = start_report(true);
    report_candidate(candidate, ranking, rank);
    if (has(flags, FLAG_DIMENSION)) {
        report_count(candidate, "noise_bytes", noise_bytes(flags, strategy_at(ranking, rank)));
    }
    return candidate.object;
}

static void report_list(report out, const char *key, const arguments *flags,
                        const dpamp_ranking *ranking) {
    json_object *list = json_object_new_array();
    report_json(out, key, list);
    for (uint64_t rank = 0; rank < dpamp_ranking_count(ranking); rank++) {
        append_json(list, candidate_to_json(flags, ranking, rank));
    }
}

static void print_dummies(const dpamp_plan *plan) {
    if (dpamp_plan_dummy_law(plan) != DPAMP_DUMMIES_NONE) {
        printf(" --dummies %s ", dpi_exact_numeral(dpamp_plan_dummy_mean(plan)).text);
        bool is_poisson = dpamp_plan_dummy_law(plan) == DPAMP_DUMMIES_POISSON;
        printf("--dummy-%s %s", is_poisson ? "law" : "shape",
               is_poisson ? "poisson" : dpi_exact_numeral(dpamp_plan_dummy_shape(plan)).text);
    }
}

/* Ends the line with the flags that give a candidate's noise and dummies, and a mark if its
 * guarantee is of the weaker kind. */
static void print_noise(const dpamp_ranking *ranking, uint64_t rank) {
    const dpamp_strategy *strategy = strategy_at(ranking, rank);
    const char *family = dpamp_strategy_family(strategy);
    printf("  --%s ", family);
    if (dpamp_strategy_bands(strategy) > 0) {
        printf("%" PRIu64, dpamp_strategy_bands(strategy));
    }
    if (dpamp_ranking_decay(ranking, rank) >= 0) {
        printf(" --decay %s", rounded(dpamp_ranking_decay(ranking, rank)).text);
    }
    report described = start_report(true);
    report_strategy(described, dpamp_ranking_plan(ranking, rank));
    const json_object *pairs = json_object_object_get(described.object, family);
    for (size_t k = 0;
         json_object_is_type(pairs, json_type_array) && k < json_object_array_length(pairs); k++) {
        const json_object *pair = json_object_array_get_idx(pairs, k);
        printf("%s%s:%s", k > 0 ? "," : "",
               dpi_exact_numeral(json_object_get_double(json_object_array_get_idx(pair, 0))).text,
               dpi_exact_numeral(json_object_get_double(json_object_array_get_idx(pair, 1))).text);
    }
    json_object_put(described.object);
    print_dummies(dpamp_ranking_plan(ranking, rank));
    dpamp_neighbours neighbours = dpamp_result_neighbours(dpamp_ranking_result(ranking, rank));
    puts(neighbours == DPAMP_NEIGHBOURS_ZERO_OUT ? "  (zero-out)" : "");
}

static void print_heading(const char *title) {
    printf("\n%s\n%4s  %-22s%11s%10s%11s%11s  noise\n", title, "rank", "schedule", "separation",
           "sigma", "rmse ", "unevenness");
}

static void print_candidate(const dpamp_ranking *ranking, uint64_t rank) {
    const dpamp_plan *plan = dpamp_ranking_plan(ranking, rank);
    const dpamp_result *result = dpamp_ranking_result(ranking, rank);
    printf("%4" PRIu64 "  %-22s%11" PRIu64 " %9s %9.4f%c %10.2f", rank + 1,
           dpamp_plan_schedule(plan), dpamp_plan_separation(plan),
           rounded_up(dpamp_result_sigma(result)).text, dpamp_ranking_rmse(ranking, rank),
           dpamp_result_kind(result) == DPAMP_KIND_ESTIMATE ? '*' : ' ',
           dpamp_ranking_unevenness(ranking, rank));
    print_noise(ranking, rank);
}

static void print_trade_offs(const arguments *flags, const dpamp_ranking *ranking) {
    const dpamp_ranking *others = dpamp_ranking_trade_offs(ranking);
    const dpamp_plan *first = dpamp_ranking_plan(others, 0);
    printf("\nWhat other memory and draws would give, as estimates, under %s at separation %" PRIu64
           ":\n%16s%7s%10s%9s  noise\n",
           dpamp_plan_schedule(first), dpamp_plan_separation(first),
           has(flags, FLAG_DIMENSION) ? "noise bytes" : "state bytes", "draws", "rmse", "change");
    for (uint64_t rank = 0; rank < dpamp_ranking_count(others); rank++) {
        const dpamp_strategy *strategy = strategy_at(others, rank);
        double rmse = dpamp_ranking_rmse(others, rank);
        printf("%16" PRIu64 " %6" PRIu64 " %9.4f %+7.1f%%", noise_bytes(flags, strategy),
               dpamp_strategy_draws(strategy), rmse,
               100 * (rmse / dpamp_ranking_rmse(ranking, 0) - 1));
        print_noise(others, rank);
    }
}

/* The number of candidates if none is flat. */
static uint64_t best_flat_rank(const dpamp_ranking *ranking) {
    uint64_t rank = 0;
    while (rank < dpamp_ranking_count(ranking) && dpamp_ranking_unevenness(ranking, rank) > 1) {
        rank++;
    }
    return rank;
}

/* Whether a better candidate has the same schedule, family and bands, and dummies or none. */
static bool is_outdone(const dpamp_ranking *ranking, uint64_t rank) {
    const dpamp_strategy *own = strategy_at(ranking, rank);
    const dpamp_plan *plan = dpamp_ranking_plan(ranking, rank);
    for (uint64_t better = 0; better < rank; better++) {
        const dpamp_strategy *other = strategy_at(ranking, better);
        const dpamp_plan *rival = dpamp_ranking_plan(ranking, better);
        if (strcmp(dpamp_plan_schedule(rival), dpamp_plan_schedule(plan)) == 0 &&
            (dpamp_plan_dummy_mean(rival) > 0) == (dpamp_plan_dummy_mean(plan) > 0) &&
            strcmp(dpamp_strategy_family(other), dpamp_strategy_family(own)) == 0 &&
            dpamp_strategy_bands(other) == dpamp_strategy_bands(own)) {
            return true;
        }
    }
    return false;
}

static void print_tables(const arguments *flags, const dpamp_ranking *ranking) {
    uint64_t flat = best_flat_rank(ranking);
    bool is_uneven = dpamp_ranking_unevenness(ranking, 0) >= VISIBLE_UNEVENNESS;
    if (is_uneven) {
        printf(
            "\nThe winner's batches are uneven: the largest is %.2f times the mean. --flat keeps "
            "to even ones.\n",
            dpamp_ranking_unevenness(ranking, 0));
    }
    if (is_uneven && flat < dpamp_ranking_count(ranking)) {
        print_heading("The best plan with flat batches:");
        print_candidate(ranking, flat);
    }
    if (dpamp_ranking_count(dpamp_ranking_trade_offs(ranking)) > 0) {
        print_trade_offs(flags, ranking);
    }
    print_heading("Candidates (* is an estimate: calibrate it before use):");
    for (uint64_t rank = 0; rank < dpamp_ranking_count(ranking); rank++) {
        if (!is_outdone(ranking, rank)) {
            print_candidate(ranking, rank);
        }
    }
}

void report_ranking(const job *work, const dpamp_ranking *ranking) {
    const report out = work->out;
    const arguments *flags = work->flags;
    report_candidate(out, ranking, 0);
    report_learning_rates(out, work->context, dpamp_ranking_plan(ranking, 0));
    report_size(out, flags, dpamp_ranking_plan(ranking, 0));
    if (!has(flags, FLAG_JSON)) {
        print_tables(flags, ranking);
        return;
    }
    uint64_t flat = best_flat_rank(ranking);
    if (flat < dpamp_ranking_count(ranking)) {
        report_json(out, "best_flat", candidate_to_json(flags, ranking, flat));
    }
    report_list(out, "candidates", flags, ranking);
    report_list(out, "trade_offs", flags, dpamp_ranking_trade_offs(ranking));
}
