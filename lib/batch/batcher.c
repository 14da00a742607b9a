#include "batch/batcher.h"

#include "base/memory.h"
#include "batch/padder.h"
#include "batch/sampler.h"
#include "plan/plan.h"

struct dpi_batcher {
    dpamp_sampler *sampler;
    dpamp_padder *padder;
    dpi_roster *roster; /* it stands between the two; NULL without owners */
    uint64_t records;
    bool needs_whole_batch;
};

/* How many of the sampler's records lie before one of the host's. */
static uint64_t sampled_before(const dpi_batcher *batcher, uint64_t record) {
    return batcher->roster != NULL ? dpi_roster_records_before(batcher->roster, record) : record;
}

static dpamp_status fill(dpi_batcher *batcher, const dpamp_context *context, const dpamp_plan *plan,
                         const dpamp_key *key, const uint64_t *owners) {
    if (owners != NULL) {
        DPI_TRY(dpi_roster_create(context, plan, key, owners, batcher->records, &batcher->roster));
    }
    uint64_t sampled = sampled_before(batcher, batcher->records);
    DPI_TRY(dpamp_sampler_create(context, plan, key, sampled, &batcher->sampler));
    if (owners != NULL && dpi_roster_ids(batcher->roster) != NULL) {
        DPI_TRY(dpamp_sampler_set_ids(batcher->sampler, dpi_roster_ids(batcher->roster), sampled));
    }
    return dpi_padder_create(context, plan, key, &batcher->padder);
}

dpamp_status dpi_batcher_create(const dpamp_context *context, const dpamp_plan *plan,
                                const dpamp_key *key, uint64_t records, const uint64_t *owners,
                                dpi_batcher **batcher) {
    dpi_batcher *created = DPI_NEW(dpi_batcher, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->records = records;
    dpamp_status status = fill(created, context, plan, key, owners);
    if (status != DPAMP_OK) {
        dpi_batcher_free(created);
        return status;
    }
    created->needs_whole_batch = plan->dummies.kind != DPAMP_DUMMIES_NONE || plan->max_batch > 0;
    *batcher = created;
    return DPAMP_OK;
}

void dpi_batcher_free(dpi_batcher *batcher) {
    if (batcher != NULL) {
        dpamp_sampler_free(batcher->sampler);
        dpamp_padder_free(batcher->padder);
        dpi_roster_free(batcher->roster);
    }
    dpi_free_secret(batcher, sizeof *batcher);
}

dpamp_status dpi_batcher_set_range(dpi_batcher *batcher, uint64_t first, uint64_t count) {
    DPI_TRY(dpi_check_record_range(first, count, batcher->records));
    if (!batcher->needs_whole_batch) {
        uint64_t start = sampled_before(batcher, first);
        return dpamp_sampler_set_range(batcher->sampler, start,
                                       sampled_before(batcher, first + count) - start);
    }
    dpi_padder_set_part(batcher->padder, first, first + count, batcher->records);
    return DPAMP_OK;
}

dpamp_status dpi_batcher_set_ids(dpi_batcher *batcher, const uint64_t *ids, uint64_t count) {
    return dpamp_sampler_set_ids(batcher->sampler, ids, count);
}

dpamp_status dpi_batcher_set_physical_size(dpi_batcher *batcher, uint64_t size) {
    return dpamp_padder_set_physical_size(batcher->padder, size);
}

const dpi_roster *dpi_batcher_roster(const dpi_batcher *batcher) {
    return batcher->roster;
}

bool dpi_batcher_draws_classes(const dpi_batcher *batcher) {
    return dpi_sampler_draws_classes(batcher->sampler);
}

void dpi_batcher_use_indices(dpi_batcher *batcher) {
    dpi_sampler_use_indices(batcher->sampler);
}

dpamp_status dpi_batcher_draw(dpi_batcher *batcher, uint64_t step, dpi_batch *batch) {
    const int64_t *records = NULL;
    uint64_t count = 0;
    DPI_TRY(dpamp_sampler_batch(batcher->sampler, step, &records, &count));
    if (batcher->roster != NULL) {
        DPI_TRY(dpi_roster_translate(batcher->roster, &records, &count));
    }
    DPI_TRY(dpamp_padder_pad(batcher->padder, step, records, count, &batch->slots, &batch->count));
    batch->weights = dpamp_padder_weights(batcher->padder);
    batch->marks = dpi_padder_marks(batcher->padder);
    batch->padded_count =
        batcher->needs_whole_batch ? dpamp_padder_padded_count(batcher->padder) : 0;
    return DPAMP_OK;
}
