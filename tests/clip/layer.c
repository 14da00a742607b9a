/* A layer's norm and whole numbers, beside its gradient as it is formed and as it is defined. */
#include "clip/layer_blocks.h"
#include "clip/layer_gram.h"
#include "clip/layer_sum.h"
#include "layer_cases.h"

#include <string.h>

enum {
    RECORDS = 3,
    CASES = 300
};

static dpi_layer_work work_for(const dpi_layer *layer, dpi_isa isa, uint64_t threads) {
    dpamp_context context = dpi_context_or_default(NULL);
    context.isa = isa;
    context.threads = threads;
    dpi_layer_work work = {0};
    ASSERT_OK(dpi_layer_work_reserve(&context, &work, layer));
    return work;
}

static dpi_isa any_isa(void) {
    return (dpi_isa)below(dpi_best_isa() + 1);
}

/* The caller frees it. */
static float *formed(const dpi_layer_work *work, const dpi_layer *layer, uint64_t index) {
    float *gradient = calloc(size_of(layer), sizeof *gradient);
    dpi_layer_record record = dpi_layer_record_of(work, layer, index, 0);
    for (uint64_t i = 0; i < dpi_layer_blocks(layer); i++) {
        dpi_block block = dpi_form_block(&record, i);
        for (size_t row = 0; row < block.rows; row++) {
            memcpy(gradient + (block.first_row + row) * layer->columns + block.first_column,
                   block.scratch->values[row], block.columns * sizeof *gradient);
        }
    }
    return gradient;
}

/* `other` may be NULL for zeros. */
static double distance(const float *gradient, const double *other, uint64_t size) {
    long double squares = 0;
    for (uint64_t j = 0; j < size; j++) {
        long double difference = (long double)gradient[j] - (other != NULL ? other[j] : 0);
        squares += difference * difference;
    }
    return (double)sqrtl(squares);
}

/* With the factors that bring each to 2^20 units. */
static dpi_layer_records measured(const dpi_layer_work *work, const dpi_layer *layer,
                                  uint64_t count) {
    dpi_layer_records records = {count, calloc(count, sizeof(double)),
                                 calloc(count, sizeof(dpi_token)), calloc(count, sizeof(float))};
    dpi_layer_norms(work, layer, records);
    for (uint64_t i = 0; i < count; i++) {
        double factor = isfinite(records.norms[i]) ? 0x1p20 / records.norms[i] : 0;
        records.factors[i] = nextafterf((float)fmin(factor, FLT_MAX), 0);
    }
    return records;
}

static void free_records(dpi_layer_records records) {
    free(records.norms);
    free(records.lone);
    free(records.factors);
}

static void check_norm(const dpi_layer *layer, const float *gradient, double norm, regime kind) {
    double length = distance(gradient, NULL, size_of(layer));
    if (kind == NOT_FINITE || !isfinite(length)) {
        ck_assert(kind == NOT_FINITE ? !isfinite(norm) : !(norm <= FLT_MAX));
        return;
    }
    bool is_tight = kind == ORDINARY && layer->rows > 2 && layer->columns > 2;
    ASSERT_BETWEEN(norm, length, is_tight ? length * (1 + 2e-5) : DBL_MAX);
    if (is_tight) {
        double truth[MOST_SIZE] = {0};
        form_gradient(layer, RECORDS - 1, truth);
        ASSERT_BETWEEN(distance(gradient, truth, size_of(layer)), 0, 2e-6 * length);
    }
}

