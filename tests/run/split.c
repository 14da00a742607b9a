#include "batch/split.h"
#include "clip/margin.h"
#include "support/frequencies.h"
#include "support/runs.h"

#include <math.h>
#include <string.h>

enum {
    PARTS = 3,
    PARAMETERS = 1210,
    RECORDS = 3000
};

/* Part 0 and the shared part each lie in two places. */
static const dpi_segment segments[] = {{2, 0}, {3, DPAMP_SHARED_PART}, {1100, 1}, {100, 2},
                                       {1, 0}, {4, DPAMP_SHARED_PART}};

static int64_t part_at(uint64_t coordinate) {
    const dpi_segment *segment = segments;
    for (; coordinate >= segment->parameters; segment++) {
        coordinate -= segment->parameters;
    }
    return segment->part;
}

/* With 0 for `keep`, the parts are submodels. The halves are clipped to 3 and 4, and every record
 * takes part in every step. */
static dpamp_run *split_run(double keep, uint64_t records, dpamp_run_options *options) {
    dpamp_builder *builder = unit_builder("fixed", 40, 40, 1);
    ASSERT_OK(keep > 0 ? dpamp_builder_set_dropout(builder, PARTS, keep)
                       : dpamp_builder_set_submodels(builder, PARTS));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 5));
    ASSERT_OK(dpamp_builder_set_shared_fraction(builder, 0.36));
    for (int i = 0; i < COUNT_OF(segments); i++) {
        ASSERT_OK(dpamp_builder_append_part(builder, segments[i].parameters, segments[i].part));
    }
    dpamp_plan *plan = float_plan(builder);
    dpamp_run *run = NULL;
    ASSERT_FAILS(dpamp_run_create(plan, records, PARAMETERS + 1, NULL, &run), DPAMP_INVALID,
                 "gives a part to 1210");
    run = started_run(plan, records, PARAMETERS, options);
    dpamp_plan_free(plan);
    return run;
}

/* As bits. */
static unsigned mask_of(const dpamp_run *run, double keep, uint64_t slot) {
    if (keep == 0) {
        uint64_t submodel = PARTS;
        ASSERT_OK(dpamp_run_submodel(run, slot, &submodel));
        return 1U << submodel;
    }
    uint8_t kept[PARTS];
    ASSERT_OK(dpamp_run_dropout_mask(run, slot, kept, PARTS));
    return kept[0] + 2U * kept[1] + 4U * kept[2];
}

static const double keeps[] = {0, 0.3, 1};

/* Even steps have a long shared half and a short rest, and odd steps the reverse. The host passes
 * NaN or a huge number outside the mask. */
START_TEST(only_the_mask_is_summed_and_each_half_has_its_own_norm) {
    dpamp_run *run = split_run(keeps[_i], 1, seeded_options(1));
    for (int step = 0; step < 40; step++) {
        const int64_t *slots = NULL;
        uint64_t count = 0;
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        unsigned mask = mask_of(run, keeps[_i], 0);
        const double entries[] = {step % 2 ? 0.01 : 1e200, step % 2 ? 100 : 0.01};
        double gradient[PARAMETERS];
        double sizes[2] = {0};
        for (int i = 0; i < PARAMETERS; i++) {
            int64_t part = part_at(i);
            bool is_kept = part < 0 || (mask >> part & 1);
            gradient[i] = is_kept ? entries[part >= 0] : step % 3 ? NAN : 1e9;
            sizes[part >= 0] += is_kept;
        }
        const double *sum = NULL;
        ASSERT_OK(dpamp_run_accumulate_double(run, 0, 1, gradient, PARAMETERS));
        ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
        for (int i = 0; i < PARAMETERS; i++) {
            int half = part_at(i) >= 0;
            double most = gradient[i] == entries[half]
                              ? fmin(entries[half], (3 + half) / sqrt(sizes[half]))
                              : 0;
            ASSERT_BETWEEN(sum[i], most * (1 - 1e-6), most);
        }
        ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, NULL, gradient));
    }
    ck_assert_uint_eq(dpamp_run_non_finite(run), 0);
    dpamp_run_free(run);
}
END_TEST

