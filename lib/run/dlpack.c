/* Reads DLPack's descriptions of arrays. */
#include "run/dlpack.h"

#include "run/gradients.h"

#include <dpamp/dlpack.h>
#include <inttypes.h>

typedef struct array {
    dpamp_type type;
    void *values;
} array;

static dpamp_status read_type(const char *name, DLDataType given, dpamp_type *type) {
    static const DLDataType types[] = {
        [DPAMP_FLOAT64] = {kDLFloat, 64, 1},   [DPAMP_FLOAT32] = {kDLFloat, 32, 1},
        [DPAMP_BFLOAT16] = {kDLBfloat, 16, 1}, [DPAMP_FLOAT16] = {kDLFloat, 16, 1},
        [DPAMP_INT32] = {kDLInt, 32, 1},       [DPAMP_INT64] = {kDLInt, 64, 1}};
    for (*type = DPAMP_FLOAT64; *type <= DPAMP_INT64; ++*type) {
        DLDataType known = types[*type];
        if (given.code == known.code && given.bits == known.bits && given.lanes == known.lanes) {
            return DPAMP_OK;
        }
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                    "%s has type code %d with %d bits and %d lanes, but must hold doubles, floats, "
                    "bfloat16, halves, or for sums whole numbers",
                    name, given.code, given.bits, given.lanes);
}

/* The axes from `first_axis` on must hold `size` numbers, side by side. */
static dpamp_status check_shape(const char *name, const DLTensor *given, int first_axis,
                                uint64_t size) {
    if (given->ndim < first_axis || (given->ndim > 0 && given->shape == NULL)) {
        return DPI_FAIL(DPAMP_INVALID, name, "%s has no shape, or too few axes", name);
    }
    double numbers = 1; /* exact up to far above any size, and cannot wrap around */
    for (int axis = given->ndim - 1; axis >= first_axis; axis--) {
        int64_t length = given->shape[axis];
        if (length > 1 && given->strides != NULL && (double)given->strides[axis] != numbers) {
            return DPI_FAIL(DPAMP_UNSUPPORTED, name, "%s is not contiguous along axis %d", name,
                            axis);
        }
        numbers *= length > 0 ? (double)length : 0;
    }
    if (numbers != (double)size) {
        return DPI_FAIL(DPAMP_INVALID, name,
                        "%s has %.0f numbers%s, but the tensor has %" PRIu64 " parameters", name,
                        numbers, first_axis > 0 ? " for each slot" : "", size);
    }
    return DPAMP_OK;
}

static dpamp_status read_array(const char *name, const DLTensor *given, int first_axis,
                               uint64_t size, array *found) {
    DLDeviceType device = given->device.device_type;
    if (device != kDLCPU && device != kDLCUDAHost) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "%s lies on a device of type %d, but must be in the processor's memory",
                        name, (int)device);
    }
    DPI_TRY(read_type(name, given->dtype, &found->type));
    DPI_TRY(check_shape(name, given, first_axis, size));
    bool is_empty = first_axis > 0 && given->shape[0] == 0;
    if (given->data == NULL && !is_empty) {
        return DPI_FAIL(DPAMP_INVALID, name, "%s has no data", name);
    }
    found->values = is_empty ? NULL : (char *)given->data + given->byte_offset;
    return DPAMP_OK;
}

dpamp_status dpamp_gradients_set_dlpack(dpamp_gradients *gradients, uint64_t tensor,
                                        const DLManagedTensor *rows) {
    DPI_STANDARD_ARITHMETIC;
    uint64_t size = 0;
    DPI_TRY(dpi_gradients_tensor_size(gradients, tensor, &size));
    DPI_REQUIRE(rows);
    const DLTensor *given = &rows->dl_tensor;
    array found;
    DPI_TRY(read_array("rows", given, 1, size, &found));
    int64_t slots = given->shape[0];
    int64_t stride = slots > 1 && given->strides != NULL ? given->strides[0] : (int64_t)size;
    if (slots < 0 || stride < (int64_t)size) {
        return DPI_FAIL(DPAMP_INVALID, "rows",
                        "rows has %" PRId64 " slots with a stride of %" PRId64
                        ", but each slot needs its own %" PRIu64 " numbers, in order",
                        slots, stride, size);
    }
    if (slots > 0) {
        DPI_TRY(dpi_gradients_set_rows(gradients, tensor, found.type, found.values, stride, slots));
    }
    return DPAMP_OK;
}

dpamp_status dpamp_run_release_dlpack(dpamp_run *run, uint64_t tensor, const DLManagedTensor *sums,
                                      const DLManagedTensor *update) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(update);
    const dpi_layout *layout = &run->clipper.layout;
    DPI_TRY(dpi_check_tensor(tensor, layout->tensor_count));
    uint64_t size = layout->tensors[tensor].range.count;
    array from = {DPAMP_FLOAT64, NULL};
    array to;
    if (sums != NULL) {
        DPI_TRY(read_array("sums", &sums->dl_tensor, 0, size, &from));
    }
    DPI_TRY(read_array("update", &update->dl_tensor, 0, size, &to));
    return dpamp_run_release_tensor(run, tensor, from.type, from.values, to.type, to.values);
}

/* Another major version may have moved every member but the version itself. */
static dpamp_status read_versioned(const char *name, const struct DLManagedTensorVersioned *given,
                                   DLManagedTensor *plain) {
    if (given->version.major != 1) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "%s is a tensor of DLPack %" PRIu32 ".%" PRIu32 ", but must be one of 1.x",
                        name, given->version.major, given->version.minor);
    }
    *plain = (DLManagedTensor){.dl_tensor = given->dl_tensor};
    return DPAMP_OK;
}

dpamp_status dpamp_gradients_set_dlpack_versioned(dpamp_gradients *gradients, uint64_t tensor,
                                                  const struct DLManagedTensorVersioned *rows) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(rows);
    DLManagedTensor plain;
    DPI_TRY(read_versioned("rows", rows, &plain));
    return dpamp_gradients_set_dlpack(gradients, tensor, &plain);
}

dpamp_status dpamp_run_release_dlpack_versioned(dpamp_run *run, uint64_t tensor,
                                                const struct DLManagedTensorVersioned *sums,
                                                const struct DLManagedTensorVersioned *update) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(update);
    DLManagedTensor from;
    DLManagedTensor to;
    if (sums != NULL) {
        DPI_TRY(read_versioned("sums", sums, &from));
    }
    DPI_TRY(read_versioned("update", update, &to));
    if (update->flags & DLPACK_FLAG_BITMASK_READ_ONLY) {
        return DPI_FAIL(DPAMP_INVALID, "update", "update is read-only, but must be written");
    }
    return dpamp_run_release_dlpack(run, tensor, sums != NULL ? &from : NULL, &to);
}