START_TEST(the_norm_is_never_short_and_is_tight_for_ordinary_numbers) {
    seed_cases(_i);
    int by_gram = 0;
    for (int trial = 0; trial < CASES; trial++) {
        dpi_layer layer = new_layer(RECORDS, false);
        fill_record(&layer, RECORDS - 1, (regime)_i);
        dpi_layer_work work = work_for(&layer, any_isa(), 1);
        dpi_layer_records records = measured(&work, &layer, RECORDS);
        float *gradient = formed(&work, &layer, RECORDS - 1);
        /* A lone token is not formed without its factor, which keeps it from underflow. */
        if (records.lone[RECORDS - 1].left == NULL || _i != TINY_NUMBERS) {
            check_norm(&layer, gradient, records.norms[RECORDS - 1], (regime)_i);
        }
        dpi_layer_record record = dpi_layer_record_of(&work, &layer, RECORDS - 1, 0);
        by_gram += dpi_layer_tokens(&layer) > 1 && layer.tokens[DPI_USE_LINEAR] > 0 &&
                   layer.tokens[DPI_USE_ELEMENTWISE] == 0 &&
                   dpi_gram_norm(&record, records.norms, records.lone);
        free_records(records);
        free(gradient);
        dpi_layer_work_release(&work);
        free_layer(&layer);
    }
    ASSERT_BETWEEN(by_gram, _i == NOT_FINITE ? 0 : CASES / 20.0, CASES * 0.9);
}
END_TEST

/* The sum must be exactly that of each record's formed gradient, times its factor and truncated. */
static void check_sum(const dpi_layer_work *work, const dpi_layer *layer, uint64_t count,
                      dpi_number_type type) {
    const uint64_t size = size_of(layer);
    int64_t *expected = calloc(size, sizeof *expected);
    void *sum = calloc(size, dpi_number_bytes(type));
    dpi_layer_records records = measured(work, layer, count);
    for (uint64_t i = 0; i < count; i++) {
        const float factor = records.factors[i];
        const dpi_token lone = records.lone[i];
        float *gradient = formed(work, layer, i);
        int64_t squares = 0;
        for (uint64_t j = 0; factor > 0 && j < size; j++) {
            float product = lone.left == NULL ? factor * gradient[j]
                                              : factor * lone.right[j % layer->columns] *
                                                    lone.left[j / layer->columns];
            expected[j] += (int32_t)product;
            squares += (int64_t)product * (int64_t)product;
        }
        ASSERT_BETWEEN(sqrt((double)squares), 0, 0x1p20 * (1 + 0x1p-24));
        free(gradient);
    }
    dpi_layer_add(work, layer, records, (dpi_sum){type, sum, 1});
    uint64_t wrong = 0;
    for (uint64_t j = 0; j < size; j++) {
        wrong += expected[j] != (type == DPI_INT32 ? ((int32_t *)sum)[j] : ((int64_t *)sum)[j]);
    }
    ck_assert_uint_eq(wrong, 0);
    free(sum);
    free(expected);
    free_records(records);
}

START_TEST(the_sum_is_that_of_the_records_whole_numbers) {
    seed_cases(_i);
    for (int trial = 0; trial < CASES / 3; trial++) {
        dpi_layer layer = new_layer(RECORDS, false);
        for (uint64_t record = 0; record < RECORDS; record++) {
            fill_record(&layer, record, record == 0 ? (regime)_i : (regime)below(REGIMES));
        }
        dpi_layer_work work = work_for(&layer, any_isa(), 1);
        check_sum(&work, &layer, RECORDS, trial % 2 ? DPI_INT32 : DPI_INT64);
        dpi_layer_work_release(&work);
        free_layer(&layer);
    }
}
END_TEST

static dpi_vectors random_vectors(uint64_t tokens, uint64_t width) {
    dpi_vectors vectors = new_vectors(DPI_FLOAT, tokens, width);
    for (uint64_t j = 0; j < tokens * width; j++) {
        ((float *)vectors.values)[j] = (float)near_one();
    }
    return vectors;
}

/* For linear uses and lookups. */
static double defined_entry(const dpi_layer *layer, uint64_t record, uint64_t j) {
    double entry = 0;
    DPI_FOR_EACH_USE(use, layer) {
        for (uint64_t token = record * use->tokens; token < (record + 1) * use->tokens; token++) {
            uint64_t row = j / layer->columns;
            double left = use->kind == DPI_USE_LINEAR ? dpi_vector_at(&use->left, token)[row]
                                                      : (double)(dpi_lookup_row(use, token) == row);
            entry += left * dpi_vector_at(&use->right, token)[j % layer->columns];
        }
    }
    return entry;
}

