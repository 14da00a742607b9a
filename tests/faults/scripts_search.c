#include "faults/scripts.h"

static void search_within_limits(scene *s) {
    use_plan(s, (sampled_settings){"poisson", 16, .participations = 2});
    CALL(dpamp_accountant_create, s->context, NEED(&s->accountant));
    CALL(dpamp_accountant_set_seed, NEED(s->accountant), 1);
    CALL(dpamp_accountant_set_max_samples, NEED(s->accountant), 1000);
    CALL(dpamp_search_create, NEED(s->plan), NEED(&s->search));
    CALL(dpamp_search_set_schedule, NEED(s->search), "minsep-allocation-wrap");
    CALL(dpamp_search_set_separation, NEED(s->search), 4);
    CALL(dpamp_search_set_flat, NEED(s->search), true);
    CALL(dpamp_search_set_workload, NEED(s->search), 0.5, "linear");
    CALL(dpamp_search_set_state_bytes, NEED(s->search), 0);
    for (uint64_t draws = 1; draws <= 2; draws++) {
        CALL(dpamp_search_set_max_draws, NEED(s->search), draws);
        CALL(dpamp_optimize, s->accountant, NEED(s->search), 2, 1e-3, NEED(&s->ranking));
        CALL(dpamp_plan_learning_rate_factors, s->context, NEED(dpamp_ranking_plan(s->ranking, 0)),
             &s->out.numbers[0], &s->out.numbers[1]);
        DROP(ranking, s->ranking);
    }
}

static void search_by_name(scene *s) {
    static const char *const names[] = {"records", "max_batch", "steps", "schedule", "rate"};
    static const char *const values[] = {"40", "12", "2", "poisson", "1/4"};
    CALL(dpamp_accountant_set_accuracy, NEED(s->accountant), 0.1);
    CALL(dpamp_pad_from_settings, s->accountant, NEED(names), NEED(values), 3, 2, 1e-3,
         NEED(&s->padding));
    DROP(search, s->search);
    CALL(dpamp_search_from_settings, NEED(names), NEED(values), 5, NEED(&s->search));
    CALL(dpamp_search_set_bands, NEED(s->search), 1, 1);
    CALL(dpamp_optimize, s->accountant, NEED(s->search), 2, 1e-3, NEED(&s->ranking));
}

void search_for_noise(scene *s) {
    CALL(dpamp_strategy_lambda_cgd, 0.9, NEED(&s->strategy));
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_bisr, 4, NEED(&s->strategy));
    CALL(dpamp_strategy_workload_error, NEED(s->strategy), 50, 0.9, "cosine", &s->out.numbers[0],
         &s->out.numbers[1]);
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_optimize_blt, s->context, 16, 2, 1, NEED(&s->strategy));
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_from_decay, 0.1, 3, NEED(&s->strategy));
    CALL(dpamp_strategy_workload_error, NEED(s->strategy), 50, 0.9, "linear", &s->out.numbers[0],
         &s->out.numbers[1]);
    search_within_limits(s);
    search_by_name(s);
}
