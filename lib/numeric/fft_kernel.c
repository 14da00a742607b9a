/* The complex transform by Stockham's passes of radix 5, 2 and 4.
 *
 * Between passes the input is seen as `series` interleaved series of `length` values, and element
 * k series + j holds frequency k of series j. A pass of radix r joins them r at a time.
 *
 * The bound. With u the round-off, a complex sum is off by a complex factor within u of 1, a
 * product by one within 2.83 u, and a root by one within 2 u. A quarter turn is exact. So on its
 * way through a pass a value is off by a factor within these of 1:
 *
 *     radix 2   a product and a sum       5.9 u
 *     radix 4   a product and two sums    6.9 u
 *     radix 5   a product and four sums   8.9 u
 *
 * One path leads from each input to each output, and its exact weight has size 1. So one output
 * errs by at most the passes' total times the inputs' 1-norm.
 *
 * In the 2-norm, the twiddles and each level of sums of radix 2 and 4 are multiples of unitary
 * maps, and each of their outputs is off by such a factor, so the same figures hold. An output of
 * radix 5 errs by at most 8.9 u sqrt(5) times the 2-norm of its five inputs, which is 8.9 u times
 * that of the five outputs. So the pass errs by at most 8.9 sqrt(5) u < 20 u.
 *
 * The promise of 7 u log2(count) allows 7 u, 14 u and 16.2 u for the three kinds. Radix 5 occurs
 * at most once, and always with a pass of radix 4, whose spare 7 u covers it and the products of
 * errors. */
#include "numeric/fft_kernel.h"

#define INLINED static inline __attribute__((always_inline))

/* One complex number, or two side by side. */
#if DPI_VECTOR_BYTES > 16
#define LANES 2
#define EACH(re, im) re, im, 2 + (re), 2 + (im)
#else
#define LANES 1
#define EACH(re, im) re, im
#endif

typedef double lanes __attribute__((vector_size(16 * LANES), aligned(8), may_alias));

INLINED lanes load(const dpi_complex *first, int64_t apart) {
#if LANES == 2
    typedef double one __attribute__((vector_size(16), aligned(8), may_alias));
    if (apart != 1) {
        return __builtin_shufflevector(*(const one *)first, *(const one *)(first + apart), 0, 1, 2,
                                       3);
    }
#endif
    (void)apart;
    return *(const lanes *)first;
}

INLINED void store(dpi_complex *first, lanes values) {
    *(lanes *)first = values;
}

/* Times -i, exactly. */
INLINED lanes quarter_turn(lanes a) {
    return __builtin_shufflevector(a, -a, EACH(1, 2 * LANES));
}

INLINED lanes product(lanes a, lanes b) {
    return a * __builtin_shufflevector(b, b, EACH(0, 0)) -
           quarter_turn(a) * __builtin_shufflevector(b, b, EACH(1, 1));
}

/* Only ever the first pass, so the length is 1 and there are no twiddles. */
static void join_five(dpi_fft_pass at, const dpi_complex *roots) {
    for (int64_t j = 0; j < at.series; j += LANES) {
#pragma GCC unroll 5
        for (int64_t k = 0; k < 5; k++) {
            lanes total = load(at.from + j, 1);
#pragma GCC unroll 4
            for (int64_t part = 1; part < 5; part++) {
                lanes term = load(at.from + part * at.series + j, 1);
                total += k == 0 ? term : product(term, load(roots + part * k % 5 * at.series, 0));
            }
            store(at.to + k * at.series + j, total);
        }
    }
}

static void join_two(dpi_fft_pass at, const dpi_complex *roots) {
    const int64_t half = at.length * at.series;
    for (int64_t k = 0; k < at.length; k++) {
        const lanes twiddle = load(roots + k * at.series, 0);
        const dpi_complex *from = at.from + 2 * k * at.series;
        dpi_complex *to = at.to + k * at.series;
        for (int64_t j = 0; j < at.series; j += LANES) {
            lanes even = load(from + j, 1);
            lanes odd = product(load(from + at.series + j, 1), twiddle);
            store(to + j, even + odd);
            store(to + half + j, even - odd);
        }
    }
}

/* The lanes hold neighbouring series, or if there is one series, `across` frequencies. */
INLINED void join_four(dpi_fft_pass at, const dpi_complex *roots, int64_t across) {
    const int64_t quarter = at.length * at.series;
    const int64_t apart = across ? 4 : 1;
    for (int64_t k = 0; k < at.length; k += 1 + across * (LANES - 1)) {
        const lanes twiddles[] = {load(roots + k * at.series, across),
                                  load(roots + 2 * k * at.series, 2 * across),
                                  load(roots + 3 * k * at.series, 3 * across)};
        const dpi_complex *from = at.from + 4 * k * at.series;
        dpi_complex *to = at.to + k * at.series;
        for (int64_t j = 0; j < at.series; j += LANES) {
            lanes a = load(from + j, apart);
            lanes b = product(load(from + at.series + j, apart), twiddles[0]);
            lanes c = product(load(from + 2 * at.series + j, apart), twiddles[1]);
            lanes d = product(load(from + 3 * at.series + j, apart), twiddles[2]);
            store(to + j, (a + c) + (b + d));
            store(to + quarter + j, (a - c) + quarter_turn(b - d));
            store(to + 2 * quarter + j, (a + c) - (b + d));
            store(to + 3 * quarter + j, (a - c) - quarter_turn(b - d));
        }
    }
}

void DPI_KERNEL(dpi_fft_join)(dpi_fft_pass at, int64_t radix, const dpi_complex *roots) {
    if (radix == 5) {
        join_five(at, roots);
    } else if (radix == 2) {
        join_two(at, roots);
    } else if (at.series == 1) {
        join_four(at, roots, 1);
    } else {
        join_four(at, roots, 0);
    }
}
