/** @file
 * One private training run: for each step, a batch, its clipped sum, and that sum's noisy release.
 *
 * A step is dpamp_run_next_batch(); then dpamp_run_accumulate_float() on each slot exactly once;
 * then dpamp_run_release_float() on each coordinate exactly once. Either may be done in ranges, in
 * any order. Anything else is refused with ::DPAMP_OUT_OF_ORDER. An empty batch is released like
 * any other. Only what is released may be made public: slots, masks, factors and sums are secret.
 *
 * After a fork, only the process that next releases may go on with the run.
 */
#ifndef DPAMP_RUN_H
#define DPAMP_RUN_H

#include <dpamp/accountant.h>
#include <dpamp/key.h>
#include <dpamp/padder.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A run. */
typedef struct dpamp_run dpamp_run;

/** The settings of a run that are not in its plan. */
typedef struct dpamp_run_options dpamp_run_options;

/** Creates the default options: a fresh key, all records, all parameters, and nothing spent. */
DPAMP_API dpamp_status dpamp_run_options_create(dpamp_run_options **options);

/** Wipes and frees options. */
DPAMP_API void dpamp_run_options_free(dpamp_run_options *options);

/** Sets the run's threads, memory limit and progress callback. */
DPAMP_API dpamp_status dpamp_run_options_set_context(dpamp_run_options *options,
                                                     const dpamp_context *context);

/** Sets the key that the ranks of one run share. Never give it to a second run of the same plan:
 * the same noise on two different sums reveals their difference. dpamp_run_create() refuses that
 * where it can see it: in one process, for these options or others that were given the same handle.
 * Disjoint slices, resuming, and keys from a seed are not refused. */
DPAMP_API dpamp_status dpamp_run_options_set_key(dpamp_run_options *options, const dpamp_key *key);

/** Gives this rank the slots of the `count` records from index `first`, and their share of the
 * dummies; `count` may be 0. The ranks' ranges must partition the records. Batches are padded and
 * cut as a whole, so dummies hide the total and not each rank's count. Needs a shared key. */
DPAMP_API dpamp_status dpamp_run_options_set_record_range(dpamp_run_options *options,
                                                          uint64_t first, uint64_t count);

/** Gives the stable id of each record of the whole data set, as dpamp_sampler_set_ids() does. A
 * resumed run must be given the same ids in the same order.
 *
 * Without ids, each record's class is drawn from the key. A maximum batch without dummies takes it
 * from the index: the guarantee is then for zeroing a record's gradients, and not for removing it.
 */
DPAMP_API dpamp_status dpamp_run_options_set_record_ids(dpamp_run_options *options,
                                                        const uint64_t *ids, uint64_t count);

/** Names the data set, in its order, by `size` bytes of the host's choice, such as a hash of its
 * files. Checkpoints keep their hash, and a resumed run must be given the same bytes. A run knows
 * records only by index, so if their order changed it would use some more often than was accounted.
 */
DPAMP_API dpamp_status dpamp_run_options_set_data_fingerprint(dpamp_run_options *options,
                                                              const void *bytes, uint64_t size);

/** Makes this rank release only the `count` coordinates from index `first`; `count` may be 0. The
 * ranks' slices must partition the parameters. Needs a shared key. */
DPAMP_API dpamp_status dpamp_run_options_set_slice(dpamp_run_options *options, uint64_t first,
                                                   uint64_t count);

/** Fills this rank's batches up to a multiple of `size`, as dpamp_padder_set_physical_size()
 * does. If the plan's counts are observable, a rank with only some of the records may fill only to
 * the plan's maximum batch or more. */
DPAMP_API dpamp_status dpamp_run_options_set_physical_size(dpamp_run_options *options,
                                                           uint64_t size);

/** Starts the run's ledger with a copy of what `spent` holds. */
DPAMP_API dpamp_status dpamp_run_options_set_spent(dpamp_run_options *options,
                                                   const dpamp_accountant *spent);

/** Starts a run over `records` records, the true number, for a model with `parameters` parameters.
 * Both count the whole, over all ranks. The plan needs a sigma and a divisor. `options` may be
 * NULL. Each index must stand for the same record until the run's end, across restarts too. A data
 * set of over twice the plan's number of records is refused. */
DPAMP_API dpamp_status dpamp_run_create(const dpamp_plan *plan, uint64_t records,
                                        uint64_t parameters, const dpamp_run_options *options,
                                        dpamp_run **run);

/** Wipes and frees a run. */
DPAMP_API void dpamp_run_free(dpamp_run *run);

/** Returns the run's plan, which lasts as long as the run; NULL for NULL. */
DPAMP_API const dpamp_plan *dpamp_run_plan(const dpamp_run *run);

/** Returns the number of steps begun, which is the index of the next batch; 0 for NULL. */
DPAMP_API uint64_t dpamp_run_step(const dpamp_run *run);

/** Begins the next step, and gives its `count` slots, each a record's index or ::DPAMP_DUMMY. They
 * are padded and cut as the plan says, and last until the next step begins. */
DPAMP_API dpamp_status dpamp_run_next_batch(dpamp_run *run, const int64_t **slots, uint64_t *count);

/** Gives each of `count` slots from slot `first` a secret seed for its own randomness in this step,
 * such as dropout and augmentation. It depends only on the key, the step and the slot's record. One
 * generator for a whole batch would let a record change the draws of all that follow it. `seeds`
 * may be NULL if `count` is 0. */
DPAMP_API dpamp_status dpamp_run_slot_seeds(const dpamp_run *run, uint64_t first, uint64_t count,
                                            uint64_t *seeds);

/** Gives the submodel that a slot trains in this step: 0 if the plan has no split. Dummies have one
 * too. A plan with dropout is refused. */
