#include "montecarlo/tally.h"
#include "support/certificates.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE TESTS_FOLDER "/samples/tally-2.json"

static const double EPSILON = 2;
static const double DELTA = 1e-3;

static dpamp_status create(uint64_t seed, double sigma, dpamp_tally **tally) {
    dpamp_accountant *accountant = seeded_accountant(NULL, seed, DPAMP_METHOD_AUTO);
    ASSERT_OK(dpamp_accountant_set_max_samples(accountant, 100000));
    dpamp_plan *plan = forced_plan(sigma);
    dpamp_status status = dpamp_tally_create(accountant, plan, EPSILON, DELTA, tally);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
    return status;
}

static dpamp_tally *through_json(const dpamp_tally *tally) {
    char *text = NULL;
    dpamp_tally *copy = NULL;
    ASSERT_OK(dpamp_tally_to_json(tally, &text));
    ASSERT_OK(dpamp_tally_from_json(text, strlen(text), &copy));
    dpamp_buffer_free(text);
    return copy;
}

/* As another machine would draw it and send it back. */
static dpamp_status merge_range(dpamp_tally *tally, const dpamp_tally *job, uint64_t first,
                                uint64_t end) {
    dpamp_tally *remote = through_json(job);
    ASSERT_OK(dpamp_tally_draw(remote, NULL, first, end - first));
    dpamp_tally *returned = through_json(remote);
    dpamp_status status = dpamp_tally_merge(tally, returned);
    dpamp_tally_free(returned);
    dpamp_tally_free(remote);
    return status;
}

static dpamp_status certify(const dpamp_tally *tally, double *sigma) {
    dpamp_plan *plan = NULL;
    dpamp_result *result = NULL;
    DPI_TRY(dpamp_tally_certify(tally, &plan, &result));
    double delta = 0;
    ASSERT_OK(dpamp_plan_guarantee(plan, NULL, &delta, NULL));
    ck_assert_double_eq(delta, tally->delta);
    ck_assert_double_eq(dpamp_result_sigma(result), dpamp_plan_sigma(plan));
    *sigma = dpamp_plan_sigma(plan);
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    return DPAMP_OK;
}

START_TEST(merged_ranges_equal_one_and_certify_a_true_sigma) {
    dpamp_tally *whole = NULL;
    ASSERT_OK(create(1, 0, &whole));
    dpamp_tally *merged = through_json(whole);
    uint64_t total = dpamp_tally_job_samples(whole);
    ASSERT_OK(merge_range(merged, whole, 1001, total / 2));
    ASSERT_OK(merge_range(merged, whole, 7, 7));
    ASSERT_OK(merge_range(merged, whole, 0, 1001));
    ASSERT_OK(merge_range(merged, whole, total / 2, total));
    ASSERT_OK(dpamp_tally_draw(whole, NULL, 0, total));
    for (int direction = 0; direction < 2; direction++) {
        const dpi_sums *sums[] = {&whole->sums[direction], &merged->sums[direction]};
        ck_assert_uint_eq(sums[1]->samples, whole->parts[direction].samples);
        ck_assert_mem_eq(sums[0]->tails, sums[1]->tails, sizeof sums[0]->tails);
        ASSERT_BETWEEN(sums[1]->bets[0] / sums[0]->bets[0], 1 - 1e-12, 1 + 1e-12);
    }
    double sigma = 0;
    ASSERT_OK(certify(merged, &sigma));
    ASSERT_BETWEEN(sigma / forced_sigma(EPSILON, 0.99 * DELTA), 1, 1.02);
    dpamp_tally_free(merged);
    dpamp_tally_free(whole);
}
END_TEST

START_TEST(overlaps_gaps_and_other_jobs_are_refused) {
    dpamp_tally *job = NULL;
    dpamp_tally *other = NULL;
    ASSERT_OK(create(1, 0, &job));
    ASSERT_OK(create(2, 0, &other));
    dpamp_tally *tally = through_json(job);
    uint64_t total = dpamp_tally_job_samples(job);
    double sigma = 0;
    ASSERT_OK(dpamp_tally_draw(tally, NULL, 100, 100));
    ASSERT_FAILS(merge_range(tally, job, 199, 300), DPAMP_INVALID, "overlap");
    ASSERT_FAILS(dpamp_tally_merge(tally, tally), DPAMP_INVALID, "overlap");
    ASSERT_FAILS(merge_range(tally, job, 201, 300), DPAMP_INVALID, "gap");
    ASSERT_FAILS(dpamp_tally_draw(tally, NULL, 0, 99), DPAMP_INVALID, "gap");
    ASSERT_FAILS(merge_range(tally, other, 200, 300), DPAMP_INVALID, "different jobs");
    ASSERT_FAILS(dpamp_tally_draw(tally, NULL, 200, UINT64_MAX), DPAMP_INVALID, "the job has");
    ck_assert_uint_eq(dpamp_tally_first(tally), 100);
    ck_assert_uint_eq(dpamp_tally_count(tally), 100);
    ASSERT_OK(dpamp_tally_draw(tally, NULL, 200, total - 200));
    ASSERT_FAILS(certify(tally, &sigma), DPAMP_OUT_OF_ORDER, "a verdict needs all");
    dpamp_tally_free(tally);
    dpamp_tally_free(other);
    dpamp_tally_free(job);
}
END_TEST

