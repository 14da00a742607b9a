/** @file
 * Epsilon, delta and sigma for a plan, on top of whatever has been spent before it.
 *
 * An accountant holds the settings of a query and a ledger of what has been spent. Every query
 * answers for that ledger followed by the plan it is given, and spends nothing itself. A NULL
 * accountant has the default settings and an empty ledger; a NULL plan asks about the ledger alone.
 * The bounds assume that every mechanism's parameters were fixed in advance.
 */
#ifndef DPAMP_ACCOUNTANT_H
#define DPAMP_ACCOUNTANT_H

#include <dpamp/context.h>
#include <dpamp/plan.h>
#include <dpamp/result.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Query settings and a ledger. */
typedef struct dpamp_accountant dpamp_accountant;

/** Creates an accountant with an empty ledger. */
DPAMP_API dpamp_status dpamp_accountant_create(const dpamp_context *context,
                                               dpamp_accountant **accountant);

/** Frees an accountant. */
DPAMP_API void dpamp_accountant_free(dpamp_accountant *accountant);

/** Chooses the method. The default is ::DPAMP_METHOD_AUTO. */
DPAMP_API dpamp_status dpamp_accountant_set_method(dpamp_accountant *accountant,
                                                   dpamp_method method);

/** Sets how far above the truth a PLD answer may lie, relative to it: from 1e-6 to 0.5, and 0.001
 * by default. */
DPAMP_API dpamp_status dpamp_accountant_set_accuracy(dpamp_accountant *accountant, double accuracy);

/** Fixes the Monte Carlo seed; by default each query draws its own. With a fixed seed a
 * certificate holds with confidence one minus its failure probability. */
DPAMP_API dpamp_status dpamp_accountant_set_seed(dpamp_accountant *accountant, uint64_t seed);

/** Caps the Monte Carlo samples of one query; 0 restores the default. A low cap gives a looser
 * answer, never an unproven one. The budget for work applies as well. */
DPAMP_API dpamp_status dpamp_accountant_set_max_samples(dpamp_accountant *accountant,
                                                        uint64_t samples);

/** Bounds epsilon at `delta`, which lies strictly between 0 and 1. It may be 0 if only Laplace
 * noise and (epsilon, 0) events are composed. The plan needs a sigma. */
DPAMP_API dpamp_status dpamp_epsilon(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                     double delta, dpamp_result **result);

/** Bounds delta at `epsilon`. The plan needs a sigma. */
DPAMP_API dpamp_status dpamp_delta(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                   double epsilon, dpamp_result **result);

/** Finds the least sigma, rounded up, that meets the budget, and returns a copy of the plan that
 * records it with its guarantee. After a Monte Carlo certificate, half as much work again gives it
 * a brief curve, by which ledgers answer at other deltas. `result` may be NULL. */
DPAMP_API dpamp_status dpamp_calibrate(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                       double epsilon, double delta, dpamp_plan **calibrated,
                                       dpamp_result **result);

/** Bounds epsilon after the plan's first `steps` steps. That is tight for "poisson",
 * "cyclic-poisson", "fixed", and "allocation" with at most one participation in an epoch. Where
 * later steps are charged too, the result is marked loose. */
DPAMP_API dpamp_status dpamp_epsilon_so_far(const dpamp_accountant *accountant,
                                            const dpamp_plan *plan, uint64_t steps, double delta,
                                            dpamp_result **result);

/** Finds how many of the plan's steps the budget allows, from 0 to all of them. */
DPAMP_API dpamp_status dpamp_most_steps(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                        double epsilon, double delta, uint64_t *steps);

/** Returns a copy of the plan that records its whole (epsilon, delta) curve, if only Monte Carlo
 * accounting gives that curve. Ledgers, curves and reports then use it, and draw no samples. It is
 * tightest near `delta`; 0 stands for the plan's own delta, or else 1e-6. Any other plan is copied
 * as it is, and so is one that has a curve, unless the method is ::DPAMP_METHOD_MONTE_CARLO. The
 * ledger plays no part. The plan needs a sigma, and keeps its hash. */
