/* Queries as plain numbers, and closed forms to hold them against. */
#ifndef TESTS_SUPPORT_GUARANTEES_H
#define TESTS_SUPPORT_GUARANTEES_H

#include "support/test.h"

#include <math.h>

/* Each fails the test if the answer is marked loose. */
double epsilon_of(const dpamp_accountant *accountant, const dpamp_plan *plan, double delta);
double delta_of(const dpamp_accountant *accountant, const dpamp_plan *plan, double epsilon);

/* A sigma of 0 is left unset. */
dpamp_builder *rate_builder(const char *schedule, uint64_t steps, double rate, double sigma);
dpamp_plan *rate_plan(const char *schedule, uint64_t steps, double rate, double sigma);

dpamp_accountant *accountant_with(dpamp_method method, double accuracy);

long double normal_tail(long double z);

/* Of N(shift, 1) against N(0, 1). */
double gaussian_delta(double shift, double epsilon);
double gaussian_epsilon(double shift, double delta);

/* A seeded generator that shares nothing with the library's. */
double next_uniform(uint64_t *state);
double next_log_uniform(uint64_t *state, double low, double high);

/* Soundness and tightness, at the default accuracy. */
#define ASSERT_BOUNDS(value, truth)                                                                \
    do {                                                                                           \
        ASSERT_BETWEEN(value, truth, INFINITY);                                                    \
        ASSERT_BETWEEN(value, 0, (truth)*1.001);                                                   \
    } while (0)

#endif
