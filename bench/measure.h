/* Clocks and error handling for the benchmark programs. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <dpamp/dpamp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static inline void require(dpamp_status status) {
    if (status != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        exit(EXIT_FAILURE);
    }
}

static inline double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* For work on one thread: other load on the machine disturbs it less than wall time. */
static inline double cpu_seconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline double wall_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static inline double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

#endif
