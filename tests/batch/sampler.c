#include "batch/sampler.h"
#include "batch/sampler_by_step.h"
#include "support/frequencies.h"
#include "support/sampled_plan.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

enum {
    SCHEDULES = 10,
    STEPS = 256,
    PARTICIPATIONS = 4,
    RECORDS = 140001
};

static bool is_one_of(const char *schedule, const char *one, const char *other) {
    return strcmp(schedule, one) == 0 || strcmp(schedule, other) == 0;
}

static sampled_settings settings_for(int index) {
    const char *schedule = dpamp_schedule_name((uint64_t)index);
    return (sampled_settings){.schedule = schedule,
                              .steps = STEPS,
                              .participations = PARTICIPATIONS,
                              .bands = is_one_of(schedule, "poisson", "allocation") ? 1 : 16};
}

static dpamp_sampler *sampler_for(int index, bool with_ids) {
    static uint64_t ids[RECORDS];
    dpamp_sampler *sampler = seeded_sampler(settings_for(index), 4, RECORDS);
    if (with_ids) {
        for (uint64_t i = 0; i < RECORDS; i++) {
            ids[i] = UINT64_MAX - i * i / 3;
        }
        ASSERT_OK(dpamp_sampler_set_ids(sampler, ids, RECORDS));
    }
    return sampler;
}

START_TEST(counts_order_and_separation_hold_exactly) {
    sampled_settings settings = settings_for(_i);
    dpamp_sampler *sampler = sampler_for(_i, false);
    static uint64_t taken[RECORDS];
    static uint64_t free_from[RECORDS];
    memset(taken, 0, sizeof taken);
    memset(free_from, 0, sizeof free_from);
    uint64_t faults = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        slot_list batch = sampled_batch(sampler, step);
        for (uint64_t i = 0; i < batch.count; i++) {
            int64_t record = batch.slots[i];
            faults += step < free_from[record] || (i > 0 && record <= batch.slots[i - 1]);
            free_from[record] = step + settings.bands;
            taken[record]++;
        }
    }
    for (int i = 0; i < RECORDS && strstr(settings.schedule, "poisson") == NULL; i++) {
        faults += taken[i] != PARTICIPATIONS;
    }
    ck_assert_uint_eq(faults, 0);
    dpamp_sampler_free(sampler);
}
END_TEST

/* An epoch this long is held in tiles of more than 2^16 records, whose entries need a third byte.
 */
START_TEST(a_long_epoch_takes_each_record_once) {
    sampled_settings settings = {.schedule = "allocation", .steps = 20000, .participations = 1};
    dpamp_sampler *sampler = seeded_sampler(settings, 4, RECORDS);
    static uint8_t taken[RECORDS];
    for (uint64_t step = 0; step < settings.steps; step++) {
        slot_list batch = sampled_batch(sampler, step);
        for (uint64_t i = 0; i < batch.count; i++) {
            taken[batch.slots[i]]++;
        }
    }
    uint64_t faults = 0;
    for (int i = 0; i < RECORDS; i++) {
        faults += taken[i] != 1;
    }
    ck_assert_uint_eq(faults, 0);
    dpamp_sampler_free(sampler);
}
END_TEST

START_TEST(ranges_give_exactly_their_parts_in_any_order_of_steps) {
    const uint64_t cuts[] = {0, 1, 1, 1024, 33333, RECORDS - 1, RECORDS, RECORDS};
    dpamp_sampler *whole = sampler_for(_i / 2, _i % 2);
    dpamp_sampler *parts[COUNT_OF(cuts) - 1];
    for (int i = 0; i < COUNT_OF(cuts) - 1; i++) {
        parts[i] = sampler_for(_i / 2, _i % 2);
        sampled_batch(parts[i], 9);
        ASSERT_OK(dpamp_sampler_set_range(parts[i], cuts[i], cuts[i + 1] - cuts[i]));
    }
    for (uint64_t turn = 0; turn < STEPS; turn++) {
        uint64_t step = turn * 77 % STEPS;
        slot_list expected = sampled_batch(whole, step);
        uint64_t seen = 0;
        for (int i = 0; i < COUNT_OF(cuts) - 1; i++) {
            slot_list own = {expected.slots + seen, 0};
            for (; seen < expected.count && expected.slots[seen] < (int64_t)cuts[i + 1]; seen++) {
                own.count++;
            }
            ck_assert(are_same_slots(sampled_batch(parts[i], step), own));
        }
    }
    for (int i = 0; i < COUNT_OF(cuts) - 1; i++) {
        dpamp_sampler_free(parts[i]);
    }
    dpamp_sampler_free(whole);
}
END_TEST

