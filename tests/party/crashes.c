/* A party that is killed, or whose disk fails, at each system call of a step. */
#include "support/parties.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PARAMETERS = 5,
    STEPS = 3,
    KILLED = 9,
    MESSAGE_BYTES = 120 + 4 * PARAMETERS
};

static const char SETTINGS[] = "parties=2 steps=3 schedule=cyclic-poisson bands=2";

#define WRAPS(name)                                                                                \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) faulty_##name __asm__("__wrap_" #name)

WRAPS(write);
WRAPS(fsync);
WRAPS(rename);
WRAPS(flock);

static int calls_left; /* until the fault; 0 for none */
static bool kills;

/* What the processes share. */
static struct outside {
    bool is_renamed; /* and a power cut could undo that */
    bool is_unflushed;
    bool has_sent[2];
    uint8_t sent[2][MESSAGE_BYTES];
} * world;

static bool strikes(void) {
    if (calls_left == 0 || --calls_left > 0) {
        return false;
    }
    if (kills) {
        _exit(KILLED);
    }
    errno = EIO;
    return true;
}

ssize_t faulty_write(int descriptor, const void *bytes, size_t size) {
    world->is_unflushed |= calls_left > 0;
    return strikes() ? -1 : real_write(descriptor, bytes, size);
}

int faulty_fsync(int descriptor) {
    struct stat facts;
    if (strikes() || fstat(descriptor, &facts) != 0) {
        return -1;
    }
    *(S_ISDIR(facts.st_mode) ? &world->is_renamed : &world->is_unflushed) = false;
    return 0;
}

int faulty_rename(const char *from, const char *to) {
    if (calls_left > 0 && world->is_unflushed) {
        abort();
    }
    if (strikes()) {
        return -1;
    }
    world->is_renamed = true;
    return real_rename(from, to);
}

int faulty_flock(int descriptor, int operation) {
    return kills && strikes() ? -1 : real_flock(descriptor, operation);
}

/* Before Check's own first write. */
__attribute__((constructor)) static void share_world(void) {
    world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Check writes its marks to a file, so nothing here asserts while a fault is armed. */
static dpamp_status compute(dpamp_party *party, uint64_t step, double model) {
    dpamp_run *run = dpamp_party_run(party);
    const int64_t *slots = NULL;
    uint64_t count = 0;
    if (step != dpamp_run_step(run)) {
        return DPAMP_OK;
    }
    dpamp_status status = dpamp_run_next_batch(run, &slots, &count);
    for (uint64_t slot = 0; status == DPAMP_OK && slot < count; slot++) {
        const double gradient[PARAMETERS] = {model, 0.1 * (double)slots[slot], 1};
        status = dpamp_run_accumulate_double(run, slot, 1, gradient, PARAMETERS);
    }
    return status == DPAMP_OK ? dpamp_party_release(party, DPAMP_FLOAT64, NULL) : status;
}

static void send_to(int place, const dpamp_party *party, uint64_t step) {
    const void *bytes = NULL;
    uint64_t size = 0;
    if (dpamp_party_message(party, step, &bytes, &size) == DPAMP_OK && size == MESSAGE_BYTES) {
        memcpy(world->sent[place], bytes, size);
        world->has_sent[place] = true;
    }
}

/* A party's whole process, for one request. It is killed at that call, or else just after. */
static pid_t start_party(const consortium *all, int index, uint64_t step, double model, int fault,
                         int place) {
    dpamp_run_options *options = seeded_options((uint64_t)index);
    world->has_sent[place] = false;
    pid_t child = fork();
    if (child == 0) {
        dpamp_party *party = NULL;
        kills = true;
        calls_left = fault;
        world->is_unflushed = false;
        if (dpamp_party_open(all->paths[index], "run", *all->keys, all->keys_size, all->plan,
                             PARTY_RECORDS, PARAMETERS, options, &party) == DPAMP_OK) {
            (void)compute(party, step, model);
            send_to(place, party, step);
        }
        _exit(0);
    }
    dpamp_run_options_free(options);
    return child;
}

static bool was_killed(pid_t child) {
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) == KILLED;
}

static void ask(const consortium *all, int index, uint64_t step, double model, int place) {
    ck_assert(!was_killed(start_party(all, index, step, model, 0, place)));
    ck_assert(world->has_sent[place] && !world->is_renamed);
}

/* In each step the first party is killed at this call, and the server after so many messages.
 * Returns the model. */
