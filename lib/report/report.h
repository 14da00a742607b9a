#ifndef DPI_REPORT_REPORT_H
#define DPI_REPORT_REPORT_H

#include "ledger/accountant.h"

#include <dpamp/report.h>

/* The false positive rates are even in their logarithm, and end at 1. */
enum {
    DPI_PROFILE_POINTS = 81,
    DPI_RATE_DECADES = 6,
    DPI_RATES_IN_DECADE = 12,
    DPI_RATE_POINTS = DPI_RATE_DECADES * DPI_RATES_IN_DECADE + 1
};

struct dpamp_report {
    dpamp_plan *plan;         /* NULL for a ledger alone */
    dpamp_accountant *ledger; /* a copy of the entries, and no settings */
    char *title;              /* NULL until it is set, like the note */
    char *note;
    double accuracy;
    dpamp_result result;
    dpamp_result curve_result; /* whose delta is the advantage */
    double epsilon_at_least;
    double mu;
    double regret;
    double epsilons[DPI_PROFILE_POINTS];
    double deltas[DPI_PROFILE_POINTS];
    double false_positives[DPI_RATE_POINTS + 1]; /* the last is the one that was asked for */
    double true_positives[DPI_RATE_POINTS + 1];
};

#endif
