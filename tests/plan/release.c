/* A new run is exact unless its plan names the float release, also if the plan is a stored one. */
#include "plan/release.h"
#include "support/test.h"

#include <dpamp/noise.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static dpamp_plan *stored(int version, const char *members) {
    char text[400];
    (void)snprintf(text, sizeof text,
                   "{\"format\": \"dpamp-plan\", \"version\": %d, \"schedule\": \"poisson\", "
                   "\"steps\": 4, \"rate\": 0.5, \"sigma\": 1, \"divisor\": 1%s}",
                   version, members);
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plan));
    return plan;
}

#define FLOAT ", \"release\": \"float\""
#define EXACT ", \"release\": \"exact\""
#define TAPS ", \"strategy\": {\"kind\": \"taps\", \"taps\": [[1, 0.5]]}"

static bool have_one_hash(dpamp_plan *first, dpamp_plan *second) {
    bool is_same = memcmp(first->hash, second->hash, sizeof first->hash) == 0;
    dpamp_plan_free(first);
    dpamp_plan_free(second);
    return is_same;
}

START_TEST(a_stored_plan_keeps_its_hash_and_a_new_one_has_that_of_exact) {
    ck_assert(have_one_hash(stored(1, ""), stored(3, FLOAT)));
    ck_assert(have_one_hash(stored(2, ""), stored(3, FLOAT)));
    ck_assert(have_one_hash(stored(2, EXACT), stored(3, "")));
    ck_assert(have_one_hash(stored(2, TAPS), stored(3, TAPS EXACT)));
    ck_assert(!have_one_hash(stored(3, FLOAT), stored(3, "")));
}
END_TEST

START_TEST(a_stored_plan_stays_exact_and_keeps_its_hash_when_saved_again) {
    dpamp_plan *plan = stored(_i, "");
    dpamp_plan *again = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_plan_to_json(plan, &text));
    ck_assert_ptr_nonnull(strstr(text, "\"version\": 3"));
    ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &again));
    ck_assert_int_eq(dpamp_plan_release(plan), DPAMP_RELEASE_EXACT);
    ck_assert_int_eq(dpamp_plan_release(again), DPAMP_RELEASE_EXACT);
    ck_assert(have_one_hash(plan, again));
    dpamp_buffer_free(text);
}
END_TEST

START_TEST(a_run_goes_on_as_it_began_unless_the_plan_names_another_release) {
    dpamp_plan *begun = stored(2, "");
    dpi_plan_name_stored_release(begun);
    ck_assert_int_eq(dpamp_plan_release(begun), DPAMP_RELEASE_FLOAT);
    const struct {
        dpamp_plan *plan;
        dpamp_status status;
    } cases[] = {{stored(2, ""), DPAMP_OK},
                 {stored(3, ""), DPAMP_OK},
                 {stored(3, FLOAT), DPAMP_OK},
                 {stored(3, EXACT), DPAMP_INVALID},
                 {stored(3, EXACT ", \"hashed_as_float\": true"), DPAMP_INVALID},
                 {stored(3, ", \"clip_norm\": 2"), DPAMP_INVALID}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(dpi_plan_check_continues(cases[i].plan, begun), cases[i].status);
        dpamp_plan_free(cases[i].plan);
    }
    ck_assert(have_one_hash(begun, stored(2, "")));
}
END_TEST

enum {
    SIZE = 4096
};

/* Frees the plan. */
static void release_zeros(dpamp_plan *plan, double *update) {
    static const double zeros[SIZE];
    dpamp_key *key = NULL;
    dpamp_noise *noise = NULL;
    ASSERT_OK(dpamp_key_from_seed(1, &key));
    ASSERT_OK(dpamp_noise_create(NULL, plan, key, 0, SIZE, 0, &noise));
    ASSERT_OK(dpamp_noise_next_step(noise, 0));
    ASSERT_OK(dpamp_noise_release_double(noise, 0, SIZE, zeros, update));
    dpamp_noise_free(noise);
    dpamp_key_free(key);
    dpamp_plan_free(plan);
}

START_TEST(the_noise_of_a_stored_plan_is_on_the_grid_and_has_a_key_of_its_own) {
    static double updates[3][SIZE];
    dpamp_plan *plans[] = {stored(2, ""), stored(2, FLOAT), stored(2, FLOAT)};
    plans[2]->release = DPAMP_RELEASE_EXACT; /* It then draws with the float release's key. */
    double grid = dpamp_plan_grid(plans[0]);
    int on_grid[3] = {0};
    int shared = 0;
    for (int k = 0; k < 3; k++) {
        release_zeros(plans[k], updates[k]);
        for (int i = 0; i < SIZE; i++) {
            on_grid[k] += fmod(2 * updates[k][i], grid) == 0;
            shared += k == 2 && updates[2][i] == updates[0][i];
        }
    }
    ck_assert_int_eq(on_grid[0], SIZE);
    ck_assert_int_lt(on_grid[1], SIZE / 100);
    ck_assert_int_lt(shared, SIZE / 100);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stored_plan_keeps_its_hash_and_a_new_one_has_that_of_exact);
    tcase_add_loop_test(tests, a_stored_plan_stays_exact_and_keeps_its_hash_when_saved_again, 1, 4);
    tcase_add_test(tests, a_run_goes_on_as_it_began_unless_the_plan_names_another_release);
    tcase_add_test(tests, the_noise_of_a_stored_plan_is_on_the_grid_and_has_a_key_of_its_own);
}
