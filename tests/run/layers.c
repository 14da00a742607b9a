/* Layers through the public calls, beside rows in the same step. */
#include "clip/layer_cases.h"
#include "support/runs.h"

#include <string.h>

enum {
    LAYERS = 3,
    ROW_SIZE = 5, /* of one more tensor, which comes as rows */
    MOST_PARAMETERS = LAYERS * MOST_SIZE + ROW_SIZE,
    RECORDS = 12,
    CASES = 36
};

typedef enum clipping {
    FLAT,
    BY_GROUP,
    AUTOMATIC,
    SCHEDULED,
    TO_A_QUANTILE,
    CLIPPINGS
} clipping;

typedef struct model {
    dpi_layer layers[LAYERS];
    double rows[RECORDS][ROW_SIZE];
    uint64_t parameters;
} model;

/* One step, whose batch is every record. The clip norm is 1. */
static dpamp_builder *builder_with(clipping kind) {
    dpamp_builder *builder = unit_builder("fixed", 1, 1, 1);
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_EXACT));
    if (kind == BY_GROUP) {
        ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){1, 3}, 2));
    } else if (kind == AUTOMATIC) {
        ASSERT_OK(dpamp_builder_set_automatic_clipping(builder, 0.01));
    } else if (kind == SCHEDULED) {
        ASSERT_OK(dpamp_builder_set_clip_schedule(builder, (double[]){1e-3}, 1));
    } else if (kind == TO_A_QUANTILE) {
        ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, 0.5, 0.2, 0.01));
    }
    return builder;
}

static model new_model(regime first, bool is_ordinary) {
    model made = {.parameters = ROW_SIZE};
    for (int i = 0; i < LAYERS; i++) {
        made.layers[i] = new_layer(RECORDS, true);
        made.parameters += size_of(&made.layers[i]);
    }
    for (uint64_t record = 0; record < RECORDS; record++) {
        regime kind = record == 0 || is_ordinary ? first : (regime)below(REGIMES);
        for (int i = 0; i < LAYERS; i++) {
            fill_record(&made.layers[i], record, kind);
        }
        fill_vectors(&(dpi_vectors){.type = DPI_DOUBLE, .values = made.rows, .width = ROW_SIZE},
                     false, record, 1, kind == TINY_NUMBERS ? kind : ORDINARY);
    }
    return made;
}

static void free_model(model *made) {
    for (int i = 0; i < LAYERS; i++) {
        free_layer(&made->layers[i]);
    }
}

static dpamp_run *begun_run(const dpamp_plan *plan, const model *made, uint64_t records) {
    dpamp_run_options *options = seeded_options(1);
    for (uint64_t i = 0; i <= LAYERS; i++) {
        uint64_t size = i < LAYERS ? size_of(&made->layers[i]) : ROW_SIZE;
        ASSERT_OK(dpamp_run_options_add_tensor(options, size, i % dpamp_plan_clip_groups(plan)));
    }
    dpamp_run *run = started_run(plan, records, made->parameters, options);
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &records));
    return run;
}

static dpamp_status add_use(dpamp_gradients *gradients, uint64_t tensor, const dpi_use *use,
                            uint64_t record) {
    const uint64_t tokens = use->tokens;
    const uint64_t width = use->right.width;
    const dpamp_type type = (dpamp_type)use->right.type;
    const dpamp_type left_type = (dpamp_type)use->left.type;
    const void *right = token_at(&use->right, record * tokens);
    if (use->left.values == NULL) {
        return (use->kind == DPI_USE_LOOKUP
                    ? dpamp_gradients_add_positions
                    : dpamp_gradients_add_bias)(gradients, tensor, tokens, type, right, width);
    }
    const void *left = token_at(&use->left, record * tokens);
    if (use->kind == DPI_USE_LINEAR) {
        return dpamp_gradients_add_linear(gradients, tensor, tokens, type, right, width, left_type,
                                          left, use->left.width);
    }
    if (use->kind == DPI_USE_ELEMENTWISE) {
        return dpamp_gradients_add_gain(gradients, tensor, tokens, left_type, left, type, right,
                                        width);
    }
    return left_type == DPAMP_INT32
               ? dpamp_gradients_add_embedding32(gradients, tensor, tokens, left, type, right,
                                                 width)
               : dpamp_gradients_add_embedding(gradients, tensor, tokens, left, type, right, width);
}

