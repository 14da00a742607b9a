/** @file
 * The immutable, public description of one private training run.
 *
 * The sampler, the padder, the noise and the accountant all read the same plan, so what runs is
 * what was accounted. A plan comes from a ::dpamp_builder, from dpamp_calibrate() or from a file.
 * A getter that is given NULL returns 0 or NULL.
 */
#ifndef DPAMP_PLAN_H
#define DPAMP_PLAN_H

#include <dpamp/result.h>
#include <dpamp/strategy.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A plan. */
typedef struct dpamp_plan dpamp_plan;

/** The law of the number of dummies that join a batch. */
typedef enum dpamp_dummy_law {
    DPAMP_DUMMIES_NONE = 0,              /**< Batches are not padded. */
    DPAMP_DUMMIES_NEGATIVE_BINOMIAL = 1, /**< With a mean and a shape; shape 3 suits most plans. */
    DPAMP_DUMMIES_POISSON = 2            /**< With a mean. */
} dpamp_dummy_law;

/** What the noisy sum is divided by. */
typedef enum dpamp_divisor {
    DPAMP_DIVISOR_CONSTANT = 0,     /**< A public number. */
    DPAMP_DIVISOR_PADDED_COUNT = 1, /**< The batch's slots, dummies included; at least 1. */
    DPAMP_DIVISOR_BATCH_SIZE = 2    /**< The real records in the batch: leaks, so always refused. */
} dpamp_divisor;

/** How the noise is added to a sum. */
typedef enum dpamp_release {
    DPAMP_RELEASE_FLOAT = 0, /**< In double precision, whose last bits can reveal the sum. */
    DPAMP_RELEASE_EXACT = 1  /**< As in real arithmetic, and then correctly rounded to a grid. */
} dpamp_release;

/** The length of a plan's hash. */
#define DPAMP_PLAN_HASH_BYTES 32

/** Copies a plan with its guarantee, as to keep one that another handle lends. */
DPAMP_API dpamp_status dpamp_plan_copy(const dpamp_plan *plan, dpamp_plan **copy);

/** Frees a plan. */
DPAMP_API void dpamp_plan_free(dpamp_plan *plan);

/** Writes a plan as JSON. Free `text` with dpamp_buffer_free(). */
DPAMP_API dpamp_status dpamp_plan_to_json(const dpamp_plan *plan, char **text);

/** Reads a plan from `size` bytes of JSON. An unknown or repeated key is refused, and so is a
 * recorded guarantee if the plan has been edited since. */
DPAMP_API dpamp_status dpamp_plan_from_json(const char *text, uint64_t size, dpamp_plan **plan);

/** Writes a plan to a file, by the rules in file.h. */
DPAMP_API dpamp_status dpamp_plan_save(const dpamp_plan *plan, const char *path);

/** Reads a plan from a file. */
DPAMP_API dpamp_status dpamp_plan_load(const char *path, dpamp_plan **plan);

/** Returns ::DPAMP_PLAN_HASH_BYTES, for bindings. */
DPAMP_API uint64_t dpamp_plan_hash_bytes(void);

/** Writes a hash of all that decides the run, for ranks to compare. It is the same on every machine
 * and in every release. `size` must be ::DPAMP_PLAN_HASH_BYTES. */
DPAMP_API dpamp_status dpamp_plan_hash(const dpamp_plan *plan, uint8_t *hash, uint64_t size);

/** Returns the schedule's name. */
DPAMP_API const char *dpamp_plan_schedule(const dpamp_plan *plan);

/** Returns the steps of the whole run, over all epochs. */
DPAMP_API uint64_t dpamp_plan_steps(const dpamp_plan *plan);

/** Returns how often the schedule repeats, as dpamp_builder_set_epochs() set it. */
DPAMP_API uint64_t dpamp_plan_epochs(const dpamp_plan *plan);

/** Returns the share of the steps in which a record takes part. */
DPAMP_API double dpamp_plan_rate(const dpamp_plan *plan);

/** Returns how often a record takes part, on average, before the schedule repeats. For a plan from
 * dpamp_builder_from_epochs(), these are its passes over the data. */
DPAMP_API double dpamp_plan_participations(const dpamp_plan *plan);

