/* Shares one Monte Carlo certificate out over the ranks of an MPI job.
 *
 * Usage: mpirun -n RANKS mpi_certify PLAN EPSILON DELTA OUTPUT [SEED]
 *
 * Rank 0 fixes the job, every rank draws an equal range of its samples, and rank 0 merges them and
 * writes the certified plan. A plan without a sigma gets the one that the pilot chooses. */
#include <dpamp/dpamp.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void stop(const char *cause) {
    (void)fprintf(stderr, "mpi_certify: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        stop(dpamp_error_message());
    }
}

static double number(const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end != '\0') {
        stop("EPSILON and DELTA must be numbers");
    }
    return value;
}

static dpamp_tally *create_job(int argc, char **argv) {
    if (argc != 5 && argc != 6) {
        stop("usage: mpi_certify PLAN EPSILON DELTA OUTPUT [SEED]");
    }
    dpamp_plan *plan = NULL;
    dpamp_accountant *accountant = NULL;
    dpamp_tally *job = NULL;
    check(dpamp_plan_load(argv[1], &plan));
    check(dpamp_accountant_create(NULL, &accountant));
    if (argc == 6) {
        if (argv[5][0] == '\0' || argv[5][strspn(argv[5], "0123456789")] != '\0') {
            stop("SEED must be a whole number");
        }
        check(dpamp_accountant_set_seed(accountant, strtoull(argv[5], NULL, 10)));
    }
    check(dpamp_tally_create(accountant, plan, number(argv[2]), number(argv[3]), &job));
    dpamp_accountant_free(accountant);
    dpamp_plan_free(plan);
    return job;
}

static void send_tally(const dpamp_tally *tally, int rank) {
    char *text = NULL;
    check(dpamp_tally_to_json(tally, &text));
    MPI_Send(text, (int)strlen(text), MPI_CHAR, rank, 0, MPI_COMM_WORLD);
    dpamp_buffer_free(text);
}

static dpamp_tally *receive_tally(int rank) {
    MPI_Status message;
    int size = 0;
    MPI_Probe(rank, 0, MPI_COMM_WORLD, &message);
    MPI_Get_count(&message, MPI_CHAR, &size);
    char *text = malloc((size_t)size);
    if (text == NULL) {
        stop("out of memory");
    }
    MPI_Recv(text, size, MPI_CHAR, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    dpamp_tally *tally = NULL;
    check(dpamp_tally_from_json(text, (uint64_t)size, &tally));
    free(text);
    return tally;
}

static void draw_share(dpamp_tally *tally, uint64_t rank, uint64_t ranks) {
    uint64_t samples = dpamp_tally_job_samples(tally);
    uint64_t first = samples * rank / ranks;
    check(dpamp_tally_draw(tally, NULL, first, samples * (rank + 1) / ranks - first));
}

static void lead(int argc, char **argv, int ranks) {
    dpamp_tally *tally = create_job(argc, argv);
    for (int rank = 1; rank < ranks; rank++) {
        send_tally(tally, rank);
    }
    draw_share(tally, 0, (uint64_t)ranks);
    for (int rank = 1; rank < ranks; rank++) {
        dpamp_tally *share = receive_tally(rank);
        check(dpamp_tally_merge(tally, share));
        dpamp_tally_free(share);
    }
    dpamp_plan *certified = NULL;
    dpamp_result *result = NULL;
    check(dpamp_tally_certify(tally, &certified, &result));
    check(dpamp_plan_save(certified, argv[4]));
    printf("certified sigma %g from %" PRIu64 " samples, with failure probability %g\n",
           dpamp_result_sigma(result), dpamp_result_samples(result),
           dpamp_result_failure_probability(result));
    dpamp_result_free(result);
    dpamp_plan_free(certified);
    dpamp_tally_free(tally);
}

int main(int argc, char **argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0) {
        lead(argc, argv, ranks);
    } else {
        dpamp_tally *tally = receive_tally(0);
        draw_share(tally, (uint64_t)rank, (uint64_t)ranks);
        send_tally(tally, 0);
        dpamp_tally_free(tally);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
