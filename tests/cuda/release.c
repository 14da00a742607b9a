/* The device's release beside the processor's. It runs on the emulator, and on a device if any. */
#include "pairs.h"
#include "random/stream.h"

static const strategy_case cases[] = {NO_CORRELATION, THREE_TAPS,     SIGNED_TAPS,
                                      TWO_BUFFERS,    SIGNED_BUFFERS, ONE_BUFFER};

static void expect_same_checkpoints(pair runs) {
    uint64_t size = 0;
    ASSERT_OK(dpamp_run_checkpoint_bytes(runs.run, &size));
    char *both = malloc(2 * size);
    ASSERT_OK(dpamp_run_to_buffer(runs.run, both, size));
    ASSERT_OK(dpamp_run_to_buffer(runs.reference, both + size, size));
    ck_assert_mem_eq(both, both + size, size);
    free(both);
}

/* Cuts the slice into tensors of each pair of types, from 1 number to several tiles, queued
 * backwards. */
static void release_ragged_step(pair runs, dpi_range slice, dpi_stream *random) {
    tensor tensors[200];
    size_t count = 0;
    const dpamp_type sums_types[] = {dpamp_run_sum_type(runs.run), DPAMP_FLOAT32, DPAMP_FLOAT64};
    begin_steps(runs);
    for (uint64_t left = slice.count; left > 0; count++) {
        uint64_t size = 1 + dpi_stream_below(random, 1U << dpi_stream_below(random, 13));
        size = count + 1 < COUNT_OF(tensors) ? dpi_smaller(size, left) : left;
        left -= size;
        tensors[count] = tensor_from((dpi_range){slice.first + left, size}, sums_types[count % 3],
                                     (dpamp_type)(count % 4));
        queue(runs, &tensors[count]);
    }
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    for (size_t i = 0; i < count; i++) {
        expect_released(runs, &tensors[i]);
    }
}

/* With tier 3 forced, the device leaves every coordinate undecided. The slices pass 2^32, and 2^36,
 * where the cipher's counter passes 2^32. */
START_TEST(ragged_tensors_of_each_type_get_the_processors_bits_with_each_tier_forced) {
    static const dpi_range slices[] = {
        {0, 9001}, {(UINT64_C(1) << 32) - 3333, 6000}, {(UINT64_C(1) << 36) - 700, 5000}};
    const int tier = 1 + _i / COUNT_OF(cases);
    const dpi_range slice = slices[(_i + tier) % COUNT_OF(slices)];
    pair runs = pair_of(cases[_i % COUNT_OF(cases)], slice);
    if (tier >= 2) {
        runs.cuda->releaser.tier1_floor = INFINITY;
    }
    if (tier == 3) {
        runs.cuda->releaser.tier2_error = INFINITY;
    }
    dpamp_key key = test_key();
    dpi_stream random;
    dpi_stream_open(&random, &key, _i, 0);
    for (int step = 0; step < STEPS; step++) {
        release_ragged_step(runs, slice, &random);
    }
    expect_same_checkpoints(runs);
    free_pair(runs);
}
END_TEST

/* Enough for several uniforms that need a third word, which only the state would show. */
START_TEST(a_long_tensor_gets_the_processors_bits) {
    const dpi_range slice = {5, 700000};
    pair runs = pair_of(_i ? ONE_BUFFER : NO_CORRELATION, slice);
    begin_steps(runs);
    release_on_both(runs, slice, DPAMP_FLOAT32);
    expect_same_checkpoints(runs);
    free_pair(runs);
}
END_TEST

/* The divisors make updates vanish, turn subnormal and overflow in each narrow type. */
START_TEST(updates_are_rounded_alike_at_both_ends_of_each_type) {
    static const double divisors[] = {1e-30, 3e-5, 7e4, 1e30};
    const dpi_range slice = {0, 3000};
    dpamp_builder *builder = builder_with(strategy_of(THREE_TAPS), DPAMP_RELEASE_EXACT, STEPS);
    ASSERT_OK(dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_CONSTANT, divisors[_i]));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, _i == 0 ? 3e8 : _i == 3 ? 1e-10 : 1));
    pair runs = pair_from(builder, slice);
    for (dpamp_type type = DPAMP_FLOAT64; type <= DPAMP_FLOAT16; type++) {
        begin_steps(runs);
        release_on_both(runs, slice, type);
    }
    free_pair(runs);
}
END_TEST

