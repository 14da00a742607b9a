#include "plan/number_list.h"

#include "base/memory.h"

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
