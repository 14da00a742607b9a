/** @file
 * A run on tensors as trainers hold them: many arrays, in any of four floating types.
 *
 * The host declares its parameters once, with dpamp_run_options_add_tensor(). The short way is then
 * to bind its gradient arrays, and to call dpamp_run_accumulate_record() after the backward pass of
 * each record. It can instead give many records' gradients to dpamp_run_accumulate(), or their
 * norms to dpamp_run_whole_factors() and sum them itself. Last, it releases each tensor.
 *
 * A weight that the model uses twice, such as a tied embedding, is one tensor. Its gradient is the
 * sum over its uses, and its norm is that of the sum, which the uses' own norms do not give.
 */
#ifndef DPAMP_TENSORS_H
#define DPAMP_TENSORS_H

#include <dpamp/run.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The type of an array's numbers. */
typedef enum dpamp_type {
    DPAMP_FLOAT64 = 0,  /**< `double`. */
    DPAMP_FLOAT32 = 1,  /**< `float`. */
    DPAMP_BFLOAT16 = 2, /**< The upper 16 bits of a `float`. */
    DPAMP_FLOAT16 = 3,  /**< IEEE 754 half precision. */
    DPAMP_INT32 = 4,    /**< `int32_t`, only for sums in units of dpamp_run_sum_unit(). */
    DPAMP_INT64 = 5     /**< `int64_t`, likewise. */
} dpamp_type;

/** Declares the next `size` parameters as a tensor. Tensors are numbered from 0 in the order of
 * these calls, and must together cover the run's parameters. With none, the model is one tensor.
 * `group` is 0 unless the plan clips by group. */
DPAMP_API dpamp_status dpamp_run_options_add_tensor(dpamp_run_options *options, uint64_t size,
                                                    uint64_t group);

/** As dpamp_run_options_add_tensor(), for a tensor that is stored as `rows` rows of `columns`
 * numbers. A layer call with another shape, as from exchanged arrays, is then refused. */
DPAMP_API dpamp_status dpamp_run_options_add_matrix(dpamp_run_options *options, uint64_t rows,
                                                    uint64_t columns, uint64_t group);

/** Names the array in which the host's backward pass leaves a tensor's gradient, or NULL if it has
 * none. The array must last until the tensor is bound again or the run is freed, since
 * dpamp_run_next_batch() overwrites it with zeros. Different tensors' arrays must not overlap. */
DPAMP_API dpamp_status dpamp_run_bind_gradient(dpamp_run *run, uint64_t tensor, dpamp_type type,
                                               void *gradient);

/** Clips the gradient in the bound arrays, which is that of this slot alone, adds it to the run's
 * sum, and overwrites the arrays with zeros. Dummies, NaN and a model split are treated as by
 * dpamp_run_accumulate_float(). `loss` goes to dpamp_run_accumulate_losses(). */
DPAMP_API dpamp_status dpamp_run_accumulate_record(dpamp_run *run, uint64_t slot, double loss);

/** Releases every tensor of the run's own sum into its bound array, for the optimizer to apply. */
DPAMP_API dpamp_status dpamp_run_release_gradients(dpamp_run *run);

/** Says where each tensor's gradients lie, for one call of dpamp_run_accumulate(). */
typedef struct dpamp_gradients dpamp_gradients;

/** Creates an empty list for the tensors of this run. It may outlast the run. */
DPAMP_API dpamp_status dpamp_gradients_create(const dpamp_run *run, dpamp_gradients **gradients);

/** Frees a list of gradients, and none of the host's arrays. */
DPAMP_API void dpamp_gradients_free(dpamp_gradients *gradients);

/** Forgets where all gradients lie, as dpamp_run_accumulate() does when it succeeds. */
DPAMP_API void dpamp_gradients_clear(dpamp_gradients *gradients);

/** Gives a tensor's gradients, one row for each slot: row i starts `i * leading_dimension` numbers
 * into `rows`. They must stay as they are until they have been accumulated, unless
 * dpamp_gradients_copy_slots() came first. A tensor that already has its gradients is refused. */