START_TEST(a_changing_sigma_and_an_adaptive_clip_are_followed) {
    const dpi_range slice = {0, 700};
    dpamp_builder *builder =
        decaying_builder_with(strategy_of(THREE_TAPS), DPAMP_RELEASE_EXACT, STEPS);
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 1, 0.36));
    pair runs = pair_from(builder, slice);
    for (int step = 0; step < STEPS; step++) {
        begin_steps(runs);
        release_on_both(runs, slice, DPAMP_FLOAT32);
    }
    expect_same_checkpoints(runs);
    free_pair(runs);
}
END_TEST

static void release_step_on_processor(pair runs, dpi_range range) {
    tensor sums = tensor_of(range, DPAMP_FLOAT64);
    tensor again = tensor_of(range, DPAMP_FLOAT64);
    release_on_processor(runs.run, &sums);
    release_on_processor(runs.reference, &again);
    ck_assert_mem_eq(sums.expected, again.expected, sums.bytes);
    free_tensor(&sums);
    free_tensor(&again);
}

static void resume_on_device(pair *runs, dpi_range slice) {
    dpamp_checkpoint *checkpoint = checkpoint_of(runs->run);
    uint64_t step = dpamp_run_step(runs->run);
    dpamp_run_free(runs->run);
    ASSERT_FAILS(dpamp_cuda_release(runs->cuda, NULL), DPAMP_OUT_OF_ORDER, "has been freed");
    dpamp_cuda_free(runs->cuda);
    dpamp_run_options *options = options_for(slice);
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, step, runs->reference->plan, RECORDS,
                                      dpi_range_end(slice), options, &runs->run));
    ASSERT_OK(dpamp_cuda_create(runs->run, 0, &runs->cuda));
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(checkpoint);
}

START_TEST(the_state_moves_within_a_step_through_a_checkpoint_and_back) {
    const dpi_range slice = {100, 1500};
    pair runs = pair_of(SIGNED_BUFFERS, slice);
    for (int step = 0; step < STEPS - 1; step++) {
        begin_steps(runs);
        release_on_both(runs, (dpi_range){100, 600}, DPAMP_FLOAT32);
        release_step_on_processor(runs, (dpi_range){700, 200});
        release_on_both(runs, (dpi_range){900, 700}, DPAMP_BFLOAT16);
        if (step == 2) {
            expect_same_checkpoints(runs);
        } else if (step == 4) {
            resume_on_device(&runs, slice);
        }
    }
    dpamp_cuda_free(runs.cuda);
    runs.cuda = NULL;
    begin_steps(runs);
    release_step_on_processor(runs, slice);
    expect_same_checkpoints(runs);
    free_pair(runs);
}
END_TEST

static dpamp_run *continued(dpamp_run *saved, int step, const dpamp_run_options *options) {
    const uint8_t bytes[DPAMP_KEY_BYTES + 4] = "each of the steps starts its key in";
    dpamp_checkpoint *checkpoint = checkpoint_of(saved);
    dpamp_key *fresh = NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_key_import(bytes + step, DPAMP_KEY_BYTES, &fresh));
    ASSERT_OK(dpamp_checkpoint_continue(checkpoint, fresh, saved->plan, RECORDS,
                                        saved->identity.parameters, options, &run));
    dpamp_key_free(fresh);
    dpamp_checkpoint_free(checkpoint);
    return run;
}

