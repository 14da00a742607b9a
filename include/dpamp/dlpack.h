/** @file
 * The calls of tensors.h for arrays that DLPack describes, whose types and sizes they can check.
 *
 * Only a host that makes these calls needs DLPack's own header. They only borrow an array, and
 * never call its deleter. It must lie in the processor's memory, hold a ::dpamp_type, and be
 * contiguous with its last axis varying fastest.
 *
 * The versioned calls take the tensors of DLPack 1.x, whichever DLPack built the library.
 */
#ifndef DPAMP_DLPACK_H
#define DPAMP_DLPACK_H

#include <dpamp/tensors.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/** As dpamp_gradients_set_rows(). The first axis of `rows` is the slots, and may have a longer
 * stride. dpamp_run_accumulate() must then be called for exactly that many slots. */
DPAMP_API dpamp_status dpamp_gradients_set_dlpack(dpamp_gradients *gradients, uint64_t tensor,
                                                  const struct DLManagedTensor *rows);

/** As dpamp_run_release_tensor(). `sums` is NULL for the run's own, and may be `update`. */
DPAMP_API dpamp_status dpamp_run_release_dlpack(dpamp_run *run, uint64_t tensor,
                                                const struct DLManagedTensor *sums,
                                                const struct DLManagedTensor *update);

/** As dpamp_gradients_set_dlpack(). `rows` may be read-only. */
DPAMP_API dpamp_status dpamp_gradients_set_dlpack_versioned(
    dpamp_gradients *gradients, uint64_t tensor, const struct DLManagedTensorVersioned *rows);

/** As dpamp_run_release_dlpack(). `sums` may be read-only, but `update` may not. */
DPAMP_API dpamp_status dpamp_run_release_dlpack_versioned(
    dpamp_run *run, uint64_t tensor, const struct DLManagedTensorVersioned *sums,
    const struct DLManagedTensorVersioned *update);

#ifdef __cplusplus
}
#endif

#endif
