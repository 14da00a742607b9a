/* What every method of accounting is asked, and what it answers. */
#ifndef DPI_LEDGER_QUERY_H
#define DPI_LEDGER_QUERY_H

#include "base/context.h"

#include <dpamp/people.h>

/* A certificate's failure probability is this share of delta, and its tests must meet the rest. */
#define DPI_FAILURE_SHARE 0.01

/* The most that a search tries. Stored plans are charged for this many, so it must never fall. */
#define DPI_MOST_CERTIFICATES 3

typedef struct dpi_settings {
    dpamp_context context;
    dpamp_method method;
    double accuracy;
    bool refines_both_directions; /* for a result that a caller will see */
    double earlier_work; /* of the same call, which counts towards heeding a request to stop */
    bool has_seed;
    uint64_t seed;
    uint64_t max_samples; /* 0: the method's default */
} dpi_settings;

/* The accountant's settings, or the defaults for NULL. */
dpi_settings dpi_accountant_settings(const dpamp_accountant *accountant);

/* The one of the three that a query finds from the other two. */
typedef enum dpi_unknown {
    DPI_FIND_EPSILON,
    DPI_FIND_DELTA,
    DPI_FIND_SIGMA
} dpi_unknown;

/* Its values have been checked. Methods read sigma here, never from the plan. Where sigma is the
 * unknown, it is 0 or a close guess. */
typedef struct dpi_query {
    dpi_unknown unknown;
    double epsilon;
    double delta;
    double sigma;
} dpi_query;

/* Checks the epsilon and the delta, unless they are the unknown. */
dpamp_status dpi_query_check(dpi_query query);
dpamp_status dpi_check_budget(double epsilon, double delta);

/* For the calls that cover a plan alone. */
dpamp_status dpi_check_empty_ledger(const dpamp_accountant *accountant);

struct dpamp_result {
    double epsilon;
    double delta;
    double sigma;
    double directions[2];
    bool directions_are_epsilons; /* and otherwise deltas */
    dpamp_method method;
    dpamp_kind kind;
    double failure_probability;
    double standard_error;
    uint64_t samples;
    double pilot_estimate; /* of the unknown: 0 if there is none */
    double operations;     /* that they took */
    bool is_loose;
    bool is_direction_loose[2]; /* even if the answer is not */
    double work;                /* the operations that the PLD took */
    dpamp_neighbours neighbours;
    dpamp_unit unit;
    uint64_t group_size;
    char note[1536]; /* room for every note at once */
};

/* Adds a sentence, given without its capital or its full stop, unless the result has it already. */
void dpi_result_add_note(dpamp_result *result, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Names the neighbours, and notes what the guarantee takes for granted. Every result goes through
 * this last, before a caller sees it. The ledger and the plan may each be NULL. */
void dpi_result_state_terms(const dpamp_accountant *ledger, const dpamp_plan *plan,
                            dpamp_result *result);

dpamp_status dpi_result_copy(const dpamp_result *result, dpamp_result **copy);

/* Answers for a whole plan alone by the PLD of its recipe, even if that is a fallback. */
dpamp_status dpi_pld_answer(const dpi_settings *settings, const dpamp_plan *plan, dpi_query query,
                            dpamp_result *result);

#endif
