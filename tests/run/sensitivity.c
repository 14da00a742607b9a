/* Under every kind of clipping and every type, one record moves the sum by at most the clip norm.
 */
#include "numeric/numbers.h"
#include "random/stream.h"
#include "support/runs.h"

#include <math.h>

enum {
    RECORDS = 4,
    TENSORS = 4,
    SIZE = 9,
    PARAMETERS = TENSORS * SIZE,
    STEPS = 150,
    TYPES = 4
};

#define VOTE_SHARE 0.04
#define QUANTILE 0.7

typedef struct kind {
    double clip_norm;
    bool by_group;
    bool is_automatic;
    bool is_scheduled;
    bool is_adaptive;
    double shared_fraction; /* of tensor 0; the others are dropout units */
} kind;

static const kind kinds[] = {
    {.clip_norm = 1},
    {.clip_norm = 3e-7}, /* near the least half */
    {.clip_norm = 1e-30},
    {.clip_norm = 1e30},
    {.clip_norm = 2, .by_group = true},
    {.clip_norm = 2, .is_automatic = true},
    {.clip_norm = 2, .is_scheduled = true},
    {.clip_norm = 2, .is_adaptive = true},
    {.clip_norm = 2, .by_group = true, .is_automatic = true, .is_scheduled = true},
    {.clip_norm = 2, .by_group = true, .is_adaptive = true, .shared_fraction = 0.3},
    {.clip_norm = 2, .is_automatic = true, .shared_fraction = 0.3},
    {.clip_norm = 2, .is_scheduled = true, .shared_fraction = 0.3},
};

static dpamp_plan *plan_of(const kind *clipping, bool is_wide) {
    dpamp_builder *builder = unit_builder("fixed", STEPS, STEPS, 1);
    if (!is_wide) {
        ASSERT_OK(dpamp_builder_set_records(builder, RECORDS));
    }
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_EXACT));
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, clipping->clip_norm));
    ASSERT_OK(dpamp_builder_set_clip_groups(builder, (double[]){1, 3}, clipping->by_group ? 2 : 0));
    ASSERT_OK(dpamp_builder_set_automatic_clipping(builder, clipping->is_automatic ? 1e-9 : 0));
    ASSERT_OK(dpamp_builder_set_clip_schedule(builder, (double[]){1e-9, 1, 1e-3, 100},
                                              clipping->is_scheduled ? 4 : 0));
    ASSERT_OK(dpamp_builder_set_adaptive_clipping(builder, clipping->is_adaptive ? QUANTILE : 0,
                                                  0.2, VOTE_SHARE));
    if (clipping->shared_fraction > 0) {
        ASSERT_OK(dpamp_builder_set_dropout(builder, TENSORS - 1, 0.9));
        ASSERT_OK(dpamp_builder_set_shared_fraction(builder, clipping->shared_fraction));
        for (int tensor = 0; tensor < TENSORS; tensor++) {
            ASSERT_OK(dpamp_builder_append_part(builder, SIZE, tensor - 1));
        }
    }
    return built_plan(builder);
}

/* It is one rank of two, so that it can be given any total of votes. */
static dpamp_run *run_of(const kind *clipping, bool is_wide, uint64_t first, uint64_t records) {
    dpamp_plan *plan = plan_of(clipping, is_wide);
    dpamp_run_options *options = seeded_options(1);
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        ASSERT_OK(dpamp_run_options_add_tensor(options, SIZE, clipping->by_group * tensor % 2));
    }
    ASSERT_OK(dpamp_run_options_set_record_range(options, first, records));
    dpamp_run *run = started_run(plan, first + records + 1, PARAMETERS, options);
    dpamp_plan_free(plan);
    return run;
}

