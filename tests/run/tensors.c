/* A run on tensors, beside the same run on flat rows. */
#include "numeric/numbers.h"
#include "run/run.h"
#include "support/runs.h"

#include <math.h>
#include <string.h>

enum {
    RECORDS = 5,
    TENSORS = 3,
    PARAMETERS = 2100,
    TYPES = 4
};

static const uint64_t starts[TENSORS + 1] = {0, 1, 1500, PARAMETERS};

static uint64_t size_of(int tensor) {
    return starts[tensor + 1] - starts[tensor];
}

static dpamp_run_options *with_tensors(void) {
    dpamp_run_options *options = seeded_options(1);
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        ASSERT_OK(dpamp_run_options_add_tensor(options, size_of(tensor), 0));
    }
    return options;
}

/* Frees the options. The first batch holds every record. */
static dpamp_run *begun_run(uint64_t parameters, dpamp_run_options *options) {
    dpamp_plan *plan = built_plan(unit_builder("fixed", 2, 2, 1));
    dpamp_run *run = started_run(plan, RECORDS, parameters, options);
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    dpamp_plan_free(plan);
    return run;
}

static void store(int type, const double *values, size_t count, void *numbers) {
    DPI_DISPATCH(dpi_best_isa(), dpi_store_numbers)(type, values, count, true, numbers);
}

static double load(int type, const void *numbers, size_t index) {
    double value = 0;
    DPI_DISPATCH(dpi_best_isa(), dpi_load_numbers)
    (type, (const char *)numbers + index * dpi_number_bytes(type), 1, &value);
    return value;
}

/* Exact in every type, with norms on both sides of the clip norm. */
static double rows[RECORDS][PARAMETERS];

static void fill_rows(void) {
    for (int record = 0; record < RECORDS; record++) {
        for (int i = 0; i < PARAMETERS; i++) {
            rows[record][i] = exact_gradient(record, i) * (1 << record);
        }
    }
}

static void accumulate_in_mixed_types(dpamp_run *run, int first_type) {
    static double typed[TENSORS][RECORDS * PARAMETERS];
    dpamp_gradients *gradients = NULL;
    ASSERT_OK(dpamp_gradients_create(run, &gradients));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        int type = (first_type + tensor) % TYPES;
        store(type, *rows + starts[tensor], COUNT_OF(*typed) - starts[tensor], typed[tensor]);
        ASSERT_OK(dpamp_gradients_set_rows(gradients, tensor, type, typed[tensor], PARAMETERS));
    }
    ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, gradients));
    dpamp_gradients_free(gradients);
}

START_TEST(tensors_in_any_types_give_the_update_of_flat_rows) {
    static double expected[PARAMETERS];
    static double update[PARAMETERS];
    fill_rows();
    dpamp_run *flat = begun_run(PARAMETERS, seeded_options(1));
    dpamp_run *run = begun_run(PARAMETERS, with_tensors());
    ASSERT_OK(dpamp_run_accumulate_double(flat, 0, RECORDS, *rows, PARAMETERS));
    ASSERT_OK(dpamp_run_release_double(flat, 0, PARAMETERS, NULL, expected));
    accumulate_in_mixed_types(run, _i);
    for (int tensor = TENSORS - 1; tensor >= 0; tensor--) {
        ASSERT_OK(dpamp_run_release_tensor(run, tensor, _i, NULL, _i, update));
        for (uint64_t i = 0; i < size_of(tensor); i++) {
            double rounded = 0;
            store(_i, &expected[starts[tensor] + i], 1, &rounded);
            ck_assert(load(_i, update, i) == load(_i, &rounded, 0));
        }
    }
    dpamp_run_free(flat);
    dpamp_run_free(run);
}
END_TEST

