/* Gives a plan that needs Monte Carlo accounting its curve, and then accounts it by that. */
#ifndef DPI_QUERY_CERTIFY_CURVE_H
#define DPI_QUERY_CERTIFY_CURVE_H

#include "account/subject.h"

/* Refuses a method that gives no curve for the plan, which may be NULL. */
dpamp_status dpi_check_curve_method(const dpi_settings *settings, const dpamp_plan *plan);

/* As dpamp_certify_curve. `estimate` is that of dpi_montecarlo_curve, or 0. */
dpamp_status dpi_certify_curve(const dpi_settings *settings, const dpamp_plan *plan, double delta,
                               dpamp_plan **certified, double *estimate);

/* The ledger followed by a whole plan, which may be NULL. A plan that records a certificate enters
 * as in a ledger, by way of `run`. */
dpi_subject dpi_subject_as_spent(const dpamp_accountant *ledger, const dpamp_plan *plan,
                                 dpi_entry *run);

/* A copy of the plan with the result's sigma and the guarantee. One that Monte Carlo accounting
 * certified also gets a brief curve, so that its ledger is tight at other deltas with no samples.
 */
dpamp_status dpi_record_calibration(const dpi_settings *settings, const dpamp_plan *plan,
                                    dpi_guarantee guarantee, const dpamp_result *result,
                                    dpamp_plan **calibrated);

/* For a group or a replacement, finds epsilon or delta from what the subject's plan records, or
 * else from a curve that it certifies for one record. */
dpamp_status dpi_bound_chain(const dpi_settings *settings, const dpi_subject *subject,
                             dpi_query query, dpamp_result *result);

#endif
