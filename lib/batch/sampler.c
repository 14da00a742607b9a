#include "batch/sampler.h"

#include "base/limits.h"
#include "base/memory.h"
#include "batch/sampler_by_record.h"
#include "batch/sampler_by_step.h"
#include "plan/plan.h"
#include "schedule/shape.h"

#include <inttypes.h>

struct dpamp_sampler {
    dpi_sampler_source source;
    bool is_accounted_directly; /* so the guarantee holds for the plan's sizes only */
    dpi_block_law block_law;
    dpi_epoch_cache cache;
    dpi_slots batch;
};

dpamp_status dpi_check_batch_step(uint64_t step, uint64_t steps) {
    if (step < steps) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "step",
                    "step is %" PRIu64 ", but the plan has %" PRIu64 " steps, counted from 0", step,
                    steps);
}

dpamp_status dpi_check_record_range(uint64_t first, uint64_t count, uint64_t records) {
    if (first <= records && count <= records - first) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, first > records ? "first" : "count",
                    "the range of %" PRIu64 " records from %" PRIu64
                    " passes the end of the data set's %" PRIu64,
                    count, first, records);
}

static bool is_accounted_directly(const dpamp_plan *plan) {
    return plan->max_batch > 0 && plan->dummies.kind == DPAMP_DUMMIES_NONE;
}

bool dpi_can_draw_classes(const dpamp_plan *plan) {
    return dpi_plan_classes(plan) > 1 && !is_accounted_directly(plan);
}

bool dpi_sampler_draws_classes(const dpamp_sampler *sampler) {
    return sampler->source.has_drawn_classes;
}

void dpi_sampler_use_indices(dpamp_sampler *sampler) {
    sampler->source.has_drawn_classes = false;
}

/* Epochs are drawn independently, and so are the steps of a Poisson schedule with one class. */
bool dpi_depends_on_order(const dpamp_plan *plan, uint64_t step) {
    return step % plan->shape.steps != 0 &&
           (plan->schedule->step_probability == NULL || dpi_plan_classes(plan) > 1);
}

dpamp_status dpamp_sampler_create(const dpamp_context *context, const dpamp_plan *plan,
                                  const dpamp_key *key, uint64_t records, dpamp_sampler **sampler) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(key);
    DPI_REQUIRE(sampler);
    DPI_TRY(dpi_check_count("records", records, 0, DPI_MAX_RECORDS));
    bool is_direct = is_accounted_directly(plan);
    if (is_direct && records != plan->records) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "records",
                        "records is %" PRIu64 ", but a maximum batch without dummies is accounted "
                        "for exactly the plan's %" PRIu64 "; with dummies any number is covered",
                        records, plan->records);
    }
    dpamp_sampler *created = DPI_NEW(dpamp_sampler, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    const dpi_schedule *schedule = plan->schedule;
    created->source = (dpi_sampler_source){
        .context = dpi_context_or_default(context),
        .schedule = schedule,
        .shape = plan->shape,
        .key = dpi_key_derive(key, plan->hash, "batches"),
        .classes = {.records = records, .count = dpi_plan_classes(plan)},
        .has_drawn_classes = dpi_can_draw_classes(plan),
        .class_key = dpi_key_derive(key, plan->hash, "classes"),
        .end = records,
    };
    if (schedule->step_probability != NULL) {
        created->block_law = dpi_block_law_for(schedule->step_probability(&plan->shape));
    }
    created->is_accounted_directly = is_direct;
    *sampler = created;
    return DPAMP_OK;
}

void dpamp_sampler_free(dpamp_sampler *sampler) {
    if (sampler != NULL) {
        dpi_classes_free(&sampler->source.classes);
        dpi_epoch_cache_drop(&sampler->cache);
        dpi_slots_free(&sampler->batch);
    }
    dpi_free_secret(sampler, sizeof *sampler);
}

