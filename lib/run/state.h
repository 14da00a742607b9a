/* What a run holds. Each file of this folder works on one part of it. */
#ifndef DPI_RUN_STATE_H
#define DPI_RUN_STATE_H

#include "batch/batcher.h"
#include "clip/layer_sum.h"
#include "noise/noise.h"
#include "run/bindings.h"
#include "run/clip_norm.h"
#include "run/flag.h"
#include "run/options.h"

/* With the plan, all that decides a run's batches and noise. */
typedef struct dpi_run_identity {
    dpamp_key key;
    uint64_t records;
    uint64_t parameters;
    uint8_t ids_digest[DPI_DIGEST_BYTES];    /* zeros without ids */
    uint8_t owners_digest[DPI_DIGEST_BYTES]; /* zeros without owners */
    dpi_fingerprint fingerprint;
    bool has_drawn_classes;
    bool is_order_unchecked; /* it began, with no fingerprint, in a release that asked for none */
} dpi_run_identity;

struct dpamp_run {
    dpamp_context context;
    dpamp_plan *plan;
    dpi_run_identity identity;
    char *spent; /* a ledger's JSON, or NULL */
    dpi_batcher *batcher;
    dpamp_noise *noise; /* it counts the steps */
    dpi_clipper clipper;
    uint64_t most_records; /* in a batch of this data set, over all ranks */
    dpi_bindings bindings;
    dpi_layer_work layer_work;
    dpi_clip_norm clip_norm;
    dpi_statistic loss;
    dpamp_key split_key;
    bool has_all_records;
    uint64_t non_finite;

    /* The present step. */
    dpi_batch batch;
    dpi_coverage accumulated; /* of the batch's slots */
    dpi_coverage losses;      /* likewise; of none if the plan has no loss */
    dpi_flag *slots_flag;     /* raised while a slot is left to accumulate */
    bool gave_factors;
    bool gave_wholes;       /* or their factors: neither has a margin for rounding */
    void *sum;              /* of whole numbers; NULL until needed */
    double *sum_as_doubles; /* NULL until asked for */
    uint8_t *kept;          /* room for one mask; NULL without a split */
};

static inline uint64_t dpi_run_present_step(const dpamp_run *run) {
    return dpi_noise_steps(run->noise) - 1;
}

static inline bool dpi_run_is_dummy(const dpamp_run *run, uint64_t slot) {
    return run->batch.slots[slot] == DPAMP_DUMMY;
}

#endif
