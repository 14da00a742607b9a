/* Starting a builder, and building its plan. */
#include "base/limits.h"
#include "base/memory.h"
#include "plan/table.h"

const char *dpamp_schedule_name(uint64_t index) {
    const dpi_schedule *schedule = dpi_schedule_at(index);
    return schedule != NULL ? schedule->name : NULL;
}

static dpamp_status start_from(const dpamp_plan *plan, dpamp_builder **builder) {
    dpamp_builder *created = DPI_NEW(dpamp_builder, 1);
    if (created == NULL || dpamp_plan_copy(plan, &created->draft) != DPAMP_OK) {
        dpi_free(created);
        return DPAMP_OUT_OF_MEMORY;
    }
    created->draft->guarantee = (dpi_guarantee){0};
    dpi_free(created->draft->curve);
    created->draft->curve = NULL;
    created->segment_capacity = plan->split.segment_count;
    *builder = created;
    return DPAMP_OK;
}

dpamp_status dpamp_builder_create(const char *schedule, uint64_t steps, dpamp_builder **builder) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(schedule);
    DPI_REQUIRE(builder);
    dpamp_plan defaults = {.shape.steps = steps};
    DPI_EACH_SETTING (row) {
        if (row->needs == NULL) {
            DPI_TRY(dpi_setting_reset(row, &(dpamp_builder){.draft = &defaults}));
        }
    }
    DPI_TRY(dpi_schedule_find(schedule, &defaults.schedule));
    DPI_TRY(dpi_check_count("steps", steps, 0, DPI_MAX_STEPS));
    DPI_TRY(dpamp_strategy_from_decay(0, 1, &defaults.strategy));
    dpamp_status status = start_from(&defaults, builder);
    dpamp_strategy_free(defaults.strategy);
    return status;
}

dpamp_status dpamp_builder_from_epochs(const char *schedule, uint64_t records, double batch_size,
                                       double epochs, dpamp_builder **builder) {
    DPI_STANDARD_ARITHMETIC;
    uint64_t steps = 0;
    DPI_TRY(dpi_count_steps(records, batch_size, epochs, &steps));
    DPI_TRY(dpamp_builder_create(schedule, steps, builder));
    (*builder)->draft->records = records;
    /* Rounding the steps up must not give a few records one participation more than asked for. */
    bool is_exact = (*builder)->draft->schedule->has_exact_participations;
    (*builder)->frequency_kind = is_exact ? DPI_FREQUENCY_EPOCHS : DPI_FREQUENCY_BATCH_SIZE;
    (*builder)->frequency = is_exact ? epochs : batch_size;
    return DPAMP_OK;
}

dpamp_status dpamp_builder_from_plan(const dpamp_plan *plan, dpamp_builder **builder) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(builder);
    DPI_TRY(start_from(plan, builder));
    bool has_fraction = plan->shape.extra_chance > 0; /* The rate would change its last bits. */
    (*builder)->frequency_kind = has_fraction ? DPI_FREQUENCY_PARTICIPATIONS : DPI_FREQUENCY_RATE;
    (*builder)->frequency = has_fraction ? dpamp_plan_participations(plan) : plan->shape.rate;
    return DPAMP_OK;
}

void dpamp_builder_free(dpamp_builder *builder) {
    if (builder != NULL) {
        dpamp_plan_free(builder->draft);
    }
    dpi_free(builder);
}

static void fill_noise_defaults(dpamp_plan *plan) {
    plan->shape.is_correlated = !dpi_strategy_is_identity(plan->strategy);
    if (!plan->has_given_separation) {
        plan->shape.separation = dpi_default_separation(plan->strategy);
    }
    plan->is_hashed_as_float &= plan->strategy->family->is_banded;
}

dpamp_status dpamp_builder_build(const dpamp_builder *builder, dpamp_plan **plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(builder);
    DPI_REQUIRE(plan);
    dpamp_plan built = *builder->draft;
    fill_noise_defaults(&built);
    /* The server sees how long each party takes. */
    built.observable_counts |= built.parties > 0;
    DPI_TRY(dpi_resolve_frequency(builder, &built.shape));
    if (!built.has_given_divisor) {
        built.divisor = dpamp_plan_batch_size(&built);
    }
    DPI_TRY(dpi_plan_validate(&built));
    if (built.schedule->period != NULL) {
        built.shape.separation = built.schedule->period(&built.shape);
    }
    DPI_TRY(dpi_plan_measure_strategy(&built));
    DPI_TRY(dpi_plan_rehash(&built));
    return dpamp_plan_copy(&built, plan);
}

dpamp_status dpi_plan_calibrated(const dpamp_plan *plan, double sigma, dpi_guarantee guarantee,
                                 dpamp_plan **calibrated) {
    /* A plan outside these ranges could be saved but not loaded. */
    DPI_TRY(dpi_plan_check_step_sigmas(plan, sigma));
    if (guarantee.delta != 0) {
        DPI_TRY(dpi_guarantee_check(&guarantee));
    }
    dpamp_plan changed = *plan;
    changed.sigma = sigma;
    changed.guarantee = guarantee;
    changed.curve = NULL;
    DPI_TRY(dpi_plan_rehash(&changed));
    return dpamp_plan_copy(&changed, calibrated);
}