static const struct {
    uint64_t rows, columns, tokens, records, lookups;
} large_shapes[] = {{391, 775, 1, 9, 0},    {13, 35, 1, 260, 0}, {391, 775, 37, 3, 20},
                    {400, 790, 300, 2, 0},  {1, 6000, 5, 2, 1},  {2000, 3, 2, 4, 0},
                    {777, 130, 520, 2, 300}};

START_TEST(layers_of_many_blocks_and_tokens_are_right_on_any_threads) {
    seed_cases(_i);
    const uint64_t records = large_shapes[_i].records;
    const uint64_t tokens = large_shapes[_i].tokens;
    const uint64_t lookups = large_shapes[_i].lookups;
    dpi_layer layer = {large_shapes[_i].rows,
                       large_shapes[_i].columns,
                       calloc(2, sizeof(dpi_use)),
                       lookups > 0 ? 2 : 1,
                       {tokens, lookups}};
    layer.uses[0] = (dpi_use){DPI_USE_LINEAR, tokens, random_vectors(records * tokens, layer.rows),
                              random_vectors(records * tokens, layer.columns)};
    if (lookups > 0) {
        layer.uses[1] =
            (dpi_use){DPI_USE_LOOKUP, lookups, new_vectors(DPI_INT64, records * lookups, 1),
                      random_vectors(records * lookups, layer.columns)};
        for (uint64_t record = 0; record < records; record++) {
            fill_indices(&layer.uses[1], layer.rows, record * lookups, ORDINARY);
        }
    }
    for (dpi_isa isa = 0; isa <= dpi_best_isa(); isa++) {
        dpi_layer_work work = work_for(&layer, isa, 1 + 2 * (uint64_t)isa);
        check_sum(&work, &layer, records, DPI_INT32);
        dpi_layer_records found = measured(&work, &layer, records);
        float *gradient = formed(&work, &layer, records - 1);
        ASSERT_BETWEEN(found.norms[records - 1] / distance(gradient, NULL, size_of(&layer)), 1,
                       1.0001);
        for (uint64_t j = 0; j < size_of(&layer); j += 1 + below(100)) {
            ASSERT_BETWEEN(gradient[j] - defined_entry(&layer, records - 1, j), -1e-4, 1e-4);
        }
        free(gradient);
        free_records(found);
        dpi_layer_work_release(&work);
    }
    free_layer(&layer);
}
END_TEST

START_TEST(the_scratch_counts_against_the_memory_limit) {
    const dpi_layer layer = {3072, 768, NULL, 0, {400}};
    dpamp_context small = dpi_context_or_default(NULL);
    small.memory_limit = 2 << 20;
    ASSERT_FAILS(dpi_layer_work_reserve(&small, &(dpi_layer_work){0}, &layer), DPAMP_OVER_LIMIT,
                 "a layer");
}
END_TEST

START_TEST(the_squares_of_floats_count_each_number_once_on_every_instruction_set) {
    float numbers[100];
    for (dpi_isa isa = 0; isa <= dpi_best_isa(); isa++) {
        double expected = 0;
        for (size_t count = 1; count <= sizeof numbers / sizeof *numbers; count++) {
            /* These squares and their sums are exact in double precision, but not in single. */
            numbers[count - 1] = (float)(5000 + count);
            expected += (double)((5000 + count) * (5000 + count));
            ck_assert(DPI_DISPATCH(isa, dpi_float_squares)(numbers, count) == expected);
            float kept = numbers[count / 2];
            numbers[count / 2] = NAN;
            ck_assert(isnan(DPI_DISPATCH(isa, dpi_float_squares)(numbers, count)));
            numbers[count / 2] = kept;
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_norm_is_never_short_and_is_tight_for_ordinary_numbers, 0,
                        REGIMES);
    tcase_add_loop_test(tests, the_sum_is_that_of_the_records_whole_numbers, 0, REGIMES);
    tcase_add_loop_test(tests, layers_of_many_blocks_and_tokens_are_right_on_any_threads, 0,
                        COUNT_OF(large_shapes));
    tcase_add_test(tests, the_scratch_counts_against_the_memory_limit);
    tcase_add_test(tests, the_squares_of_floats_count_each_number_once_on_every_instruction_set);
}
