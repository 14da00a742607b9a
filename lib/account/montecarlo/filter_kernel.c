/* The coefficients are real, so one complex transform filters two samples: lanes 0 to 7 are its
 * real parts and lanes 8 to 15 its imaginary ones. Decimation in frequency on the way in and in
 * time on the way out spares both reorderings. The first and last passes do the loading and the
 * storing, and the innermost three are one. */
#include "account/montecarlo/filter.h"

#include <stddef.h>

/* Points stay in registers only if every call is inlined and every loop over them unrolled. */
#define INLINE static inline __attribute__((always_inline))

typedef struct __attribute__((may_alias)) point {
    dpi_vector re;
    dpi_vector im;
} point;

/* A span of this many points stays in the first-level cache through all its passes. */
enum {
    CACHED_SPAN = 128
};

INLINE point sum(point a, point b) {
    return (point){a.re + b.re, a.im + b.im};
}

INLINE point difference(point a, point b) {
    return (point){a.re - b.re, a.im - b.im};
}

INLINE point plus_i_times(point a, point b) {
    return (point){a.re - b.im, a.im + b.re};
}

INLINE point minus_i_times(point a, point b) {
    return (point){a.re + b.im, a.im - b.re};
}

INLINE point times(point a, dpi_complex b) {
    return (point){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

INLINE point times_conjugate(point a, dpi_complex b) {
    return (point){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

/* The first three powers of a root of unity; none if that is 1. */
typedef struct twiddle {
    bool turns;
    dpi_complex powers[3];
} twiddle;

INLINE twiddle twiddle_at(const dpi_filter *filter, uint64_t k) {
    return (twiddle){true, {filter->roots[k], filter->roots[2 * k], filter->roots[3 * k]}};
}

/* Four points a quarter of a span apart become one point of each of four smaller problems. */
INLINE void split_four(const point *in, uint64_t apart, twiddle root, point *out, uint64_t stride) {
    point even_sum = sum(in[0], in[2 * apart]);
    point even_difference = difference(in[0], in[2 * apart]);
    point odd_sum = sum(in[apart], in[3 * apart]);
    point odd_difference = difference(in[apart], in[3 * apart]);
    point parts[] = {minus_i_times(even_difference, odd_difference), difference(even_sum, odd_sum),
                     plus_i_times(even_difference, odd_difference)};
    out[0] = sum(even_sum, odd_sum);
#pragma GCC unroll 8
    for (uint64_t k = 0; k < 3; k++) {
        out[(k + 1) * stride] = root.turns ? times(parts[k], root.powers[k]) : parts[k];
    }
}

/* Undoes split_four, but for a factor of 4. */
INLINE void join_four(const point *in, uint64_t apart, twiddle root, point *out, uint64_t stride) {
    point parts[3];
#pragma GCC unroll 8
    for (uint64_t k = 0; k < 3; k++) {
        point part = in[(k + 1) * apart];
        parts[k] = root.turns ? times_conjugate(part, root.powers[k]) : part;
    }
    point even_sum = sum(in[0], parts[1]);
    point even_difference = difference(in[0], parts[1]);
    point odd_sum = sum(parts[0], parts[2]);
    point odd_difference = difference(parts[0], parts[2]);
    out[0] = sum(even_sum, odd_sum);
    out[stride] = plus_i_times(even_difference, odd_difference);
    out[2 * stride] = difference(even_sum, odd_sum);
    out[3 * stride] = minus_i_times(even_difference, odd_difference);
}

/* Splits or joins each span among `count` points. */
INLINE void pass(bool splits, const dpi_filter *filter, point *points, uint64_t count,
                 uint64_t span) {
    const uint64_t quarter = span / 4;
    const uint64_t turn = filter->size / span;
    for (uint64_t j = 0; j < quarter; j++) {
        const twiddle root = twiddle_at(filter, j * turn);
        for (point *x = points + j; x < points + count; x += span) {
            if (splits) {
                split_four(x, quarter, root, x, quarter);
            } else {
                join_four(x, quarter, root, x, quarter);
            }
        }
    }
}

INLINE void multiply_pair(point *pair, const dpi_complex *spectrum) {
    point low = times(sum(pair[0], pair[1]), spectrum[0]);
    point high = times(difference(pair[0], pair[1]), spectrum[1]);
    pair[0] = sum(low, high);
    pair[1] = difference(low, high);
}

/* The whole convolution of each span of eight. */
static void convolve_eights(const dpi_filter *filter, const dpi_complex *spectrum, point *points,
                            uint64_t count) {
    const twiddle none = {false, {{0, 0}}};
    const twiddle eighth = twiddle_at(filter, filter->size / 8);
    for (uint64_t start = 0; start < count; start += 8) {
        point held[8];
        split_four(points + start, 2, none, held, 2);
        split_four(points + start + 1, 2, eighth, held + 1, 2);
#pragma GCC unroll 8
        for (uint64_t i = 0; i < 8; i += 2) {
            multiply_pair(held + i, spectrum + start + i);
        }
        join_four(held, 2, none, points + start, 2);
        join_four(held + 1, 2, eighth, points + start + 1, 2);
    }
}

/* All but the outermost passes. */
static void convolve_quarters(const dpi_filter *filter, point *points) {
    const uint64_t size = filter->size;
    const uint64_t cached = size / 4 < CACHED_SPAN ? size / 4 : CACHED_SPAN;
    for (uint64_t span = size / 4; span > CACHED_SPAN; span /= 4) {
        pass(true, filter, points, size, span);
    }
    for (uint64_t start = 0; start < size; start += cached) {
        for (uint64_t span = cached; span > 8; span /= 4) {
            pass(true, filter, points + start, cached, span);
        }
        convolve_eights(filter, filter->spectrum + start, points + start, cached);
        for (uint64_t span = 32; span <= cached; span *= 4) {
            pass(false, filter, points + start, cached, span);
        }
    }
    for (uint64_t span = 4 * (uint64_t)CACHED_SPAN; span < size; span *= 4) {
        pass(false, filter, points, size, span);
    }
}

INLINE point pair_at(const dpi_lanes *lanes, int part) {
    return (point){dpi_lanes_get(lanes, part), dpi_lanes_get(lanes, part + DPI_PARTS / 2)};
}

/* Zeros past the last step cut the last columns of C short. */
INLINE point input_at(const dpi_filter_input *input, uint64_t step, uint64_t steps, int part) {
    if (step >= steps) {
        return (point){{0}, {0}};
    }
    double common = input->shift * input->common[step];
    point given = pair_at(&input->values[step], part);
    point value = {input->gain * given.re + common, input->gain * given.im + common};
    return input->means != NULL ? sum(value, pair_at(&input->means[step], part)) : value;
}

static void load_and_split(dpi_filter filter, dpi_filter_input input, uint64_t start, int part,
                           point *points) {
    const uint64_t quarter = filter.size / 4;
    for (uint64_t j = 0; j < quarter; j++) {
        point loaded[4];
#pragma GCC unroll 8
        for (uint64_t k = 0; k < 4; k++) {
            loaded[k] = input_at(&input, start + j + k * quarter, filter.steps, part);
        }
        split_four(loaded, 1, twiddle_at(&filter, j), points + j, quarter);
    }
}

static void join_and_store(dpi_filter filter, dpi_filter_input input, const point *points,
                           uint64_t start, uint64_t end, int part, dpi_lanes *output) {
    const uint64_t quarter = filter.size / 4;
    for (uint64_t j = 0; j < quarter; j++) {
        point joined[4];
        join_four(points + j, quarter, twiddle_at(&filter, j), joined, 1);
#pragma GCC unroll 8
        for (uint64_t k = 0; k < 4; k++) {
            uint64_t step = start + j + k * quarter;
            if (step < end) {
                double offset = input.offsets != NULL ? input.offsets[step] : 0;
                dpi_lanes_set(&output[step], part, (joined[k].re - offset) * input.scale);
                dpi_lanes_set(&output[step], part + DPI_PARTS / 2,
                              (joined[k].im - offset) * input.scale);
            }
        }
    }
}

void DPI_KERNEL(dpi_filter_apply)(const dpi_filter *filter, const dpi_filter_input *input,
                                  dpi_lanes *work, dpi_lanes *output) {
    const uint64_t unwrapped = filter->size - filter->bands + 1;
    for (uint64_t start = 0; start < filter->steps; start += unwrapped) {
        uint64_t end = start + unwrapped < filter->steps ? start + unwrapped : filter->steps;
        for (int part = 0; part < DPI_PARTS / 2; part++) {
            load_and_split(*filter, *input, start, part, (point *)work);
            convolve_quarters(filter, (point *)work);
            join_and_store(*filter, *input, (point *)work, start, end, part, output);
        }
    }
}

/* Fills in the spectrum. `work` starts as zeros. */
void DPI_KERNEL(dpi_filter_transform)(const dpi_filter *filter, const double *coefficients,
                                      dpi_lanes *work) {
    point *points = (point *)work;
    const uint64_t size = filter->size;
    for (uint64_t i = 0; i < filter->bands; i++) {
        points[(size - i) % size].re += coefficients[i] / (double)size;
    }
    for (uint64_t span = size; span > 2; span /= 4) {
        pass(true, filter, points, size, span);
    }
    for (uint64_t i = 0; i < size; i++) {
        point value =
            i % 2 == 0 ? sum(points[i], points[i + 1]) : difference(points[i - 1], points[i]);
        filter->spectrum[i] = (dpi_complex){value.re[0], value.im[0]};
    }
}
