#include "base/memory.h"
#include "io/file.h"
#include "party/message.h"
#include "party/party_file.h"
#include "support/parties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PARAMETERS = 6
};

static const struct {
    const char *members;
    dpamp_status status;
    const char *words;
} PLANS[] = {
    {"\"parties\": 3", DPAMP_INVALID, "needs honest_parties from 1 to 3"},
    {"\"parties\": 3, \"honest_parties\": 4", DPAMP_INVALID, "from 1 to 3"},
    {"\"parties\": 1, \"honest_parties\": 1", DPAMP_INVALID, "parties"},
    {"\"parties\": 10001, \"honest_parties\": 1", DPAMP_OVER_LIMIT, "parties"},
    {"\"parties\": 3, \"honest_parties\": 2, \"release\": \"float\"", DPAMP_UNSUPPORTED, "float"},
    {"\"parties\": 3, \"honest_parties\": 2, \"max_batch\": 9", DPAMP_UNSUPPORTED, "observable"},
    {"\"parties\": 3, \"honest_parties\": 2, \"clipping\": {\"quantile\": 0.5, \"rate\": 0.2, "
     "\"vote_share\": 0.01}",
     DPAMP_UNSUPPORTED, "clip_quantile"},
    {"\"parties\": 3, \"honest_parties\": 2, \"divisor\": \"padded-count\"", DPAMP_UNSUPPORTED,
     "do not send their counts"},
};

static dpamp_status read_plan(const char *members, dpamp_plan **plan) {
    char text[400];
    int size = snprintf(text, sizeof text,
                        "{\"format\": \"dpamp-plan\", \"version\": 3, \"schedule\": \"poisson\", "
                        "\"steps\": 9, \"rate\": 0.1, \"records\": 30, \"sigma\": 5, %s}",
                        members);
    return dpamp_plan_from_json(text, (uint64_t)size, plan);
}

START_TEST(a_plan_that_is_not_proven_is_refused) {
    dpamp_plan *plan = NULL;
    ASSERT_FAILS(read_plan(PLANS[_i].members, &plan), PLANS[_i].status, PLANS[_i].words);
}
END_TEST

START_TEST(a_partys_count_is_accounted_as_seen_and_it_draws_all_the_dummies) {
    dpamp_plan *plan = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(read_plan("\"parties\": 3, \"honest_parties\": 2", &plan));
    ASSERT_OK(dpamp_epsilon(NULL, plan, 1e-5, &result));
    ck_assert(dpamp_result_epsilon(result) > 1e300);
    dpamp_result_free(result);
    dpamp_plan_free(plan);

    consortium all = enrolled("dummies=1000 dummy_law=poisson", PARAMETERS);
    const int64_t *slots = NULL;
    ASSERT_BETWEEN(accumulate_step(dpamp_party_run(reopen(&all, 0)), PARAMETERS, &slots), 880,
                   1130);
    disband(&all);
}
END_TEST

