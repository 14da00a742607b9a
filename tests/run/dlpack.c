/* Arrays that DLPack describes. */
#include "support/runs.h"

#include <dlpack/dlpack.h>

enum {
    RECORDS = 2,
    SIZE = 6,
    STRIDE = 8
};

static const DLDataType dtypes[] = {
    {kDLFloat, 64, 1}, {kDLFloat, 32, 1}, {kDLBfloat, 16, 1}, {kDLFloat, 16, 1}};

static dpamp_run *begun_run(dpamp_gradients **gradients) {
    dpamp_plan *plan = built_plan(unit_builder("fixed", 1, 1, 1));
    dpamp_run *run = started_run(plan, RECORDS, SIZE, seeded_options(1));
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_OK(dpamp_gradients_create(run, gradients));
    dpamp_plan_free(plan);
    return run;
}

static DLManagedTensor described(void *data, DLDataType type, int axes, int64_t *shape,
                                 int64_t *strides) {
    return (DLManagedTensor){.dl_tensor = {data, {kDLCPU, 0}, axes, type, shape, strides, 0}};
}

/* These bytes are ordinary numbers in every type. */
START_TEST(a_description_gives_what_its_pointer_and_type_do) {
    _Alignas(double) uint8_t bytes[sizeof(double) * (RECORDS * STRIDE + 1)];
    for (int i = 0; i < COUNT_OF(bytes); i++) {
        bytes[i] = i % 2 ? 0x3f : (uint8_t)(0x80 + i);
    }
    double updates[2][SIZE] = {{0}};
    dpamp_gradients *gradients[2] = {NULL};
    dpamp_run *runs[] = {begun_run(&gradients[0]), begun_run(&gradients[1])};
    DLManagedTensor rows = described(bytes, dtypes[_i], 4, (int64_t[]){RECORDS, 2, 1, 3},
                                     (int64_t[]){STRIDE, 3, 99, 1});
    DLManagedTensor update = described(updates[0], dtypes[_i], 2, (int64_t[]){2, 3}, NULL);
    rows.dl_tensor.byte_offset = sizeof(double);
    ASSERT_OK(dpamp_gradients_set_dlpack(gradients[0], 0, &rows));
    ASSERT_OK(dpamp_gradients_set_rows(gradients[1], 0, _i, bytes + sizeof(double), STRIDE));
    ASSERT_FAILS(dpamp_run_accumulate(runs[0], 0, 1, gradients[0]), DPAMP_INVALID, "for 2 slots");
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(dpamp_run_accumulate(runs[i], 0, RECORDS, gradients[i]));
    }
    ASSERT_OK(dpamp_run_release_dlpack(runs[0], 0, NULL, &update));
    ASSERT_OK(dpamp_run_release_tensor(runs[1], 0, _i, NULL, _i, updates[1]));
    ck_assert_mem_eq(updates[0], updates[1], sizeof updates[0]);
    for (int i = 0; i < 2; i++) {
        dpamp_gradients_free(gradients[i]);
        dpamp_run_free(runs[i]);
    }
}
END_TEST

static struct {
    int64_t axes;
    int64_t shape[3];
    int64_t strides[3];
    dpamp_status status;
    const char *words;
} shapes[] = {
    {0, {0}, {0}, DPAMP_INVALID, "too few axes"},
    {2, {2, 5}, {5, 1}, DPAMP_INVALID, "5 numbers for each slot"},
    {3, {2, -2, -3}, {6, 3, 1}, DPAMP_INVALID, "0 numbers"},
    {3, {2, 2, 3}, {6, 1, 2}, DPAMP_UNSUPPORTED, "not contiguous along axis 2"},
    {2, {2, 6}, {0, 1}, DPAMP_INVALID, "stride of 0"},
    {2, {2, 6}, {-6, 1}, DPAMP_INVALID, "stride of -6"},
    {2, {-1, 6}, {6, 1}, DPAMP_INVALID, "-1 slots"},
    {2, {0, 6}, {6, 1}, DPAMP_OK, ""},
    {2, {1, 6}, {0, 1}, DPAMP_OK, ""},
};

START_TEST(only_a_shape_that_fits_is_taken) {
    float values[RECORDS * SIZE] = {0};
    dpamp_gradients *gradients = NULL;
    dpamp_run *run = begun_run(&gradients);
    DLManagedTensor rows =
        described(values, dtypes[1], (int)shapes[_i].axes, shapes[_i].shape, shapes[_i].strides);
    ASSERT_FAILS(dpamp_gradients_set_dlpack(gradients, 0, &rows), shapes[_i].status,
                 shapes[_i].words);
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
}
END_TEST

START_TEST(other_devices_and_types_are_refused_and_nothing_is_spent) {
    float values[SIZE] = {0};
    double norms[RECORDS] = {0};
    dpamp_gradients *gradients = NULL;
    dpamp_run *run = begun_run(&gradients);
    ASSERT_OK(dpamp_run_clip_factors(run, 0, RECORDS, norms, norms));
    const DLManagedTensor good = described(values, dtypes[1], 1, &(int64_t){SIZE}, NULL);
    DLManagedTensor bad[] = {good, good, good, good};
    bad[0].dl_tensor.device.device_type = kDLCUDA;
    bad[1].dl_tensor.dtype.code = kDLUInt;
    bad[2].dl_tensor.dtype.lanes = 4;
    bad[3].dl_tensor.data = NULL;
    ASSERT_FAILS(dpamp_run_release_dlpack(run, 0, &bad[0], &good), DPAMP_UNSUPPORTED, "sums lies");
    ASSERT_FAILS(dpamp_run_release_dlpack(run, 0, &good, &bad[1]), DPAMP_UNSUPPORTED, "code 1");
    ASSERT_FAILS(dpamp_run_release_dlpack(run, 0, &good, &bad[2]), DPAMP_UNSUPPORTED, "4 lanes");
    ASSERT_FAILS(dpamp_run_release_dlpack(run, 0, &bad[3], &good), DPAMP_INVALID, "no data");
    ASSERT_OK(dpamp_run_release_dlpack(run, 0, &good, &good));
    ck_assert(values[0] != 0 && values[SIZE - 1] != 0);
    dpamp_gradients_free(gradients);
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_description_gives_what_its_pointer_and_type_do, 0,
                        COUNT_OF(dtypes));
    tcase_add_loop_test(tests, only_a_shape_that_fits_is_taken, 0, COUNT_OF(shapes));
    tcase_add_test(tests, other_devices_and_types_are_refused_and_nothing_is_spent);
}
