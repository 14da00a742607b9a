#include "plan/hooks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const dpi_value UNSET = {0};

static dpi_value word_value(const char *word) {
    return (dpi_value){.is_set = word != NULL, .word = word};
}

static dpi_value unless_zero(uint64_t count) {
    return count > 0 ? dpi_number_value((double)count) : UNSET;
}

dpi_value dpi_get_schedule(const dpamp_plan *plan) {
    return word_value(plan->schedule->name);
}

dpi_value dpi_hashed_epochs(const dpamp_plan *plan) {
    return unless_zero(plan->shape.epochs);
}

static dpamp_status set_frequency(dpamp_builder *builder, dpi_frequency_kind kind, double number) {
    builder->frequency_kind = kind;
    builder->frequency = number;
    return DPAMP_OK;
}

dpamp_status dpi_set_rate(dpamp_builder *builder, const dpi_value *value) {
    return set_frequency(builder, DPI_FREQUENCY_RATE, value->number);
}

dpamp_status dpi_set_participations(dpamp_builder *builder, const dpi_value *value) {
    uint64_t steps = builder->draft->shape.steps;
    if (!(value->number >= 0 && value->number <= (double)steps)) {
        return DPI_FAIL(DPAMP_INVALID, "participations",
                        "participations is %.15g, but must be from 0 to the %" PRIu64 " steps",
                        value->number, steps);
    }
    return set_frequency(builder, DPI_FREQUENCY_PARTICIPATIONS, value->number);
}

dpamp_status dpi_set_batch_size(dpamp_builder *builder, const dpi_value *value) {
    return set_frequency(builder, DPI_FREQUENCY_BATCH_SIZE, value->number);
}

dpi_value dpi_get_participations(const dpamp_plan *plan) {
    return dpi_number_value(dpamp_plan_participations(plan));
}

bool dpi_states_rate(const dpamp_plan *plan) {
    return !plan->schedule->has_exact_participations;
}

bool dpi_states_participations(const dpamp_plan *plan) {
    return plan->schedule->has_exact_participations;
}

dpi_value dpi_hashed_participations(const dpamp_plan *plan) {
    return unless_zero(plan->shape.participations);
}

dpamp_status dpi_set_divisor(dpamp_builder *builder, const dpi_value *value) {
    const char *word = value->word;
    if (word != NULL && strcmp(word, "padded-count") != 0) {
        /* However the batch size is spelt, the user should learn why it is refused. */
        if (strstr(word, "batch") == NULL && strncmp(word, "real", 4) != 0) {
            return DPI_FAIL(DPAMP_INVALID, "divisor",
                            "divisor is \"%.60s\", but must be a number or padded-count", word);
        }
        return DPI_FAIL(DPAMP_UNSUPPORTED, "divisor",
                        "divisor cannot be the realised batch size: the noise's variance would "
                        "then reveal that size, and with it whether a record took part, whatever "
                        "sigma is. Divide by a public constant, or by the padded count");
    }
    builder->draft->divisor_kind =
        word != NULL ? DPAMP_DIVISOR_PADDED_COUNT : DPAMP_DIVISOR_CONSTANT;
    builder->draft->divisor = value->number;
    builder->draft->has_given_divisor = true;
    return DPAMP_OK;
}

dpi_value dpi_get_divisor(const dpamp_plan *plan) {
    if (plan->divisor_kind == DPAMP_DIVISOR_PADDED_COUNT) {
        return word_value("padded-count");
    }
    return plan->divisor > 0 ? dpi_number_value(plan->divisor) : UNSET;
}

bool dpi_states_divisor(const dpamp_plan *plan) {
    return plan->has_given_divisor;
}

static dpamp_status set_terms(dpamp_builder *builder, const dpi_family *family,
                              const dpi_value *value) {
    dpamp_strategy *strategy = NULL;
    DPI_TRY(dpi_strategy_create(family, value->count / family->term_values, &strategy));
    memcpy(strategy->values, value->numbers, value->count * sizeof *value->numbers);
    DPI_TRY(dpi_strategy_finish(strategy, &strategy));
    dpi_draft_take_strategy(builder->draft, strategy);
    return DPAMP_OK;
}

