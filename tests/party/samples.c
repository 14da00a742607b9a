/* Version 1 of the message and of a party's file. */
#include "base/memory.h"
#include "io/file.h"
#include "party/sample.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *sample(const char *kind, int party, uint64_t *size) {
    char path[512];
    char *bytes = NULL;
    (void)snprintf(path, sizeof path, TESTS_FOLDER "/samples/%s-1-%s.bin", kind,
                   party == 0 ? "first" : "second");
    ASSERT_OK(dpi_file_read_all(path, 1 << 20, &bytes, size));
    return bytes;
}

static dpamp_plan *sample_plan(void) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(dpamp_plan_load(TESTS_FOLDER "/" SAMPLE_PLAN, &plan));
    return plan;
}

/* The sums were 2, -4, 0, 1 and 1, and the divisor is 10. */
START_TEST(the_stored_messages_give_their_update) {
    const double expected[SAMPLE_PARAMETERS] = {0.2021117305734895, -0.40167812497468214,
                                                0.0008687651402959346, 0.1002269728625083,
                                                0.10048154481888803};
    dpamp_plan *plan = sample_plan();
    dpamp_server *server = NULL;
    ASSERT_OK(dpamp_server_create(NULL, SAMPLE_NAME, *SAMPLE_KEYS, sizeof SAMPLE_KEYS, plan,
                                  SAMPLE_PARAMETERS, 1, &server));
    for (int party = 0; party < 2; party++) {
        uint64_t size = 0;
        char *bytes = sample("message", party, &size);
        ASSERT_OK(dpamp_server_add(server, bytes, size));
        dpi_free(bytes);
    }
    double update[SAMPLE_PARAMETERS];
    double loss = 0;
    ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, update, &loss));
    for (int i = 0; i < SAMPLE_PARAMETERS; i++) {
        ck_assert_double_eq_tol(update[i], expected[i], 1e-15);
    }
    ck_assert_double_eq_tol(loss, 1.3230972290039062, 1e-15);
    dpamp_server_free(server);
    dpamp_plan_free(plan);
}
END_TEST

static void make_next_message(dpamp_party *party, int index) {
    dpamp_run *run = dpamp_party_run(party);
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    const double zeros[SAMPLE_PARAMETERS] = {0};
    for (uint64_t slot = 0; slot < count; slot++) {
        ASSERT_OK(dpamp_run_accumulate_double(run, slot, 1, zeros, SAMPLE_PARAMETERS));
        ASSERT_OK(dpamp_run_accumulate_losses(run, slot, 1, &(double){1}));
    }
    ASSERT_OK(dpamp_party_release(party, DPAMP_FLOAT64, (const double[]){1, -2, 0, 0.5, index}));
}

START_TEST(a_stored_party_goes_on_to_make_the_stored_message) {
    char path[] = "party-XXXXXX";
    uint64_t size = 0;
    char *bytes = sample("party", _i, &size);
    int descriptor = mkstemp(path);
    ck_assert(write(descriptor, bytes, size) == (ssize_t)size && close(descriptor) == 0);
    dpi_free(bytes);

    dpamp_plan *plan = sample_plan();
    dpamp_run_options *options = NULL;
    dpamp_party *party = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_set_data_fingerprint(options, SAMPLE_FINGERPRINT,
                                                     strlen(SAMPLE_FINGERPRINT)));
    ASSERT_OK(dpamp_party_open(path, SAMPLE_NAME, *SAMPLE_KEYS, sizeof SAMPLE_KEYS, plan,
                               SAMPLE_RECORDS, SAMPLE_PARAMETERS, options, &party));
    make_next_message(party, _i);
    const void *made = NULL;
    uint64_t made_size = 0;
    ASSERT_OK(dpamp_party_message(party, 1, &made, &made_size));
    bytes = sample("message", _i, &size);
    ck_assert(made_size == size && memcmp(made, bytes, size) == 0);
    dpi_free(bytes);
    dpamp_party_free(party);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
    unlink(path);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_stored_messages_give_their_update);
    tcase_add_loop_test(tests, a_stored_party_goes_on_to_make_the_stored_message, 0, 2);
}