DPAMP_API dpamp_status dpamp_run_submodel(const dpamp_run *run, uint64_t slot, uint64_t *submodel);

/** Writes, for each of the plan's `units` dropout units, 1 if a slot keeps it in this step and
 * otherwise 0. Dummies have a mask too. */
DPAMP_API dpamp_status dpamp_run_dropout_mask(const dpamp_run *run, uint64_t slot, uint8_t *kept,
                                              uint64_t units);

/** Clips the gradients of `count` slots from slot `first`, and adds them to the run's sum. The
 * gradient of slot `first + i` starts at `gradients[i * leading_dimension]`, and covers all
 * parameters. `gradients` may be NULL if `count` is 0.
 *
 * A dummy's row is read like any other, and contributes zero. So does a row that holds NaN or
 * infinity. With a model split, whatever lies outside the slot's mask is taken as zero, and the
 * shared part and the rest are clipped separately. */
DPAMP_API dpamp_status dpamp_run_accumulate_float(dpamp_run *run, uint64_t first, uint64_t count,
                                                  const float *gradients,
                                                  uint64_t leading_dimension);

/** The same as dpamp_run_accumulate_float(), for gradients in double precision. */
DPAMP_API dpamp_status dpamp_run_accumulate_double(dpamp_run *run, uint64_t first, uint64_t count,
                                                   const double *gradients,
                                                   uint64_t leading_dimension);

/** In place of accumulating, for a host that sums gradients itself, in doubles: gives the factors
 * of `count` slots from slot `first`, as dpamp_clip_factors() does, and 0 for dummies. The host
 * then passes its sums to the release.
 *
 * If the plan's split has a shared part, each slot has two norms and two factors: the shared
 * part's, then the rest's. With any split, the host must itself zero all that is outside the mask,
 * and the release is refused until it has asked for the submodel or mask of each of these records.
 */
DPAMP_API dpamp_status dpamp_run_clip_factors(dpamp_run *run, uint64_t first, uint64_t count,
                                              const double *norms, double *factors);

/** Gives this rank's clipped sum of all parameters, once each of its slots has been accumulated,
 * for the host to add up over the ranks. It has no noise, and lasts until the next step begins.
 * Totals in doubles are exact. dpamp_run_whole_sum() gives the same sum without a copy.
 * If the clip norm changes by step, the sum is scaled to the plan's, and the release scales it
 * back.
 */
DPAMP_API dpamp_status dpamp_run_clipped_sum(dpamp_run *run, const double **sum);

/** Releases the `count` coordinates from index `first` of the whole model: their sums plus noise,
 * over the plan's divisor. `update` may be NULL if `count` is 0.
 *
 * `sums` is NULL for the run's own. A host that has only a range of the records, or that asked for
 * clip factors, must pass these coordinates' `count` sums over the whole batch. */
DPAMP_API dpamp_status dpamp_run_release_float(dpamp_run *run, uint64_t first, uint64_t count,
                                               const double *sums, float *update);

/** The same as dpamp_run_release_float(), in double precision. `update` may be `sums`. */
DPAMP_API dpamp_status dpamp_run_release_double(dpamp_run *run, uint64_t first, uint64_t count,
                                                const double *sums, double *update);

/** Returns the clip norm of the last step begun, or of the first to come if this handle has begun
 * none; 0 for NULL. It follows from the plan and from what was released, so it may be published. */
DPAMP_API double dpamp_run_clip_norm(const dpamp_run *run);

/** For adaptive clipping over ranks: gives the votes of this rank's records on the clip norm, once
 * each of its slots has been accumulated. It has no noise. It is 0 if clipping is not adaptive. */
DPAMP_API dpamp_status dpamp_run_clip_vote(const dpamp_run *run, double *vote);

/** Releases the `total` of the votes over the whole batch, which sets the next step's clip norm.
 * Every rank must make this call once in each step, with the same total. A run with all records and
 * all parameters need not: it releases its own vote with its first coordinate. This does nothing if
 * clipping is not adaptive. */
DPAMP_API dpamp_status dpamp_run_release_clip_vote(dpamp_run *run, double total);

/** Adds the losses of `count` slots from slot `first` to the step's private loss. If the plan has a
 * loss bound, each slot needs this once before the release, and otherwise it does nothing. A loss
 * is clamped to that size. A dummy's, and NaN, count as 0. `losses` may be NULL if `count` is 0. */
DPAMP_API dpamp_status dpamp_run_accumulate_losses(dpamp_run *run, uint64_t first, uint64_t count,
                                                   const double *losses);

/** For a private loss over ranks: gives the sum of this rank's clamped losses, over the loss bound.
 * It has no noise. Totals in doubles are exact. */
DPAMP_API dpamp_status dpamp_run_loss_sum(const dpamp_run *run, double *sum);

/** Releases the step's loss: the sum over the batch plus noise, over the plan's divisor. It may be
 * published. `total` is NULL for the run's own sum. Ranks that have only some of the records must
 * all pass the same total of dpamp_run_loss_sum(). A step may do without this call. */
DPAMP_API dpamp_status dpamp_run_release_loss(dpamp_run *run, const double *total, double *loss);

/** Returns how many records' gradients held NaN or infinity since this handle was made; 0 for NULL.
 * The number has no noise: it is for debugging, and not for publishing or for steering the run. */
DPAMP_API uint64_t dpamp_run_non_finite(const dpamp_run *run);

/** Creates an accountant whose ledger holds what was spent before the run, and each step begun. */
DPAMP_API dpamp_status dpamp_run_ledger(const dpamp_run *run, dpamp_accountant **ledger);

#ifdef __cplusplus
}
#endif

#endif
