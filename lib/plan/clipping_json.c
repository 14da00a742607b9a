/* The member "clipping" of a plan's JSON. docs/clipping.md has its keys. */
#include "io/json.h"
#include "plan/clipping.h"

static dpamp_status read_adaptation(const json_t *object, dpamp_builder *builder) {
    if (!dpi_json_has(object, "quantile") && !dpi_json_has(object, "rate") &&
        !dpi_json_has(object, "vote_share")) {
        return DPAMP_OK;
    }
    dpi_adaptation given = {0};
    DPI_TRY(dpi_json_number(object, "quantile", &given.quantile));
    DPI_TRY(dpi_json_number(object, "rate", &given.rate));
    DPI_TRY(dpi_json_number(object, "vote_share", &given.vote_share));
    return dpamp_builder_set_adaptive_clipping(builder, given.quantile, given.rate,
                                               given.vote_share);
}

dpamp_status dpi_clipping_read(json_t *object, dpamp_builder *builder) {
    static const char *const keys[] = {"weights", "stability",  "scales", "quantile",
                                       "rate",    "vote_share", NULL};
    DPI_TRY(dpi_json_check_keys(object, keys));
    DPI_TRY(dpi_number_list_read(object, "weights", builder, dpamp_builder_set_clip_groups));
    DPI_TRY(dpi_number_list_read(object, "scales", builder, dpamp_builder_set_clip_schedule));
    double stability = 0;
    if (dpi_json_has(object, "stability")) {
        DPI_TRY(dpi_json_number(object, "stability", &stability));
    }
    DPI_TRY(dpamp_builder_set_automatic_clipping(builder, stability));
    return read_adaptation(object, builder);
}

dpamp_status dpi_clipping_put(json_t *plan_object, const dpi_clipping *clipping) {
    if (dpi_clipping_is_default(clipping)) {
        return DPAMP_OK;
    }
    json_t *object = json_object();
    DPI_TRY(dpi_json_put(plan_object, "clipping", object));
    DPI_TRY(dpi_number_list_put(object, "weights", &clipping->weights));
    DPI_TRY(dpi_number_list_put(object, "scales", &clipping->scales));
    if (clipping->stability > 0) {
        DPI_TRY(dpi_json_put(object, "stability", json_real(clipping->stability)));
    }
    if (!dpi_clipping_is_adaptive(clipping)) {
        return DPAMP_OK;
    }
    DPI_TRY(dpi_json_put(object, "quantile", json_real(clipping->adaptation.quantile)));
    DPI_TRY(dpi_json_put(object, "rate", json_real(clipping->adaptation.rate)));
    return dpi_json_put(object, "vote_share", json_real(clipping->adaptation.vote_share));
}
