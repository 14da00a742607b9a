/* The coefficients are real, so one complex transform filters two samples: lanes 0 to 7 are its
 * real parts and lanes 8 to 15 its imaginary ones. Decimation in frequency on the way in and in
 * time on the way out spares both reorderings. */
#include "account/montecarlo/filter.h"

#include <stddef.h>

typedef struct __attribute__((may_alias)) point {
    dpi_vector real;
    dpi_vector imaginary;
} point;

/* A span of this many points stays in the first-level cache through all its passes. */
enum {
    CACHED_SPAN = 128
};

static inline point sum(point a, point b) {
    return (point){a.real + b.real, a.imaginary + b.imaginary};
}

static inline point difference(point a, point b) {
    return (point){a.real - b.real, a.imaginary - b.imaginary};
}

static inline point plus_i_times(point a, point b) {
    return (point){a.real - b.imaginary, a.imaginary + b.real};
}

static inline point minus_i_times(point a, point b) {
    return (point){a.real + b.imaginary, a.imaginary - b.real};
}

static inline point times(point a, dpi_complex b) {
    return (point){a.real * b.real - a.imaginary * b.imaginary,
                   a.imaginary * b.real + a.real * b.imaginary};
}

static inline point times_conjugate(point a, dpi_complex b) {
    return (point){a.real * b.real + a.imaginary * b.imaginary,
                   a.imaginary * b.real - a.real * b.imaginary};
}

/* Splits each span among `count` points into four problems of a quarter the size. */
static void split(const dpi_filter *filter, point *points, uint64_t count, uint64_t span) {
    const dpi_complex *roots = filter->roots;
    const uint64_t quarter = span / 4;
    const uint64_t turn = filter->size / span;
    for (uint64_t j = 0; j < quarter; j++) {
        const dpi_complex root[3] = {roots[j * turn], roots[2 * j * turn], roots[3 * j * turn]};
        for (point *x = points + j; x < points + count; x += span) {
            point even_sum = sum(x[0], x[2 * quarter]);
            point even_difference = difference(x[0], x[2 * quarter]);
            point odd_sum = sum(x[quarter], x[3 * quarter]);
            point odd_difference = difference(x[quarter], x[3 * quarter]);
            x[0] = sum(even_sum, odd_sum);
            x[quarter] = times(minus_i_times(even_difference, odd_difference), root[0]);
            x[2 * quarter] = times(difference(even_sum, odd_sum), root[1]);
            x[3 * quarter] = times(plus_i_times(even_difference, odd_difference), root[2]);
        }
    }
}

/* Undoes split, but for a factor of 4. */
static void join(const dpi_filter *filter, point *points, uint64_t count, uint64_t span) {
    const dpi_complex *roots = filter->roots;
    const uint64_t quarter = span / 4;
    const uint64_t turn = filter->size / span;
    for (uint64_t j = 0; j < quarter; j++) {
        const dpi_complex root[3] = {roots[j * turn], roots[2 * j * turn], roots[3 * j * turn]};
        for (point *x = points + j; x < points + count; x += span) {
            point first = times_conjugate(x[quarter], root[0]);
            point second = times_conjugate(x[2 * quarter], root[1]);
            point third = times_conjugate(x[3 * quarter], root[2]);
            point even_sum = sum(x[0], second);
            point even_difference = difference(x[0], second);
            x[0] = sum(even_sum, sum(first, third));
            x[quarter] = plus_i_times(even_difference, difference(first, third));
            x[2 * quarter] = difference(even_sum, sum(first, third));
            x[3 * quarter] = minus_i_times(even_difference, difference(first, third));
        }
    }
}

/* The last pass in, the product and the first pass out. */
static void multiply_pairs(point *points, const dpi_complex *spectrum, uint64_t count) {
    for (uint64_t i = 0; i < count; i += 2) {
        point low = times(sum(points[i], points[i + 1]), spectrum[i]);
        point high = times(difference(points[i], points[i + 1]), spectrum[i + 1]);
        points[i] = sum(low, high);
        points[i + 1] = difference(low, high);
    }
}

