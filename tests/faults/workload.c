#include "faults/workload.h"

#include "faults/digest.h"
#include "support/runs.h"
#include "support/sampled_plan.h"

#include <string.h>

enum {
    RECORDS = 8,
    PARAMETERS = 70000 /* enough for the noise to use several threads */
};

static const double DELTA = 1e-3;

shared_handles shared_handles_create(uint64_t threads) {
    shared_handles shared = {
        .poisson = sampled_plan((sampled_settings){"poisson", 200, 2.5, .sigma = 0.75}),
        .banded =
            sampled_plan((sampled_settings){"minsep-poisson", 24, 2.5, .bands = 3,
                                            .records = RECORDS, .dummies = 12.5, .sigma = 2.5}),
        .options = seeded_options(1)};
    ASSERT_OK(dpamp_context_create(&shared.context));
    ASSERT_OK(dpamp_context_set_threads(shared.context, threads));
    ASSERT_OK(dpamp_run_options_set_context(shared.options, shared.context));
    ASSERT_OK(dpamp_accountant_create(shared.context, &shared.accountant));
    ASSERT_OK(dpamp_accountant_set_seed(shared.accountant, 1));
    ASSERT_OK(dpamp_accountant_set_max_samples(shared.accountant, 30000));
    ASSERT_OK(dpamp_pld_laplace(1.5, &shared.pld));
    return shared;
}

void shared_handles_free(shared_handles *shared) {
    dpamp_context_free(shared->context);
    dpamp_accountant_free(shared->accountant);
    dpamp_plan_free(shared->poisson);
    dpamp_plan_free(shared->banded);
    dpamp_pld_free(shared->pld);
    dpamp_run_options_free(shared->options);
}

static void calibrate_and_reload(const shared_handles *shared, const dpamp_plan *plan,
                                 uint64_t *digest) {
    dpamp_plan *plans[2] = {NULL, NULL};
    dpamp_result *result = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_calibrate(shared->accountant, plan, 3.5, DELTA, &plans[0], &result));
    ASSERT_OK(dpamp_plan_to_json(plans[0], &text));
    ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plans[1]));
    digest_result(digest, result);
    digest_plan(digest, plans[1]);
    dpamp_buffer_free(text);
    dpamp_result_free(result);
    dpamp_plan_free(plans[0]);
    dpamp_plan_free(plans[1]);
}

static void compose(const shared_handles *shared, uint64_t *digest) {
    dpamp_pld *repeated = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_pld_repeat(shared->pld, 50, &repeated));
    ASSERT_OK(dpamp_pld_epsilon(shared->accountant, repeated, DELTA, &result));
    digest_result(digest, result);
    dpamp_result_free(result);
    dpamp_pld_free(repeated);
}

static void draw_a_tally(const shared_handles *shared, uint64_t *digest) {
    dpamp_tally *tallies[2] = {NULL, NULL};
    char *text = NULL;
    ASSERT_OK(dpamp_tally_create(shared->accountant, shared->banded, 2.5, 0.05, &tallies[0]));
    ASSERT_OK(dpamp_tally_to_json(tallies[0], &text));
    ASSERT_OK(dpamp_tally_from_json(text, strlen(text), &tallies[1]));
    ASSERT_OK(
        dpamp_tally_draw(tallies[1], shared->context, 0, dpamp_tally_job_samples(tallies[1])));
    digest_tally(digest, tallies[1]);
    dpamp_buffer_free(text);
    dpamp_tally_free(tallies[0]);
    dpamp_tally_free(tallies[1]);
}

static void optimize_a_strategy(const shared_handles *shared, uint64_t *digest) {
    dpamp_strategy *strategy = NULL;
    double column[4];
    ASSERT_OK(dpamp_strategy_optimize(shared->context, 100, COUNT_OF(column), &strategy));
    ASSERT_OK(dpamp_strategy_column(strategy, 0, column, COUNT_OF(column)));
    digest_bytes(digest, column, sizeof column);
    dpamp_strategy_free(strategy);
}

static void train_and_resume(const shared_handles *shared, uint64_t *digest) {
    dpamp_run *run = NULL;
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_run_create(shared->banded, RECORDS, PARAMETERS, shared->options, &run));
    uint64_t steps[2] = {digest_steps(run, PARAMETERS, 1)};
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_run_free(run);
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 3, shared->banded, RECORDS, PARAMETERS,
                                      shared->options, &run));
    steps[1] = digest_steps(run, PARAMETERS, 4);
    ASSERT_OK(dpamp_run_ledger(run, &ledger));
    digest_bytes(digest, steps, sizeof steps);
    digest_ledger(digest, ledger);
    dpamp_accountant_free(ledger);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_free(run);
}

uint64_t run_workload(const shared_handles *shared) {
    uint64_t digest = 0;
    compose(shared, &digest);
    calibrate_and_reload(shared, shared->poisson, &digest);
    calibrate_and_reload(shared, shared->banded, &digest);
    draw_a_tally(shared, &digest);
    optimize_a_strategy(shared, &digest);
    train_and_resume(shared, &digest);
    return digest;
}