dpamp_status dpamp_sampler_set_range(dpamp_sampler *sampler, uint64_t first, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(sampler);
    DPI_TRY(dpi_check_record_range(first, count, sampler->source.classes.records));
    if (sampler->is_accounted_directly && count < sampler->source.classes.records) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "count",
                        "count is %" PRIu64
                        ", but a maximum batch without dummies is accounted for "
                        "one cut of the whole batch; a run gives each rank its part of that",
                        count);
    }
    dpi_epoch_cache_drop(&sampler->cache);
    sampler->source.first = first;
    sampler->source.end = first + count;
    return DPAMP_OK;
}

static dpamp_status check_even(const dpi_classes *classes) {
    uint64_t least = classes->records / classes->count;
    uint64_t most = least + (classes->records % classes->count != 0);
    for (uint64_t i = 0; i < classes->count; i++) {
        uint64_t size = dpi_classes_members_below(classes, i, classes->records);
        if (size < least || size > most) {
            return DPI_FAIL(DPAMP_UNSUPPORTED, "ids",
                            "the ids put %" PRIu64 " records in class %" PRIu64
                            ", but a maximum batch without dummies is accounted for classes of "
                            "%" PRIu64 " to %" PRIu64 "; with dummies any sizes are covered",
                            size, i, least, most);
        }
    }
    return DPAMP_OK;
}

dpamp_status dpamp_sampler_set_ids(dpamp_sampler *sampler, const uint64_t *ids, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(sampler);
    dpi_classes *classes = &sampler->source.classes;
    if (count != classes->records) {
        return DPI_FAIL(DPAMP_INVALID, "count",
                        "count is %" PRIu64 ", but each of the data set's %" PRIu64
                        " records needs an id, whatever the range",
                        count, classes->records);
    }
    if (count == 0) {
        return DPAMP_OK;
    }
    DPI_REQUIRE(ids);
    if (classes->count == 1) {
        return DPAMP_OK;
    }
    dpi_classes sorted = {.records = count, .count = classes->count};
    DPI_TRY(dpi_classes_sort(&sampler->source.context, ids, &sorted));
    dpamp_status status = sampler->is_accounted_directly ? check_even(&sorted) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_classes_free(&sorted);
        return status;
    }
    dpi_epoch_cache_drop(&sampler->cache);
    dpi_classes_free(classes);
    *classes = sorted;
    sampler->source.has_drawn_classes = false;
    return DPAMP_OK;
}

dpamp_status dpamp_sampler_batch(dpamp_sampler *sampler, uint64_t step, const int64_t **records,
                                 uint64_t *count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(sampler);
    DPI_REQUIRE(records);
    DPI_REQUIRE(count);
    const dpi_sampler_source *source = &sampler->source;
    DPI_TRY(dpi_check_batch_step(step, source->shape.steps * source->shape.epochs));
    DPI_TRY(source->schedule->step_probability != NULL
                ? dpi_draw_by_step(source, &sampler->block_law, step, &sampler->batch)
                : dpi_draw_by_record(source, &sampler->cache, step, &sampler->batch));
    *records = sampler->batch.items;
    *count = sampler->batch.count;
    return DPAMP_OK;
}

dpamp_status dpamp_sampler_expected_sizes(const dpamp_sampler *sampler, double *sizes,
                                          uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(sampler);
    const dpi_sampler_source *source = &sampler->source;
    uint64_t steps = source->shape.steps;
    if (count != steps * source->shape.epochs) {
        return DPI_FAIL(DPAMP_INVALID, "count",
                        "count is %" PRIu64 ", but the plan has %" PRIu64 " steps", count,
                        steps * source->shape.epochs);
    }
    if (count == 0) {
        return DPAMP_OK;
    }
    DPI_REQUIRE(sizes);
    DPI_TRY(source->schedule->marginals(&source->shape, sizes));
    const dpi_classes *classes = &source->classes;
    for (uint64_t step = 0; step < steps; step++) {
        uint64_t members = dpi_classes_members_below(classes, step % classes->count, source->end) -
                           dpi_classes_members_below(classes, step % classes->count, source->first);
        sizes[step] *= source->has_drawn_classes ? (double)(source->end - source->first)
                                                 : (double)classes->count * (double)members;
    }
    for (uint64_t step = steps; step < count; step++) {
        sizes[step] = sizes[step - steps];
    }
    return DPAMP_OK;
}
