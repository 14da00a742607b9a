/* Tier 2 of the exact release: normals in double precision, from 64 or 96 bits of each uniform.
 *
 * Nothing is fused, so the state of bands and buffers has the same bits on every processor and
 * device. docs/internals/release.md proves the bound. */
#ifndef DPI_NOISE_TIER2_H
#define DPI_NOISE_TIER2_H

#include "noise/uniforms.h"
#include "random/gaussian_series.h"

/* Every normal of this tier is NaN, or has at most this error and this size. */
#define DPI_TIER2_ERROR 0x1p-46
#define DPI_TIER2_SIZE 8.5

typedef struct dpi_double_pair {
    double cosine;
    double sine;
} dpi_double_pair;

/* The radius and the direction each have a stage before their series and one after, so that a
 * processor can run many series side by side. Each series is summed as here. */
DPI_SHARED double dpi_series_at(double x, const double *terms, int count) {
    double sum = terms[count - 1];
    DPI_UNROLLED
    for (int i = count - 2; i >= 0; i--) {
        sum = sum * x + terms[i];
    }
    return sum;
}

/* The word as a double. Processors convert signed integers faster. */
DPI_SHARED double dpi_word_plus(uint32_t word, double fraction) {
    return (double)(int32_t)(word ^ 1U << 31) + (0x1p31 + fraction);
}

/* With u = 2^e (1 + f) and s = f / (2 + f), log(1 + f) is 2 atanh(s). */
typedef struct dpi_logarithm {
    double minus_e;
    double s;
} dpi_logarithm;

/* For u = (first + rest / 2^32) / 2^32. The 1 comes off before the rest is added, and so exactly.
 */
DPI_SHARED dpi_logarithm dpi_tier2_reduce(uint32_t first, double rest) {
    const uint64_t one = UINT64_C(0x3ff) << 52;
    double high = dpi_word_plus(first, 0) * 0x1p-32;
    double low = rest * 0x1p-64;
    uint64_t biased = (dpi_bits_of_double(high + low) + (one - DPI_ROOT_OF_HALF_BITS)) >> 52;
    double scale = dpi_double_of_bits(2 * one - (biased << 52));
    double f = (high * scale - 1) + low * scale;
    dpi_logarithm reduced = {
        (0x1p52 + 1023) - dpi_double_of_bits(biased | dpi_bits_of_double(0x1p52)), f / (2 + f)};
    return reduced;
}

/* sqrt(-2 log u), given atanh(s) / s. */
DPI_SHARED double dpi_tier2_root(dpi_logarithm reduced, double series) {
    return sqrt(reduced.minus_e * (2 * M_LN2) - 4 * reduced.s * series);
}

DPI_SHARED double dpi_tier2_radius_of(uint32_t first, double rest) {
    const double terms[] = {DPI_ATANH_TERMS};
    dpi_logarithm reduced = dpi_tier2_reduce(first, rest);
    return dpi_tier2_root(reduced, dpi_series_at(reduced.s * reduced.s, terms, 10));
}

DPI_SHARED bool dpi_tier2_needs_third_word(uint32_t first) {
    return dpi_is_near_an_end(first, 18);
}

/* Only where no third word is needed. */
DPI_SHARED double dpi_tier2_radius(uint32_t first, uint32_t second) {
    return dpi_tier2_radius_of(first, dpi_word_plus(second, 0.5));
}

/* NaN within 2^-52 of either end. In the state of bands or buffers it stays NaN, so that tier 3
 * decides every later step of the coordinate. */
DPI_SHARED double dpi_tier2_radius_near_an_end(uint32_t first, uint32_t second, uint32_t third) {
    const uint64_t margin = 1 << 12;
    if (((uint64_t)first << 32 | second) + margin < 2 * margin) {
        return NAN;
    }
    return dpi_tier2_radius_of(first, (double)second + dpi_word_plus(third, 0.5) * 0x1p-32);
}

/* What is left of the angle after whole quarter turns. */
DPI_SHARED double dpi_tier2_angle(uint32_t first, uint32_t second) {
    double remainder = (double)dpi_turn_remainder(first) + dpi_word_plus(second, 0.5) * 0x1p-30;
    return remainder * (M_PI_2 * 0x1p-32);
}

/* Puts the quarter turns back. */
DPI_SHARED dpi_double_pair dpi_tier2_turn(uint32_t first, double cosine, double sine) {
    uint64_t x = dpi_bits_of_double(cosine);
    uint64_t y = dpi_bits_of_double(sine);
    uint64_t swap = (x ^ y) & -(uint64_t)(dpi_turn_swaps(first) >> 31);
    dpi_double_pair pair = {
        dpi_double_of_bits(x ^ swap ^ (uint64_t)dpi_turn_cosine_sign(first) << 32),
        dpi_double_of_bits(y ^ swap ^ (uint64_t)dpi_turn_sine_sign(first) << 32)};
    return pair;
}

DPI_SHARED dpi_double_pair dpi_tier2_direction(uint32_t first, uint32_t second) {
    const double sine_terms[] = {DPI_SINE_TERMS};
    const double cosine_terms[] = {DPI_COSINE_TERMS};
    double angle = dpi_tier2_angle(first, second);
    double square = angle * angle;
    return dpi_tier2_turn(first, dpi_series_at(square, cosine_terms, 9),
                          angle * dpi_series_at(square, sine_terms, 8));
}

#endif
