/* The law of the likelihood ratio L = dP/dQ of a pair of runs, on the grid log L = index * step.
 *
 * Both deltas are expectations of convex functions of L, so there is one rounding rule: split a
 * mass between its two neighbours so that the mean of L under Q is kept. The outermost neighbours
 * are L = 0 and L = infinity. That can only raise either delta, whatever is done to the law next.
 */
#ifndef DPI_PLD_LAW_H
#define DPI_PLD_LAW_H

#include "numeric/arithmetic.h"
#include "pld/meter.h"

#include <dpamp/result.h>

/* Keeps exp(step) far from overflow. */
#define DPI_MAX_STEP 32.0

/* Losses beyond this count as infinite. */
#define DPI_MAX_LOSS 5e6

/* The operations for each atom that is put on a grid. */
#define DPI_ATOM_COST 50

/* The operations for each pair of points of two laws that are multiplied or averaged. */
#define DPI_JOIN_COST 0.15

typedef struct dpi_law_error {
    /* Floating-point error, which is charged to the answer: some law that truly dominates has
     * masses under P and under Q at most exp(mass) times these, at losses within `loss` of these.
     */
    double mass;
    double loss;

    /* The variance that the rounding rule has added to the loss: an estimate, which only steers the
     * choice of grid. Subsampling and averaging dilute earlier roundings, except in the rare event
     * that one rounded term makes up most of L; `jump_variance` is for that event. */
    double variance;
    double jump_variance;
} dpi_law_error;

/* The grid always holds a loss of 0. A point stores the larger of its two masses, P where the loss
 * is positive and Q where it is negative, so nothing that matters underflows. */
typedef struct dpi_law {
    double step;
    int64_t first;
    int64_t count;
    double *masses;
    double zero_mass;     /* under Q */
    double infinite_mass; /* under P */
    dpi_law_error error;
} dpi_law;

/* What is asked of a law's grid. Steps have few significant bits, so that index * step is exact,
 * and those of one computation differ by powers of two, so that refining is exact. */
typedef struct dpi_grid {
    dpi_meter *meter;
    double step; /* doubled until the law fits in max_points, or DPI_MAX_STEP is reached */
    int64_t max_points;
    double lowest; /* the grid need not reach beyond these losses */
    double highest;
    double tail; /* the mass that may be given up at either end */

    /* Large losses are rare, so a law may leave points there empty. Those that it uses are then up
     * to this times the loss, or above 1 its root, points apart. */
    double sparsity;
} dpi_grid;

static inline double dpi_law_loss(const dpi_law *law, int64_t position) {
    return (double)(law->first + position) * law->step;
}

static inline double dpi_law_highest(const dpi_law *law) {
    return dpi_law_loss(law, law->count - 1);
}

/* log(rest + share * exp(loss)), where rest = 1 - share, without cancellation or overflow. */
double dpi_dilute(double loss, double share, double rest);

/* The derivative of dpi_dilute where its value is `diluted`, at least 0. It grows with the loss. */
double dpi_diluted_share(double diluted, double share);

/* The step at which losses from `lowest` to `highest` fit the grid. */
double dpi_grid_fit(const dpi_grid *grid, double lowest, double highest);

/* An empty law. Like every function that makes a law, it leaves one that can be released even if it
 * fails. */
dpamp_status dpi_law_create(const dpi_grid *grid, double lowest, double highest, dpi_law *law);
void dpi_law_release(dpi_law *law);

/* Adds an atom by the rounding rule. `mass` is the larger of its two masses. */
void dpi_law_deposit(dpi_law *law, double loss, double mass);

/* The same, but onto these two points on the loss's side of 0, if they are not neighbours. They are
 * then from 0, and the grid's end on that side does not lie strictly between them. */
void dpi_law_deposit_between(dpi_law *law, double loss, double mass, int64_t from, int64_t to);

/* Records one rounding onto the law's grid, in which a mass was a sum of up to `terms` terms. */
void dpi_law_charge_rounding(dpi_law *law, double terms);

/* The same, where the atoms' own rounding is counted elsewhere. */
void dpi_law_charge_arithmetic(dpi_law *law, double terms);

/* Adds `weight` times another law, and takes the larger of each error. Its arithmetic is still to
 * be charged. */
dpamp_status dpi_law_add(dpi_law *law, const dpi_law *source, double weight, dpi_meter *meter);

/* Shortens the grid by rounding up to `tail` of mass at each end outwards. */
void dpi_law_trim(dpi_law *law, double tail);

dpamp_status dpi_law_regrid(const dpi_law *source, const dpi_grid *grid, dpi_law *law);

/* Writes the masses under P for the remove direction, and under Q for the add direction. */
void dpi_law_measure(const dpi_law *law, dpamp_direction direction, double *masses);

#endif
