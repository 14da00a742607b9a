/** @file
 * libdpamp-cuda: a run's clipped sums and exact release on an NVIDIA GPU, with the bits of the
 * processor's.
 *
 * In each step the host queues its tensors of clipped sums, and then releases them all at once. The
 * run's rules hold as on the processor, and a step may be released partly on each.
 *
 * A handle counts as part of its run: use the two from one thread at a time. Errors are read with
 * dpamp_error_message(). Every array is in the device's memory, or in managed memory.
 */
#ifndef DPAMP_CUDA_H
#define DPAMP_CUDA_H

#include <dpamp/tensors.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The same type as `cudaStream_t` and `CUstream`. NULL is the legacy default stream. */
typedef struct CUstream_st *dpamp_cuda_stream;

/** A run's release on one device. */
typedef struct dpamp_cuda dpamp_cuda;

/** Gives the run a device, by CUDA's number for it. A run has at most one. The plan must use the
 * exact release, with no correlation, taps or buffers. The device first releases a few thousand
 * coordinates under a test key, and is refused with ::DPAMP_INTERNAL if any bit differs from the
 * processor's. No device or too old a driver gives ::DPAMP_UNSUPPORTED. */
DPAMP_API dpamp_status dpamp_cuda_create(dpamp_run *run, uint64_t device, dpamp_cuda **cuda);

/** Hands the state of buffers back to the run, and wipes the key and the state from the device.
 * First wait for any norms that are under way. The handle and its run may be freed in either order.
 */
DPAMP_API void dpamp_cuda_free(dpamp_cuda *cuda);

/** Queues the sums of the `count` coordinates from index `first` of the whole model, and the array
 * for their update. The types are as for dpamp_run_release(): the sums are whole numbers of
 * dpamp_run_sum_type(), floats or doubles. `update` may be `sums` if the two types have one size.
 * Both may be NULL if `count` is 0. Nothing is read or written until dpamp_cuda_release(). */
DPAMP_API dpamp_status dpamp_cuda_queue_sums(dpamp_cuda *cuda, uint64_t first, uint64_t count,
                                             dpamp_type sums_type, const void *sums,
                                             dpamp_type update_type, void *update);

/** As dpamp_cuda_queue_sums(), for sums in floats or doubles whose update takes their place. */
DPAMP_API dpamp_status dpamp_cuda_queue(dpamp_cuda *cuda, uint64_t first, uint64_t count,
                                        dpamp_type type, void *values);

/** As dpamp_cuda_queue(), for the coordinates of one of the run's tensors. */
DPAMP_API dpamp_status dpamp_cuda_queue_tensor(dpamp_cuda *cuda, uint64_t tensor, dpamp_type type,
                                               void *values);

/** Empties the queue, and releases nothing. */
DPAMP_API void dpamp_cuda_clear(dpamp_cuda *cuda);

/** Writes the updates of the queued sums, as dpamp_run_release() would, after the work that is
 * already on the stream. It waits for the stream, so the updates are ready when it returns. The
 * queue is then empty, whatever the status.
 *
 * If any sum is not finite, or any other rule is broken, no array changes and no noise is spent.
 * ::DPAMP_IO_ERROR means that the device failed. The coordinates may then count as released, and
 * their arrays must be treated as secret, since they may still hold sums. */
DPAMP_API dpamp_status dpamp_cuda_release(dpamp_cuda *cuda, dpamp_cuda_stream stream);

/** Writes the squared L2 norm of each of `count` rows of `columns` numbers. Row i starts
 * `i * leading_dimension` numbers into `rows`, whose type is not ::DPAMP_FLOAT64. The squares are
 * exact and are added in double precision, in the processor's order. The square roots suit
 * dpamp_run_whole_factors(). A row that holds NaN or infinity has a norm that is not finite.
 *
 * It does not wait. Calls on different streams must not run at the same time. */
DPAMP_API dpamp_status dpamp_cuda_squared_norms(dpamp_cuda *cuda, uint64_t count, uint64_t columns,
                                                dpamp_type type, const void *rows,
                                                uint64_t leading_dimension, double *squared_norms,
                                                dpamp_cuda_stream stream);

/** Adds each row times its factor, truncated toward zero, to the `columns` whole numbers of `sum`,
 * whose type is dpamp_run_sum_type(). `factors` holds those of dpamp_run_whole_factors() for this
 * tensor. With the norms of dpamp_cuda_squared_norms(), the sum has the bits that the run's own
 * would have. A row whose factor is 0 is left out, whatever it holds. `sum` must not overlap the
 * rest. It does not wait. */
DPAMP_API dpamp_status dpamp_cuda_add_whole_rows(dpamp_cuda *cuda, uint64_t count, uint64_t columns,
                                                 dpamp_type type, const void *rows,
                                                 uint64_t leading_dimension, const float *factors,
                                                 void *sum, dpamp_cuda_stream stream);

/** For a host that sums in floating point, with the factors of dpamp_run_tensor_factors().
 * Adds each row times its factor to the `columns` numbers of `sum`, whose type must be
 * ::DPAMP_FLOAT64: the factors' margin does not cover a rounding to float in each call. A row whose
 * factor is 0 is left out, whatever it holds. `sum` must not overlap the rest. It does not wait. */
DPAMP_API dpamp_status dpamp_cuda_add_weighted_rows(dpamp_cuda *cuda, uint64_t count,
                                                    uint64_t columns, dpamp_type type,
                                                    const void *rows, uint64_t leading_dimension,
                                                    const double *factors, dpamp_type sum_type,
                                                    void *sum, dpamp_cuda_stream stream);

#ifdef __cplusplus
}
#endif

#endif
