/* What was spent before a run is held as a ledger's JSON, which is also how a checkpoint holds it.
 */
#include "run/ledger.h"

#include "base/limits.h"
#include "base/memory.h"
#include "batch/sampler.h"
#include "ledger/accountant.h"
#include "run/state.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

dpamp_status dpamp_run_options_set_spent(dpamp_run_options *options,
                                         const dpamp_accountant *spent) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    DPI_REQUIRE(spent);
    char *text = NULL;
    DPI_TRY(dpamp_accountant_to_json(spent, &text));
    if (strlen(text) > DPI_MAX_JSON_BYTES) {
        dpi_free(text);
        return DPI_FAIL(DPAMP_OVER_LIMIT, "spent",
                        "spent is too long for a checkpoint, which holds a ledger of up to 8 MiB");
    }
    dpi_free(options->spent);
    options->spent = text;
    return DPAMP_OK;
}

dpamp_status dpi_run_check_spent(const dpamp_plan *plan, const dpamp_run_options *options) {
    if (options->spent == NULL) {
        return DPAMP_OK;
    }
    dpamp_accountant *spent = NULL;
    DPI_TRY(dpamp_accountant_from_json(&options->context, options->spent, strlen(options->spent),
                                       &spent));
    dpamp_status status = dpi_check_relation(spent, plan);
    dpamp_accountant_free(spent);
    return status;
}

/* The same on every rank and after a resume, and no clue to the key. It covers what was spent
 * before, so a run is never taken for one that it follows, even with that one's seed. */
static dpi_spender spender_of(const dpamp_run *run) {
    const char *spent = run->spent != NULL ? run->spent : "";
    dpamp_key own = dpi_key_derive(&run->identity.key, run->plan->hash, "ledger");
    dpi_spender spender = {.is_run = true};
    crypto_generichash(spender.id, sizeof spender.id, (const uint8_t *)spent, strlen(spent),
                       own.bytes, sizeof own.bytes);
    sodium_memzero(&own, sizeof own);
    return spender;
}

/* Only a run that a checkpoint of version 1 or 2 began. */
static bool has_kept_indices(const dpamp_run *run) {
    const dpi_run_identity *identity = &run->identity;
    return dpi_can_draw_classes(run->plan) && !identity->has_drawn_classes &&
           sodium_is_zero(identity->ids_digest, sizeof identity->ids_digest) &&
           dpamp_plan_unit(run->plan) == DPAMP_UNIT_RECORD;
}

/* Each fresh key begins an attempt, whose id is no clue to it. */
static dpamp_status record_attempts(const dpamp_run *run, dpamp_accountant *ledger) {
    const dpi_renewals *renewals = &run->identity.key.renewals;
    dpi_entry entry = {
        .kind = DPI_ENTRY_PLAN, .spender = spender_of(run), .count = 1, .plan = run->plan};
    for (uint64_t i = 0; i < renewals->count; i++) {
        const dpi_renewal *renewal = &renewals->items[i];
        entry.steps = le64toh(renewal->step);
        DPI_TRY(dpi_ledger_record(ledger, &entry));
        entry.attempt.first_step = entry.steps;
        crypto_generichash(entry.attempt.id, sizeof entry.attempt.id, (const uint8_t *)"attempt", 7,
                           renewal->bytes, sizeof renewal->bytes);
    }
    entry.steps = dpi_noise_steps_with_forks(run->noise);
    return entry.steps > entry.attempt.first_step ? dpi_ledger_record(ledger, &entry) : DPAMP_OK;
}

dpamp_status dpamp_run_ledger(const dpamp_run *run, dpamp_accountant **ledger) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(ledger);
    dpamp_accountant *created = NULL;
    DPI_TRY(run->spent != NULL ? dpamp_accountant_from_json(&run->context, run->spent,
                                                            strlen(run->spent), &created)
                               : dpamp_accountant_create(&run->context, &created));
    uint64_t earlier = created->receipt_count;
    dpamp_status status = record_attempts(run, created);
    if (status == DPAMP_OK) {
        status = dpi_ledger_count_runs(created, earlier);
    }
    if (status != DPAMP_OK) {
        dpamp_accountant_free(created);
        return status;
    }
    created->has_classes_from_indices |= has_kept_indices(run);
    *ledger = created;
    return DPAMP_OK;
}