static double rounded_to(int type, double value) {
    double number = 0;
    DPI_DISPATCH(dpi_best_isa(), dpi_store_numbers)(type, &value, 1, true, &number);
    DPI_DISPATCH(dpi_best_isa(), dpi_load_numbers)(type, &number, 1, &value);
    return DPI_DISPATCH(dpi_best_isa(), dpi_all_finite)(type, &number, 1) ? value : NAN;
}

/* Its size is ordinary, or anywhere from below the type's least number to above its largest. */
static void draw_gradient(dpi_stream *stream, int type, double *gradient) {
    static const uint32_t widest[TYPES] = {1080, 150, 135, 26};
    static const double not_finite[] = {NAN, INFINITY, -INFINITY};
    uint32_t reach = dpi_stream_below(stream, 2) ? widest[type] : 4;
    int exponent = (int)dpi_stream_below(stream, 2 * reach) - (int)reach;
    for (int i = 0; i < PARAMETERS; i++) {
        gradient[i] = ldexp(dpi_stream_below(stream, 1 << 30) * 0x1p-29 - 1, exponent);
    }
    if (dpi_stream_below(stream, 10) == 0) {
        gradient[dpi_stream_below(stream, PARAMETERS)] = not_finite[dpi_stream_below(stream, 3)];
    }
}

static dpi_stream stream_for(int test) {
    dpamp_key key;
    dpi_stream stream;
    ASSERT_OK(dpi_key_from_seed(test, &key));
    dpi_stream_open(&stream, &key, 0, 0);
    return stream;
}

/* The largest ratio of a change to its bound. The vote is a coordinate of the shared part. */
static double share_of_bound(const kind *clipping, const long double *change, double vote) {
    long double coordinate = vote * clipping->clip_norm * sqrt(VOTE_SHARE) / QUANTILE;
    long double squares[2] = {coordinate * coordinate, 0};
    double shared = clipping->shared_fraction > 0 ? clipping->shared_fraction : 1;
    for (int i = 0; i < PARAMETERS; i++) {
        squares[shared < 1 && i >= SIZE] += change[i] * change[i];
    }
    ck_assert(isfinite(squares[0] + squares[1]));
    long double largest = fmaxl(squares[0] / shared, shared < 1 ? squares[1] / (1 - shared) : 0);
    return (double)(sqrtl(largest) / clipping->clip_norm);
}

/* Adds the step's sum and vote, times `sign`. */
static void sum_rows(dpamp_run *run, int type, const void *rows, int sign, long double *change,
                     double *votes) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    dpamp_gradients *gradients = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ASSERT_OK(dpamp_gradients_create(run, &gradients));
    for (size_t tensor = 0; tensor < TENSORS; tensor++) {
        const char *start = (const char *)rows + tensor * SIZE * dpi_number_bytes(type);
        ASSERT_OK(dpamp_gradients_set_rows(gradients, tensor, type, start, PARAMETERS));
    }
    ASSERT_OK(dpamp_run_accumulate(run, 0, count, gradients));
    dpamp_gradients_free(gradients);
    const double *sum = NULL;
    double vote = 0;
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    ASSERT_OK(dpamp_run_clip_vote(run, &vote));
    for (int i = 0; i < PARAMETERS; i++) {
        change[i] += sign * (long double)sum[i];
    }
    *votes += sign * vote;
}

/* With one total for all runs, so that they keep the same clip norm. */
static void end_step(dpamp_run *run) {
    double zeros[PARAMETERS] = {0};
    ASSERT_OK(dpamp_run_release_clip_vote(run, 0));
    ASSERT_OK(dpamp_run_release_double(run, 0, PARAMETERS, zeros, zeros));
}

/* The target is the last record. In every third step it cancels the one before it. Every other
 * plan adds in 32 bits. */
