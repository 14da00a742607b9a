/* The library inside a host that has threads, plans its own transforms, and forks. CI also runs
 * this under ThreadSanitizer. */
#include "faults/workload.h"
#include "support/test.h"

#include <fftw3.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    LONGEST_TRANSFORM = 3000
};

typedef struct worker {
    pthread_t thread;
    const shared_handles *shared;
    uint64_t number;
    uint64_t digest;
    bool kept_its_message;
} worker;

static atomic_bool is_over;
static atomic_int host_plans;
static pthread_barrier_t all_have_failed;

/* As a host that knows nothing of us, and so plans from one thread with no lock. */
static void *plan_transforms(void *unused) {
    static fftw_complex values[LONGEST_TRANSFORM];
    while (!is_over) {
        int size = LONGEST_TRANSFORM - host_plans % 1000;
        fftw_destroy_plan(fftw_plan_dft_1d(size, values, values, FFTW_FORWARD, FFTW_ESTIMATE));
        host_plans++;
    }
    return unused;
}

static void *work(void *argument) {
    worker *self = argument;
    self->digest = run_workload(self->shared);
    char words[32];
    (void)snprintf(words, sizeof words, "sigma is -%d,", (int)self->number);
    dpamp_pld *pld = NULL;
    dpamp_status status = dpamp_pld_gaussian(-(double)self->number, &pld);
    pthread_barrier_wait(&all_have_failed);
    self->kept_its_message = status == DPAMP_INVALID && strstr(dpamp_error_message(), words);
    return NULL;
}

static uint64_t digest_on_one_thread(void) {
    shared_handles shared = shared_handles_create(1);
    uint64_t digest = run_workload(&shared);
    shared_handles_free(&shared);
    return digest;
}

/* The host is already planning when the library is first used. */
START_TEST(threads_share_const_handles_while_the_host_plans) {
    pthread_t host;
    ck_assert_int_eq(pthread_create(&host, NULL, plan_transforms, NULL), 0);
    while (host_plans == 0) {
        sched_yield();
    }
    shared_handles shared = shared_handles_create(2);
    worker workers[WORKERS];
    pthread_barrier_init(&all_have_failed, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.shared = &shared, .number = i + 1};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    is_over = true;
    pthread_join(host, NULL);
    shared_handles_free(&shared);
    uint64_t expected = digest_on_one_thread();
    for (int i = 0; i < WORKERS; i++) {
        ck_assert_uint_eq(workers[i].digest, expected);
        ck_assert(workers[i].kept_its_message);
    }
}
END_TEST

START_TEST(a_forked_child_uses_threads_after_its_parent_did) {
    shared_handles shared = shared_handles_create(3);
    uint64_t expected = run_workload(&shared);
    pid_t child = fork();
    if (child == 0) {
        _exit(run_workload(&shared) == expected ? 0 : 1);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    shared_handles_free(&shared);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, threads_share_const_handles_while_the_host_plans);
    tcase_add_test(tests, a_forked_child_uses_threads_after_its_parent_did);
}