START_TEST(a_party_has_no_other_way_to_release_or_resume) {
    consortium all = enrolled("loss_bound=1", PARAMETERS);
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(all.plan, 9, 1, NULL, &run), DPAMP_UNSUPPORTED, "as a party");
    run = dpamp_party_run(reopen(&all, 0));
    ASSERT_FAILS(dpamp_run_save(run, "unwritten"), DPAMP_UNSUPPORTED, "second copy");
    ASSERT_FAILS(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, NULL), DPAMP_OUT_OF_ORDER,
                 "no step has begun");

    const int64_t *slots = NULL;
    const double losses[64] = {0};
    double update[PARAMETERS];
    uint64_t count = accumulate_step(run, PARAMETERS, &slots);
    ASSERT_FAILS(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, NULL), DPAMP_OUT_OF_ORDER,
                 "has no loss");
    ASSERT_OK(dpamp_run_accumulate_losses(run, 0, count, losses));
    ASSERT_FAILS(dpamp_run_release_double(run, 0, 1, NULL, update), DPAMP_UNSUPPORTED, "masked");
    ASSERT_FAILS(dpamp_run_release_loss(run, NULL, update), DPAMP_UNSUPPORTED, "masked");
    ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), DPAMP_OUT_OF_ORDER,
                 "not been released");
    ASSERT_OK(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, NULL));
    ASSERT_FAILS(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, losses), DPAMP_OUT_OF_ORDER,
                 "already released");

    char *bytes = NULL;
    uint64_t size = 0;
    const uint64_t start = sizeof(dpi_party_header) + dpi_message_bytes(PARAMETERS + 1);
    dpamp_checkpoint *inner = NULL;
    ASSERT_OK(dpi_file_read_all(all.paths[0], 1 << 20, &bytes, &size));
    ASSERT_OK(dpamp_checkpoint_from_buffer(NULL, bytes + start, size - start, &inner));
    dpamp_run_options *options = trusting_options();
    ASSERT_FAILS(
        dpamp_checkpoint_continue(inner, NULL, all.plan, PARTY_RECORDS, PARAMETERS, options, &run),
        DPAMP_UNSUPPORTED, "as a party");
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(inner);
    dpi_free(bytes);
    disband(&all);
}
END_TEST

START_TEST(only_the_last_message_is_given_and_a_second_handle_loses) {
    consortium all = enrolled("", PARAMETERS);
    const void *bytes = NULL;
    uint64_t size = 0;
    dpamp_party *party = reopen(&all, 0);
    ASSERT_FAILS(dpamp_party_message(party, UINT64_MAX, &bytes, &size), DPAMP_OUT_OF_ORDER,
                 "has made 0");
    free(answer(party, 0, PARAMETERS).bytes);
    dpamp_party *rival = NULL;
    ASSERT_OK(try_to_open(&all, 0, NULL, &rival));
    free(answer(party, 1, PARAMETERS).bytes);
    ASSERT_FAILS(dpamp_party_message(party, 0, &bytes, &size), DPAMP_OUT_OF_ORDER, "only the last");
    ASSERT_FAILS(dpamp_party_message(party, 2, &bytes, &size), DPAMP_OUT_OF_ORDER, "has made 2");
    const int64_t *slots = NULL;
    accumulate_step(dpamp_party_run(rival), PARAMETERS, &slots);
    ASSERT_FAILS(dpamp_party_release(rival, DPAMP_FLOAT64, NULL), DPAMP_OUT_OF_ORDER,
                 "there first");
    ASSERT_FAILS(dpamp_party_message(rival, 0, &bytes, &size), DPAMP_OUT_OF_ORDER, "not stored");
    ASSERT_FAILS(dpamp_party_message(rival, 1, &bytes, &size), DPAMP_OUT_OF_ORDER, "not stored");
    dpamp_party_free(rival);
    disband(&all);
}
END_TEST

static void expect_unopened(const consortium *all, dpamp_run_options *options, dpamp_status status,
                            const char *words) {
    dpamp_party *party = NULL;
    ASSERT_FAILS(try_to_open(all, 0, options, &party), status, words);
}

