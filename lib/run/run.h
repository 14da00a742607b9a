#ifndef DPI_RUN_RUN_H
#define DPI_RUN_RUN_H

#include "batch/batcher.h"
#include "clip/factors.h"
#include "noise/noise.h"
#include "plan/plan.h"
#include "run/clip_norm.h"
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
    dpi_clip_norm clip_norm;
    dpamp_key split_key;
    bool has_all_records;
    uint64_t non_finite;

    /* The present step. */
    dpi_batch batch;
    dpi_coverage accumulated; /* of the batch's slots */
    bool gave_factors;
    double *sum;   /* NULL until needed: a host that sums on a device needs none */
    uint8_t *kept; /* room for one mask; NULL without a split */
};

void dpi_digest_labels(const dpi_labels *labels, uint8_t *digest);

/* That owners are given exactly if the plan protects people, with the ids that it then needs. */
dpamp_status dpi_run_check_owners(const dpamp_plan *plan, uint64_t records,
                                  const dpamp_run_options *options);

/* That the run can be added to what was spent before it. */
dpamp_status dpi_run_check_spent(const dpamp_plan *plan, const dpamp_run_options *options);

/* Where a resumed run takes up. */
typedef struct dpi_resumption {
    uint64_t step;
    bool has_drawn_classes;
    bool is_order_unchecked;
    double clip_scale;            /* used only by adaptive clipping */
    dpi_noise_state *noise_state; /* see dpi_noise_resume */
} dpi_resumption;

/* As dpamp_run_create. `resumption` is NULL for a new run. */
dpamp_status dpi_run_start(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                           const dpamp_run_options *options, const dpi_resumption *resumption,
                           dpamp_run **run);

dpamp_status dpi_run_check_between_steps(const dpamp_run *run);

/* Refuses slots that may not be accumulated now. Then add them to `accumulated`, which cannot fail.
 */
dpamp_status dpi_run_prepare_slots(dpamp_run *run, dpi_range slots);

/* Follows the measuring of a slot's gradient. Returns whether it counts toward the sum. */
bool dpi_run_note_slot(dpamp_run *run, uint64_t slot, bool is_finite);

/* Refuses until each slot of a step has been accumulated. */
dpamp_status dpi_run_check_summed(const dpamp_run *run);

static inline uint64_t dpi_run_present_step(const dpamp_run *run) {
    return dpi_noise_steps(run->noise) - 1;
}

static inline bool dpi_run_is_dummy(const dpamp_run *run, uint64_t slot) {
    return run->batch.slots[slot] == DPAMP_DUMMY;
}

/* Writes a flag for each part of the plan's split. */
void dpi_run_write_mask(const dpamp_run *run, uint64_t slot, uint8_t *kept);

/* Notes that the host sums this slot itself, so that the step cannot end until it has the mask. */
void dpi_run_need_mask(dpamp_run *run, uint64_t slot);
dpamp_status dpi_run_check_masks_given(const dpamp_run *run);

#endif
