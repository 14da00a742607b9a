#include "search/named_strategy.h"

#include "plan/values.h"

#include <dpamp/settings.h>
#include <inttypes.h>
#include <math.h>

/* So a plan that will be refused is refused before the long work. */
static dpamp_status measure_run(const dpamp_builder *builder, uint64_t *steps,
                                uint64_t *participations) {
    dpamp_plan *trial = NULL;
    DPI_TRY(dpamp_builder_build(builder, &trial));
    *steps = dpamp_plan_steps(trial);
    *participations = (uint64_t)fmax(round(trial->shape.rate * (double)*steps), 1);
    dpamp_plan_free(trial);
    return DPAMP_OK;
}

static dpamp_status set_preset(const dpamp_context *context, const dpi_value *preset,
                               dpamp_builder *builder) {
    dpamp_strategy *strategy = NULL;
    dpamp_status status = DPAMP_OK;
    if (dpi_preset_is(preset, "lambda-cgd:")) {
        status = dpamp_strategy_lambda_cgd(preset->number, &strategy);
    } else if (dpi_preset_is(preset, "bisr:")) {
        status = dpamp_strategy_bisr((uint64_t)preset->number, &strategy);
    } else {
        uint64_t steps = 0;
        uint64_t participations = 0;
        DPI_TRY(measure_run(builder, &steps, &participations));
        status = dpamp_strategy_optimize_blt(context, steps, participations,
                                             (uint64_t)preset->number, &strategy);
    }
    if (status != DPAMP_OK) {
        return DPI_FAIL(status, "preset", "%s", dpamp_error_message());
    }
    dpi_draft_take_strategy(builder->draft, strategy);
    return DPAMP_OK;
}

static dpamp_status set_bands(const dpamp_context *context, uint64_t bands, const dpi_value *decay,
                              dpamp_builder *builder) {
    dpamp_strategy *strategy = NULL;
    DPI_TRY(dpamp_strategy_from_decay(decay->number, bands, &strategy));
    dpi_draft_take_strategy(builder->draft, strategy);
    if (decay->is_set) {
        return DPAMP_OK;
    }
    uint64_t steps = 0;
    uint64_t participations = 0;
    DPI_TRY(measure_run(builder, &steps, &participations));
    DPI_TRY(dpamp_strategy_optimize(context, steps, bands, &strategy));
    dpi_draft_take_strategy(builder->draft, strategy);
    return DPAMP_OK;
}

dpamp_status dpi_set_named_strategy(const dpamp_context *context, const dpi_values *values,
                                    dpamp_builder *builder) {
    const dpi_value *preset = dpi_value_of(values, "preset");
    const dpi_value *coefficients = dpi_value_of(values, "coefficients");
    uint64_t bands = (uint64_t)dpi_value_of(values, "bands")->number;
    if (preset->is_set) {
        return set_preset(context, preset, builder);
    }
    if (bands == 0 || bands == coefficients->count) {
        return DPAMP_OK;
    }
    if (coefficients->is_set) {
        return DPI_FAIL(DPAMP_INVALID, "bands",
                        "bands is %" PRIu64 ", but coefficients has %" PRIu64, bands,
                        coefficients->count);
    }
    return set_bands(context, bands, dpi_value_of(values, "decay"), builder);
}

dpamp_status dpamp_builder_from_settings(const dpamp_context *context, const char *const *names,
                                         const char *const *values, uint64_t count,
                                         dpamp_builder **builder) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(builder);
    dpi_values read = {0};
    dpamp_builder *started = NULL;
    dpamp_status status = dpi_values_read(names, values, count, &read);
    status = status == DPAMP_OK ? dpi_builder_from_values(&read, &started) : status;
    status = status == DPAMP_OK ? dpi_set_named_strategy(context, &read, started) : status;
    dpi_values_free(&read);
    if (status != DPAMP_OK) {
        dpamp_builder_free(started);
        return status;
    }
    *builder = started;
    return DPAMP_OK;
}