START_TEST(host_sums_are_released_in_place_with_nothing_held_for_each_parameter) {
    static double expected[PARAMETERS];
    static double sums[PARAMETERS];
    static const double norms[TENSORS * RECORDS];
    double factors[TENSORS * RECORDS];
    fill_rows();
    dpamp_run *flat = begun_run(PARAMETERS, seeded_options(1));
    dpamp_run *run = begun_run(PARAMETERS, with_tensors());
    ASSERT_OK(dpamp_run_clip_factors(flat, 0, RECORDS, norms, factors));
    ASSERT_OK(dpamp_run_release(flat, 0, PARAMETERS, DPAMP_FLOAT64, rows[4], _i, expected));
    ASSERT_OK(dpamp_run_tensor_factors(run, 0, RECORDS, norms, _i, factors));
    ck_assert(load(_i, factors, 0) == 1 && load(_i, factors, TENSORS * RECORDS - 1) == 1);
    store(_i, rows[4], PARAMETERS, sums);
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        void *part = (char *)sums + starts[tensor] * dpi_number_bytes(_i);
        ASSERT_OK(dpamp_run_release_tensor(run, tensor, _i, part, _i, part));
    }
    ck_assert_mem_eq(sums, expected, PARAMETERS * dpi_number_bytes(_i));
    ck_assert(run->sum == NULL && dpi_noise_state_bytes(run->noise) == 0);
    dpamp_run_free(flat);
    dpamp_run_free(run);
}
END_TEST

static double rounded_to(int type, double value) {
    double number = 0;
    store(type, &value, 1, &number);
    return load(type, &number, 0);
}

static double norm_of_products(int type, double factor) {
    return hypot(rounded_to(type, 3 * factor), rounded_to(type, 4 * factor));
}

START_TEST(three_and_four_stay_within_the_clip_norm_in_bfloat16) {
    dpamp_run *run = begun_run(2, NULL);
    uint16_t narrow = 0;
    ASSERT_BETWEEN(norm_of_products(DPI_BFLOAT16, 0.2), 1.00156, 1.00157);
    ASSERT_OK(dpamp_run_tensor_factors(run, 1, 1, &(double){5}, DPAMP_BFLOAT16, &narrow));
    ASSERT_BETWEEN(norm_of_products(DPI_BFLOAT16, load(DPI_BFLOAT16, &narrow, 0)), 0.98, 1);
    dpamp_run_free(run);
}
END_TEST

START_TEST(each_tensor_needs_its_gradients_once_for_each_call) {
    fill_rows();
    dpamp_run *run = begun_run(PARAMETERS, with_tensors());
    dpamp_gradients *gradients = NULL;
    const dpamp_status order = DPAMP_OUT_OF_ORDER;
    ASSERT_OK(dpamp_gradients_create(run, &gradients));
    ASSERT_OK(dpamp_gradients_set_rows(gradients, 0, DPAMP_FLOAT64, rows, PARAMETERS));
    ASSERT_FAILS(dpamp_gradients_set_rows(gradients, 0, DPAMP_FLOAT64, rows, 1), order, "twice");
    ASSERT_FAILS(dpamp_gradients_set_zero(gradients, 0), order, "already has");
    ASSERT_OK(dpamp_gradients_set_zero(gradients, 2));
    ASSERT_FAILS(dpamp_run_accumulate(run, 0, 1, gradients), DPAMP_INVALID, "tensor 1 has no");
    ASSERT_OK(dpamp_gradients_set_zero(gradients, 1));
    ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS - 1, gradients));
    ASSERT_FAILS(dpamp_run_accumulate(run, RECORDS - 1, 1, gradients), DPAMP_INVALID, "tensor 0");
    ASSERT_OK(dpamp_run_accumulate(run, RECORDS - 1, 0, gradients));
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        ASSERT_OK(dpamp_gradients_set_zero(gradients, tensor));
    }
    ASSERT_OK(dpamp_run_accumulate(run, RECORDS - 1, 1, gradients));
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    ck_assert(sum[0] == rows[0][0] + rows[1][0] + rows[2][0] + rows[3][0]);
    ck_assert(sum[1] == 0 && sum[PARAMETERS - 1] == 0);
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
}
END_TEST