START_TEST(a_given_sigma_is_kept_or_refused) {
    const double least = forced_sigma(EPSILON, DELTA);
    dpamp_tally *tally = NULL;
    ASSERT_FAILS(create(1, 0.98 * least, &tally), DPAMP_INACCURATE, "at this sigma");
    for (int is_ample = 0; is_ample < 2; is_ample++) {
        double given = least * (is_ample ? 2 : 1.02);
        double sigma = 0;
        ASSERT_OK(create(1, given, &tally));
        ck_assert_int_eq(dpamp_tally_job_samples(tally) == 0, is_ample);
        ASSERT_OK(dpamp_tally_draw(tally, NULL, 0, dpamp_tally_job_samples(tally)));
        ASSERT_OK(certify(tally, &sigma));
        ck_assert_double_eq(sigma, given);
        dpamp_tally_free(tally);
    }
}
END_TEST

/* Here the range of the add direction is over 1e5 times delta. */
START_TEST(the_tails_stand_in_for_costly_bets) {
    dpamp_accountant *accountant = seeded_accountant(NULL, 1, DPAMP_METHOD_AUTO);
    dpamp_plan *plan =
        sampled_plan((sampled_settings){"nested-allocation", 256, 4, 2, .sigma = 1.14});
    dpamp_tally *job = NULL;
    ASSERT_OK(dpamp_tally_create(accountant, plan, 2, 1e-7, &job));
    ck_assert_int_eq(job->parts[DPAMP_DIRECTION_ADD].route, DPI_ROUTE_TAILS);
    dpamp_tally *tally = through_json(job);
    double sigma = 0;
    ASSERT_OK(merge_range(tally, job, 0, dpamp_tally_job_samples(job)));
    ASSERT_OK(certify(tally, &sigma));
    dpamp_tally_free(tally);
    dpamp_tally_free(job);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
}
END_TEST

/* The verdict trusts neither the pilot nor the stored range. */
START_TEST(a_job_that_claims_too_much_is_not_certified) {
    dpamp_tally *tally = NULL;
    double sigma = 0;
    ASSERT_OK(create(1, 0, &tally));
    ASSERT_OK(dpamp_tally_draw(tally, NULL, 0, dpamp_tally_job_samples(tally)));
    tally->delta = forced_delta(tally->plan->sigma, EPSILON);
    ASSERT_FAILS(certify(tally, &sigma), DPAMP_INACCURATE, "remove direction");
    tally->parts[0].range /= 2;
    ASSERT_FAILS(certify(tally, &sigma), DPAMP_INVALID, "can be proven");
    dpamp_tally_free(tally);
}
END_TEST

START_TEST(shares_of_the_largest_job_are_exact) {
    dpamp_tally tally = {.parts = {{.samples = DPI_MAX_SAMPLES}, {.samples = DPI_MAX_SAMPLES / 2}}};
    ck_assert_uint_eq(dpi_tally_share(&tally, DPAMP_DIRECTION_REMOVE, 1499999999999), 999999999999);
    ck_assert_uint_eq(dpi_tally_share(&tally, DPAMP_DIRECTION_ADD, 1500000000000), 500000000000);
}
END_TEST

/* The sample holds the first 1,000 samples of its job: they must be the ones that are drawn now. */
START_TEST(the_sample_keeps_its_meaning) {
    dpamp_tally *saved = NULL;
    ASSERT_OK(dpamp_tally_load(SAMPLE, &saved));
    dpamp_tally fresh = *saved;
    fresh.count = 0;
    memset(fresh.sums, 0, sizeof fresh.sums);
    ASSERT_OK(dpamp_tally_draw(&fresh, NULL, 0, 1000));
    for (int direction = 0; direction < 2; direction++) {
        for (int bet = 0; bet < DPI_BETS; bet++) {
            ASSERT_BETWEEN(fresh.sums[direction].bets[bet] / saved->sums[direction].bets[bet],
                           0.9999, 1.0001);
        }
    }
    double sigma = 0;
    ASSERT_OK(dpamp_tally_draw(saved, NULL, 1000, dpamp_tally_job_samples(saved) - 1000));
    ASSERT_OK(certify(saved, &sigma));

    char path[] = "/tmp/dpamp-tally-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ASSERT_OK(dpamp_tally_save(saved, path));
    dpamp_tally_free(saved);
    ASSERT_OK(dpamp_tally_load(path, &saved));
    ASSERT_OK(certify(saved, &sigma));
    ck_assert_int_eq(remove(path), 0);
    dpamp_tally_free(saved);
}
END_TEST

