#include "plan/number_list.h"

#include "base/memory.h"
#include "io/json.h"

#include <string.h>

dpamp_status dpi_number_list_replace(dpi_number_list *list, const double *values, uint64_t count) {
    double *copy = count > 0 ? DPI_NEW(double, count) : NULL;
    if (count > 0 && copy == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (count > 0) {
        memcpy(copy, values, count * sizeof *copy);
    }
    dpi_free(list->values);
    *list = (dpi_number_list){count, copy};
    return DPAMP_OK;
}

static dpamp_status read_numbers(const json_t *array, const char *key, double *values) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        DPI_TRY(dpi_json_as_number(json_array_get(array, i), key, &values[i]));
    }
    return DPAMP_OK;
}

dpamp_status dpi_number_list_read(const json_t *object, const char *key, dpamp_builder *builder,
                                  dpi_list_setter set) {
    if (!dpi_json_has(object, key)) {
        return DPAMP_OK;
    }
    json_t *array = NULL;
    DPI_TRY(dpi_json_array(object, key, &array));
    double *values = DPI_NEW(double, json_array_size(array));
    dpamp_status status = values != NULL ? read_numbers(array, key, values) : DPAMP_OUT_OF_MEMORY;
    if (status == DPAMP_OK) {
        status = set(builder, values, json_array_size(array));
    }
    dpi_free(values);
    return status;
}

dpamp_status dpi_number_list_put(json_t *object, const char *key, const dpi_number_list *list) {
    if (list->count == 0) {
        return DPAMP_OK;
    }
    json_t *array = json_array();
    DPI_TRY(dpi_json_put(object, key, array));
    for (uint64_t i = 0; i < list->count; i++) {
        DPI_TRY(dpi_json_append(array, json_real(list->values[i])));
    }
    return DPAMP_OK;
}
