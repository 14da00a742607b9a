/* Counts the work of one call. Every loop that can be long adds to it, and so the caller hears of
 * progress, and may cancel or stop, at short and even intervals. */
#ifndef DPI_PLD_METER_H
#define DPI_PLD_METER_H

#include "base/context.h"

/* No other step of a bound returns this, and it never leaves the library. */
#define DPI_STOPPED DPAMP_INACCURATE

/* The operations between two reports. */
#define DPI_REPORT_INTERVAL 2e6

/* A request to stop is heeded only after this much work, so that a quick answer is never a rough
 * one. */
#define DPI_WORK_BEFORE_STOPPING 3e8

typedef struct dpi_meter {
    const dpamp_context *context;
    double work;
    double next_report;
    const char *stage;
    double fraction;
    dpamp_status status; /* once it is DPAMP_CANCELLED or DPI_STOPPED, every call returns that */
    bool is_hurried;     /* it was stopped, and goes on only to prove a rough answer */
} dpi_meter;

/* `work` is what the same call has spent before. */
static inline dpi_meter dpi_meter_start(const dpamp_context *context, double work) {
    return (dpi_meter){.context = context, .work = work, .stage = "privacy loss"};
}

static inline bool dpi_may_stop(const dpamp_context *context, double work) {
    return work > DPI_WORK_BEFORE_STOPPING && dpi_wants_stop(context);
}

/* Reports at once. */
dpamp_status dpi_meter_report(dpi_meter *meter, const char *stage, double fraction);

static inline dpamp_status dpi_meter_add(dpi_meter *meter, double operations) {
    meter->work += operations;
    return meter->work < meter->next_report
               ? meter->status
               : dpi_meter_report(meter, meter->stage, meter->fraction);
}

/* Lets a meter that was stopped go on, in a hurry. Returns whether it is in one. */
bool dpi_meter_hurry_if_stopped(dpi_meter *meter);

#endif
