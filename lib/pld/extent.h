/* What is known of one direction's loss without a grid. It answers the questions that no grid can:
 * those at the very epsilon or delta that was spent. */
#ifndef DPI_PLD_EXTENT_H
#define DPI_PLD_EXTENT_H

/* The first two are rounded up, unless they are exact. */
typedef struct dpi_extent {
    double highest; /* of the finite losses; not below 0, and infinite if they have no bound */
    double infinite_mass; /* no epsilon gives a smaller delta */
    double top_mass;      /* at `highest`; an underestimate, which only tells when to stop */

    /* Under a last place of the infinite mass, which is a bound even without it. So a sum of deltas
     * is not rounded past the double next to it. */
    double spare_mass;
} dpi_extent;

/* Composes `repeats` copies of `factor` onto `total`. */
void dpi_extent_compose(dpi_extent *total, const dpi_extent *factor, double repeats);

/* Adds one side of a revealed choice to `total`, which starts as zeros. */
void dpi_extent_mix(dpi_extent *total, const dpi_extent *side, double chance);

/* Each changes the extents of both directions. */
void dpi_extent_subsample(dpi_extent extents[2], double rate);
void dpi_extent_allocate(dpi_extent extents[2], double choices);

#endif
