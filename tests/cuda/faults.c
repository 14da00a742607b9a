/* What only an emulated device can show: its costs, and its failures. */
#include "emulator.h"
#include "pairs.h"

static const dpi_range slice = {0, 5000};

static void expect_nothing_left(void) {
    ck_assert_uint_eq(emulator.blocks_held, 0);
    ck_assert_uint_eq(emulator.freed_unwiped, 0);
}

START_TEST(many_tensors_take_two_launches_and_one_wait) {
    pair runs = pair_of(_i ? TWO_BUFFERS : THREE_TAPS, slice);
    for (int step = 0; step < 3; step++) {
        tensor sums = tensor_of(slice, DPAMP_FLOAT32);
        begin_steps(runs);
        emulator.waits = emulator.launches = 0;
        for (uint64_t first = 0; first < slice.count; first += 20) {
            ASSERT_OK(dpamp_cuda_queue(runs.cuda, first, 20, DPAMP_FLOAT32,
                                       (float *)sums.memory.start + first));
        }
        ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
        ck_assert_uint_eq(emulator.launches, 2);
        /* The first step also sends the keys and the state. */
        ck_assert_uint_eq(emulator.waits, step == 0 ? 2 + _i : 1);
        expect_released(runs, &sums);
    }
    free_pair(runs);
    expect_nothing_left();
}
END_TEST

START_TEST(whole_numbers_need_no_launch_to_check_them) {
    pair runs = pair_of(THREE_TAPS, slice);
    tensor sums = tensor_from(slice, dpamp_run_sum_type(runs.run), DPAMP_FLOAT32);
    begin_steps(runs);
    queue(runs, &sums);
    emulator.launches = 0;
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    ck_assert_uint_eq(emulator.launches, 1);
    expect_released(runs, &sums);
    free_pair(runs);
}
END_TEST

START_TEST(taps_take_no_device_memory_for_each_parameter) {
    pair runs = pair_of(THREE_TAPS, (dpi_range){0, UINT64_C(1000000000000)});
    begin_steps(runs);
    release_on_both(runs, (dpi_range){UINT64_C(999999000000), 100000}, DPAMP_BFLOAT16);
    ASSERT_BETWEEN(emulator.device_bytes, 1, 300000);
    free_pair(runs);
}
END_TEST

START_TEST(a_lack_of_memory_leaks_and_spends_nothing) {
    pair runs = pair_of(TWO_BUFFERS, slice);
    dpamp_cuda_free(runs.cuda);
    runs.cuda = NULL;
    uint64_t failures = 0;
    for (; runs.cuda == NULL; failures++) {
        expect_nothing_left();
        emulator.allocations_to_failure = failures + 1;
        dpamp_status status = dpamp_cuda_create(runs.run, 0, &runs.cuda);
        ASSERT_FAILS(status, runs.cuda == NULL ? DPAMP_OUT_OF_MEMORY : DPAMP_OK, "");
    }
    ck_assert_uint_gt(failures, 20);
    emulator.allocations_to_failure = 0;
    tensor sums = tensor_of(slice, DPAMP_FLOAT32);
    begin_steps(runs);
    for (uint64_t turn = 0; turn < 3; turn++) {
        emulator.allocations_to_failure = turn == 0 ? 1 : 2;
        queue(runs, &sums);
        ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_OUT_OF_MEMORY, "allocate");
    }
    queue(runs, &sums);
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    expect_released(runs, &sums);
    free_pair(runs);
    expect_nothing_left();
}
END_TEST

static void shrink_noise(dpi_release_launch *launch) {
    launch->cells.per_noise *= 1 - 0x1p-20;
}

static void spoil_tier_2_alone(dpi_release_launch *launch) {
    if (isinf(launch->tier1_floor)) {
        shrink_noise(launch);
    }
}

static void lose_marks(dpi_release_launch *launch) {
    static uint8_t elsewhere[64];
    launch->marks = elsewhere;
}

static void double_the_unit(dpi_release_launch *launch) {
    launch->sum_unit *= 2;
}

static void drop_a_tap(dpi_release_launch *launch) {
    launch->draws = 3;
}

