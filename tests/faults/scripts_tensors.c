#include "faults/scripts.h"
#include "run/dlpack.h"
#include "support/runs.h"

enum {
    RECORDS = 3,
    SIZE = 2,
    TENSORS = 3,
    PARAMETERS = TENSORS * SIZE
};

static const double NUMBERS[SCENE_ROOM] = {0.5, 0.25, 2, 1, 0.125, 3, 1, 1, 1};

static void build_with_each_kind_of_clipping(scene *s) {
    s->builder = unit_builder("fixed", 3, 3, 1);
    CALL(dpamp_builder_set_clip_groups, NEED(s->builder), NEED(NUMBERS), 2);
    CALL(dpamp_builder_set_clip_schedule, NEED(s->builder), NEED(NUMBERS), 3);
    CALL(dpamp_builder_set_automatic_clipping, NEED(s->builder), 0.01);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    CALL(dpamp_plan_to_json, NEED(s->plan), NEED(&s->text));
    CALL(dpamp_plan_from_json, NEED(s->text), scene_text_size(s), NEED(&s->new_plan));
    DROP(plan, s->plan);
    CALL(dpamp_builder_set_clip_schedule, NEED(s->builder), NULL, 0);
    CALL(dpamp_builder_set_automatic_clipping, NEED(s->builder), 0);
    CALL(dpamp_builder_set_adaptive_clipping, NEED(s->builder), 0.5, 0.2, 0.01);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
}

static void step_on_rows(scene *s) {
    int64_t shape[] = {RECORDS, SIZE};
    const DLManagedTensor rows = {
        .dl_tensor = {s->out.singles, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0}};
    DLManagedTensor update = rows;
    update.dl_tensor.ndim = 1;
    update.dl_tensor.shape = &shape[1];
    const struct DLManagedTensorVersioned versioned[] = {
        {.version = {1, 0}, .dl_tensor = rows.dl_tensor},
        {.version = {1, 0}, .dl_tensor = update.dl_tensor}};
    CALL(dpamp_gradients_create, NEED(s->run), NEED(&s->gradients));
    CALL(dpamp_gradients_set_dlpack_versioned, NEED(s->gradients), 1, NEED(&versioned[0]));
    dpamp_gradients_clear(s->gradients);
    CALL(dpamp_gradients_set_zero, NEED(s->gradients), 0);
    CALL(dpamp_gradients_set_rows, NEED(s->gradients), 1, DPAMP_FLOAT64, NEED(NUMBERS), SIZE);
    CALL(dpamp_gradients_set_dlpack, NEED(s->gradients), 2, NEED(&rows));
    CALL_WITH_SCRATCH(dpamp_run_accumulate, NEED(s->run), 0, RECORDS, NEED(s->gradients));
    CALL_WITH_SCRATCH(dpamp_run_release_tensor, NEED(s->run), 0, DPAMP_FLOAT64, NULL,
                      DPAMP_BFLOAT16, NEED(s->out.bytes));
    CALL_WITH_SCRATCH(dpamp_run_release_dlpack_versioned, NEED(s->run), 1, NULL,
                      NEED(&versioned[1]));
    CALL_WITH_SCRATCH(dpamp_run_release_dlpack, NEED(s->run), 2, NULL, NEED(&update));
}

static void step_on_norms(scene *s) {
    CALL_WITH_SCRATCH(dpamp_run_tensor_factors, NEED(s->run), 0, RECORDS, NEED(NUMBERS),
                      DPAMP_FLOAT32, NEED(s->out.singles));
    CALL(dpamp_run_clip_vote, NEED(s->run), NEED(s->out.numbers));
    CALL_WITH_SCRATCH(dpamp_run_release_clip_vote, NEED(s->run), s->out.numbers[0]);
    CALL_WITH_SCRATCH(dpamp_run_release, NEED(s->run), 0, PARAMETERS, DPAMP_FLOAT32, s->out.singles,
                      DPAMP_FLOAT32, NEED(s->out.singles));
}

void run_on_tensors(scene *s) {
    build_with_each_kind_of_clipping(s);
    s->options = seeded_options(1);
    for (uint64_t tensor = 0; tensor < TENSORS; tensor++) {
        CALL(dpamp_run_options_add_tensor, NEED(s->options), SIZE, tensor % 2);
    }
    CALL(dpamp_run_create, NEED(s->plan), RECORDS, PARAMETERS, s->options, NEED(&s->run));
    for (int step = 0; step < 2; step++) {
        CALL_WITH_SCRATCH(dpamp_run_next_batch, NEED(s->run), NEED(&s->slots),
                          NEED(&s->out.slot_count));
        (step == 0 ? step_on_rows : step_on_norms)(s);
    }
}
