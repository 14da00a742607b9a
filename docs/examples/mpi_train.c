/* fashion_train on several ranks. Each takes a range of the records and a slice of the noise, and
 * batches and noise are the same for any number of ranks, also across a restart.
 *
 * The ranks share the key and see sums without noise, so they and the network between them must be
 * trusted. mpi_federated.c is for parties that do not trust each other. */
#include "common/logistic.h"
#include "common/planning.h"
#include "common/ranks.h"
#include "common/state.h"
#include "common/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void share_key(const settings *flags, dpamp_run_options *options) {
    uint8_t bytes[DPAMP_KEY_BYTES];
    dpamp_key *key = NULL;
    if (my_rank() == ROOT) {
        key = make_key(flags, 0);
        check(dpamp_key_export(key, bytes, sizeof bytes));
    }
    MPI_Bcast(bytes, sizeof bytes, MPI_BYTE, ROOT, MPI_COMM_WORLD);
    if (my_rank() != ROOT) {
        check(dpamp_key_import(bytes, sizeof bytes, &key));
    }
    explicit_bzero(bytes, sizeof bytes);
    check(dpamp_run_options_set_key(options, key));
    dpamp_key_free(key);
}

/* The root's checkpoint resumes every rank, so all must be able to read the state's folder. */
static dpamp_run *open_run(const settings *flags, const dpamp_plan *plan, const pictures *data,
                           range slice, float *weights) {
    uint64_t step = my_rank() == ROOT ? load_weights(flags, weights) : 0;
    MPI_Bcast(&step, 1, MPI_UINT64_T, ROOT, MPI_COMM_WORLD);
    MPI_Bcast(weights, PARAMETERS, MPI_FLOAT, ROOT, MPI_COMM_WORLD);

    range mine = divide_among_ranks(data->count, flags->share);
    dpamp_run_options *options = options_for(data);
    dpamp_run *run = NULL;
    check(dpamp_run_options_set_record_range(options, mine.first, mine.count));
    check(dpamp_run_options_set_slice(options, slice.first, slice.count));
    if (step > 0) {
        run = resume_run(flags, step, plan, data->count, options);
    } else {
        share_key(flags, options);
        check(dpamp_run_create(plan, data->count, PARAMETERS, options, &run));
    }
    dpamp_run_options_free(options);
    return run;
}

static void release_together(dpamp_run *run, range slice, float *update) {
    const double *mine = NULL;
    double sums[PARAMETERS];
    check(dpamp_run_clipped_sum(run, &mine));
    MPI_Allreduce(mine, sums, PARAMETERS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    /* Each rank leaves the others' slices at zero, so adding up gathers them exactly. */
    memset(update, 0, PARAMETERS * sizeof *update);
    check(dpamp_run_release_float(run, slice.first, slice.count, sums + slice.first,
                                  update + slice.first));
    MPI_Allreduce(MPI_IN_PLACE, update, PARAMETERS, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    settings flags = read_flags(
        argc, argv, "[--max-batch B] [--plan FILE] [--state FOLDER] [--save-every N] [--share S]",
        default_settings());
    dpamp_plan *plan = choose_plan(&flags);
    compare_plans(plan);
    pictures data = load_pictures(flags.data, "train");
    float weights[PARAMETERS] = {0};
    range slice = divide_among_ranks(PARAMETERS, flags.share);
    dpamp_run *run = open_run(&flags, plan, &data, slice, weights);
    if (my_rank() == ROOT) {
        printf("starting at step %" PRIu64 " on %d ranks\n", dpamp_run_step(run), rank_count());
        print_plan(plan, &flags);
        save_if_due(&flags, run, weights);
    }

    while (dpamp_run_step(run) < dpamp_plan_steps(plan)) {
        float update[PARAMETERS];
        accumulate_next_batch(run, weights, &data);
        release_together(run, slice, update);
        descend(weights, flags.learning_rate, update);
        if (my_rank() == ROOT) {
            save_if_due(&flags, run, weights);
        }
    }
    if (my_rank() == ROOT) {
        print_test_accuracy(flags.data, weights);
    }

    dpamp_run_free(run);
    free_pictures(&data);
    dpamp_plan_free(plan);
    MPI_Finalize();
}
