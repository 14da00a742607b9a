/* The run's whole numbers: their format, and their bits by every way, order, thread and rank. */
#include "run/run.h"
#include "support/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORDS = 6,
    TENSORS = 3,
    PARAMETERS = 600011, /* enough for three threads */
    TYPES = 4
};

static const uint64_t starts[TENSORS + 1] = {0, 7, 4200, PARAMETERS};
static float rows[RECORDS][PARAMETERS];

/* Exact in every type. The norms lie on both sides of the clip norm, and one is not finite. */
static void fill_rows(void) {
    uint32_t state = 1;
    for (int record = 0; record < RECORDS; record++) {
        for (int i = 0; i < PARAMETERS; i++) {
            state = state * 1664525 + 1013904223;
            rows[record][i] = ldexpf((float)(state >> 24) - 128, 2 * record - 20 + i % 3);
        }
    }
    rows[2][PARAMETERS - 1] = NAN;
}

/* Each batch holds every record. */
static dpamp_builder *full_batches(uint64_t records) {
    dpamp_builder *builder = unit_builder("fixed", 2, 2, 1);
    if (records > 0) {
        ASSERT_OK(dpamp_builder_set_records(builder, records));
    }
    return builder;
}

static dpamp_plan *plan_of(bool is_wide) {
    dpamp_builder *builder = full_batches(is_wide ? 0 : RECORDS);
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 0.7));
    return built_plan(builder);
}

static dpamp_run *begun(const dpamp_plan *plan, dpamp_run_options *options, const int64_t **slots,
                        uint64_t *count) {
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        ASSERT_OK(dpamp_run_options_add_tensor(options, starts[tensor + 1] - starts[tensor], 0));
    }
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, options);
    ASSERT_OK(dpamp_run_next_batch(run, slots, count));
    return run;
}

static void add_sum(dpamp_run *run, int64_t *total) {
    void *sum = NULL;
    ASSERT_OK(dpamp_run_whole_sum(run, &sum));
    bool is_wide = dpamp_run_sum_type(run) == DPAMP_INT64;
    for (int i = 0; i < PARAMETERS; i++) {
        total[i] += is_wide ? ((int64_t *)sum)[i] : ((int32_t *)sum)[i];
    }
}

static uint64_t digest_of(const int64_t *total) {
    uint64_t digest = 1;
    for (int i = 0; i < PARAMETERS; i++) {
        digest = (digest ^ digest >> 29 ^ (uint64_t)total[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return digest;
}

static void store_row(int type, const float *row, void *numbers) {
    static double values[PARAMETERS];
    dpi_load_numbers_baseline(DPI_FLOAT, row, PARAMETERS, values);
    dpi_store_numbers_baseline(type, values, PARAMETERS, true, numbers);
}

/* Last slot first, and with the arrays of this type. */
static void add_one_at_a_time(dpamp_run *run, int type, const int64_t *slots, uint64_t count) {
    static double gradient[PARAMETERS];
    static const double zeros[PARAMETERS];
    const size_t bytes = dpi_number_bytes(type);
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        ASSERT_OK(
            dpamp_run_bind_gradient(run, tensor, type, (char *)gradient + starts[tensor] * bytes));
    }
    for (uint64_t slot = count; slot-- > 0;) {
        store_row(type, rows[slots[slot]], gradient);
        ASSERT_OK(dpamp_run_accumulate_record(run, slot, 0));
        ck_assert_mem_eq((void *)gradient, (const void *)zeros, PARAMETERS * bytes);
    }
}

/* As a host with a device does. */
static void add_by_factors(dpamp_run *run, const float *row, uint64_t slot, int64_t *total) {
    double norms[TENSORS] = {0};
    float factors[TENSORS];
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        for (uint64_t i = starts[tensor]; i < starts[tensor + 1]; i++) {
            norms[tensor] += (double)row[i] * row[i];
        }
        norms[tensor] = sqrt(norms[tensor]);
    }
    ASSERT_OK(dpamp_run_whole_factors(run, slot, 1, norms, factors));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        for (uint64_t i = starts[tensor]; factors[tensor] > 0 && i < starts[tensor + 1]; i++) {
            total[i] += (int32_t)(factors[tensor] * row[i]);
        }
    }
}

