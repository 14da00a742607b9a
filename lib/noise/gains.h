/* How far errors grow on the way from the normals to the noise, over all of a plan's steps.
 * docs/internals/release.md has the proofs. */
#ifndef DPI_NOISE_GAINS_H
#define DPI_NOISE_GAINS_H

/* Both may be infinite or NaN. */
typedef struct dpi_gains {
    double normals;   /* at least the sum of the sizes in a row of the map from z to n */
    double roundings; /* the recurrence's own error, over the round-off and the largest normal */
} dpi_gains;

/* What the gains neglect is of second order while a residual stays below this. The margin covers
 * it, with the rounding of the bounds themselves. */
#define DPI_SMALL_RESIDUAL 0x1p-8
#define DPI_GAIN_MARGIN 1.02

/* A bound on the error in n, from normals that are within `error` of the truth and at most `size`,
 * which is at least 1. It takes in 6 more roundings, for scaling n and adding the sum's fraction.
 */
static inline double dpi_noise_error(dpi_gains gains, double error, double size, double round_off) {
    return DPI_GAIN_MARGIN *
           (gains.normals * error + (gains.roundings + 6 * gains.normals) * round_off * size);
}

#endif
