/* Arrays that DLPack describes. */
#include "run/dlpack.h"

#include "support/runs.h"

#include <stddef.h>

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

typedef struct DLManagedTensorVersioned versioned;

/* This holds of DLPack's own declaration in one build, and of the library's in another. */
_Static_assert(offsetof(versioned, version.major) == 0 && offsetof(versioned, version.minor) == 4 &&
                   offsetof(versioned, flags) == 8 + 2 * sizeof(void *) &&
                   offsetof(versioned, dl_tensor) == 16 + 2 * sizeof(void *) &&
                   DLPACK_FLAG_BITMASK_READ_ONLY == 1,
               "the layout of DLPack 1.x");

static versioned with_version(DLManagedTensor plain, uint32_t major, uint64_t flags) {
    return (versioned){.version = {major, 99}, .flags = flags, .dl_tensor = plain.dl_tensor};
}

/* The second round gives sums of its own. */
START_TEST(versioned_tensors_release_the_same_unless_they_cannot_be_read_or_written) {
    float values[RECORDS * SIZE] = {0.5F, -0.25F, 0, 0, 0, 0.125F, 0.25F};
    float updates[2][SIZE] = {{0}};
    int64_t shape[] = {RECORDS, SIZE};
    dpamp_gradients *gradients[2] = {NULL};
    dpamp_run *runs[] = {begun_run(&gradients[0]), begun_run(&gradients[1])};
    DLManagedTensor plain_rows = described(values, dtypes[1], 2, shape, NULL);
    DLManagedTensor plain_sums = described(values, dtypes[1], 1, &shape[1], NULL);
    DLManagedTensor plain[] = {described(updates[0], dtypes[1], 1, &shape[1], NULL),
                               described(updates[1], dtypes[1], 1, &shape[1], NULL)};
    versioned rows = with_version(plain_rows, 1, DLPACK_FLAG_BITMASK_READ_ONLY);
    versioned sums = with_version(plain_sums, 1, DLPACK_FLAG_BITMASK_READ_ONLY);
    versioned update = with_version(plain[0], 1, 0);
    versioned locked = with_version(plain[0], 1, DLPACK_FLAG_BITMASK_READ_ONLY);
    versioned later = with_version(plain[0], 2, 0);

    ASSERT_FAILS(dpamp_gradients_set_dlpack_versioned(gradients[0], 0, &later), DPAMP_UNSUPPORTED,
                 "rows is a tensor of DLPack 2.99");
    ASSERT_OK(dpamp_gradients_set_dlpack_versioned(gradients[0], 0, &rows));
    ASSERT_OK(dpamp_gradients_set_dlpack(gradients[1], 0, &plain_rows));
    for (int i = 0; i < 2; i++) {
        double norms[RECORDS] = {0};
        ASSERT_OK(_i ? dpamp_run_clip_factors(runs[i], 0, RECORDS, norms, norms)
                     : dpamp_run_accumulate(runs[i], 0, RECORDS, gradients[i]));
    }
    const versioned *given = _i ? &sums : NULL;
    ASSERT_FAILS(dpamp_run_release_dlpack_versioned(runs[0], 0, given, &locked), DPAMP_INVALID,
                 "read-only");
    ASSERT_FAILS(dpamp_run_release_dlpack_versioned(runs[0], 0, given, &later), DPAMP_UNSUPPORTED,
                 "update is a tensor of DLPack 2");
    ASSERT_FAILS(dpamp_run_release_dlpack_versioned(runs[0], 0, &later, &update), DPAMP_UNSUPPORTED,
                 "sums is a tensor of DLPack 2");
    ck_assert_mem_eq(updates[0], (float[SIZE]){0}, sizeof updates[0]);
    ASSERT_OK(dpamp_run_release_dlpack_versioned(runs[0], 0, given, &update));
    ASSERT_OK(dpamp_run_release_dlpack(runs[1], 0, _i ? &plain_sums : NULL, &plain[1]));
    ck_assert_mem_eq(updates[0], updates[1], sizeof updates[0]);
    for (int i = 0; i < 2; i++) {
        dpamp_gradients_free(gradients[i]);
        dpamp_run_free(runs[i]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(
        tests, versioned_tensors_release_the_same_unless_they_cannot_be_read_or_written, 0, 2);
    tcase_add_loop_test(tests, a_description_gives_what_its_pointer_and_type_do, 0,
                        COUNT_OF(dtypes));
    tcase_add_loop_test(tests, only_a_shape_that_fits_is_taken, 0, COUNT_OF(shapes));
    tcase_add_test(tests, other_devices_and_types_are_refused_and_nothing_is_spent);
}
