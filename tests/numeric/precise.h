/* A complex number of 128 bits that turns by a root of unity. Millions of turns leave it exact, as
 * far as doubles can tell. */
#ifndef TESTS_NUMERIC_PRECISE_H
#define TESTS_NUMERIC_PRECISE_H

#include "numeric/roots.h"

#include <math.h>
#include <mpfr.h>

typedef struct precise {
    mpfr_t re, im, cosine, sine, scratch;
} precise;

/* Starts at the real number `start`. A turn multiplies by exp(-2 pi i power / order). */
static void precise_open(precise *point, double start, int64_t power, int64_t order) {
    mpfr_inits2(128, point->re, point->im, point->cosine, point->sine, point->scratch, NULL);
    mpfr_set_d(point->re, start, MPFR_RNDN);
    mpfr_set_zero(point->im, 1);
    mpfr_const_pi(point->scratch, MPFR_RNDN);
    mpfr_mul_si(point->scratch, point->scratch, -2 * power, MPFR_RNDN);
    mpfr_div_si(point->scratch, point->scratch, order, MPFR_RNDN);
    mpfr_sin_cos(point->sine, point->cosine, point->scratch, MPFR_RNDN);
}

static void precise_turn(precise *point) {
    mpfr_fmms(point->scratch, point->re, point->cosine, point->im, point->sine, MPFR_RNDN);
    mpfr_fmma(point->im, point->re, point->sine, point->im, point->cosine, MPFR_RNDN);
    mpfr_swap(point->re, point->scratch);
}

static double precise_distance(precise *point, dpi_complex other) {
    mpfr_sub_d(point->scratch, point->re, other.re, MPFR_RNDN);
    double across = mpfr_get_d(point->scratch, MPFR_RNDN);
    mpfr_sub_d(point->scratch, point->im, other.im, MPFR_RNDN);
    return hypot(across, mpfr_get_d(point->scratch, MPFR_RNDN));
}

static void precise_close(precise *point) {
    mpfr_clears(point->re, point->im, point->cosine, point->sine, point->scratch, NULL);
    mpfr_free_cache();
}

#endif