START_TEST(a_record_moves_the_sum_by_its_own_whole_numbers_which_are_within_the_clip_norm) {
    const kind *clipping = &kinds[_i / 2 / TYPES];
    int type = _i / 2 % TYPES;
    dpi_stream stream = stream_for(_i);
    dpamp_run *with = run_of(clipping, _i % 2, 0, RECORDS);
    dpamp_run *without = run_of(clipping, _i % 2, 0, RECORDS - 1);
    dpamp_run *alone = run_of(clipping, _i % 2, RECORDS - 1, 1);
    double largest = 0;
    for (int step = 0; step < STEPS; step++) {
        double values[RECORDS * PARAMETERS];
        double rows[RECORDS * PARAMETERS];
        for (size_t record = 0; record < RECORDS; record++) {
            draw_gradient(&stream, type, values + record * PARAMETERS);
        }
        for (int i = (RECORDS - 1) * PARAMETERS; step % 3 == 0 && i < COUNT_OF(values); i++) {
            values[i] = -values[i - PARAMETERS];
        }
        DPI_DISPATCH(dpi_best_isa(), dpi_store_numbers)(type, values, COUNT_OF(values), true, rows);
        long double change[PARAMETERS] = {0};
        double vote = 0;
        sum_rows(with, type, rows, 1, change, &vote);
        sum_rows(without, type, rows, -1, change, &vote);
        largest = fmax(largest, share_of_bound(clipping, change, vote));
        const size_t target = (size_t)(RECORDS - 1) * PARAMETERS * dpi_number_bytes(type);
        sum_rows(alone, type, (const char *)rows + target, -1, change, &vote);
        ASSERT_BETWEEN(share_of_bound(clipping, change, vote), 0, 0);
        end_step(alone);
        end_step(with);
        end_step(without);
    }
    bool can_reach = type != DPAMP_FLOAT16 || clipping->clip_norm < 1e4;
    ASSERT_BETWEEN(largest, can_reach ? 0.99 : 0, 1);
    ck_assert_uint_gt(dpamp_run_non_finite(with), 0);
    dpamp_run_free(alone);
    dpamp_run_free(with);
    dpamp_run_free(without);
}
END_TEST

/* As short as a host's norms may be. */
static void measure(const double *gradient, double *norms) {
    for (int tensor = 0; tensor < TENSORS; tensor++) {
        long double squares = 0;
        for (int i = tensor * SIZE; i < (tensor + 1) * SIZE; i++) {
            squares += (long double)gradient[i] * gradient[i];
        }
        norms[tensor] = (double)(sqrtl(squares) * (1 - 0x1p-22));
    }
}

START_TEST(products_rounded_to_the_hosts_type_stay_within_the_clip_norm) {
    const kind *clipping = &kinds[_i / TYPES];
    int type = _i % TYPES;
    dpi_stream stream = stream_for(_i);
    dpamp_run *run = run_of(clipping, true, 0, 1);
    double largest = 0;
    for (int step = 0; step < STEPS; step++) {
        const int64_t *slots = NULL;
        double gradient[PARAMETERS];
        double norms[TENSORS];
        double narrow[TENSORS];
        double factors[TENSORS];
        ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
        if (clipping->shared_fraction > 0) {
            ASSERT_OK(dpamp_run_dropout_mask(run, 0, (uint8_t[TENSORS]){0}, TENSORS - 1));
        }
        draw_gradient(&stream, type, gradient);
        for (int i = 0; i < PARAMETERS; i++) {
            gradient[i] = rounded_to(type, gradient[i]);
        }
        measure(gradient, norms);
        ASSERT_OK(dpamp_run_tensor_factors(run, 0, 1, norms, type, narrow));
        DPI_DISPATCH(dpi_best_isa(), dpi_load_numbers)(type, narrow, TENSORS, factors);
        long double products[PARAMETERS];
        for (int i = 0; i < PARAMETERS; i++) {
            double factor = factors[i / SIZE];
            products[i] = factor > 0 ? rounded_to(type, factor * gradient[i]) : 0;
        }
        double vote = 0;
        ASSERT_OK(dpamp_run_clip_vote(run, &vote));
        largest = fmax(largest, share_of_bound(clipping, products, vote));
        end_step(run);
    }
    bool can_reach = type != DPAMP_FLOAT16 || fabs(log(clipping->clip_norm)) < 9;
    ASSERT_BETWEEN(largest, can_reach ? 0.98 : 0, 1);
    dpamp_run_free(run);
}
END_TEST

