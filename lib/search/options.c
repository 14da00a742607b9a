#include "search/options.h"

#include "base/limits.h"
#include "base/memory.h"
#include "search/state.h"

#include <inttypes.h>

enum {
    DEFAULT_DRAWS = 4
};

dpamp_status dpamp_search_create(const dpamp_plan *base, dpamp_search **search) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(base);
    DPI_REQUIRE(search);
    if (base->shape.epochs > 1 || dpi_split_is_used(&base->split)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, base->shape.epochs > 1 ? "epochs" : "submodels",
                        "a search covers neither epochs nor a model split");
    }
    DPI_TRY(dpi_search_check_sigma(base));
    if (base->shape.steps == 0 || base->shape.rate == 0) {
        return DPI_FAIL(DPAMP_INVALID, base->shape.steps == 0 ? "steps" : "participations",
                        "a search needs steps and participations above 0");
    }
    dpamp_search *created = DPI_NEW(dpamp_search, 1);
    if (created == NULL || dpamp_plan_copy(base, &created->base) != DPAMP_OK) {
        dpi_free(created);
        return DPAMP_OUT_OF_MEMORY;
    }
    created->chooses_dummies = dpi_plan_lacks_dummies(base);
    created->least_bands = 1;
    created->most_bands = DPI_MAX_BANDS;
    created->most_draws = DEFAULT_DRAWS;
    *search = created;
    return DPAMP_OK;
}

void dpamp_search_free(dpamp_search *search) {
    if (search != NULL) {
        dpamp_plan_free(search->base);
    }
    dpi_free(search);
}

dpamp_status dpamp_search_set_schedule(dpamp_search *search, const char *schedule) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    if (schedule == NULL) {
        search->schedule = NULL;
        return DPAMP_OK;
    }
    return dpi_schedule_find(schedule, &search->schedule);
}

dpamp_status dpamp_search_set_bands(dpamp_search *search, uint64_t least, uint64_t most) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    DPI_TRY(dpi_check_count("bands", least, 1, DPI_MAX_BANDS));
    DPI_TRY(dpi_check_count("max_bands", most, least, UINT64_MAX));
    if (least > search->base->shape.steps) {
        return DPI_FAIL(DPAMP_INVALID, "bands",
                        "bands is %" PRIu64 ", but there are only %" PRIu64 " steps", least,
                        search->base->shape.steps);
    }
    search->has_given_bands = true;
    search->least_bands = least;
    search->most_bands = most < DPI_MAX_BANDS ? most : DPI_MAX_BANDS;
    return DPAMP_OK;
}

dpamp_status dpamp_search_set_state_bytes(dpamp_search *search, uint64_t bytes) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    search->state_bytes = bytes;
    search->has_given_costs = true;
    return DPAMP_OK;
}

dpamp_status dpamp_search_set_max_draws(dpamp_search *search, uint64_t draws) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    if (draws == 0) {
        return DPI_FAIL(DPAMP_INVALID, "max_draws",
                        "max_draws is 0, but all noise draws at least 1");
    }
    search->most_draws = draws;
    search->has_given_costs = true;
    return DPAMP_OK;
}

dpamp_status dpamp_search_set_separation(dpamp_search *search, uint64_t separation) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    DPI_TRY(dpi_check_count("separation", separation, 0, DPI_MAX_STEPS));
    search->separation = separation;
    return DPAMP_OK;
}

dpamp_status dpamp_search_set_flat(dpamp_search *search, bool is_flat) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    search->is_flat = is_flat;
    return DPAMP_OK;
}

dpamp_status dpamp_search_set_workload(dpamp_search *search, double momentum,
                                       const char *learning_rates) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    return dpi_workload_parse(momentum, learning_rates, search->base->shape.steps,
                              &search->workload);
}

dpamp_status dpi_search_check(const dpamp_search *search) {
    if (search->chooses_dummies && search->base->max_batch > 0 && search->base->records == 0) {
        return DPI_FAIL(DPAMP_INVALID, "records",
                        "records is needed, to choose the dummies for a maximum batch");
    }
    uint64_t held = dpi_family_bands.state_rows(search->least_bands) * sizeof(double);
    if (search->has_given_costs && held > search->state_bytes) {
        return DPI_FAIL(DPAMP_INVALID, "state_bytes",
                        "state_bytes is %" PRIu64 ", but %" PRIu64 " bands hold %" PRIu64,
                        search->state_bytes, search->least_bands, held);
    }
    return DPAMP_OK;
}
