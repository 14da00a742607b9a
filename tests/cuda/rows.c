/* Norms and weighted sums of a device's rows. It runs on the emulator, and on a device if any. */
#include "pairs.h"

typedef struct shape {
    uint64_t count;
    uint64_t columns;
    uint64_t leading_dimension;
} shape;

/* The later ones need several chunks of a row, and several blocks of rows. */
static const shape shapes[] = {{1, 1, 1},         {5, 257, 300},       {3, 0, 7},
                               {4, 20011, 20011}, {2, 270001, 270003}, {1030, 3, 4}};

typedef struct matrix {
    shape shape;
    dpamp_type type;
    double *values;
    dpi_memory memory;
} matrix;

/* Rows differ in scale, as far as squares that the type, or a float, cannot hold. Between them lies
 * infinity, and so it does at the end of row 3. */
static matrix matrix_of(shape size, dpamp_type type) {
    const double scales[] = {1, type == DPAMP_FLOAT16 ? 6e4 : 3e38,
                             type == DPAMP_FLOAT16 ? 1e-6 : 1e-39};
    size_t count = size.count * size.leading_dimension;
    matrix made = {size, type, .values = malloc(count * sizeof(double))};
    void *narrow = malloc(count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        size_t row = i / size.leading_dimension;
        size_t column = i % size.leading_dimension;
        bool is_finite = column + (row == 3) < size.columns;
        made.values[i] = is_finite ? scales[row % 3] * cos((double)i) : INFINITY;
    }
    dpi_store_numbers_baseline((dpi_number_type)type, made.values, count, true, narrow);
    dpi_load_numbers_baseline((dpi_number_type)type, narrow, count, made.values);
    made.memory = on_device(narrow, count * dpi_number_bytes((dpi_number_type)type));
    free(narrow);
    return made;
}

static void free_matrix(matrix *rows) {
    free(rows->values);
    dpi_memory_free(device, &rows->memory);
}

static double squares_on_processor(const double *row, uint64_t columns) {
    double total = 0;
    for (uint64_t start = 0; start < columns; start += DPI_ROW_CHUNK) {
        total += dpi_double_squares_baseline(row + start,
                                             dpi_smaller(columns - start, DPI_ROW_CHUNK), 1);
    }
    return total;
}

START_TEST(squared_norms_have_the_processors_bits_and_neither_overflow_nor_vanish) {
    pair runs = pair_of(NO_CORRELATION, (dpi_range){0, 1});
    matrix rows = matrix_of(shapes[_i / 3], DPAMP_FLOAT32 + _i % 3);
    shape size = rows.shape;
    static double norms[2000];
    dpi_memory found = on_device(norms, size.count * sizeof *norms);
    /* With little room, the chunks of a row and the rows take several turns, to the same bits. */
    static double in_turns[COUNT_OF(norms)];
    const size_t room = runs.cuda->chunk_totals.bytes;
    for (int is_roomy = 0; is_roomy < 2; is_roomy++) {
        runs.cuda->chunk_totals.bytes = is_roomy ? room : 11 * sizeof(double);
        ASSERT_OK(dpamp_cuda_squared_norms(runs.cuda, size.count, size.columns, rows.type,
                                           rows.memory.start, size.leading_dimension, found.start,
                                           NULL));
        copy_now(is_roomy ? norms : in_turns, found.start, found.bytes);
    }
    for (uint64_t row = 0; row < size.count; row++) {
        long double squares = 0;
        for (uint64_t column = 0; column < size.columns; column++) {
            double value = rows.values[row * size.leading_dimension + column];
            squares += value * value;
        }
        if (row == 3) {
            ck_assert(!isfinite(norms[row]));
        } else {
            const double *values = rows.values + row * size.leading_dimension;
            ck_assert_double_eq(norms[row], squares_on_processor(values, size.columns));
            ck_assert_double_eq(norms[row], in_turns[row]);
            ASSERT_BETWEEN(norms[row], squares * (1 - 1e-14), squares * (1 + 1e-14));
        }
    }
    dpi_memory_free(device, &found);
    free_matrix(&rows);
    free_pair(runs);
}
END_TEST

