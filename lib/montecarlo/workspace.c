#include "montecarlo/workspace.h"

#include "base/memory.h"
#include "montecarlo/normals_kernel.h"

/* Room for the filter's last block, and for whole groups of normals. */
static uint64_t padded_steps(const dpi_model *model) {
    return dpi_sample_source_reach(model) + DPI_NORMALS_GROUP;
}

static uint64_t transform_rows(const dpi_model *model) {
    uint64_t steps = model->plan->shape.steps;
    uint64_t rows = model->uses_recurrence ? 0 : dpi_filter_work_rows(steps, model->column.width);
    return model->overlaps && rows < steps ? steps : rows;
}

static uint64_t scoring_cells(const dpi_model *model) {
    dpi_scorer scorer = dpi_model_scorer(model);
    return scorer.scoring->cells(&scorer, model->most_order > 0 || model->most_cross > 0);
}

static uint64_t schedules(const dpi_model *model) {
    return model->most_order < DPI_CROSS_DRAWS ? DPI_CROSS_DRAWS : model->most_order + 1;
}

/* A row holds two steps of each lane. */
static uint64_t drawn_rows(const dpi_model *model) {
    return (schedules(model) * model->most_participations + 1) / 2;
}

static uint64_t workspace_rows(const dpi_model *model) {
    uint64_t dummy_rows = padded_steps(model) + padded_steps(model) / sizeof(double) + 1;
    return 3 * padded_steps(model) + transform_rows(model) + scoring_cells(model) +
           (dpi_model_has_dummies(model) ? dummy_rows : 0) + drawn_rows(model);
}

double dpi_workspace_bytes(const dpi_model *model) {
    return (double)workspace_rows(model) * sizeof(dpi_lanes);
}

dpamp_status dpi_workspace_prepare(dpi_workspace *workspace, const dpi_sample_source *source) {
    const dpi_model *model = &source->model;
    uint64_t steps = padded_steps(model);
    *workspace = (dpi_workspace){.scorer = dpi_model_scorer(model),
                                 .means = DPI_NEW(dpi_lanes, workspace_rows(model))};
    if (workspace->means == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    workspace->normals = workspace->means + steps;
    workspace->exponents = workspace->normals + steps;
    workspace->transform = workspace->exponents + steps;
    workspace->scorer.isa = source->isa;
    /* The normals are spent before the weights are made, and less memory stays in the cache. */
    workspace->scorer.weights.first = workspace->normals;
    workspace->scorer.cells = workspace->transform + transform_rows(model);
    dpi_lanes *rest = workspace->scorer.cells + scoring_cells(model);
    for (uint64_t i = 0; i < schedules(model) * DPI_LANES; i++) {
        workspace->drawn[i / DPI_LANES].steps[i % DPI_LANES] =
            (uint32_t *)rest + i * model->most_participations;
    }
    if (dpi_model_has_dummies(model)) {
        workspace->factors = rest + drawn_rows(model);
        workspace->visits = (uint8_t(*)[DPI_LANES])(workspace->factors + steps);
    }
    return DPAMP_OK;
}

void dpi_workspace_release(dpi_workspace *workspace) {
    dpi_free(workspace->means);
}
