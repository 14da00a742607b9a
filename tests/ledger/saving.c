/* A ledger's file keeps all spending, and counts each piece once. */
#include "io/file.h"
#include "ledger/accountant.h"
#include "support/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOLDERS = 3,
    RECORDS = 30,
    PARAMETERS = 2
};

static char path[32];

static void make_empty_file(void) {
    (void)snprintf(path, sizeof path, "/tmp/dpamp-test-XXXXXX");
    ck_assert_int_eq(close(mkstemp(path)), 0);
}

static void remove_file(void) {
    ck_assert_int_eq(unlink(path), 0);
}

static void overwrite(const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static dpamp_accountant *loaded(void) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_load(NULL, path, &ledger));
    return ledger;
}

static dpamp_accountant *new_ledger(uint64_t events) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_create(NULL, &ledger));
    ASSERT_OK(dpamp_accountant_spend_gaussian(ledger, 9, events));
    return ledger;
}

static void save_and_free(dpamp_accountant *ledger) {
    ASSERT_OK(dpamp_accountant_save(ledger, path));
    dpamp_accountant_free(ledger);
}

static void expect_file(uint64_t events, uint64_t steps) {
    dpamp_accountant *ledger = loaded();
    uint64_t found[2] = {0};
    for (uint64_t i = 0; i < ledger->entry_count; i++) {
        const dpi_entry *entry = &ledger->entries[i];
        found[entry->plan != NULL] += entry->count * (entry->plan != NULL ? entry->steps : 1);
    }
    ck_assert_uint_eq(found[0], events);
    ck_assert_uint_eq(found[1], steps);
    dpamp_accountant_free(ledger);
}

/* Every event is the same mechanism, which is the hardest case. Holders spend, save, load again,
 * start anew and pass through JSON, in a random order. */
START_TEST(any_order_of_saves_counts_each_event_once) {
    unsigned seed = (unsigned)_i;
    dpamp_accountant *holders[HOLDERS] = {new_ledger(0), new_ledger(0), new_ledger(0)};
    uint64_t events = 0;
    for (int turn = 0; turn < 100; turn++) {
        dpamp_accountant **holder = &holders[rand_r(&seed) % HOLDERS];
        const int choice = rand_r(&seed) % 8;
        if (choice < 4) {
            ASSERT_OK(dpamp_accountant_spend_gaussian(*holder, 9, 1));
            events++;
        } else if (choice == 4) {
            ASSERT_OK(dpamp_accountant_save(*holder, path));
        } else if (choice == 5) {
            char *text = NULL;
            ASSERT_OK(dpamp_accountant_to_json(*holder, &text));
            dpamp_accountant_free(*holder);
            ASSERT_OK(dpamp_accountant_from_json(NULL, text, strlen(text), holder));
            dpamp_buffer_free(text);
        } else {
            save_and_free(*holder);
            *holder = choice == 6 ? loaded() : new_ledger(0);
        }
    }
    for (int i = 0; i < HOLDERS; i++) {
        save_and_free(holders[i]);
    }
    expect_file(events, 0);
}
END_TEST

START_TEST(simultaneous_processes_that_share_a_ledger_lose_nothing) {
    dpamp_accountant *ledger = new_ledger(1);
    pid_t children[8];
    for (int i = 0; i < COUNT_OF(children); i++) {
        children[i] = fork();
        for (int turn = 0; children[i] == 0; turn++) {
            if (turn == 5 || dpamp_accountant_spend_gaussian(ledger, 9, 1) != DPAMP_OK ||
                dpamp_accountant_save(ledger, path) != DPAMP_OK) {
                _exit(0);
            }
        }
    }
    for (int i = 0; i < COUNT_OF(children); i++) {
        ck_assert_int_eq(waitpid(children[i], NULL, 0), children[i]);
    }
    save_and_free(ledger);
    expect_file(41, 0);
}
END_TEST

static void save_ledger_of(const dpamp_run *run) {
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_run_ledger(run, &ledger));
    save_and_free(ledger);
}

static dpamp_run *run_after_file(const dpamp_plan *plan, uint64_t seed) {
    dpamp_run_options *options = seeded_options(seed);
    dpamp_accountant *spent = loaded();
    ASSERT_OK(dpamp_run_options_set_spent(options, spent));
    dpamp_accountant_free(spent);
    return started_run(plan, RECORDS, PARAMETERS, options);
}

START_TEST(a_run_counts_once_at_its_furthest_step) {
    save_and_free(new_ledger(2));
    dpamp_plan *plan = built_plan(unit_builder("poisson", 12, 3, 1));
    dpamp_run *run = run_after_file(plan, 1);
    dpamp_run *rival = run_after_file(plan, 2);
    digest_steps(run, PARAMETERS, 3);
    save_ledger_of(run);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    save_and_free(new_ledger(1));
    digest_steps(run, PARAMETERS, 5);
    save_ledger_of(run);
    expect_file(3, 5);
    dpamp_run_free(run);

    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 3, plan, RECORDS, PARAMETERS, NULL, &run));
    save_ledger_of(run);
    expect_file(3, 5);
    digest_steps(run, PARAMETERS, 8);
    save_ledger_of(run);
    expect_file(3, 8);

    digest_steps(rival, PARAMETERS, 8);
    save_ledger_of(rival);
    expect_file(3, 16);
    dpamp_run *successor = run_after_file(plan, 1);
    digest_steps(successor, PARAMETERS, 8);
    save_ledger_of(successor);
    expect_file(3, 24);
    dpamp_run_free(successor);
    dpamp_run_free(rival);
    dpamp_run_free(run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_plan_free(plan);
}
END_TEST