enum {
    FLAT_ROWS = TYPES, /* the ways before it are one at a time, in each type */
    FACTORS,
    WAYS
};

static uint64_t digest_by(const dpamp_plan *plan, int way, dpi_isa isa, uint64_t threads,
                          uint64_t ranks) {
    int64_t *total = calloc(PARAMETERS, sizeof *total);
    for (uint64_t rank = 0; rank < ranks; rank++) {
        dpamp_run_options *options = seeded_options(1);
        options->context.isa = isa;
        options->context.threads = threads;
        ASSERT_OK(
            dpamp_run_options_set_record_range(options, rank * RECORDS / ranks, RECORDS / ranks));
        const int64_t *slots = NULL;
        uint64_t count = 0;
        dpamp_run *run = begun(plan, options, &slots, &count);
        if (way < TYPES) {
            add_one_at_a_time(run, way, slots, count);
        } else if (way == FLAT_ROWS) {
            ASSERT_OK(dpamp_run_accumulate_float(run, 0, count, rows[slots[0]], PARAMETERS));
        }
        for (uint64_t slot = 0; way == FACTORS && slot < count; slot++) {
            add_by_factors(run, rows[slots[slot]], slot, total);
        }
        add_sum(run, total);
        dpamp_run_free(run);
    }
    uint64_t digest = digest_of(total);
    free(total);
    return digest;
}

