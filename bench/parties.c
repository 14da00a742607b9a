/* Usage: parties message PARAMETERS PARTIES HONEST independent|taps
 *        parties server PARAMETERS PARTIES
 *        parties train PLAN LEARNING_RATE
 * The parties' files go in a new folder under the present one. */
#include "common/flags.h"
#include "common/mlp.h"
#include "measure.h"

#include <cblas.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PARTIES = 100,
    RECORDS = 10,
    STEPS = 34,
    TIMED_STEPS = 4 /* the last, in which every tap reaches back */
};

static char folder[] = "parties-XXXXXX";
static uint8_t keys[MOST_PARTIES][DPAMP_PUBLIC_KEY_BYTES];
static uint64_t parties;

static const char *path_of(const char *kind, uint64_t party) {
    static char path[64];
    (void)snprintf(path, sizeof path, "%s/%s-%d", folder, kind, (int)party);
    return path;
}

static void enrol(const char *count) {
    parties = strtoull(count, NULL, 10);
    if (parties > MOST_PARTIES || mkdtemp(folder) == NULL) {
        exit(EXIT_FAILURE);
    }
    for (uint64_t i = 0; i < parties; i++) {
        require(dpamp_party_enrol(path_of("party", i), keys[i], sizeof *keys));
    }
}

static void remove_files(void) {
    for (uint64_t i = 0; i < parties; i++) {
        unlink(path_of("party", i));
        unlink(path_of("message", i));
    }
    rmdir(folder);
}

/* Without parties if `count` is NULL. */
static dpamp_plan *make_plan(const char *count, const char *honest, bool has_taps) {
    const char *names[] = {"schedule", "steps",   "participations", "records",       "sigma",
                           "taps",     "dummies", "parties",        "honest_parties"};
    const char *values[] = {"fixed", "34",  "1",   "1000", "1", "1:0.57,6:0.21,30:0.09",
                            "1",     count, honest};
    if (!has_taps) {
        names[5] = "bands";
        values[5] = "1";
    }
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    require(dpamp_builder_from_settings(NULL, names, values, count != NULL ? 9 : 7, &builder));
    require(dpamp_builder_build(builder, &plan));
    dpamp_builder_free(builder);
    return plan;
}

static dpamp_party *open_party(uint64_t index, const dpamp_plan *plan, uint64_t records,
                               const uint64_t *sizes, int tensors) {
    dpamp_run_options *options = NULL;
    dpamp_party *party = NULL;
    uint64_t parameters = 0;
    require(dpamp_run_options_create(&options));
    require(dpamp_run_options_trust_data_order(options));
    for (int i = 0; i < tensors; i++) {
        require(dpamp_run_options_add_tensor(options, sizes[i], 0));
        parameters += sizes[i];
    }
    require(dpamp_party_open(path_of("party", index), "bench", *keys, parties * sizeof *keys, plan,
                             records, parameters, options, &party));
    dpamp_run_options_free(options);
    return party;
}

static dpamp_server *start_server(const dpamp_plan *plan, uint64_t parameters) {
    dpamp_server *server = NULL;
    require(dpamp_server_create(NULL, "bench", *keys, parties * sizeof *keys, plan, parameters, 0,
                                &server));
    return server;
}

/* Leaves the run ready to release a sum of zeros, which it reads like any other. */
static void begin_step(dpamp_run *run) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    dpamp_gradients *zeros = NULL;
    require(dpamp_run_next_batch(run, &slots, &count));
    require(dpamp_gradients_create(run, &zeros));
    require(dpamp_gradients_set_zero(zeros, 0));
    require(dpamp_run_accumulate(run, 0, count, zeros));
    require(dpamp_run_whole_sum(run, &(void *){NULL}));
    dpamp_gradients_free(zeros);
}

/* What it costs any program to put so many bytes on the disk. */
static double store_seconds(const void *bytes, uint64_t size) {
    double start = cpu_seconds();
    unlink(path_of("message", 0));
    FILE *file = fopen(path_of("message", 0), "wb");
    if (file == NULL || fwrite(bytes, 1, size, file) != size || fflush(file) != 0 ||
        fsync(fileno(file)) != 0 || fclose(file) != 0) {
        exit(EXIT_FAILURE);
    }
    return cpu_seconds() - start;
}