DPAMP_API dpamp_status dpamp_gradients_set_rows(dpamp_gradients *gradients, uint64_t tensor,
                                                dpamp_type type, const void *rows,
                                                uint64_t leading_dimension);

/** Says that a tensor's gradients are zero, as when the micro-batch did not use it. */
DPAMP_API dpamp_status dpamp_gradients_set_zero(dpamp_gradients *gradients, uint64_t tensor);

/** As dpamp_run_accumulate_float(), for gradients that lie tensor by tensor. Every tensor must have
 * them, unless `count` is 0. The list is then cleared, so that no row can serve a second slot. */
DPAMP_API dpamp_status dpamp_run_accumulate(dpamp_run *run, uint64_t first, uint64_t count,
                                            dpamp_gradients *gradients);

/** Returns the type of the run's whole numbers: ::DPAMP_INT32, or ::DPAMP_INT64 where 32 bits would
 * lose too much of a gradient, if the plan has no number of records, and for NULL. */
DPAMP_API dpamp_type dpamp_run_sum_type(const dpamp_run *run);

/** Returns what one of the whole numbers stands for; 0 for NULL. It is a power of two, and follows
 * from the plan and the declared tensors. */
DPAMP_API double dpamp_run_sum_unit(const dpamp_run *run);

/** As dpamp_run_clipped_sum(), but gives the run's own array of whole numbers. Ranks may add theirs
 * up in place, in any order, and pass the totals to the release as dpamp_run_sum_type(). */
DPAMP_API dpamp_status dpamp_run_whole_sum(dpamp_run *run, void **sum);

/** In place of accumulating, for a host that keeps the whole numbers itself, as on a device. It is
 * dpamp_run_tensor_factors() with the factors that the run would use. The host rounds each product
 * of a factor and a gradient to a float, truncates it toward zero, which fits 32 bits, and adds it
 * to a sum of dpamp_run_sum_type(). */
DPAMP_API dpamp_status dpamp_run_whole_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                               const double *norms, float *factors);

/** In place of accumulating, for a host that sums gradients itself, in doubles. `norms[t * count +
 * i]` is the L2 norm of tensor t's gradient for slot `first + i`, and may be short by at most 2^-22
 * of itself. `factors` receives, in the same order and as numbers of this `type`, what to multiply
 * each by. It must not overlap `norms`. Both may be NULL if `count` is 0.
 *
 * `type` is the narrowest type to which the host rounds a factor or a product. A gradient then
 * stays within its bound even so. A factor may be above 1. One of 0 means that the gradient must be
 * left out, since it may hold NaN. With a model split, the rules of dpamp_run_clip_factors() hold,
 * and each tensor must lie wholly inside or outside the shared part. */
DPAMP_API dpamp_status dpamp_run_tensor_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                                const double *norms, dpamp_type type,
                                                void *factors);

/** As dpamp_run_release_float(), for any types. `update` may be `sums` if their types have one
 * size, and must not overlap it otherwise. `sums_type` is not used if `sums` is NULL.
 *
 * The update may be rounded to any floating type. The sums come before the noise, so they must be
 * whole numbers, or have been added in doubles. A sum by dpamp_run_tensor_factors() may then be
 * rounded to a float, once, if no batch can hold over 4,096 records with twice the plan's data.
 * Sums in 16 bits are refused. */
DPAMP_API dpamp_status dpamp_run_release(dpamp_run *run, uint64_t first, uint64_t count,
                                         dpamp_type sums_type, const void *sums,
                                         dpamp_type update_type, void *update);

/** As dpamp_run_release(), for the coordinates of one tensor. */
DPAMP_API dpamp_status dpamp_run_release_tensor(dpamp_run *run, uint64_t tensor,
                                                dpamp_type sums_type, const void *sums,
                                                dpamp_type update_type, void *update);

#ifdef __cplusplus
}
#endif

#endif