/** Returns the mean number of records in a batch before it is padded or cut, or 0 if the number of
 * records is not set. */
DPAMP_API double dpamp_plan_batch_size(const dpamp_plan *plan);

/** Gives a size to plan memory by: over the plan's number of records, a run has a batch with more
 * slots with a probability of at most `chance`. It counts the maximum batch and one draw of the
 * dummies, but no filling to a physical size. */
DPAMP_API dpamp_status dpamp_plan_largest_batch(const dpamp_plan *plan, double chance,
                                                uint64_t *size);

/** Returns the public, nominal number of records, or 0 if it is not set. */
DPAMP_API uint64_t dpamp_plan_records(const dpamp_plan *plan);

/** Returns the noise multiplier of the first step, or 0 if it is not set. */
DPAMP_API double dpamp_plan_sigma(const dpamp_plan *plan);

/** Returns whether sigma follows a list or a decay. */
DPAMP_API bool dpamp_plan_sigma_changes(const dpamp_plan *plan);

/** Returns each step's sigma over the one before: 1 if it does not change, and 0 for a list. */
DPAMP_API double dpamp_plan_sigma_decay(const dpamp_plan *plan);

/** Gives the noise multiplier of a step, counting from 0. The plan needs a sigma. */
DPAMP_API dpamp_status dpamp_plan_step_sigma(const dpamp_plan *plan, uint64_t step, double *sigma);

/** Returns the clip norm. */
DPAMP_API double dpamp_plan_clip_norm(const dpamp_plan *plan);

/** Returns the strategy, which lasts as long as the plan. */
DPAMP_API const dpamp_strategy *dpamp_plan_strategy(const dpamp_plan *plan);

/** Returns the fewest steps from one participation of a record to its next. */
DPAMP_API uint64_t dpamp_plan_separation(const dpamp_plan *plan);

/** Returns how a new run adds the noise: exactly, unless the plan names ::DPAMP_RELEASE_FLOAT. */
DPAMP_API dpamp_release dpamp_plan_release(const dpamp_plan *plan);

/** Returns the law of the dummies. */
DPAMP_API dpamp_dummy_law dpamp_plan_dummy_law(const dpamp_plan *plan);

/** Returns the mean number of dummies in a batch. */
DPAMP_API double dpamp_plan_dummy_mean(const dpamp_plan *plan);

/** Returns the shape of a negative binomial law of dummies, and otherwise 0. */
DPAMP_API double dpamp_plan_dummy_shape(const dpamp_plan *plan);

/** Returns the largest batch, or 0 if batches are not cut. */
DPAMP_API uint64_t dpamp_plan_max_batch(const dpamp_plan *plan);

/** Returns the number of honest parties that share the noise or the dummies, or 0 if none do. */
DPAMP_API uint64_t dpamp_plan_honest_parties(const dpamp_plan *plan);

/** Returns the number of submodels or dropout units, which is 1 if the model is not split. */
DPAMP_API uint64_t dpamp_plan_parts(const dpamp_plan *plan);

/** Returns the probability that dropout keeps a unit, or 0 without dropout. */
DPAMP_API double dpamp_plan_keep_probability(const dpamp_plan *plan);

/** Returns the kind of divisor. */
DPAMP_API dpamp_divisor dpamp_plan_divisor_kind(const dpamp_plan *plan);

/** Returns the constant divisor, or 0 if there is none. */
DPAMP_API double dpamp_plan_divisor(const dpamp_plan *plan);

/** Refuses a plan that can be accounted but not run, and names all that it lacks: a sigma, a
 * divisor, or the partition of a split model. */
DPAMP_API dpamp_status dpamp_plan_check_runnable(const dpamp_plan *plan);

/** Gives the guarantee that calibration recorded for this plan alone, or returns
 * ::DPAMP_INVALID if there is none. Any output may be NULL. */
DPAMP_API dpamp_status dpamp_plan_guarantee(const dpamp_plan *plan, double *epsilon, double *delta,
                                            dpamp_method *method);

/** Returns whether the plan records a curve from dpamp_certify_curve(). */
DPAMP_API bool dpamp_plan_has_curve(const dpamp_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
