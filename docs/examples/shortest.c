/* The mean of 10,000 numbers, learned by private gradient descent at epsilon 2, delta 1e-5.
 * With the taps, each step takes back part of the noise of one step and six steps before. */
#include <dpamp/dpamp.h>
#include <stdio.h>
#include <stdlib.h>

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    const char *names[] = {"schedule", "records", "batch_size", "epochs", "taps", "separation"};
    const char *values[] = {"minsep-allocation", "10000", "100", "2", "1:0.55,6:0.25", "50"};
    dpamp_builder *builder;
    dpamp_plan *draft, *plan;
    dpamp_run *run;
    check(dpamp_builder_from_settings(NULL, names, values, 6, &builder));
    check(dpamp_builder_build(builder, &draft));
    check(dpamp_calibrate(NULL, draft, 2, 1e-5, &plan, NULL));
    check(dpamp_run_create(plan, 10000, 1, NULL, &run));

    double mean = 0, update;
    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        const int64_t *records;
        uint64_t count;
        check(dpamp_run_next_batch(run, &records, &count));
        for (uint64_t slot = 0; slot < count; slot++) {
            double gradient = mean - (double)(records[slot] % 101) / 100;
            check(dpamp_run_accumulate_double(run, slot, 1, &gradient, 1));
        }
        check(dpamp_run_release_double(run, 0, 1, NULL, &update));
        mean -= 0.05 * update;
    }
    printf("mean %.2f\n", mean);

    dpamp_run_free(run);
    dpamp_plan_free(plan);
    dpamp_plan_free(draft);
    dpamp_builder_free(builder);
}