START_TEST(a_party_serves_one_run_on_one_data_set) {
    consortium all = enrolled("", PARAMETERS);
    consortium other = all;
    memcpy(other.keys[1], all.keys[2], sizeof *all.keys);
    expect_unopened(&other, NULL, DPAMP_INVALID, "1 and 2 have the same public key");
    memset(other.keys[1], 0, sizeof *all.keys);
    expect_unopened(&other, NULL, DPAMP_INVALID, "party 1's public key");
    other.keys[0][0] ^= 1;
    expect_unopened(&other, NULL, DPAMP_INVALID, "lacks the key");
    other.keys_size--;
    expect_unopened(&other, NULL, DPAMP_INVALID, "the plan has 3 parties");
    dpamp_run_options *options = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    expect_unopened(&all, options, DPAMP_INVALID, "needs a data_fingerprint");
    options = seeded_options(0);
    ASSERT_OK(dpamp_run_options_set_record_range(options, 0, 5));
    expect_unopened(&all, options, DPAMP_UNSUPPORTED, "record_range");

    reopen(&all, 0);
    dpamp_party *party = NULL;
    options = trusting_options();
    ASSERT_FAILS(dpamp_party_open(all.paths[0], "other", *all.keys, all.keys_size, all.plan,
                                  PARTY_RECORDS, PARAMETERS, options, &party),
                 DPAMP_INVALID, "serves no other");
    ASSERT_FAILS(dpamp_party_open(all.paths[0], "run", *all.keys, all.keys_size, all.plan, 9,
                                  PARAMETERS, options, &party),
                 DPAMP_INVALID, "records is 9");
    dpamp_run_options_free(options);
    expect_unopened(&all, seeded_options(5), DPAMP_INVALID, "differs in its key");
    other = all;
    other.keys[2][0] ^= 1;
    expect_unopened(&other, NULL, DPAMP_INVALID, "serves no other");
    other = all;
    other.plan = plan_of_parties("honest_parties=3");
    expect_unopened(&other, NULL, DPAMP_INVALID, "serves no other");
    dpamp_plan_free(other.plan);
    disband(&all);
}
END_TEST

