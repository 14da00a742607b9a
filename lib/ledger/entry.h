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
 * grows, as do an attempt's steps, so of two ledgers that both know it, the larger is the truth. */
typedef struct dpi_spender {
    uint8_t id[16];
    bool is_run;
} dpi_spender;

/* The part of a run whose noise comes from one key. It ends at its entry's steps. */
typedef struct dpi_attempt {
    uint8_t id[16]; /* zeros for the run's own key */
    uint64_t first_step;
} dpi_attempt;

/* One mechanism, and how often it ran. Members that its kind does not use are 0. */
typedef struct dpi_entry {
    dpi_entry_kind kind;
    dpi_spender spender; /* 0 in a total over all spenders */
    dpi_attempt attempt; /* 0 unless a run spent it */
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

/* Each is about the event run once. A plan's cost depends on the query, so account/ finds it. */
typedef dpamp_status dpi_event_pld(const dpi_entry *entry, dpamp_pld **pld);
typedef double dpi_divergence(const dpi_entry *entry, double order);

typedef struct dpi_entry_number {
    const char *key; /* NULL past the last */
    size_t offset;   /* in a dpi_entry */
} dpi_entry_number;

typedef struct dpi_entry_type {
    const char *name;   /* in a file */
    const char *phrase; /* in a message */
    dpi_entry_number numbers[3];
    bool has_plan;
    bool has_steps; /* it is the first steps of one run; any other plan is run whole */
    dpamp_status (*check)(const dpi_entry *entry, dpi_relation relation);
    const char *looseness;      /* why its PLD is not tight, or NULL */
    dpi_event_pld *event_pld;   /* NULL exactly if it has a plan */
    dpi_divergence *divergence; /* of an event, or NULL if the Renyi methods refuse it */
} dpi_entry_type;

const dpi_entry_type *dpi_entry_type_of(dpi_entry_kind kind);

static inline double dpi_entry_value(const dpi_entry *entry, const dpi_entry_number *number) {
    return *(const double *)((const char *)entry + number->offset);
}

/* That the plan has a sigma, and at least this many steps. */
dpamp_status dpi_check_released_steps(const dpamp_plan *plan, uint64_t steps);

#endif