static double train(int fault, int server_lasts, int *kills_made) {
    consortium all = enrolled(SETTINGS, PARAMETERS);
    double model = 0.5;
    for (uint64_t step = 0; step < STEPS; step++) {
        double update[PARAMETERS];
        *kills_made += was_killed(start_party(&all, 0, step, model, fault, 0));
        for (int life = 0; life < 2; life++) {
            dpamp_server *server = server_at(&all, step);
            for (int i = 0; i < (life == 0 ? server_lasts : all.count); i++) {
                ask(&all, i, step, model, 0);
                ASSERT_OK(dpamp_server_add(server, world->sent[0], MESSAGE_BYTES));
            }
            bool is_done = dpamp_server_release(server, DPAMP_FLOAT64, update, NULL) == DPAMP_OK;
            ck_assert(is_done == (life == 1 || server_lasts == all.count));
            dpamp_server_free(server);
        }
        model -= 0.1 * (update[0] + update[1]);
    }
    disband(&all);
    return model;
}

START_TEST(killing_a_party_and_the_server_anywhere_leaves_the_same_model) {
    int kills_made = 0;
    const double undisturbed = train(0, 0, &kills_made);
    int fault = 0;
    for (int before = -1; kills_made > before;) {
        before = kills_made;
        fault++;
        ck_assert(train(fault, fault % 3, &kills_made) == undisturbed);
    }
    ck_assert_int_gt(fault, 20);
}
END_TEST

/* The server changes the model with each request, so a message that was made again would differ. */
START_TEST(no_kill_lets_a_step_have_two_messages) {
    int stored_unsent = 0;
    for (int fault = 1, is_done = false; !is_done; fault++) {
        consortium all = enrolled(SETTINGS, PARAMETERS);
        ask(&all, 0, 0, 0, 0);
        is_done = !was_killed(start_party(&all, 0, 1, 0.25, fault, 0));
        stored_unsent += !is_done && dpamp_run_step(dpamp_party_run(reopen(&all, 0))) == 2;
        if (!is_done) {
            ask(&all, 0, 1, 0.5, 0);
        }
        ask(&all, 0, 1, -3, 1);
        ck_assert_mem_eq(world->sent[0], world->sent[1], MESSAGE_BYTES);
        disband(&all);
    }
    ck_assert_int_gt(stored_unsent, 0);
}
END_TEST

START_TEST(two_processes_that_race_give_one_message) {
    consortium all = enrolled("parties=2 steps=40", PARAMETERS);
    for (uint64_t step = 0; step < 40; step++) {
        pid_t racers[] = {start_party(&all, 0, step, 1, 0, 0),
                          start_party(&all, 0, step, -1, 0, 1)};
        ck_assert(!was_killed(racers[0]) && !was_killed(racers[1]));
        message stored = stored_message(reopen(&all, 0), step);
        for (int place = 0; place < 2; place++) {
            ck_assert(!world->has_sent[place] ||
                      memcmp(world->sent[place], stored.bytes, MESSAGE_BYTES) == 0);
        }
        free(stored.bytes);
    }
    disband(&all);
}
END_TEST

START_TEST(a_failed_disk_gives_nothing_out_and_a_retry_stores_the_same_message) {
    int failures = 0;
    for (int fault = 1, is_done = false; !is_done; fault++) {
        consortium all = enrolled(SETTINGS, PARAMETERS);
        dpamp_party *party = reopen(&all, 0);
        calls_left = fault;
        dpamp_status status = compute(party, 0, 1);
        is_done = calls_left > 0;
        calls_left = 0;
        if (status != DPAMP_OK) {
            const void *bytes = NULL;
            failures++;
            ASSERT_FAILS(status, DPAMP_IO_ERROR, "Input/output error");
            ASSERT_FAILS(dpamp_party_message(party, 0, &bytes, &(uint64_t){0}), DPAMP_OUT_OF_ORDER,
                         "not stored");
            ASSERT_OK(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
        }
        ck_assert(!world->is_renamed);
        send_to(0, party, 0);
        ask(&all, 0, 0, -1, 1);
        ck_assert_mem_eq(world->sent[0], world->sent[1], MESSAGE_BYTES);
        disband(&all);
    }
    ck_assert_int_gt(failures, 8);
}
END_TEST

START_TEST(a_step_begun_after_a_failed_store_is_never_released) {
    consortium all = enrolled(SETTINGS, PARAMETERS);
    dpamp_party *party = reopen(&all, 0);
    calls_left = 1;
    dpamp_status status = compute(party, 0, 1);
    ASSERT_FAILS(status, DPAMP_IO_ERROR, "could not write");
    ASSERT_FAILS(compute(party, 1, 1), DPAMP_OUT_OF_ORDER, "open the party again");
    ck_assert_uint_eq(dpamp_run_step(dpamp_party_run(reopen(&all, 0))), 0);
    disband(&all);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, killing_a_party_and_the_server_anywhere_leaves_the_same_model);
    tcase_add_test(tests, no_kill_lets_a_step_have_two_messages);
    tcase_add_test(tests, two_processes_that_race_give_one_message);
    tcase_add_test(tests, a_failed_disk_gives_nothing_out_and_a_retry_stores_the_same_message);
    tcase_add_test(tests, a_step_begun_after_a_failed_store_is_never_released);
}