/* Frees the run. */
static void copy_sum(dpamp_run *run, uint64_t parameters, double *copy) {
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    memcpy(copy, sum, parameters * sizeof *sum);
    dpamp_run_free(run);
}

/* Of the records from `first` to `end`, in micro-batches of a random size, copied or not. */
static void sum_by_layers(const dpamp_plan *plan, const model *made, uint64_t first, uint64_t end,
                          double *sum) {
    dpamp_run *run = begun_run(plan, made, end - first);
    dpamp_gradients *gradients = NULL;
    ASSERT_OK(dpamp_gradients_create(run, &gradients));
    for (uint64_t record = first, count = 0; record < end; record += count) {
        count = 1 + below(end - record);
        if (below(2)) {
            ASSERT_OK(dpamp_gradients_copy_slots(gradients, count));
        }
        for (uint64_t tensor = 0; tensor < LAYERS; tensor++) {
            for (size_t i = 0; i < made->layers[tensor].use_count; i++) {
                ASSERT_OK(add_use(gradients, tensor, &made->layers[tensor].uses[i], record));
            }
        }
        ASSERT_OK(dpamp_gradients_set_rows(gradients, LAYERS, DPAMP_FLOAT64, made->rows[record],
                                           ROW_SIZE));
        ASSERT_OK(dpamp_run_accumulate(run, record - first, count, gradients));
    }
    dpamp_gradients_free(gradients);
    copy_sum(run, made->parameters, sum);
}

static void sum_by_rows(const dpamp_plan *plan, const model *made, double *sum) {
    dpamp_run *run = begun_run(plan, made, RECORDS);
    for (uint64_t record = 0; record < RECORDS; record++) {
        double row[MOST_PARAMETERS] = {0};
        double *part = row;
        for (int i = 0; i < LAYERS; part += size_of(&made->layers[i++])) {
            form_gradient(&made->layers[i], record, part);
        }
        memcpy(part, made->rows[record], sizeof made->rows[record]);
        ASSERT_OK(dpamp_run_accumulate_double(run, record, 1, row, made->parameters));
    }
    copy_sum(run, made->parameters, sum);
}

static double distance(const double *one, const double *other, uint64_t count) {
    long double squares = 0;
    for (uint64_t j = 0; j < count; j++) {
        squares += ((long double)one[j] - other[j]) * ((long double)one[j] - other[j]);
    }
    return (double)sqrtl(squares);
}

/* The other records change their slots and their micro-batches. Every other plan adds in 32 bits.
 */
START_TEST(a_record_moves_the_sum_by_its_own_whole_numbers_which_are_within_the_clip_norm) {
    seed_cases(_i);
    dpamp_builder *builder = builder_with((clipping)(_i / 2));
    if (_i % 2 == 1) {
        ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    }
    dpamp_plan *plan = built_plan(builder);
    const double zeros[MOST_PARAMETERS] = {0};
    double longest = 0;
    for (int trial = 0; trial < CASES; trial++) {
        regime kind = (regime)(trial % REGIMES);
        model made = new_model(kind, false);
        double with[MOST_PARAMETERS];
        double without[MOST_PARAMETERS];
        double alone[MOST_PARAMETERS];
        sum_by_layers(plan, &made, 0, RECORDS, with);
        sum_by_layers(plan, &made, 1, RECORDS, without);
        sum_by_layers(plan, &made, 0, 1, alone);
        for (uint64_t j = 0; j < made.parameters; j++) {
            with[j] -= without[j];
        }
        ASSERT_BETWEEN(distance(with, alone, made.parameters), 0, 0);
        double moved = distance(alone, zeros, made.parameters);
        ASSERT_BETWEEN(moved, 0, kind == NOT_FINITE ? 0 : 1);
        longest = fmax(longest, moved);
        free_model(&made);
    }
    ASSERT_BETWEEN(longest, 0.99, 1);
    dpamp_plan_free(plan);
}
END_TEST

/* Each record's tokens come after `before` others and before `after`, whose gradients are zero. */
static void pad(dpi_vectors *vectors, uint64_t tokens, uint64_t before, uint64_t after) {
    if (vectors->values == NULL) {
        return;
    }
    const uint64_t padded = before + tokens + after;
    dpi_vectors longer = new_vectors(vectors->type, RECORDS * padded, vectors->width);
    for (uint64_t record = 0; record < RECORDS; record++) {
        memcpy(token_at(&longer, record * padded + before), token_at(vectors, record * tokens),
               tokens * vectors->width * dpi_number_bytes(vectors->type));
    }
    free((void *)vectors->values);
    *vectors = longer;
}

