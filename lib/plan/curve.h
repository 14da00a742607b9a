/* A privacy profile that Monte Carlo accounting has certified for a plan. Like the guarantee it is
 * a result and no setting, so the plan's hash leaves it out. */
#ifndef DPI_PLAN_CURVE_H
#define DPI_PLAN_CURVE_H

#include "io/json.h"
#include "pld/chords.h"

enum {
    DPI_MAX_CURVE_POINTS = 128
};

/* For adding or removing one record. */
typedef struct dpi_curve {
    double failure; /* the chance that any point is wrong, which each delta includes */
    uint64_t samples;
    double loose_below; /* a smaller delta may be far above the truth */
    bool is_brief;      /* drawn with a certificate, and tight only near its delta */
    int64_t count;
    dpi_point points[DPI_MAX_CURVE_POINTS];
} dpi_curve;

/* Replaces the plan's curve by a copy of this one, or by none for NULL. */
dpamp_status dpi_plan_set_curve(dpamp_plan *plan, const dpi_curve *curve);

/* Ties the curve to the plan's hash. It has DPAMP_PLAN_HASH_BYTES bytes. */
void dpi_plan_curve_checksum(const dpamp_plan *plan, uint8_t *checksum);

/* For plans with the same hash. It is true if neither has one. */
bool dpi_plans_have_same_curve(const dpamp_plan *a, const dpamp_plan *b);

/* The plan's member "curve", which may be absent. */
dpamp_status dpi_curve_read(const dpi_json *plan_object, dpamp_plan *plan);
dpamp_status dpi_curve_put(dpi_json *plan_object, const dpamp_plan *plan);

#endif