dpamp_status dpi_set_taps(dpamp_builder *builder, const dpi_value *value) {
    return set_terms(builder, &dpi_family_taps, value);
}

dpamp_status dpi_set_buffers(dpamp_builder *builder, const dpi_value *value) {
    return set_terms(builder, &dpi_family_buffers, value);
}

dpamp_status dpi_set_coefficients(dpamp_builder *builder, const dpi_value *value) {
    return set_terms(builder, &dpi_family_bands, value);
}

/* It follows the terms, and only has to agree with them. */
dpamp_status dpi_set_strategy_kind(dpamp_builder *builder, const dpi_value *value) {
    const dpi_family *family = NULL;
    DPI_TRY(dpi_family_find(value->word, &family));
    if (family != builder->draft->strategy->family) {
        return DPI_FAIL(DPAMP_INVALID, family->list_key, "strategy: %s is missing",
                        family->list_key);
    }
    return DPAMP_OK;
}

static dpi_value terms_of(const dpamp_strategy *strategy, const dpi_family *family) {
    return strategy->family == family
               ? dpi_list_value(strategy->values, strategy->terms * family->term_values)
               : UNSET;
}

dpi_value dpi_get_taps(const dpamp_plan *plan) {
    return terms_of(plan->strategy, &dpi_family_taps);
}

dpi_value dpi_get_buffers(const dpamp_plan *plan) {
    return terms_of(plan->strategy, &dpi_family_buffers);
}

dpi_value dpi_get_coefficients(const dpamp_plan *plan) {
    return terms_of(plan->strategy, &dpi_family_bands);
}

dpi_value dpi_get_strategy_kind(const dpamp_plan *plan) {
    return word_value(plan->strategy->family->kind);
}

dpi_value dpi_get_bands(const dpamp_plan *plan) {
    return unless_zero(dpamp_strategy_bands(plan->strategy));
}

bool dpi_states_strategy(const dpamp_plan *plan) {
    return plan->shape.is_correlated;
}

dpamp_status dpi_set_dummy_shape(dpamp_builder *builder, const dpi_value *value) {
    dpi_count_law *dummies = &builder->draft->dummies;
    if (dummies->kind == DPAMP_DUMMIES_NEGATIVE_BINOMIAL) {
        dummies->shape = value->number;
    } else if (value->is_set) {
        return DPI_FAIL(DPAMP_INVALID, "dummy_shape",
                        "dummy_shape is given, but the poisson law has none");
    }
    return DPAMP_OK;
}

dpi_value dpi_hashed_dummy_law(const dpamp_plan *plan) {
    dpamp_dummy_law law = plan->dummies.kind;
    return law != DPAMP_DUMMIES_NONE ? word_value(dpi_dummy_law_name(law)) : UNSET;
}

dpamp_status dpi_set_submodels(dpamp_builder *builder, const dpi_value *value) {
    builder->draft->split.parts = (uint64_t)value->number;
    builder->draft->split.keep_probability = 0;
    return DPAMP_OK;
}

/* As doubles, 1 - 0.95 is above 1/20, which would count as only 19 submodels. */
dpamp_status dpi_set_dropout(dpamp_builder *builder, const dpi_value *value) {
    double keep = 1 - value->number;
    double nearest = 1 / round(1 / keep);
    builder->draft->split.keep_probability = fabs(keep - nearest) < 1e-15 ? nearest : keep;
    return DPAMP_OK;
}

dpamp_status dpi_set_shared_fraction(dpamp_builder *builder, const dpi_value *value) {
    if (!(value->number >= 0 && value->number < 1)) {
        return DPI_FAIL(DPAMP_INVALID, "shared_fraction",
                        "shared_fraction is %.15g, but must be at least 0 and below 1",
                        value->number);
    }
    builder->draft->split.shared_fraction = value->number;
    return DPAMP_OK;
}

/* The readers give counts, which are whole and not negative. */
dpamp_status dpi_set_partition(dpamp_builder *builder, const dpi_value *value) {
    for (uint64_t i = 0; i < value->count; i += 2) {
        uint64_t parameters = (uint64_t)fmin(value->numbers[i], 0x1p62);
        int64_t part = (int64_t)fmin(value->numbers[i + 1], 0x1p62);
        dpamp_status status = dpamp_builder_append_part(builder, parameters, part);
        if (status != DPAMP_OK) {
            return DPI_FAIL(status, "partition", "partition[%" PRIu64 "]: %s", i / 2,
                            dpamp_error_message());
        }
    }
    return DPAMP_OK;
}

