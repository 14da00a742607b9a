/* The typed setters. The table checks each value, and what depends on several is checked when the
 * plan is built. */
#include "plan/table.h"

static dpamp_status set(dpamp_builder *builder, const char *name, dpi_value value) {
    DPI_REQUIRE(builder);
    return dpi_setting_set(dpi_setting_find(name), builder, value);
}

static dpamp_status set_number(dpamp_builder *builder, const char *name, double number) {
    return set(builder, name, dpi_number_value(number));
}

/* Sets all or none. No setting among them may own memory. */
static dpamp_status set_together(dpamp_builder *builder, const char *const *names,
                                 const double *numbers, size_t count) {
    DPI_REQUIRE(builder);
    dpamp_plan changed = *builder->draft;
    dpamp_builder trial = {.draft = &changed};
    for (size_t i = 0; i < count; i++) {
        DPI_TRY(set_number(&trial, names[i], numbers[i]));
    }
    *builder->draft = changed;
    return DPAMP_OK;
}

dpamp_status dpamp_builder_set_rate(dpamp_builder *builder, double rate) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "rate", rate);
}

dpamp_status dpamp_builder_set_participations(dpamp_builder *builder, double participations) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "participations", participations);
}

dpamp_status dpamp_builder_set_batch_size(dpamp_builder *builder, double batch_size) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "batch_size", batch_size);
}

dpamp_status dpamp_builder_set_epochs(dpamp_builder *builder, uint64_t epochs) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "epochs", (double)epochs);
}

dpamp_status dpamp_builder_set_records(dpamp_builder *builder, uint64_t records) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "records", (double)records);
}

dpamp_status dpamp_builder_set_sigma(dpamp_builder *builder, double sigma) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "sigma", sigma);
}

dpamp_status dpamp_builder_set_sigma_decay(dpamp_builder *builder, double factor) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "sigma_decay", factor);
}

dpamp_status dpamp_builder_set_clip_norm(dpamp_builder *builder, double clip_norm) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "clip_norm", clip_norm);
}

dpamp_status dpamp_builder_set_separation(dpamp_builder *builder, uint64_t separation) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "separation", (double)separation);
}

dpamp_status dpamp_builder_set_release(dpamp_builder *builder, dpamp_release release) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "release", (int)release);
}

dpamp_status dpamp_builder_set_honest_parties(dpamp_builder *builder, uint64_t parties) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "honest_parties", (double)parties);
}

dpamp_status dpamp_builder_set_max_batch(dpamp_builder *builder, uint64_t max_batch) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "max_batch", (double)max_batch);
}

dpamp_status dpamp_builder_set_observable_counts(dpamp_builder *builder, bool observable) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "observable_counts", observable);
}

dpamp_status dpamp_builder_set_submodels(dpamp_builder *builder, uint64_t submodels) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "submodels", (double)submodels);
}

dpamp_status dpamp_builder_set_shared_fraction(dpamp_builder *builder, double fraction) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "shared_fraction", fraction);
}

dpamp_status dpamp_builder_set_automatic_clipping(dpamp_builder *builder, double stability) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "automatic_clipping", stability);
}

dpamp_status dpamp_builder_set_loss_bound(dpamp_builder *builder, double bound) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "loss_bound", bound);
}

dpamp_status dpamp_builder_set_group_size(dpamp_builder *builder, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "group_size", (double)size);
}

dpamp_status dpamp_builder_set_examples_per_slot(dpamp_builder *builder, uint64_t examples) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "examples_per_slot", (double)examples);
}

dpamp_status dpamp_builder_set_neighbours(dpamp_builder *builder, dpamp_neighbours neighbours) {
    DPI_STANDARD_ARITHMETIC;
    return set_number(builder, "neighbours", (int)neighbours);
}

dpamp_status dpamp_builder_set_clip_groups(dpamp_builder *builder, const double *weights,
                                           uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    return set(builder, "clip_groups", dpi_list_value(weights, count));
}

dpamp_status dpamp_builder_set_clip_schedule(dpamp_builder *builder, const double *scales,
                                             uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    return set(builder, "clip_scales", dpi_list_value(scales, count));
}

dpamp_status dpamp_builder_set_sigmas(dpamp_builder *builder, const double *sigmas,
                                      uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(sigmas);
    DPI_TRY(set(builder, "sigmas", dpi_list_value(sigmas, count)));
    return set_number(builder, "sigma", sigmas[0]);
}

dpamp_status dpamp_builder_set_dropout(dpamp_builder *builder, uint64_t units,
                                       double keep_probability) {
    DPI_STANDARD_ARITHMETIC;
    return set_together(builder, (const char *const[]){"dropout_units", "keep_probability"},
                        (const double[]){(double)units, keep_probability}, 2);
}

dpamp_status dpamp_builder_set_adaptive_clipping(dpamp_builder *builder, double quantile,
                                                 double rate, double vote_share) {
    DPI_STANDARD_ARITHMETIC;
    return set_together(builder,
                        (const char *const[]){"clip_quantile", "clip_rate", "clip_vote_share"},
                        (const double[]){quantile, rate, vote_share}, quantile != 0 ? 3 : 1);
}

dpamp_status dpamp_builder_set_divisor(dpamp_builder *builder, dpamp_divisor kind,
                                       double constant) {
    DPI_STANDARD_ARITHMETIC;
    if (kind == DPAMP_DIVISOR_CONSTANT) {
        return set_number(builder, "divisor", constant);
    }
    const char *word = kind == DPAMP_DIVISOR_PADDED_COUNT ? "padded-count"
                       : kind == DPAMP_DIVISOR_BATCH_SIZE ? "batch-size"
                                                          : "of an unknown kind";
    return set(builder, "divisor", (dpi_value){.is_set = true, .word = word});
}

dpamp_status dpamp_builder_set_dummies(dpamp_builder *builder, dpamp_dummy_law law, double mean,
                                       double shape) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(builder);
    dpi_count_law dummies = {.kind = law,
                             .mean = law != DPAMP_DUMMIES_NONE ? mean : 0,
                             .shape = law == DPAMP_DUMMIES_NEGATIVE_BINOMIAL ? shape : 0};
    DPI_TRY(dpi_count_law_check(&dummies));
    builder->draft->dummies = dummies;
    return DPAMP_OK;
}

dpamp_status dpamp_builder_set_strategy(dpamp_builder *builder, const dpamp_strategy *strategy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(builder);
    DPI_REQUIRE(strategy);
    dpamp_strategy *copy = NULL;
    DPI_TRY(dpi_strategy_copy(strategy, &copy));
    dpi_draft_take_strategy(builder->draft, copy);
    return DPAMP_OK;
}
