#include "plan/values.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

double *dpi_values_add_list(dpi_values *values, const dpi_setting *row, uint64_t count) {
    double *numbers = values->owned[row - DPI_SETTINGS] = DPI_NEW(double, count);
    values->of[row - DPI_SETTINGS] = dpi_list_value(numbers, count);
    return numbers;
}

void dpi_values_free(dpi_values *values) {
    for (size_t i = 0; i < DPI_SETTING_COUNT; i++) {
        dpi_free(values->owned[i]);
    }
}

static bool has(const dpi_values *values, const char *name) {
    return dpi_value_of(values, name)->is_set;
}

static dpamp_status check_company(const dpi_values *values, const dpi_setting *row) {
    for (const char *at = row->excludes; at != NULL && *at != '\0'; at = strchr(at, ' ') + 1) {
        char other[32];
        (void)snprintf(other, sizeof other, "%.*s", (int)strcspn(at, " "), at);
        if (has(values, other)) {
            return DPI_FAIL(DPAMP_INVALID, row->name, "%s cannot be combined with %s", row->name,
                            other);
        }
    }
    if (row->needs != NULL && !has(values, row->needs)) {
        return DPI_FAIL(DPAMP_INVALID, row->name, "%s needs %s", row->name, row->needs);
    }
    return DPAMP_OK;
}

static dpamp_status start(const dpi_values *values, dpamp_builder **builder) {
    const char *schedule = dpi_value_of(values, "schedule")->word;
    if (schedule == NULL) {
        return DPI_FAIL(DPAMP_INVALID, "schedule", "schedule is needed, such as poisson");
    }
    if (has(values, "steps")) {
        return dpamp_builder_create(schedule, 0, builder);
    }
    if (!has(values, "batch_size") || !has(values, "epochs")) {
        return DPI_FAIL(DPAMP_INVALID, "steps",
                        "steps is needed, or else all of records, batch_size and epochs");
    }
    double records = dpi_value_of(values, "records")->number;
    return dpamp_builder_from_epochs(schedule, records < 0x1p64 ? (uint64_t)records : UINT64_MAX,
                                     dpi_value_of(values, "batch_size")->number,
                                     dpi_value_of(values, "epochs")->number, builder);
}

static dpamp_status count_dropout_units(const dpi_values *values, dpi_split *split) {
    if (has(values, "dropout_units") && split->keep_probability == 0) {
        return DPI_FAIL(DPAMP_INVALID, "dropout_units",
                        "dropout_units needs dropout or keep_probability");
    }
    bool is_counted = split->keep_probability > 0 && !has(values, "dropout_units");
    for (uint64_t i = 0; is_counted && i < split->segment_count; i++) {
        if (split->segments[i].part >= (int64_t)split->parts) {
            split->parts = (uint64_t)split->segments[i].part + 1;
        }
    }
    return DPAMP_OK;
}

static dpamp_status apply(const dpi_values *given, dpamp_builder *builder) {
    dpi_values values = *given;
    if (!has(given, "steps")) { /* These two went into counting them. */
        values.of[dpi_setting_find("epochs") - DPI_SETTINGS].is_set = false;
        values.of[dpi_setting_find("batch_size") - DPI_SETTINGS].is_set = false;
    }
    DPI_EACH_SETTING (row) {
        dpi_value value = values.of[row - DPI_SETTINGS];
        if (value.is_set) {
            DPI_TRY(dpi_setting_set(row, builder, value));
        } else if (row->needs != NULL && has(given, row->needs)) {
            DPI_TRY(dpi_setting_reset(row, builder));
        }
    }
    return count_dropout_units(given, &builder->draft->split);
}

dpamp_status dpi_builder_from_values(const dpi_values *values, dpamp_builder **builder) {
    DPI_EACH_SETTING (row) {
        if (values->of[row - DPI_SETTINGS].is_set) {
            DPI_TRY(check_company(values, row));
        }
    }
    dpamp_builder *started = NULL;
    DPI_TRY(start(values, &started));
    dpamp_status status = apply(values, started);
    if (status != DPAMP_OK) {
        dpamp_builder_free(started);
        return status;
    }
    *builder = started;
    return DPAMP_OK;
}