/* With one coordinate, little makes up for a product that is rounded up. */
START_TEST(every_16_bit_gradient_stays_within_the_clip_norm) {
    static uint16_t patterns[0x7c00];
    static double gradients[COUNT_OF(patterns)];
    static double factors[COUNT_OF(patterns)];
    const int type = _i % 2 ? DPAMP_FLOAT16 : DPAMP_BFLOAT16;
    const double clip_norm = _i / 2 ? 1.0077 : 1.00095;
    const uint64_t count = COUNT_OF(patterns);
    for (uint64_t i = 0; i < count; i++) {
        patterns[i] = (uint16_t)i;
    }
    DPI_DISPATCH(dpi_best_isa(), dpi_load_numbers)(type, patterns, count, gradients);
    dpamp_builder *builder = unit_builder("fixed", 1, 1, 1);
    ASSERT_OK(dpamp_builder_set_clip_norm(builder, clip_norm));
    dpamp_plan *plan = built_plan(builder);
    dpamp_run *run = started_run(plan, count, 1, NULL);
    const int64_t *slots = NULL;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &(uint64_t){0}));
    ASSERT_OK(dpamp_run_tensor_factors(run, 0, count, gradients, type, patterns));
    DPI_DISPATCH(dpi_best_isa(), dpi_load_numbers)(type, patterns, count, factors);
    double largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        largest = fmax(largest, rounded_to(type, factors[i] * gradients[i]));
    }
    ASSERT_BETWEEN(largest, 0.99 * clip_norm, clip_norm);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

enum {
    MANY = 1 << 16
};

static double sum_of(bool by_host, const double *gradients, uint64_t count) {
    dpamp_plan *plan = built_plan(unit_builder("fixed", 1, 1, 1));
    static double factors[3 * MANY];
    double sum = 0;
    ASSERT_OK(by_host
                  ? dpamp_clip_factors(plan, NULL, count, gradients, factors, NULL)
                  : dpamp_clip_accumulate_double(plan, NULL, count, 1, gradients, 1, &sum, NULL));
    for (uint64_t i = 0; by_host && i < count; i++) {
        sum += factors[i] * gradients[i];
    }
    dpamp_plan_free(plan);
    return sum;
}

/* Without the first record the sum stays below 2^16, where each tiny one is rounded down. With it
 * the sum is above 2^16, where each is rounded up. */
START_TEST(one_record_does_not_pass_the_clip_norm_by_rounding_the_others) {
    static double gradients[3 * MANY];
    for (int i = 0; i < COUNT_OF(gradients); i++) {
        gradients[i] = i == 0 ? 2 : i < 2 * MANY ? 0.5 : 0x1.4p-37;
    }
    double change = sum_of(_i, gradients, COUNT_OF(gradients)) -
                    sum_of(_i, gradients + 1, COUNT_OF(gradients) - 1);
    ASSERT_BETWEEN(change, _i ? 0.999 : 1 - 1e-6, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(
        tests, a_record_moves_the_sum_by_its_own_whole_numbers_which_are_within_the_clip_norm, 0,
        2 * TYPES * COUNT_OF(kinds));
    tcase_add_loop_test(tests, products_rounded_to_the_hosts_type_stay_within_the_clip_norm, 0,
                        TYPES * COUNT_OF(kinds));
    tcase_add_loop_test(tests, every_16_bit_gradient_stays_within_the_clip_norm, 0, 4);
    tcase_add_loop_test(tests, one_record_does_not_pass_the_clip_norm_by_rounding_the_others, 0, 2);
}