START_TEST(a_device_that_differs_from_the_processor_is_refused) {
    void (*const faults[])(dpi_release_launch *) = {shrink_noise, spoil_tier_2_alone, lose_marks,
                                                    drop_a_tap, double_the_unit};
    pair runs = pair_of(THREE_TAPS, slice);
    dpamp_cuda_free(runs.cuda);
    runs.cuda = NULL;
    emulator.spoil_launch = faults[_i];
    ASSERT_FAILS(dpamp_cuda_create(runs.run, 0, &runs.cuda), DPAMP_INTERNAL,
                 "differ from the processor's");
    emulator.spoil_launch = NULL;
    free_pair(runs);
    expect_nothing_left();
}
END_TEST

START_TEST(noise_that_a_failed_device_may_have_released_is_never_used_again) {
    pair runs = pair_of(_i ? TWO_BUFFERS : THREE_TAPS, slice);
    begin_steps(runs);
    release_on_both(runs, (dpi_range){0, 1000}, DPAMP_FLOAT32);
    tensor sums = tensor_of((dpi_range){1000, 4000}, DPAMP_FLOAT32);
    queue(runs, &sums);
    emulator.waits_to_failure = 1;
    ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_IO_ERROR, "device failed");
    queue(runs, &sums);
    ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_OUT_OF_ORDER,
                 _i ? "state was lost" : "already released");
    free_tensor(&sums);
    free_pair(runs);
}
END_TEST

START_TEST(a_state_that_cannot_be_fetched_is_neither_used_nor_saved) {
    static char buffer[100000];
    pair runs = pair_of(TWO_BUFFERS, slice);
    begin_steps(runs);
    release_on_both(runs, slice, DPAMP_FLOAT32);
    uint64_t size = 0;
    ASSERT_OK(dpamp_run_checkpoint_bytes(runs.run, &size));
    emulator.waits_to_failure = 1;
    ASSERT_FAILS(dpamp_run_to_buffer(runs.run, buffer, size), DPAMP_IO_ERROR, "device failed");
    emulator.waits_to_failure = 1;
    dpi_releaser_free(&runs.cuda->releaser);
    runs.cuda->releaser.offload.noise = NULL;
    ASSERT_FAILS(dpamp_run_to_buffer(runs.run, buffer, size), DPAMP_OUT_OF_ORDER, "state was lost");
    begin_step(runs.run);
    double sum = 0;
    ASSERT_FAILS(dpamp_run_release_double(runs.run, 0, 1, &sum, &sum), DPAMP_OUT_OF_ORDER,
                 "state was lost");
    free_pair(runs);
    expect_nothing_left();
}
END_TEST

START_TEST(a_stream_that_captures_and_an_array_that_ends_too_soon_are_refused) {
    pair runs = pair_of(THREE_TAPS, slice);
    tensor sums = tensor_of(slice, DPAMP_FLOAT32);
    begin_steps(runs);
    ASSERT_FAILS(dpamp_cuda_queue(runs.cuda, 0, 2501, DPAMP_FLOAT64, sums.memory.start),
                 DPAMP_INVALID, "ends outside");
    queue(runs, &sums);
    emulator.is_capturing = true;
    ASSERT_FAILS(dpamp_cuda_release(runs.cuda, NULL), DPAMP_INVALID, "capturing a graph");
    emulator.is_capturing = false;
    expect_on_device(&sums);
    free_tensor(&sums);
    free_pair(runs);
}
END_TEST

START_TEST(a_library_of_another_version_gets_no_private_calls) {
    ck_assert_ptr_null(dpamp_private_calls(NULL));
    ck_assert_ptr_null(dpamp_private_calls("0.1.0"));
    ck_assert_ptr_nonnull(strstr(dpamp_error_message(), "must match"));
    ck_assert_ptr_nonnull(dpamp_private_calls(dpamp_version()));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, many_tensors_take_two_launches_and_one_wait, 0, 2);
    tcase_add_test(tests, whole_numbers_need_no_launch_to_check_them);
    tcase_add_test(tests, taps_take_no_device_memory_for_each_parameter);
    tcase_add_test(tests, a_lack_of_memory_leaks_and_spends_nothing);
    tcase_add_loop_test(tests, a_device_that_differs_from_the_processor_is_refused, 0, 5);
    tcase_add_loop_test(tests, noise_that_a_failed_device_may_have_released_is_never_used_again, 0,
                        2);
    tcase_add_test(tests, a_state_that_cannot_be_fetched_is_neither_used_nor_saved);
    tcase_add_test(tests, a_stream_that_captures_and_an_array_that_ends_too_soon_are_refused);
    tcase_add_test(tests, a_library_of_another_version_gets_no_private_calls);
}
