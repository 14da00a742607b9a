/* Private logistic regression on Fashion-MNIST. The loop is the same for every plan: the run does
 * the sampling, the padding and the banded noise that the plan asks for. */
#include "common/logistic.h"
#include "common/planning.h"
#include "common/state.h"
#include "common/support.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv) {
    settings flags =
        read_flags(argc, argv, "[--max-batch B] [--plan FILE] [--state FOLDER] [--save-every N]",
                   default_settings());
    dpamp_plan *plan = choose_plan(&flags);
    pictures data = load_pictures(flags.data, "train");
    float weights[PARAMETERS] = {0};
    uint64_t step = load_weights(&flags, weights);
    dpamp_run_options *options = options_for(&data);
    dpamp_run *run = step > 0 ? resume_run(&flags, step, plan, data.count, options)
                              : start_run(&flags, plan, &data, PARAMETERS);
    dpamp_run_options_free(options);
    printf("starting at step %" PRIu64 "\n", step);
    print_plan(plan, &flags);

    save_if_due(&flags, run, weights);
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        float update[PARAMETERS];
        accumulate_next_batch(run, weights, &data);
        check(dpamp_run_release_float(run, 0, PARAMETERS, NULL, update));
        descend(weights, flags.learning_rate, update);
        save_if_due(&flags, run, weights);
    }
    print_test_accuracy(flags.data, weights);

    dpamp_run_free(run);
    free_pictures(&data);
    dpamp_plan_free(plan);
}