/* A checkpoint holds only the key and the step, so no release may draw other batches from them. */
START_TEST(batches_are_the_same_in_every_release) {
    const uint64_t digests[SCHEDULES] = {2036423170, 981277524,  28943729,   1207204735, 88867084,
                                         1613913682, 1879752424, 1033068596, 2042648883, 433630041};
    sampled_settings settings = settings_for(_i);
    settings.release = "float"; /* The key depends on the hash, which covers the release. */
    dpamp_sampler *sampler = seeded_sampler(settings, 4, RECORDS);
    dpi_sampler_use_indices(sampler);
    uint64_t digest = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        slot_list batch = sampled_batch(sampler, step);
        for (uint64_t i = 0; i < batch.count; i++) {
            digest = (digest * 48271 + (uint64_t)batch.slots[i] + step) % INT32_MAX;
        }
    }
    ck_assert_uint_eq(digest, digests[_i]);
    dpamp_sampler_free(sampler);
}
END_TEST

static bool has_flat_batches(const char *schedule) {
    sampled_settings settings = {
        .schedule = schedule, .steps = STEPS, .participations = PARTICIPATIONS, .bands = 32};
    dpamp_sampler *sampler = seeded_sampler(settings, 5, RECORDS);
    double sizes[STEPS];
    double flat[STEPS];
    double expected[STEPS];
    for (uint64_t step = 0; step < STEPS; step++) {
        sizes[step] = (double)sampled_batch(sampler, step).count;
        flat[step] = 1;
    }
    ASSERT_OK(dpamp_sampler_expected_sizes(sampler, expected, STEPS));
    ck_assert(frequencies_fit(sizes, expected, STEPS));
    dpamp_sampler_free(sampler);
    return frequencies_fit(sizes, flat, STEPS);
}

START_TEST(only_the_wrap_variant_is_flat) {
    ck_assert(has_flat_batches("minsep-allocation-wrap"));
    ck_assert(!has_flat_batches("minsep-allocation"));
}
END_TEST

START_TEST(removing_a_record_changes_no_other_class) {
    const uint64_t ids[] = {901, 17, 5, 64, 33, 2};
    sampled_settings settings = {.schedule = "fixed", .steps = 8, .participations = 2};
    for (uint64_t removed = 0; removed <= 1; removed++) {
        dpamp_sampler *sampler = seeded_sampler(settings, 6, 6 - removed);
        ASSERT_OK(dpamp_sampler_set_ids(sampler, ids + removed, 6 - removed));
        slot_list batch = sampled_batch(sampler, 6);
        ck_assert_uint_eq(batch.count, 1);
        ck_assert_uint_eq(ids[removed + (uint64_t)batch.slots[0]], 2);
        dpamp_sampler_free(sampler);
    }
}
END_TEST

/* Positions in a block are exactly uniform, so a record's chance is the mean count over the size.
 */
START_TEST(the_realised_rate_is_the_accounted_one_or_lower) {
    const double rates[] = {1e-30, 1e-17, 1e-12, 1e-8, 1e-5, 256.0 / 60000, 0.5, 1 - 1e-16, 1};
    for (int i = 0; i < COUNT_OF(rates); i++) {
        dpi_block_law law = dpi_block_law_for(rates[i]);
        double mean = 0;
        for (int count = 0; count <= DPI_MOST_IN_BLOCK; count++) {
            mean += (double)law.exceeds[count] * 0x1p-64;
        }
        ASSERT_BETWEEN(mean / law.size / rates[i], rates[i] < 1e-17 ? 0 : 1 - 1e-9, 1 + 1e-14);
    }
}
END_TEST

START_TEST(poisson_reaches_the_most_records_evenly) {
    const uint64_t records = 1000000000000;
    sampled_settings settings = {.schedule = "poisson", .steps = 1000000, .participations = 0.1};
    dpamp_sampler *sampler = seeded_sampler(settings, 7, records);
    slot_list batch = sampled_batch(sampler, 999999);
    ASSERT_BETWEEN((double)batch.count, 1e5 - 1500, 1e5 + 1500);
    double counts[100] = {0};
    double flat[100];
    for (uint64_t i = 0; i < batch.count; i++) {
        counts[(uint64_t)batch.slots[i] / (records / 100)]++;
    }
    for (int i = 0; i < COUNT_OF(flat); i++) {
        flat[i] = 1;
    }
    ck_assert(frequencies_fit(counts, flat, COUNT_OF(flat)));
    dpamp_sampler_free(sampler);
}
END_TEST

