/* A checkpoint that has been read, and resuming from it. */
#include "run/checkpoint.h"

#include "base/memory.h"
#include "batch/sampler.h"
#include "plan/release.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

void dpamp_checkpoint_free(dpamp_checkpoint *checkpoint) {
    if (checkpoint != NULL) {
        dpamp_plan_free(checkpoint->plan);
        dpi_free(checkpoint->spent);
        dpi_renewals_free(&checkpoint->identity.key.renewals);
        dpi_noise_state_free(checkpoint->noise_state);
    }
    dpi_free_secret(checkpoint, sizeof *checkpoint);
}

const dpamp_plan *dpamp_checkpoint_plan(const dpamp_checkpoint *checkpoint) {
    return checkpoint != NULL ? checkpoint->plan : NULL;
}

uint64_t dpamp_checkpoint_step(const dpamp_checkpoint *checkpoint) {
    return checkpoint != NULL ? checkpoint->step : 0;
}

static dpamp_status check_same_count(const char *name, uint64_t given, uint64_t saved) {
    if (given == saved) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, name,
                    "%s is %" PRIu64 ", but the checkpoint is of a run with %" PRIu64, name, given,
                    saved);
}

static dpamp_status check_same(const char *name, const void *given, const void *saved,
                               size_t size) {
    if (sodium_memcmp(given, saved, size) == 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, name, "the checkpoint is of a run that differs in its %s", name);
}

/* Ids and owners, which have been compared, fix the order as a fingerprint does. A run that had no
 * fingerprint takes up the one that it is given. */
static dpamp_status check_order(const dpamp_checkpoint *checkpoint, uint64_t step,
                                const dpamp_run_options *options) {
    const dpi_fingerprint *saved = &checkpoint->identity.fingerprint;
    if (saved->is_set) {
        return options->fingerprint.is_set
                   ? check_same("data_fingerprint", options->fingerprint.digest, saved->digest,
                                sizeof saved->digest)
                   : DPI_FAIL(DPAMP_INVALID, "data_fingerprint",
                              "the checkpoint is of a run with a data_fingerprint, but the options "
                              "have none");
    }
    if (options->ids.values != NULL || options->owners.values != NULL || options->trusts_order ||
        checkpoint->identity.is_order_unchecked || !dpi_depends_on_order(checkpoint->plan, step)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(
        DPAMP_INVALID, "data_fingerprint",
        "the checkpoint is of a run with no data_fingerprint or record_ids, so the "
        "records' order cannot be checked, and in another order some would take part "
        "more often than \"%s\" allows: give new runs one of those, and resume this one "
        "with trust_data_order only if each index is certainly the same record",
        checkpoint->plan->schedule->name);
}

static dpamp_status check_options(const dpamp_checkpoint *checkpoint, uint64_t step,
                                  const dpamp_run_options *options) {
    const dpi_run_identity *saved = &checkpoint->identity;
    uint8_t digest[DPI_DIGEST_BYTES];
    dpi_digest_labels(&options->ids, digest);
    DPI_TRY(check_same("record_ids", digest, saved->ids_digest, sizeof digest));
    dpi_digest_labels(&options->owners, digest);
    DPI_TRY(check_same("owners", digest, saved->owners_digest, sizeof digest));
    DPI_TRY(check_order(checkpoint, step, options));
    if (options->spent != NULL) {
        return DPI_FAIL(DPAMP_INVALID, "spent",
                        "the options must not say what was spent: the checkpoint holds that");
    }
    return options->has_key
               ? check_same("key", options->key.bytes, saved->key.bytes, DPAMP_KEY_BYTES)
               : DPAMP_OK;
}

static dpamp_status check_unreleased(const dpamp_checkpoint *checkpoint, uint64_t step) {
    if (checkpoint->has_resumed) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "checkpoint",
                        "the checkpoint has already resumed a run, and a second would reuse its "
                        "noise");
    }
    if (step < checkpoint->step) {
        return DPI_FAIL(DPAMP_INVALID, "step",
                        "step is %" PRIu64 ", but the first %" PRIu64
                        " were already released, and their noise must not be used again",
                        step, checkpoint->step);
    }
    return DPAMP_OK;
}

