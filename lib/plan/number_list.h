/* A list of numbers that a plan owns. */
#ifndef DPI_PLAN_NUMBER_LIST_H
#define DPI_PLAN_NUMBER_LIST_H

#include "base/status.h"

typedef struct dpi_number_list {
    uint64_t count;
    double *values;
} dpi_number_list;

/* Frees the list's values and copies these in, or else fails and changes nothing. */
dpamp_status dpi_number_list_replace(dpi_number_list *list, const double *values, uint64_t count);

#endif