START_TEST(nan_in_one_half_leaves_out_both) {
    dpamp_run *run = split_run(1, 3, seeded_options(1));
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    const float gradient[PARAMETERS] = {[0] = 1, [2] = NAN};
    const double *sum = NULL;
    double factors[] = {6, 16, 1, NAN};
    ASSERT_OK(dpamp_run_accumulate_float(run, 0, 1, gradient, PARAMETERS));
    ASSERT_OK(dpamp_run_clip_factors(run, 1, 2, factors, factors));
    mask_of(run, 1, 1);
    mask_of(run, 1, 2);
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    ck_assert(sum[0] == 0 && sum[2] == 0 && factors[2] == 0 && factors[3] == 0);
    ASSERT_BETWEEN(factors[0], 0.5 * HOST_MARGIN - 1e-6, 0.5 * HOST_MARGIN);
    ASSERT_BETWEEN(factors[1], 0.25 * HOST_MARGIN - 1e-6, 0.25 * HOST_MARGIN);
    ck_assert_uint_eq(dpamp_run_non_finite(run), 2);
    dpamp_run_free(run);
}
END_TEST

static double mask_probability(double keep, unsigned mask) {
    int kept = __builtin_popcount(mask);
    return keep == 0 ? (kept == 1) / 3.0 : pow(keep, kept) * pow(1 - keep, PARTS - kept);
}

static bool pairs_fit(double keep, const unsigned *first, const unsigned *second) {
    double counts[64] = {0};
    double weights[64];
    for (unsigned cell = 0; cell < 64; cell++) {
        weights[cell] = mask_probability(keep, cell / 8) * mask_probability(keep, cell % 8);
    }
    for (int i = 0; i + 1 < RECORDS; i += 2) {
        counts[first[i] * 8 + second[i]]++;
    }
    return frequencies_fit(counts, weights, 64);
}

/* Begins a step, reads its masks by record, and ends it. */
static void read_masks(dpamp_run *run, double keep, unsigned *masks) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    static double values[2 * RECORDS];
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    for (uint64_t slot = 0; slot < count; slot++) {
        masks[slots[slot]] = mask_of(run, keep, slot);
    }
    memset(values, 0, sizeof values);
    ASSERT_OK(dpamp_run_clip_factors(run, 0, count, values, values));
    ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, values, values));
}

/* The planted faults: a mask that is not drawn afresh, and dropout that keeps too much. */
START_TEST(masks_follow_their_law_independently_for_each_record_step_and_key) {
    double keep = keeps[_i];
    static unsigned masks[3][RECORDS];
    dpamp_run *runs[] = {split_run(keep, RECORDS, seeded_options(2)),
                         split_run(keep, RECORDS, seeded_options(3))};
    for (int i = 0; i < 3; i++) {
        read_masks(runs[i / 2], keep, masks[i]);
    }
    ck_assert(pairs_fit(keep, masks[0], masks[0] + 1));
    ck_assert(pairs_fit(keep, masks[0], masks[1]));
    ck_assert(pairs_fit(keep, masks[0], masks[2]));
    ck_assert(!pairs_fit(keep, masks[0], masks[0]));
    ck_assert(!pairs_fit(0.25, masks[0], masks[1]));
    dpamp_run_free(runs[0]);
    dpamp_run_free(runs[1]);
}
END_TEST

START_TEST(a_record_has_the_same_mask_on_any_rank) {
    static unsigned masks[2][RECORDS];
    for (int ranked = 0; ranked < 2; ranked++) {
        dpamp_run_options *options = seeded_options(4);
        uint64_t first = ranked ? 100 : 0;
        ASSERT_OK(dpamp_run_options_set_record_range(options, first, RECORDS - first));
        dpamp_run *run = split_run(keeps[_i], RECORDS, options);
        read_masks(run, keeps[_i], masks[ranked]);
        dpamp_run_free(run);
    }
    ck_assert_mem_eq(masks[0] + 100, masks[1] + 100, (RECORDS - 100) * sizeof(unsigned));
}
END_TEST

/* The double 0.1 is above 1/10, and is accounted as 1 of 10. Products with 2^64 are exact. */
START_TEST(a_unit_is_kept_no_more_often_than_asked_or_accounted) {
    const double asked[] = {0.1, 0.2, 0.3, 1.0 / 3, 0.5, 0.9, 1, 1e-6};
    for (int i = 0; i < COUNT_OF(asked); i++) {
        dpi_split split = {.parts = 2, .keep_probability = asked[i]};
        uint64_t threshold = dpi_split_keep_threshold(&split);
        ck_assert(threshold <= UINT64_MAX / dpi_split_choices(&split));
        ck_assert(threshold <= asked[i] * 0x1p64L);
        ASSERT_BETWEEN((double)threshold * 0x1p-64, asked[i] * (1 - 1e-9), 1);
    }
}
END_TEST

