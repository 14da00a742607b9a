/* One number of a device's array, with the conversions of numeric/numbers.h. */
#ifndef DPI_CUDA_VALUES_H
#define DPI_CUDA_VALUES_H

#include "numeric/numbers.h"

/* Exact. A half that is not finite gives NaN. */
DPI_SHARED double dpi_load_value(dpi_number_type type, const void *values, uint64_t index) {
    if (type == DPI_FLOAT) {
        return ((const float *)values)[index];
    }
    if (type == DPI_DOUBLE) {
        return ((const double *)values)[index];
    }
    uint32_t bits = ((const uint16_t *)values)[index];
    if (type == DPI_BFLOAT16) {
        return dpi_float_of_bits(bits << 16);
    }
    /* In a float's place, a half's exponent is 112 too small, and subnormals stay in step. */
    float moved = dpi_float_of_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
    return (bits & 0x7c00) == 0x7c00 ? NAN : moved * 0x1p112F;
}

/* As dpi_release_read: whole numbers count in units. */
DPI_SHARED double dpi_load_sum(dpi_number_type type, const void *sums, uint64_t index,
                               double unit) {
    if (type == DPI_INT32) {
        return unit * ((const int32_t *)sums)[index];
    }
    if (type == DPI_INT64) {
        return unit * (double)((const int64_t *)sums)[index];
    }
    return type == DPI_FLOAT ? ((const float *)sums)[index] : ((const double *)sums)[index];
}

DPI_SHARED double dpi_power_of_two(int exponent) {
    return dpi_double_of_bits((uint64_t)(1023 + exponent) << 52);
}

/* Adding a power of two whose last place is the short's rounds the size, and leaves its significand
 * in the low bits. One that rounds up to the next binade carries into the exponent. */
DPI_SHARED uint16_t dpi_rounded_to_short(double value, int fraction_bits, int bias) {
    double size = fmin(fabs(value), dpi_power_of_two(bias + 1));
    int exponent = (int)(dpi_bits_of_double(fmax(size, dpi_power_of_two(1 - bias))) >> 52) - 1023;
    double shifter = dpi_power_of_two(exponent + 52 - fraction_bits);
    uint32_t bits = (uint32_t)(dpi_bits_of_double(size + shifter) - dpi_bits_of_double(shifter)) +
                    ((uint32_t)(exponent + bias - 1) << fraction_bits);
    return (uint16_t)(value < 0 && bits != 0 ? bits | 0x8000 : bits);
}

/* Rounds once, to the nearest. Adding 0 changes only -0. */
DPI_SHARED void dpi_store_value(dpi_number_type type, void *values, uint64_t index, double value) {
    if (type == DPI_FLOAT) {
        ((float *)values)[index] = (float)value + 0.0F;
    } else if (type == DPI_DOUBLE) {
        ((double *)values)[index] = value + 0.0;
    } else if (type == DPI_BFLOAT16) {
        ((uint16_t *)values)[index] = dpi_rounded_to_short(value, 7, 127);
    } else {
        ((uint16_t *)values)[index] = dpi_rounded_to_short(value, 10, 15);
    }
}

#endif
