/* Composition by FFT. Round-off is relative to the largest mass, far above a small delta, so the
 * masses are tilted by exp(tilt * loss) to bring those near epsilon to the fore. */
#ifndef DPI_PLD_TRANSFORM_H
#define DPI_PLD_TRANSFORM_H

#include "base/fft.h"
#include "pld/profile.h"

/* The losses that a transform covers. */
typedef struct dpi_window {
    double tilt;
    double lowest;
    double width;
    double lower_tilt; /* these two bound what wraps around */
    double upper_tilt;
} dpi_window;

/* Places a window for a point near (epsilon, delta), where `chernoff` is the best bound on log
 * delta. What wraps around will be about `tolerance` times delta. */
dpi_window dpi_window_place(const dpi_loss_sum *sum, double epsilon, double delta,
                            dpi_tilt chernoff, double tolerance);

dpamp_status dpi_transform(const dpi_loss_sum *sum, const dpi_window *window,
                           const dpamp_context *context, dpi_fft *fft, dpi_profile *profile);

#endif
