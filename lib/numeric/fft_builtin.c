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
#include "base/memory.h"
#include "numeric/fft_plan.h"
#include "numeric/roots.h"

typedef struct builtin_plan {
    int64_t count;
    const dpi_complex *input;
    dpi_complex *output;
    dpi_complex *scratch;
    dpi_complex *roots; /* of order `count` */
} builtin_plan;

/* Leaves `series` series, made from ones of `length` values. */
typedef struct pass {
    const dpi_complex *from;
    dpi_complex *to;
    int64_t length;
    int64_t series;
} pass;

static void free_plan(void *created) {
    builtin_plan *plan = created;
    dpi_free(plan->scratch);
    dpi_free(plan->roots);
    dpi_free(plan);
}

static void *create(int64_t count, dpi_complex *input, dpi_complex *output) {
    builtin_plan *plan = DPI_NEW(builtin_plan, 1);
    if (plan == NULL) {
        return NULL;
    }
    *plan = (builtin_plan){count, input, output, DPI_NEW(dpi_complex, count),
                           DPI_NEW(dpi_complex, count)};
    if (plan->scratch == NULL || plan->roots == NULL) {
        free_plan(plan);
        return NULL;
    }
    dpi_fill_roots(count, plan->roots);
    return plan;
}

static dpi_complex sum(dpi_complex a, dpi_complex b) {
    return (dpi_complex){a.re + b.re, a.im + b.im};
}

static dpi_complex difference(dpi_complex a, dpi_complex b) {
    return (dpi_complex){a.re - b.re, a.im - b.im};
}

/* Only ever the first pass, so the length is 1 and there are no twiddles. */
static void join_five(pass at, const dpi_complex *roots) {
    for (int64_t k = 0; k < 5; k++) {
        dpi_complex weights[5];
        for (int64_t part = 0; part < 5; part++) {
            weights[part] = roots[part * k % 5 * at.series];
        }
        for (int64_t j = 0; j < at.series; j++) {
            dpi_complex total = at.from[j];
            for (int64_t part = 1; part < 5; part++) {
                total =
                    sum(total, dpi_complex_product(at.from[part * at.series + j], weights[part]));
            }
            at.to[k * at.series + j] = total;
        }
    }
}

static void join_two(pass at, const dpi_complex *roots) {
    const int64_t half = at.length * at.series;
    for (int64_t k = 0; k < at.length; k++) {
        const dpi_complex twiddle = roots[k * at.series];
        const dpi_complex *from = at.from + 2 * k * at.series;
        dpi_complex *to = at.to + k * at.series;
        for (int64_t j = 0; j < at.series; j++) {
            dpi_complex even = from[j];
            dpi_complex odd = dpi_complex_product(from[at.series + j], twiddle);
            to[j] = sum(even, odd);
            to[half + j] = difference(even, odd);
        }
    }
}

static void join_four(pass at, const dpi_complex *roots) {
    const int64_t quarter = at.length * at.series;
    for (int64_t k = 0; k < at.length; k++) {
        const dpi_complex twiddles[] = {roots[k * at.series], roots[2 * k * at.series],
                                        roots[3 * k * at.series]};
        const dpi_complex *from = at.from + 4 * k * at.series;
        dpi_complex *to = at.to + k * at.series;
        for (int64_t j = 0; j < at.series; j++) {
            dpi_complex a = from[j];
            dpi_complex b = dpi_complex_product(from[at.series + j], twiddles[0]);
            dpi_complex c = dpi_complex_product(from[2 * at.series + j], twiddles[1]);
            dpi_complex d = dpi_complex_product(from[3 * at.series + j], twiddles[2]);
            dpi_complex even[] = {sum(a, c), difference(a, c)};
            dpi_complex odd[] = {sum(b, d), dpi_quarter_turn(difference(b, d))};
            to[j] = sum(even[0], odd[0]);
            to[quarter + j] = sum(even[1], odd[1]);
            to[2 * quarter + j] = difference(even[0], odd[0]);
            to[3 * quarter + j] = difference(even[1], odd[1]);
        }
    }
}

static int64_t next_radix(int64_t series) {
    if (series % 5 == 0) {
        return 5;
    }
    bool is_power_of_four = __builtin_ctzll((uint64_t)series) % 2 == 0;
    return is_power_of_four ? 4 : 2;
}

static int count_passes(int64_t count) {
    int passes = 0;
    for (int64_t series = count; series > 1; series /= next_radix(series)) {
        passes++;
    }
    return passes;
}

static void execute(const void *created) {
    const builtin_plan *plan = created;
    pass at = {.from = plan->input, .length = 1, .series = plan->count};
    for (int left = count_passes(plan->count); left > 0; left--) {
        int64_t radix = next_radix(at.series);
        at.series /= radix;
        at.to = left % 2 == 1 ? plan->output : plan->scratch;
        if (radix == 5) {
            join_five(at, plan->roots);
        } else if (radix == 2) {
            join_two(at, plan->roots);
        } else {
            join_four(at, plan->roots);
        }
        at.from = at.to;
        at.length *= radix;
    }
}

const dpi_fft_method dpi_fft_builtin = {create, free_plan, execute};
