/** @file
 * Describes a run, setting by setting, and checks the whole when it builds the plan.
 */
#ifndef DPAMP_BUILDER_H
#define DPAMP_BUILDER_H

#include <dpamp/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The settings of a plan in the making. */
typedef struct dpamp_builder dpamp_builder;

/** The part of the model that every submodel includes. */
#define DPAMP_SHARED_PART (-1)

/** Returns the name of the schedule at `index`, counting from 0, or NULL past the last. */
DPAMP_API const char *dpamp_schedule_name(uint64_t index);

/** Starts a plan of `steps` steps an epoch with the named schedule. It then needs a rate, a
 * number of participations or a batch size. */
DPAMP_API dpamp_status dpamp_builder_create(const char *schedule, uint64_t steps,
                                            dpamp_builder **builder);

/** Starts a plan that goes over `records` records `epochs` times, which may be a fraction. It has
 * ceil(epochs * records / batch_size) steps. A Poisson schedule gets exactly that expected batch
 * size. Any other gets exactly `epochs` participations, so its batches may be slightly smaller,
 * and its steps are rounded up to any multiple that it needs.
 * dpamp_plan_epochs(), which counts repeats of the schedule, stays at 1. */
DPAMP_API dpamp_status dpamp_builder_from_epochs(const char *schedule, uint64_t records,
                                                 double batch_size, double epochs,
                                                 dpamp_builder **builder);

/** Starts from a plan's settings. The guarantee that the plan records is not carried over. */
DPAMP_API dpamp_status dpamp_builder_from_plan(const dpamp_plan *plan, dpamp_builder **builder);

/** Frees a builder. */
DPAMP_API void dpamp_builder_free(dpamp_builder *builder);

/** Sets the share of the steps in which a record takes part, in place of the participations. */
DPAMP_API dpamp_status dpamp_builder_set_rate(dpamp_builder *builder, double rate);

/** Sets how often a record takes part in an epoch, in place of the rate. The Poisson schedules take
 * a mean. "allocation" and "minsep-allocation" take any number: with 2.25, a record takes part
 * twice and has one chance in four of a third time. The others need a whole number. */
DPAMP_API dpamp_status dpamp_builder_set_participations(dpamp_builder *builder,
                                                        double participations);

/** Sets the expected number of records in a batch, in place of the rate, which becomes this over
 * the number of records. That must be set too. */
DPAMP_API dpamp_status dpamp_builder_set_batch_size(dpamp_builder *builder, double batch_size);

/** Repeats an "allocation" schedule with fresh draws. The default is 1. */
DPAMP_API dpamp_status dpamp_builder_set_epochs(dpamp_builder *builder, uint64_t epochs);

/** Sets the public, nominal number of records. The default divisor is this times the rate. Do not
 * pass the private, true number, unless it is public anyway. */
DPAMP_API dpamp_status dpamp_builder_set_records(dpamp_builder *builder, uint64_t records);

/** Sets the noise multiplier by hand. dpamp_calibrate() finds one for a budget. If sigma changes by
 * step, both set the first step's, and scale the others by the same factor. */
DPAMP_API dpamp_status dpamp_builder_set_sigma(dpamp_builder *builder, double sigma);

/** Gives each step of a "poisson" plan its own sigma, in place of any decay. `count` is the number
 * of steps. The plan's sigma becomes the first. */
DPAMP_API dpamp_status dpamp_builder_set_sigmas(dpamp_builder *builder, const double *sigmas,
                                                uint64_t count);

/** Makes each step of a "poisson" plan have `factor` times the sigma of the step before, in place
 * of any list. The default is 1, and above that sigma grows. */
DPAMP_API dpamp_status dpamp_builder_set_sigma_decay(dpamp_builder *builder, double factor);

/** Sets the L2 norm to which each record's gradient is clipped. The default is 1. */
DPAMP_API dpamp_status dpamp_builder_set_clip_norm(dpamp_builder *builder, double clip_norm);

/** Sets the divisor. `constant` is read only for ::DPAMP_DIVISOR_CONSTANT. */
DPAMP_API dpamp_status dpamp_builder_set_divisor(dpamp_builder *builder, dpamp_divisor kind,
                                                 double constant);

/** Sets the noise's strategy. The default is one band, which is DP-SGD. */
DPAMP_API dpamp_status dpamp_builder_set_strategy(dpamp_builder *builder,
                                                  const dpamp_strategy *strategy);

/** Sets the fewest steps from one participation of a record to its next. 0 restores the default:
 * the strategy's bands, or 1 with taps or buffers. "poisson" and "allocation" allow only 1. "fixed"
 * and "balls-in-bins" always have the steps over the participations, and refuse more. */
DPAMP_API dpamp_status dpamp_builder_set_separation(dpamp_builder *builder, uint64_t separation);

/** Sets how the noise is added. The default is ::DPAMP_RELEASE_EXACT. */
DPAMP_API dpamp_status dpamp_builder_set_release(dpamp_builder *builder, dpamp_release release);

/** Pads each batch with dummies. `shape` is read only for the negative binomial law. */
DPAMP_API dpamp_status dpamp_builder_set_dummies(dpamp_builder *builder, dpamp_dummy_law law,
                                                 double mean, double shape);

/** Says that only the total of all parties' counts is ever seen, and that at least `parties` of
 * them are honest. Each then draws its share of the dummies, and only the merged pool may be cut.
 * With 0, the default, each party's count may be seen and each draws the whole law.
 *
 * In a plan with the setting "parties", the honest ones share the noise instead: see party.h. */
DPAMP_API dpamp_status dpamp_builder_set_honest_parties(dpamp_builder *builder, uint64_t parties);

/** Cuts larger batches to this size, uniformly; 0, the default, cuts none. Without dummies the
 * plan holds only for a data set of exactly its number of records, whose counts are hidden. */
DPAMP_API dpamp_status dpamp_builder_set_max_batch(dpamp_builder *builder, uint64_t max_batch);

/** Says that the adversary sees each batch's size. Without dummies, epsilon is then infinite; with
 * them it is unchanged. */
DPAMP_API dpamp_status dpamp_builder_set_observable_counts(dpamp_builder *builder, bool observable);

/** Makes each participation update one of `submodels` disjoint parts, drawn in secret. */
DPAMP_API dpamp_status dpamp_builder_set_submodels(dpamp_builder *builder, uint64_t submodels);

/** Makes each participation keep each of `units` disjoint parts with this probability, in secret,
 * in place of submodels. */
DPAMP_API dpamp_status dpamp_builder_set_dropout(dpamp_builder *builder, uint64_t units,
                                                 double keep_probability);

/** Gives the shared part this fraction of the squared clip norm, and the rest to the others. */
DPAMP_API dpamp_status dpamp_builder_set_shared_fraction(dpamp_builder *builder, double fraction);

/** Gives the next `parameters` parameters to a submodel or dropout unit, counting from 0, or to
 * ::DPAMP_SHARED_PART. A split plan can be accounted without this partition, but not run. */
DPAMP_API dpamp_status dpamp_builder_append_part(dpamp_builder *builder, uint64_t parameters,
                                                 int64_t part);

/** Builds the plan, or refuses settings that the mathematics does not cover. */
DPAMP_API dpamp_status dpamp_builder_build(const dpamp_builder *builder, dpamp_plan **plan);

#ifdef __cplusplus
}
#endif

#endif
