#include "io/json.h"
#include "plan/plan.h"

#include <string.h>

/* A delta includes the failure probability, which keeps it within what the chords allow. */
static const double LEAST_FAILURE = 1e-120;

static dpamp_status read_point(const json_t *pair, dpi_curve *curve) {
    if (json_array_size(pair) != 2) {
        return DPI_FAIL(DPAMP_INVALID, "points", "each of the points must be [epsilon, delta]");
    }
    dpi_point *point = &curve->points[curve->count];
    DPI_TRY(dpi_json_as_number(json_array_get(pair, 0), "epsilon", &point->epsilon));
    DPI_TRY(dpi_json_as_number(json_array_get(pair, 1), "delta", &point->delta));
    DPI_TRY(dpi_check_range("epsilon", point->epsilon, 0, DPI_MAX_CHORD_EPSILON));
    DPI_TRY(dpi_check_range("delta", point->delta, curve->failure, 1));
    if (curve->count > 0 && point->epsilon <= point[-1].epsilon) {
        return DPI_FAIL(DPAMP_INVALID, "points", "the points' epsilons must increase");
    }
    curve->count++;
    return DPAMP_OK;
}

static dpamp_status read_values(json_t *object, dpi_curve *curve) {
    json_t *points = NULL;
    DPI_TRY(dpi_json_check_keys(object,
                                (const char *const[]){"failure_probability", "samples",
                                                      "loose_below", "points", "checksum", NULL}));
    DPI_TRY(dpi_json_number(object, "failure_probability", &curve->failure));
    DPI_TRY(dpi_check_range("failure_probability", curve->failure, LEAST_FAILURE, 1));
    DPI_TRY(dpi_json_count(object, "samples", &curve->samples));
    DPI_TRY(dpi_json_number(object, "loose_below", &curve->loose_below));
    DPI_TRY(dpi_check_range("loose_below", curve->loose_below, 0, 1));
    DPI_TRY(dpi_json_array(object, "points", &points));
    DPI_TRY(dpi_check_count("points", json_array_size(points), 1, DPI_MAX_CURVE_POINTS));
    for (size_t i = 0; i < json_array_size(points); i++) {
        DPI_TRY(read_point(json_array_get(points, i), curve));
    }
    return DPAMP_OK;
}

static dpamp_status read_curve(json_t *object, dpamp_plan *plan) {
    dpi_curve curve = {0};
    uint8_t recorded[DPAMP_PLAN_HASH_BYTES];
    uint8_t expected[DPAMP_PLAN_HASH_BYTES];
    DPI_TRY(read_values(object, &curve));
    DPI_TRY(dpi_json_bytes(object, "checksum", recorded, sizeof recorded));
    DPI_TRY(dpi_plan_set_curve(plan, &curve));
    dpi_plan_curve_checksum(plan, expected);
    if (memcmp(recorded, expected, sizeof expected) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "curve",
                        "the plan was edited after its curve was certified, so the curve may no "
                        "longer hold: undo the edit, or delete \"curve\"");
    }
    return DPAMP_OK;
}

dpamp_status dpi_curve_read(const json_t *plan_object, dpamp_plan *plan) {
    json_t *object = json_object_get(plan_object, "curve");
    dpamp_status status = object != NULL ? read_curve(object, plan) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("curve");
    }
    return status;
}

dpamp_status dpi_curve_put(json_t *plan_object, const dpamp_plan *plan) {
    const dpi_curve *curve = plan->curve;
    if (curve == NULL) {
        return DPAMP_OK;
    }
    json_t *object = json_pack("{sfsI}", "failure_probability", curve->failure, "samples",
                               (json_int_t)curve->samples);
    DPI_TRY(dpi_json_put(plan_object, "curve", object));
    DPI_TRY(dpi_json_put(object, "loose_below", json_real(curve->loose_below)));
    json_t *points = json_array();
    DPI_TRY(dpi_json_put(object, "points", points));
    for (const dpi_point *point = curve->points; point < curve->points + curve->count; point++) {
        DPI_TRY(dpi_json_append(points, json_pack("[ff]", point->epsilon, point->delta)));
    }
    uint8_t checksum[DPAMP_PLAN_HASH_BYTES];
    dpi_plan_curve_checksum(plan, checksum);
    return dpi_json_put(object, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}
