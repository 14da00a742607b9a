/** @file
 * How the noise of different steps is correlated. Step t adds row t of `C^-1 z`, where z is
 * standard normal and the strategy C is a lower triangular Toeplitz matrix with columns of norm at
 * most 1.
 *
 * There are three families. Taps hold nothing for each parameter, and draw one more normal for each
 * tap. Buffers hold 8 bytes each. Bands (DP-BandMF) hold 8 bytes for each but the first, and one
 * band is DP-SGD. A getter that is given NULL returns 0 or NULL.
 */
#ifndef DPAMP_STRATEGY_H
#define DPAMP_STRATEGY_H

#include <dpamp/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An immutable strategy matrix. */
typedef struct dpamp_strategy dpamp_strategy;

/** Makes `count` taps: step t adds `z[t]` less each `weights[k] * z[t - lags[k]]`, scaled for the
 * run's length. The lags are distinct, from 1, and in any order. Weights may have either sign. */
DPAMP_API dpamp_status dpamp_strategy_from_taps(const uint64_t *lags, const double *weights,
                                                uint64_t count, dpamp_strategy **strategy);

/** Makes `count` buffers (a BLT): step t adds `n`, which is `z[t]` less each `scales[j] * s[j]`,
 * scaled for the run's length. Then each `s[j]` becomes `decays[j] * s[j] + n`. The decays are
 * distinct, from -1 to 1, and in any order. Scales may have either sign. */
DPAMP_API dpamp_status dpamp_strategy_from_buffers(const double *decays, const double *scales,
                                                   uint64_t count, dpamp_strategy **strategy);

/** Makes the banded Toeplitz matrix whose first column is `coefficients`, scaled to norm 1. The
 * first must be positive and none negative. */
DPAMP_API dpamp_status dpamp_strategy_from_coefficients(const double *coefficients, uint64_t bands,
                                                        dpamp_strategy **strategy);

/** Makes the banded Toeplitz matrix with coefficients in proportion to `decay + 1/i`, i from 1.
 * The decay is not negative. */
DPAMP_API dpamp_status dpamp_strategy_from_decay(double decay, uint64_t bands,
                                                 dpamp_strategy **strategy);

/** Finds the banded Toeplitz matrix with the least mean squared error of prefix sums. Its
 * last bits may differ between machines, so ranks should share a saved plan. If the context stops
 * it, it gives the best so far, which another call will not give again. */
DPAMP_API dpamp_status dpamp_strategy_optimize(const dpamp_context *context, uint64_t steps,
                                               uint64_t bands, dpamp_strategy **strategy);

/** Makes the noise of lambda-CGD (arXiv:2601.22334): one tap, at lag 1, whose weight `lambda` is at
 * least 0 and below 1. Its columns are scaled alike, and not each to norm 1. */
DPAMP_API dpamp_status dpamp_strategy_lambda_cgd(double lambda, dpamp_strategy **strategy);

/** Makes the banded inverse square root of the prefix-sum matrix (arXiv:2505.12128): a tap at each
 * lag below `bandwidth`. */
DPAMP_API dpamp_status dpamp_strategy_bisr(uint64_t bandwidth, dpamp_strategy **strategy);

/** Fits a BLT (arXiv:2404.16706) of at most `buffers` buffers, from 1 to 8, to the least mean
 * squared error of prefix sums, for evenly spaced participations and no amplification. It may
 * differ a little between machines, or if the context stops it, so ranks should share a saved
 * plan. */
DPAMP_API dpamp_status dpamp_strategy_optimize_blt(const dpamp_context *context, uint64_t steps,
                                                   uint64_t participations, uint64_t buffers,
                                                   dpamp_strategy **strategy);

/** Frees a strategy. */
DPAMP_API void dpamp_strategy_free(dpamp_strategy *strategy);

/** Returns "taps", "buffers" or "bands". */
DPAMP_API const char *dpamp_strategy_family(const dpamp_strategy *strategy);

/** Returns the number of taps, buffers or bands. */
DPAMP_API uint64_t dpamp_strategy_terms(const dpamp_strategy *strategy);

/** Returns the normals that the noise draws for each parameter in each step. */
DPAMP_API uint64_t dpamp_strategy_draws(const dpamp_strategy *strategy);

/** Writes the taps in increasing order of lag. `count` is their number. */
DPAMP_API dpamp_status dpamp_strategy_taps(const dpamp_strategy *strategy, uint64_t *lags,
                                           double *weights, uint64_t count);

/** Writes the buffers in increasing order of decay. `count` is their number. */
DPAMP_API dpamp_status dpamp_strategy_buffers(const dpamp_strategy *strategy, double *decays,
                                              double *scales, uint64_t count);

/** Returns the number of bands, or 0 for taps and buffers. */
DPAMP_API uint64_t dpamp_strategy_bands(const dpamp_strategy *strategy);

/** Writes a banded matrix's entries in `column`, from the diagonal down. `bands` is their number.
 */
DPAMP_API dpamp_status dpamp_strategy_column(const dpamp_strategy *strategy, uint64_t column,
                                             double *entries, uint64_t bands);

/** Gives the error of the noise's prefix sums over `steps` steps at sigma 1: its root mean square,
 * and its largest standard deviation. Both are infinite if the noise grows without bound and
 * overflows. Either output may be NULL. */
DPAMP_API dpamp_status dpamp_strategy_error(const dpamp_strategy *strategy, uint64_t steps,
                                            double *rmse, double *max_error);

/** As dpamp_strategy_error(), for the parameters of an optimiser whose update is `momentum` times
 * the last one plus `1 - momentum` times the gradient. `learning_rates` is "constant", "linear" or
 * "cosine": the last two fall from 1 to 0 over the run. NULL is "constant". */
DPAMP_API dpamp_status dpamp_strategy_workload_error(const dpamp_strategy *strategy, uint64_t steps,
                                                     double momentum, const char *learning_rates,
                                                     double *rmse, double *max_error);

/** Gives the bytes of state that noise for this many parameters will hold. */
DPAMP_API dpamp_status dpamp_strategy_noise_bytes(const dpamp_strategy *strategy,
                                                  uint64_t parameters, uint64_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