/* The digest is stored, so that processors of different kinds are compared too. */
START_TEST(rows_have_one_digest_by_every_way_type_instruction_set_thread_and_rank) {
    static const uint64_t digests[] = {UINT64_C(0x5558382ed2716e81), UINT64_C(0x6b32f479d1b7e6a8)};
    fill_rows();
    dpamp_plan *plan = plan_of(_i);
    for (int way = 0; way < WAYS; way++) {
        for (dpi_isa isa = 0; isa <= dpi_best_isa(); isa++) {
            uint64_t turn = (uint64_t)way + isa;
            ck_assert_uint_eq(digest_by(plan, way, isa, 1 + turn % 2 * 2, 1 + turn % 3),
                              digests[_i]);
        }
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(whole_numbers_are_released_as_their_doubles_are_and_in_place) {
    static float updates[3][PARAMETERS];
    fill_rows();
    dpamp_plan *plan = plan_of(_i);
    for (int way = 0; way < 3; way++) {
        const int64_t *slots = NULL;
        dpamp_run *run = begun(plan, seeded_options(1), &slots, &(uint64_t){0});
        const dpamp_type type = dpamp_run_sum_type(run);
        const double *doubles = NULL;
        void *wholes = NULL;
        ck_assert_int_eq(type, _i ? DPAMP_INT64 : DPAMP_INT32);
        ASSERT_OK(dpamp_run_accumulate_float(run, 0, RECORDS, *rows, PARAMETERS));
        ASSERT_OK(dpamp_run_clipped_sum(run, &doubles));
        ASSERT_OK(dpamp_run_whole_sum(run, &wholes));
        if (way < 2) {
            ASSERT_OK(
                dpamp_run_release_float(run, 0, PARAMETERS, way ? doubles : NULL, updates[way]));
        } else {
            const dpamp_type update_type = _i ? DPAMP_FLOAT64 : DPAMP_FLOAT32;
            ASSERT_OK(dpamp_run_release(run, 0, PARAMETERS, type, wholes, update_type, wholes));
            dpi_load_floats_baseline((dpi_number_type)update_type, wholes, PARAMETERS,
                                     updates[way]);
        }
        ck_assert_mem_eq((void *)updates[way], (void *)updates[0], sizeof *updates);
        dpamp_run_free(run);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* Runs a step in which every record pushes the first of two parameters as far as it can. */
static void assert_no_wrap(const dpamp_plan *plan, uint64_t records, dpamp_run_options *options,
                           dpamp_type type) {
    dpamp_run *run = started_run(plan, records, 2, options);
    ck_assert_int_eq(dpamp_run_sum_type(run), type);
    for (int sign = -1; sign <= 1; sign += 2) {
        const int64_t *slots = NULL;
        const double *sum = NULL;
        uint64_t count = 0;
        const float gradient[] = {(float)sign * 3e38F, 0};
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
        for (uint64_t slot = 0; slot < count; slot++) {
            ASSERT_OK(dpamp_run_accumulate_float(run, slot, 1, gradient, 2));
        }
        ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
        double most = (double)count * dpamp_plan_clip_norm(plan);
        ck_assert(count > 0 || sign > 0);
        ASSERT_BETWEEN(sign * sum[0], most * (1 - 1e-5), most);
        ASSERT_OK(dpamp_run_release_double(run, 0, 2, NULL, (double[2]){0}));
    }
    dpamp_run_free(run);
}

/* With 1,023 records and the clip norm 1, the sum comes within 0.1% of 2^31. */
START_TEST(the_largest_batch_of_equal_gradients_does_not_wrap) {
    static const double clip_norms[] = {1, 1 + 0x1p-10, 1 - 0x1p-53, 0.7, 1e-30, 1e30};
    static const uint64_t sizes[] = {1, 1023, 1024};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        dpamp_builder *builder = full_batches(sizes[i]);
        ASSERT_OK(dpamp_builder_set_clip_norm(builder, clip_norms[_i]));
        dpamp_plan *plan = built_plan(builder);
        assert_no_wrap(plan, 2 * sizes[i], seeded_options(1), DPAMP_INT32);
        dpamp_plan_free(plan);
    }
}
END_TEST

START_TEST(ids_that_crowd_one_class_widen_the_sum) {
    static uint64_t ids[6400];
    dpamp_builder *builder = unit_builder("fixed", 64, 1, 64);
    ASSERT_OK(dpamp_builder_set_records(builder, COUNT_OF(ids)));
    dpamp_plan *plan = built_plan(builder);
    for (uint64_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = _i ? 64 * i : i;
    }
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_record_ids(options, ids, COUNT_OF(ids)));
    assert_no_wrap(plan, COUNT_OF(ids), options, _i ? DPAMP_INT64 : DPAMP_INT32);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_plan *poisson_plan(uint64_t records, double rate) {
    dpamp_builder *builder = unit_builder("poisson", 1000, 1000 * rate, 1);
    if (records > 0) {
        ASSERT_OK(dpamp_builder_set_records(builder, records));
    }
    return built_plan(builder);
}

START_TEST(the_format_comes_from_the_plan_and_the_parameters) {
    static const struct {
        double batch;
        uint64_t parameters;
        dpamp_type type;
        double unit;
    } cases[] = {{256, 82000000, DPAMP_INT32, 0x1p-20},
                 {2048, 82000000, DPAMP_INT32, 0x1p-18},
                 {8192, 82000000, DPAMP_INT64, 0x1p-29},
                 {256, 7000000000, DPAMP_INT64, 0x1p-29}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        dpamp_plan *plan = poisson_plan(1000000, cases[i].batch / 1e6);
        for (uint64_t records = 0; records <= 2000000; records += 1000000) {
            dpamp_run *run = started_run(plan, records, cases[i].parameters, NULL);
            ck_assert_int_eq(dpamp_run_sum_type(run), cases[i].type);
            ck_assert_double_eq(dpamp_run_sum_unit(run), cases[i].unit);
            dpamp_run_free(run);
        }
        dpamp_plan_free(plan);
    }
}
END_TEST

START_TEST(a_data_set_too_large_for_its_plan_is_refused) {
    dpamp_run *run = NULL;
    dpamp_plan *plan = poisson_plan(500, 0.1);
    ASSERT_FAILS(dpamp_run_create(plan, 1001, 1, NULL, &run), DPAMP_INVALID,
                 "twice the plan's 500");
    dpamp_plan_free(plan);
    plan = poisson_plan(0, 0.1);
    ASSERT_FAILS(dpamp_run_create(plan, 11000000, 1, NULL, &run), DPAMP_OVER_LIMIT, "exact for");
    dpamp_plan_free(plan);
}
END_TEST

/* 1,000 examples of 10 people. */
START_TEST(people_are_counted_as_the_plan_counts_them) {
    uint64_t owners[1000];
    for (uint64_t i = 0; i < COUNT_OF(owners); i++) {
        owners[i] = i % 10;
    }
    for (int is_enough = 0; is_enough <= 1; is_enough++) {
        dpamp_builder *builder = unit_builder("poisson", 10, 1, 1);
        ASSERT_OK(_i ? dpamp_builder_set_group_size(builder, 4)
                     : dpamp_builder_set_examples_per_slot(builder, 4));
        ASSERT_OK(dpamp_builder_set_records(builder, (_i ? 19 : 4) + is_enough));
        dpamp_plan *plan = built_plan(builder);
        dpamp_run_options *options = seeded_options(1);
        dpamp_run *run = NULL;
        ASSERT_OK(dpamp_run_options_set_owners(options, owners, COUNT_OF(owners)));
        ASSERT_FAILS(dpamp_run_create(plan, COUNT_OF(owners), 1, options, &run),
                     is_enough ? DPAMP_OK : DPAMP_INVALID, is_enough ? "" : "over twice");
        dpamp_run_free(run);
        dpamp_run_options_free(options);
        dpamp_plan_free(plan);
    }
}
END_TEST

static dpamp_run *with_factors_taken(uint64_t planned, uint64_t records) {
    static double norms[5000];
    dpamp_plan *plan = built_plan(full_batches(planned));
    dpamp_run *run = started_run(plan, records, 1, NULL);
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &records));
    ASSERT_OK(dpamp_run_clip_factors(run, 0, records, norms, norms));
    dpamp_plan_free(plan);
    return run;
}

START_TEST(sums_whose_rounding_is_not_covered_are_refused) {
    const dpamp_status refused = DPAMP_UNSUPPORTED;
    const int64_t zero = 0;
    float update = 0;
    dpamp_run *run = with_factors_taken(2048, 4096);
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_BFLOAT16, &zero, DPAMP_FLOAT32, &update),
                 refused, "16 bits");
    ASSERT_FAILS(dpamp_run_release_tensor(run, 0, DPAMP_FLOAT16, &zero, DPAMP_FLOAT32, &update),
                 refused, "16 bits");
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_INT64, &zero, DPAMP_FLOAT32, &update),
                 DPAMP_INVALID, "are DPAMP_INT32");
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_INT32, &zero, DPAMP_INT32, &update),
                 DPAMP_INVALID, "update_type");
    ASSERT_OK(dpamp_run_release(run, 0, 0, DPAMP_FLOAT32, &zero, DPAMP_FLOAT32, &update));
    ASSERT_OK(dpamp_run_clipped_sum(run, &(const double *){NULL}));
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_FLOAT32, &zero, DPAMP_FLOAT32, &update),
                 refused, "clipped sums");
    dpamp_run_free(run);
    run = _i ? with_factors_taken(2049, 1) : with_factors_taken(0, 4097);
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_FLOAT32, &zero, DPAMP_FLOAT32, &update),
                 refused, "thousands");
    ASSERT_OK(dpamp_run_release(run, 0, 1, DPAMP_FLOAT64, &zero, DPAMP_FLOAT32, &update));
    dpamp_run_free(run);
}
END_TEST

