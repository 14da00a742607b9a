/* A host's ordinary mistakes, on a model with a tied embedding, a square weight and a gain. */
#include "support/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORDS = 3,
    TOKENS = 4,
    WORDS = 7,
    WIDTH = 5
};

enum {
    TIED,
    SQUARE,
    GAIN,
    TENSORS
};

typedef struct arrays {
    int32_t words[2 * RECORDS][TOKENS]; /* with room to be misread as 64 bits */
    float inputs[RECORDS][TOKENS][WIDTH];
    float errors[RECORDS][TOKENS][WIDTH];
    float word_errors[RECORDS][TOKENS][WORDS];
} arrays;

typedef struct gradient {
    float tied[WORDS][WIDTH];
    float square[WIDTH][WIDTH];
    float gain[WIDTH];
} gradient;

static arrays pass;
static gradient own;
static dpamp_run *run;
static dpamp_gradients *list;

static void fill(float *values, size_t bytes, unsigned short *seed) {
    for (size_t i = 0; i < bytes / sizeof *values; i++) {
        values[i] = (float)(erand48(seed) - 0.5);
    }
}

static void start(void) {
    unsigned short seed[3] = {1};
    fill((float *)pass.inputs, sizeof pass.inputs, seed);
    fill((float *)pass.errors, sizeof pass.errors, seed);
    fill((float *)pass.word_errors, sizeof pass.word_errors, seed);
    for (int i = 0; i < 2 * RECORDS * TOKENS; i++) {
        pass.words[i / TOKENS][i % TOKENS] = 1 + i * i % (WORDS - 1);
    }
    own = (gradient){0};
    dpamp_plan *plan = built_plan(unit_builder("fixed", 2, 2, 1));
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_add_matrix(options, WORDS, WIDTH, 0));
    ASSERT_OK(dpamp_run_options_add_matrix(options, WIDTH, WIDTH, 0));
    ASSERT_OK(dpamp_run_options_add_tensor(options, WIDTH, 0));
    run = started_run(plan, RECORDS, sizeof own / sizeof(float), options);
    dpamp_plan_free(plan);
    ASSERT_OK(dpamp_gradients_create(run, &list));
    ASSERT_OK(dpamp_run_bind_gradient(run, TIED, DPAMP_FLOAT32, own.tied));
    ASSERT_OK(dpamp_run_bind_gradient(run, SQUARE, DPAMP_FLOAT32, own.square));
    ASSERT_OK(dpamp_run_bind_gradient(run, GAIN, DPAMP_FLOAT32, own.gain));
}

static void finish(void) {
    dpamp_run_free(run);
    dpamp_gradients_free(list);
}

static void begin_step(void) {
    ASSERT_OK(dpamp_run_next_batch(run, &(const int64_t *){NULL}, &(uint64_t){0}));
}

/* Adds to what the arrays hold, as a backward pass does. */
static void backward(int record, float scale) {
    for (int token = 0; token < TOKENS; token++) {
        for (int j = 0; j < WIDTH; j++) {
            float input = scale * pass.inputs[record][token][j];
            own.tied[pass.words[record][token]][j] += scale * pass.errors[record][token][j];
            own.gain[j] += pass.errors[record][token][j] * input;
            for (int i = 0; i < WORDS; i++) {
                own.tied[i][j] += pass.word_errors[record][token][i] * input;
            }
            for (int i = 0; i < WIDTH; i++) {
                own.square[i][j] += pass.errors[record][token][i] * input;
            }
        }
    }
}

typedef enum slip {
    NONE,
    NO_HEAD,
    WIDE_INDICES,
    EXCHANGED,
    NO_GAIN,
    MEAN_LOSS,
    SLIPS
} slip;

static void list_layers(slip made) {
    const dpamp_type type = DPAMP_FLOAT32;
    const void *words = pass.words;
    ASSERT_OK(
        made == WIDE_INDICES
            ? dpamp_gradients_add_embedding(list, TIED, TOKENS, words, type, pass.errors, WIDTH)
            : dpamp_gradients_add_embedding32(list, TIED, TOKENS, words, type, pass.errors, WIDTH));
    if (made != NO_HEAD) {
        ASSERT_OK(dpamp_gradients_add_linear(list, TIED, TOKENS, type, pass.inputs, WIDTH, type,
                                             pass.word_errors, WORDS));
    }
    ASSERT_OK(dpamp_gradients_add_linear(list, SQUARE, TOKENS, type,
                                         made == EXCHANGED ? pass.errors : pass.inputs, WIDTH, type,
                                         made == EXCHANGED ? pass.inputs : pass.errors, WIDTH));
    ASSERT_OK(made == NO_GAIN ? dpamp_gradients_set_zero(list, GAIN)
                              : dpamp_gradients_add_gain(list, GAIN, TOKENS, type, pass.inputs,
                                                         type, pass.errors, WIDTH));
}

