/* Composition by FFT. Round-off is relative to the largest mass, far above a small delta, so the
 * masses are tilted by exp(tilt * loss) to bring those near epsilon to the fore. */
#ifndef DPI_PLD_TRANSFORM_H
#define DPI_PLD_TRANSFORM_H

#include "numeric/fft.h"
#include "pld/profile.h"

/* The losses that a transform covers. */
typedef struct dpi_window {
    double tilt;
    double lowest;
    double width;
    double lower_tilt; /* these two bound what wraps around */
    double upper_tilt;
} dpi_window;

/* The best tilt at epsilon would give a heavy tail so much weight that the window grew severalfold.
 * This is the least whose bound on log delta is nearly as good, or is at most `enough`. */
double dpi_ease_tilt(const dpi_loss_sum *sum, double epsilon, double enough, dpi_tilt best);

/* Places a window for a point near (epsilon, delta). What wraps around will be about `tolerance`
 * times delta. */
dpi_window dpi_window_place(const dpi_loss_sum *sum, double tilt, double epsilon, double delta,
                            double tolerance);

/* In operations for each point of the window: of one term, and of a whole transform. */
#define DPI_TERM_COST 12

static inline double dpi_transform_cost(int64_t terms) {
    return DPI_TERM_COST * (double)terms + 40;
}

/* The profile's tables lie in the transform's own arrays, so it lasts until their next use. */
dpamp_status dpi_transform(const dpi_loss_sum *sum, const dpi_window *window, dpi_fft *fft,
                           dpi_profile *profile);

#endif
