/* What this process has used so far. Check gives each test a process of its own. */
#ifndef TESTS_FAULTS_USAGE_H
#define TESTS_FAULTS_USAGE_H

#include <sys/resource.h>
#include <time.h>

typedef struct usage {
    double seconds; /* of processor time */
    double peak_megabytes;
} usage;

static inline usage usage_now(void) {
    struct rusage self;
    getrusage(RUSAGE_SELF, &self);
    return (usage){(double)clock() / CLOCKS_PER_SEC, (double)self.ru_maxrss * 1024 / 1e6};
}

#endif
