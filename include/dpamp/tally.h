/** @file
 * Monte Carlo work by hand: estimates of delta, and certificates shared out over machines.
 *
 * A tally holds a job and the sums over one range of that job's samples. One machine creates the
 * job and sends it to the others as JSON. Each draws a range and sends its tally back. Once the
 * merged ranges cover the job, the tally gives its verdict. Whoever writes a tally is trusted.
 *
 * These calls cover a plan alone, so the accountant's ledger must be empty. A getter that is given
 * NULL returns 0. A tally of version 1 can be read, merged and judged, but not drawn or written.
 */
#ifndef DPAMP_TALLY_H
#define DPAMP_TALLY_H

#include <dpamp/accountant.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A certificate's job, and the sums over one range of its samples. */
typedef struct dpamp_tally dpamp_tally;

/** Estimates delta at `epsilon` from `samples` samples in each direction, at least 2, after a few
 * thousand more have chosen how to tilt them. The result is no guarantee. The plan needs a sigma.
 */
DPAMP_API dpamp_status dpamp_estimate_delta(const dpamp_accountant *accountant,
                                            const dpamp_plan *plan, double epsilon,
                                            uint64_t samples, dpamp_result **result);

/** Runs a pilot and fixes a job: to certify that the plan meets the budget, at its own sigma or, if
 * it has none, at one that the pilot chooses. The accountant gives the seed, the cap on samples and
 * the budget for work, which are for the whole job. Returns ::DPAMP_INACCURATE if the pilot
 * foresees no success within them. */
DPAMP_API dpamp_status dpamp_tally_create(const dpamp_accountant *accountant,
                                          const dpamp_plan *plan, double epsilon, double delta,
                                          dpamp_tally **tally);

/** Frees a tally. */
DPAMP_API void dpamp_tally_free(dpamp_tally *tally);

/** Returns the number of samples in the whole job, which is 0 if a bound settles it. */
DPAMP_API uint64_t dpamp_tally_job_samples(const dpamp_tally *tally);

/** Returns the first sample of the tally's range. */
DPAMP_API uint64_t dpamp_tally_first(const dpamp_tally *tally);

/** Returns the number of samples in the tally's range. */
DPAMP_API uint64_t dpamp_tally_count(const dpamp_tally *tally);

/** Draws `count` of the job's samples, from number `first` on, and adds them to the tally. Unless
 * the tally's range is empty, the new one must adjoin it. */
DPAMP_API dpamp_status dpamp_tally_draw(dpamp_tally *tally, const dpamp_context *context,
                                        uint64_t first, uint64_t count);

/** Adds `other`, which must have the same job, and a range that is empty or adjoins the tally's. */
DPAMP_API dpamp_status dpamp_tally_merge(dpamp_tally *tally, const dpamp_tally *other);

/** Judges a tally that covers its whole job, and returns a copy of the plan that records its sigma
 * and guarantee. Returns ::DPAMP_INACCURATE if the samples do not prove the budget; a further job
 * then adds its failure probability to this one's. `result` may be NULL. */
DPAMP_API dpamp_status dpamp_tally_certify(const dpamp_tally *tally, dpamp_plan **certified,
                                           dpamp_result **result);

/** Writes a tally as JSON. Free `text` with dpamp_buffer_free(). */
DPAMP_API dpamp_status dpamp_tally_to_json(const dpamp_tally *tally, char **text);

/** Reads a tally from `size` bytes of JSON. */
DPAMP_API dpamp_status dpamp_tally_from_json(const char *text, uint64_t size, dpamp_tally **tally);

/** Writes a tally to a file, by the rules in file.h. */
DPAMP_API dpamp_status dpamp_tally_save(const dpamp_tally *tally, const char *path);

/** Reads a tally from a file. */
DPAMP_API dpamp_status dpamp_tally_load(const char *path, dpamp_tally **tally);

#ifdef __cplusplus
}
#endif

#endif