/* Three resumes, so that the taps of one step reach back to three keys. */
START_TEST(each_draw_takes_the_key_of_its_step_after_a_resume_with_a_fresh_key) {
    const dpi_range slice = {0, 1500};
    dpamp_plan *plan = built_plan(
        builder_with(strategy_of(_i % 2 ? TWO_BUFFERS : THREE_TAPS), DPAMP_RELEASE_EXACT, STEPS));
    dpamp_run_options *options = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_trust_data_order(options));
    pair runs = {0};
    ASSERT_OK(dpamp_run_create(plan, RECORDS, dpi_range_end(slice), options, &runs.run));
    for (int step = 0; step < STEPS; step++) {
        if (step == 0 || step == 2 || step == 4) {
            pair old = runs;
            runs.run = continued(old.run, step, options);
            runs.reference = continued(old.run, step, options);
            free_pair(old);
            ASSERT_OK(dpamp_cuda_create(runs.run, 0, &runs.cuda));
            runs.cuda->releaser.tier1_floor *= _i / 2 ? INFINITY : 1;
        }
        begin_steps(runs);
        release_on_both(runs, slice, DPAMP_FLOAT32);
    }
    ck_assert_uint_ge(runs.run->noise->source.later_count, 2);
    free_pair(runs);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(sums_that_are_not_finite_are_refused_with_nothing_lost) {
    const dpamp_type type = _i % 2 ? DPAMP_FLOAT32 : DPAMP_FLOAT64;
    const size_t size = bytes_of(type);
    pair runs = pair_of(_i / 2 ? TWO_BUFFERS : THREE_TAPS, (dpi_range){0, 5600});
    begin_steps(runs);
    tensor sound = tensor_from((dpi_range){0, 5000}, dpamp_run_sum_type(runs.run), DPAMP_FLOAT32);
    tensor spoilt = tensor_of((dpi_range){5000, 600}, type);
    static const double faults[] = {INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        double fault = 0;
        dpi_store_numbers_baseline((dpi_number_type)type, &faults[i], 1, true, &fault);
        copy_now((char *)spoilt.memory.start + i * 599 / 2 * size, &fault, size);
        queue(runs, &sound);
        queue(runs, &spoilt);
        ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_INVALID, "NaN or infinity");
        expect_on_device(&sound);
        copy_now(spoilt.memory.start, spoilt.expected, spoilt.bytes);
    }
    queue(runs, &sound);
    queue(runs, &spoilt);
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    expect_released(runs, &sound);
    expect_released(runs, &spoilt);
    expect_same_checkpoints(runs);
    free_pair(runs);
}
END_TEST

static dpamp_status release_two(pair runs, void *values, uint64_t second_first, size_t offset) {
    ASSERT_OK(dpamp_cuda_queue(runs.cuda, 10, 20, DPAMP_FLOAT32, values));
    ASSERT_OK(
        dpamp_cuda_queue(runs.cuda, second_first, 20, DPAMP_FLOAT32, (float *)values + offset));
    return dpamp_cuda_release(runs.cuda, NULL);
}

START_TEST(each_coordinate_is_released_once_a_step) {
    pair runs = pair_of(THREE_TAPS, (dpi_range){10, 60});
    tensor sums = tensor_of((dpi_range){10, 40}, DPAMP_FLOAT32);
    void *values = sums.memory.start;
    const int64_t *slots = NULL;
    uint64_t count = 0;
    ASSERT_FAILS(release_two(runs, values, 30, 20), DPAMP_OUT_OF_ORDER, "no step has begun");
    begin_steps(runs);
    ASSERT_FAILS(release_two(runs, values, 29, 20), DPAMP_OUT_OF_ORDER, "index 29");
    ASSERT_FAILS(release_two(runs, values, 30, 19), DPAMP_INVALID, "overlap");
    ASSERT_FAILS(release_two(runs, values, 30, 0), DPAMP_INVALID, "overlap");
    for (int shift = 0; shift < 2; shift++) {
        ASSERT_OK(dpamp_cuda_queue_sums(runs.cuda, 10, 20, DPAMP_FLOAT32, values, DPAMP_FLOAT16,
                                        (float *)values + shift));
        ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_INVALID, "apart from its sums");
    }
    queue(runs, &sums);
    dpamp_cuda_clear(runs.cuda);
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    expect_on_device(&sums);

    ASSERT_OK(release_two(runs, values, 30, 20));
    ASSERT_FAILS(release_two(runs, values, 50, 20), DPAMP_OUT_OF_ORDER, "index 10");
    ASSERT_FAILS(dpamp_run_release(runs.run, 49, 1, DPAMP_FLOAT64, &(double){0}, DPAMP_FLOAT64,
                                   &(double){0}),
                 DPAMP_OUT_OF_ORDER, "index 49");
    ASSERT_FAILS(dpamp_run_next_batch(runs.run, &slots, &count), DPAMP_OUT_OF_ORDER,
                 "coordinate 50");
    release_on_both(runs, (dpi_range){50, 20}, DPAMP_FLOAT16);
    expect_released(runs, &sums);

    ASSERT_OK(dpamp_run_next_batch(runs.run, &slots, &count));
    ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_OUT_OF_ORDER, "not been accumulated");
    free_pair(runs);
}
END_TEST

