#include "search/baseline.h"

static const double ACCURACY = 0.01;

static dpamp_status build_baseline(const dpamp_plan *plan, dpamp_builder *builder,
                                   dpamp_plan **baseline) {
    DPI_TRY(dpamp_builder_set_rate(builder, plan->shape.rate));
    DPI_TRY(dpamp_builder_set_group_size(builder, plan->people.group_size));
    DPI_TRY(dpamp_builder_set_neighbours(builder, plan->people.neighbours));
    return dpamp_builder_build(builder, baseline);
}

dpamp_status dpi_baseline_sigma(const dpamp_context *context, const dpamp_plan *plan,
                                dpi_query target, double *sigma) {
    dpi_settings settings = dpi_accountant_settings(NULL);
    settings.context = dpi_context_or_default(context);
    settings.accuracy = ACCURACY;
    dpamp_builder *builder = NULL;
    DPI_TRY(dpamp_builder_create("poisson", dpamp_plan_steps(plan), &builder));
    dpamp_plan *baseline = NULL;
    dpamp_result result = {0};
    dpamp_status status = build_baseline(plan, builder, &baseline);
    status = status == DPAMP_OK ? dpi_pld_answer(&settings, baseline, target, &result) : status;
    dpamp_plan_free(baseline);
    dpamp_builder_free(builder);
    *sigma = result.sigma;
    return status;
}
