/** @file
 * Finds how to sample and pad when batches have a maximum size.
 *
 * Plans are compared by noise per kept record: sigma over the expected number of real records in a
 * batch after it is cut. For correlated noise, it takes the sigma at which independent noise has
 * the same error of prefix sums. A getter that is given NULL returns 0 or NULL.
 */
#ifndef DPAMP_PAD_H
#define DPAMP_PAD_H

#include <dpamp/accountant.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The best padded plan that a search found, and the best without dummies beside it. */
typedef struct dpamp_padding dpamp_padding;

/** Searches the rate, the law of the dummies and sigma for the least noise per kept record.
 *
 * `plan` gives everything else: the schedule, the strategy, the steps, the records and the maximum
 * batch. Its own rate, dummies and sigma are ignored. The budget is for the new plan alone, so the
 * accountant, which may be NULL, must have an empty ledger. If the context's budget for work ends,
 * or the caller stops the search, the best plan so far is proven. */
DPAMP_API dpamp_status dpamp_pad(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                 double epsilon, double delta, dpamp_padding **padding);

/** The same search from `count` settings by name, as dpamp_builder_from_settings() takes them. It
 * needs "records", "max_batch" and "steps" or "epochs", and refuses what it chooses itself. The
 * default schedule is "poisson". For correlated noise it is "minsep-allocation", with a separation
 * of about half the records over the maximum batch. */
DPAMP_API dpamp_status dpamp_pad_from_settings(const dpamp_accountant *accountant,
                                               const char *const *names, const char *const *values,
                                               uint64_t count, double epsilon, double delta,
                                               dpamp_padding **padding);

/** Frees a search's outcome. */
DPAMP_API void dpamp_padding_free(dpamp_padding *padding);

/** Returns the best plan with dummies, calibrated. It lasts as long as `padding`. */
DPAMP_API const dpamp_plan *dpamp_padding_plan(const dpamp_padding *padding);

/** Returns that plan's noise per kept record. */
DPAMP_API double dpamp_padding_noise_per_record(const dpamp_padding *padding);

/** Returns the share of that plan's kept slots that dummies take, from 0 to 1. */
DPAMP_API double dpamp_padding_dummy_share(const dpamp_padding *padding);

/** Returns the best "poisson" plan without dummies or a model split, calibrated by direct
 * accounting for truncation. It holds only while counts are hidden, and for exactly its number of
 * records. It lasts as long as `padding`. */
DPAMP_API const dpamp_plan *dpamp_padding_direct_plan(const dpamp_padding *padding);

/** Returns that plan's noise per kept record. */
DPAMP_API double dpamp_padding_direct_noise_per_record(const dpamp_padding *padding);

#ifdef __cplusplus
}
#endif

#endif
