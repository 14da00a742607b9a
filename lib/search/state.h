/* What every search keeps while it runs: its target, its work so far, and its last refusal. */
#ifndef DPI_SEARCH_STATE_H
#define DPI_SEARCH_STATE_H

#include "ledger/query.h"

/* A search leaves out work that is forecast to lower the error by less than this share. */
#define DPI_LEAST_GAIN 0.005

/* Work is counted in operations. */
typedef struct dpi_search_state {
    dpi_settings settings; /* the caller's, which every proof keeps */
    uint64_t pilot_seed;   /* so that all pilots share their random numbers */
    dpi_query target;      /* for sigma */
    uint64_t samples;
    double budget;
    double spent;
    dpamp_status refusal; /* of the last plan that was passed over, and why */
    dpi_error reason;
} dpi_search_state;

/* Refuses a ledger with entries, a bad target, and a method that a search cannot use. */
dpamp_status dpi_search_begin(const dpamp_accountant *accountant, double epsilon, double delta,
                              dpi_search_state *state);

/* For all but samples. It runs on one thread, and the budget stands for a time on two. */
static inline void dpi_search_charge(dpi_search_state *state, double operations) {
    state->spent += 2 * operations;
}

static inline bool dpi_search_must_end(const dpi_search_state *state, double allowance) {
    return state->spent >= allowance || dpi_wants_stop(&state->settings.context);
}

/* Keeps a failure that rules out only one plan, and returns any other. */
dpamp_status dpi_search_pass_over(dpi_search_state *state, dpamp_status status);

/* Fails with the refusal that was kept, after `summary`. */
dpamp_status dpi_search_give_up(const dpi_search_state *state, const char *summary);

/* Refuses a plan whose sigma changes by step. */
dpamp_status dpi_search_check_sigma(const dpamp_plan *base);

#endif