static void write_bytes(const char *path, const char *bytes, uint64_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

START_TEST(the_file_is_secret_kept_whole_and_has_one_name) {
    consortium all = enrolled("", PARAMETERS);
    const char *path = all.paths[0];
    free(answer(reopen(&all, 0), 0, PARAMETERS).bytes);
    struct stat facts;
    ck_assert(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    uint8_t key[DPAMP_PUBLIC_KEY_BYTES];
    ASSERT_OK(dpamp_party_enrol(path, key, sizeof key));
    ck_assert_mem_eq(key, all.keys[0], sizeof key);
    ASSERT_FAILS(dpamp_plan_save(all.plan, path), DPAMP_INVALID, "holds a party's state");

    ck_assert(unlink(all.paths[1]) == 0 && link(path, all.paths[1]) == 0);
    const int64_t *slots = NULL;
    accumulate_step(dpamp_party_run(all.parties[0]), PARAMETERS, &slots);
    ASSERT_FAILS(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, NULL), DPAMP_IO_ERROR, "links");
    ck_assert_int_eq(unlink(all.paths[1]), 0);
    ASSERT_OK(dpamp_party_release(all.parties[0], DPAMP_FLOAT64, NULL));
    ASSERT_OK(dpamp_plan_save(all.plan, all.paths[1]));
    ASSERT_FAILS(dpamp_party_enrol(all.paths[1], key, sizeof key), DPAMP_INVALID, "not a party's");

    char *bytes = NULL;
    uint64_t size = 0;
    dpamp_party *party = NULL;
    ASSERT_OK(dpi_file_read_all(path, 1 << 20, &bytes, &size));
    for (uint64_t at = 0; at < size; at += 7) {
        write_bytes(path, bytes, at);
        ck_assert(try_to_open(&all, 0, NULL, &party) != DPAMP_OK);
        bytes[at] ^= 4;
        write_bytes(path, bytes, size);
        ck_assert(try_to_open(&all, 0, NULL, &party) != DPAMP_OK);
        bytes[at] ^= 4;
    }
    dpi_free(bytes);
    disband(&all);
}
END_TEST

static void expect_refused(dpamp_server *server, message sent, dpamp_status status,
                           const char *words) {
    ASSERT_FAILS(dpamp_server_add(server, sent.bytes, sent.size), status, words);
    free(sent.bytes);
}

static void expect_stranger_refused(dpamp_server *server, const char *settings, uint64_t parameters,
                                    const char *words) {
    consortium others = enrolled(settings, parameters);
    expect_refused(server, answer(reopen(&others, 0), 0, parameters), DPAMP_INVALID, words);
    disband(&others);
}

static void expect_damage_refused(dpamp_server *server, message sent) {
    for (uint64_t at = 0; at < sent.size; at++) {
        ASSERT_FAILS(dpamp_server_add(server, sent.bytes, at), DPAMP_INVALID, "cut short");
        sent.bytes[at] ^= 1;
        ASSERT_FAILS(dpamp_server_add(server, sent.bytes, sent.size),
                     at / 8 == 1 ? DPAMP_UNSUPPORTED : DPAMP_INVALID,
                     at < 8    ? "not a party's"
                     : at < 16 ? "version"
                               : "damaged");
        sent.bytes[at] ^= 1;
    }
    sent.bytes[offsetof(dpi_message_header, party)] = 3;
    dpi_message_checksum(sent.bytes, sent.size,
                         sent.bytes + sent.size - DPI_MESSAGE_CHECKSUM_BYTES);
    expect_refused(server, sent, DPAMP_INVALID, "the parties are 0 to 2");
}

START_TEST(the_server_names_what_it_refuses_and_loses_nothing) {
    consortium all = enrolled("steps=2", PARAMETERS);
    dpamp_server *servers[] = {server_at(&all, 0), server_at(&all, 0), server_at(&all, 1)};
    dpamp_server *server = servers[0];
    double updates[2][PARAMETERS];
    deliver(server, answer(reopen(&all, 0), 0, PARAMETERS));
    expect_refused(server, stored_message(all.parties[0], 0), DPAMP_OUT_OF_ORDER, "already");
    expect_refused(servers[2], stored_message(all.parties[0], 0), DPAMP_OUT_OF_ORDER,
                   "is of step 0, and not of 1");
    expect_stranger_refused(server, "steps=3", PARAMETERS, "another plan");
    expect_stranger_refused(server, "steps=2", PARAMETERS + 1, "another length");
    expect_stranger_refused(server, "steps=2", PARAMETERS, "another run");
    expect_damage_refused(server, answer(reopen(&all, 1), 0, PARAMETERS));
    deliver(server, answer(reopen(&all, 2), 0, PARAMETERS));
    ASSERT_FAILS(dpamp_server_release(server, DPAMP_FLOAT64, updates[0], NULL), DPAMP_OUT_OF_ORDER,
                 "lacks the message of party 1, and has 2 of 3");
    deliver(server, stored_message(all.parties[1], 0));
    ASSERT_FAILS(dpamp_server_release(server, DPAMP_FLOAT64, updates[0], updates[1]), DPAMP_INVALID,
                 "no loss_bound");
    ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, updates[0], NULL));
    for (int i = 0; i < all.count; i++) {
        deliver(servers[1], stored_message(all.parties[i], 0));
        deliver(server, answer(all.parties[i], 1, PARAMETERS));
    }
    ASSERT_OK(dpamp_server_release(servers[1], DPAMP_FLOAT64, updates[1], NULL));
    for (int i = 0; i < PARAMETERS; i++) {
        ck_assert(updates[0][i] == updates[1][i]);
    }
    ASSERT_OK(dpamp_server_release(server, DPAMP_FLOAT64, updates[0], NULL));
    expect_refused(server, stored_message(all.parties[0], 1), DPAMP_OUT_OF_ORDER, "steps are done");
    for (int i = 0; i < 3; i++) {
        dpamp_server_free(servers[i]);
    }
    disband(&all);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_plan_that_is_not_proven_is_refused, 0, COUNT_OF(PLANS));
    tcase_add_test(tests, a_partys_count_is_accounted_as_seen_and_it_draws_all_the_dummies);
    tcase_add_test(tests, a_party_has_no_other_way_to_release_or_resume);
    tcase_add_test(tests, only_the_last_message_is_given_and_a_second_handle_loses);
    tcase_add_test(tests, a_party_serves_one_run_on_one_data_set);
    tcase_add_test(tests, the_file_is_secret_kept_whole_and_has_one_name);
    tcase_add_test(tests, the_server_names_what_it_refuses_and_loses_nothing);
}
