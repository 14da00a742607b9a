#include "run/run.h"

#include "base/limits.h"
#include "base/memory.h"
#include "batch/split.h"
#include "run/ledger.h"
#include "run/people.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

void dpi_digest_labels(const dpi_labels *labels, uint8_t *digest) {
    memset(digest, 0, DPI_DIGEST_BYTES);
    if (labels->values == NULL) {
        return;
    }
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DPI_DIGEST_BYTES);
    for (uint64_t i = 0; i < labels->count; i++) {
        uint64_t portable = htole64(labels->values[i]);
        crypto_generichash_update(&state, (const uint8_t *)&portable, sizeof portable);
    }
    crypto_generichash_final(&state, digest, DPI_DIGEST_BYTES);
}

static dpi_range range_of(dpi_share share, uint64_t whole) {
    return share.is_set ? share.range : (dpi_range){0, whole};
}

static dpamp_status check_share(const dpamp_run_options *options, const char *things,
                                dpi_share share, uint64_t whole) {
    dpi_range range = range_of(share, whole);
    DPI_TRY(dpi_check_within(things, range, (dpi_range){0, whole}));
    if (range.count < whole && !options->has_key) {
        return DPI_FAIL(DPAMP_INVALID, "key",
                        "a rank with only some of the %s needs the key that all ranks share",
                        things);
    }
    return DPAMP_OK;
}

/* A rank's count is hidden by only its part of the dummies, and the total of filled counts shows
 * it, unless they are all the same. */
static dpamp_status check_filling(const dpamp_plan *plan, uint64_t records,
                                  const dpamp_run_options *options) {
    uint64_t size = options->physical_size;
    uint64_t own = range_of(options->records, records).count;
    bool is_constant = size == 0 || own == 0 || (plan->max_batch > 0 && size >= plan->max_batch);
    if (!plan->observable_counts || own == records || is_constant) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_UNSUPPORTED, "physical_size",
                    "physical_size is %" PRIu64 ", but the plan's counts are observable, and ranks "
                    "that each fill their part show more than the total that was accounted: give "
                    "the plan a maximum batch, and fill to at least that",
                    size);
}

static dpamp_status check_settings(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                                   const dpamp_run_options *options) {
    DPI_TRY(dpi_check_count("records", records, 0, DPI_MAX_RECORDS));
    DPI_TRY(dpi_check_count("parameters", parameters, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(check_share(options, "records", options->records, records));
    DPI_TRY(check_share(options, "parameters", options->slice, parameters));
    DPI_TRY(check_filling(plan, records, options));
    DPI_TRY(dpi_run_check_owners(plan, records, options));
    DPI_TRY(dpi_run_check_spent(plan, options));
    if (plan->parties > 0 && !options->is_party) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "parties",
                        "the plan has parties, so each must open its own run as a party");
    }
    if (plan->honest_parties > 0 && plan->parties == 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "honest_parties",
                        "the plan shares its dummies among parties, but a run pads the whole batch "
                        "itself: give the plan its number of parties, or set no honest_parties");
    }
    return dpi_split_check_partition(&plan->split, parameters);
}

static dpamp_status start_key(dpamp_run *run, const dpamp_run_options *options) {
    dpamp_key *key = &run->identity.key;
    if (!options->has_key) {
        return dpi_key_from_system(key);
    }
    const dpi_renewals *renewals = &options->key.renewals;
    DPI_TRY(dpi_key_from_bytes(options->key.bytes, key));
    key->is_seeded = options->key.is_seeded;
    return dpi_renewals_copy(renewals->items, renewals->count, 0, &key->renewals);
}

static dpamp_status start_batches(dpamp_run *run, const dpamp_run_options *options,
                                  bool may_draw_classes) {
    dpi_range range = range_of(options->records, run->identity.records);
    run->has_all_records = range.count == run->identity.records;
    DPI_TRY(dpi_batcher_create(&run->context, run->plan, &run->identity.key, run->identity.records,
                               options->owners.values, &run->batcher));
    DPI_TRY(dpi_batcher_set_range(run->batcher, range.first, range.count));
    if (options->ids.values != NULL) {
        DPI_TRY(dpi_batcher_set_ids(run->batcher, options->ids.values, options->ids.count));
    }
    if (!may_draw_classes) {
        dpi_batcher_use_indices(run->batcher);
    }
    run->identity.has_drawn_classes = dpi_batcher_draws_classes(run->batcher);
    dpi_digest_labels(&options->ids, run->identity.ids_digest);
    dpi_digest_labels(&options->owners, run->identity.owners_digest);
    run->identity.fingerprint = options->fingerprint;
    return dpi_batcher_set_physical_size(run->batcher, options->physical_size);
}

