/* The deterministic bounds on a subject. */
#ifndef DPI_ACCOUNT_BOUND_H
#define DPI_ACCOUNT_BOUND_H

#include "account/subject.h"

/* Finds epsilon or delta: by Renyi divergences if the settings name them, and else by the PLD. */
dpamp_status dpi_bound(const dpi_settings *settings, const dpi_subject *subject, dpi_query query,
                       dpamp_result *result);

/* Finds sigma, by dpi_bound. */
dpamp_status dpi_find_sigma(const dpi_settings *settings, const dpi_subject *subject,
                            dpi_query query, dpamp_result *result);

/* The remove direction's epsilon or delta, from Renyi divergences. It ignores certificates. */
dpamp_status dpi_renyi_bound(const dpi_subject *subject, dpi_query query, bool is_classic,
                             double *bound);

/* Writes the note, and whether the result is loose. `looseness` is the engine's, or NULL. */
void dpi_explain(const dpi_subject *subject, const char *looseness, dpamp_result *result);

#endif