START_TEST(the_check_names_the_tensor_that_differs) {
    static const char *const words[SLIPS] = {"",
                                             "tensor 0 differs",
                                             "tensor 0 has an index",
                                             "tensor 1 differs",
                                             "tensor 2 differs",
                                             "tensor 0 differs"};
    list_layers(_i);
    ASSERT_FAILS(dpamp_run_check_layers(run, list, RECORDS, 1), DPAMP_INVALID,
                 _i == WIDE_INDICES ? words[_i] : "only zeros");
    backward(1, _i == MEAN_LOSS ? RECORDS : 1);
    ASSERT_FAILS(dpamp_run_check_layers(run, list, RECORDS, RECORDS), DPAMP_OVER_LIMIT, "index");
    ASSERT_FAILS(dpamp_run_check_layers(run, list, RECORDS, 1),
                 _i == NONE ? DPAMP_OK : DPAMP_INVALID, words[_i]);
    ck_assert((own.gain[0] == 0) == (_i == NONE));
    ck_assert_uint_eq(dpamp_run_step(run), 0);
}
END_TEST

START_TEST(arrays_that_do_not_have_the_tensors_shape_are_refused) {
    const dpamp_type type = DPAMP_FLOAT32;
    ASSERT_FAILS(dpamp_gradients_add_linear(list, TIED, TOKENS, type, pass.word_errors, WORDS, type,
                                            pass.inputs, WIDTH),
                 DPAMP_INVALID, "7 rows of 5 numbers, but this use has 5 of 7");
    ASSERT_OK(dpamp_gradients_add_positions(list, GAIN, 1, type, pass.errors, WIDTH));
    ASSERT_FAILS(dpamp_gradients_add_positions(list, GAIN, 1, type, pass.errors, 1), DPAMP_INVALID,
                 "in another use");
}
END_TEST

static void take_sum(double *copy) {
    const double *sum = NULL;
    ASSERT_OK(dpamp_run_clipped_sum(run, &sum));
    memcpy(copy, sum, 2 * sizeof own);
    ASSERT_OK(dpamp_run_release_gradients(run));
}

START_TEST(an_array_that_is_reused_is_refused_unless_it_was_copied) {
    double sums[2][sizeof own / sizeof(float)];
    const arrays kept = pass;
    begin_step();
    list_layers(NONE);
    pass.inputs[0][TOKENS - 1][WIDTH - 1] = pass.inputs[1][0][0];
    ASSERT_FAILS(dpamp_run_accumulate(run, 0, RECORDS, list), DPAMP_OUT_OF_ORDER,
                 "tensor 0 has changed");
    pass = kept;
    ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, list));
    take_sum(sums[0]);

    begin_step();
    ASSERT_OK(dpamp_gradients_copy_slots(list, RECORDS));
    list_layers(NONE);
    memset(&pass, 0x7f, sizeof pass);
    ASSERT_FAILS(dpamp_run_accumulate(run, 0, RECORDS - 1, list), DPAMP_INVALID, "copied for 3");
    ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, list));
    take_sum(sums[1]);
    ck_assert_mem_eq((void *)sums[0], (void *)sums[1], sizeof *sums);
}
END_TEST

START_TEST(rows_are_copied_with_the_layers_arrays) {
    double sums[2][sizeof own / sizeof(float)];
    for (int is_reused = 0; is_reused <= 1; is_reused++) {
        begin_step();
        if (is_reused) {
            ASSERT_OK(dpamp_gradients_copy_slots(list, RECORDS));
        }
        ASSERT_OK(dpamp_gradients_set_zero(list, TIED));
        ASSERT_OK(dpamp_gradients_set_zero(list, SQUARE));
        ASSERT_OK(dpamp_gradients_set_rows(list, GAIN, DPAMP_FLOAT32, pass.inputs, WIDTH + 2));
        if (is_reused) {
            memset(&pass, 0x3f, sizeof pass);
        }
        ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, list));
        take_sum(sums[is_reused]);
    }
    ck_assert(sums[0][COUNT_OF(*sums) - 1] != 0);
    ck_assert_mem_eq((void *)sums[0], (void *)sums[1], sizeof *sums);
}
END_TEST

/* Under the sanitizers, reading a first slot would fail. */
START_TEST(arrays_for_no_slots_are_not_read) {
    char *empty = malloc(1);
    begin_step();
    for (int slot = 0; slot < RECORDS; slot++) {
        ASSERT_OK(dpamp_run_accumulate_record(run, slot, 0));
    }
    ASSERT_OK(dpamp_gradients_add_bias(list, GAIN, 1 << 24, DPAMP_FLOAT32, empty, WIDTH));
    ASSERT_OK(dpamp_run_accumulate(run, RECORDS, 0, list));
    free(empty);
}
END_TEST

