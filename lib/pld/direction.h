/* Profiles of one direction of a composition, on one grid. */
#ifndef DPI_PLD_DIRECTION_H
#define DPI_PLD_DIRECTION_H

#include "numeric/fft.h"
#include "pld/factors.h"
#include "pld/question.h"

/* Where a profile should be sharp. */
typedef struct dpi_aim {
    dpi_question question;
    double epsilon; /* the question's, or the best guess at it; may be infinite */
    double bound;   /* the best so far */
    double lowest;  /* if it can, it should also serve epsilons down to this */
    double accuracy;
    int64_t max_points;
} dpi_aim;

typedef struct dpi_aimed_profile {
    dpi_profile profile;
    bool is_single;    /* it is one law, not a transform */
    bool is_hopeless;  /* the infinite mass alone is above the aim's delta, so the profile leaves
                          out the finite losses, and bounds nothing for any other question */
    double tilt;       /* the best for the aim; 0 if there was no need of one */
    double coarsening; /* if above 1, the window needed so many times the points allowed, and the
                          profile is only Chernoff's bound */
} dpi_aimed_profile;

/* The profile may be released even if this fails. */
dpamp_status dpi_aim_profile(const dpi_factors *factors, const dpi_loss_sum *sum,
                             const dpi_aim *aim, dpi_fft *fft, dpi_aimed_profile *made);

/* Estimates the variance that rounding has added to the loss near `epsilon`, and updates the
 * factors' jump shares. */
double dpi_added_variance(dpi_factors *factors, const dpi_loss_sum *sum, dpamp_direction direction,
                          const dpi_aimed_profile *made, double epsilon);

/* How far above epsilon a factor's losses may count as infinite. */
dpamp_status dpi_find_margin(const dpi_loss_sum *sum, const dpi_aimed_profile *made,
                             double accuracy, double *margin);

#endif