START_TEST(whole_numbers_rounded_to_floats_are_refused) {
    dpamp_plan *plan = built_plan(full_batches(1));
    dpamp_run *run = started_run(plan, 1, 1, NULL);
    float value = 1;
    ASSERT_OK(dpamp_run_next_batch(run, &(const int64_t *){NULL}, &(uint64_t){0}));
    if (_i) {
        ASSERT_OK(dpamp_run_whole_factors(run, 0, 1, &(double){1}, &value));
    } else {
        ASSERT_OK(dpamp_run_accumulate_float(run, 0, 1, &value, 1));
        ASSERT_OK(dpamp_run_whole_sum(run, &(void *){NULL}));
    }
    ASSERT_FAILS(dpamp_run_release(run, 0, 1, DPAMP_FLOAT32, &value, DPAMP_FLOAT32, &value),
                 DPAMP_UNSUPPORTED, "clipped sums");
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* In 32 bits, the large tensor would lose a tenth of its gradient under the small bound. */
START_TEST(a_large_group_with_a_small_bound_widens_the_sum) {
    dpamp_builder *builder = full_batches(16000);
    ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){1, 20}, 2));
    dpamp_plan *plan = built_plan(builder);
    for (uint64_t group = 0; group < 2; group++) {
        dpamp_run_options *options = seeded_options(1);
        ASSERT_OK(dpamp_run_options_add_tensor(options, 1000000, group));
        ASSERT_OK(dpamp_run_options_add_tensor(options, 10, 1 - group));
        dpamp_run *run = started_run(plan, 1, 1000010, options);
        ck_assert_int_eq(dpamp_run_sum_type(run), group == 0 ? DPAMP_INT64 : DPAMP_INT32);
        dpamp_run_free(run);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(every_16_bit_number_loads_as_a_float_exactly) {
    static uint16_t patterns[1 << 16];
    static float singles[COUNT_OF(patterns)];
    static double doubles[COUNT_OF(patterns)];
    for (int i = 0; i < COUNT_OF(patterns); i++) {
        patterns[i] = (uint16_t)(i + 1);
    }
    const size_t count = COUNT_OF(patterns) - 1;
    dpi_load_numbers_baseline(_i, patterns, count, doubles);
    for (dpi_isa isa = 0; isa <= dpi_best_isa(); isa++) {
        DPI_DISPATCH(isa, dpi_load_floats)(_i, patterns, count, singles);
        int wrong = 0;
        for (size_t i = 0; i < count; i++) {
            wrong += dpi_all_finite_baseline(_i, patterns + i, 1) ? singles[i] != doubles[i]
                                                                  : isfinite(singles[i]) != 0;
        }
        ck_assert_int_eq(wrong, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(
        tests, rows_have_one_digest_by_every_way_type_instruction_set_thread_and_rank, 0, 2);
    tcase_add_loop_test(tests, whole_numbers_are_released_as_their_doubles_are_and_in_place, 0, 2);
    tcase_add_loop_test(tests, the_largest_batch_of_equal_gradients_does_not_wrap, 0, 6);
    tcase_add_loop_test(tests, ids_that_crowd_one_class_widen_the_sum, 0, 2);
    tcase_add_test(tests, the_format_comes_from_the_plan_and_the_parameters);
    tcase_add_test(tests, a_data_set_too_large_for_its_plan_is_refused);
    tcase_add_loop_test(tests, people_are_counted_as_the_plan_counts_them, 0, 2);
    tcase_add_loop_test(tests, sums_whose_rounding_is_not_covered_are_refused, 0, 2);
    tcase_add_loop_test(tests, whole_numbers_rounded_to_floats_are_refused, 0, 2);
    tcase_add_test(tests, a_large_group_with_a_small_bound_widens_the_sum);
    tcase_add_loop_test(tests, every_16_bit_number_loads_as_a_float_exactly, DPI_BFLOAT16,
                        DPI_HALF + 1);
}