/* A host may make such a use only when another record of the micro-batch needs it. */
START_TEST(a_use_of_zeros_changes_no_bit) {
    static const float zeros[RECORDS * WORDS * WIDTH];
    const dpamp_type type = DPAMP_FLOAT32;
    double sums[2][sizeof own / sizeof(float)];
    for (int has_zeros = 0; has_zeros <= 1; has_zeros++) {
        begin_step();
        ASSERT_OK(_i ? dpamp_gradients_add_linear(list, TIED, 2, type, pass.inputs, WIDTH, type,
                                                  pass.word_errors, WORDS)
                     : dpamp_gradients_add_positions(list, TIED, 3, type, pass.errors, WIDTH));
        if (has_zeros) {
            ASSERT_OK(_i ? dpamp_gradients_add_bias(list, TIED, 1, type, zeros,
                                                    sizeof own.tied / sizeof(float))
                         : dpamp_gradients_add_linear(list, TIED, 1, type, pass.inputs, WIDTH, type,
                                                      zeros, WORDS));
        }
        ASSERT_OK(dpamp_gradients_set_zero(list, SQUARE));
        /* Long enough that records are clipped. */
        ASSERT_OK(dpamp_gradients_add_bias(list, GAIN, TOKENS, type, pass.word_errors, WIDTH));
        ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, list));
        take_sum(sums[has_zeros]);
    }
    ck_assert_mem_eq((void *)sums[0], (void *)sums[1], sizeof *sums);
}
END_TEST

/* The host never clears the last update from its arrays. */
START_TEST(one_record_at_a_time_gives_the_sum_of_layers_whatever_the_arrays_held) {
    double sums[2][sizeof own / sizeof(float)];
    begin_step();
    list_layers(NONE);
    ASSERT_OK(dpamp_run_accumulate(run, 0, RECORDS, list));
    take_sum(sums[0]);
    ck_assert(own.gain[0] != 0 && own.tied[0][0] != 0);
    ASSERT_FAILS(dpamp_run_release_gradients(run), DPAMP_OUT_OF_ORDER, "already released");
    begin_step();
    for (int slot = 0; slot < RECORDS; slot++) {
        backward(slot, 1);
        ASSERT_OK(dpamp_run_accumulate_record(run, slot, 0));
        ASSERT_FAILS(dpamp_run_accumulate_record(run, slot, 0), DPAMP_OUT_OF_ORDER, "already");
    }
    take_sum(sums[1]);
    for (int i = 0; i < COUNT_OF(*sums); i++) {
        ASSERT_BETWEEN(sums[0][i] - sums[1][i], -2e-6, 2e-6);
    }
}
END_TEST

START_TEST(bound_arrays_must_be_there_and_apart) {
    begin_step();
    ASSERT_FAILS(dpamp_run_bind_gradient(run, TENSORS, DPAMP_FLOAT32, own.gain), DPAMP_INVALID,
                 "tensor is 3");
    ASSERT_FAILS(dpamp_run_bind_gradient(run, GAIN, DPAMP_INT32, own.gain), DPAMP_INVALID, "type");
    ASSERT_OK(dpamp_run_bind_gradient(run, GAIN, DPAMP_FLOAT32, own.tied[WORDS - 1]));
    ASSERT_FAILS(dpamp_run_accumulate_record(run, 0, 0), DPAMP_INVALID, "tensors 0 and 2 overlap");
    ASSERT_OK(dpamp_run_bind_gradient(run, GAIN, DPAMP_FLOAT32, NULL));
    for (int slot = 0; slot < RECORDS; slot++) {
        ASSERT_OK(dpamp_run_accumulate_record(run, slot, 0));
    }
    ASSERT_FAILS(dpamp_run_release_gradients(run), DPAMP_INVALID, "tensor 2 is bound to NULL");
    ck_assert(own.tied[0][0] == 0);

    dpamp_run *unbound = started_run(dpamp_run_plan(run), 1, 1, NULL);
    ASSERT_OK(dpamp_run_next_batch(unbound, &(const int64_t *){NULL}, &(uint64_t){0}));
    ASSERT_FAILS(dpamp_run_accumulate_record(unbound, 0, 0), DPAMP_OUT_OF_ORDER, "tensor 0 has no");
    dpamp_run_free(unbound);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_loop_test(tests, the_check_names_the_tensor_that_differs, 0, SLIPS);
    tcase_add_test(tests, arrays_that_do_not_have_the_tensors_shape_are_refused);
    tcase_add_test(tests, an_array_that_is_reused_is_refused_unless_it_was_copied);
    tcase_add_test(tests, rows_are_copied_with_the_layers_arrays);
    tcase_add_test(tests, arrays_for_no_slots_are_not_read);
    tcase_add_loop_test(tests, a_use_of_zeros_changes_no_bit, 0, 2);
    tcase_add_test(tests, one_record_at_a_time_gives_the_sum_of_layers_whatever_the_arrays_held);
    tcase_add_test(tests, bound_arrays_must_be_there_and_apart);
}
