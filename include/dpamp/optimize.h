/** @file
 * The search for the schedule and strategy with the least error under a budget.
 *
 * The error is the root mean square of the noise's prefix sums, unless a workload is set: sigma
 * times the first output of dpamp_strategy_workload_error(). If batches are cut, it is divided by
 * the share of the records that are kept. A getter that is given NULL, or a rank past the last,
 * returns 0 or NULL.
 */
#ifndef DPAMP_OPTIMIZE_H
#define DPAMP_OPTIMIZE_H

#include <dpamp/accountant.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What to search over. */
typedef struct dpamp_search dpamp_search;

/** The candidates that a search tried: for each schedule, size of noise and separation, the best.
 */
typedef struct dpamp_ranking dpamp_ranking;

/** Starts a search over every schedule, for noise that holds no state and draws at most 4 normals.
 * The candidates keep all that `base` says but its schedule, strategy, separation and sigma, so a
 * "poisson" plan will do. It must have one epoch, one sigma and no model split. If it has visible
 * counts or a maximum batch but no dummies, the search chooses them. */
DPAMP_API dpamp_status dpamp_search_create(const dpamp_plan *base, dpamp_search **search);

/** Starts the same search from `count` settings by name, as dpamp_builder_from_settings() takes
 * them. It keeps to any "schedule", "separation" or "bands" among them, and refuses a sigma or
 * other noise. If "epochs" gives the steps, a record takes part exactly that often. */
DPAMP_API dpamp_status dpamp_search_from_settings(const char *const *names,
                                                  const char *const *values, uint64_t count,
                                                  dpamp_search **search);

/** Frees a search. */
DPAMP_API void dpamp_search_free(dpamp_search *search);

/** Keeps to the named schedule; NULL restores them all. */
DPAMP_API dpamp_status dpamp_search_set_schedule(dpamp_search *search, const char *schedule);

/** Keeps banded candidates to between `least` and `most` bands. Unless the state bytes or the draws
 * are set as well, the search then tries only bands, whatever they hold. */
DPAMP_API dpamp_status dpamp_search_set_bands(dpamp_search *search, uint64_t least, uint64_t most);

/** Keeps to noise that holds at most `bytes` for each parameter. The default is 0. */
DPAMP_API dpamp_status dpamp_search_set_state_bytes(dpamp_search *search, uint64_t bytes);

/** Keeps to noise that draws at most `draws` normals, at least 1, for each parameter in each step.
 * The default is 4. */
DPAMP_API dpamp_status dpamp_search_set_max_draws(dpamp_search *search, uint64_t draws);

/** Keeps to this separation; 0 restores the search for it. A schedule whose steps repeat keeps its
 * own, if that is no less. */
DPAMP_API dpamp_status dpamp_search_set_separation(dpamp_search *search, uint64_t separation);

/** Keeps to plans whose expected batch is the same at every step, or lifts that limit. */
DPAMP_API dpamp_status dpamp_search_set_flat(dpamp_search *search, bool is_flat);

/** Measures the error as dpamp_strategy_workload_error() does with these arguments. */
DPAMP_API dpamp_status dpamp_search_set_workload(dpamp_search *search, double momentum,
                                                 const char *learning_rates);

/** Ranks candidates by the PLD or by forecasts, and calibrates the winner. The accountant's
 * ledger must be empty. Its cap on samples holds for each candidate, and ::DPAMP_METHOD_PLD leaves
 * out the candidates that need Monte Carlo accounting. The search ends when more work is
 * forecast to gain under 0.5%. If the context's budget for work ends first, or the caller stops it,
 * the winner is the best plan proven so far. */
DPAMP_API dpamp_status dpamp_optimize(const dpamp_accountant *accountant,
                                      const dpamp_search *search, double epsilon, double delta,
                                      dpamp_ranking **ranking);

/** Frees a ranking. */
DPAMP_API void dpamp_ranking_free(dpamp_ranking *ranking);

/** Returns the number of candidates, which a search leaves at 1 or more. Rank 0 is the winner, and
 * the others follow by their error. An estimate among them may lie below the winner's proven error.
 */
DPAMP_API uint64_t dpamp_ranking_count(const dpamp_ranking *ranking);

/** Returns what other amounts of memory and draws would give, within the search's limits or not,
 * as a ranking that lasts as long as this one. It has no winner: its plans have no sigma, and its
 * results are estimates. It is empty if only bands were tried. */
DPAMP_API const dpamp_ranking *dpamp_ranking_trade_offs(const dpamp_ranking *ranking);

/** Returns a candidate's plan, which lasts as long as the ranking. The winner's records its sigma
 * and guarantee. The others have no sigma: pass them to dpamp_calibrate(). */
DPAMP_API const dpamp_plan *dpamp_ranking_plan(const dpamp_ranking *ranking, uint64_t rank);

/** Returns a candidate's sigma and how it was found, which lasts as long as the ranking. The
 * winner's is never an estimate, and counts the samples of the whole search. */
DPAMP_API const dpamp_result *dpamp_ranking_result(const dpamp_ranking *ranking, uint64_t rank);

/** Returns a candidate's error. */
DPAMP_API double dpamp_ranking_rmse(const dpamp_ranking *ranking, uint64_t rank);

/** Returns the decay of a candidate's bands, or -1 if dpamp_strategy_optimize() made them or it has
 * taps or buffers. */
DPAMP_API double dpamp_ranking_decay(const dpamp_ranking *ranking, uint64_t rank);

/** Returns a candidate's largest expected batch over its mean one: exactly 1 if they are flat. */
DPAMP_API double dpamp_ranking_unevenness(const dpamp_ranking *ranking, uint64_t rank);

/** Returns the share of a candidate's records that a cut keeps: 1 with no maximum batch, or no
 * number of records. */
DPAMP_API double dpamp_ranking_kept_share(const dpamp_ranking *ranking, uint64_t rank);

/** Returns the share of a candidate's kept slots that dummies take: 0 with no number of records. */
DPAMP_API double dpamp_ranking_dummy_share(const dpamp_ranking *ranking, uint64_t rank);

/** Gives the factors by which to multiply a learning rate that suited DP-SGD with the same steps,
 * batch size and budget: one for SGD, with or without momentum, and one for Adam. They have two
 * digits, and are where tuning starts. The plan must record a guarantee, as a calibrated one does.
 * The context and either output may be NULL. */
DPAMP_API dpamp_status dpamp_plan_learning_rate_factors(const dpamp_context *context,
                                                        const dpamp_plan *plan, double *sgd,
                                                        double *adam);

#ifdef __cplusplus
}
#endif

#endif
