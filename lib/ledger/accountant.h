#ifndef DPI_LEDGER_ACCOUNTANT_H
#define DPI_LEDGER_ACCOUNTANT_H

#include "ledger/query.h"
#include "ledger/relation.h"
#include "plan/plan.h"

typedef enum dpi_entry_kind {
    DPI_ENTRY_PLAN,
    DPI_ENTRY_GAUSSIAN,
    DPI_ENTRY_LAPLACE,
    DPI_ENTRY_GUARANTEE,
    DPI_ENTRY_ZCDP,
    DPI_ENTRY_DISCRETE_GAUSSIAN,
    DPI_ENTRY_SAMPLED_LAPLACE,
    DPI_ENTRY_BEST_OF /* of runs of the plan, each with all its steps */
} dpi_entry_kind;

/* One mechanism, and how often it ran. Members that its kind does not use are 0. */
typedef struct dpi_entry {
    dpi_entry_kind kind;
    uint64_t count;
    dpamp_plan *plan;
    uint64_t steps;
    double scale; /* of the noise, over the sensitivity unless that is given */
    double epsilon;
    double delta;
    double rho;
    double sensitivity;
    double rate;
    double mean_runs;
    double shape; /* of the law of the runs; infinite for the Poisson law */
} dpi_entry;

struct dpamp_accountant {
    dpi_settings settings;
    dpi_relation relation;
    dpi_entry *entries;
    uint64_t entry_count;
    uint64_t capacity; /* a power of two, or 0 */

    /* A hash table of twice the capacity, in the entries' block: an entry's index plus 1, or 0. */
    uint32_t *slots;
};

/* Checks the entry, and records a copy of it or adds its count to an equal one. */
dpamp_status dpi_accountant_record(dpamp_accountant *accountant, const dpi_entry *entry);

/* That the plan has a sigma, and at least this many steps. */
dpamp_status dpi_check_released_steps(const dpamp_plan *plan, uint64_t steps);

#endif
