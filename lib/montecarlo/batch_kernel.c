#include "montecarlo/batch_kernel.h"

void DPI_KERNEL(dpi_rows_dot)(dpi_rows values, const double *factors, uint64_t count,
                              dpi_lanes *total) {
    dpi_vector sums[DPI_PARTS] = {{0}};
    for (uint64_t i = 0; i < count; i++) {
        DPI_EACH_PART {
            sums[part] += factors[i] * dpi_rows_get(values, i, part);
        }
    }
    for (int part = 0; part < DPI_PARTS; part++) {
        dpi_lanes_set(total, part, sums[part]);
    }
}

static inline void set_part(dpi_rows rows, uint64_t step, int part, dpi_vector value) {
    uint64_t index = step * DPI_PARTS + (uint64_t)part;
    if (rows.is_single) {
        ((dpi_floats *)rows.first)[index] = __builtin_convertvector(value, dpi_floats);
    } else {
        ((dpi_vector *)rows.first)[index] = value;
    }
}

void DPI_KERNEL(dpi_rows_fill)(dpi_lanes *rows, uint64_t count, double value) {
    for (uint64_t i = 0; i < count; i++) {
        DPI_EACH_PART {
            dpi_lanes_set(&rows[i], part, (dpi_vector){0} + value);
        }
    }
}

void DPI_KERNEL(dpi_rows_add)(dpi_rows rows, uint64_t count, double scale, dpi_rows sums) {
    for (uint64_t i = 0; i < count; i++) {
        DPI_EACH_PART {
            set_part(sums, i, part,
                     DPI_FUSED(dpi_rows_get(rows, i, part), scale, dpi_rows_get(sums, i, part)));
        }
    }
}

void DPI_KERNEL(dpi_rows_absorb)(const dpi_lanes *rows, uint64_t count, double scale, dpi_rows sums,
                                 dpi_lanes *squares) {
    dpi_vector totals[DPI_PARTS] = {{0}};
    for (uint64_t i = 0; i < count; i++) {
        DPI_EACH_PART {
            dpi_vector value = dpi_lanes_get(&rows[i], part);
            totals[part] = DPI_FUSED(value, value, totals[part]);
        }
        if (sums.first != NULL) {
            DPI_EACH_PART {
                dpi_vector value = dpi_lanes_get(&rows[i], part);
                set_part(sums, i, part, DPI_FUSED(value, scale, dpi_rows_get(sums, i, part)));
            }
        }
    }
    DPI_EACH_PART {
        dpi_lanes_set(squares, part, totals[part]);
    }
}

void DPI_KERNEL(dpi_rows_load)(const dpi_filter_input *input, bool is_single, uint64_t count,
                               dpi_lanes *rows) {
    const dpi_rows values = {(void *)input->values, is_single};
    const dpi_rows means = {(void *)input->means, is_single};
    for (uint64_t i = 0; i < count; i++) {
        DPI_EACH_PART {
            dpi_vector value = dpi_rows_get(values, i, part);
            if (means.first != NULL) {
                value += dpi_rows_get(means, i, part);
            }
            dpi_lanes_set(&rows[i], part, value);
        }
    }
}

void DPI_KERNEL(dpi_rows_store)(const dpi_lanes *rows, const dpi_filter_input *input,
                                uint64_t count, dpi_rows output) {
    const double scale = input->scale;
    const void *offsets = input->offsets;
    for (uint64_t i = 0; i < count; i++) {
        double offset =
            output.is_single ? ((const float *)offsets)[i] : ((const double *)offsets)[i];
        DPI_EACH_PART {
            set_part(output, i, part, DPI_FUSED(dpi_lanes_get(&rows[i], part), scale, offset));
        }
    }
}
