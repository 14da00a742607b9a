/** @file
 * Saves a run, and resumes it with the same batches.
 *
 * A checkpoint holds the run's key, so it is as secret as the data. It holds none of the host's
 * weights. A run can be saved only between steps: when all of its slice has been released.
 */
#ifndef DPAMP_CHECKPOINT_H
#define DPAMP_CHECKPOINT_H

#include <dpamp/run.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A checkpoint that has been read and found whole. */
typedef struct dpamp_checkpoint dpamp_checkpoint;

/** Writes all `size` bytes and returns 0, or returns anything else on failure. */
typedef int (*dpamp_write_callback)(void *user, const void *bytes, uint64_t size);

/** Reads at most `size` bytes and returns their number: 0 at the end, and negative on failure. */
typedef int64_t (*dpamp_read_callback)(void *user, void *bytes, uint64_t size);

/** Writes a checkpoint to a file that only its owner can read, replacing it atomically. */
DPAMP_API dpamp_status dpamp_run_save(const dpamp_run *run, const char *path);

/** Writes a checkpoint through a callback, to which `user` is passed. */
DPAMP_API dpamp_status dpamp_run_to_stream(const dpamp_run *run, dpamp_write_callback write,
                                           void *user);

/** Gives the size of the run's checkpoints, which is the same at every step. */
DPAMP_API dpamp_status dpamp_run_checkpoint_bytes(const dpamp_run *run, uint64_t *size);

/** Writes a checkpoint to the host's buffer. `size` must be dpamp_run_checkpoint_bytes(). */
DPAMP_API dpamp_status dpamp_run_to_buffer(const dpamp_run *run, void *buffer, uint64_t size);

/** Reads a checkpoint from a file. The context's memory limit applies to the noise's state. */
DPAMP_API dpamp_status dpamp_checkpoint_load(const dpamp_context *context, const char *path,
                                             dpamp_checkpoint **checkpoint);

/** Reads a checkpoint through a callback, and nothing past its end. */
DPAMP_API dpamp_status dpamp_checkpoint_from_stream(const dpamp_context *context,
                                                    dpamp_read_callback read, void *user,
                                                    dpamp_checkpoint **checkpoint);

/** Reads a checkpoint of exactly `size` bytes. */
DPAMP_API dpamp_status dpamp_checkpoint_from_buffer(const dpamp_context *context,
                                                    const void *buffer, uint64_t size,
                                                    dpamp_checkpoint **checkpoint);

/** Wipes and frees a checkpoint. */
DPAMP_API void dpamp_checkpoint_free(dpamp_checkpoint *checkpoint);

/** Returns the saved run's plan, which lasts as long as the checkpoint; NULL for NULL. */
DPAMP_API const dpamp_plan *dpamp_checkpoint_plan(const dpamp_checkpoint *checkpoint);

/** Returns the number of steps that had been released when it was saved; 0 for NULL. The run may
 * have released more since. */
DPAMP_API uint64_t dpamp_checkpoint_step(const dpamp_checkpoint *checkpoint);

/** Lets the saved run go on from the checkpoint's step, with the same batches. The noise of the
 * steps to come is drawn from a fresh key, which later checkpoints keep. So if steps that were lost
 * had been seen, their noise does not cancel against that of their repeats. A run whose key came
 * from a seed repeats its noise. `fresh_key` is NULL, or for ranks one new key that they share.
 *
 * The plan, the numbers of records and parameters, and any record ids, owners or data fingerprint
 * must be the saved run's. A run with none of those three is refused if its schedule depends on the
 * order of the records. The key and what was spent come from the checkpoint. Range and slice may
 * differ, so any rank's checkpoint resumes any rank. Taps resume at once; bands and buffers for
 * another slice are replayed from step 0. `options` may be NULL. A checkpoint handle resumes one
 * run, and is refused after that. */
DPAMP_API dpamp_status dpamp_checkpoint_continue(dpamp_checkpoint *checkpoint,
                                                 const dpamp_key *fresh_key, const dpamp_plan *plan,
                                                 uint64_t records, uint64_t parameters,
                                                 const dpamp_run_options *options, dpamp_run **run);

/** For a host that resumes a run on data that it did not name, and knows that each index stands for
 * the same record as before. If that is wrong, so is the guarantee. */
DPAMP_API dpamp_status dpamp_run_options_trust_data_order(dpamp_run_options *options);

/** As dpamp_checkpoint_continue(), for a host that knows `step`: the first step of which no rank
 * has released anything to anyone. The noise is the saved run's, bit for bit. Steps from the
 * checkpoint's up to `step` are skipped, and count as spent. The checkpoint must not be older than
 * the run's last dpamp_checkpoint_continue(). */
DPAMP_API dpamp_status dpamp_checkpoint_resume(dpamp_checkpoint *checkpoint, uint64_t step,
                                               const dpamp_plan *plan, uint64_t records,
                                               uint64_t parameters,
                                               const dpamp_run_options *options, dpamp_run **run);

#ifdef __cplusplus
}
#endif

#endif
