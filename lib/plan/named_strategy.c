#include "plan/named_strategy.h"

#include "plan/numerals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_named(const dpi_value *preset, const char *start) {
    return strncmp(preset->word, start, strlen(start)) == 0;
}

dpamp_status dpi_read_preset(dpi_value *preset) {
    bool is_counted = is_named(preset, "bisr:") || is_named(preset, "blt:");
    if (!is_counted && !is_named(preset, "lambda-cgd:")) {
        return DPI_FAIL(DPAMP_INVALID, "preset", DPI_BAD_NUMERAL, "preset", preset->word,
                        "but must be lambda-cgd:LAMBDA, bisr:BANDWIDTH or blt:BUFFERS");
    }
    const char *text = strchr(preset->word, ':') + 1;
    uint64_t count = 0;
    const char *complaint =
        is_counted ? dpi_read_count(text, &count) : dpi_read_number(text, &preset->number);
    if (complaint != NULL) {
        return DPI_FAIL(DPAMP_INVALID, "preset", DPI_BAD_NUMERAL, "the value in preset", text,
                        complaint);
    }
    preset->number = is_counted ? fmin((double)count, 0x1p53) : preset->number;
    return DPAMP_OK;
}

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
    if (is_named(preset, "lambda-cgd:")) {
        status = dpamp_strategy_lambda_cgd(preset->number, &strategy);
    } else if (is_named(preset, "bisr:")) {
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