#define BY_HAND(count)                                                                             \
    "{\"format\": \"dpamp-ledger\", \"version\": 1, \"entries\": [{\"kind\": \"gaussian\", "       \
    "\"sigma\": 9, \"count\": " #count "}]}"

START_TEST(entries_without_a_spender_are_known_by_their_whole_ledger) {
    overwrite(BY_HAND(3));
    dpamp_accountant *another = loaded();
    overwrite(BY_HAND(2));
    dpamp_accountant *both[] = {loaded(), loaded()};
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(dpamp_accountant_spend_gaussian(both[i], 9, 1));
        save_and_free(both[i]);
    }
    expect_file(4, 0);
    save_and_free(another);
    expect_file(7, 0);
}
END_TEST

static dpamp_neighbours neighbours_of_file(void) {
    dpamp_accountant *ledger = loaded();
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(ledger, NULL, 1e-5, &result));
    const dpamp_neighbours neighbours = dpamp_result_neighbours(result);
    dpamp_result_free(result);
    dpamp_accountant_free(ledger);
    return neighbours;
}

START_TEST(a_fixed_run_of_versions_1_and_2_stays_zero_out) {
    char text[400];
    (void)snprintf(text, sizeof text,
                   "{\"format\": \"dpamp-ledger\", \"version\": %d, \"entries\": [{\"kind\": "
                   "\"plan\", \"count\": 1, \"steps\": 8, \"plan\": {\"format\": \"dpamp-plan\", "
                   "\"version\": 1, \"schedule\": \"fixed\", \"steps\": 8, \"participations\": 2, "
                   "\"sigma\": 2, \"clip_norm\": 1}}]}",
                   _i);
    overwrite(text);
    const dpamp_neighbours expected =
        _i < 3 ? DPAMP_NEIGHBOURS_ZERO_OUT : DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
    ck_assert_int_eq(neighbours_of_file(), expected);
    save_and_free(new_ledger(1));
    ck_assert_int_eq(neighbours_of_file(), expected);
}
END_TEST

START_TEST(a_file_that_cannot_be_added_to_is_kept) {
    dpamp_accountant *ledger = new_ledger(1);
    overwrite("\xFF\xFE{");
    ASSERT_FAILS(dpamp_accountant_save(ledger, path), DPAMP_INVALID, "not valid JSON");
    overwrite(BY_HAND(1000000000));
    ASSERT_FAILS(dpamp_accountant_save(ledger, path), DPAMP_OVER_LIMIT, "count");
    dpamp_accountant_free(ledger);
    ledger = new_ledger(0);
    ASSERT_OK(dpamp_accountant_set_relation(ledger, DPAMP_UNIT_PERSON, 0,
                                            DPAMP_NEIGHBOURS_ADD_OR_REMOVE));
    ASSERT_FAILS(dpamp_accountant_save(ledger, path), DPAMP_INVALID, "the ledger is for");
    expect_file(1000000000, 0);

    overwrite("");
    save_and_free(ledger);
    save_and_free(new_ledger(0));
    ledger = new_ledger(1);
    ASSERT_FAILS(dpamp_accountant_save(ledger, path), DPAMP_INVALID, "the ledger is for");
    dpamp_accountant_free(ledger);
}
END_TEST

static uint64_t checksum_of(const char *text) {
    dpamp_accountant *ledger = NULL;
    uint64_t checksum[DPI_LEDGER_CHECKSUM_BYTES / 8] = {0};
    if (dpamp_accountant_from_json(NULL, text, strlen(text), &ledger) == DPAMP_OK) {
        dpi_ledger_checksum(ledger, (uint8_t *)checksum);
    }
    dpamp_accountant_free(ledger);
    return checksum[0];
}

/* The sample holds every kind of entry. A change that is let through must mean the same, as a
 * number's last digit may. */
START_TEST(the_version_3_sample_opens_whole_and_shows_any_changed_digit) {
    static const char sample[] = TESTS_FOLDER "/samples/ledger-3.json";
    dpamp_accountant *ledger = NULL;
    ASSERT_OK(dpamp_accountant_load(NULL, sample, &ledger));
    save_and_free(ledger);
    expect_file(12, 23);
    char *text = NULL;
    uint64_t size = 0;
    ASSERT_OK(dpi_file_read_all(sample, 100000, &text, &size));
    const uint64_t original = checksum_of(text);
    int refused = 0;
    for (char *at = text; (at = strpbrk(at, "0123456789")) != NULL; at++) {
        *at ^= 1;
        const uint64_t changed = checksum_of(text);
        ck_assert(changed == 0 || changed == original);
        refused += changed == 0;
        *at ^= 1;
    }
    ck_assert_int_gt(refused, 200);
    dpamp_buffer_free(text);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, make_empty_file, remove_file);
    tcase_add_loop_test(tests, any_order_of_saves_counts_each_event_once, 0, 4);
    tcase_add_test(tests, simultaneous_processes_that_share_a_ledger_lose_nothing);
    tcase_add_test(tests, a_run_counts_once_at_its_furthest_step);
    tcase_add_test(tests, entries_without_a_spender_are_known_by_their_whole_ledger);
    tcase_add_loop_test(tests, a_fixed_run_of_versions_1_and_2_stays_zero_out, 1, 4);
    tcase_add_test(tests, a_file_that_cannot_be_added_to_is_kept);
    tcase_add_test(tests, the_version_3_sample_opens_whole_and_shows_any_changed_digit);
}