static bool has_dropout(const dpamp_plan *plan) {
    return plan->split.keep_probability > 0;
}

dpi_value dpi_get_submodels(const dpamp_plan *plan) {
    return has_dropout(plan) ? UNSET : dpi_hashed_parts(plan);
}

dpi_value dpi_get_dropout_units(const dpamp_plan *plan) {
    return has_dropout(plan) ? dpi_hashed_parts(plan) : UNSET;
}

dpi_value dpi_get_partition(const dpamp_plan *plan) {
    uint64_t count = plan->split.segment_count;
    return (dpi_value){.is_set = count > 0, .count = 2 * count, .segments = plan->split.segments};
}

dpi_value dpi_hashed_parts(const dpamp_plan *plan) {
    return unless_zero(dpi_split_is_used(&plan->split) ? plan->split.parts : 0);
}

dpamp_status dpi_set_separation(dpamp_builder *builder, const dpi_value *value) {
    builder->draft->shape.separation = (uint64_t)value->number;
    builder->draft->has_given_separation = value->number > 0;
    return DPAMP_OK;
}

bool dpi_states_separation(const dpamp_plan *plan) {
    return plan->has_given_separation;
}

/* A schedule that repeats has its period, whatever it was given. */
dpi_value dpi_hashed_separation(const dpamp_plan *plan) {
    bool is_implied = plan->schedule->period != NULL ||
                      plan->shape.separation == dpi_default_separation(plan->strategy);
    return is_implied ? UNSET : unless_zero(plan->shape.separation);
}

dpamp_status dpi_set_release(dpamp_builder *builder, const dpi_value *value) {
    builder->draft->release = (dpamp_release)value->number;
    builder->draft->has_given_release = value->is_set;
    builder->draft->is_hashed_as_float = false;
    return DPAMP_OK;
}

bool dpi_states_release(const dpamp_plan *plan) {
    return plan->has_given_release;
}

dpi_value dpi_hashed_release(const dpamp_plan *plan) {
    return unless_zero(plan->release == DPAMP_RELEASE_EXACT && !plan->is_hashed_as_float);
}

/* A sigma that is already set stays, and so rescales the list. */
dpamp_status dpi_set_sigmas(dpamp_builder *builder, const dpi_value *value) {
    dpamp_plan *draft = builder->draft;
    if (value->count == 0 || value->count != draft->shape.steps) {
        return DPI_FAIL(DPAMP_INVALID, "sigmas",
                        "sigmas has %" PRIu64 " values, but needs one for each of the %" PRIu64
                        " steps, and at least 1",
                        value->count, draft->shape.steps);
    }
    DPI_TRY(dpi_number_list_replace(&draft->sigmas.list, value->numbers, value->count));
    draft->sigmas.decay = 0;
    draft->sigma = draft->sigma > 0 ? draft->sigma : value->numbers[0];
    return DPAMP_OK;
}

dpamp_status dpi_set_sigma_decay(dpamp_builder *builder, const dpi_value *value) {
    builder->draft->sigmas.decay = value->number != 1 ? value->number : 0;
    return dpi_number_list_replace(&builder->draft->sigmas.list, NULL, 0);
}

dpamp_status dpi_set_clip_groups(dpamp_builder *builder, const dpi_value *value) {
    return dpi_number_list_replace(&builder->draft->clipping.weights, value->numbers,
                                   value->count > 1 ? value->count : 0);
}

dpamp_status dpi_set_clip_quantile(dpamp_builder *builder, const dpi_value *value) {
    if (value->number != 0) {
        DPI_TRY(dpi_check_open_range("clip_quantile", value->number, 0, 1));
    }
    builder->draft->clipping.adaptation = (dpi_adaptation){.quantile = value->number};
    return DPAMP_OK;
}

dpi_value dpi_hashed_neighbours(const dpamp_plan *plan) {
    return unless_zero(plan->people.neighbours == DPAMP_NEIGHBOURS_REPLACE);
}
