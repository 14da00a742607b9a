#include "batch/batcher.h"
#include "random/key.h"
#include "support/sampled_plan.h"
#include "support/test.h"

enum {
    STEPS = 48,
    RECORDS = 3000,
    RANKS = 4
};

static const uint64_t cuts[RANKS + 1] = {0, 700, 700, 2999, RECORDS};

static dpi_batcher *rank_for(sampled_settings settings, uint64_t first, uint64_t end) {
    dpamp_plan *plan = sampled_plan(settings);
    dpamp_key key;
    dpi_batcher *batcher = NULL;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    ASSERT_OK(dpi_batcher_create(NULL, plan, &key, RECORDS, NULL, &batcher));
    ASSERT_OK(dpi_batcher_set_range(batcher, first, end - first));
    dpamp_plan_free(plan);
    return batcher;
}

/* Its records are the range's, in the whole batch's order. */
static void expect_part(dpi_batch part, slot_list whole, uint64_t first, uint64_t end) {
    uint64_t matched = 0;
    uint64_t real = 0;
    for (uint64_t i = 0; i < whole.count; i++) {
        if (whole.slots[i] >= (int64_t)first && whole.slots[i] < (int64_t)end) {
            while (matched < part.count && part.slots[matched] == DPAMP_DUMMY) {
                matched++;
            }
            ck_assert(matched < part.count && part.slots[matched++] == whole.slots[i]);
            real++;
        }
    }
    double weight = 0;
    for (uint64_t i = 0; i < part.count; i++) {
        weight += part.weights[i];
    }
    ck_assert_double_eq(weight, (double)real);
}

static void expect_ranks_share_one_batch(sampled_settings settings) {
    settings.steps = STEPS;
    settings.participations = 2;
    dpamp_sampler *sampler = seeded_sampler(settings, 1, RECORDS);
    dpamp_padder *padder = seeded_padder(settings, 1);
    uint64_t unclaimed[STEPS];
    for (int rank = 0; rank < RANKS; rank++) {
        dpi_batcher *batcher = rank_for(settings, cuts[rank], cuts[rank + 1]);
        for (uint64_t step = 0; step < STEPS; step += 5) {
            slot_list whole = padded_batch(padder, step, sampled_batch(sampler, step));
            dpi_batch part;
            ASSERT_OK(dpi_batcher_draw(batcher, step, &part));
            expect_part(part, whole, cuts[rank], cuts[rank + 1]);
            ck_assert_uint_eq(part.padded_count, settings.max_batch > 0 ? whole.count : 0);
            ck_assert(cuts[rank] < cuts[rank + 1] || part.count == 0);
            unclaimed[step] = (rank == 0 ? whole.count : unclaimed[step]) - part.count;
            ck_assert(rank + 1 < RANKS || unclaimed[step] == 0);
        }
        dpi_batcher_free(batcher);
    }
    dpamp_sampler_free(sampler);
    dpamp_padder_free(padder);
}

START_TEST(ranks_partition_the_padded_and_cut_batch_of_any_schedule) {
    expect_ranks_share_one_batch((sampled_settings){.schedule = dpamp_schedule_name((uint64_t)_i),
                                                    .bands = _i < 2 ? 1 : 4,
                                                    .dummies = 20,
                                                    .dummy_shape = 3,
                                                    .max_batch = 140});
}
END_TEST

START_TEST(ranks_partition_a_batch_without_dummies) {
    expect_ranks_share_one_batch((sampled_settings){.schedule = "allocation"});
    expect_ranks_share_one_batch(
        (sampled_settings){.schedule = "poisson", .records = RECORDS, .max_batch = 120});
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, ranks_partition_the_padded_and_cut_batch_of_any_schedule, 0, 10);
    tcase_add_test(tests, ranks_partition_a_batch_without_dummies);
}
