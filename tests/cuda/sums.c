/* Whole steps on a device, from rows to the update, beside a run that is given the same rows. It
 * runs on the emulator, and on a device if any. */
#include "pairs.h"

enum {
    TENSORS = 3,
    PARAMETERS = 1 + 4096 + 9001,
    MOST_SLOTS = 24,
    GAP = 5 /* between rows */
};

static const uint64_t sizes[TENSORS] = {1, 4096, 9001};
static const dpamp_type types[TENSORS] = {DPAMP_FLOAT16, DPAMP_BFLOAT16, DPAMP_FLOAT32};

typedef enum clipping {
    PLAIN,
    WIDE, /* no records in the plan, and so 64 bits */
    AUTOMATIC,
    VOTED,
    GROUPS,
    CLIPPINGS
} clipping;

static dpamp_run *run_with(clipping kind) {
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_builder_create("poisson", STEPS, &builder));
    ASSERT_OK(dpamp_builder_set_rate(builder, 0.75));
    ASSERT_OK(dpamp_builder_set_sigma(builder, 0.01));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, 0.7));
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_EXACT));
    ASSERT_OK(kind == WIDE ? dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_CONSTANT, 6)
                           : dpamp_builder_set_records(builder, MOST_SLOTS));
    if (kind == AUTOMATIC) {
        ASSERT_OK(dpamp_builder_set_automatic_clipping(builder, 0.01));
    } else if (kind == VOTED) {
        ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 1, 0.36));
    } else if (kind == GROUPS) {
        ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){1, 2}, 2));
    }
    dpamp_plan *plan = built_plan(builder);
    dpamp_run_options *options = seeded_options(3);
    for (int i = 0; i < TENSORS; i++) {
        ASSERT_OK(dpamp_run_options_add_tensor(options, sizes[i], kind == GROUPS ? i / 2 : 0));
    }
    dpamp_run *run = started_run(plan, MOST_SLOTS, PARAMETERS, options);
    dpamp_plan_free(plan);
    return run;
}

/* Rows that are clipped or not, huge, subnormal or zero. Two of each ten are not finite. */
static tensor rows_of(int which, uint64_t step) {
    static const double scales[] = {1, 1e-3, 3e38, 1e-39, 0, 0.02, 1e-6, 1, 1, 300};
    uint64_t stride = sizes[which] + GAP;
    tensor made = {.type = types[which], .bytes = MOST_SLOTS * stride * bytes_of(types[which])};
    made.expected = malloc(made.bytes);
    for (uint64_t i = 0; i < MOST_SLOTS * stride; i++) {
        uint64_t kind = (i / stride + step) % COUNT_OF(scales);
        double scale = types[which] == DPAMP_FLOAT16 ? fmin(scales[kind], 6e4) : scales[kind];
        double value = scale * ((double)(i * i % 10007) / 5003 - 1);
        bool is_spoilt = i % stride + 1 == sizes[which] && kind == 7U + (which > 0);
        value = is_spoilt || i % stride >= sizes[which] ? (i % 2 ? NAN : INFINITY) : value;
        dpi_store_numbers_baseline((dpi_number_type)made.type, &value, 1, true,
                                   made.expected + i * bytes_of(made.type));
    }
    made.memory = on_device(made.expected, made.bytes);
    return made;
}

/* The steps of the manual, for some slots. */
static void add_on_device(pair runs, const tensor *rows, dpi_range slots, char *sum) {
    double norms[TENSORS * MOST_SLOTS] = {0};
    float factors[TENSORS * MOST_SLOTS] = {0};
    const char *first_rows[TENSORS];
    dpi_memory room = on_device(norms, sizeof norms);
    for (int i = 0; i < TENSORS; i++) {
        first_rows[i] =
            (char *)rows[i].memory.start + slots.first * (sizes[i] + GAP) * bytes_of(types[i]);
        ASSERT_OK(dpamp_cuda_squared_norms(runs.cuda, slots.count, sizes[i], types[i],
                                           first_rows[i], sizes[i] + GAP,
                                           (double *)room.start + i * slots.count, NULL));
    }
    copy_now(norms, room.start, sizeof norms);
    for (size_t i = 0; i < COUNT_OF(norms); i++) {
        norms[i] = sqrt(norms[i]);
    }
    ASSERT_OK(dpamp_run_whole_factors(runs.run, slots.first, slots.count, norms, factors));
    copy_now(room.start, factors, sizeof factors);
    for (int i = 0; i < TENSORS; i++) {
        ASSERT_OK(dpamp_cuda_add_whole_rows(runs.cuda, slots.count, sizes[i], types[i],
                                            first_rows[i], sizes[i] + GAP,
                                            (float *)room.start + i * slots.count, sum, NULL));
        sum += sizes[i] * bytes_of(dpamp_run_sum_type(runs.run));
    }
    dpi_memory_free(device, &room);
}

static void compare_step(pair runs, uint64_t step) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_OK(dpamp_run_next_batch(runs.reference, &slots, &count));
    ASSERT_OK(dpamp_run_next_batch(runs.run, &slots, &count));
    ck_assert_uint_gt(count, 10);
    tensor rows[TENSORS];
    dpamp_gradients *gradients = NULL;
    ASSERT_OK(dpamp_gradients_create(runs.reference, &gradients));
    for (int i = 0; i < TENSORS; i++) {
        rows[i] = rows_of(i, step);
        ASSERT_OK(
            dpamp_gradients_set_rows(gradients, i, types[i], rows[i].expected, sizes[i] + GAP));
    }
    ASSERT_OK(dpamp_run_accumulate(runs.reference, 0, count, gradients));

    const dpamp_type whole = dpamp_run_sum_type(runs.run);
    tensor sum = tensor_from((dpi_range){0, PARAMETERS}, whole, DPAMP_FLOAT32);
    const size_t bytes = PARAMETERS * bytes_of(whole);
    ASSERT_OK(dpi_device_zero(device, sum.memory.start, bytes));
    add_on_device(runs, rows, (dpi_range){4, count - 4}, sum.memory.start);
    add_on_device(runs, rows, (dpi_range){0, 4}, sum.memory.start);
    void *expected = NULL;
    ASSERT_OK(dpamp_run_whole_sum(runs.reference, &expected));
    memcpy(sum.expected, expected, bytes);
    ck_assert_mem_ne(expected, (char *)expected + 1, bytes - 1);
    expect_on_device(&sum);

    queue(runs, &sum);
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    expect_released(runs, &sum);
    dpamp_gradients_free(gradients);
    for (int i = 0; i < TENSORS; i++) {
        free_tensor(&rows[i]);
    }
}

START_TEST(rows_give_the_processors_whole_numbers_and_update) {
    pair runs = {run_with(_i), run_with(_i), NULL};
    ASSERT_OK(dpamp_cuda_create(runs.run, 0, &runs.cuda));
    ck_assert_int_eq(dpamp_run_sum_type(runs.run), _i == WIDE ? DPAMP_INT64 : DPAMP_INT32);
    for (uint64_t step = 0; step < 3; step++) {
        compare_step(runs, step);
    }
    ck_assert_uint_gt(dpamp_run_non_finite(runs.run), 0);
    ck_assert_uint_eq(dpamp_run_non_finite(runs.run), dpamp_run_non_finite(runs.reference));
    free_pair(runs);
}
END_TEST

void add_tests(TCase *tests) {
    skip_without_device();
    tcase_add_loop_test(tests, rows_give_the_processors_whole_numbers_and_update, 0, CLIPPINGS);
}
