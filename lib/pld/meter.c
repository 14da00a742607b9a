#include "pld/meter.h"

dpamp_status dpi_meter_report(dpi_meter *meter, const char *stage, double fraction) {
    meter->stage = stage;
    meter->fraction = fraction;
    meter->next_report = meter->work + DPI_REPORT_INTERVAL;
    if (meter->status == DPAMP_OK) {
        meter->status = dpi_report_progress(meter->context, stage, fraction);
    }
    if (meter->status == DPAMP_OK && !meter->is_hurried &&
        dpi_may_stop(meter->context, meter->work)) {
        meter->status = DPI_STOPPED;
    }
    return meter->status;
}

bool dpi_meter_hurry_if_stopped(dpi_meter *meter) {
    if (meter->status == DPI_STOPPED) {
        meter->status = DPAMP_OK;
        meter->is_hurried = true;
    }
    return meter->is_hurried;
}
