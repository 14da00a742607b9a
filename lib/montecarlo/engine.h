/* Draws ranges of samples on several threads. The sums do not depend on how many. */
#ifndef DPI_MONTECARLO_ENGINE_H
#define DPI_MONTECARLO_ENGINE_H

#include "ledger/query.h"
#include "montecarlo/sums.h"

#define DPI_MAX_SAMPLES UINT64_C(1000000000000)
#define DPI_DEFAULT_SAMPLES UINT64_C(30000000)

/* What a stream of samples is for. Those that choose a test never judge it. Saved tallies depend on
 * these numbers. */
typedef enum dpi_sample_use {
    DPI_USE_PILOT = 0,
    DPI_USE_TAIL_PILOT = 1,
    DPI_USE_ESTIMATE = 2,
    DPI_USE_TALLY = 3,
    DPI_USE_TESTS = 4,      /* and on: one for each test */
    DPI_USE_CURVE = 1 << 20 /* and on: its tails, and then one for each of its points */
} dpi_sample_use;

/* The most estimators that share samples. */
enum {
    DPI_MOST_SHARING = 64
};

typedef struct dpi_engine {
    dpamp_context context;
    dpi_sample_source source;
    dpamp_key root; /* of the source's keys */
    uint64_t workers;
    dpi_workspace *workspaces;
    uint64_t round_chunks; /* the most drawn between two reports of progress */
    dpi_sums *chunks;
    uint64_t cap; /* on samples */
    uint64_t drawn;
    double budget; /* in operations */
    double spent;
    bool is_stopped; /* by the context's callback, after which nothing is drawn */
    const char *stage;
    uint64_t stage_start;
    double stage_samples;
} dpi_engine;

/* Fixes the seed of settings that have none, so that pilots share their random numbers. A seed has
 * too few bits for a certificate that the user did not seed. */
dpamp_status dpi_settle_seed(dpi_settings *settings);

/* The plan must outlast the engine. Release the engine even if this fails. */
dpamp_status dpi_engine_prepare(dpi_engine *engine, const dpi_settings *settings,
                                const dpamp_plan *plan);
void dpi_engine_release(dpi_engine *engine);

/* Replaces the key that came from the settings. */
void dpi_engine_set_key(dpi_engine *engine, const dpamp_key *root);

/* How many more of these samples keep the engine within that share of its cap and its budget.
 * Callers keep to it: a draw does not check. */
uint64_t dpi_engine_affords(const dpi_engine *engine, const dpi_estimator *estimator, double share);

/* The same for all that is left, if `sharing` estimators take each sample. */
uint64_t dpi_engine_affords_shared(const dpi_engine *engine, const dpi_estimator *estimator,
                                   int sharing);

/* One sample's share of the cap or of the budget. Limits below the defaults count as the defaults.
 */
double dpi_engine_share_of(const dpi_engine *engine, const dpi_estimator *estimator);

/* Names the work that follows, and about how many samples it takes, for reports of progress. */
void dpi_engine_begin(dpi_engine *engine, const char *stage, double samples);

/* Adds the `count` samples from number `first` on to `sums`, or fewer if it is stopped. */
dpamp_status dpi_engine_draw(dpi_engine *engine, const dpi_estimator *estimator, uint64_t use,
                             uint64_t first, uint64_t count, dpi_sums *sums);

/* The same for `sharing` estimators that differ only in epsilon, each with its own sums. */
dpamp_status dpi_engine_draw_shared(dpi_engine *engine, const dpi_estimator *estimators,
                                    int sharing, uint64_t use, uint64_t first, uint64_t count,
                                    dpi_sums *sums);

#endif