static void pad_layer(dpi_layer *layer) {
    for (dpi_use *use = layer->uses; use != layer->uses + layer->use_count; use++) {
        bool has_positions = use->kind == DPI_USE_LOOKUP && use->left.values == NULL;
        uint64_t before = has_positions ? 0 : below(4);
        uint64_t after = has_positions ? layer->rows - use->tokens : below(below(4) ? 10 : 300);
        pad(&use->left, use->tokens, before, after);
        pad(&use->right, use->tokens, before, after);
        use->tokens += before + after;
    }
}

START_TEST(padding_changes_no_bit) {
    seed_cases(_i);
    dpamp_builder *builder = builder_with(FLAT);
    ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    dpamp_plan *plan = built_plan(builder);
    for (int trial = 0; trial < CASES; trial++) {
        model made = new_model((regime)(trial % REGIMES), trial % 2 == 0);
        double unpadded[MOST_PARAMETERS];
        double padded[MOST_PARAMETERS];
        sum_by_layers(plan, &made, 0, RECORDS, unpadded);
        for (int i = 0; i < LAYERS; i++) {
            pad_layer(&made.layers[i]);
        }
        sum_by_layers(plan, &made, 0, RECORDS, padded);
        ASSERT_BETWEEN(distance(padded, unpadded, made.parameters), 0, 0);
        free_model(&made);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(layers_give_the_sum_that_rows_do) {
    seed_cases(_i);
    dpamp_plan *plan = built_plan(builder_with((clipping)_i));
    for (int trial = 0; trial < CASES / 3; trial++) {
        model made = new_model(ORDINARY, true);
        double by_layers[MOST_PARAMETERS];
        double by_rows[MOST_PARAMETERS];
        sum_by_layers(plan, &made, 0, RECORDS, by_layers);
        sum_by_rows(plan, &made, by_rows);
        ASSERT_BETWEEN(distance(by_layers, by_rows, made.parameters), 0, 2e-5);
        free_model(&made);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* A step of a model that is one tensor of 2 by 2. */
typedef struct small_step {
    dpamp_run *run;
    dpamp_gradients *gradients;
    const int64_t *slots;
    uint64_t count;
} small_step;

static small_step begin_small_step(dpamp_builder *builder, dpamp_run_options *options) {
    dpamp_plan *plan = built_plan(builder);
    small_step step = {.run = started_run(plan, 1, 4, options)};
    dpamp_plan_free(plan);
    ASSERT_OK(dpamp_gradients_create(step.run, &step.gradients));
    ASSERT_OK(dpamp_run_next_batch(step.run, &step.slots, &step.count));
    return step;
}

static void end_small_step(small_step *step) {
    dpamp_gradients_free(step->gradients);
    dpamp_run_free(step->run);
}

static dpamp_status add_square(const small_step *step, const float *inputs, const float *outputs) {
    return dpamp_gradients_add_linear(step->gradients, 0, 1, DPAMP_FLOAT32, inputs, 2,
                                      DPAMP_FLOAT32, outputs, 2);
}

static const float UNIT[] = {0, 1};

/* The uses' own norms would give the root of 2, and let 1.414 through. */
START_TEST(a_tied_weight_is_clipped_with_its_cross_terms) {
    small_step step = begin_small_step(builder_with(FLAT), seeded_options(1));
    const int64_t row = 1;
    ASSERT_OK(add_square(&step, UNIT, UNIT));
    ASSERT_OK(dpamp_gradients_add_embedding(step.gradients, 0, 1, &row, DPAMP_FLOAT32, UNIT, 2));
    ASSERT_OK(dpamp_run_accumulate(step.run, 0, 1, step.gradients));
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(step.run, &sum));
    ASSERT_BETWEEN(sum[3], 0.998, 1);
    end_small_step(&step);
}
END_TEST

START_TEST(dummies_add_nothing_and_only_records_count_as_not_finite) {
    dpamp_builder *builder = builder_with(FLAT);
    ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 20, 0));
    small_step step = begin_small_step(builder, seeded_options(1));
    const float spoilt[] = {NAN, 1};
    ck_assert_uint_gt(step.count, 4);
    for (uint64_t slot = 0; slot < step.count; slot++) {
        bool is_spoilt = slot % 2 == 0 || step.slots[slot] != DPAMP_DUMMY;
        ASSERT_OK(add_square(&step, is_spoilt ? spoilt : UNIT, UNIT));
        ASSERT_OK(dpamp_run_accumulate(step.run, slot, 1, step.gradients));
    }
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(step.run, &sum));
    ASSERT_BETWEEN(distance(sum, (double[4]){0}, 4), 0, 0);
    ck_assert_uint_eq(dpamp_run_non_finite(step.run), 1);
    end_small_step(&step);
}
END_TEST

