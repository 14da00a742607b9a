#include "io/json.h"
#include "plan/plan.h"

#include <string.h>

/* A delta includes the failure probability, which keeps it within what the chords allow. */
static const double LEAST_FAILURE = 1e-120;

static dpamp_status read_point(const dpi_json *pair, dpi_curve *curve) {
    if (dpi_json_length(pair) != 2) {
        return DPI_FAIL(DPAMP_INVALID, "points", "each of the points must be [epsilon, delta]");
    }
    dpi_point *point = &curve->points[curve->count];
    DPI_TRY(dpi_json_as_number(dpi_json_element(pair, 0), "epsilon", &point->epsilon));
    DPI_TRY(dpi_json_as_number(dpi_json_element(pair, 1), "delta", &point->delta));
    DPI_TRY(dpi_check_range("epsilon", point->epsilon, 0, DPI_MAX_CHORD_EPSILON));
    DPI_TRY(dpi_check_range("delta", point->delta, curve->failure, 1));
    if (curve->count > 0 && point->epsilon <= point[-1].epsilon) {
        return DPI_FAIL(DPAMP_INVALID, "points", "the points' epsilons must increase");
    }
    curve->count++;
    return DPAMP_OK;
}

static dpamp_status read_values(dpi_json *object, dpi_curve *curve) {
    dpi_json *points = NULL;
    DPI_TRY(dpi_json_check_keys(object, (const char *const[]){"failure_probability", "samples",
                                                              "loose_below", "brief", "points",
                                                              "checksum", NULL}));
    DPI_TRY(dpi_json_number(object, "failure_probability", &curve->failure));
    DPI_TRY(dpi_check_range("failure_probability", curve->failure, LEAST_FAILURE, 1));
    DPI_TRY(dpi_json_count(object, "samples", &curve->samples));
    DPI_TRY(dpi_json_number(object, "loose_below", &curve->loose_below));
    DPI_TRY(dpi_check_range("loose_below", curve->loose_below, 0, 1));
    if (dpi_json_has(object, "brief")) {
        DPI_TRY(dpi_json_bool(object, "brief", &curve->is_brief));
    }
    DPI_TRY(dpi_json_array(object, "points", &points));
    DPI_TRY(dpi_check_count("points", dpi_json_length(points), 1, DPI_MAX_CURVE_POINTS));
    for (size_t i = 0; i < dpi_json_length(points); i++) {
        DPI_TRY(read_point(dpi_json_element(points, i), curve));
    }
    return DPAMP_OK;
}

static dpamp_status read_curve(dpi_json *object, dpamp_plan *plan) {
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

dpamp_status dpi_curve_read(const dpi_json *plan_object, dpamp_plan *plan) {
    dpi_json *object = dpi_json_member(plan_object, "curve");
    dpamp_status status = object != NULL ? read_curve(object, plan) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("curve");
    }
    return status;
}

dpamp_status dpi_curve_put(dpi_json *plan_object, const dpamp_plan *plan) {
    const dpi_curve *curve = plan->curve;
    if (curve == NULL) {
        return DPAMP_OK;
    }
    dpi_json *object = dpi_json_new_object();
    DPI_TRY(dpi_json_put(plan_object, "curve", object));
    DPI_TRY(dpi_json_put(object, "failure_probability", dpi_json_from_number(curve->failure)));
    DPI_TRY(dpi_json_put(object, "samples", dpi_json_from_count(curve->samples)));
    DPI_TRY(dpi_json_put(object, "loose_below", dpi_json_from_number(curve->loose_below)));
    if (curve->is_brief) {
        DPI_TRY(dpi_json_put(object, "brief", dpi_json_from_bool(true)));
    }
    dpi_json *points = dpi_json_new_array();
    DPI_TRY(dpi_json_put(object, "points", points));
    for (const dpi_point *point = curve->points; point < curve->points + curve->count; point++) {
        dpi_json *pair = dpi_json_new_array();
        DPI_TRY(dpi_json_append(points, pair));
        DPI_TRY(dpi_json_append(pair, dpi_json_from_number(point->epsilon)));
        DPI_TRY(dpi_json_append(pair, dpi_json_from_number(point->delta)));
    }
    uint8_t checksum[DPAMP_PLAN_HASH_BYTES];
    dpi_plan_curve_checksum(plan, checksum);
    return dpi_json_put(object, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}
