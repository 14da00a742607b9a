/** @file
 * The kinds of clipping, which are settings of a plan.
 *
 * By default a gradient longer than the clip norm is scaled down to it. Under every other kind too,
 * a record moves a step's sum by at most the clip norm, so no kind changes epsilon.
 */
#ifndef DPAMP_CLIPPING_H
#define DPAMP_CLIPPING_H

#include <dpamp/builder.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Clips each of `count` groups of tensors on its own. The groups' bounds are in proportion to
 * `weights`, and their squares add up to the clip norm's. dpamp_run_options_add_tensor() puts each
 * tensor in a group. With a `count` of 0, the default, or 1, the model is clipped as a whole. */
DPAMP_API dpamp_status dpamp_builder_set_clip_groups(dpamp_builder *builder, const double *weights,
                                                     uint64_t count);

/** Scales a gradient of norm x by the clip norm over x + `stability`, so that short gradients grow
 * and long ones shrink. 0.01 is a usual value. 0, the default, turns this off. */
DPAMP_API dpamp_status dpamp_builder_set_automatic_clipping(dpamp_builder *builder,
                                                            double stability);

/** Multiplies the clip norm, and the noise with it, by a scale that changes with the step. The
 * `count` scales are spread evenly from the first step to the last, and joined by straight lines.
 * A `count` of 0, the default, turns this off. */
DPAMP_API dpamp_status dpamp_builder_set_clip_schedule(dpamp_builder *builder, const double *scales,
                                                       uint64_t count);

/** Moves the clip norm, and the noise with it, toward this `quantile` of the gradients' norms. The
 * plan's clip norm is then the first step's. A `quantile` of 0, the default, turns this off.
 *
 * In each step every record votes on whether its gradient was within the clip norm, and the total
 * is released with noise. The vote takes the share `vote_share` of the squared clip norm, such as
 * 0.01, out of the gradient's; with a model split, out of the shared fraction. The logarithm of the
 * clip norm then moves by about `rate`, such as 0.2, times the error in the quantile. */
DPAMP_API dpamp_status dpamp_builder_set_adaptive_clipping(dpamp_builder *builder, double quantile,
                                                           double rate, double vote_share);

/** Releases each step's mean loss with noise, after clamping each record's to this size. The loss
 * takes 1% of the squared clip norm out of the gradient's. 0, the default, turns this off. */
DPAMP_API dpamp_status dpamp_builder_set_loss_bound(dpamp_builder *builder, double bound);

/** Returns the bound on a record's loss; 0 if the loss is not released or for NULL. */
DPAMP_API double dpamp_plan_loss_bound(const dpamp_plan *plan);

/** Returns the number of groups that are clipped on their own: at least 1, and 0 for NULL. */
DPAMP_API uint64_t dpamp_plan_clip_groups(const dpamp_plan *plan);

/** Returns a group's weight: 1 if there is only one group, and 0 past the last or for NULL. */
DPAMP_API double dpamp_plan_clip_group_weight(const dpamp_plan *plan, uint64_t group);

/** Returns the stability of automatic clipping; 0 without it or for NULL. */
DPAMP_API double dpamp_plan_clip_stability(const dpamp_plan *plan);

/** Returns the number of scales in the clip norm's schedule; 0 without one or for NULL. */
DPAMP_API uint64_t dpamp_plan_clip_scales(const dpamp_plan *plan);

/** Returns one of those scales; 0 past the last or for NULL. */
DPAMP_API double dpamp_plan_clip_scale(const dpamp_plan *plan, uint64_t index);

/** Returns the quantile of adaptive clipping; 0 without it or for NULL. */
DPAMP_API double dpamp_plan_clip_quantile(const dpamp_plan *plan);

/** Returns the rate of adaptive clipping; 0 without it or for NULL. */
DPAMP_API double dpamp_plan_clip_rate(const dpamp_plan *plan);

/** Returns the vote's share in adaptive clipping; 0 without it or for NULL. */
DPAMP_API double dpamp_plan_clip_vote_share(const dpamp_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
