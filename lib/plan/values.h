/* From the values of all the settings, whether a user typed them or a file holds them, to a
 * builder.
 */
#ifndef DPI_PLAN_VALUES_H
#define DPI_PLAN_VALUES_H

#include "plan/table.h"

#include <string.h>

static inline bool dpi_preset_is(const dpi_value *preset, const char *start) {
    return strncmp(preset->word, start, strlen(start)) == 0;
}

/* Makes a list of `count` numbers the row's value, and returns them to be filled in, or NULL. */
double *dpi_values_add_list(dpi_values *values, const dpi_setting *row, uint64_t count);

/* Reads settings by name, as text. Free the values even if this fails. */
dpamp_status dpi_values_read(const char *const *names, const char *const *values, uint64_t count,
                             dpi_values *read);

void dpi_values_free(dpi_values *values);

/* Refuses values that exclude each other or lack another, and fills in the defaults. */
dpamp_status dpi_builder_from_values(const dpi_values *values, dpamp_builder **builder);

#endif