START_TEST(empty_batches_are_returned_and_steps_past_the_end_refused) {
    dpamp_sampler *sampler = seeded_sampler(settings_for(_i), 8, 0);
    slot_list batch = sampled_batch(sampler, STEPS - 1);
    ck_assert_uint_eq(batch.count, 0);
    ck_assert_ptr_nonnull(batch.slots);
    ASSERT_FAILS(dpamp_sampler_batch(sampler, STEPS, &batch.slots, &batch.count), DPAMP_INVALID,
                 "step is 256");
    ASSERT_FAILS(dpamp_sampler_set_range(sampler, 0, 1), DPAMP_INVALID, "passes the end");
    ASSERT_FAILS(dpamp_sampler_set_ids(sampler, NULL, 3), DPAMP_INVALID, "count is 3");
    dpamp_sampler_free(sampler);
}
END_TEST

START_TEST(a_rate_of_zero_draws_nothing) {
    dpamp_sampler *sampler =
        seeded_sampler((sampled_settings){.schedule = "poisson", .steps = 5}, 9, RECORDS);
    ck_assert_uint_eq(sampled_batch(sampler, 4).count, 0);
    dpamp_sampler_free(sampler);
}
END_TEST

START_TEST(direct_accounting_refuses_other_sizes) {
    sampled_settings settings = {.schedule = "cyclic-poisson",
                                 .steps = 12,
                                 .participations = 2,
                                 .bands = 3,
                                 .records = 7,
                                 .max_batch = 2};
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpamp_sampler *sampler = NULL;
    ASSERT_FAILS(dpamp_sampler_create(NULL, plan, &key, 8, &sampler), DPAMP_UNSUPPORTED,
                 "exactly the plan's 7");
    ASSERT_OK(dpamp_sampler_create(NULL, plan, &key, 7, &sampler));
    ASSERT_OK(dpamp_sampler_set_ids(sampler, (const uint64_t[]){2, 5, 8, 0, 3, 1, 4}, 7));
    ASSERT_FAILS(dpamp_sampler_set_ids(sampler, (const uint64_t[]){2, 5, 8, 0, 3, 6, 4}, 7),
                 DPAMP_UNSUPPORTED, "1 records in class 1");
    ASSERT_FAILS(dpamp_sampler_set_range(sampler, 0, 6), DPAMP_UNSUPPORTED, "whole batch");
    double sizes[12];
    ASSERT_OK(dpamp_sampler_expected_sizes(sampler, sizes, 12));
    ck_assert_double_eq(sizes[1], 1);
    dpamp_sampler_free(sampler);
    dpamp_plan_free(plan);
}
END_TEST

static int cancel_once(void *user, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    return (*(int *)user)++ == 0;
}

START_TEST(an_epoch_can_be_over_the_limit_or_cancelled_and_then_drawn) {
    int calls = 0;
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_progress(&context, cancel_once, &calls));
    dpamp_plan *plan = sampled_plan(settings_for(1));
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(4, &key));
    dpamp_sampler *sampler = NULL;
    ASSERT_OK(dpamp_sampler_create(&context, plan, &key, 100000000000, &sampler));
    slot_list batch;
    ASSERT_FAILS(dpamp_sampler_batch(sampler, 3, &batch.slots, &batch.count), DPAMP_OVER_LIMIT,
                 "an epoch's batches");
    ASSERT_OK(dpamp_sampler_set_range(sampler, 0, RECORDS));
    ASSERT_FAILS(dpamp_sampler_batch(sampler, 3, &batch.slots, &batch.count), DPAMP_CANCELLED, "");
    dpamp_sampler *undisturbed = sampler_for(1, false);
    ck_assert(are_same_slots(sampled_batch(sampler, 3), sampled_batch(undisturbed, 3)));
    dpamp_sampler_free(undisturbed);
    dpamp_sampler_free(sampler);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, counts_order_and_separation_hold_exactly, 0, SCHEDULES);
    tcase_add_test(tests, a_long_epoch_takes_each_record_once);
    tcase_add_loop_test(tests, ranges_give_exactly_their_parts_in_any_order_of_steps, 0,
                        2 * SCHEDULES);
    tcase_add_loop_test(tests, batches_are_the_same_in_every_release, 0, SCHEDULES);
    tcase_add_test(tests, only_the_wrap_variant_is_flat);
    tcase_add_test(tests, removing_a_record_changes_no_other_class);
    tcase_add_test(tests, the_realised_rate_is_the_accounted_one_or_lower);
    tcase_add_test(tests, poisson_reaches_the_most_records_evenly);
    tcase_add_loop_test(tests, empty_batches_are_returned_and_steps_past_the_end_refused, 0,
                        SCHEDULES);
    tcase_add_test(tests, a_rate_of_zero_draws_nothing);
    tcase_add_test(tests, direct_accounting_refuses_other_sizes);
    tcase_add_test(tests, an_epoch_can_be_over_the_limit_or_cancelled_and_then_drawn);
}
