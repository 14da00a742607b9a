/* What a query is about, and its deterministic bounds. */
#ifndef DPI_ACCOUNT_SUBJECT_H
#define DPI_ACCOUNT_SUBJECT_H

#include "account/accountant.h"
#include "pld/expression.h"

/* The composition of these, any of which may be absent. */
typedef struct dpi_subject {
    const dpi_entry *entries;
    uint64_t entry_count;
    const dpamp_plan *plan; /* at the query's sigma */
    uint64_t steps;
    const dpamp_pld *pld;
} dpi_subject;

/* An accountant's ledger followed by a whole plan. Either may be NULL. */
dpi_subject dpi_subject_of(const dpamp_accountant *accountant, const dpamp_plan *plan);

/* Whether only a Monte Carlo certificate, which the plan records, gives its amplification. */
bool dpi_plan_is_certified(const dpamp_plan *plan);

/* Finds epsilon or delta: by Renyi divergences if the settings name them, and else by the PLD. */
dpamp_status dpi_bound(const dpi_settings *settings, const dpi_subject *subject, dpi_query query,
                       dpamp_result *result);

/* Finds sigma, by dpi_bound. */
dpamp_status dpi_find_sigma(const dpi_settings *settings, const dpi_subject *subject,
                            dpi_query query, dpamp_result *result);

/* The remove direction's epsilon or delta, from Renyi divergences. */
dpamp_status dpi_renyi_bound(const dpi_subject *subject, dpi_query query, bool is_classic,
                             double *bound);

#endif
