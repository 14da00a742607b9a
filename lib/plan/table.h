/* Every setting of a plan. */
#ifndef DPI_PLAN_TABLE_H
#define DPI_PLAN_TABLE_H

#include "plan/setting.h"

/* In the order of the hash. */
extern const dpi_setting DPI_SETTINGS[];
extern const size_t DPI_SETTING_COUNT;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the row
#define DPI_EACH_SETTING(row)                                                                      \
    for (const dpi_setting *row = DPI_SETTINGS; (row) < DPI_SETTINGS + DPI_SETTING_COUNT; (row)++)
// NOLINTEND(bugprone-macro-parentheses)

/* NULL for an unknown name. */
const dpi_setting *dpi_setting_find(const char *name);

/* The values of all the settings, in the table's order. */
typedef struct dpi_values {
    dpi_value of[DPI_MAX_SETTINGS];
    double *owned[DPI_MAX_SETTINGS]; /* the numbers of each list */
} dpi_values;

/* The name must be known. */
static inline const dpi_value *dpi_value_of(const dpi_values *values, const char *name) {
    return &values->of[dpi_setting_find(name) - DPI_SETTINGS];
}

#endif