START_TEST(weighted_rows_are_added_in_double_and_a_zero_factor_leaves_one_out) {
    static double factors[2000];
    static double sum[300000];
    pair runs = pair_of(NO_CORRELATION, (dpi_range){0, 1});
    matrix rows = matrix_of(shapes[_i / 3], DPAMP_FLOAT32 + _i % 3);
    shape size = rows.shape;
    const dpi_number_type sum_type = DPI_DOUBLE;
    for (uint64_t row = 0; row < size.count; row++) {
        factors[row] = row == 3 ? 0 : 0.3 / fabs(rows.values[row * size.leading_dimension]);
        factors[row] = isfinite(factors[row]) ? factors[row] : 1;
    }
    double *numbers = calloc(size.columns + 1, sizeof *numbers);
    for (uint64_t column = 0; column <= size.columns; column++) {
        sum[column] = (double)(column % 9);
    }
    dpi_store_numbers_baseline(sum_type, sum, size.columns + 1, true, numbers);
    dpi_memory weights = on_device(factors, size.count * sizeof *factors);
    dpi_memory total = on_device(numbers, (size.columns + 1) * dpi_number_bytes(sum_type));
    ASSERT_OK(dpamp_cuda_add_weighted_rows(runs.cuda, size.count, size.columns, rows.type,
                                           rows.memory.start, size.leading_dimension, weights.start,
                                           (dpamp_type)sum_type, total.start, NULL));
    for (uint64_t row = 0; row < size.count; row++) {
        for (uint64_t column = 0; row != 3 && column < size.columns; column++) {
            sum[column] += factors[row] * rows.values[row * size.leading_dimension + column];
        }
    }
    dpi_store_numbers_baseline(sum_type, sum, size.columns + 1, false, numbers);
    expect_on_device(&(tensor){.bytes = total.bytes, .expected = (char *)numbers, .memory = total});
    free(numbers);
    dpi_memory_free(device, &weights);
    dpi_memory_free(device, &total);
    free_matrix(&rows);
    free_pair(runs);
}
END_TEST

START_TEST(bad_rows_are_refused_by_name) {
    pair runs = pair_of(NO_CORRELATION, (dpi_range){0, 1});
    dpamp_cuda *cuda = runs.cuda;
    double host[64] = {0};
    dpi_memory memory = on_device(host, sizeof host);
    double *rows = memory.start;
    double *apart = rows + 32;
    const dpamp_type single = DPAMP_FLOAT32;
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 2, 4, DPAMP_FLOAT64, rows, 4, apart, NULL),
                 DPAMP_UNSUPPORTED, "can overflow");
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 2, 4, single, rows, 3, apart, NULL), DPAMP_INVALID,
                 "leading_dimension is 3");
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 1 << 30, 4, single, rows, 1L << 34, apart, NULL),
                 DPAMP_OVER_LIMIT, "may span");
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 2, 4, single, host, 4, apart, NULL), DPAMP_INVALID,
                 "rows is not in the memory of device 0");
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 2, 4, single, rows, 4, host, NULL), DPAMP_INVALID,
                 "squared_norms is not in");
    ASSERT_FAILS(dpamp_cuda_squared_norms(cuda, 2, 4, single, rows, 4, rows + 3, NULL),
                 DPAMP_INVALID, "overlaps rows");
    ASSERT_OK(dpamp_cuda_squared_norms(cuda, 0, 4, single, NULL, 4, NULL, NULL));
    const dpamp_type wide = DPAMP_FLOAT64;
    for (dpamp_type narrow = DPAMP_FLOAT32; narrow <= DPAMP_FLOAT16; narrow++) {
        ASSERT_FAILS(dpamp_cuda_add_weighted_rows(cuda, 2, 4, single, rows, 4, apart, narrow,
                                                  apart + 8, NULL),
                     DPAMP_UNSUPPORTED, "fewer bits");
    }
    ASSERT_FAILS(dpamp_cuda_add_weighted_rows(cuda, 2, 4, single, rows, 4, host, wide, apart, NULL),
                 DPAMP_INVALID, "factors is not in");
    ASSERT_FAILS(
        dpamp_cuda_add_weighted_rows(cuda, 2, 4, single, rows, 4, apart, wide, apart + 1, NULL),
        DPAMP_INVALID, "overlaps factors");
    ASSERT_FAILS(dpamp_cuda_add_weighted_rows(cuda, 2, 4, single, rows, 4, apart, wide, rows, NULL),
                 DPAMP_INVALID, "overlaps rows");
    const float *floats = (const float *)apart;
    ASSERT_FAILS(dpamp_cuda_add_whole_rows(NULL, 2, 4, single, rows, 4, floats, apart + 8, NULL),
                 DPAMP_INVALID, "cuda must not be NULL");
    ASSERT_FAILS(dpamp_cuda_add_whole_rows(cuda, 2, 4, single, rows, 4, NULL, apart + 8, NULL),
                 DPAMP_INVALID, "factors must not be NULL");
    ASSERT_FAILS(dpamp_cuda_add_whole_rows(cuda, 2, 4, single, rows, 4, floats, host, NULL),
                 DPAMP_INVALID, "sum is not in");
    ASSERT_FAILS(
        dpamp_cuda_add_whole_rows(cuda, 2, 4, DPAMP_INT32, rows, 4, floats, apart + 8, NULL),
        DPAMP_INVALID, "type is");
    dpi_memory_free(device, &memory);
    free_pair(runs);
}
END_TEST

void add_tests(TCase *tests) {
    skip_without_device();
    tcase_add_loop_test(tests,
                        squared_norms_have_the_processors_bits_and_neither_overflow_nor_vanish, 0,
                        3 * COUNT_OF(shapes));
    tcase_add_loop_test(tests, weighted_rows_are_added_in_double_and_a_zero_factor_leaves_one_out,
                        0, 3 * COUNT_OF(shapes));
    tcase_add_test(tests, bad_rows_are_refused_by_name);
}
