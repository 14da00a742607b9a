/* What a ledger holds, and the table that says how each kind of it is accounted. */
#ifndef DPI_LEDGER_ENTRY_H
#define DPI_LEDGER_ENTRY_H

#include "ledger/relation.h"

#include <dpamp/pld.h>

typedef enum dpi_entry_kind {
    DPI_ENTRY_PLAN,
    DPI_ENTRY_GAUSSIAN,
    DPI_ENTRY_LAPLACE,
    DPI_ENTRY_GUARANTEE,
    DPI_ENTRY_ZCDP,
    DPI_ENTRY_DISCRETE_GAUSSIAN,
    DPI_ENTRY_SAMPLED_LAPLACE,
    DPI_ENTRY_BEST_OF, /* of runs of the plan, each with all its steps */
    DPI_ENTRY_KINDS
} dpi_entry_kind;

/* Who spent: one accountant in one process, or one run. A spender's count of a mechanism only
 * grows, as do a run's steps, so of two ledgers that both know it, the larger is the truth. */
typedef struct dpi_spender {
    uint8_t id[16];
    bool is_run;
} dpi_spender;

/* One mechanism, and how often it ran. Members that its kind does not use are 0. */
typedef struct dpi_entry {
    dpi_entry_kind kind;
    dpi_spender spender; /* 0 in a total over all spenders */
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

struct dpi_binned;
struct dpi_binning;
struct dpi_pld_options;
struct dpi_subject;

/* Each is about the mechanism run once. A plan's PLD depends on what the query asks. */
typedef dpamp_status dpi_event_pld(const dpi_entry *entry, dpamp_pld **pld);
typedef dpamp_status dpi_runs_pld(const struct dpi_subject *subject, const dpi_entry *entry,
                                  const struct dpi_pld_options *options, dpamp_pld **pld);
typedef double dpi_divergence(const dpi_entry *entry, double order);
typedef dpamp_status dpi_attack(const struct dpi_binning *binning, const dpi_entry *entry,
                                struct dpi_binned *pair);

typedef struct dpi_entry_number {
    const char *key; /* NULL past the last */
    size_t offset;   /* in a dpi_entry */
} dpi_entry_number;

typedef struct dpi_entry_type {
    const char *name;   /* in a file */
    const char *phrase; /* in a message */
    dpi_entry_number numbers[3];
    bool has_steps; /* in a file; any other plan is run whole */
    dpamp_status (*check)(const dpi_entry *entry, dpi_relation relation);
    dpi_event_pld *event_pld; /* one of these two: the second exactly if it holds a plan */
    dpi_runs_pld *runs_pld;
    const char *looseness;      /* why that PLD is not tight, or NULL */
    dpi_divergence *divergence; /* NULL: the Renyi methods refuse it */
    dpi_attack *attack;         /* NULL: it may reveal nothing, so a lower bound leaves it out */
} dpi_entry_type;

const dpi_entry_type *dpi_entry_type_of(dpi_entry_kind kind);

static inline double dpi_entry_value(const dpi_entry *entry, const dpi_entry_number *number) {
    return *(const double *)((const char *)entry + number->offset);
}

/* That the plan has a sigma, and at least this many steps. */
dpamp_status dpi_check_released_steps(const dpamp_plan *plan, uint64_t steps);

/* The table's cells that account/ and audit/ supply. */
dpi_runs_pld dpi_steps_pld, dpi_best_of_pld;
dpi_divergence dpi_steps_divergence;
dpi_attack dpi_attack_steps, dpi_attack_gaussian, dpi_attack_laplace, dpi_attack_sampled_laplace;

#endif