static void convolve(const dpi_filter *filter, point *points) {
    const uint64_t size = filter->size;
    const uint64_t cached = size < CACHED_SPAN ? size : CACHED_SPAN;
    for (uint64_t span = size; span > CACHED_SPAN; span /= 4) {
        split(filter, points, size, span);
    }
    for (uint64_t start = 0; start < size; start += cached) {
        for (uint64_t span = cached; span > 2; span /= 4) {
            split(filter, points + start, cached, span);
        }
        multiply_pairs(points + start, filter->spectrum + start, cached);
        for (uint64_t span = 8; span <= cached; span *= 4) {
            join(filter, points + start, cached, span);
        }
    }
    for (uint64_t span = 4 * (uint64_t)CACHED_SPAN; span <= size; span *= 4) {
        join(filter, points, size, span);
    }
}

static inline point pair_at(const dpi_lanes *lanes, int part) {
    return (point){dpi_lanes_get(lanes, part), dpi_lanes_get(lanes, part + DPI_PARTS / 2)};
}

/* Zeros past the last step cut the last columns of C short. */
static void load(const dpi_filter *filter, dpi_filter_input input, uint64_t start, int part,
                 point *points) {
    const uint64_t size = filter->size;
    const uint64_t held = filter->steps - start < size ? filter->steps - start : size;
    for (uint64_t i = 0; i < held; i++) {
        point value = pair_at(&input.means[start + i], part);
        if (input.normals != NULL) {
            point normal = pair_at(&input.normals[start + i], part);
            value = sum(value, (point){input.sigma * normal.real, input.sigma * normal.imaginary});
        }
        points[i] = value;
    }
    for (uint64_t i = held; i < size; i++) {
        points[i] = (point){{0}, {0}};
    }
}

static void store(const point *points, dpi_filter_input input, uint64_t start, uint64_t end,
                  int part, dpi_lanes *output) {
    for (uint64_t step = start; step < end; step++) {
        double offset = input.offsets != NULL ? input.offsets[step] : 0;
        point value = points[step - start];
        dpi_lanes_set(&output[step], part, (value.real - offset) * input.scale);
        dpi_lanes_set(&output[step], part + DPI_PARTS / 2,
                      (value.imaginary - offset) * input.scale);
    }
}

void DPI_KERNEL(dpi_filter_apply)(const dpi_filter *filter, const dpi_filter_input *input,
                                  dpi_lanes *work, dpi_lanes *output) {
    const uint64_t unwrapped = filter->size - filter->bands + 1;
    for (uint64_t start = 0; start < filter->steps; start += unwrapped) {
        uint64_t end = start + unwrapped < filter->steps ? start + unwrapped : filter->steps;
        for (int part = 0; part < DPI_PARTS / 2; part++) {
            load(filter, *input, start, part, (point *)work);
            convolve(filter, (point *)work);
            store((point *)work, *input, start, end, part, output);
        }
    }
}

/* Fills in the spectrum. `work` starts as zeros. */
void DPI_KERNEL(dpi_filter_transform)(const dpi_filter *filter, const double *coefficients,
                                      dpi_lanes *work) {
    point *points = (point *)work;
    const uint64_t size = filter->size;
    for (uint64_t i = 0; i < filter->bands; i++) {
        points[(size - i) % size].real += coefficients[i] / (double)size;
    }
    for (uint64_t span = size; span > 2; span /= 4) {
        split(filter, points, size, span);
    }
    for (uint64_t i = 0; i < size; i++) {
        point value =
            i % 2 == 0 ? sum(points[i], points[i + 1]) : difference(points[i - 1], points[i]);
        filter->spectrum[i] = (dpi_complex){value.real[0], value.imaginary[0]};
    }
}