static void time_message(uint64_t parameters, char **words) {
    const bool has_taps = strcmp(words[2], "taps") == 0;
    dpamp_plan *plans[] = {make_plan(NULL, NULL, has_taps),
                           make_plan(words[0], words[1], has_taps)};
    dpamp_run *plain = NULL;
    require(dpamp_run_create(plans[0], RECORDS, parameters, NULL, &plain));
    dpamp_party *party = open_party(0, plans[1], RECORDS, &parameters, 1);
    float *update = touched(parameters * sizeof *update);
    double least[3] = {INFINITY, INFINITY, INFINITY};
    uint64_t size = 0;
    const uint64_t steps = has_taps ? STEPS : TIMED_STEPS;
    for (uint64_t step = 0; step < steps; step++) {
        begin_step(plain);
        begin_step(dpamp_party_run(party));
        const void *message = NULL;
        double start = cpu_seconds();
        require(dpamp_run_release_float(plain, 0, parameters, NULL, update));
        double middle = cpu_seconds();
        require(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
        require(dpamp_party_message(party, step, &message, &size));
        if (step + TIMED_STEPS >= steps) {
            least[0] = fmin(least[0], middle - start);
            least[1] = fmin(least[1], cpu_seconds() - middle);
            least[2] = fmin(least[2], store_seconds(message, size));
        }
    }
    printf("{\"plain\": %g, \"message\": %g, \"storing\": %g, \"bytes\": %.0f}\n", least[0],
           least[1], least[2], (double)size);
    free(update);
    dpamp_party_free(party);
    dpamp_run_free(plain);
    dpamp_plan_free(plans[0]);
    dpamp_plan_free(plans[1]);
}

/* In another process, whose memory does not count as the server's. */
static void make_messages(const dpamp_plan *plan, uint64_t parameters) {
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    for (uint64_t i = parties; i-- > 0;) {
        dpamp_party *party = open_party(i, plan, RECORDS, &parameters, 1);
        const void *message = NULL;
        uint64_t size = 0;
        begin_step(dpamp_party_run(party));
        require(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
        require(dpamp_party_message(party, 0, &message, &size));
        store_seconds(message, size);
        char stored[64];
        (void)snprintf(stored, sizeof stored, "%s", path_of("message", 0));
        (void)rename(stored, path_of("message", i));
        dpamp_party_free(party);
    }
    _exit(EXIT_SUCCESS);
}

static void time_server(uint64_t parameters, const char *count) {
    dpamp_plan *plan = make_plan(count, count, false);
    make_messages(plan, parameters);
    const uint64_t room = parameters * sizeof(float) + 1024;
    void *buffer = touched(room);
    dpamp_server *server = start_server(plan, parameters);
    double seconds = 0;
    for (uint64_t i = 0; i < parties; i++) {
        FILE *file = fopen(path_of("message", i), "rb");
        if (file == NULL) {
            exit(EXIT_FAILURE);
        }
        uint64_t size = fread(buffer, 1, room, file);
        (void)fclose(file);
        seconds -= cpu_seconds();
        require(dpamp_server_add(server, buffer, size));
        seconds += cpu_seconds();
    }
    seconds -= cpu_seconds();
    require(dpamp_server_release(server, DPAMP_FLOAT32, buffer, NULL));
    printf("{\"seconds\": %g, \"megabytes\": %g}\n", seconds + cpu_seconds(), peak_megabytes());
    free(buffer);
    dpamp_server_free(server);
    dpamp_plan_free(plan);
}

static void take_step(dpamp_party *party, const pictures *own, const float *weights,
                      dpamp_server *server) {
    static mlp_pass pass;
    dpamp_run *run = dpamp_party_run(party);
    const int64_t *slots = NULL;
    uint64_t count = 0;
    dpamp_gradients *gradients = NULL;
    require(dpamp_gradients_create(run, &gradients));
    require(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t first = 0; first < count; first += MICRO_BATCH) {
        int some = count - first < MICRO_BATCH ? (int)(count - first) : MICRO_BATCH;
        backpropagate(weights, own, slots + first, some, &pass);
        accumulate_pass(run, gradients, first, some, &pass);
    }
    dpamp_gradients_free(gradients);
    const void *message = NULL;
    uint64_t size = 0;
    require(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
    require(dpamp_party_message(party, dpamp_run_step(run) - 1, &message, &size));
    require(dpamp_server_add(server, message, size));
}

/* The examples' network over three parties. The learning rate falls linearly to zero. */
static void train(const char *path, double learning_rate) {
    static float weights[MLP_PARAMETERS];
    static float update[MLP_PARAMETERS];
    const uint64_t sizes[] = {LAST_WEIGHTS_AT, LAST_BIASES_AT - LAST_WEIGHTS_AT, CLASSES};
    pictures all = load_pictures(default_settings().data, "train");
    pictures test = load_pictures(default_settings().data, "t10k");
    dpamp_plan *plan = NULL;
    require(dpamp_plan_load(path, &plan));
    const uint64_t each = all.count / 3;
    dpamp_party *members[3];
    for (uint64_t i = 0; i < 3; i++) {
        members[i] = open_party(i, plan, each, sizes, TENSORS);
    }
    dpamp_server *server = start_server(plan, MLP_PARAMETERS);
    initialise_mlp(weights);
    const uint64_t steps = dpamp_plan_steps(plan);
    for (uint64_t step = 0; step < steps; step++) {
        for (uint64_t i = 0; i < 3; i++) {
            const pictures own = {each, all.pixels + i * each * PIXELS, all.labels + i * each};
            take_step(members[i], &own, weights, server);
        }
        require(dpamp_server_release(server, DPAMP_FLOAT32, update, NULL));
        double rate = learning_rate * (1 - (double)step / (double)steps);
        cblas_saxpy(MLP_PARAMETERS, (float)-rate, update, 1, weights, 1);
    }
    printf("{\"accuracy\": %.2f}\n", accuracy(&test, score_mlp, weights));
    for (int i = 0; i < 3; i++) {
        dpamp_party_free(members[i]);
    }
    dpamp_server_free(server);
    dpamp_plan_free(plan);
    free_pictures(&test);
    free_pictures(&all);
}

int main(int argc, char **argv) {
    if (argc == 6 && strcmp(argv[1], "message") == 0) {
        enrol(argv[3]);
        time_message(strtoull(argv[2], NULL, 10), argv + 3);
    } else if (argc == 4 && strcmp(argv[1], "server") == 0) {
        enrol(argv[3]);
        time_server(strtoull(argv[2], NULL, 10), argv[3]);
    } else if (argc == 4 && strcmp(argv[1], "train") == 0) {
        enrol("3");
        train(argv[2], strtod(argv[3], NULL));
    } else {
        (void)fprintf(stderr, "the first comment of parties.c has the usage\n");
        return EXIT_FAILURE;
    }
    remove_files();
}