START_TEST(bad_arrays_are_refused_by_name) {
    pair runs = pair_of(NO_CORRELATION, (dpi_range){0, 40});
    tensor sums = tensor_of((dpi_range){0, 40}, DPAMP_FLOAT32);
    char *values = sums.memory.start;
    dpamp_cuda *cuda = runs.cuda;
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 40, DPAMP_FLOAT32, sums.expected), DPAMP_INVALID,
                 "it is the host's");
    ck_assert_str_eq(dpamp_error_argument(), "values");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 9, DPAMP_FLOAT32, values + 2), DPAMP_INVALID, "aligned");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 9, DPAMP_FLOAT32, NULL), DPAMP_INVALID, "NULL");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 9, 9, values), DPAMP_INVALID, "type is 9");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 9, DPAMP_INT32, values), DPAMP_INVALID, "type is");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 9, DPAMP_BFLOAT16, values), DPAMP_UNSUPPORTED,
                 "16 bits");
    const dpamp_type whole = dpamp_run_sum_type(runs.run);
    ASSERT_FAILS(dpamp_cuda_queue_sums(cuda, 0, 9, DPAMP_FLOAT16, values, DPAMP_FLOAT16, values),
                 DPAMP_UNSUPPORTED, "16 bits");
    ASSERT_FAILS(dpamp_cuda_queue_sums(cuda, 0, 9, DPAMP_INT32 + DPAMP_INT64 - whole, values,
                                       DPAMP_FLOAT32, values),
                 DPAMP_INVALID, "sums_type");
    ASSERT_FAILS(dpamp_cuda_queue_sums(cuda, 0, 9, whole, values, DPAMP_FLOAT32, sums.expected),
                 DPAMP_INVALID, "update is not in");
    ASSERT_FAILS(dpamp_cuda_queue_sums(cuda, 0, 9, whole, NULL, DPAMP_FLOAT32, values),
                 DPAMP_INVALID, "sums must not be NULL");
    ASSERT_FAILS(dpamp_cuda_queue(cuda, 1, UINT64_MAX, DPAMP_FLOAT32, values), DPAMP_INVALID,
                 "slice's coordinates");
    ASSERT_FAILS(dpamp_cuda_queue_tensor(cuda, 1, DPAMP_FLOAT32, values), DPAMP_INVALID, "tensor");
    ASSERT_FAILS(dpamp_cuda_queue(NULL, 0, 9, DPAMP_FLOAT32, values), DPAMP_INVALID, "cuda");
    ASSERT_OK(dpamp_cuda_queue(cuda, 40, 0, DPAMP_FLOAT32, NULL));
    ASSERT_OK(dpamp_cuda_queue_tensor(cuda, 0, DPAMP_FLOAT32, values));
    begin_steps(runs);
    ASSERT_OK(dpamp_cuda_release(cuda, NULL));
    expect_released(runs, &sums);
    ASSERT_FAILS(dpamp_cuda_create(runs.run, 0, &cuda), DPAMP_OUT_OF_ORDER, "already has a device");
    free_pair(runs);
}
END_TEST

START_TEST(bands_and_the_float_release_are_refused) {
    dpamp_plan *plan = built_plan(
        builder_with(strategy_of(_i ? FIVE_BANDS : THREE_TAPS), (dpamp_release)_i, STEPS));
    dpamp_run *run = started_run(plan, RECORDS, 10, seeded_options(1));
    dpamp_cuda *cuda = NULL;
    ASSERT_FAILS(dpamp_cuda_create(run, 0, &cuda), DPAMP_UNSUPPORTED,
                 _i ? "has 5 bands" : "release is float");
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
    skip_without_device();
    tcase_add_loop_test(tests,
                        ragged_tensors_of_each_type_get_the_processors_bits_with_each_tier_forced,
                        0, 3 * COUNT_OF(cases));
    tcase_add_loop_test(tests, a_long_tensor_gets_the_processors_bits, 0, 2);
    tcase_add_loop_test(tests, updates_are_rounded_alike_at_both_ends_of_each_type, 0, 4);
    tcase_add_test(tests, a_changing_sigma_and_an_adaptive_clip_are_followed);
    tcase_add_test(tests, the_state_moves_within_a_step_through_a_checkpoint_and_back);
    tcase_add_loop_test(tests, each_draw_takes_the_key_of_its_step_after_a_resume_with_a_fresh_key,
                        0, 4);
    tcase_add_loop_test(tests, sums_that_are_not_finite_are_refused_with_nothing_lost, 0, 4);
    tcase_add_test(tests, each_coordinate_is_released_once_a_step);
    tcase_add_test(tests, bad_arrays_are_refused_by_name);
    tcase_add_loop_test(tests, bands_and_the_float_release_are_refused, 0, 2);
}
