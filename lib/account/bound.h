/* The deterministic bounds on a subject. */
#ifndef DPI_ACCOUNT_BOUND_H
#define DPI_ACCOUNT_BOUND_H

#include "account/subject.h"
#include "pld/query.h"

/* One question's bound, from whichever analysis of the subject gave the least. */
typedef struct dpi_finding {
    dpi_pld_bound bound;
    double failure;        /* of the certificates that it relies on: 0 if there are none */
    uint64_t samples;      /* behind their curves */
    const char *looseness; /* of the analysis itself, or NULL */
} dpi_finding;

/* The direction that decides the answer; of two equal ones, one that is not loose. */
dpamp_direction dpi_larger_direction(const dpi_pld_bound *bound);

/* Answers each of the query's questions. If the meter is stopped, it still proves rough answers. */
dpamp_status dpi_bound_questions(const dpi_subject *subject, double sigma,
                                 const dpi_pld_query *query, dpi_finding *findings,
                                 dpi_meter *meter);

/* The result for one finding. The query holds its epsilon or delta. */
dpamp_result dpi_finding_result(const dpi_subject *subject, dpi_query query,
                                const dpi_finding *finding);

/* Finds epsilon or delta: by Renyi divergences if the settings name them, and else by the PLD. */
dpamp_status dpi_bound(const dpi_settings *settings, const dpi_subject *subject, dpi_query query,
                       dpamp_result *result);

/* For the first trials of a search, and for an answer in a hurry. */
#define DPI_ROUGH_ACCURACY 0.04

/* Where epsilon hardly moves with sigma, a calibration divides the accuracy by this, up to so many
 * times. */
#define DPI_FINER_ACCURACY 4
#define DPI_MOST_FINER_ROUNDS 3

/* Finds sigma, by dpi_bound. */
dpamp_status dpi_find_sigma(const dpi_settings *settings, const dpi_subject *subject,
                            dpi_query query, dpamp_result *result);

/* The remove direction's epsilon or delta, from Renyi divergences. It ignores certificates. */
dpamp_status dpi_renyi_bound(const dpi_subject *subject, dpi_query query, bool is_classic,
                             dpi_meter *meter, double *bound);

#define DPI_LATER_STEPS_NOTE                                                                       \
    "with this schedule, part of a run or of an epoch is charged as the whole of it"

bool dpi_is_charged_for_later_steps(const dpi_subject *subject);

/* Why the analysis of the subject is not tight, or NULL. */
const char *dpi_analysis_looseness(const dpi_subject *subject);

/* Says why the result is infinite, if it is not for lack of precision. */
void dpi_explain_infinity(const dpi_subject *subject, dpamp_result *result);

#endif