START_TEST(asking_for_the_wrong_kind_of_mask_is_refused) {
    dpamp_run *runs[] = {split_run(0, 2, NULL), split_run(0.5, 2, NULL)};
    uint8_t kept[PARTS];
    uint64_t submodel = 0;
    ASSERT_FAILS(dpamp_run_submodel(runs[0], 0, &submodel), DPAMP_OUT_OF_ORDER, "no step");
    const int64_t *slots = NULL;
    accumulate_step(runs[0], PARAMETERS, &slots);
    accumulate_step(runs[1], PARAMETERS, &slots);
    ASSERT_FAILS(dpamp_run_submodel(runs[0], 2, &submodel), DPAMP_INVALID, "slot is 2");
    ASSERT_FAILS(dpamp_run_dropout_mask(runs[0], 0, kept, PARTS), DPAMP_INVALID, "no dropout");
    ASSERT_FAILS(dpamp_run_submodel(runs[1], 0, &submodel), DPAMP_INVALID, "has dropout");
    ASSERT_FAILS(dpamp_run_dropout_mask(runs[1], 0, kept, 2), DPAMP_INVALID, "units is 2");
    dpamp_run_free(runs[0]);
    dpamp_run_free(runs[1]);
}
END_TEST

/* A host that ignores the split would release whole gradients under the split's smaller sigma. */
START_TEST(factors_without_the_masks_release_nothing) {
    dpamp_run *run = split_run(keeps[_i], 2, NULL);
    static double sums[PARAMETERS];
    const dpamp_status order = DPAMP_OUT_OF_ORDER;
    for (int step = 0; step < 2; step++) {
        const int64_t *slots = NULL;
        const double *own_sum = NULL;
        uint64_t count = 0;
        double norms[] = {1, 1, 1, 1};
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        mask_of(run, keeps[_i], 0);
        ASSERT_OK(dpamp_run_clip_factors(run, 0, 2, norms, norms));
        ASSERT_FAILS(dpamp_run_release_double(run, 0, PARAMETERS, sums, sums), order, "slot 1 of");
        ASSERT_FAILS(dpamp_run_release_float(run, 0, 0, NULL, NULL), order, "never asked for");
        ASSERT_FAILS(dpamp_run_clipped_sum(run, &own_sum), order, "never asked for");
        ASSERT_FAILS(dpamp_run_next_batch(run, &slots, &count), order, "never asked for");
        mask_of(run, keeps[_i], 1);
        ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, sums, sums));
    }
    dpamp_run_free(run);
}
END_TEST

START_TEST(one_norm_is_refused_for_a_tensor_in_both_halves) {
    dpamp_run *run = split_run(keeps[0], 1, NULL);
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_FAILS(dpamp_run_tensor_factors(run, 0, 1, &(double){1}, DPAMP_FLOAT32, &(float){0}),
                 DPAMP_UNSUPPORTED, "tensor 0 lies partly in the shared part");
    dpamp_run_free(run);
}
END_TEST

START_TEST(dummies_need_no_masks) {
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_physical_size(options, 2));
    dpamp_run *run = split_run(keeps[_i], 1, options);
    static double sums[PARAMETERS];
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ck_assert(count == 2 && slots[1] == DPAMP_DUMMY);
    mask_of(run, keeps[_i], 0);
    ASSERT_OK(dpamp_run_clip_factors(run, 0, count, sums, sums));
    ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, sums, sums));
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, factors_without_the_masks_release_nothing, 0, COUNT_OF(keeps));
    tcase_add_test(tests, one_norm_is_refused_for_a_tensor_in_both_halves);
    tcase_add_loop_test(tests, dummies_need_no_masks, 0, 2);
    tcase_add_loop_test(tests, only_the_mask_is_summed_and_each_half_has_its_own_norm, 0,
                        COUNT_OF(keeps));
    tcase_add_test(tests, nan_in_one_half_leaves_out_both);
    tcase_add_loop_test(tests, masks_follow_their_law_independently_for_each_record_step_and_key, 0,
                        2);
    tcase_add_loop_test(tests, a_record_has_the_same_mask_on_any_rank, 0, 2);
    tcase_add_test(tests, a_unit_is_kept_no_more_often_than_asked_or_accounted);
    tcase_add_test(tests, asking_for_the_wrong_kind_of_mask_is_refused);
}
