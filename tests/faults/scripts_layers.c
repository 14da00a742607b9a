#include "faults/scripts.h"
#include "support/runs.h"

enum {
    RECORDS = 3,
    TOKENS = 2,
    WIDTH = 4,
    SIZE = WIDTH * WIDTH
};

static const double NUMBERS[SCENE_ROOM] = {0.5, 0.25, 2, 1, 0.125, 3, 1, 1, 1, 4};

static void add_uses(scene *s, uint64_t first, uint64_t count) {
    static const int64_t indices[RECORDS * TOKENS] = {1, 3, -1, 0, 2, 2};
    static const int32_t short_indices[RECORDS * TOKENS] = {2, 0};
    const dpamp_type type = DPAMP_FLOAT64;
    CALL_WITH_SCRATCH(dpamp_gradients_add_bias, NEED(s->gradients), 0, TOKENS, type, NEED(NUMBERS),
                      WIDTH);
    CALL_WITH_SCRATCH(dpamp_gradients_add_gain, NEED(s->gradients), 0, TOKENS, type, NEED(NUMBERS),
                      type, NEED(NUMBERS), WIDTH);
    CALL_WITH_SCRATCH(dpamp_gradients_add_linear, NEED(s->gradients), 1, 1, type, NEED(NUMBERS),
                      WIDTH, type, NEED(NUMBERS + 1), WIDTH);
    CALL_WITH_SCRATCH(dpamp_gradients_add_embedding, NEED(s->gradients), 1, TOKENS, NEED(indices),
                      type, NEED(NUMBERS), WIDTH);
    CALL_WITH_SCRATCH(dpamp_gradients_add_embedding32, NEED(s->gradients), 1, TOKENS,
                      NEED(short_indices), type, NEED(NUMBERS), WIDTH);
    CALL_WITH_SCRATCH(dpamp_gradients_add_positions, NEED(s->gradients), 1, TOKENS, type,
                      NEED(NUMBERS), WIDTH);
    CALL_WITH_SCRATCH(dpamp_run_accumulate, NEED(s->run), first, count, NEED(s->gradients));
}

static void begin_step(scene *s) {
    CALL_WITH_SCRATCH(dpamp_run_next_batch, NEED(s->run), NEED(&s->slots),
                      NEED(&s->out.slot_count));
}

static void step_by_layers(scene *s) {
    begin_step(s);
    CALL(dpamp_gradients_copy_slots, NEED(s->gradients), 1);
    add_uses(s, 0, 1);
    add_uses(s, 1, RECORDS - 1);
    CALL_WITH_SCRATCH(dpamp_run_accumulate_losses, NEED(s->run), 0, RECORDS, NEED(NUMBERS));
    CALL_WITH_SCRATCH(dpamp_run_release_double, NEED(s->run), 0, WIDTH + SIZE, NULL,
                      NEED(s->out.numbers));
}

static void step_by_records(scene *s) {
    float *arrays = s->out.singles;
    CALL_WITH_SCRATCH(dpamp_run_bind_gradient, NEED(s->run), 0, DPAMP_FLOAT32, arrays);
    CALL_WITH_SCRATCH(dpamp_run_bind_gradient, NEED(s->run), 1, DPAMP_FLOAT32, arrays + WIDTH);
    for (int i = 0; i < WIDTH + SIZE; i++) {
        arrays[i] = i < WIDTH ? (float)NUMBERS[i] : 0;
    }
    CALL_WITH_SCRATCH(dpamp_gradients_add_bias, NEED(s->gradients), 0, 1, DPAMP_FLOAT64,
                      NEED(NUMBERS), WIDTH);
    CALL(dpamp_gradients_set_zero, NEED(s->gradients), 1);
    CALL_WITH_SCRATCH(dpamp_run_check_layers, NEED(s->run), NEED(s->gradients), 1, 0);
    begin_step(s);
    for (uint64_t slot = 0; slot < RECORDS; slot++) {
        arrays[slot] = 1;
        CALL_WITH_SCRATCH(dpamp_run_accumulate_record, NEED(s->run), slot, 1);
    }
    void *sum = NULL;
    CALL_WITH_SCRATCH(dpamp_run_whole_sum, NEED(s->run), NEED(&sum));
    CALL_WITH_SCRATCH(dpamp_run_release_gradients, NEED(s->run));
    CALL(dpamp_run_loss_sum, NEED(s->run), NEED(s->out.numbers));
    CALL_WITH_SCRATCH(dpamp_run_release_loss, NEED(s->run), NULL, NEED(s->out.numbers));
}

void run_on_layers(scene *s) {
    dpamp_builder *builder = unit_builder("fixed", 3, 3, 1);
    ASSERT_OK(dpamp_builder_set_loss_bound(builder, 2));
    s->plan = built_plan(builder);
    s->options = seeded_options(1);
    CALL(dpamp_run_options_add_matrix, NEED(s->options), 1, WIDTH, 0);
    CALL(dpamp_run_options_add_tensor, NEED(s->options), SIZE, 0);
    CALL(dpamp_run_create, NEED(s->plan), RECORDS, WIDTH + SIZE, s->options, NEED(&s->run));
    CALL(dpamp_gradients_create, NEED(s->run), NEED(&s->gradients));
    step_by_layers(s);
    step_by_records(s);
    begin_step(s);
    CALL_WITH_SCRATCH(dpamp_run_whole_factors, NEED(s->run), 0, RECORDS, NEED(NUMBERS),
                      NEED(s->out.singles));
}