/* `renewals` are the checkpoint's, and perhaps one more. */
static dpamp_status resume(dpamp_checkpoint *checkpoint, uint64_t step, dpi_renewals renewals,
                           const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                           const dpamp_run_options *options, dpamp_run **run) {
    const dpi_run_identity *saved = &checkpoint->identity;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(run);
    DPI_TRY(check_unreleased(checkpoint, step));
    DPI_TRY(dpi_plan_check_continues(plan, checkpoint->plan));
    DPI_TRY(check_same_count("records", records, saved->records));
    DPI_TRY(check_same_count("parameters", parameters, saved->parameters));
    dpamp_run_options settings = dpi_options_or_default(options);
    dpamp_status status = check_options(checkpoint, step, &settings);
    if (status == DPAMP_OK) {
        settings.has_key = true;
        memcpy(settings.key.bytes, saved->key.bytes, DPAMP_KEY_BYTES);
        settings.key.is_seeded = saved->key.is_seeded;
        settings.key.renewals = renewals;
        settings.spent = checkpoint->spent;
        const dpi_resumption resumption = {.step = step,
                                           .has_drawn_classes = saved->has_drawn_classes,
                                           .is_order_unchecked = saved->is_order_unchecked &&
                                                                 !settings.fingerprint.is_set,
                                           .clip_scale = checkpoint->clip_scale,
                                           .noise_state = checkpoint->noise_state};
        status = dpi_run_start(checkpoint->plan, records, parameters, &settings, &resumption, run);
    }
    sodium_memzero(&settings, sizeof settings);
    checkpoint->has_resumed = status == DPAMP_OK;
    return status;
}

dpamp_status dpamp_checkpoint_resume(dpamp_checkpoint *checkpoint, uint64_t step,
                                     const dpamp_plan *plan, uint64_t records, uint64_t parameters,
                                     const dpamp_run_options *options, dpamp_run **run) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(checkpoint);
    return resume(checkpoint, step, checkpoint->identity.key.renewals, plan, records, parameters,
                  options, run);
}

static dpamp_status check_fresh(const dpamp_key *saved, const dpamp_key *fresh) {
    bool is_used = sodium_memcmp(fresh->bytes, saved->bytes, DPAMP_KEY_BYTES) == 0;
    for (uint64_t i = 0; i < saved->renewals.count; i++) {
        is_used |=
            sodium_memcmp(fresh->bytes, saved->renewals.items[i].bytes, DPAMP_KEY_BYTES) == 0;
    }
    if (is_used || fresh->is_seeded) {
        return DPI_FAIL(DPAMP_INVALID, "fresh_key", "fresh_key %s: make a new one for each resume",
                        is_used ? "has already served this run" : "came from a seed");
    }
    return DPAMP_OK;
}

static bool is_part(dpi_share share, uint64_t whole) {
    return share.is_set && share.range.count < whole;
}

/* Appends the fresh key, in place of one that has served no step that the checkpoint knows of. */
static dpamp_status renew(const dpamp_checkpoint *checkpoint, const dpamp_key *fresh_key,
                          const dpamp_run_options *options, dpi_renewals *renewals) {
    const dpi_run_identity *saved = &checkpoint->identity;
    if (fresh_key != NULL) {
        DPI_TRY(check_fresh(&saved->key, fresh_key));
    } else if (options != NULL && (is_part(options->records, saved->records) ||
                                   is_part(options->slice, saved->parameters))) {
        return DPI_FAIL(DPAMP_INVALID, "fresh_key",
                        "a rank with only some of the records or parameters needs the fresh_key "
                        "that all ranks share");
    }
    const dpi_renewal *items = saved->key.renewals.items;
    uint64_t kept = saved->key.renewals.count;
    kept -= kept > 0 && le64toh(items[kept - 1].step) == checkpoint->step;
    DPI_TRY(dpi_check_count("resumes", kept + 1, 1, DPI_MAX_RENEWALS));
    DPI_TRY(dpi_renewals_copy(items, kept, 1, renewals));
    dpi_renewal *added = &renewals->items[renewals->count++];
    added->step = htole64(checkpoint->step);
    if (fresh_key != NULL) {
        memcpy(added->bytes, fresh_key->bytes, sizeof added->bytes);
    } else {
        randombytes_buf(added->bytes, sizeof added->bytes);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_checkpoint_continue(dpamp_checkpoint *checkpoint, const dpamp_key *fresh_key,
                                       const dpamp_plan *plan, uint64_t records,
                                       uint64_t parameters, const dpamp_run_options *options,
                                       dpamp_run **run) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(checkpoint);
    DPI_REQUIRE(run);
    if (checkpoint->identity.key.is_seeded) {
        return dpamp_checkpoint_resume(checkpoint, checkpoint->step, plan, records, parameters,
                                       options, run);
    }
    dpi_renewals renewals = {0};
    DPI_TRY(renew(checkpoint, fresh_key, options, &renewals));
    dpamp_run *created = NULL;
    dpamp_status status = resume(checkpoint, checkpoint->step, renewals, plan, records, parameters,
                                 options, &created);
    dpi_renewals_free(&renewals);
    if (status == DPAMP_OK && fresh_key != NULL) {
        const dpi_noise_claim claim = {plan->hash, dpi_noise_slice(created->noise),
                                       .steps = {0, dpamp_plan_steps(plan)}};
        status = dpi_key_claim_noise(fresh_key->uses, claim, NULL);
        checkpoint->has_resumed = status == DPAMP_OK;
    }
    if (status != DPAMP_OK) {
        dpamp_run_free(created);
        return status;
    }
    *run = created;
    return DPAMP_OK;
}