START_TEST(bad_uses_are_refused_by_name) {
    small_step step = begin_small_step(builder_with(FLAT), seeded_options(1));
    dpamp_gradients *list = step.gradients;
    const dpamp_type type = DPAMP_FLOAT32;
    const int64_t row = 0;
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 1, 1, type, UNIT, 4), DPAMP_INVALID, "tensor is 1");
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 0, 0, type, UNIT, 4), DPAMP_INVALID, "tokens is 0");
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 0, 1, (dpamp_type)4, UNIT, 4), DPAMP_INVALID,
                 "type");
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 0, 1, type, UNIT, 2), DPAMP_INVALID,
                 "4 parameters, which is not 1 times 2");
    ASSERT_FAILS(dpamp_gradients_add_embedding(list, 0, 1, &row, type, UNIT, 0), DPAMP_INVALID,
                 "width is 0");
    ASSERT_FAILS(dpamp_gradients_add_embedding(list, 0, 1, &row, type, UNIT, 3), DPAMP_INVALID,
                 "not 1 times 3");
    ASSERT_FAILS(
        dpamp_gradients_add_linear(list, 0, 1, type, UNIT, 2, type, UNIT, (1ULL << 63) + 2),
        DPAMP_OVER_LIMIT, "output_width");
    ASSERT_FAILS(dpamp_gradients_add_positions(list, 0, 3, type, UNIT, 2), DPAMP_INVALID,
                 "has 2 positions");

    ASSERT_OK(add_square(&step, UNIT, UNIT));
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 0, DPI_MAX_LAYER_TOKENS, type, UNIT, 4),
                 DPAMP_OVER_LIMIT, "tokens");
    ASSERT_FAILS(dpamp_gradients_add_bias(list, 0, UINT64_MAX, type, UNIT, 4), DPAMP_OVER_LIMIT,
                 "tokens");
    ASSERT_FAILS(dpamp_gradients_set_rows(list, 0, type, UNIT, 4), DPAMP_OUT_OF_ORDER, "already");
    dpamp_gradients_clear(list);
    for (uint64_t i = 0; i < DPI_MAX_LAYER_USES; i++) {
        ASSERT_OK(add_square(&step, UNIT, UNIT));
    }
    ASSERT_FAILS(add_square(&step, UNIT, UNIT), DPAMP_OVER_LIMIT, "uses");
    dpamp_gradients_clear(list);
    ASSERT_OK(dpamp_gradients_set_zero(list, 0));
    ASSERT_FAILS(add_square(&step, UNIT, UNIT), DPAMP_OUT_OF_ORDER, "already");
    end_small_step(&step);
}
END_TEST

START_TEST(a_model_split_is_refused) {
    dpamp_builder *builder = unit_builder("poisson", 1, 1, 1);
    ASSERT_OK(dpamp_builder_set_submodels(builder, 2));
    ASSERT_OK(dpamp_builder_append_part(builder, 2, 0));
    ASSERT_OK(dpamp_builder_append_part(builder, 2, 1));
    small_step step = begin_small_step(builder, seeded_options(1));
    ASSERT_OK(add_square(&step, UNIT, UNIT));
    ASSERT_FAILS(dpamp_run_accumulate(step.run, 0, 1, step.gradients), DPAMP_UNSUPPORTED, "splits");
    end_small_step(&step);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(
        tests, a_record_moves_the_sum_by_its_own_whole_numbers_which_are_within_the_clip_norm, 0,
        2 * CLIPPINGS);
    tcase_add_test(tests, padding_changes_no_bit);
    tcase_add_loop_test(tests, layers_give_the_sum_that_rows_do, 0, CLIPPINGS);
    tcase_add_test(tests, a_tied_weight_is_clipped_with_its_cross_terms);
    tcase_add_test(tests, dummies_add_nothing_and_only_records_count_as_not_finite);
    tcase_add_test(tests, bad_uses_are_refused_by_name);
    tcase_add_test(tests, a_model_split_is_refused);
}
