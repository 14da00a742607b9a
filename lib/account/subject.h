/* What a query is about. */
#ifndef DPI_ACCOUNT_SUBJECT_H
#define DPI_ACCOUNT_SUBJECT_H

#include "account/plan_pld.h"
#include "ledger/accountant.h"

/* The composition of these, any of which may be absent. */
typedef struct dpi_subject {
    const dpamp_accountant *ledger;
    const dpi_entry *further; /* one more entry */
    const dpamp_plan *plan;   /* at the query's sigma, and without any certificate */
    uint64_t steps;
    const dpamp_pld *pld;
    bool ignores_certificates; /* of the entries too */
    bool prefers_points; /* an entry that records both counts by its guarantee, not its curve */
} dpi_subject;

/* An accountant's ledger followed by a whole plan. Either may be NULL. */
dpi_subject dpi_subject_of(const dpamp_accountant *accountant, const dpamp_plan *plan);

/* The ledger's entries and then the further one; NULL past the last. */
const dpi_entry *dpi_subject_entry(const dpi_subject *subject, uint64_t index);

bool dpi_subject_has_entries(const dpi_subject *subject);

/* Whether an entry holds a plan that passes the test. */
bool dpi_subject_has_spent(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan));

/* Whether any steps are taken of the subject's own plan, and it passes the test. */
bool dpi_subject_runs_plan(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan));

/* Either of the two above. */
bool dpi_subject_has_plan(const dpi_subject *subject, bool (*test)(const dpamp_plan *plan));

/* Bounds the chance that any certificate among the entries is wrong. */
double dpi_subject_failure_probability(const dpi_subject *subject);

/* Whether only a Monte Carlo certificate, which the plan records, gives its amplification. */
bool dpi_plan_is_certified(const dpamp_plan *plan);

/* That, or a certified curve. */
bool dpi_plan_has_certificate(const dpamp_plan *plan);

/* The delta below which a curve by which an entry counts is loose, or 0. */
double dpi_subject_loose_below(const dpi_subject *subject);

/* The samples behind the curves by which the entries count. */
uint64_t dpi_subject_samples(const dpi_subject *subject);

/* The (epsilon, delta) by which an entry counts, unless it counts by its PLD. */
bool dpi_entry_guarantee(const dpi_subject *subject, const dpi_entry *entry, dpi_guarantee *known);

/* The options' sizes are for the subject's own plan: an entry covers all of its sizes at once. */
dpamp_status dpi_subject_pld(const dpi_subject *subject, double sigma,
                             const dpi_pld_options *options, dpamp_pld **pld);

#endif