START_TEST(arrays_that_do_not_fit_are_refused) {
    static double sums[PARAMETERS];
    const dpamp_status invalid = DPAMP_INVALID;
    const dpamp_type wide = DPAMP_FLOAT64;
    dpamp_run *flat = begun_run(PARAMETERS, NULL);
    dpamp_run *run = begun_run(PARAMETERS, with_tensors());
    dpamp_gradients *gradients = NULL;
    ASSERT_OK(dpamp_gradients_create(run, &gradients));
    ASSERT_FAILS(dpamp_gradients_set_rows(gradients, 3, wide, rows, 1), invalid, "0 to 2");
    ASSERT_FAILS(dpamp_gradients_set_rows(gradients, 0, 4, rows, 1), invalid, "type is 4");
    ASSERT_FAILS(dpamp_gradients_set_rows(gradients, 2, wide, rows, 599), invalid, "the 600");
    ASSERT_FAILS(dpamp_run_accumulate(flat, 0, 1, gradients), invalid, "other tensors");
    ASSERT_FAILS(dpamp_run_tensor_factors(run, 0, 1, sums, wide, sums + 2), invalid, "overlap");
    ASSERT_FAILS(dpamp_run_tensor_factors(run, 0, 1, (double[]){1, 1, -1}, wide, sums), invalid,
                 "norms[2] is negative");
    ASSERT_OK(dpamp_run_tensor_factors(run, 0, RECORDS, *rows, wide, sums));
    ASSERT_FAILS(dpamp_run_release_tensor(run, 3, wide, sums, wide, sums), invalid, "tensor is 3");
    ASSERT_FAILS(dpamp_run_release_tensor(run, 1, wide, NULL, wide, sums), invalid, "only it has");
    ASSERT_FAILS(dpamp_run_release_tensor(run, 1, wide, sums, wide, sums + 1), invalid, "overlaps");
    ASSERT_FAILS(dpamp_run_release_tensor(run, 1, DPAMP_FLOAT32, sums, wide, sums), invalid,
                 "overlaps");
    ASSERT_OK(dpamp_run_release_tensor(run, 1, wide, sums, wide, sums));
    ASSERT_FAILS(dpamp_run_release_tensor(run, 1, wide, sums, wide, sums), DPAMP_OUT_OF_ORDER,
                 "released");
    dpamp_gradients_free(gradients);
    dpamp_run_free(flat);
    dpamp_run_free(run);
}
END_TEST

START_TEST(tensors_must_cover_the_parameters_and_the_groups) {
    dpamp_builder *builder = unit_builder("fixed", 2, 2, 1);
    ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){1, 2}, 2));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run_options *options = with_tensors();
    dpamp_run *run = NULL;
    const dpamp_status invalid = DPAMP_INVALID;
    ASSERT_FAILS(dpamp_run_options_add_tensor(options, 0, 0), invalid, "size");
    ASSERT_FAILS(dpamp_run_create(plan, 1, 7, options, &run), invalid, "3 tensors hold 2100");
    ASSERT_FAILS(dpamp_run_create(plan, 1, 7, NULL, &run), invalid, "no tensor is in group 1");
    ASSERT_OK(dpamp_run_options_add_tensor(options, 1, 2));
    ASSERT_FAILS(dpamp_run_create(plan, 1, PARAMETERS + 1, options, &run), invalid,
                 "tensor 3 is in group 2");
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, tensors_in_any_types_give_the_update_of_flat_rows, 0, TYPES);
    tcase_add_loop_test(tests, host_sums_are_released_in_place_with_nothing_held_for_each_parameter,
                        0, DPAMP_FLOAT32 + 1);
    tcase_add_test(tests, three_and_four_stay_within_the_clip_norm_in_bfloat16);
    tcase_add_test(tests, each_tensor_needs_its_gradients_once_for_each_call);
    tcase_add_test(tests, arrays_that_do_not_fit_are_refused);
    tcase_add_test(tests, tensors_must_cover_the_parameters_and_the_groups);
}
