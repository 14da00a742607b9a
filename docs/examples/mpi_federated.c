/* Federated logistic regression with no trusted server. Rank 0 is the server, and each other rank
 * is a party, such as a hospital, with its own records. In each step the server sends the weights,
 * each party answers with a masked message, and the server adds those up and descends.
 *
 * Kill any rank at any moment and give the same command again: training goes on to the same model.
 *
 * So that one command runs it, every party reads the same files and uses only its part of them, all
 * keep their state in one folder, and MPI carries the public keys. Real parties each keep their own
 * folder, and exchange the keys by a way that the server cannot change. */
#include "common/logistic.h"
#include "common/planning.h"
#include "common/ranks.h"
#include "common/state.h"
#include "common/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char NAME[] = "mpi_federated";

typedef struct {
    uint8_t *bytes;
    uint64_t size;
} key_list;

/* `path` is NULL for the server, which has no key. */
static key_list exchange_keys(const char *path) {
    const size_t each = DPAMP_PUBLIC_KEY_BYTES;
    uint8_t own[DPAMP_PUBLIC_KEY_BYTES] = {0};
    if (path != NULL) {
        check(dpamp_party_enrol(path, own, sizeof own));
    }
    key_list keys = {allocate((size_t)rank_count(), each), (uint64_t)(rank_count() - 1) * each};
    MPI_Allgather(own, (int)each, MPI_BYTE, keys.bytes, (int)each, MPI_BYTE, MPI_COMM_WORLD);
    memmove(keys.bytes, keys.bytes + each, keys.size);
    return keys;
}

static void share_model(uint64_t *step, float *weights) {
    MPI_Bcast(step, 1, MPI_UINT64_T, ROOT, MPI_COMM_WORLD);
    MPI_Bcast(weights, PARAMETERS, MPI_FLOAT, ROOT, MPI_COMM_WORLD);
}

static void add_message(dpamp_server *server, int rank) {
    MPI_Status envelope;
    int size = 0;
    MPI_Probe(rank, 0, MPI_COMM_WORLD, &envelope);
    MPI_Get_count(&envelope, MPI_BYTE, &size);
    void *message = allocate((size_t)size, 1);
    MPI_Recv(message, size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(dpamp_server_add(server, message, (uint64_t)size));
    free(message);
}

static void serve(const settings *flags, const dpamp_plan *plan) {
    key_list keys = exchange_keys(NULL);
    float weights[PARAMETERS] = {0};
    uint64_t step = load_weights(flags, weights);
    dpamp_server *server = NULL;
    check(dpamp_server_create(NULL, NAME, keys.bytes, keys.size, plan, PARAMETERS, step, &server));
    print_plan(plan, flags);
    for (share_model(&step, weights); step < dpamp_plan_steps(plan); share_model(&step, weights)) {
        for (int rank = 1; rank < rank_count(); rank++) {
            add_message(server, rank);
        }
        float update[PARAMETERS];
        check(dpamp_server_release(server, DPAMP_FLOAT32, update, NULL));
        descend(weights, flags->learning_rate, update);
        /* Before the next step is asked for, since a party keeps only its last message. */
        save_weights(flags->state, ++step, weights);
    }
    print_test_accuracy(flags->data, weights);
    dpamp_server_free(server);
    free(keys.bytes);
}

static dpamp_party *open_party(const settings *flags, const dpamp_plan *plan, const pictures *own) {
    char name[32];
    char path[PATH_MAX];
    (void)snprintf(name, sizeof name, "party-%d", my_rank() - 1);
    join_path(flags->state, name, path);
    key_list keys = exchange_keys(path);
    dpamp_run_options *options = options_for(own);
    if (flags->seeded) {
        dpamp_key *key = make_key(flags, (uint32_t)my_rank());
        check(dpamp_run_options_set_key(options, key));
        dpamp_key_free(key);
    }
    dpamp_party *party = NULL;
    check(dpamp_party_open(path, NAME, keys.bytes, keys.size, plan, own->count, PARAMETERS, options,
                           &party));
    dpamp_run_options_free(options);
    free(keys.bytes);
    return party;
}

static void take_part(const settings *flags, const dpamp_plan *plan) {
    pictures all = load_pictures(flags->data, "train");
    uint64_t count = all.count / (uint64_t)(rank_count() - 1);
    uint64_t first = count * (uint64_t)(my_rank() - 1);
    pictures own = {my_rank() == rank_count() - 1 ? all.count - first : count,
                    all.pixels + first * PIXELS, all.labels + first};
    dpamp_party *party = open_party(flags, plan, &own);
    dpamp_run *run = dpamp_party_run(party);
    float weights[PARAMETERS];
    uint64_t step = 0;
    for (share_model(&step, weights); step < dpamp_plan_steps(plan); share_model(&step, weights)) {
        /* After a crash the server may ask again for a message that is stored already. */
        if (step == dpamp_run_step(run)) {
            accumulate_next_batch(run, weights, &own);
            check(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
        }
        const void *message = NULL;
        uint64_t size = 0;
        check(dpamp_party_message(party, step, &message, &size));
        MPI_Send(message, (int)size, MPI_BYTE, ROOT, 0, MPI_COMM_WORLD);
    }
    dpamp_party_free(party);
    free_pictures(&all);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    settings flags = read_flags(argc, argv, "[--plan FILE] [--state FOLDER]", default_settings());
    if (flags.plan == NULL || flags.state == NULL) {
        fail("give a --plan with one party for each rank but the first, and a folder as --state");
    }
    if (mkdir(flags.state, 0700) != 0 && errno != EEXIST) {
        fail("could not make %s: %s", flags.state, strerror(errno));
    }
    dpamp_plan *plan = choose_plan(&flags);
    (my_rank() == ROOT ? serve : take_part)(&flags, plan);
    dpamp_plan_free(plan);
    MPI_Finalize();
}
