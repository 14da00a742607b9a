/* DLPack's header, with versioned tensors. One from before 1.0 lacks them, but a host may have a
 * later one, and their layout is fixed for all of 1.x. tests/run/dlpack.c holds both to it. */
#ifndef DPI_RUN_DLPACK_H
#define DPI_RUN_DLPACK_H

#include <dlpack/dlpack.h>

#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1U

struct DLManagedTensorVersioned {
    struct {
        uint32_t major;
        uint32_t minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif

#endif