static dpamp_status start_split(dpamp_run *run) {
    if (!dpi_split_is_used(&run->plan->split)) {
        return DPAMP_OK;
    }
    run->split_key = dpi_key_derive(&run->identity.key, run->plan->hash, "split");
    run->kept = DPI_NEW(uint8_t, run->plan->split.parts);
    return run->kept != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

static dpamp_status copy_spent(dpamp_run *run, const char *spent) {
    if (spent == NULL) {
        return DPAMP_OK;
    }
    size_t size = strlen(spent) + 1;
    run->spent = DPI_NEW(char, size);
    if (run->spent == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(run->spent, spent, size);
    return DPAMP_OK;
}

static dpamp_status fill(dpamp_run *run, const dpamp_plan *plan, const dpamp_run_options *options,
                         const dpi_resumption *resumption) {
    const dpi_resumption beginning = {.has_drawn_classes = true, .clip_scale = 1};
    const dpi_resumption *from = resumption != NULL ? resumption : &beginning;
    run->context = options->context;
    run->identity.is_order_unchecked = from->is_order_unchecked;
    DPI_TRY(start_key(run, options));
    DPI_TRY(dpamp_plan_copy(plan, &run->plan));
    DPI_TRY(copy_spent(run, options->spent));
    DPI_TRY(start_batches(run, options, from->has_drawn_classes));
    DPI_TRY(start_split(run));
    DPI_TRY(dpi_run_start_sum(run, options, resumption == NULL));
    dpi_range slice = range_of(options->slice, run->identity.parameters);
    DPI_TRY(dpi_noise_resume(&run->context, plan, &run->identity.key, slice, from->step,
                             from->noise_state, &run->noise));
    run->noise->source.sum_unit = run->clipper.format.unit;
    DPI_TRY(dpi_run_start_statistics(run, from->clip_scale));
    /* Last, since it cannot be undone. Before a resumption, the ranks released every coordinate. */
    dpi_range taken = resumption != NULL ? (dpi_range){0, run->identity.parameters} : slice;
    uint64_t vote = dpi_statistics_share(plan) > 0 ? run->identity.parameters : 0;
    const dpi_noise_claim claim = {
        plan->hash, taken, {0, dpamp_plan_steps(plan)}, vote, resumption != NULL};
    return dpi_key_claim_noise(options->key.uses, claim, NULL);
}

dpamp_status dpi_run_start(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                           const dpamp_run_options *options, const dpi_resumption *resumption,
                           dpamp_run **run) {
    DPI_TRY(check_settings(plan, records, parameters, options));
    dpamp_run *created = DPI_NEW(dpamp_run, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->identity.records = records;
    created->identity.parameters = parameters;
    dpamp_status status = fill(created, plan, options, resumption);
    if (status != DPAMP_OK) {
        dpamp_run_free(created);
        return status;
    }
    *run = created;
    return DPAMP_OK;
}

dpamp_status dpamp_run_create(const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                              const dpamp_run_options *options, dpamp_run **run) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(run);
    const dpamp_run_options defaults = dpi_options_or_default(NULL);
    return dpi_run_start(plan, records, parameters, options != NULL ? options : &defaults, NULL,
                         run);
}

const dpamp_plan *dpamp_run_plan(const dpamp_run *run) {
    return run != NULL ? run->plan : NULL;
}

void dpamp_run_free(dpamp_run *run) {
    if (run != NULL) {
        dpi_free_secret(run->kept, run->kept != NULL ? run->plan->split.parts : 0);
        dpi_run_free_sum(run);
        dpi_coverage_free(&run->accumulated);
        dpi_coverage_free(&run->losses);
        dpamp_noise_free(run->clip_norm.vote.noise);
        dpamp_noise_free(run->loss.noise);
        dpamp_noise_free(run->noise);
        dpi_batcher_free(run->batcher);
        dpi_free(run->spent);
        dpi_renewals_free(&run->identity.key.renewals);
        dpamp_plan_free(run->plan);
    }
    dpi_free_secret(run, sizeof *run);
}