START_TEST(version_1_is_read_and_judged_but_not_drawn_or_written) {
    dpamp_tally *saved = NULL;
    char *text = NULL;
    double sigma = 0;
    ASSERT_OK(dpamp_tally_load(TESTS_FOLDER "/samples/tally-1.json", &saved));
    ASSERT_FAILS(dpamp_tally_draw(saved, NULL, 1000, 1), DPAMP_UNSUPPORTED, "version 1");
    ASSERT_FAILS(dpamp_tally_to_json(saved, &text), DPAMP_UNSUPPORTED, "version 1");
    ASSERT_FAILS(certify(saved, &sigma), DPAMP_OUT_OF_ORDER, "holds 1000 of");
    dpamp_tally_free(saved);
    ASSERT_OK(dpamp_tally_load(TESTS_FOLDER "/fuzz/seeds/tally-whole.json", &saved));
    ASSERT_OK(certify(saved, &sigma));
    dpamp_tally_free(saved);
}
END_TEST

START_TEST(a_job_with_no_seed_has_a_whole_key_of_its_own) {
    dpamp_plan *plan = forced_plan(10);
    dpamp_tally *jobs[2] = {NULL, NULL};
    ASSERT_OK(dpamp_tally_create(NULL, plan, EPSILON, DELTA, &jobs[0]));
    ASSERT_OK(dpamp_tally_create(NULL, plan, EPSILON, DELTA, &jobs[1]));
    dpamp_tally *copy = through_json(jobs[0]);
    ck_assert_mem_eq(copy->key.bytes, jobs[0]->key.bytes, DPAMP_KEY_BYTES);
    ck_assert_uint_eq(copy->seed, 0);
    for (size_t first = 0; first < DPAMP_KEY_BYTES; first += 8) {
        ck_assert_mem_ne(jobs[0]->key.bytes + first, jobs[1]->key.bytes + first, 8);
    }
    ASSERT_FAILS(dpamp_tally_merge(jobs[0], jobs[1]), DPAMP_INVALID, "different jobs");
    dpamp_tally_free(copy);
    dpamp_tally_free(jobs[1]);
    dpamp_tally_free(jobs[0]);
    dpamp_plan_free(plan);
}
END_TEST

static const struct {
    const char *old;
    const char *replacement;
    const char *words;
} edits[] = {
    {"\"count\": 1000", "\"count\": 2000", "checksum does not match"},
    {"\"count\": 1000", "\"count\": 1e11", "count is"},
    {"\"count\": 1000", "\"count\": 0", "tails is"},
    {"\"count\"", "\"cuont\"", "cuont"},
    {"\"epsilon\": 2", "\"epsilon\": 3", "checksum does not match"},
    {"\"version\": 2", "\"version\": 1", "key"},
    {"\"version\": 2", "\"version\": 3", "versions 1 to 2"},
    {"dpamp-tally", "dpamp-plan", "format"},
    {"\"route\": \"bets\"", "\"route\": \"tails\"", "remove: route must be"},
    {"\"route\": \"bets\"", "\"route\": \"range\"", "remove: samples is"},
    {"\"order\": ", "\"order\": -", "remove: order is"},
    {"\"bets\": [", "\"bets\": [0, ", "remove: bets has 9 entries"},
};

START_TEST(an_edited_tally_is_refused_by_name) {
    dpamp_tally *tally = NULL;
    char *text = NULL;
    ASSERT_OK(dpamp_tally_load(SAMPLE, &tally));
    ASSERT_OK(dpamp_tally_to_json(tally, &text));
    dpamp_tally_free(tally);
    tally = NULL;
    const char *rest = strstr(text, edits[_i].old);
    ck_assert_ptr_nonnull(rest);
    char changed[8000];
    int size = snprintf(changed, sizeof changed, "%.*s%s%s", (int)(rest - text), text,
                        edits[_i].replacement, rest + strlen(edits[_i].old));
    dpamp_buffer_free(text);
    ASSERT_FAILS(dpamp_tally_from_json(changed, (uint64_t)size, &tally), DPAMP_INVALID,
                 edits[_i].words);
    ck_assert_ptr_null(tally);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, merged_ranges_equal_one_and_certify_a_true_sigma);
    tcase_add_test(tests, overlaps_gaps_and_other_jobs_are_refused);
    tcase_add_test(tests, a_given_sigma_is_kept_or_refused);
    tcase_add_test(tests, the_tails_stand_in_for_costly_bets);
    tcase_add_test(tests, a_job_that_claims_too_much_is_not_certified);
    tcase_add_test(tests, shares_of_the_largest_job_are_exact);
    tcase_add_test(tests, the_sample_keeps_its_meaning);
    tcase_add_test(tests, version_1_is_read_and_judged_but_not_drawn_or_written);
    tcase_add_test(tests, a_job_with_no_seed_has_a_whole_key_of_its_own);
    tcase_add_loop_test(tests, an_edited_tally_is_refused_by_name, 0, COUNT_OF(edits));
}