DPAMP_API dpamp_status dpamp_certify_curve(const dpamp_accountant *accountant,
                                           const dpamp_plan *plan, double delta,
                                           dpamp_plan **certified);

/** Bounds delta at each of `count` epsilons, by the PLD, in about the time of a few queries. A
 * point meets the accuracy along one axis or the other. A plan first goes through
 * dpamp_certify_curve(), which takes far longer if it has to sample. */
DPAMP_API dpamp_status dpamp_delta_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                         const double *epsilons, uint64_t count, double *deltas);

/** Bounds, as dpamp_delta_curve() does, the true positive rate of any test for a record's presence
 * or absence at each of `count` false positive rates. */
DPAMP_API dpamp_status dpamp_tradeoff_curve(const dpamp_accountant *accountant,
                                            const dpamp_plan *plan, const double *false_positives,
                                            uint64_t count, double *true_positives);

/** Like dpamp_delta_curve(), and also tells how the curve was obtained. The result is loose if any
 * point is, and a certificate if any point is. Its epsilon and delta are the point of the curve
 * that has the least delta. `result` may be NULL. */
DPAMP_API dpamp_status dpamp_delta_curve_result(const dpamp_accountant *accountant,
                                                const dpamp_plan *plan, const double *epsilons,
                                                uint64_t count, double *deltas,
                                                dpamp_result **result);

/** Like dpamp_tradeoff_curve(), with a result as for dpamp_delta_curve_result(). Its epsilon is 0,
 * and its delta bounds any test's true positive rate less its false positive rate. */
DPAMP_API dpamp_status dpamp_tradeoff_curve_result(const dpamp_accountant *accountant,
                                                   const dpamp_plan *plan,
                                                   const double *false_positives, uint64_t count,
                                                   double *true_positives, dpamp_result **result);

/** Records that the first `steps` steps of one run of `plan` were released. A plan that needs
 * Monte Carlo accounting enters by the curve or the (epsilon, delta) that it records, so give it to
 * dpamp_calibrate() or, for the tightest sums, dpamp_certify_curve() first. */
DPAMP_API dpamp_status dpamp_accountant_spend_plan(dpamp_accountant *accountant,
                                                   const dpamp_plan *plan, uint64_t steps);

/** Records `count` Gaussian mechanisms whose deviation is `sigma` times their L2 sensitivity. */
DPAMP_API dpamp_status dpamp_accountant_spend_gaussian(dpamp_accountant *accountant, double sigma,
                                                       uint64_t count);

/** Records `count` Laplace mechanisms whose scale is `scale` times their L1 sensitivity. */
DPAMP_API dpamp_status dpamp_accountant_spend_laplace(dpamp_accountant *accountant, double scale,
                                                      uint64_t count);

/** Records `count` mechanisms of which only an (epsilon, delta) guarantee is known. */
DPAMP_API dpamp_status dpamp_accountant_spend_guarantee(dpamp_accountant *accountant,
                                                        double epsilon, double delta,
                                                        uint64_t count);

/** Returns the number of different mechanisms in the ledger. */
DPAMP_API uint64_t dpamp_accountant_entries(const dpamp_accountant *accountant);

/** Writes the ledger as JSON, without the settings. Free `text` with dpamp_buffer_free(). */
DPAMP_API dpamp_status dpamp_accountant_to_json(const dpamp_accountant *accountant, char **text);

/** Creates an accountant from the `size` bytes of a ledger's JSON. */
DPAMP_API dpamp_status dpamp_accountant_from_json(const dpamp_context *context, const char *text,
                                                  uint64_t size, dpamp_accountant **accountant);

/** Adds to a file whatever spending of this ledger it lacks, by the rules in file.h. Nothing that
 * the file holds is dropped, and saving again adds nothing twice. The accountant does not change:
 * load the file for the total. A file that is not empty must be a ledger with the same relation. */
DPAMP_API dpamp_status dpamp_accountant_save(const dpamp_accountant *accountant, const char *path);

/** Creates an accountant from a saved ledger. */
DPAMP_API dpamp_status dpamp_accountant_load(const dpamp_context *context, const char *path,
                                             dpamp_accountant **accountant);

#ifdef __cplusplus
}
#endif

#endif
